"""What referees did, beside what the panel would have done."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from bayesrank.backend.kernel import kernel
from bayesrank.data.formula.columns import label
from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests


@kernel
def agreeing_pairs(
    scores: np.ndarray, place: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per contest, how many untied pairs go the way of the scores, and how many there are.

    A pair of equal scores counts half.
    """
    agreeing, decided = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    for contest in range(len(decided)):
        end, behind, signs = starts[contest + 1], starts[contest], 0.0
        for side in range(starts[contest], end):
            while behind < end and place[behind] <= place[side]:
                behind += 1
            for other in range(behind, end):
                signs += np.sign(scores[side] - scores[other])
            decided[contest] += end - behind
        agreeing[contest] = (decided[contest] + signs) / 2
    return agreeing, decided


def share_of(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where the whole is nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def evidence_table(data: Rankings, referee: Hashable, scores: np.ndarray) -> pd.DataFrame:
    """See `Fit.evidence`; `scores` are the panel's, per entry."""
    panel = Panel.of(data, Contests.of(data))
    panel = panel.take(panel.positions([referee]))
    contests, entries = panel.decisive, panel.entries(data)
    names = np.array([label(item) for item in data.items[data.item[entries]]], object)

    def spelt(key: np.ndarray, step: str = " > ") -> list[str]:
        return [_spelt(names[a:b], key[a:b], step) for a, b in pairwise(contests.starts)]

    columns = {"ranking": spelt(contests.place), "panel": spelt(-scores[entries])}
    if data.shown is not None:
        columns["shown"] = spelt(data.shown[entries], ", ")
    careful, random = (
        plackett_luce(seen, 0.0, *contests.arrays)[0] for seen in (scores, 0 * scores)
    )
    table = pd.DataFrame(columns, data.contests[contests.source].rename("contest")).assign(
        agreement=share_of(*agreeing_pairs(scores[entries], contests.place, contests.starts)),
        surprise=random - careful,
    )
    if (contests.weight != 1).any():
        table["count"] = contests.weight
    return table.sort_values("surprise", ascending=False, kind="stable")


def _spelt(names: np.ndarray, key: np.ndarray, step: str) -> str:
    return step.join(" = ".join(names[key == value]) for value in np.unique(key))
