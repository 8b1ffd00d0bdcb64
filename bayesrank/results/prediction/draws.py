"""A fit's draws, in the one form that prediction needs. A point fit is a single draw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bayesrank.data.connectivity import has_entries
from bayesrank.data.rankings import Rankings
from bayesrank.likelihoods.draws import Population
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.terms.design import Design

_FAR = 20.0  # a lead that loses twice in a billion, under Gumbel noise


@dataclass(frozen=True, eq=False)
class PredictiveDraws:
    """Draws of all that sets the chances in a contest."""

    strength: Population
    groups: tuple[Population, ...]
    effect: np.ndarray
    """Draws by terms."""
    likelihood: Likelihood
    sharpness: np.ndarray | None = None
    """Per draw, a factor on every score."""
    stand_ins: np.ndarray | None = None
    """Per item, whether it has no finite estimate, so that its strength only stands in for one."""
    people: "Callable[[np.ndarray], PredictiveDraws] | None" = None
    """Where each draw also picks a person: gives these draws again, the k-th with the k-th one."""

    @property
    def n_draws(self) -> int:
        return len(self.effect)


def of_free_strengths(
    strength: np.ndarray, effect: np.ndarray, likelihood: Likelihood
) -> PredictiveDraws:
    """Free strengths have no population but their own mean and SD.

    An infinite strength is put far beyond the finite ones, and one that is NaN at their mean.
    """
    is_finite = np.isfinite(strength)
    finite = strength[is_finite] if is_finite.any() else np.zeros(1)
    low, mean, high = finite.min() - _FAR, finite.mean(), finite.max() + _FAR
    known = np.nan_to_num(strength, nan=mean, neginf=low, posinf=high)
    population = Population.at(known, mean, finite.std())
    return PredictiveDraws(population, (), effect[None], likelihood, stand_ins=~is_finite)


@dataclass(frozen=True, eq=False)
class Repeated:
    """A point fit's own parameters, as a likelihood takes them, for each of several draws."""

    fit: Any
    n_draws: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.fit, name)

    def draws(self, name: str) -> np.ndarray:
        return self.fit.draws(name).repeat(self.n_draws, axis=0)


def adjustment_spread(
    data: Rankings, design: Design, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per draw of the slopes γ, the mean and variance over items of `(means - centre) @ γ`."""
    means = design.roles.item_means[np.flatnonzero(has_entries(data))]
    average = means.mean(axis=0)
    if not issparse(means):
        means = means - average  # covariates far from zero would lose the variance in rounding
    squares = ((slopes @ (means.T @ means)) * slopes).sum(axis=1) / means.shape[0]
    variance = squares - (slopes @ means.mean(axis=0)) ** 2
    return slopes @ (average - design.roles.centre), np.maximum(variance, 0.0)
