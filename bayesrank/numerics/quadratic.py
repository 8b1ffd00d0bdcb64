"""Concave functions of up to a few thousand parameters, whose information is a dense matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Quadratic(NamedTuple):
    """A function near a point. The information is minus its Hessian."""

    value: float
    gradient: np.ndarray
    information: np.ndarray


class DenseObjective:
    """An objective for `maximise`, from a function that gives all its derivatives in one pass."""

    def __init__(self, function: Callable[[np.ndarray], Quadratic], unit: np.ndarray) -> None:
        self.function, self.unit = function, unit
        self._last: tuple[np.ndarray, Quadratic] | None = None

    def remember(self, point: np.ndarray, quadratic: Quadratic) -> None:
        """Spare the pass at a point where the function is known."""
        self._last = point, quadratic

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        return self._at(point)[:2]

    def information(self, point: np.ndarray) -> "DenseInformation":
        return DenseInformation(self._at(point).information)

    def _at(self, point: np.ndarray) -> Quadratic:
        if self._last is None or not np.array_equal(point, self._last[0]):
            self._last = point, self.function(point)
        return self._last[1]


class DenseInformation:
    is_long = False

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix, self.diagonal = matrix, np.maximum(matrix.diagonal(), 0)

    def dense(self) -> np.ndarray:
        return self.matrix

    def solve(self, right: np.ndarray, tolerance: float = 0.0, noise: float = 0.0) -> np.ndarray:
        return solve(self.matrix, right)


def solve(information: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve a positive definite system whatever its units; raise LinAlgError if it is not one."""
    diagonal = information.diagonal()
    if not np.all(diagonal > 0):
        raise np.linalg.LinAlgError("the information is not positive definite")
    root = np.sqrt(diagonal)
    scaled = information / np.outer(root, root)
    np.linalg.cholesky(scaled)
    return (np.linalg.solve(scaled, (right.T / root).T).T / root).T


def nonnegative_step(
    information: np.ndarray, gradient: np.ndarray, point: np.ndarray
) -> np.ndarray:
    """Newton's step, with each parameter held at zero from when it gets there."""
    step = np.zeros_like(point)
    free = (point > 0) | (gradient > 0)
    while free.any():
        move = np.zeros_like(point)
        slope = gradient - information @ step
        move[free] = solve(information[np.ix_(free, free)], slope[free])
        room = np.full_like(point, np.inf)
        np.divide(np.maximum(point + step, 0), -move, out=room, where=move < 0)
        if room.min() >= 1:
            return np.maximum(step + move, -point)
        step += room.min() * move
        free &= room > room.min()
        step[~free] = -point[~free]
    return step
