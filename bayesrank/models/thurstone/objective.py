"""Thurstone's product over pairs, as a function of strengths, effects, margin and noise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, hstack, vstack

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.likelihoods.objective import Extension, LogLikelihood, sandwich_middle
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, members
from bayesrank.models.thurstone.kernels.thurstone import thurstone_pairs
from bayesrank.models.thurstone.noise import maximise_noise, noise_notes, with_noise
from bayesrank.numerics.coarse_preconditioner import CoarseGrid
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.information import Information
from bayesrank.numerics.linear import row_gradient
from bayesrank.numerics.newton import Optimum
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.variances import Uncertainty
from bayesrank.terms.design import Design

_FIRMNESS = 1e4  # how much better the constraint fixes the scale than the data fix one noise


@dataclass(frozen=True, eq=False)
class PairwiseProbit(LogLikelihood):
    """Its parameters are the predictor's coefficients, the log margin if there are draws, and
    the log of each `varied` item's noise over the typical noise."""

    pairs: Contests
    predictor: Predictor
    n_items: int
    scale: np.ndarray
    """Per term, a typical difference in it."""
    is_composite: bool
    varied: np.ndarray
    """The positions of the items that have a noise of their own."""
    at_bound: np.ndarray
    """Per item: 1 or -1 if its noise stopped at the upper or lower bound, else 0."""

    @classmethod
    def of(
        cls, rankings: Contests, predictor: Predictor, design: Design, pairwise: bool = True
    ) -> Self:
        """With equal noise, for contests that are not yet broken into pairs."""
        n_items, is_composite = design.layout.strengths.stop, bool(rankings.sizes.max() > 2)
        if is_composite and not pairwise:
            raise ModelError(
                "Thurstone has " + Option(method="mle") + " only for the product over pairs, and "
                "some contests here have more than two sides. Give "
                + Option(likelihood="pairwise")
                + ", or use "
                + Option(method="nuts")
                + "."
            )
        equal_noise = np.arange(0), np.zeros(n_items, np.int8)
        return cls(
            rankings.pairwise(),
            predictor.centred(),
            n_items,
            design.scale,
            is_composite,
            *equal_noise,
        )

    def own_parameters(self, point: np.ndarray) -> dict[str, Any]:
        own: dict[str, Any] = {"margin": self.margin(point)} if self.pairs.has_draws else {}
        return own | {"noise": self.noise(point), "varied": self.varied, "at_bound": self.at_bound}

    def extended(self, model: Any, data: Rankings, at: Optimum, finite: np.ndarray) -> Extension:
        if not model.heterogeneous:
            return Extension(self, at)
        unequal = with_noise(self, at.point, finite)
        optimum, at_bound = maximise_noise(unequal, at.point)
        notes = noise_notes(data, np.setdiff1d(finite, unequal.varied), at_bound)
        return Extension(replace(unequal, at_bound=at_bound), optimum, notes)

    def restored(self, own_parameters: Mapping[str, Any]) -> Self:
        return replace(self, varied=own_parameters["varied"], at_bound=own_parameters["at_bound"])

    @property
    def n_shared(self) -> int:
        """The number of parameters before those for noise."""
        return self.predictor.n_coefficients + self.pairs.has_draws

    @cached_property
    def unit(self) -> np.ndarray:  # type: ignore[override]
        own = self.pairs.has_draws + len(self.varied)
        return np.concatenate([np.ones(self.n_items), 1 / self.scale, np.ones(own)])

    def noise(self, point: np.ndarray) -> np.ndarray:
        """Every item's SD of noise."""
        noise = np.full(self.n_items, TYPICAL_NOISE)
        noise[self.varied] *= np.exp(point[self.n_shared :])
        return noise

    def margin(self, point: np.ndarray) -> float:
        return float(np.exp(point[self.n_shared - 1])) if self.pairs.has_draws else 0.0

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        pairs, rows = self._merged, np.empty(self.predictor.n_rows)
        logp, *slopes, margin_slope = self._kernel(pairs, point)
        by_mean, by_variance = (
            row_gradient(pairs.weight, slope, rows, pairs.row, pairs.starts) for slope in slopes
        )
        by_margin = [self.margin(point) * (pairs.weight @ margin_slope)] if pairs.has_draws else []
        by_noise = 2 * self.noise(point) ** 2 * self._teams.gradient(by_variance)
        gradient = self.predictor.gradient(by_mean), by_margin, by_noise[self.varied]
        return float(pairs.weight @ logp), np.concatenate(gradient)

    def information(self, point: np.ndarray) -> Information:
        """With equal noise the observed one, for Newton's steps; else the expected one."""
        root = self._expected_root(point) if len(self.varied) else self._observed_root(point)
        return self._information(root)

    def uncertainty(self, point: np.ndarray, precision: np.ndarray | None = None) -> Uncertainty:
        """The errors at a maximum, given the noise's geometric mean and the items at a bound."""
        moves = np.append(np.ones(self.n_shared), self.at_bound[self.varied] == 0)
        information = self._information(self._expected_root(point) @ diags_array(moves))
        if len(self.varied):
            noises = moves * (np.arange(len(moves)) >= self.n_shared)
            information = _with_fixed_sum(information, noises, len(self.varied))
        if not self.is_composite:
            return Uncertainty(information)
        gradients = self._gradients(self.pairs, point)[1] @ diags_array(moves)
        return Uncertainty(information, sandwich_middle(self.pairs, gradients))

    def _information(self, root: csr_array) -> Information:
        return Information.of_root(root, self._coarse_grid)

    @cached_property
    def _coarse_grid(self) -> CoarseGrid:
        return CoarseGrid(self._merged, self.predictor, self.n_items)

    @cached_property
    def _merged(self) -> Contests:
        return self.pairs.merged()

    @cached_property
    def _teams(self) -> Predictor:
        return members(self.predictor, self.n_items)

    @cached_property
    def _matrix(self) -> csr_array:
        return self.predictor.matrix()

    def _kernel(self, pairs: Contests, point: np.ndarray) -> tuple[np.ndarray, ...]:
        means = self.predictor.scores(point[: self.predictor.n_coefficients])
        variances = self._teams.scores(self.noise(point) ** 2)
        arrays = pairs.row, pairs.place, pairs.starts, pairs.can_draw
        return thurstone_pairs(means, variances, self.margin(point), *arrays)

    def _gradients(self, pairs: Contests, point: np.ndarray) -> tuple[np.ndarray, csr_array]:
        """Give each pair's logp and, pairs by parameters, the gradient of one copy of it."""
        logp, *slopes, margin_slope = self._kernel(pairs, point)
        shape = len(pairs), self.predictor.n_rows
        by_mean, by_variance = (
            csr_array((each, pairs.row, pairs.starts), shape) for each in slopes
        )
        parts = [by_mean @ self._matrix]
        if self.pairs.has_draws:
            parts.append(csr_array(self.margin(point) * margin_slope[:, None]))
        if len(self.varied):
            by_noise = by_variance @ self._teams.sparse @ diags_array(2 * self.noise(point) ** 2)
            parts.append(by_noise[:, self.varied])
        return logp, hstack(parts, format="csr") if len(parts) > 1 else parts[0]

    def _observed_root(self, point: np.ndarray) -> csr_array:
        """A result has probability Φ(upper) - Φ(lower), whose log is concave in the two limits."""
        pairs, margin = self._merged, self.margin(point) * self._merged.can_draw
        _, slope, _, margin_slope = self._kernel(pairs, point)
        signs = csr_array((np.tile([1.0, -1.0], len(pairs)), pairs.row, pairs.starts))
        signs.resize(len(pairs), self.predictor.n_rows)
        sd = np.sqrt(abs(signs) @ self._teams.scores(self.noise(point) ** 2))
        by_lead, is_draw = signs @ self._matrix, pairs.place[1::2] == 0
        lead, side = by_lead @ point[: by_lead.shape[1]], np.where(is_draw, -1.0, 1.0)
        lower, upper = (side * margin - lead) / sd, (margin - lead) / sd
        # The density at each limit, over the probability; a win has no upper limit.
        at_upper = is_draw * np.maximum(margin_slope - slope[::2], 0) * sd / 2
        at_lower = np.maximum(slope[::2] * sd + at_upper, 0)
        # Cholesky's factor of minus the Hessian in (lower, upper).
        first = np.sqrt(at_lower * np.maximum(at_lower - lower, 0))
        cross = -at_lower * at_upper / np.maximum(first, 1e-300)
        second = np.sqrt(np.maximum(at_upper * (at_upper + upper) - cross**2, 0))
        factor = np.sqrt(pairs.weight) / sd
        if not pairs.has_draws:
            return diags_array(factor * first) @ by_lead
        rows = [
            [diags_array(-factor * (a + b)) @ by_lead, (factor * margin * (side * a + b))[:, None]]
            for a, b in ((first, cross), (0.0, second))
        ]
        return block_array(rows, format="csr")

    def _expected_root(self, point: np.ndarray) -> csr_array:
        """The covariance of each pair's gradient over its possible outcomes."""
        pairs = self._merged
        won, lost, drawn = _outcomes(pairs)
        if not pairs.has_draws:  # a loss's gradient is then a multiple of a win's
            logp, gradients = self._gradients(won, point)
            log_odds = np.minimum(logp - self._kernel(lost, point)[0], 600.0)
            return _weighted(gradients, pairs.weight * np.exp(log_odds))
        each = (self._gradients(outcome, point) for outcome in (won, lost, drawn))
        return vstack([_weighted(rows, pairs.weight * np.exp(logp)) for logp, rows in each], "csr")


