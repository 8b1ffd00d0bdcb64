"""A log-likelihood as a function of the coefficients, for the methods that do not sample."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.information import Information
from bayesrank.numerics.newton import Optimum
from bayesrank.numerics.variances import Uncertainty


class LogLikelihood(ABC):
    """Its parameters are the coefficients, as a `Layout` orders them, and then its own."""

    unit: np.ndarray
    """Scale of each parameter; steps are measured in these units."""

    @abstractmethod
    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and the gradient."""

    @abstractmethod
    def information(self, point: np.ndarray) -> Information:
        """Minus the Hessian, or its expectation."""

    @abstractmethod
    def uncertainty(self, point: np.ndarray, precision: np.ndarray | None = None) -> Uncertainty:
        """The errors at a maximum, under normal priors of this precision if any."""

    def averaged(self, point: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, Information]:
        """The mean gradient and information over `point` ± each column of `deviations`.

        The information at `point` stands in for its mean, unless a subclass knows that. The
        columns fill whole blocks.
        """
        return self.mean_gradient(point, deviations), self.information(point)

    def mean_gradient(self, point: np.ndarray, deviations: np.ndarray) -> np.ndarray:
        points = (point + sign * each for each in deviations.T for sign in (1, -1))
        return sum((self.evaluate(each)[1] for each in points), 0 * point) / (2 * len(deviations.T))

    def linear_in(
        self, point: np.ndarray, deviations: np.ndarray
    ) -> tuple["LogLikelihood", np.ndarray, np.ndarray]:
        """The likelihood with scores that are linear in the deviations, its point, and those."""
        return self, point, deviations

    def start(self) -> np.ndarray:
        return np.zeros(len(self.unit))

    def own_parameters(self, point: np.ndarray) -> dict[str, Any]:
        """The parameters after the coefficients, by the names that a posterior gives them."""
        return {}

    def own_prior_sd(self, priors: Any) -> list[float]:
        """The SD of the zero-mean normal prior of each of those parameters."""
        return []

    def with_level(self) -> Self:
        """With one more parameter, `strength_mean`, that adds to every item's strength."""
        raise NotImplementedError

    def extended(self, model: Any, data: Rankings, at: Optimum, finite: np.ndarray) -> "Extension":
        """Free any parameters that are held until the coefficients are at their maximum."""
        return Extension(self, at)

    def restored(self, own_parameters: Mapping[str, Any]) -> Self:
        """The function as `extended` left it, from the parameters that it gave."""
        return self


class Extension(NamedTuple):
    objective: LogLikelihood
    optimum: Optimum
    notes: tuple[str, ...] = ()


def sandwich_middle(contests: Contests, gradients: csr_array) -> Information:
    """The covariance of a composite likelihood's gradient, from that of one copy of each pair."""
    pairs = np.arange(len(contests))
    summing = csr_array((np.sqrt(contests.weight), (contests.source, pairs)))
    return Information.of_root(summing @ gradients)
