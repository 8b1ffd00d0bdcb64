"""Estimates from the conditional likelihood, with errors that allow for dependent pairs."""

from dataclasses import dataclass

import numpy as np

from bayesrank.errors import DataError, Option, listing
from bayesrank.models.conditional.likelihood import Middles, StrataLikelihood
from bayesrank.models.conditional.problem import Problem
from bayesrank.numerics.newton import maximise
from bayesrank.numerics.quadratic import DenseObjective, Quadratic, solve

_REMEDY = (
    "Remove a term or merge rare levels, or use "
    + Option(method="nuts")
    + ", whose priors keep it finite."
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A maximum of the conditional likelihood."""

    effects: np.ndarray
    log_likelihood: float
    covariance: np.ndarray
    """Corrected: each variance is the largest of those below."""
    variances: np.ndarray
    """Four rows: the inverse information, by item, by contest, and the floor for rare terms."""


@dataclass(frozen=True, eq=False)
class SandwichCorrection:
    """A posterior evaluates the likelihood at `centre + squeeze @ (effects - centre)`."""

    centre: np.ndarray
    squeeze: np.ndarray
    covariance: np.ndarray
    """What the posterior's covariance then is, roughly."""


def estimate(problem: Problem, nonnegative: bool, columns: slice = slice(None)) -> Estimate:
    """Maximise the likelihood over some terms, leaving the others out."""
    if reason := problem.unidentified(columns):
        raise DataError(f"{reason} So the conditional likelihood has no one maximum. " + _REMEDY)
    likelihood = _Restricted(problem.likelihood, columns, len(problem.scale))
    unit = 1 / problem.scale[columns]
    objective, zero = DenseObjective(likelihood.quadratic, unit), np.zeros(len(unit))
    objective.remember(zero, likelihood.restrict(problem.at_zero))
    found = maximise(objective, zero, may_escape=True, nonnegative=nonnegative)
    if not found.converged:
        size = np.abs(found.point if found.escape is None else found.escape) / unit
        runaways = listing(problem.terms[columns][size > size.max() / 100])
        raise DataError(
            f"No finite estimate exists for {runaways}: the changes in it never point the wrong "
            "way about which meetings each of a pair won, so the likelihood keeps rising as the "
            f"effect grows (separation). " + _REMEDY
        )
    value, middles = likelihood.middles(found.point)
    return Estimate(
        found.point, value, *_corrected(_with_floor(middles, problem.inflation[columns]))
    )


def sandwich_correction(problem: Problem, prior_sd: np.ndarray) -> SandwichCorrection:
    """The linear map that flattens the likelihood until its curvature matches the sandwich.

    It is centred on the mode under a normal prior, which exists even under separation. The prior
    is in the sandwich too, so that where the data say little the map does nothing.
    """
    precision = np.diag(prior_sd**-2.0)

    def penalised(effects: np.ndarray) -> Quadratic:
        value, gradient, information = problem.likelihood.quadratic(effects)
        pull = precision @ effects
        return Quadratic(value - pull @ effects / 2, gradient - pull, information + precision)

    objective = DenseObjective(penalised, 1 / problem.scale)
    centre = maximise(objective, np.zeros(len(prior_sd)), may_escape=True).point
    middles = _with_floor(problem.likelihood.middles(centre)[1], problem.inflation) + precision
    covariance, _ = _corrected(middles)
    root = np.linalg.cholesky(middles[0])
    values, vectors = np.linalg.eigh(root.T @ covariance @ root)
    squeeze = np.linalg.solve(root.T, (vectors / np.sqrt(values)) @ vectors.T @ root.T)
    return SandwichCorrection(centre, squeeze, covariance)


def _with_floor(middles: Middles, inflation: np.ndarray) -> np.ndarray:
    """A sandwich can fall to zero or below where few entries carry a term, so it has a floor."""
    return np.array([*middles, middles.information * np.sqrt(np.outer(inflation, inflation))])


def _corrected(middles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given the information and other middles: the covariance, and each sandwich's variances.

    Each term has its largest variance. The correlations are those of a matrix that is no less than
    any of the sandwiches in any direction, which keeps the result positive definite.
    """
    inverse = solve(middles[0], np.eye(len(middles[0])))
    variances = np.array([np.einsum("ij,ji->i", inverse @ middle, inverse) for middle in middles])
    envelope = middles[0]
    for middle in middles[1:]:
        root = np.linalg.cholesky(envelope)
        values, vectors = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, middle).T))
        axes = root @ vectors
        envelope = (axes * np.maximum(values, 1)) @ axes.T
    covariance = inverse @ envelope @ inverse
    shrink = np.sqrt(variances.max(axis=0) / covariance.diagonal())
    return (covariance + covariance.T) / 2 * np.outer(shrink, shrink), variances


@dataclass(frozen=True)
class _Restricted:
    """A likelihood with the effects outside `columns` held at zero."""

    whole: StrataLikelihood
    columns: slice
    n_terms: int

    def quadratic(self, effects: np.ndarray) -> Quadratic:
        return self.restrict(self.whole.quadratic(self._padded(effects)))

    def middles(self, effects: np.ndarray) -> tuple[float, Middles]:
        value, middles = self.whole.middles(self._padded(effects))
        return value, Middles(*(middle[self.columns, self.columns] for middle in middles))

    def restrict(self, here: Quadratic) -> Quadratic:
        kept = self.columns
        return Quadratic(here.value, here.gradient[kept], here.information[kept, kept])

    def _padded(self, effects: np.ndarray) -> np.ndarray:
        padded = np.zeros(self.n_terms)
        padded[self.columns] = effects
        return padded
