"""Newton's method with conjugate gradients, for any number of parameters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayesrank.numerics.information import Information

_SMALL_STEP = 1e-5  # relative
_SMALL_ERROR = 1e-7  # the next step, if the last two are any guide
_SAME_CURVATURE = 1e-3  # within so short a distance, the information is not worked out again
_REACH = 5.0  # in units; a longer leap can land where the curvature underflows
_FAR = 100.0  # in units; a search that is still unfinished so far out has found no maximum


class Objective(Protocol):
    """A smooth function to maximise."""

    @property
    def unit(self) -> np.ndarray:
        """Per parameter, the size of a sizeable change."""

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and the gradient."""

    def information(self, point: np.ndarray) -> Information:
        """Minus the Hessian, or a stand-in for it such as its expectation."""


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where the search ended."""

    point: np.ndarray
    value: float
    converged: bool
    escape: np.ndarray | None = None
    """If there is no finite maximum, a direction in which the function keeps rising."""


def maximise(
    objective: Objective, start: np.ndarray, may_escape: bool = False, most_steps: int = 200
) -> Optimum:
    """Maximise from `start`; with `may_escape`, watch for a maximum at infinity."""
    point, unit = start, objective.unit
    value, gradient = objective.evaluate(point)
    negligible, last_gain, size, moved = 1e-10 * abs(value), np.inf, 1.0, np.inf
    for _ in range(most_steps):
        if moved > _SAME_CURVATURE:
            information, moved = objective.information(point), 0.0
        last_size = size
        step, size = _step(information, gradient, unit, point, last_size, may_escape)
        gain = float(gradient @ step)
        if size <= _SMALL_STEP and size**2 <= _SMALL_ERROR * last_size:
            return Optimum(point + step, value + gain / 2, converged=True)
        stalls = may_escape and size > 1e-4 and last_gain / 10 < gain < negligible
        if stalls and not (information.is_long and _levels_off(objective, point, step, gain)):
            stride = _stride_beyond(objective, point, step, value + 100 * negligible)
            if stride is None:
                return Optimum(point, value, converged=False, escape=step)
            step, gain = stride * step, np.inf
        else:
            step /= max(1.0, np.max(np.abs(step) / (_REACH * unit + np.abs(point))))
        if (found := _search_line(objective, point, step, value)) is None:
            break
        moved += np.max(np.abs(found[0] - point) / unit)
        (point, value, gradient), last_gain = found, gain
    ran_away = may_escape and np.max(np.abs(point - start) / unit) > _FAR
    return Optimum(point, value, converged=False, escape=point - start if ran_away else None)


def _step(
    information: Information,
    gradient: np.ndarray,
    unit: np.ndarray,
    point: np.ndarray,
    last_size: float,
    may_escape: bool,
) -> tuple[np.ndarray, float]:
    """Give Newton's step and its relative size. A rough solution does, far from the top.

    It can miss a direction of little curvature, so a step that looks like the last is checked.
    """
    rough, careful = min(max(last_size, 1e-3), 0.1), 1e-8 if may_escape else 1e-3
    for tolerance in sorted({rough, careful}, reverse=True):
        step = information.solve(gradient, tolerance, _rounding(information, unit))
        size = float(np.max(np.abs(step) / (unit + np.abs(point))))
        if size > _SMALL_STEP:
            break
    return step, size


def _rounding(information: Information, unit: np.ndarray) -> float:
    return 1e-13 * np.sqrt(information.diagonal @ unit**2)


def _levels_off(objective: Objective, point: np.ndarray, step: np.ndarray, gain: float) -> bool:
    """Whether a maximum lies just ahead; in a long league, rough solves leave a long last step."""
    length = np.max(np.abs(step) / objective.unit)
    for _ in range(3):
        point = point + step
        gradient, information = objective.evaluate(point)[1], objective.information(point)
        step = information.solve(gradient, 1e-8, _rounding(information, objective.unit))
        if not 0 < (remaining := np.max(np.abs(step) / objective.unit)) < 2 * length:
            return remaining == 0 and length < 0.01  # so short a step was itself only rounding
        if remaining < length / 10 and gradient @ step < gain / 1000:
            return True
    return False


def _stride_beyond(
    objective: Objective, point: np.ndarray, step: np.ndarray, worthwhile: float
) -> float | None:
    """Steps that stay long and gain nothing mean an asymptote, unless it is one outlier's."""
    strides = (30.0, 1e3, 3e4)
    return next((s for s in strides if objective.evaluate(point + s * step)[0] > worthwhile), None)


def _search_line(
    objective: Objective, point: np.ndarray, step: np.ndarray, value: float
) -> tuple[np.ndarray, float, np.ndarray] | None:
    for halvings in range(40):
        trial = point + step / 2**halvings
        reached, gradient = objective.evaluate(trial)
        if reached >= value - 1e-12 * abs(value):
            return trial, reached, gradient
    return None