def _weighted(root: csr_array, weight: np.ndarray) -> csr_array:
    root.data *= np.sqrt(weight).repeat(np.diff(root.indptr))
    return root


def _with_fixed_sum(information: Information, summed: np.ndarray, count: int) -> Information:
    """Hold the sum of some of `count` parameters, by a stiff spring.

    The spring is kept out of the diagonal, which scales the solves, and adds no noise.
    """
    stiffness = _FIRMNESS * (information.diagonal @ summed) / count**2
    formed, blocks = information.matrix, information.blocks
    return replace(
        information,
        matrix=formed and (lambda: formed() + np.outer(stiffness * summed, summed)),
        times=lambda vector: information.times(vector) + stiffness * (summed @ vector) * summed,
        on_blocks=blocks._replace(
            times=lambda block: blocks.times(block) + np.outer(stiffness * summed, summed @ block)
        ),
    )


def _outcomes(pairs: Contests) -> tuple[Contests, Contests, Contests]:
    """The pairs as if the first side had won, as if the second had, and as if they had drawn."""
    won = replace(pairs, place=np.tile(np.array([0, 1], np.int32), len(pairs)))
    lost = replace(won, row=pairs.row.reshape(-1, 2)[:, ::-1].ravel())
    return won, lost, replace(pairs, place=np.zeros_like(pairs.place))
