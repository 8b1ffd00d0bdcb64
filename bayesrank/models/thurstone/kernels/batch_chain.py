"""The chain of integrals for a batch of contests at once, in single precision and with no tilts.

An order's probability does not change when all scores are shifted or rescaled, so two sums of its
derivatives are zero. What is left of them measures the rule's error in each contest.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.backend.simd import Singles, exp2, greatest, if_below, load, magnitude, spread, store
from bayesrank.numerics.normal import PEAK_DENSITY

REACH = 5  # of the rule, in nodes on either side
# The rows of `sides`. In units of a side's sd, node k is START + k · SPACING past its mean.
START, SPACING, FACTOR, D_MEAN, D_LOG_SD, RESIDUAL = range(6)
SIDE_ROWS = 6
# The rows of `table`: working space, then two for each side.
_RUNNING, _SPARE, _DENSITY, _MASS = range(4)

_TINY = 1e-18  # added to products, so that none is subnormal
_PIVOT = 3.0


def _corrections() -> tuple[float, ...]:
    """The c of ∫ f up to k = trapezoid + Σ c_j (f[k + j] - f[k - j]), fitted on smooth waves."""
    waves = np.linspace(0.01, 3, 300)
    weight = np.exp(-0.5 * (waves / 0.33) ** 2)
    terms = 2 * np.sin(np.outer(waves, np.arange(1, REACH + 1)))
    lacking = 0.5 / np.tan(waves / 2) - 1 / waves
    return tuple(np.linalg.lstsq(terms * weight[:, None], lacking * weight)[0].tolist())


def _tail_series() -> tuple[float, ...]:
    """Φ(-t) / (u · exp(-t²/2)) as a polynomial in u = 1 / (t + pivot), for t up to 9."""

    def scaled(points: np.ndarray) -> np.ndarray:
        return np.array(
            [
                0.5 * math.erfc(t / math.sqrt(2)) * math.exp(0.5 * t * t) * (t + _PIVOT)
                for t in 1 / points - _PIVOT
            ]
        )

    series = Chebyshev.interpolate(scaled, 5, (1 / (9 + _PIVOT), 1 / _PIVOT))
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


_CORRECTIONS, _TAIL = _corrections(), _tail_series()


@inlined
def table_shape(size: int, nodes: int) -> tuple[int, int]:
    return _DENSITY + 2 * size, nodes + 2 * REACH


@borrowing
def sweep(
    table: np.ndarray, sides: np.ndarray, windows: np.ndarray, size: int, ranked: int
) -> None:
    """Set each side's derivatives in its mean, per sd, and in its log sd.

    The product of the FACTORs of the sides `:ranked` is the probability. `windows[i]` holds the
    first node of side i and one past its last; neither may rise with i.
    """
    last = ranked - 1
    _fill(table, _RUNNING, windows[last, 0], windows[last, 1], 1.0)
    for i in range(ranked, size):
        _times_tail(table, sides, i, windows[last, 0], windows[last, 1], 1.0)
    total = spread(np.float32(1.0))
    for i in range(last, 0, -1):
        if i < last:
            _integrate(table, _MASS + 2 * (i + 1), windows, i + 1, i, 1)
        total = _times_density(table, sides, i, windows[i, 0], windows[i, 1], 1 / total)
        store(sides, FACTOR, i, total * load(sides, SPACING, i) * PEAK_DENSITY)

    _fill(table, _RUNNING, windows[1, 0], windows[1, 1], 1.0)
    _times_tail(table, sides, 0, windows[1, 0], windows[1, 1], -1.0)
    scale = spread(np.float32(1.0))
    for i in range(1, ranked):
        begin, end = windows[i, 0], windows[i, 1]
        if i > 1:
            _integrate(table, _SPARE, windows, i - 1, i, -1)
        mass, scale = _set_derivatives(table, sides, i, begin, end, scale)
        if i == 1:
            store(sides, FACTOR, 0, mass / total)
            _set_tail_derivatives(table, sides, 0, begin, end, -1 / mass)
        for j in range(ranked, size if i == last else 0):
            _set_tail_derivatives(table, sides, j, begin, end, 1 / mass)


@inlined
def _fill(table: np.ndarray, row: int, begin: int, end: int, value: float) -> None:
    for node in range(begin, end):
        store(table, row, node, spread(np.float32(value)))


@inlined
def _bell(z: Singles) -> Singles:
    return exp2(greatest(z * z * (-0.5 / math.log(2)), -56.0))


@borrowing
def _times_tail(
    table: np.ndarray, sides: np.ndarray, i: int, begin: int, end: int, sign: float
) -> None:
    """Multiply RUNNING by side i's mass below each node (sign 1) or above it; keep φ over that."""
    spacing = load(sides, SPACING, i) * sign
    start, count = load(sides, START, i) * sign, spread(np.float32(begin))
    for node in range(begin, end):
        z = start + count * spacing
        bell, u = _bell(z), 1 / (magnitude(z) + _PIVOT)
        series = _TAIL[0] * u + _TAIL[1]
        for coefficient in _TAIL[2:]:
            series = series * u + coefficient
        far = series * (u * bell)
        tail = if_below(z, 0.0, far, 1 - far)
        store(table, _DENSITY + 2 * i, node, bell / tail)
        store(table, _RUNNING, node, load(table, _RUNNING, node) * tail + _TINY)
        count += 1


