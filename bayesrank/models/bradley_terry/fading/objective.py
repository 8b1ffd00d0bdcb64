"""The likelihood with fading, as a function of the coefficients and the steps' log ratios."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, kron

from bayesrank.backend.simd import WIDTH
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.models.bradley_terry.fading.steps import Steps, factors_of, scaled
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.numerics.coarse_preconditioner import CoarseGrid
from bayesrank.numerics.information import Information, OnBlocks
from bayesrank.numerics.linear import row_gradient
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.variances import Uncertainty

_UNIT = 0.2  # of a log ratio: the scores are far from linear in it over a longer step


@dataclass(frozen=True, eq=False)
class FadingObjective(LogLikelihood):
    """Its parameters are those of `plain`, with the log ratios before any log draw weight.

    The information is Fisher's: that of the plain model in which the scores are linearised.
    """

    plain: PlackettLuceObjective
    steps: Steps
    unit: np.ndarray

    @classmethod
    def of(cls, plain: PlackettLuceObjective) -> Self:
        steps = Steps.of(plain.contests)
        unit = np.insert(plain.unit, plain.predictor.n_coefficients, [_UNIT] * (steps.count - 1))
        return cls(plain, steps, unit)

    @property
    def ratios(self) -> slice:
        """Where the log ratios lie among the parameters."""
        first = self.plain.predictor.n_coefficients
        return slice(first, first + self.steps.count - 1)

    def with_level(self) -> Self:
        return self.of(self.plain.with_level())

    def own_parameters(self, point: np.ndarray) -> dict[str, Any]:
        own = list(self.plain.own_parameters(np.delete(point, self.ratios)).items())
        own.insert(self.plain.has_level, ("fading_step", point[self.ratios]))
        return dict(own)

    def own_prior_sd(self, priors: Any) -> list[float]:
        sds, at = self.plain.own_prior_sd(priors), self.plain.has_level
        return [*sds[:at], *[priors.fading] * (self.steps.count - 1), *sds[at:]]

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        contests, (scores, factors) = self.steps.contests, self._scores(point)
        seen, log_draw = scaled(scores, factors), point[-1] if self.plain.has_draws else 0.0
        logp, slope, draw_slope = plackett_luce(seen, log_draw, *contests.arrays)
        per_row = row_gradient(contests.weight, slope, seen, contests.row, contests.starts)
        per_row = per_row.reshape(len(scores), -1)
        by_step = scores @ per_row * factors
        parts = [self.plain.predictor.gradient(per_row @ factors), by_step[:0:-1].cumsum()[::-1]]
        if self.plain.has_draws:
            parts.append(np.array([contests.weight @ draw_slope]))
        return float(contests.weight @ logp), np.concatenate(parts)

    def information(self, point: np.ndarray) -> Information:
        linear, origin = self._linearised(point)
        return replace(linear.information(origin), coarse_grid=self._coarse_grid)

    def averaged(self, point: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, Information]:
        """The scores' uncertainty pulls each log factor down by tr(HΣ), and informs it as much."""
        linear, origin, deviations = self.linear_in(point, deviations)
        linear_gradient, information = linear.averaged(origin, deviations)
        gradient = self.mean_gradient(point, deviations)
        from_step_on = (linear_gradient - gradient)[self.ratios]
        traces = np.maximum(-np.diff(from_step_on, append=0.0), 0.0)
        root = np.zeros((len(traces), len(point)))
        root[:, self.ratios] = np.tri(len(traces)) * np.sqrt(traces)[:, None]
        return gradient, replace(_plus_square(information, root), coarse_grid=self._coarse_grid)

    def linear_in(
        self, point: np.ndarray, deviations: np.ndarray
    ) -> tuple[LogLikelihood, np.ndarray, np.ndarray]:
        """The deviations become those given the log ratios, as they are given the SDs.

        The coefficients trade off with the ratios along a curve, which a Gaussian would leave.
        """
        given, count = deviations[self.ratios], deviations.shape[1]
        deviations = deviations - deviations @ np.linalg.pinv(given) @ given
        return *self._linearised(point), deviations * np.sqrt(count / (count - len(given)))

    def uncertainty(self, point: np.ndarray, precision: np.ndarray | None = None) -> Uncertainty:
        linear, origin = self._linearised(point)
        return linear.uncertainty(origin, precision)

    def _scores(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' scores, and the steps' factors."""
        scores = self.plain.predictor.scores(point[: self.ratios.start])
        return scores, factors_of(point[self.ratios])

    def _linearised(self, point: np.ndarray) -> tuple[PlackettLuceObjective, np.ndarray]:
        """A plain model with the same scores and slopes, and where it has them."""
        (scores, factors), predictor = self._scores(point), self.plain.predictor
        later = np.triu(np.tile(factors, (len(factors), 1)))[1:]
        dense = np.vstack([np.kron(predictor.dense, factors), np.kron(scores, later)])
        sparse = csr_array(kron(predictor.sparse, factors[:, None], format="csr"))
        linear = PlackettLuceObjective(
            self.steps.contests, Predictor(sparse, dense), self.plain.n_items, self.unit
        )
        origin = point.copy()
        origin[self.ratios] = 0.0
        return linear, origin

    @cached_property
    def _coarse_grid(self) -> CoarseGrid:
        return CoarseGrid(self.plain.contests, self.plain.predictor, self.plain.n_items)


def _plus_square(information: Information, root: np.ndarray) -> Information:
    """With `root.T @ root` added, for a root of few rows."""
    blocks, matrix, count = information.blocks, information.matrix, len(root)
    return replace(
        information,
        times=lambda vector: information.times(vector) + root.T @ (root @ vector),
        noise=lambda rng: information.noise(rng) + root.T @ rng.standard_normal(count),
        diagonal=information.diagonal + (root**2).sum(axis=0),
        matrix=matrix and (lambda: matrix() + root.T @ root),
        on_blocks=OnBlocks(
            lambda block: blocks.times(block) + root.T @ (root @ block),
            lambda rng: blocks.noise(rng) + root.T @ rng.standard_normal((count, WIDTH)),
        ),
    )
