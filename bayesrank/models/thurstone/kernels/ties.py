"""A tied block between other sides: all of it lies between a lower node and an upper one.

That has probability `∏ (F(upper) - F(lower))` in any inner order, so the cost is linear in the
block's size, and quadratic in the grid's. A stride of upper nodes meets one lower node at a time;
what depends on their distance, the lag, is read from a row.
"""

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.backend.simd import Lanes
from bayesrank.models.thurstone.kernels.quadrature import (
    PAD,
    REACH,
    STRIDE,
    TILT_STEPS,
    get,
    integrate_up,
    put,
)

# The table's rows: working space, then four for each side.
RUNNING, SPARE, _WEIGHT, _PRODUCTS = range(4)
DENSITY, TAIL, INCOMING, _DECAY = range(_PRODUCTS + STRIDE, _PRODUCTS + STRIDE + 4)
ROWS_PER_SIDE = 4

# The product vanishes like lag ** size. From this size on, a plain sum is the better rule.
_FLAT_BLOCK = 6


@inlined
def row(kind: int, side: int) -> int:
    """Where a side's DENSITY, TAIL or INCOMING function is kept."""
    return kind + ROWS_PER_SIDE * side


@borrowing
def tie_up(table: np.ndarray, sides: np.ndarray, first: int, nodes: int) -> float:
    """From the mass at each lower node, to the RUNNING mass with the block below each upper one.

    Gives the total of that.
    """
    _tabulate_decays(table, sides, first, nodes)
    _tabulate_weights(table, sides, first, nodes)
    total = 0.0
    for upper in range(0, nodes, STRIDE):
        mass = simd.spread(0.0)
        for lower in range(_lower_nodes(upper, nodes)):
            incoming = table[row(INCOMING, first), np.uint64(lower + PAD)]
            mass += _product(table, sides, first, upper, lower) * incoming
        put(table, RUNNING, upper, mass * sides[first].scale)
        total += simd.total(mass) * sides[first].scale
    return total


@borrowing
def tie_down(
    table: np.ndarray, sides: np.ndarray, first: int, origin: float, step: float, nodes: int
) -> None:
    """From the RUNNING derivative at each upper node to the SPARE one at each lower node."""
    _tabulate_weights(table, sides, first, nodes)
    for node in range(0, nodes, STRIDE):
        put(table, SPARE, node, simd.spread(0.0))
    for i in range(first, sides[first].stop):
        sides[i].d_mean = sides[i].d_variance = 0.0
    for upper in range(0, nodes, STRIDE):
        above, count = get(table, RUNNING, upper) * sides[first].scale, _lower_nodes(upper, nodes)
        for lower in range(count):
            part, cell = _product(table, sides, first, upper, lower) * above, np.uint64(lower + PAD)
            table[SPARE, cell] += simd.total(part)
            part *= table[row(INCOMING, first), cell]
            put(table, _PRODUCTS + lower % STRIDE, lower & -STRIDE, part)
        for i in range(first, sides[first].stop):
            _add_derivatives(table, sides, i, upper, count, (origin - sides[i].mean) / step)
    for i in range(first, sides[first].stop):
        sides[i].d_mean *= -sides[i].direction / step
        sides[i].d_variance *= -sides[i].direction * 0.5 * sides[i].precision


@inlined
def _add_derivatives(
    table: np.ndarray, sides: np.ndarray, i: int, upper: int, count: int, offset: float
) -> None:
    """Add side i's density at the upper nodes less that at the lower, and the moment of that."""
    high = low = low_moment = simd.spread(0.0)
    for lower in range(count):
        between, of_upper, of_lower = _between(table, sides, i, upper, lower)
        others = get(table, _PRODUCTS + lower % STRIDE, lower & -STRIDE) / between
        others = simd.if_below(1e-290, simd.magnitude(between), others, 0.0)
        high += others * of_upper
        here = others * of_lower * table[row(DENSITY, i), np.uint64(lower + PAD)]
        low += here
        low_moment += here * (offset + lower)
    high *= get(table, row(DENSITY, i), upper)
    sides[i].d_mean += simd.total(high - low)
    sides[i].d_variance += simd.total(high * (offset + upper + simd.counting()) - low_moment)


@inlined
def _product(table: np.ndarray, sides: np.ndarray, first: int, upper: int, lower: int) -> Lanes:
    """The rule's weight, times the chance that every side of the block is between the nodes."""
    product, i = get(table, _WEIGHT, upper - lower), first
    while i < sides[first].stop:
        product *= _between(table, sides, i, upper, lower)[0]
        i += 1
    return product


@inlined
def _between(
    table: np.ndarray, sides: np.ndarray, i: int, upper: int, lower: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Side i's mass between the nodes, and the coefficients of its two tails in that.

    A side's tilt is taken at the node that it presses against.
    """
    decay = get(table, row(_DECAY, i), upper - lower)
    of_upper, of_lower = simd.spread(1.0), decay
    if sides[i].direction < 0:
        of_upper, of_lower = decay, simd.spread(-1.0)
    at_lower = table[row(TAIL, i), np.uint64(lower + PAD)]
    return of_upper * get(table, row(TAIL, i), upper) - of_lower * at_lower, of_upper, of_lower


@inlined
def _lower_nodes(upper: int, nodes: int) -> int:
    """How many lower nodes have any weight in a stride of upper ones."""
    return min(upper + STRIDE + REACH - 1, nodes)


@inlined
def _tabulate_decays(table: np.ndarray, sides: np.ndarray, first: int, nodes: int) -> None:
    for i in range(first, sides[first].stop):
        for lag in range(-PAD, nodes, STRIDE):
            decay = simd.exp(-abs(sides[i].force) * (float(lag) + simd.counting()))
            put(table, row(_DECAY, i), lag, sides[i].direction * decay)


@borrowing
def _tabulate_weights(table: np.ndarray, sides: np.ndarray, first: int, nodes: int) -> None:
    """The rule's weight at each lag, at the tilt that passes through the whole block."""
    tilt = sides[first - 1].tilt
    for i in range(first, sides[first].stop):
        tilt = min(tilt, sides[i].tilt)
    if sides[first].stop - first >= _FLAT_BLOCK:
        for begin in range(-PAD, nodes, STRIDE):
            lag = float(begin) + simd.counting()
            weight = simd.exp(-tilt / TILT_STEPS * lag)
            put(table, _WEIGHT, begin, simd.if_below(lag, 1.0, 0.0, weight))
        return
    for begin in range(-PAD, 0, STRIDE):
        put(table, _WEIGHT, begin, simd.spread(0.0))
    put(table, _WEIGHT, 0, simd.if_below(simd.counting(), 1.0, 1.0, 0.0))
    integrate_up(table, (_WEIGHT, -STRIDE, STRIDE), _WEIGHT, tilt, nodes)  # of a unit mass
