"""What a worker does to one partition of a conditional fit that spans a cluster.

A log is partitioned three ways in turn: by contest, to find the meetings; by pair, for the
likelihood; and by item or contest, to total the scores for the sandwiches.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayesrank.data.assembly import NoContestError
from bayesrank.data.formula.coding import RankingsCensus
from bayesrank.data.formula.columns import Rows, label
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import within_contests
from bayesrank.data.limits import check_pairs, count_pairs
from bayesrank.data.rankings import Rankings
from bayesrank.models.conditional import rarity as conditional_rarity
from bayesrank.models.conditional.kernels.strata import PairCounts, build_strata, renumbered
from bayesrank.models.conditional.likelihood import LocalLikelihood, gram
from bayesrank.models.conditional.problem import check_rankings
from bayesrank.numerics.segments import pairs_within
from bayesrank.terms.design import Encoder, Matrix


@dataclass(frozen=True, eq=False)
class LabelledStrata:
    """The strata of some pairs of items, with the labels that other partitions know them by."""

    likelihood: LocalLikelihood
    counts: PairCounts
    items: pd.Index
    contests: pd.Index


def read(frame: pd.DataFrame, reading: Mapping[str, Any]) -> Rankings | dict[str, int]:
    """A partition's whole contests or, if none is of use, the counts of what was left out."""
    if frame.empty:
        return {}
    try:
        data = Rankings.from_long(frame, **reading)
    except NoContestError as error:
        return error.left_out
    check_rankings(data)
    check_pairs(data.starts)
    return data


def describe(data: Rankings | dict[str, int]) -> dict[str, Any]:
    if isinstance(data, dict):
        return {"contests": 0, "left_out": data, "notes": ()}
    runs = np.flatnonzero(np.diff(data.contest) | np.diff(data.place)) + 1
    return {
        "contests": data.n_contests,
        "left_out": data.left_out,
        "notes": data.reading,
        "meetings": count_pairs(data.starts),
        "ties": count_pairs(np.r_[0, runs, data.n_entries]),
        "repeated": data.weight.max() > 1,
    }


def ask(data: Rankings, question: str, subject: Any) -> Any:
    """Answer one question of a `Census`."""
    return getattr(RankingsCensus(data, Interpreter(_source(data), {})), question)(subject)


def variation(data: Rankings, encoder: Encoder) -> tuple[np.ndarray, Matrix]:
    """The terms' variances and cross-products within contests."""
    found = within_contests(data, encoder.apply(_source(data))[0])
    return found.sd**2, found.gram


