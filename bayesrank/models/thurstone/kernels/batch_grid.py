"""The grids of a batch of contests: the bounds of `grid`, worked out without branches.

Each contest of a batch has `size` sides, of which `ranked` are in strict order ahead of the rest.
Its figures are in a row of a `plans` table, in the columns `field * size + side`.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.models.thurstone.kernels.grid import push
from bayesrank.models.thurstone.kernels.singles import (
    Singles,
    get,
    greatest,
    least,
    put,
    same,
    sqrt,
    where_less,
)

MOST_BATCHED_SIDES = 64
MEAN, PRECISION, LOWER, UPPER, NODES = range(5)
"""The fields of a plan. A side's score is all but sure to lie between its LOWER and UPPER."""
FIELDS = 5

_SORTED_MEAN, _WEIGHT, _MODE, _POOLED = range(4)  # the rows of the working space
_DEPTH = 12.0  # in squared sds


@borrowing
def plan_batch(plans: np.ndarray, row: int, size: int, ranked: int, work: np.ndarray) -> None:
    """From MEAN and PRECISION, set the edges of the sides `1:ranked`, and the count of NODES."""
    precision = crowd = same(0.0)
    for i in range(size):
        mean, weight = get(plans, row, MEAN * size + i), get(plans, row, PRECISION * size + i)
        precision += weight
        crowd += sqrt(weight)
        for j in range(ranked, i):  # sort the last place by mean
            other, its_weight = get(work, _SORTED_MEAN, j), get(work, _WEIGHT, j)
            put(work, _SORTED_MEAN, j, greatest(mean, other))
            put(work, _WEIGHT, j, where_less(other, mean, weight, its_weight))
            mean, weight = least(mean, other), where_less(other, mean, its_weight, weight)
        put(work, _SORTED_MEAN, i, mean)
        put(work, _WEIGHT, i, weight)
    pressure = _find_modes(work, size)
    lower, upper = same(-np.inf), same(np.inf)
    for i in range(1, ranked):
        upper = least(upper, _edge(work, size, i, -1))
        put(plans, row, UPPER * size + i, upper)
        lower = greatest(lower, _edge(work, size, ranked - i, 1))
        put(plans, row, LOWER * size + ranked - i, lower)
    span = get(plans, row, UPPER * size + 1) - get(plans, row, LOWER * size + ranked - 1)
    # Constants measured to keep the error in the log-probability near 1e-4 or below.
    smooth = 0.55 * sqrt(precision) + (0.06 + 0.005 * size) * crowd
    put(plans, row, NODES * size, span * sqrt(smooth * smooth + 0.3 * pressure * pressure))


@inlined
def _find_modes(work: np.ndarray, size: int) -> Singles:
    """Isotonic regression, as min over a ≤ i of max over b ≥ i of the mean of the sides a to b.

    Gives the largest Lagrange multiplier: the steepest rate at which a running mass grows.
    """
    for a in range(size):
        total = precision = same(0.0)
        for b in range(a, size):
            precision += get(work, _WEIGHT, b)
            total += get(work, _WEIGHT, b) * get(work, _SORTED_MEAN, b)
            put(work, _POOLED, b, total / precision)
        highest = same(-np.inf)
        for i in range(size - 1, a - 1, -1):
            highest = greatest(highest, get(work, _POOLED, i))
            put(work, _MODE, i, least(get(work, _MODE, i), highest) if a else highest)
    pressure = largest = same(0.0)
    for i in range(size):
        pressure += (get(work, _MODE, i) - get(work, _SORTED_MEAN, i)) * get(work, _WEIGHT, i)
        largest = greatest(largest, pressure)
    return largest


@inlined
def _edge(work: np.ndarray, size: int, i: int, way: int) -> Singles:
    """Where side i must stop, for the cost of pushing those before it (way -1) or after it (1)."""
    count = size - i if way > 0 else i + 1
    allowed = _DEPTH + push(size, count)
    mode = get(work, _MODE, i)
    precision = total = squares = same(0.0)
    reach = same(np.inf)
    for taken in range(1, count + 1):
        j = i + way * (taken - 1)
        weight, gap = get(work, _WEIGHT, j), (mode - get(work, _MODE, j)) * way
        precision += weight
        total += weight * gap
        squares += weight * gap * gap
        if taken <= 4 or taken % 4 == 0 or taken == count:
            # Σ weight · (t - gap)² = allowed; it is a bound only once t has passed every gap.
            root = (total + sqrt(total * total + precision * (allowed - squares))) / precision
            reach = least(greatest(root, gap), reach)
    return mode - reach * way
