"""The Plackett-Luce likelihood as a function of the coefficients, with its curvature."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from bayesrank.data.design import Design
from bayesrank.estimators.information import Information
from bayesrank.estimators.mle import sandwich_middle
from bayesrank.estimators.variances import Uncertainty
from bayesrank.kernels import curvature, tied_curvature
from bayesrank.kernels.contests import Contests
from bayesrank.kernels.linear import row_gradient
from bayesrank.kernels.plackett_luce import plackett_luce
from bayesrank.kernels.predictor import Predictor
from bayesrank.kernels.segments import positions_in, starts_of


@dataclass(frozen=True, eq=False)
class PlackettLuceLikelihood:
    """Its parameters are the predictor's coefficients and then, with draws, the log draw weight."""

    contests: Contests
    predictor: Predictor
    unit: np.ndarray
    pairs: Contests | None = None
    """For a composite likelihood, its pairs, each with the contest that it came from."""

    @classmethod
    def of(cls, rankings: Contests, predictor: Predictor, design: Design, likelihood: str) -> Self:
        """The likelihood named, of contests that are not yet broken into pairs."""
        pairs = None
        if likelihood == "pairwise" and rankings.sizes.max() > 2:
            pairs = rankings.pairwise()
        contests = pairs or rankings
        if 2 * predictor.n_rows <= len(rankings.row):
            contests = contests.merged()
        unit = np.ones(predictor.n_coefficients + contests.has_draws)
        unit[predictor.n_coefficients - len(design.terms) : predictor.n_coefficients] /= (
            design.scale
        )
        # A column far from zero would cost the scores their precision.
        dense = predictor.dense - np.median(predictor.dense[:, :1000], axis=1, keepdims=True)
        return cls(contests, Predictor(predictor.sparse, dense), unit, pairs)

    def with_level(self, n_items: int) -> Self:
        """With one more parameter, after the effects, that adds to every item's strength."""
        sparse, dense = self.predictor.sparse, self.predictor.dense
        predictor = Predictor(sparse, np.vstack([dense, sparse[:, :n_items].sum(axis=1)]))
        unit = np.insert(self.unit, self.predictor.n_coefficients, 1.0)
        return replace(self, predictor=predictor, unit=unit)

    @property
    def has_draws(self) -> bool:
        return len(self.unit) > self.predictor.n_coefficients

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        contests, (scores, log_draw) = self.contests, self.scores(point)
        logp, slope, draw_slope = plackett_luce(scores, log_draw, *contests.arrays)
        per_row = row_gradient(contests.weight, slope, scores, contests.row, contests.starts)
        gradient = self.gather(per_row, contests.weight @ draw_slope if self.has_draws else 0.0)
        return float(contests.weight @ logp), gradient

    def information(self, point: np.ndarray) -> Information:
        at = _Curvature(self, point)
        cost = len(self.contests.row) + self.predictor.sparse.nnz + self.predictor.dense.size // 4
        return Information(at.times, at.noise, at.diagonal(), cost)

    def uncertainty(self, point: np.ndarray, precision: np.ndarray | None = None) -> Uncertainty:
        """The errors at a maximum, under normal priors of this precision if any."""
        matrices = [self.information(point)]
        if self.pairs:
            matrices.append(sandwich_middle(self.pairs, self._gradients(self.pairs, point)))
        return Uncertainty(*(m if precision is None else m.plus(precision) for m in matrices))

    def scores(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        """Give the rows' scores, and the log draw weight."""
        scores = self.predictor.scores(point[: self.predictor.n_coefficients])
        return scores, float(point[-1]) if self.has_draws else 0.0

    def gather(self, per_row: np.ndarray, for_draws: float) -> np.ndarray:
        """The transpose of `scores`."""
        gradient = self.predictor.gradient(per_row)
        return np.append(gradient, for_draws) if self.has_draws else gradient

    @cached_property
    def picks(self) -> np.ndarray:
        """Per side, its contest's weight if it holds its place alone, with others behind it."""
        place = self.contests.place
        ahead = np.append(place[1:] > place[:-1], False)
        alone = np.append(True, place[1:] != place[:-1])
        alone[self.contests.starts[:-1]] = True
        return np.repeat(self.contests.weight, self.contests.sizes) * (ahead & alone)

    @cached_property
    def tied_blocks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For ties with sides behind them: where they end, their members' offsets, and weights."""
        contests, place = self.contests, self.contests.place
        ends = np.flatnonzero((place[1:] > place[:-1]) & (self.picks[:-1] == 0)) + 1
        if len(ends) == 0:
            return ends, np.zeros(1, np.int64), np.zeros(0)
        opens = np.append(True, place[1:] != place[:-1])
        opens[contests.starts[:-1]] = True
        firsts = np.flatnonzero(opens)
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

    def _gradients(self, contests: Contests, point: np.ndarray) -> csr_array:
        """Contests by parameters: the gradient of one copy of each."""
        _, slope, draw_slope = plackett_luce(*self.scores(point), *contests.arrays)
        shape = len(contests), self.predictor.n_rows
        parts = [csr_array((slope, contests.row, contests.starts), shape) @ self.predictor.matrix()]
        return hstack(parts + [csr_array(draw_slope[:, None])] * self.has_draws, format="csr")


class _Curvature:
    """The factors of the information at one point; `kernels.curvature` explains them."""

    def __init__(self, likelihood: PlackettLuceLikelihood, point: np.ndarray) -> None:
        self.likelihood, self.row = likelihood, likelihood.contests.row
        scores, log_draw = likelihood.scores(point)
        self.share = curvature.shares(scores, self.row, likelihood.contests.starts)
        picks, (ends, offsets, weight) = likelihood.picks, likelihood.tied_blocks
        self.blocks: tuple[np.ndarray, ...] = ()
        if len(ends):
            root, bend, extra = tied_curvature.block_factors(self.share, ends, offsets, weight)
            self.blocks = ends, offsets, root, bend
            picks = picks + np.bincount(ends, extra, len(picks))
        self.stiffness = curvature.stiffness_of(self.share, picks)
        self.coupling, self.draw_rest = None, 0.0
        if likelihood.has_draws:
            self.coupling, self.draw_rest = curvature.draw_curvature(
                scores, log_draw, self.row, *likelihood.drawable, self.stiffness
            )

    def times(self, vector: np.ndarray) -> np.ndarray:
        scores, log_draw = self.likelihood.scores(vector)
        return self._spread(self._force(scores, log_draw), self.draw_rest * log_draw)

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        force = np.sqrt(self.stiffness) * rng.standard_normal(len(self.row))
        if self.blocks:
            force += self._block_force(rng.standard_normal(len(self.blocks[-1])))
        return self._spread(force, np.sqrt(self.draw_rest) * rng.standard_normal())

    def diagonal(self) -> np.ndarray:
        predictor = self.likelihood.predictor
        per_row = curvature.row_diagonal(*self._weights(), self.row, self.share, predictor.n_rows)
        parts = [self.likelihood.squares @ per_row]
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

    def _spread(self, force: np.ndarray, for_draws: float) -> np.ndarray:
        n_rows = self.likelihood.predictor.n_rows
        per_row = curvature.spread_leads(force, self.row, self.share, n_rows)
        if self.coupling is not None:
            for_draws += self.coupling @ force
        return self.likelihood.gather(per_row, for_draws)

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
