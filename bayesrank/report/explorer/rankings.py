"""Each referee's rankings, beside the panel's order of the same items."""

from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import label
from bayesrank.models.mixture.posterior import strength_names
from bayesrank.numerics.segments import positions_in
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.doubted import is_doubted
from bayesrank.report.tables import LONGEST_CELL, MOST_SEARCHED

_MOST_ENTRIES, _MOST_CONTESTS = 150_000, 200
_DOUBTED_SHARE = 20  # of the room, against one for any other referee


def rankings(digest: Digest, referees: pd.DataFrame) -> dict[str, Any]:
    """Referees are numbered as in their table. Their contests furthest from the panel are kept."""
    data, scores = digest.fit.data, digest.panel_scores()
    referee = referees.index.get_indexer(data.referees)[data.referee]
    contests = _chosen(digest, referees, referee, scores)
    entries, starts = positions_in(data.starts, contests)
    within = np.arange(len(contests)).repeat(np.diff(starts))

    def places(values: np.ndarray) -> list[int]:
        return pd.Series(values[entries]).groupby(within).rank(method="min").astype(int).tolist()

    # Items are numbered as in `scores`, and only those that it has no room for are named here.
    assert digest.leaderboard is not None
    ranked = digest.leaderboard.index
    item = ranked.get_indexer(data.items)[data.item[entries]]
    others = np.unique(item[item >= MOST_SEARCHED])
    found = {
        "otherNames": {str(n): words.clipped(ranked[n], LONGEST_CELL) for n in others},
        "totals": np.bincount(referee, minlength=len(referees))[:MOST_SEARCHED].tolist(),
        "referee": referee[contests].tolist(),
        "contest": [words.clipped(label(name), 60) for name in data.contests[contests]],
        "size": np.diff(starts).tolist(),
        "item": item.tolist(),
        "theirs": np.where(data.unranked[entries], 0, places(data.place)).tolist(),
        "panel": places(-scores),
    }
    if data.shown is not None:
        found["shown"] = places(data.shown)
    if digest.camps is not None:
        camps = np.array([digest.panel_scores(n) for n in strength_names(len(digest.camps))])
        camp = referees["taste"].to_numpy() - 1
        found["camps"] = camp[:MOST_SEARCHED].tolist()
        found["camp"] = places(-camps[camp[referee[data.contest]], np.arange(data.n_entries)])
    return found


def _chosen(
    digest: Digest, referees: pd.DataFrame, referee: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """The contests that there is room for, by referee, and then the most contrary first."""
    data = digest.fit.data
    sizes, firsts = np.diff(data.starts), data.starts[:-1]
    behind = data.place - (np.add.reduceat(data.place, firsts, dtype=float) / sizes)[data.contest]
    contrary = np.add.reduceat(behind * scores, firsts) / sizes**2
    order = np.lexsort((-contrary, referee))
    turn = pd.Series(order).groupby(referee[order]).cumcount().to_numpy()
    share = np.where(is_doubted(referees, digest.threshold), _DOUBTED_SHARE, 1)
    wait = (turn + 1) / share[referee[order]]
    (queue,) = np.nonzero((turn < _MOST_CONTESTS) & (referee[order] < MOST_SEARCHED))
    queue = queue[np.argsort(wait[queue], kind="stable")]
    return order[np.sort(queue[sizes[order[queue]].cumsum() <= _MOST_ENTRIES])]
