"""The Plackett-Luce information in factored form; `kernels.curvature` explains the factors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesrank.data.labels import is_new
from bayesrank.models.bradley_terry.kernels import (
    block_curvature,
    curvature,
    pair_curvature,
    tied_curvature,
)
from bayesrank.numerics.blocks import normal_block, normal_table, table_rows
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.segments import positions_in, starts_of

type _Ties = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_NO_TIES: _Ties = np.zeros(0, np.int64), np.zeros(1, np.int64), np.zeros(0), np.zeros(0)


@dataclass(frozen=True, eq=False)
class Picks:
    """A ranking as successive picks of the best remaining side; no part depends on the scores."""

    contests: Contests
    predictor: Predictor

    @cached_property
    def largest(self) -> int:
        return int(self.contests.sizes.max(initial=1))

    @cached_property
    def pair_work(self) -> float:
        """The cells that `sparse_information` adds to."""
        sizes = self.contests.sizes
        return 1.5 * float(sizes @ (sizes - 1)) * self.predictor.sparse_per_row**2

    @property
    def has_ties(self) -> bool:
        """Whether any tie has sides behind it."""
        return len(self.tied_blocks[0]) > 0

    @cached_property
    def alone(self) -> np.ndarray:
        """Per side, its contest's weight if it holds its place alone, with others behind it."""
        place = self.contests.place
        ahead = np.append(place[1:] > place[:-1], False)
        return np.repeat(self.contests.weight, self.contests.sizes) * (ahead & self._opens)

    @cached_property
    def tied_blocks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For ties with sides behind them: where they end, their members' offsets, and weights."""
        contests, place = self.contests, self.contests.place
        ends = np.flatnonzero((place[1:] > place[:-1]) & ~self._opens[:-1]) + 1
        if len(ends) == 0:
            return ends, np.zeros(1, np.int64), np.zeros(0)
        firsts = np.flatnonzero(self._opens)
        sizes = ends - firsts[np.searchsorted(firsts, ends) - 1]
        return ends, starts_of(sizes), contests.weight[np.searchsorted(contests.starts, ends) - 1]

    @cached_property
    def tied_sides(self) -> np.ndarray:
        """The members of `tied_blocks`."""
        ends, offsets, _ = self.tied_blocks
        bounds = np.column_stack([ends - np.diff(offsets), ends]).ravel()
        return positions_in(bounds, np.arange(0, len(bounds), 2))[0]

    @cached_property
    def drawable(self) -> tuple[np.ndarray, np.ndarray]:
        """The first side and the weight of each contest that can end in a draw."""
        contests = self.contests
        return contests.starts[:-1][contests.can_draw], contests.weight[contests.can_draw]

    def at(self, scores: np.ndarray, log_draw: float) -> "InformationFactors":
        contests = self.contests
        share = curvature.shares(scores, contests.row, contests.starts)
        made, ties = _with_ties(self, scores, share)
        stiffness = curvature.stiffness_of(share, made)
        coupling, draw_rest = np.empty(0), 0.0
        if contests.has_draws:
            (firsts, weight), coupling = self.drawable, np.zeros(len(share))
            link = scores[contests.row[firsts]] - scores[contests.row[firsts + 1]]
            coupling[firsts], draw_rest = pair_curvature.davidson_links(
                link, log_draw, weight, np.ones(len(link), bool)
            )
            stiffness[firsts] = link
        return InformationFactors(self, share, stiffness, coupling, draw_rest, ties)

    def averaged(
        self,
        scores: np.ndarray,
        log_draw: float,
        deviations: Iterable[tuple[np.ndarray, np.ndarray]],
    ) -> tuple["InformationFactors", tuple[np.ndarray, float]]:
        """The mean over `scores` and `log_draw` ± some blocks, and the mean slopes in the two.

        The information within a tie is approximate, and the slopes leave ties out.
        """
        contests, made, ties = self.contests, self.alone, _NO_TIES
        if self.has_ties:
            deviations = list(deviations)
            made, ties = _with_mean_ties(self, scores, [block for block, _ in deviations])
        sums, of_draws, count = np.zeros((5, len(contests.row))), np.zeros(2), 0
        arrays = contests.row, contests.starts, self.largest, made, contests.can_draw
        for block, draw_block in deviations:
            of_draws += block_curvature.add_moments(
                sums, scores, block, log_draw, draw_block, *arrays, contests.weight
            )
            count += 2 * block.shape[1]
        sums /= count
        share, stiffness = block_curvature.mean_factors(sums, contests.starts)
        coupling, draw_rest = np.empty(0), 0.0
        if contests.has_draws:
            coupling = sums[block_curvature.COUPLING] / np.maximum(stiffness, 1e-300)
            draw_rest = max(of_draws[1] / count - stiffness @ coupling**2, 0.0)
        per_row = np.bincount(contests.row, sums[block_curvature.SLOPE], len(scores))
        factors = InformationFactors(self, share, stiffness, coupling, draw_rest, ties)
        return factors, (per_row, of_draws[0] / count)

    @cached_property
    def _opens(self) -> np.ndarray:
        """Per side, whether it is the first of its place."""
        opens = is_new(self.contests.place)
        opens[self.contests.starts[:-1]] = True
        return opens


