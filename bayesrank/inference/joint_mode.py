"""The joint mode of strengths, effects and their variances (Jeon 2012, section 4.1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesrank.numerics.information import Information
from bayesrank.numerics.sparse_newton import Objective, Optimum, maximise

_MOST_RIDGE_STEPS = 5000  # alternation converges linearly, and slowly where two modes merge


@dataclass(frozen=True, eq=False)
class Ridge:
    """A likelihood with independent normal priors."""

    likelihood: Objective
    precision: np.ndarray

    @property
    def unit(self) -> np.ndarray:
        return self.likelihood.unit

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.likelihood.evaluate(point)
        pull = self.precision * point
        return value - pull @ point / 2, gradient - pull

    def information(self, point: np.ndarray) -> Information:
        return self.likelihood.information(point).plus(self.precision)


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A likelihood whose leading parameters fall into blocks, each with an unknown variance.

    Each variance is inverse-gamma, and is held at its mode given the parameters. So a Newton step
    that ignores how the variances move is a ridge step, and the steps alternate.
    """

    likelihood: Objective
    sizes: tuple[int, ...]
    shape: float
    scale: float
    fixed_sd: np.ndarray
    """The prior SDs of the parameters after the blocks."""

    @property
    def unit(self) -> np.ndarray:
        return self.likelihood.unit

    def mode(self) -> Optimum:
        """Alternate from unit variances. Where there are several modes, that picks one."""
        first = Ridge(self.likelihood, self.precision(np.ones(len(self.sizes))))
        start = maximise(first, np.zeros(len(self.unit))).point
        return maximise(self, start, most_steps=_MOST_RIDGE_STEPS)

    def variances(self, point: np.ndarray) -> np.ndarray:
        standard = (point / self.unit)[: len(self._block)]
        return (np.bincount(self._block, standard**2) / 2 + self.scale) / self._power

    def precision(self, variances: np.ndarray) -> np.ndarray:
        pooled = variances[self._block] * self.unit[: len(self._block)] ** 2
        return 1 / np.concatenate([pooled, self.fixed_sd**2])

    def prior_shares(self, point: np.ndarray) -> np.ndarray:
        """Per block, about how much of what is known of a typical member comes from its prior."""
        shares = self.precision(self.variances(point)) / self.information(point).diagonal
        return np.bincount(self._block, shares[: len(self._block)]) / self.sizes

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        variances = self.variances(point)
        value, gradient = Ridge(self.likelihood, self.precision(variances)).evaluate(point)
        return value - self._power @ np.log(variances) - np.sum(self.scale / variances), gradient

    def information(self, point: np.ndarray) -> Information:
        return self.likelihood.information(point).plus(self.precision(self.variances(point)))

    @cached_property
    def _block(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _power(self) -> np.ndarray:
        return np.array(self.sizes) / 2 + self.shape + 1