def rarity(data: Rankings, encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
    return conditional_rarity.rarity(data, encoder.apply(_source(data))[0])


def meetings(data: Rankings, encoder: Encoder) -> pd.DataFrame:
    """A row per decided meeting: the pair in a fixed order, who won, and their difference."""
    winner, loser = pairs_within(data.starts.copy(), data.place.copy(), count_pairs(data.starts)).T
    decided = data.place[winner] != data.place[loser]
    winner, loser = winner[decided], loser[decided]
    items = _plain(data.items)
    order = items.argsort().argsort()[data.item]
    won = order[winner] < order[loser]
    first, second = np.where(won, winner, loser), np.where(won, loser, winner)
    contest, matrix = data.contest[first], encoder.apply(_source(data))[0]
    columns = {
        "first": items[data.item[first]],
        "second": items[data.item[second]],
        "contest": _plain(data.contests)[contest],
        "weight": data.weight[contest],
        "won": won,
    }
    return pd.DataFrame(columns | _packed(matrix[first] - matrix[second], encoder))


def pairs(frame: pd.DataFrame, n_terms: int) -> LabelledStrata:
    """Build strata from meetings: each is a contest of two, whose second entry's row is zero."""
    item, items = pd.factorize(pd.concat([frame["first"], frame["second"]]))
    item = item.reshape(2, -1).T.ravel().astype(np.int32)
    won, weight = frame["won"].to_numpy(bool), frame["weight"].to_numpy()
    place = np.column_stack([~won, won]).ravel().astype(np.int32)
    strata, counts = build_strata(np.arange(0, len(item) + 1, 2), item, place, weight, len(items))
    used, strata = renumbered(strata, len(item))
    kept = frame.iloc[used // 2]
    contest, contests = pd.factorize(kept["contest"])
    contest_weight = np.empty(len(contests))
    contest_weight[contest] = weight[used // 2]
    matrix = _unpacked(kept, used % 2 == 0, n_terms)
    likelihood = LocalLikelihood(
        strata, matrix, item[used], contest.astype(np.int32), len(items), contest_weight
    )
    return LabelledStrata(likelihood, counts, items, contests)


def quadratic(part: LabelledStrata, effects: np.ndarray) -> tuple[Any, ...]:
    return tuple(part.likelihood.quadratic(effects))


def scores(
    part: LabelledStrata, effects: np.ndarray
) -> tuple[tuple[Any, ...], pd.DataFrame, pd.DataFrame]:
    """The value, the middles less the clusters' squares, and this share of each cluster."""
    here, found = part.likelihood.scores(effects)
    own = (
        here.value,
        here.information,
        -found.pair_squares,
        here.information - found.meeting_squares,
    )
    per_copy = found.by_contest / np.sqrt(part.likelihood.weight)[:, None]
    return own, _listed(found.by_item, part.items), _listed(per_copy, part.contests)


def squares(totals: pd.DataFrame, n_terms: int) -> tuple[np.ndarray]:
    """Σ U U' over the clusters in a partition that holds every share of them."""
    cluster, clusters = pd.factorize(totals["cluster"])
    cells = totals["score"].to_numpy(), (cluster, totals["term"].to_numpy())
    return (gram(sparse.csr_array(cells, (len(clusters), n_terms))),)


def _source(data: Rankings) -> Rows:
    return Rows(data.column, data.row)


def _plain(labels: pd.Index) -> pd.Index:
    """Labels as text, spelt alike whatever else a partition holds."""
    if labels.dtype.kind in "iu" or labels.dtype == "str":
        return labels.astype("str")
    return pd.Index([label(value) for value in labels], dtype="str")


def _packed(rows: Matrix, encoder: Encoder) -> dict[str, np.ndarray]:
    """Rows as a frame's columns: d0, d1, ... and, if sparse, the terms t0, t1, ... they are of."""
    if isinstance(rows, np.ndarray):
        return {f"d{n}": column for n, column in enumerate(rows.T)}
    width = 2 * sum(block.n_products for block in encoder.blocks)
    filled = np.arange(width) < np.diff(rows.indptr)[:, None]
    values, terms = np.zeros(filled.shape), np.zeros(filled.shape, np.int32)
    values[filled], terms[filled] = rows.data, rows.indices
    return {f"{k}{n}": a[:, n] for k, a in {"d": values, "t": terms}.items() for n in range(width)}


def _unpacked(frame: pd.DataFrame, wanted: np.ndarray, n_terms: int) -> Matrix:
    values = np.ascontiguousarray(frame.filter(regex=r"^d\d").to_numpy() * wanted[:, None])
    if "t0" not in frame:
        return values
    terms, starts = frame.filter(regex=r"^t\d").to_numpy(), np.arange(len(frame) + 1)
    cells = values.ravel(), terms.flatten(), starts * values.shape[1]
    matrix = sparse.csr_array(cells, (len(frame), n_terms))
    matrix.eliminate_zeros()
    return matrix


def _listed(totals: Matrix, labels: pd.Index) -> pd.DataFrame:
    cells = sparse.coo_array(totals)
    return pd.DataFrame(
        {"cluster": labels[cells.row], "term": cells.col.astype(np.int32), "score": cells.data}
    )
