"""The quick rule: contests of one shape, sorted by the length of their grids, a batch at a time.

It takes strict orders, with or without a tie in last place. It leaves to the fine rule of `chain`
any other contest, and any whose error it measures to be too large.
"""

from typing import Any

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import (
    SINGLES_WIDTH,
    aligned,
    greatest,
    least,
    load,
    spread,
    sqrt,
    store,
)
from bayesrank.models.thurstone.kernels.batch_chain import (
    D_LOG_SD,
    D_MEAN,
    FACTOR,
    REACH,
    RESIDUAL,
    SIDE_ROWS,
    SPACING,
    START,
    sweep,
    table_shape,
)
from bayesrank.models.thurstone.kernels.batch_grid import (
    FIELDS,
    LOWER,
    MEAN,
    NODES,
    PRECISION,
    UPPER,
    plan_batch,
)
from bayesrank.numerics.elementary import log

BATCH = SINGLES_WIDTH  # contests, one in each lane
_MOST_SIDES = 64
_AT_ONCE = 512  # contests that are planned, and then sorted
_MOST_NODES = 1024
_FEWEST = 3  # contests in a batch; for fewer the fine rule is as quick
_TOLERANCE = 0.005  # in the invariances; the error in the log-probability is up to a fifth of it
_MOST_WEIGHT = 3000.0  # there the rounding in a total log-probability is about 0.01

type Arrays = tuple[np.ndarray, ...]


def is_light(weight: Any) -> Any:
    """Whether the rule suits contests of these weights, an array or a tensor.

    A weight multiplies its contest's rounding, and the contests' roundings add in quadrature.
    """
    return (weight**2).sum() < _MOST_WEIGHT**2


