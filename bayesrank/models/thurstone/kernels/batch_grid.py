"""The grids of a batch of contests: the bounds of `grid`, worked out without branches.

Each contest of a batch has `size` sides, of which `ranked` are in strict order ahead of the rest.
Its figures are in a row of a `plans` table, in the columns `field * size + side`.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.backend.simd import Singles, greatest, if_below, least, load, spread, sqrt, store
from bayesrank.models.thurstone.kernels.grid import push

MEAN, PRECISION, LOWER, UPPER, NODES = range(5)
"""The fields of a plan. A side's score is all but sure to lie between its LOWER and UPPER."""
FIELDS = 5

_SORTED_MEAN, _WEIGHT, _MODE, _POOLED = range(4)  # the rows of the working space
_DEPTH = 12.0  # in squared sds


@borrowing
def plan_batch(plans: np.ndarray, row: int, size: int, ranked: int, work: np.ndarray) -> None:
    """From MEAN and PRECISION, set the edges of the sides `1:ranked`, and the count of NODES."""
    precision = crowd = spread(np.float32(0.0))
    for i in range(size):
        mean, weight = load(plans, row, MEAN * size + i), load(plans, row, PRECISION * size + i)
        precision += weight
        crowd += sqrt(weight)
        for j in range(ranked, i):  # sort the last place by mean
            other, its_weight = load(work, _SORTED_MEAN, j), load(work, _WEIGHT, j)
            store(work, _SORTED_MEAN, j, greatest(mean, other))
            store(work, _WEIGHT, j, if_below(other, mean, weight, its_weight))
            mean, weight = least(mean, other), if_below(other, mean, its_weight, weight)
        store(work, _SORTED_MEAN, i, mean)
        store(work, _WEIGHT, i, weight)
    pressure = _find_modes(work, size)
    lower, upper = spread(np.float32(-np.inf)), spread(np.float32(np.inf))
    for i in range(1, ranked):
        upper = least(upper, _edge(work, size, i, -1))
        store(plans, row, UPPER * size + i, upper)
        lower = greatest(lower, _edge(work, size, ranked - i, 1))
        store(plans, row, LOWER * size + ranked - i, lower)
    span = load(plans, row, UPPER * size + 1) - load(plans, row, LOWER * size + ranked - 1)
    # Constants measured to keep the error in the log-probability near 1e-4 or below.
    smooth = 0.55 * sqrt(precision) + (0.06 + 0.005 * size) * crowd
    store(plans, row, NODES * size, span * sqrt(smooth * smooth + 0.3 * pressure * pressure))


@inlined
def _find_modes(work: np.ndarray, size: int) -> Singles:
    """Isotonic regression, as min over a ≤ i of max over b ≥ i of the mean of the sides a to b.

    Gives the largest Lagrange multiplier: the steepest rate at which a running mass grows.
    """
    for a in range(size):
        total = precision = spread(np.float32(0.0))
        for b in range(a, size):
            precision += load(work, _WEIGHT, b)
            total += load(work, _WEIGHT, b) * load(work, _SORTED_MEAN, b)
            store(work, _POOLED, b, total / precision)
        highest = spread(np.float32(-np.inf))
        for i in range(size - 1, a - 1, -1):
            highest = greatest(highest, load(work, _POOLED, i))
            store(work, _MODE, i, least(load(work, _MODE, i), highest) if a else highest)
    pressure = largest = spread(np.float32(0.0))
    for i in range(size):
        pressure += (load(work, _MODE, i) - load(work, _SORTED_MEAN, i)) * load(work, _WEIGHT, i)
        largest = greatest(largest, pressure)
    return largest


@inlined
def _edge(work: np.ndarray, size: int, i: int, way: int) -> Singles:
    """Where side i must stop, for the cost of pushing those before it (way -1) or after it (1)."""
    count = size - i if way > 0 else i + 1
    allowed = _DEPTH + push(size, count)
    mode = load(work, _MODE, i)
    precision = total = squares = spread(np.float32(0.0))
    reach = spread(np.float32(np.inf))
    for taken in range(1, count + 1):
        j = i + way * (taken - 1)
        weight, gap = load(work, _WEIGHT, j), (mode - load(work, _MODE, j)) * way
        precision += weight
        total += weight * gap
        squares += weight * gap * gap
        if taken <= 4 or taken % 4 == 0 or taken == count:
            # Σ weight · (t - gap)² = allowed; it is a bound only once t has passed every gap.
            root = (total + sqrt(total * total + precision * (allowed - squares))) / precision
            reach = least(greatest(root, gap), reach)
    return mode - reach * way
