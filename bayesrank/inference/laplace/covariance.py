"""The covariance A⁻¹ of the parameters given the SDs, in a form that is linear in their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.backend.simd import WIDTH
from bayesrank.inference.laplace.precision import DensePrecision, Precision

_MOST_DENSE = 1100  # parameters
_MOST_DENSE_WORK = 1e8  # numbers read, times columns
_MOST_SOLVED = 400  # effects and the like, whose variances take a solve each
_MOST_VALUES = 13_000_000
_MOST_WORK = 20_000_000  # numbers read, times columns
_LEAST_COLUMNS, _FAIR_COLUMNS, _MOST_COLUMNS = 32, 104, 200


@dataclass(frozen=True, eq=False)
class Covariance:
    """About `root @ root.T`."""

    root: np.ndarray
    """Parameters by columns: square and exact, or float32 random columns over √columns."""
    own: np.ndarray
    """For a random root, items by columns: each strength's right side over its diagonal of A."""
    own_variance: np.ndarray
    """Per item, the known variance of that part, which is 1 / the diagonal."""
    solved: np.ndarray
    """For a random root, the exact variances of the last parameters."""

    @classmethod
    def of(cls, precision: Precision, rng: np.random.Generator, columns: int | None) -> Self:
        """`columns` is for a random root; by default, as many as memory allows."""
        size, information, prior = len(precision), precision.information, precision.prior
        work = 0 if information.matrix else size * information.cost
        if size <= _MOST_COLUMNS or (size <= _MOST_DENSE and work <= _MOST_DENSE_WORK):
            root = DensePrecision(information, prior, precision.sds).covariance_root
            return cls(root.copy("C"), np.empty((0, size), np.float32), np.empty(0), np.empty(0))
        affordable = min(_MOST_VALUES // size, max(_MOST_WORK // information.cost, _FAIR_COLUMNS))
        columns = columns or int(np.clip(affordable, _LEAST_COLUMNS, _MOST_COLUMNS))
        columns = -(-columns // WIDTH) * WIDTH
        own_variance = 1 / precision.diagonal[prior.layout.strengths]
        root, own = (np.empty((rows, columns), np.float32) for rows in (size, len(own_variance)))
        tolerance = _tolerance(precision)
        for first in range(0, columns, WIDTH):
            right = precision.noise(rng) / np.sqrt(columns)
            root[:, first : first + WIDTH] = precision.solve(right, None, tolerance)
            own[:, first : first + WIDTH] = right[: len(own)] * own_variance[:, None]
        fixed = np.arange(prior.n_random, size)
        solved = _variances(precision, fixed if len(fixed) <= _MOST_SOLVED else fixed[:0])
        return cls(root, own, own_variance, solved)

    @property
    def is_exact(self) -> bool:
        return len(self.own) == 0


def _tolerance(precision: Precision) -> float:
    """Fine enough for a direction that only the prior holds, such as one small league's level.

    With A scaled to a unit diagonal, its eigenvalue λ is the prior's part of that diagonal. It then
    has a norm of √λ in a right side whose whole norm is √size.
    """
    items = precision.prior.layout.strengths
    part = 1 - precision.information.diagonal[items] / precision.diagonal[items]
    return float(np.clip(np.sqrt(max(part.mean(), 0) / len(precision)) / 2, 1e-6, 0.02))


def _variances(precision: Precision, parameters: np.ndarray) -> np.ndarray:
    variances = np.empty(len(parameters))
    for first in range(0, len(parameters), WIDTH):
        chosen = parameters[first : first + WIDTH]
        axes = np.zeros((len(precision), len(chosen)))
        axes[chosen, np.arange(len(chosen))] = 1.0
        variances[first : first + WIDTH] = precision.solve(axes, None, 1e-3)[chosen].diagonal()
    return variances
