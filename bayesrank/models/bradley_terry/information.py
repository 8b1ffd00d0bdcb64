"""The Plackett-Luce information in factored form; `kernels.curvature` explains the factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from bayesrank.data.labels import is_new
from bayesrank.models.bradley_terry.kernels import curvature, tied_curvature
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.segments import positions_in, starts_of


@dataclass(frozen=True, eq=False)
class Shape:
    """What the information takes from the results alone."""

    contests: Contests
    predictor: Predictor

    @cached_property
    def picks(self) -> np.ndarray:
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
    def drawable(self) -> tuple[np.ndarray, np.ndarray]:
        """The first side and the weight of each contest that can end in a draw."""
        contests = self.contests
        return contests.starts[:-1][contests.can_draw], contests.weight[contests.can_draw]

    @cached_property
    def squares(self) -> csr_array:
        """Columns by rows: the predictor's sparse part, squared."""
        return self.predictor.sparse.power(2).T

    @cached_property
    def _opens(self) -> np.ndarray:
        """Per side, whether it is the first of its place."""
        opens = is_new(self.contests.place)
        opens[self.contests.starts[:-1]] = True
        return opens


class Curvature:
    """The factors at one point. Products take and give the rows' scores and the log draw weight."""

    def __init__(self, shape: Shape, scores: np.ndarray, log_draw: float) -> None:
        self.shape, self.row = shape, shape.contests.row
        self.share = curvature.shares(scores, self.row, shape.contests.starts)
        picks, (ends, offsets, weight) = shape.picks, shape.tied_blocks
        self.blocks: tuple[np.ndarray, ...] = ()
        if len(ends):
            root, bend, extra = tied_curvature.block_factors(
                scores, self.row, self.share, ends, offsets, weight
            )
            self.blocks = ends, offsets, root, bend
            picks = picks + np.bincount(ends, extra, len(picks))
        self.stiffness = curvature.stiffness_of(self.share, picks)
        self.coupling, self.draw_rest = None, 0.0
        if shape.contests.has_draws:
            self.coupling, self.draw_rest = curvature.draw_curvature(
                scores, log_draw, self.row, *shape.drawable, self.stiffness
            )

    def times(self, scores: np.ndarray, log_draw: float) -> tuple[np.ndarray, float]:
        return self._spread(self._force(scores, log_draw), self.draw_rest * log_draw)

    def noise(self, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        force = np.sqrt(self.stiffness) * rng.standard_normal(len(self.row))
        if self.blocks:
            force += self._block_force(rng.standard_normal(len(self.blocks[-1])))
        return self._spread(force, np.sqrt(self.draw_rest) * rng.standard_normal())

    def diagonal(self) -> np.ndarray:
        """Per parameter."""
        predictor = self.shape.predictor
        per_row = curvature.row_diagonal(*self._weights(), self.row, self.share, predictor.n_rows)
        parts = [self.shape.squares @ per_row]
        parts += [
            [curvature.leads(column, self.row, self.share) @ self._force(column, 0.0)]
            for column in predictor.dense
        ]
        if self.coupling is not None:
            parts.append([self.stiffness @ self.coupling**2 + self.draw_rest])
        return np.concatenate(parts)

    def _force(self, scores: np.ndarray, log_draw: float) -> np.ndarray:
        lead = curvature.leads(scores, self.row, self.share)
        if self.coupling is not None:
            lead += log_draw * self.coupling
        if not self.blocks:
            return np.multiply(lead, self.stiffness, out=lead)
        contrast = tied_curvature.block_contrasts(lead, self.share, *self.blocks)
        return self.stiffness * lead + self._block_force(contrast)

    def _block_force(self, contrast: np.ndarray) -> np.ndarray:
        return tied_curvature.block_forces(contrast, self.share, *self.blocks)

    def _spread(self, force: np.ndarray, for_draws: float) -> tuple[np.ndarray, float]:
        n_rows = self.shape.predictor.n_rows
        per_row = curvature.spread_leads(force, self.row, self.share, n_rows)
        if self.coupling is not None:
            for_draws += self.coupling @ force
        return per_row, for_draws

    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Per side, the information in its own score, and that in the mean of those behind."""
        if not self.blocks:
            return self.stiffness, self.stiffness
        ends, offsets, root, bend = self.blocks
        sizes, own, passed = np.diff(offsets), self.stiffness.copy(), self.stiffness.copy()
        length, along = np.add.reduceat([bend**2, bend * root], offsets[:-1], axis=1)
        bounds = np.column_stack([ends - sizes, ends]).ravel()
        members, _ = positions_in(bounds, np.arange(0, len(bounds), 2))
        own[members] += root**2 * (1 - bend**2 * np.repeat(2 - length, sizes))
        passed[ends - 1] += np.add.reduceat(root**2, offsets[:-1]) - (2 - length) * along**2
        return own, passed
