"""Where one contest's integral lies, and how fine a grid it needs.

The likeliest scores that keep the order are an isotonic regression of the means. Its Lagrange
multipliers tilt each side's density so that it is centred on that mode, however great the upset.
Tilts and spacing move in small steps and the result does not depend on them beyond the rule's
error, so the derivatives at a fixed grid are those of the value returned.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.models.thurstone.kernels.quadrature import MAX_TILT, STRIDE, TILT_STEPS

MAX_SIDES = 10_000
MAX_RANKED_SIDES = 200
"""The most sides ahead of a contest's last place for which the grid keeps its accuracy."""

_MAX_WIDENINGS = 40
_LONG_CHAIN = 9  # sides; in a shorter one, finding the windows costs more than they save
_DEPTH = 15.0  # in squared sds: about 1e-5 of the mass lies off the grid
_LOGS = np.log(np.arange(MAX_SIDES + 1).clip(1))

type Grid = tuple[float, float, int]
"""The first node, the spacing, and the count of nodes."""

SIDE = np.dtype(
    [
        ("index", np.int64),  # position in the caller's arrays
        ("first", np.int64),  # the side's block of tied sides is first:stop
        ("stop", np.int64),
        ("mean", np.float64),
        ("precision", np.float64),
        ("inverse_sd", np.float64),
        ("mode", np.float64),
        ("pool_first", np.int64),
        ("pool_precision", np.float64),
        ("pressure", np.float64),  # the multiplier of "this side is above the next"
        ("tilt", np.int64),  # the same per node, in steps
        ("force", np.float64),  # per node: the tilt above this side less the tilt below it
        ("edge", np.float64, (2,)),  # its score is all but sure to lie between these
        ("begin", np.int64),  # the nodes begin:end cover that range
        ("end", np.int64),
        ("direction", np.float64),  # 1 where its tail is the mass below a node, -1 above
        ("scale", np.float64),
        ("d_mean", np.float64),
        ("d_variance", np.float64),
    ]
)


@inlined
def most_nodes(size: int) -> int:
    """The longest grid that a contest may have."""
    return 2048 + 32 * min(size, MAX_RANKED_SIDES)


@inlined
def push(size: int, taken: int) -> float:
    """In squared sds, how far the rest may push the outermost sides, by (size choose taken)."""
    return 2 * taken * (math.log(1.36) + _LOGS[size] - _LOGS[taken])


@borrowing
def set_sides(
    sides: np.ndarray, mean: np.ndarray, place: np.ndarray, start: int, size: int
) -> None:
    """Mark the tied blocks and sort each by mean. Means are taken relative to the first."""
    first = 0
    for stop in range(1, size + 1):
        sides[stop - 1].index = start + stop - 1
        if stop < size and place[start + stop] == place[start + first]:
            continue
        gap = stop - first
        while gap > 1:  # Shell's sort, in place
            gap = (gap + 1) // 3
            for i in range(first + gap, stop):
                index, j = sides[i].index, i
                while j >= first + gap and mean[sides[j - gap].index] < mean[index]:
                    sides[j].index = sides[j - gap].index
                    j -= gap
                sides[j].index = index
        for i in range(first, stop):
            sides[i].first, sides[i].stop = first, stop
            sides[i].mean = mean[sides[i].index] - mean[start]
        first = stop


