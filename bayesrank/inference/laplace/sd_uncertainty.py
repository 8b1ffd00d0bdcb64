"""The joint uncertainty of the SDs, and what it adds to that of the coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from bayesrank.inference.laplace.engine import Approximation, Search, Start
from bayesrank.inference.laplace.sds import SDPosterior

_STRIDE, _LONGEST_STRIDE = 1.5, 0.3  # in posterior SDs, and in log SD
_TOLERANCE = 0.05
_LEAST_PRECISION = 0.05


@dataclass(frozen=True, eq=False)
class SDUncertainty:
    """Each log SD is its `SDPosterior`'s quantile at Φ(z), for z ~ Normal(0, `precision`⁻¹)."""

    posteriors: tuple[SDPosterior, ...]
    precision: np.ndarray
    response: np.ndarray
    """Parameters by terms: the mean's change per unit of `SDPosterior.shift`."""
    sensitivity: np.ndarray
    """Per term, the slope of a typical item's log information in the log SD."""

    @classmethod
    def of(cls, found: Approximation) -> Self:
        """With the information held as it is, which costs nothing more."""
        unit = found.sd_precision.diagonal() ** -0.5
        precision = found.sd_precision * np.outer(unit, unit)
        return cls(found.sd_posteriors, precision, found.response, np.zeros(len(unit)))

    @classmethod
    def measured(cls, found: Approximation, search: Search) -> Self:
        """By refitting with each SD a little larger.

        Wider strengths make results more predictable, and so less informative. That can double
        an SD's uncertainty.
        """
        if not search.can_refit:
            return cls.of(found)
        posteriors, count = found.sd_posteriors, len(found.sds)
        response, excess = np.empty(found.response.shape), np.empty((count, count))
        slopes, sensitivity = found.sd_precision.diagonal().copy(), np.empty(count)
        scores = np.array([each.score(0.0) for each in posteriors])
        for term, own in enumerate(posteriors):
            stride = min(_STRIDE * np.sqrt(own.variance), _LONGEST_STRIDE)
            sds = found.sds * np.exp(stride * (np.arange(count) == term))
            shift = own.shift(np.array(stride))
            search.deviations = found.deviations
            moved = search.run(
                Start(found.mean + shift * found.response[:, term], sds), True, _TOLERANCE
            )
            response[:, term] = (moved.mean - found.mean) / shift
            sensitivity[term] = np.log(_information(moved) / _information(found)) / stride
            reached = search.with_new_sds(moved).sd_posteriors
            expected, distance = scores.copy(), np.log(sds[term] / own.sd)
            expected[term] = own.score(distance)
            excess[term] = (expected - [each.score(0.0) for each in reached]) / distance
            slopes[term] = max(slopes[term], (scores[term] - expected[term]) / distance)
        excess = (excess + excess.T) / 2 / np.sqrt(np.outer(slopes, slopes))
        values, axes = np.linalg.eigh(np.eye(count) + excess)
        precision = (axes * np.maximum(values, _LEAST_PRECISION)) @ axes.T
        return cls(posteriors, precision, response, sensitivity)

    @property
    def spread(self) -> np.ndarray:
        """The posterior SD of each log SD."""
        widening = np.linalg.inv(self.precision).diagonal()
        return np.sqrt(widening * [each.variance for each in self.posteriors])

    def draws(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws by terms: the SDs, and their shifts, which have mean zero."""
        root = np.linalg.cholesky(np.linalg.inv(self.precision))
        evenly = ndtri((np.arange(count) + 0.5) / count)
        levels = ndtr(root @ [rng.permutation(evenly) for _ in root])
        sds, shifts = np.empty((2, count, len(root)))
        for term, own in enumerate(self.posteriors):
            log_ratio = own.quantiles(levels[term])
            sds[:, term], shifts[:, term] = own.sd * np.exp(log_ratio), own.shift(log_ratio)
        return sds, shifts - shifts.mean(axis=0)


def _information(found: Approximation) -> float:
    precision = found.precision
    return precision.information.diagonal[precision.prior.layout.strengths].mean() + 1e-300
