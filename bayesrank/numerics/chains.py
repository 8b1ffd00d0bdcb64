"""Random walks observed with noise at each node, by Kalman's information filter and smoother.

A chain's first node is Normal(0, σ²), step k is Normal(0, q_k), and node k has information h_k.
Forwards, the precision is J_k = h_k + g_k J_{k-1}, with the gain g_k = 1 / (1 + q_k J_{k-1}).
Nothing is subtracted, so steps of a second and of a decade can share a chain.

Among the parameters, chain i's first node is row i. Its later nodes are measured from the first,
and lie in order from the row `offset`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import load, spread, store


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
        """Overwrite the chains' rows of a block with the solution for their rows of `right`."""
        _smooth(solution, right, self.starts, self.offset, *self._factors)
        return solution

    @property
    def _factors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.steps, self.gains, self.last_variance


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
        of_later = spread(0.0)
        for node in range(first, end):
            of_later += load(right, offset + node, 0)
        pull = load(right, chain, 0) - of_later
        for node in range(first, end):
            store(solution, offset + node, 0, pull)
            pull = load(right, offset + node, 0) + gains[node] * pull
        value = last_variance[chain] * pull
        for node in range(end - 1, first - 1, -1):
            pull = load(solution, offset + node, 0)
            store(solution, offset + node, 0, value)
            value = gains[node] * (value + steps[node] * pull)
        store(solution, chain, 0, value)
        for node in range(first, end):
            store(solution, offset + node, 0, load(solution, offset + node, 0) - value)