@borrowing
def plan(sides: np.ndarray, variance: np.ndarray, size: int) -> Grid:
    """Set each side's mode and tilt; give the grid.

    A contest that needs more than `most_nodes` has its smallest variances raised until it fits.
    The length is 0 if that cannot be done, as with an input that is not finite.
    """
    floor = 0.0
    for _ in range(_MAX_WIDENINGS):
        least = np.inf
        for i in range(size):
            raised = max(variance[sides[i].index], floor)
            sides[i].precision = 1 / raised
            sides[i].inverse_sd = math.sqrt(sides[i].precision)
            least = min(least, raised)
        _find_mode(sides, size)
        per_unit = _nodes_per_unit(sides, size)
        low, high = _span(sides, size)
        needed = (high - low) * per_unit
        if 0 < needed < most_nodes(size):
            step = 1 / per_unit
            _set_tilts(sides, size, step)
            nodes = (int(needed) // STRIDE + 1) * STRIDE
            origin = np.rint(0.5 * ((low + high) * per_unit - nodes + 1))
            _set_windows(sides, size, origin, per_unit, nodes)
            return origin * step, step, nodes
        floor = 2 * least * max(1.0, needed / most_nodes(size))
    return 0.0, 0.0, 0


@inlined
def _find_mode(sides: np.ndarray, size: int) -> None:
    """Pool adjacent violators."""
    for i in range(size):
        first, mode, precision = i, sides[i].mean, sides[i].precision
        while first > 0 and sides[first - 1].mode < mode:
            above = sides[first - 1]
            precision += above.pool_precision
            mode += (above.mode - mode) * above.pool_precision / precision
            first = above.pool_first
        sides[i].pool_first, sides[i].mode, sides[i].pool_precision = first, mode, precision
    first, pressure = size, 0.0
    for i in range(size - 1, -1, -1):
        side = sides[i]
        if i < first:
            first, mode, pressure = side.pool_first, side.mode, 0.0
        side.mode, side.pressure = mode, pressure
        pressure += (side.mean - mode) * side.precision


@inlined
def _nodes_per_unit(sides: np.ndarray, size: int) -> float:
    """Enough for the narrowest side, for the gaps in a crowd, and for the rule's table of tilts."""
    precision = crowd = ranked_crowd = pressure = squeeze = block_squeeze = 0.0
    for i in range(size):
        side = sides[i]
        crowd += side.inverse_sd
        if side.stop < size:
            precision += side.precision
            ranked_crowd += side.inverse_sd
        pressure = max(pressure, side.pressure)
        if is_inner_tie(sides, i, size):
            block_squeeze = 0.0 if i == side.first else block_squeeze
            block_squeeze += abs(side.mean - side.mode) * side.precision
            pressed = max(side.pressure, sides[i - 1].pressure)
            squeeze = max(squeeze, block_squeeze, pressed * min(side.stop - side.first, 6) / 8)
    precision += _last_place_curvature(sides, size, precision)
    # Constants measured to keep the error in the log-probability near 1e-4 or below.
    smooth = 0.7 * math.sqrt(precision) + min(0.08 + 0.0035 * size, 0.36) * min(
        crowd, 4 * ranked_crowd
    )
    if _has_differences(sides, size):
        smooth *= 1.3
    needed = max(smooth, squeeze, pressure * (TILT_STEPS / MAX_TILT))
    # Round up to the next of sixteen values per doubling.
    return np.int64((np.float64(needed).view(np.int64) | (2**48 - 1)) + 1).view(np.float64)


@inlined
def _last_place_curvature(sides: np.ndarray, size: int, ahead: float) -> float:
    """A bound on the curvature of Σ log Φ over the last place, given the precision ahead of it.

    In a large field that is far below the sum of the precisions: the best of n scores lies about
    z = sqrt(2 log n) sds up, where the curvature is (z + 1) / sd times the force from above.
    """
    first, total, least, most = sides[size - 1].first, 0.0, np.inf, 0.0
    for i in range(first, size):
        total += sides[i].precision
        least, most = min(least, sides[i].inverse_sd), max(most, sides[i].inverse_sd)
    z = math.sqrt(2 * _LOGS[size])
    force = sides[first - 1].pressure + ahead * z / least
    return min(total, (z + 1) * most * force + (3 * z * most) ** 2)


@inlined
def is_inner_tie(sides: np.ndarray, i: int, size: int) -> bool:
    """Whether a side is tied, and has sides both above and below it."""
    side = sides[i]
    return side.stop - side.first > 1 and side.first > 0 and side.stop < size


@inlined
def _span(sides: np.ndarray, size: int) -> tuple[float, float]:
    """The grid carries the best score of each block but the first; the ends are closed forms."""
    above, below = sides[0].stop, sides[size - 1].first
    if sides[above].stop == above + 1:
        above += 1
    if below > sides[0].stop and sides[below - 1].first == below - 1:
        below -= 1
    windowed = _has_windows(sides, size)
    _find_edges(sides, size, -1, size if windowed else size - below)
    _find_edges(sides, size, 1, size if windowed else above)
    return sides[below].edge[0], sides[above - 1].edge[1]


@borrowing
def _find_edges(sides: np.ndarray, size: int, sign: int, count: int) -> None:
    """A score is past a point only if all further out are too, and each that must move costs."""
    outermost = 0 if sign > 0 else size - 1
    edge, farthest = np.inf, outermost
    precision = total = squares = 0.0
    for taken in range(1, count + 1):
        i = outermost + sign * (taken - 1)
        mode = sign * sides[i].mode
        precision += sides[i].precision
        total += sides[i].precision * mode
        squares += sides[i].precision * mode * mode
        allowed = _DEPTH + push(size, taken)
        while farthest != i:
            far, weight = sign * sides[farthest].mode, sides[farthest].precision
            if far * (far * precision - 2 * total) + squares < allowed:
                break
            precision -= weight
            total -= weight * far
            squares -= weight * far * far
            farthest += sign
        if farthest == i:  # start afresh, free of rounding
            precision = sides[i].precision
            total, squares = precision * mode, precision * mode * mode
        room = total * total + precision * (allowed - squares)
        edge = min(edge, (total + math.sqrt(max(room, 0.0))) / precision)
        sides[i].edge[int(sign > 0)] = sign * edge


@inlined
def _set_windows(sides: np.ndarray, size: int, origin: float, per_unit: float, nodes: int) -> None:
    """In a long chain a side needs only part of the grid; an end block takes its neighbour's."""
    windowed = _has_windows(sides, size)
    for i in range(size):
        sides[i].begin, sides[i].end = 0, nodes
        if windowed:
            edge = sides[min(max(i, sides[0].stop), sides[size - 1].first - 1)].edge
            begin = int(max(edge[0] * per_unit - origin + 0.5, 0.0)) // STRIDE * STRIDE
            end = (int(max(edge[1] * per_unit - origin + 0.5, 0.0)) // STRIDE + 1) * STRIDE
            sides[i].begin, sides[i].end = min(begin, nodes - STRIDE), min(end, nodes)


@inlined
def _has_windows(sides: np.ndarray, size: int) -> bool:
    return sides[size - 1].first >= _LONG_CHAIN and not _has_differences(sides, size)


@inlined
def _has_differences(sides: np.ndarray, size: int) -> bool:
    """Whether anything but a chain of untied sides lies between the first block and the last."""
    for i in range(sides[0].stop, sides[size - 1].first):
        if is_inner_tie(sides, i, size):
            return True
    return sides[0].stop == sides[size - 1].first


@inlined
def _set_tilts(sides: np.ndarray, size: int, step: float) -> None:
    above = 0
    for i in range(size):
        side = sides[i]
        side.tilt = max(int(side.pressure * step * TILT_STEPS + 0.5), 0)
        side.force = (above - side.tilt) / TILT_STEPS
        above = side.tilt
