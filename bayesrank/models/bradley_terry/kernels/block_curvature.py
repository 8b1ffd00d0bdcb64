"""The factors of `curvature`, for blocks of scores: products, noise, and means over a Gaussian."""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import (
    WIDTH,
    Lanes,
    exp,
    if_below,
    load,
    magnitude,
    spread,
    store,
    total,
)

SLOPE, STIFFNESS, SHARE, SQUARED_SHARE, COUPLING = range(5)
"""The rows of the sums that `add_moments` keeps for each side."""

_FLOOR = -200.0  # of a log-probability


@kernel
def block_product(
    scores: np.ndarray,
    log_draw: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    largest: int,
    share: np.ndarray,
    stiffness: np.ndarray,
    coupling: np.ndarray,
) -> np.ndarray:
    """The information times a block, by rows; one more row has the part for `log_draw`.

    `coupling` is empty if there are no draws.
    """
    result, force = np.zeros((len(scores) + 1, WIDTH)), np.empty((largest, WIDTH))
    draw, for_draws = load(log_draw, 0, 0), spread(0.0)
    for contest in range(len(starts) - 1):
        first, last = np.uint64(starts[contest]), np.uint64(starts[contest + 1] - 1)
        mean = load(scores, row[last], 0)
        if last == first + np.uint64(1):
            lead = load(scores, row[first], 0) - mean
            if len(coupling):
                lead += coupling[first] * draw
                for_draws += coupling[first] * stiffness[first] * lead
            _add(result, row[first], stiffness[first] * lead)
            _add(result, row[last], -stiffness[first] * lead)
            continue
        for at in range(np.int64(last - first) - 1, -1, -1):
            side = first + np.uint64(at)
            lead = load(scores, row[side], 0) - mean
            store(force, at, 0, stiffness[side] * lead)
            mean += share[side] * lead
        owed = spread(0.0)
        for side in range(first, last):  # type: ignore[assignment]
            own = load(force, np.int64(side - first), 0) - share[side] * owed
            _add(result, row[side], own)
            owed += own
        _add(result, row[last], 0.0 - owed)
    store(result, len(scores), 0, for_draws)
    return result


@kernel
def block_noise(
    table: np.ndarray,
    chosen: np.ndarray,
    n_rows: int,
    row: np.ndarray,
    share: np.ndarray,
    stiffness: np.ndarray,
    coupling: np.ndarray,
) -> np.ndarray:
    """A block with the information as its covariance, from a chosen row of normals per side."""
    result, owed, for_draws = np.zeros((n_rows + 1, WIDTH)), spread(0.0), spread(0.0)
    for side in range(len(row)):
        force = np.sqrt(stiffness[side]) * load(table, chosen[side], 0)
        _add(result, row[side], force - share[side] * owed)
        owed = (1 - share[side]) * owed + force
        if len(coupling):
            for_draws += coupling[side] * force
    store(result, n_rows, 0, for_draws)
    return result


@kernel
def add_moments(
    sums: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    log_draw: float,
    draw_deviations: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    largest: int,
    picks: np.ndarray,
    can_draw: np.ndarray,
    weight: np.ndarray,
) -> tuple[float, float]:
    """Add each side's slope and factors, at `scores` ± each column of `deviations`, to `sums`.

    Gives the summed slope and information in `log_draw`. Slopes leave out ties in larger contests.
    """
    shares = np.empty((largest, 2 * WIDTH))
    draw_slope, draw_information = spread(0.0), spread(0.0)
    for contest in range(len(starts) - 1):
        first, size = starts[contest], starts[contest + 1] - starts[contest]
        if not can_draw[contest]:
            _add_ranking(sums, shares, scores, deviations, row, picks, first, size)
            continue
        half = (scores[row[first]] - scores[row[first + 1]]) / 2
        away = (load(deviations, row[first], 0) - load(deviations, row[first + 1], 0)) * 0.5
        won, factor = 1.0 * (picks[first] > 0), weight[contest]
        slope = variance = coupling = spread(0.0)
        for sign in (1.0, -1.0):
            draw = log_draw + sign * load(draw_deviations, 0, 0)
            ahead, behind, tied = _davidson(half + sign * away, draw)
            slope += 0.5 * (won - ahead + behind)
            variance += ahead * behind + 0.25 * tied * (ahead + behind)
            coupling += 0.5 * tied * (behind - ahead)
            draw_slope += factor * (1 - won - tied)
            draw_information += factor * tied * (ahead + behind)
        sums[SLOPE, first] += factor * total(slope)
        sums[SLOPE, first + 1] -= factor * total(slope)
        sums[STIFFNESS, first] += factor * total(variance)
        sums[COUPLING, first] += factor * total(coupling)
    return total(draw_slope), total(draw_information)


@kernel
def mean_factors(sums: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share and stiffness of the mean information, from the means of `add_moments`.

    A share's variance moves the leads of those ahead, which adds to its own side's stiffness.
    """
    share, stiffness = sums[SHARE].copy(), sums[STIFFNESS].copy()
    for contest in range(len(starts) - 1):
        owed = 0.0
        for side in range(starts[contest], starts[contest + 1] - 1):
            variance = max(sums[SQUARED_SHARE, side] - share[side] ** 2, 0.0)
            stiffness[side] += variance * owed
            owed = (1 - share[side]) ** 2 * owed + stiffness[side]
        share[starts[contest + 1] - 1] = 1.0
    return share, stiffness


@inlined
def _add(block: np.ndarray, row: int, values: Lanes) -> None:
    store(block, row, 0, load(block, row, 0) + values)


@inlined
def _davidson(half: Lanes, log_draw: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The chances of a win, a loss and a draw, for a lead of twice `half`."""
    gap = magnitude(half)
    ratio = exp(if_below(gap, -_FLOOR, 0.0 - gap, _FLOOR))
    tied = exp(if_below(log_draw, -_FLOOR, log_draw, -_FLOOR)) * ratio
    better = 1.0 / (1.0 + ratio * ratio + tied)
    worse = ratio * ratio * better
    return if_below(half, 0.0, worse, better), if_below(half, 0.0, better, worse), tied * better


@borrowing
def _add_ranking(
    sums: np.ndarray,
    shares: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    row: np.ndarray,
    picks: np.ndarray,
    first: int,
    size: int,
) -> None:
    up = down = spread(1.0)
    for at in range(size - 2, -1, -1):
        here, behind = row[np.uint64(first + at)], row[np.uint64(first + at + 1)]
        gap = scores[np.uint32(behind)] - scores[np.uint32(here)]
        away = load(deviations, behind, 0) - load(deviations, here, 0)
        up, down = up / (up + exp(gap + away)), down / (down + exp(gap - away))
        store(shares, at, 0, up)
        store(shares, at, WIDTH, down)
    reaching_up = reaching_down = spread(0.0)
    passed = 0.0  # the sum of the slopes so far; a contest's slopes add to zero
    for at in range(size - 1):
        side = np.uint64(first + at)
        up, down = load(shares, at, 0), load(shares, at, WIDTH)
        reaching_up = (reaching_up + picks[side]) * (1.0 - up)
        reaching_down = (reaching_down + picks[side]) * (1.0 - down)
        reaching = total(reaching_up + reaching_down)
        sums[SLOPE, side] += reaching - passed
        passed = reaching
        sums[STIFFNESS, side] += total(reaching_up * up + reaching_down * down)
        if at:  # a first side's share multiplies nothing
            sums[SHARE, side] += total(up + down)
            sums[SQUARED_SHARE, side] += total(up * up + down * down)
    sums[SLOPE, np.uint64(first + size - 1)] -= passed
