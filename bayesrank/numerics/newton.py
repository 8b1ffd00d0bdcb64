"""Newton's method with a line search, for a concave function of any number of parameters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayesrank.numerics.information import Information
from bayesrank.numerics.quadratic import DenseInformation, DenseObjective, nonnegative_step

_SMALL_STEP = 1e-5  # relative
_SMALL_ERROR = 1e-7  # the next step, if the last two are any guide
_SAME_CURVATURE = 1e-3  # within so short a distance, the information is not worked out again
_REACH = 5.0  # in units; a longer leap can land where the curvature underflows
_FAR = 100.0  # in units; a search that is still unfinished so far out has found no maximum


class Objective(Protocol):
    """A smooth function to maximise."""

    @property
    def unit(self) -> np.ndarray:
        """Scale of each parameter; steps are measured in these units."""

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
    objective: Objective | DenseObjective,
    start: np.ndarray,
    may_escape: bool = False,
    most_steps: int = 200,
    nonnegative: bool = False,
) -> Optimum:
    """Maximise from `start`; with `may_escape`, watch for a maximum at infinity.

    `nonnegative` keeps every parameter at or above zero, and forms the information as a matrix.
    """
    point, unit, step = start, objective.unit, objective.unit
    value, gradient = objective.evaluate(point)
    negligible, last_gain, size, moved = 1e-10 * abs(value), np.inf, 1.0, np.inf
    for _ in range(most_steps):
        if moved > _SAME_CURVATURE:
            information, moved = objective.information(point), 0.0
        last_size = size
        try:
            if nonnegative:
                step = nonnegative_step(information.dense(), gradient, point)
                size = _size(step, unit, point)
            else:
                step, size = _step(information, gradient, unit, point, last_size, may_escape)
        except np.linalg.LinAlgError:  # the last step led to where the curvature underflows
            return Optimum(point, value, converged=False, escape=step)
        gain = float(gradient @ step)
        if _is_held_back(step, point, information.diagonal, unit):
            moved = np.inf
        elif size <= _SMALL_STEP and size**2 <= _SMALL_ERROR * last_size:
            return Optimum(point + step, value + gain / 2, converged=True)
        stalls = may_escape and size > 1e-4 and last_gain / 10 < gain < negligible
        if stalls and not (information.is_long and _levels_off(objective, point, step, gain)):
            far = _leap(objective, point, step, value + 100 * negligible, nonnegative)
            if far is None:
                return Optimum(point, value, converged=False, escape=step)
            step, gain = far - point, np.inf
        else:
            step /= max(1.0, np.max(np.abs(step) / (_REACH * unit + np.abs(point))))
        if (found := _search_line(objective, point, step, value)) is None:
            break
        moved += np.max(np.abs(found[0] - point) / unit)
        (point, value, gradient), last_gain = found, gain
    ran_away = may_escape and np.max(np.abs(point - start) / unit) > _FAR
    return Optimum(point, value, converged=False, escape=point - start if ran_away else None)


def _step(
    information: Information | DenseInformation,
    gradient: np.ndarray,
    unit: np.ndarray,
    point: np.ndarray,
    last_size: float,
    may_escape: bool,
) -> tuple[np.ndarray, float]:
    """Give Newton's step and its relative size. Far from the maximum, a rough solve will do.

    That can miss a direction of little curvature, so a step that is small enough to end the
    search is solved again, precisely.
    """
    rough, careful = min(max(last_size, 1e-3), 0.1), 1e-8 if may_escape else 1e-3
    for tolerance in sorted({rough, careful}, reverse=True):
        step = information.solve(gradient, tolerance, _rounding(information, unit))
        if (size := _size(step, unit, point)) > _SMALL_STEP:
            break
    return step, size


def _is_held_back(
    step: np.ndarray, point: np.ndarray, diagonal: np.ndarray, unit: np.ndarray
) -> bool:
    """Whether a parameter of vast curvature is still growing, in steps that only look small.

    One outlying covariate does that, until its own contest is explained and its curvature fades.
    """
    is_stiff = diagonal * unit**2 > 1e6
    return bool(
        (is_stiff & (np.abs(step) > np.abs(point) / 100) & (diagonal * step**2 > 1e-12)).any()
    )


def _size(step: np.ndarray, unit: np.ndarray, point: np.ndarray) -> float:
    return float(np.max(np.abs(step) / (unit + np.abs(point))))


def _rounding(information: Information | DenseInformation, unit: np.ndarray) -> float:
    """The rounding error to expect in the gradient, once scaled by the diagonal."""
    return 1e-13 * np.sqrt(information.diagonal @ unit**2)


def _levels_off(
    objective: Objective | DenseObjective, point: np.ndarray, step: np.ndarray, gain: float
) -> bool:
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


def _leap(
    objective: Objective | DenseObjective,
    point: np.ndarray,
    step: np.ndarray,
    worthwhile: float,
    nonnegative: bool,
) -> np.ndarray | None:
    """A point far along `step` with a value above `worthwhile`, if there is one.

    Long steps that gain nothing mean a maximum at infinity, or else that one outlying covariate
    holds nearly all the curvature. Only in that case does the function rise again further on.
    """
    for stride in 30.0, 1e3, 3e4:
        far = np.maximum(point + stride * step, 0 if nonnegative else -np.inf)
        if objective.evaluate(far)[0] > worthwhile:
            return far
    return None


def _search_line(
    objective: Objective | DenseObjective, point: np.ndarray, step: np.ndarray, value: float
) -> tuple[np.ndarray, float, np.ndarray] | None:
    for halvings in range(40):
        trial = point + step / 2**halvings
        reached, gradient = objective.evaluate(trial)
        if reached >= value - 1e-12 * abs(value):
            return trial, reached, gradient
    return None