@kernel
def batched(
    means: np.ndarray, variances: np.ndarray, contests: Arrays, results: Arrays, is_done: np.ndarray
) -> None:
    """Fill in the results of those `(row, place, starts)` that the rule takes; mark them done."""
    _, place, starts = contests
    shape, most = np.zeros(len(is_done), np.int64), np.int64(0)
    for k in range(len(shape)):
        size, ranked = starts[k + 1] - starts[k], place[starts[k + 1] - 1]
        if ranked >= 2 and size <= _MOST_SIDES and place[starts[k] + ranked] == ranked:
            shape[k], most = size * (size - 1) // 2 + ranked, max(most, size)
    if most == 0:
        return
    order = np.empty(len(shape), np.int64)
    _sort(shape, order, np.empty(most * (most + 1) // 2 + 1, np.int64))
    rows, columns = table_shape(most, _MOST_NODES + 1)
    space = (
        _new_table(min(len(shape), _AT_ONCE) // BATCH + 2, FIELDS * most),
        _new_table(np.int64(SIDE_ROWS), most),
        _new_table(rows, columns),
        np.empty((most, 2), np.int64),
        np.empty((3, _MOST_NODES + 2), np.int64),
    )
    first = 0
    while first < len(order):
        stop = first + 1
        while (
            stop < min(len(order), first + _AT_ONCE) and shape[order[stop]] == shape[order[first]]
        ):
            stop += 1
        if shape[order[first]] and stop - first >= _FEWEST:
            _alike(means, variances, contests, order[first:stop], space, results, is_done)
        first = stop


@kernel
def _new_table(rows: int, columns: int) -> np.ndarray:
    return aligned(rows * columns * BATCH, np.float32).reshape(rows, columns, BATCH)


@borrowing
def _sort(keys: np.ndarray, order: np.ndarray, starts: np.ndarray) -> None:
    """Count out a stable order; `starts` is working space, two longer than the largest key."""
    for key in range(len(starts)):
        starts[key] = 0
    for key in keys:
        starts[key + 1] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for at, key in enumerate(keys):
        order[starts[key]] = at
        starts[key] += 1


@borrowing
def _alike(
    means: np.ndarray,
    variances: np.ndarray,
    contests: Arrays,
    chosen: np.ndarray,
    space: Arrays,
    results: Arrays,
    is_done: np.ndarray,
) -> None:
    """Some contests of one shape."""
    row, place, starts = contests
    plans, sides, table, windows, sorting = space
    size, ranked = starts[chosen[0] + 1] - starts[chosen[0]], place[starts[chosen[0] + 1] - 1]
    count, nodes, order, longest = len(chosen), sorting[0], sorting[1], 0
    for batch in range((count + BATCH - 1) // BATCH):
        for lane in range(BATCH):
            start = np.uint64(starts[chosen[min(batch * BATCH + lane, count - 1)]])
            origin = means[np.uint64(row[start + np.uint64(1)])]
            for i in range(size):
                at = np.uint64(row[start + np.uint64(i)])
                plans[batch, np.uint64(MEAN * size + i), lane] = means[at] - origin
                plans[batch, np.uint64(PRECISION * size + i), lane] = variances[at]
        for i in range(PRECISION * size, PRECISION * size + size):
            store(plans, batch, i, 1 / load(plans, batch, i))
        plan_batch(plans, batch, size, ranked, sides)
    for slot in range(count):
        needed = plans[slot // BATCH, NODES * size, slot % BATCH]
        nodes[slot] = int(needed) + 1 if 4 < needed < _MOST_NODES - 1 else 0
        longest = max(longest, nodes[slot])
    _sort(nodes[:count], order, sorting[2, : longest + 2])

    # From the longest grid down, so that the batch with spare lanes is the cheapest.
    for stop in range(count, 0, -BATCH):
        first = max(stop - BATCH, 0)
        while first < stop and nodes[order[first]] == 0:
            first += 1
        if stop - first < _FEWEST:
            break
        slots = order[first:stop]
        _lay_grids(plans, slots, nodes[order[stop - 1]], sides, windows, size, ranked)
        sweep(table, sides, windows, size, ranked)
        _write_results(plans, sides, size, ranked, chosen, slots, starts, results, is_done)


@inlined
def _lay_grids(
    plans: np.ndarray,
    slots: np.ndarray,
    cells: int,
    sides: np.ndarray,
    windows: np.ndarray,
    size: int,
    ranked: int,
) -> None:
    """Gather some plans into the last row, and divide each one's span into as many cells."""
    own = len(plans) - 1
    for lane in range(BATCH):
        slot = np.uint64(slots[min(lane, len(slots) - 1)])
        batch, place = slot // np.uint64(BATCH), slot % np.uint64(BATCH)
        for column in range(np.uint64(UPPER * size + ranked)):
            plans[np.uint64(own), column, lane] = plans[batch, column, place]
    low = load(plans, own, LOWER * size + ranked - 1)
    step = (load(plans, own, UPPER * size + 1) - low) / cells
    for i in range(size):
        inverse_sd = sqrt(load(plans, own, PRECISION * size + i))
        store(sides, SPACING, i, step * inverse_sd)
        start = low - REACH * step - load(plans, own, MEAN * size + i)
        store(sides, START, i, start * inverse_sd)
    begin, end = cells, cells + 1
    for i in range(1, ranked):
        for column in LOWER * size + i, UPPER * size + i:
            edge = (load(plans, own, column) - low) / step
            store(plans, own, column, least(greatest(edge, 0), cells))
        highest = 0
        for lane in range(BATCH):
            begin = min(begin, int(plans[own, LOWER * size + i, lane] + 0.5))
            highest = max(highest, int(plans[own, UPPER * size + i, lane] + 1.5))
        end = max(min(end, highest), begin)
        windows[i, 0], windows[i, 1] = begin + REACH, end + REACH


@inlined
def _write_results(
    plans: np.ndarray,
    sides: np.ndarray,
    size: int,
    ranked: int,
    chosen: np.ndarray,
    slots: np.ndarray,
    starts: np.ndarray,
    results: Arrays,
    is_done: np.ndarray,
) -> None:
    """Check each contest's invariances, and write out its results."""
    logp, d_mean, d_variance, _ = results
    own = len(plans) - 1
    shift = rescaling = spread(np.float32(0.0))
    for i in range(size):
        slope, spacing = load(sides, D_MEAN, i), load(sides, SPACING, i)
        shift += slope * spacing
        rescaling += load(sides, D_LOG_SD, i) - slope * load(sides, START, i)
        precision = load(plans, own, PRECISION * size + i)
        store(sides, D_MEAN, i, slope * sqrt(precision))
        store(sides, D_LOG_SD, i, 0.5 * precision * load(sides, D_LOG_SD, i))
    rescaling += shift * load(sides, START, 1) / load(sides, SPACING, 1)  # about side 1's mean
    store(sides, RESIDUAL, 0, sqrt(rescaling * rescaling + 9 * shift * shift))
    for lane in range(len(slots)):
        k, probability = chosen[slots[lane]], 1.0
        for i in range(ranked):
            probability *= sides[FACTOR, i, lane]
        if sides[RESIDUAL, 0, lane] < _TOLERANCE and probability > 1e-300:
            is_done[k], logp[k] = True, log(probability)
            for i in range(size):
                side = np.uint64(starts[k] + i)
                d_mean[side], d_variance[side] = sides[D_MEAN, i, lane], sides[D_LOG_SD, i, lane]
