"""Random walks observed with noise at each node, by Kalman's information filter and smoother.

A chain's first node is Normal(0, σ²), step k is Normal(0, q_k), and node k has information h_k.
Forwards, the precision is J_k = h_k + g_k J_{k-1}, with the gain g_k = 1 / (1 + q_k J_{k-1}).
Nothing is subtracted, so steps of a second and of a decade can share a chain.

Among the parameters, chain i's first node is row i. Its later nodes are measured from the first,
and lie in order from the row `offset`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba.extending import overload

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import load, store


@dataclass(frozen=True, eq=False)
class Chains:
    """The posterior precision of independent chains, in factored form."""

    starts: np.ndarray
    """Chain i has `starts[i + 1] - starts[i]` nodes."""
    offset: int
    steps: np.ndarray
    """Per later node, q; as is `gains`."""
    gains: np.ndarray
    last_variance: np.ndarray
    """Per chain, of its last node."""

    @classmethod
    def of(
        cls,
        starts: np.ndarray,
        offset: int,
        total: np.ndarray,
        later: np.ndarray,
        first_variance: float,
        steps: np.ndarray,
    ) -> Self:
        """`total` is each chain's information, and `later` that of each later node."""
        return cls(starts, offset, steps, *_filter(starts, total, later, first_variance, steps))

    def solve(self, right: np.ndarray, solution: np.ndarray) -> np.ndarray:
        """Overwrite the chains' rows of `solution`, a vector or a block like `right`."""
        _smooth(solution, right, self.starts, self.offset, *self._factors)
        return solution

    def draw(self, normals: np.ndarray) -> None:
        """Turn the chains' rows of a block of standard normals into deviations from the mean."""
        _draw(normals, self.starts, self.offset, *self._factors)

    def at_nodes(self, parameters: np.ndarray) -> np.ndarray:
        """A row for each node, chain by chain, from a vector or a block."""
        nodes = np.empty((self.starts[-1], *parameters.shape[1:]))
        _at_nodes(nodes, np.ascontiguousarray(parameters), self.starts, self.offset)
        return nodes

    @property
    def later(self) -> slice:
        return slice(self.offset, self.offset + len(self.steps))

    @property
    def variances(self) -> np.ndarray:
        """Per node."""
        return self._moments[0]

    @property
    def covariances(self) -> np.ndarray:
        """Per node, with the next of its chain."""
        return self._moments[1]

    def freedom(self, first_variance: float) -> tuple[float, float]:
        """Σ (1 - posterior variance / prior variance) over the first nodes, and over the steps."""
        first = np.sum(1 - self.variances[self.starts[:-1]] / first_variance)
        return float(first), self._moments[2]

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray, float]:
        return _moments(self.starts, *self._factors)

    @property
    def _factors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.steps, self.gains, self.last_variance


def _get(array: Any, row: int) -> Any:
    """In a kernel, a vector's number or a block's row."""


def _put(array: Any, row: int, value: Any) -> None:
    """The counterpart of `_get`."""


@overload(_get, jit_options={"forceinline": True, "_nrt": False})
def _get_by_shape(array, row):  # type: ignore[no-untyped-def]
    if array.ndim == 1:
        return lambda array, row: array[np.uint64(row)]
    return lambda array, row: load(array, row, 0)


@overload(_put, jit_options={"forceinline": True, "_nrt": False})
def _put_by_shape(array, row, value):  # type: ignore[no-untyped-def]
    def of_vector(array, row, value):  # type: ignore[no-untyped-def]
        array[np.uint64(row)] = value

    return of_vector if array.ndim == 1 else lambda array, row, value: store(array, row, 0, value)


@kernel
def _filter(
    starts: np.ndarray,
    total: np.ndarray,
    later: np.ndarray,
    first_variance: float,
    steps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    gains, last_variance = np.empty(len(steps)), np.empty(len(total))
    for chain in range(len(total)):
        first, end = starts[chain] - chain, starts[chain + 1] - chain - 1
        precision = 1 / first_variance + max(total[chain] - later[first:end].sum(), 0.0)
        for node in range(first, end):
            gains[node] = 1 / (1 + steps[node] * precision)
            precision = later[node] + gains[node] * precision
        last_variance[chain] = 1 / precision
    return gains, last_variance


@borrowing
def _smooth(
    solution: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    offset: int,
    steps: np.ndarray,
    gains: np.ndarray,
    last_variance: np.ndarray,
) -> None:
    for chain in range(len(last_variance)):
        first, end = starts[chain] - chain, starts[chain + 1] - chain - 1
        pull = _get(right, chain)
        for node in range(first, end):
            pull = pull - _get(right, offset + node)
        for node in range(first, end):
            _put(solution, offset + node, pull)
            pull = _get(right, offset + node) + gains[node] * pull
        value = last_variance[chain] * pull
        for node in range(end - 1, first - 1, -1):
            pull = _get(solution, offset + node)
            _put(solution, offset + node, value)
            value = gains[node] * (value + steps[node] * pull)
        _put(solution, chain, value)
        _measure_from(solution, value, offset + first, offset + end)


@borrowing
def _draw(
    block: np.ndarray,
    starts: np.ndarray,
    offset: int,
    steps: np.ndarray,
    gains: np.ndarray,
    last_variance: np.ndarray,
) -> None:
    for chain in range(len(last_variance)):
        first, end = starts[chain] - chain, starts[chain + 1] - chain - 1
        value = np.sqrt(last_variance[chain]) * _get(block, chain)
        for node in range(end - 1, first - 1, -1):
            normal = _get(block, offset + node)
            _put(block, offset + node, value)
            value = gains[node] * value + np.sqrt(gains[node] * steps[node]) * normal
        _put(block, chain, value)
        _measure_from(block, value, offset + first, offset + end)


@inlined
def _measure_from(array: np.ndarray, origin: Any, first: int, end: int) -> None:
    for row in range(first, end):
        _put(array, row, _get(array, row) - origin)


@borrowing
def _at_nodes(nodes: np.ndarray, parameters: np.ndarray, starts: np.ndarray, offset: int) -> None:
    for chain in range(len(starts) - 1):
        origin = _get(parameters, chain)
        _put(nodes, starts[chain], origin)
        for node in range(starts[chain] + 1, starts[chain + 1]):
            _put(nodes, node, origin + _get(parameters, offset + node - chain - 1))


@kernel
def _moments(
    starts: np.ndarray, steps: np.ndarray, gains: np.ndarray, last_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    variances, covariances, freedom = np.empty(starts[-1]), np.zeros(starts[-1]), 0.0
    for chain in range(len(last_variance)):
        variance = variances[starts[chain + 1] - 1] = last_variance[chain]
        for node in range(starts[chain + 1] - 2, starts[chain] - 1, -1):
            gain, step = gains[node - chain], steps[node - chain]
            freedom += (1 - gain) * (1 - (1 - gain) * variance / step)
            covariances[node] = gain * variance
            variance = variances[node] = gain * (gain * variance + step)
    return variances, covariances, freedom
