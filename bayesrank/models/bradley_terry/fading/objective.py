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
_MOST_PROBES = 16
_NUDGE = 1e-3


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
        scores, factors = self._scores(point)
        logp, per_row, of_draws = self._slopes(point, scaled(scores, factors))
        by_step = scores @ per_row * factors
        parts = [self.plain.predictor.gradient(per_row @ factors), by_step[:0:-1].cumsum()[::-1]]
        if self.plain.has_draws:
            parts.append(np.array([of_draws]))
        return logp, np.concatenate(parts)

    def information(self, point: np.ndarray) -> Information:
        linear, origin = self._linearised(point)
        return replace(linear.information(origin), coarse_grid=self._coarse_grid)

    def averaged(self, point: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, Information]:
        """The coefficients' uncertainty Σ adds tr(H_a Σ H_b Σ) to the log factors' information.

        H_a is the information that step a gives on the coefficients.
        """
        linear, origin, deviations = self.linear_in(point, deviations)
        information = linear.averaged(origin, deviations)[1]
        # For independent deviations d and e, the trace is the mean of (d' H_a e)(d' H_b e).
        products = self._step_products(point, deviations[: self.ratios.start, :_MOST_PROBES])
        from_step_on = products[:0:-1].cumsum(axis=0)[::-1]
        root = np.zeros((len(from_step_on), len(point)))
        root[:, self.ratios] = np.linalg.qr(from_step_on.T, "r") / np.sqrt(products.shape[1])
        information = replace(_plus_square(information, root), coarse_grid=self._coarse_grid)
        return self.mean_gradient(point, deviations), information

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

    def _step_products(self, point: np.ndarray, deviations: np.ndarray) -> np.ndarray:
        """Steps by pairs of deviations: d' H e, by a finite difference of the step's gradient."""
        (scores, factors), predictor = self._scores(point), self.plain.predictor
        slopes, images = self._slopes(point, scaled(scores, factors))[1], []
        for deviation in deviations.T.copy():
            nudged = scaled(scores + _NUDGE * predictor.scores(deviation), factors)
            change = (slopes - self._slopes(point, nudged)[1]) * factors / _NUDGE
            images.append([predictor.gradient(step) @ deviations for step in change.T.copy()])
        first, second = np.triu_indices(len(images), 1)
        return np.array(images)[first, :, second].T

    def _slopes(self, point: np.ndarray, seen: np.ndarray) -> tuple[float, np.ndarray, float]:
        """The log-likelihood, and its slopes in `seen` (rows by steps) and the log draw weight."""
        contests, log_draw = self.steps.contests, point[-1] if self.plain.has_draws else 0.0
        logp, slope, draw_slope = plackett_luce(seen, log_draw, *contests.arrays)
        per_row = row_gradient(contests.weight, slope, seen, contests.row, contests.starts)
        of_draws = contests.weight @ draw_slope if self.plain.has_draws else 0.0
        return float(contests.weight @ logp), per_row.reshape(-1, self.steps.count), of_draws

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
