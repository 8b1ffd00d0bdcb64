"""Damped Newton's method for a concave function of up to a few thousand parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_MOST_STEPS = 200
_SMALL_STEP = 1e-5  # relative; taking it leaves an error of about its square
_SMALL_GAIN = 1e-8
_REACH = 5.0  # in units; a longer leap can land where the curvature underflows


class Quadratic(NamedTuple):
    """A function near a point. The information is minus its Hessian."""

    value: float
    gradient: np.ndarray
    information: np.ndarray


type Objective = Callable[[np.ndarray], Quadratic]


@dataclass(frozen=True, eq=False)
class Maximum:
    """Where the search ended."""

    point: np.ndarray
    escape: np.ndarray | None = None
    """If there is no finite maximum, a direction in which the function keeps rising."""


def maximise(
    objective: Objective,
    start: np.ndarray,
    unit: np.ndarray,
    nonnegative: bool = False,
    at_start: Quadratic | None = None,
) -> Maximum:
    """Climb from `start`. `unit` is the size of a sizeable change in each parameter."""
    point, here = start, at_start or objective(start)
    step, last_gain = unit, np.inf
    for _ in range(_MOST_STEPS):
        try:
            step = (
                _bounded_step(here, point)
                if nonnegative
                else solve(here.information, here.gradient)
            )
        except np.linalg.LinAlgError:
            break
        if np.all(np.abs(step) <= _SMALL_STEP * (unit + np.abs(point))):
            return Maximum(point + step)
        gain = float(here.gradient @ step)
        if last_gain / 10 < gain < _SMALL_GAIN:
            if (beyond := _look_beyond(objective, point, here, step, nonnegative)) is None:
                break
            (point, here), last_gain = beyond, np.inf
            continue
        last_gain = gain
        point, here = _search_line(objective, point, here, step, _REACH * unit + np.abs(point))
    return Maximum(point, escape=step)


def solve(information: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve a positive definite system whatever its units; raise LinAlgError if it is not one."""
    diagonal = information.diagonal()
    if not np.all(diagonal > 0):
        raise np.linalg.LinAlgError("the information is not positive definite")
    root = np.sqrt(diagonal)
    scaled = information / np.outer(root, root)
    np.linalg.cholesky(scaled)
    return (np.linalg.solve(scaled, (right.T / root).T).T / root).T


def _bounded_step(here: Quadratic, point: np.ndarray) -> np.ndarray:
    """Climb the quadratic, holding each parameter at zero from when it gets there."""
    step = np.zeros_like(point)
    free = (point > 0) | (here.gradient > 0)
    while free.any():
        move = np.zeros_like(point)
        slope = here.gradient - here.information @ step
        move[free] = solve(here.information[np.ix_(free, free)], slope[free])
        room = np.full_like(point, np.inf)
        np.divide(np.maximum(point + step, 0), -move, out=room, where=move < 0)
        if room.min() >= 1:
            return np.maximum(step + move, -point)
        step += room.min() * move
        free &= room > room.min()
        step[~free] = -point[~free]
    return step


def _look_beyond(
    objective: Objective, point: np.ndarray, here: Quadratic, step: np.ndarray, nonnegative: bool
) -> tuple[np.ndarray, Quadratic] | None:
    """Steps that stay long and gain nothing mean an asymptote, unless it is one outlier's."""
    for stride in (30, 1e3, 3e4):
        far = np.maximum(point + stride * step, 0 if nonnegative else -np.inf)
        there = objective(far)
        if there.value > here.value + 10 * (here.gradient @ step) + _rounding(here):
            return far, there
    return None


def _search_line(
    objective: Objective, point: np.ndarray, here: Quadratic, step: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, Quadratic]:
    step = step / max(1.0, np.max(np.abs(step) / reach))
    for _ in range(50):
        there = objective(point + step)
        if there.value >= here.value + 1e-4 * (here.gradient @ step) - _rounding(here):
            return point + step, there
        step = step / 2
    return point, here


def _rounding(here: Quadratic) -> float:
    return 1e-12 * (1 + abs(here.value))
