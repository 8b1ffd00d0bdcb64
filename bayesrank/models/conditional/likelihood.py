"""The conditional likelihood of a design: its derivatives, and the scores that sandwiches total."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from bayesrank.models.conditional.kernels import conditional as kernels
from bayesrank.models.conditional.kernels.contrasts import add_scores, empty_sums
from bayesrank.models.conditional.kernels.strata import Strata, read_only
from bayesrank.numerics.quadratic import Quadratic
from bayesrank.terms.design import Matrix

_DENSE_ENOUGH = 0.03  # above this share of non-zeros, a dense product is the faster
_CELLS_AT_ONCE = 2**22


class Middles(NamedTuple):
    """Three estimates of the score's variance, each the middle of a sandwich."""

    information: np.ndarray
    by_item: np.ndarray
    by_contest: np.ndarray


class StrataLikelihood(Protocol):
    """What an estimate needs, whether the strata are in memory or on a cluster."""

    def quadratic(self, effects: np.ndarray) -> Quadratic: ...

    def middles(self, effects: np.ndarray) -> tuple[float, Middles]:
        """The log-likelihood, and the variance of its gradient."""


class ScoreSums(NamedTuple):
    """With u a pair's score and r a meeting's: Σ u by item, Σ r by contest, Σ u u' and Σ r r'."""

    by_item: Matrix
    by_contest: Matrix
    pair_squares: np.ndarray
    meeting_squares: np.ndarray


@dataclass(frozen=True, eq=False)
class LocalLikelihood:
    """Strata in memory. `matrix`, `item` and `contest` have a row per entry."""

    strata: Strata
    matrix: Matrix
    item: np.ndarray
    contest: np.ndarray
    n_items: int
    weight: np.ndarray
    """Per contest."""

    def quadratic(self, effects: np.ndarray, probability: np.ndarray | None = None) -> Quadratic:
        """The value and derivatives; `probability` gets each meeting's chance of a win."""
        matrix, dense, compressed, widest = self.matrix, None, None, 0
        if isinstance(matrix, np.ndarray):
            dense = read_only(matrix)
        else:
            positions = (part.astype(np.int64) for part in (matrix.indices, matrix.indptr))
            compressed, widest = (read_only(matrix.data), *positions), np.diff(matrix.indptr).max()
        sums = empty_sums(len(effects), widest)
        slope = np.zeros(matrix.shape[0])
        probability = np.empty(0) if probability is None else probability
        arguments = (matrix @ effects, self.strata, slope, probability, dense, compressed, sums)
        n_long = self.strata.shape_starts[1]
        value = kernels.add_short(*arguments) if n_long < len(self.strata.wins) else 0.0
        value += kernels.add_long(*arguments) if n_long else 0.0
        return Quadratic(value, slope @ matrix, _mirrored(sums[0]))

    def middles(self, effects: np.ndarray) -> tuple[float, Middles]:
        here, scores = self.scores(effects)
        by_contest = gram(scores.by_contest, 1 / self.weight)
        return here.value, Middles(
            here.information,
            gram(scores.by_item) - scores.pair_squares,
            by_contest - scores.meeting_squares + here.information,
        )

    def scores(self, effects: np.ndarray) -> tuple[Quadratic, ScoreSums]:
        probability = np.empty(len(self.strata.first))
        here = self.quadratic(effects, probability)
        if not isinstance(self.matrix, np.ndarray):
            return here, self._sparse_scores(probability)
        by_item = np.zeros((self.n_items, len(effects)))
        by_contest = np.zeros((len(self.weight), len(effects)))
        rows = map(read_only, (self.matrix, self.item, self.contest))
        pairs, meetings = add_scores(self.strata, probability, *rows, by_item, by_contest)
        return here, ScoreSums(by_item, by_contest, _mirrored(pairs), _mirrored(meetings))

    def _sparse_scores(self, probability: np.ndarray) -> ScoreSums:
        """Each r is (y - π)(d - d̄). A pair's d̄ has many terms, so r itself is never formed."""
        first, second, count, starts, wins, *_ = self.strata
        count = count if len(count) else np.ones(len(first))
        stratum = np.repeat(np.arange(len(wins)), np.diff(starts))
        residual = (np.arange(len(first)) < (starts[:-1] + wins)[stratum]) - probability
        spread = count * np.maximum(probability * (1 - probability), 0) + 1e-300
        spread /= np.bincount(stratum, spread)[stratum]

        differences = self.matrix[first] - self.matrix[second]
        centres = _totals(stratum, len(wins), spread) @ differences
        membership = _totals(stratum, len(wins), np.ones(len(first))).T
        pairs = _totals(stratum, len(wins), count * residual) @ differences
        to_items = sum(
            _totals(self.item[side[starts[:-1]]], self.n_items, np.ones(len(wins)))
            for side in (first, second)
        )
        to_contests = _totals(self.contest[first], len(self.weight), count * residual)
        squared = count * residual**2
        mixed = (centres.T @ (_totals(stratum, len(wins), squared) @ differences)).toarray()
        own = gram(differences, squared) + gram(centres, np.bincount(stratum, squared))
        return ScoreSums(
            to_items @ pairs,
            to_contests @ differences - (to_contests @ membership) @ centres,
            gram(pairs),
            own - mixed - mixed.T,
        )


def gram(rows: Matrix, weight: np.ndarray | None = None) -> np.ndarray:
    """Σ weight·row row', as a dense matrix."""
    n_rows, n_terms = rows.shape
    if not isinstance(rows, np.ndarray):
        rows = sparse.csr_array(rows)
        if rows.nnz <= _DENSE_ENOUGH * n_rows * n_terms:
            return (rows.T @ (rows if weight is None else rows * weight[:, None])).toarray()
    total, step = np.zeros((n_terms, n_terms)), max(1, _CELLS_AT_ONCE // n_terms)
    for low in range(0, n_rows, step):
        part = rows[low : low + step]
        part = part if isinstance(part, np.ndarray) else part.toarray()
        total += part.T @ (part if weight is None else part * weight[low : low + step, None])
    return total


def _totals(group: np.ndarray, n_groups: int, weight: np.ndarray) -> sparse.csr_array:
    """The matrix that sums weighted rows by group."""
    return sparse.csc_array(
        (weight, group, np.arange(len(group) + 1)), (n_groups, len(group))
    ).tocsr()


def _mirrored(lower: np.ndarray) -> np.ndarray:
    return lower + np.tril(lower, -1).T
