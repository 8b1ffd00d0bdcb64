"""A referee's own deviations, integrated out contest by contest, as a rating system does.

Before each contest the deviation in a cell, which is a referee and an item, is Normal(m, v). The
contest then has about the Plackett-Luce probability of κ (score + m), with κ² = 1 / (1 + c v). Its
result moves m by `gain` times the slope, and lowers v. With that slope linearised, m is a linear
function of the scores.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel

ATTENUATION, PULL, SHARE, OFFSET, OFFSET_SLOPE = range(5)
"""The rows of a filter: κ; gain times curvature; the side's share of its contest's curvature; the
scores' constant part; and the slope of that in the deviations' variance."""


@kernel
def flattening(size: int) -> float:
    """c, for a contest of this size.

    It is that of the Plackett-Luce model nearest to Gumbel noise plus Normal(0, v), for scores of
    SD 1: within 0.03 of this, by simulation, for 2 to 26 sides and v from 0.5 to 3.
    """
    return 0.68 + 0.155 * math.log(size)


@kernel
def gains(
    variance: float,
    information: np.ndarray,
    cell: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give κ and the gain per side, and the last v per cell."""
    attenuation, gain = np.empty(len(cell)), np.empty(len(cell))
    left = np.full(cell.max() + 1, variance)
    for contest in order:
        first, end, mean = starts[contest], starts[contest + 1], 0.0
        for side in range(first, end):
            mean += left[cell[side]] / (end - first)
        kappa = 1 / math.sqrt(1 + flattening(end - first) * mean)
        for side in range(first, end):
            v, known = left[cell[side]], information[side]
            # No contest tells more than it would if all the other sides were known.
            attenuation[side], gain[side] = kappa, v * min(kappa, 1 / (kappa * (1 + v * known)))
            left[cell[side]] = v * (1 - gain[side] * kappa * known)
    return attenuation, gain, left


@borrowing
def run_filter(
    score: np.ndarray,
    push: np.ndarray,
    table: np.ndarray,
    cell: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    mean: np.ndarray,
) -> None:
    """Turn each side's score into κ (score + m), in place, and leave the last m in `mean`.

    `push` is the constant part of each side's update; if empty, the map is linear.
    """
    attenuation, pull, share = table[ATTENUATION], table[PULL], table[SHARE]
    for at in range(len(mean)):
        mean[at] = 0.0
    for contest in order:
        first, end, level = np.uint64(starts[contest]), np.uint64(starts[contest + 1]), 0.0
        for side in range(first, end):
            score[side] = attenuation[side] * (score[side] + mean[np.uint32(cell[side])])
            level += share[side] * score[side]
        for side in range(first, end):
            constant = push[side] if len(push) else 0.0
            mean[np.uint32(cell[side])] += constant - pull[side] * (score[side] - level)


@borrowing
def run_backwards(
    slope: np.ndarray,
    table: np.ndarray,
    cell: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    in_mean: np.ndarray,
) -> None:
    """The transpose of the linear `run_filter`, in place."""
    attenuation, pull, share = table[ATTENUATION], table[PULL], table[SHARE]
    for at in range(len(in_mean)):
        in_mean[at] = 0.0
    for back in range(len(order)):
        contest = order[len(order) - 1 - back]
        first, end, in_level = np.uint64(starts[contest]), np.uint64(starts[contest + 1]), 0.0
        for side in range(first, end):
            pulled = pull[side] * in_mean[np.uint32(cell[side])]
            slope[side] -= pulled
            in_level += pulled
        for side in range(first, end):
            slope[side] = attenuation[side] * (slope[side] + share[side] * in_level)
            in_mean[np.uint32(cell[side])] += slope[side]