@dataclass(frozen=True, eq=False)
class InformationFactors:
    """The information in the rows' scores and the log draw weight, as a sum of squares.

    It is Σ stiffness · (lead + coupling · log_draw)² + draw_rest · log_draw², and the ties' part.
    """

    picks: Picks
    share: np.ndarray
    stiffness: np.ndarray
    coupling: np.ndarray
    """Empty if there are no draws."""
    draw_rest: float
    ties: _Ties
    """The last arguments of `block_contrasts`."""

    @property
    def row(self) -> np.ndarray:
        return self.picks.contests.row

    def block_times(self, scores: np.ndarray, log_draw: np.ndarray) -> np.ndarray:
        """`times` for a block; the last row is for the log draw weight."""
        layout = self.row, self.picks.contests.starts, self.picks.largest
        factors = self.share, self.stiffness, self.coupling
        result = block_curvature.block_product(scores, log_draw, *layout, *factors, *self.ties)
        result[-1:] += self.draw_rest * log_draw
        return result

    def sparse_information(self) -> np.ndarray:
        """The matrix for the predictor's sparse columns, without ties."""
        predictor, layout = self.picks.predictor, (self.row, self.picks.contests.starts)
        matrix = np.zeros((predictor.sparse.shape[1],) * 2)
        curvature.add_dense_information(
            matrix, *layout, self.share, self.stiffness, *predictor.arrays[:3]
        )
        return matrix

    def block_noise(self, rng: np.random.Generator) -> np.ndarray:
        normals = normal_table(), table_rows(rng, len(self.row) + len(self.ties[-1]))
        layout = self.picks.predictor.n_rows, self.row, self.picks.largest
        factors = self.share, self.stiffness, self.coupling
        result = block_curvature.block_noise(*normals, *layout, *factors, *self.ties)
        result[-1:] += np.sqrt(self.draw_rest) * normal_block(rng, 1)
        return result

    def times(self, scores: np.ndarray, log_draw: float) -> tuple[np.ndarray, float]:
        return self._spread(self._force(scores, log_draw), self.draw_rest * log_draw)

    def noise(self, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        force = np.sqrt(self.stiffness) * rng.standard_normal(len(self.row))
        if self.picks.has_ties:
            force += self._block_force(rng.standard_normal(len(self.ties[-1])))
        return self._spread(force, np.sqrt(self.draw_rest) * rng.standard_normal())

    def diagonal(self) -> np.ndarray:
        """Per parameter."""
        predictor = self.picks.predictor
        per_row = curvature.row_diagonal(*self._weights(), self.row, self.share, predictor.n_rows)
        rest = [
            curvature.leads(column, self.row, self.share) @ self._force(column, 0.0)
            for column in predictor.dense
        ]
        if len(self.coupling):
            rest.append(self.stiffness @ self.coupling**2 + self.draw_rest)
        return np.append(predictor.sum_squares(per_row), rest)

    def _force(self, scores: np.ndarray, log_draw: float) -> np.ndarray:
        lead = curvature.leads(scores, self.row, self.share)
        if len(self.coupling):
            lead += log_draw * self.coupling
        if not self.picks.has_ties:
            return np.multiply(lead, self.stiffness, out=lead)
        contrast = tied_curvature.block_contrasts(lead, self.share, *self.ties)
        return self.stiffness * lead + self._block_force(contrast)

    def _block_force(self, contrast: np.ndarray) -> np.ndarray:
        return tied_curvature.block_forces(contrast, self.share, *self.ties)

    def _spread(self, force: np.ndarray, for_draws: float) -> tuple[np.ndarray, float]:
        n_rows = self.picks.predictor.n_rows
        per_row = curvature.spread_leads(force, self.row, self.share, n_rows)
        if len(self.coupling):
            for_draws += self.coupling @ force
        return per_row, for_draws

    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Per side, the information in its own score, and that in the mean of those behind."""
        if not self.picks.has_ties:
            return self.stiffness, self.stiffness
        ends, offsets, root, bend = self.ties
        sizes, own, passed = np.diff(offsets), self.stiffness.copy(), self.stiffness.copy()
        length, along = np.add.reduceat([bend**2, bend * root], offsets[:-1], axis=1)
        own[self.picks.tied_sides] += root**2 * (1 - bend**2 * np.repeat(2 - length, sizes))
        passed[ends - 1] += np.add.reduceat(root**2, offsets[:-1]) - (2 - length) * along**2
        return own, passed


def _with_ties(picks: Picks, scores: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, _Ties]:
    """The picks at each side, counting those that a tie makes from the rest; and ties' factors."""
    ends, offsets, weight = picks.tied_blocks
    if not len(ends):
        return picks.alone, _NO_TIES
    root, bend, extra = tied_curvature.block_factors(
        scores, picks.contests.row, share, ends, offsets, weight
    )
    return picks.alone + np.bincount(ends, extra, len(share)), (ends, offsets, root, bend)


def _with_mean_ties(
    picks: Picks, scores: np.ndarray, deviations: list[np.ndarray]
) -> tuple[np.ndarray, _Ties]:
    """`_with_ties`, averaged over `scores` ± some blocks without a quadrature for each column.

    A member's slope is nearly logistic in its margin m over the rest. If that has variance v, the
    mean slope is about the one at κm, and the mean curvature κ times that, for κ = (1 + πv/8)^-½.
    """
    (ends, offsets, weight), row, sides = picks.tied_blocks, picks.contests.row, picks.tied_sides
    share, squares = curvature.shares(scores, row, picks.contests.starts), np.zeros(len(sides))
    for block in deviations:
        block_curvature.add_squared_margins(squares, block, row, share, ends, offsets)
    flattening = (1 + np.pi / 8 * squares / sum(block.shape[1] for block in deviations)) ** -0.5
    rest = np.repeat(scores[row[ends]] - np.log(share[ends]), np.diff(offsets))
    # Each tie is laid out apart, before one side that scores 0: a tie's rest may be another tie.
    margins = np.insert(flattening * (scores[row[sides]] - rest), offsets[1:], 0.0)
    apart = np.arange(len(margins), dtype=row.dtype), np.ones(len(margins))
    root, bend, extra = tied_curvature.block_factors(
        margins, *apart, offsets[1:] + np.arange(len(ends)), offsets, weight
    )
    made = picks.alone + np.bincount(ends, extra, len(share))
    return made, (ends, offsets, root * np.sqrt(flattening), bend)
