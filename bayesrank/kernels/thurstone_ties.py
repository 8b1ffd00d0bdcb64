"""A tied block between other sides: all of it lies between a lower node and an upper one.

That has probability `∏ (F(upper) - F(lower))` in any inner order, so the cost is linear in the
block's size, and quadratic in the grid's. The loops run along a diagonal, `upper - lower = lag`.
"""

import math

import numpy as np

from bayesrank.kernels.compiling import inlined, kernel
from bayesrank.kernels.thurstone_rule import PAD, REACH, STRIDE, TAPS, TILT_STEPS, WEIGHTS

# The table's rows: working space, then three for each side.
RUNNING, SPARE, DIAGONAL, DENSITY, TAIL, INCOMING = range(6)
ROWS_PER_SIDE = 3

# The product vanishes like lag ** size. From this size on, a plain sum is the better rule.
_FLAT_BLOCK = 6


@inlined
def row(kind: int, side: int) -> np.uint64:
    """Where a side's DENSITY, TAIL or INCOMING function is kept."""
    return np.uint64(kind + ROWS_PER_SIDE * side)


@kernel
def tie_up(table: np.ndarray, sides: np.ndarray, first: int, nodes: int) -> None:
    """From the mass at each lower node, to the RUNNING mass with the block below each upper one."""
    for j in range(nodes):
        table[RUNNING, j + PAD] = 0.0
    for lag in range(_first_lag(sides, first), nodes):
        upper, lower, length = _diagonal(table, sides, first, lag, nodes)
        for j in range(length):
            table[RUNNING, upper + j] += table[DIAGONAL, j] * table[row(INCOMING, first), lower + j]


@kernel
def tie_down(
    table: np.ndarray, sides: np.ndarray, first: int, origin: float, step: float, nodes: int
) -> None:
    """From the RUNNING derivative at each upper node to the SPARE one at each lower node."""
    for j in range(nodes):
        table[SPARE, j + PAD] = 0.0
    for i in range(first, sides[first].stop):
        sides[i].d_mean = sides[i].d_variance = 0.0
    for lag in range(_first_lag(sides, first), nodes):
        upper, lower, length = _diagonal(table, sides, first, lag, nodes)
        for j in range(length):
            part = table[DIAGONAL, j] * table[RUNNING, upper + j]
            table[SPARE, lower + j] += part
            table[DIAGONAL, j] = part * table[row(INCOMING, first), lower + j]
        for i in range(first, sides[first].stop):
            of_upper, of_lower = _coefficients(sides, i, lag)
            tail, density = row(TAIL, i), row(DENSITY, i)
            at_upper = at_lower = moment = 0.0
            for j in range(length):
                between = of_upper * table[tail, upper + j] - of_lower * table[tail, lower + j]
                others = table[DIAGONAL, j] / between if abs(between) > 1e-290 else 0.0
                high = others * of_upper * table[density, upper + j]
                low = others * of_lower * table[density, lower + j]
                at_upper += high
                at_lower += low
                moment += (high - low) * np.int32(j)
            side = sides[i]
            offset = (origin - side.mean) / step + max(lag, 0)
            moment += offset * at_upper - (offset - lag) * at_lower
            side.d_mean -= side.direction * (at_upper - at_lower) / step
            side.d_variance -= side.direction * 0.5 * side.precision * moment


@kernel
def _diagonal(
    table: np.ndarray, sides: np.ndarray, first: int, lag: int, nodes: int
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Fill DIAGONAL with the rule's weight times the product; give its two starts and length."""
    upper, lower = np.uint64(PAD + max(lag, 0)), np.uint64(PAD + max(-lag, 0))
    length = np.uint64(nodes - abs(lag))
    weight = _weight(sides, first, lag)
    for j in range(length):
        table[DIAGONAL, j] = weight
    for i in range(first, sides[first].stop):
        of_upper, of_lower = _coefficients(sides, i, lag)
        tail = row(TAIL, i)
        for j in range(length):
            table[DIAGONAL, j] *= (
                of_upper * table[tail, upper + j] - of_lower * table[tail, lower + j]
            )
    return upper, lower, length


@inlined
def _weight(sides: np.ndarray, first: int, lag: int) -> float:
    """The integration rule's weight, at the tilt that passes through the whole block."""
    tilt = sides[first - 1].tilt
    for i in range(first, sides[first].stop):
        tilt = min(tilt, sides[i].tilt)
    if sides[first].stop - first >= _FLAT_BLOCK:
        return math.exp(-lag * tilt / TILT_STEPS)
    weight = 0.0
    for tap in range((lag + REACH - 1) % STRIDE, min(lag + REACH, TAPS), STRIDE):
        weight += WEIGHTS[tilt, tap] * math.exp((tap + 1 - REACH - lag) * tilt / TILT_STEPS)
    return weight


@inlined
def _first_lag(sides: np.ndarray, first: int) -> int:
    return 1 if sides[first].stop - first >= _FLAT_BLOCK else 1 - REACH


@inlined
def _coefficients(sides: np.ndarray, i: int, lag: int) -> tuple[float, float]:
    """A side's tilt is taken at the node that it presses against."""
    decay = math.exp(-abs(sides[i].force) * lag)
    return (1.0, decay) if sides[i].direction > 0 else (-decay, -1.0)