@inlined
def _times_density(
    table: np.ndarray, sides: np.ndarray, i: int, begin: int, end: int, scale: Singles
) -> Singles:
    """From the RUNNING mass below each node, side i's MASS at it; gives the total."""
    start, spacing = load(sides, START, i), load(sides, SPACING, i)
    count, total = spread(np.float32(begin)), spread(np.float32(0.0))
    for node in range(begin, end):
        bell = _bell(start + count * spacing)
        mass = load(table, _RUNNING, node) * scale * bell + _TINY
        store(table, _DENSITY + 2 * i, node, bell)
        store(table, _MASS + 2 * i, node, mass)
        total += mass
        count += 1
    return total


@inlined
def _integrate(
    table: np.ndarray, row: int, windows: np.ndarray, source: int, target: int, way: int
) -> None:
    """RUNNING, in the target's window: a row's mass below each node (way 1) or above it (-1)."""
    _fill(table, row, min(windows[source, 0], windows[target, 0]) - REACH, windows[source, 0], 0.0)
    _fill(table, row, windows[source, 1], max(windows[source, 1], windows[target, 1]) + REACH, 0.0)
    node, first = windows[source, 0], windows[target, 0]
    if way < 0:
        node, first = windows[source, 1] - 1, windows[target, 1] - 1
    total = spread(np.float32(0.0))
    while node != first:
        total += load(table, row, node)
        node += way
    for _ in range(windows[target, 1] - windows[target, 0]):
        here = load(table, row, node)
        value = total + 0.5 * here
        for j in range(1, REACH + 1):
            value += _CORRECTIONS[j - 1] * (
                load(table, row, node + way * j) - load(table, row, node - way * j)
            )
        store(table, _RUNNING, node, value)
        total += here
        node += way


@inlined
def _set_derivatives(
    table: np.ndarray, sides: np.ndarray, i: int, begin: int, end: int, scale: Singles
) -> tuple[Singles, Singles]:
    """From the RUNNING mass above each node; that becomes the joint mass of side i's score.

    SPARE is left with the mass to pass down. Gives the joint total, and the scale of SPARE.
    """
    spacing = load(sides, SPACING, i)
    z = load(sides, START, i) + begin * spacing
    mass = moment = squares = total = spread(np.float32(0.0))
    for node in range(begin, end):
        above = load(table, _RUNNING, node) * scale
        passed = above * load(table, _DENSITY + 2 * i, node) + _TINY
        here = above * load(table, _MASS + 2 * i, node) + _TINY**1.5
        store(table, _SPARE, node, passed)
        store(table, _RUNNING, node, here)
        total += passed
        mass += here
        moment += here * z
        squares += here * z * z
        z += spacing
    store(sides, D_MEAN, i, moment / mass)
    store(sides, D_LOG_SD, i, squares / mass - 1)
    return mass, 1 / total


@inlined
def _set_tail_derivatives(
    table: np.ndarray, sides: np.ndarray, i: int, begin: int, end: int, scale: Singles
) -> None:
    """For the first side or one in last place, from its neighbour's joint mass in RUNNING."""
    spacing = load(sides, SPACING, i)
    z = load(sides, START, i) + begin * spacing
    mass = moment = spread(np.float32(0.0))
    for node in range(begin, end):
        here = load(table, _RUNNING, node) * scale * load(table, _DENSITY + 2 * i, node) + _TINY
        mass += here
        moment += here * z
        z += spacing
    store(sides, D_MEAN, i, mass * -PEAK_DENSITY)
    store(sides, D_LOG_SD, i, moment * -PEAK_DENSITY)
