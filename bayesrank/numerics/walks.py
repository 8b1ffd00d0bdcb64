"""Many random walks, with their nodes in order of time, so that any prefix is a whole problem.

Node k is its parent plus Normal(0, q_k); one with no parent is Normal(0, q_k). Given information
h_k on each, Kalman's filter has the variances v_k = 1 / (h_k + 1 / (v_parent + q_k)).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.backend.kernel import kernel


@dataclass(frozen=True, eq=False)
class Walks:
    parent: np.ndarray
    """Per node, an earlier one, or -1. No two have the same."""
    step: np.ndarray
    """Per node, q."""

    def first(self, count: int) -> Self:
        return type(self)(self.parent[:count], self.step[:count])

    def times(self, values: np.ndarray) -> np.ndarray:
        """The product with the prior's precision."""
        return _times(values, self.parent, self.step)

    def filtered(self, information: np.ndarray) -> np.ndarray:
        """The variances v."""
        return _filtered(information, self.parent, self.step)

    def solve(self, right: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """(prior's precision + diag(h))⁻¹ @ right, from the filter's variances."""
        return _solve(right, variance, self.parent, self.step)

    def continued(self, values: np.ndarray) -> np.ndarray:
        """From values of the first nodes, the means of all."""
        return _continued(values, self.parent)


@kernel
def _times(values: np.ndarray, parent: np.ndarray, step: np.ndarray) -> np.ndarray:
    total = np.empty(len(values))
    for node, before in enumerate(parent):
        if before < 0:
            total[node] = values[node] / step[node]
        else:
            total[node] = (values[node] - values[before]) / step[node]
            total[before] -= total[node]
    return total


@kernel
def _filtered(information: np.ndarray, parent: np.ndarray, step: np.ndarray) -> np.ndarray:
    variance = np.empty(len(parent))
    for node, before in enumerate(parent):
        spread = step[node] + (variance[before] if before >= 0 else 0.0)
        variance[node] = spread / (1 + spread * information[node])
    return variance


@kernel
def _solve(
    right: np.ndarray, variance: np.ndarray, parent: np.ndarray, step: np.ndarray
) -> np.ndarray:
    mean = np.empty(len(parent))
    for node, before in enumerate(parent):
        pull = right[node]
        if before >= 0:
            pull += mean[before] / (variance[before] + step[node])
        mean[node] = variance[node] * pull
    for child in range(len(parent) - 1, -1, -1):
        own = parent[child]
        if own >= 0:
            gain = variance[own] / (variance[own] + step[child])
            mean[own] += gain * (mean[child] - mean[own])
    return mean


@kernel
def _continued(values: np.ndarray, parent: np.ndarray) -> np.ndarray:
    means = np.zeros(len(parent))
    means[: len(values)] = values
    for node in range(len(values), len(parent)):
        if parent[node] >= 0:
            means[node] = means[parent[node]]
    return means
