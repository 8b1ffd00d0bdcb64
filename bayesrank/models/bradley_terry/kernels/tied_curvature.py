"""The information in tied blocks that have sides behind them.

In the members' margins over the rest it is a diagonal, less a covariance over the time at which
the first of the rest finishes. That covariance is taken along its sum alone, which keeps the
cost linear in the block's size and moves a standard error by well under 1%.
"""

import math

import numpy as np

from bayesrank.backend.kernel import kernel

_NEGLIGIBLE = 14.0  # in log height below the peak
_WIDEST_MARGIN = 200.0


@kernel
def block_factors(
    scores: np.ndarray,
    row: np.ndarray,
    share: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Factor each block's information as `(I - bend bend') diag(root)`, squared.

    Block k ends before side `ends[k]`, and its members are numbered from `offsets[k]`. Also gives
    how many picks each block makes from the rest.
    """
    root, bend, picks = np.empty(offsets[-1]), np.empty(offsets[-1]), np.empty(len(ends))
    for block in range(len(ends)):
        first, size = offsets[block], offsets[block + 1] - offsets[block]
        ratio, end = np.empty(size), ends[block]
        log_rest = scores[row[end]] - math.log(share[end])
        for member in range(size):
            margin = scores[row[end - size + member]] - log_rest
            ratio[member] = math.exp(min(max(margin, -_WIDEST_MARGIN), _WIDEST_MARGIN))
        slope, curve, covariance, variance = _moments(ratio)
        explained = 0.0
        for member in range(size):
            root[first + member] = math.sqrt(weight[block] * curve[member])
            bend[first + member] = covariance[member] / math.sqrt(variance * curve[member])
            explained += bend[first + member] ** 2
        shrink = math.sqrt(1 / (max(explained, 1.0) + math.sqrt(max(1 - explained, 0.0))))
        for member in range(size):
            bend[first + member] *= shrink
        picks[block] = weight[block] * slope
    return root, bend, picks


@kernel
def _moments(ratio: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Over that time: the mean total slope, mean curvatures, and covariances with the total."""
    size = len(ratio)
    step = min(0.5, 1 / math.sqrt(size + 1))
    log_time = math.log(size + 6 * math.sqrt(size + 1) + 10)
    slopes, sums, totals = np.empty(size), np.zeros((3, size)), np.zeros(3)
    peak = height = -np.inf
    # All the curvature of a member far above the rest comes from early, unlikely times.
    depth = _NEGLIGIBLE + min(math.log1p(ratio.max()), 30.0)
    while height >= peak - depth:
        time = math.exp(log_time)
        height, total = log_time - time, 0.0
        for member in range(size):
            x = time * ratio[member]
            done = -math.expm1(-x)
            slopes[member] = x * (1 - done) / done
            height += math.log(done)
            total += slopes[member]
        fade, mass = math.exp(min(peak - height, 0.0)), math.exp(min(height - peak, 0.0))
        for power in range(3):
            totals[power] = fade * totals[power] + mass * total**power
        for member in range(size):
            slope = slopes[member]
            curve = slope * (slope + time * ratio[member] - 1)
            sums[0, member] = fade * sums[0, member] + mass * curve
            sums[1, member] = fade * sums[1, member] + mass * slope
            sums[2, member] = fade * sums[2, member] + mass * slope * total
        peak, log_time = max(peak, height), log_time - step
    mean = totals[1] / totals[0]
    for member in range(size):
        sums[0, member] = max(sums[0, member] / totals[0], 1e-14)
        sums[2, member] = (sums[2, member] - sums[1, member] * mean) / totals[0]
    return mean, sums[0], sums[2], max(totals[2] / totals[0] - mean**2, 1e-14 * size**2)


@kernel
def block_contrasts(
    lead: np.ndarray,
    share: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    root: np.ndarray,
    bend: np.ndarray,
) -> np.ndarray:
    """From the sides' leads, the values whose squares add up to the blocks' information."""
    contrast = np.empty(len(root))
    for block in range(len(ends)):
        shift, above_rest, along = ends[block] - offsets[block + 1], 0.0, 0.0
        for member in range(offsets[block + 1] - 1, offsets[block] - 1, -1):
            contrast[member] = root[member] * (lead[member + shift] + above_rest)
            above_rest += share[member + shift] * lead[member + shift]
            along += bend[member] * contrast[member]
        for member in range(offsets[block], offsets[block + 1]):
            contrast[member] -= bend[member] * along
    return contrast


@kernel
def block_forces(
    contrast: np.ndarray,
    share: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    root: np.ndarray,
    bend: np.ndarray,
) -> np.ndarray:
    """The transpose of `block_contrasts`."""
    force = np.zeros(len(share))
    for block in range(len(ends)):
        shift, earlier, along = ends[block] - offsets[block + 1], 0.0, 0.0
        for member in range(offsets[block], offsets[block + 1]):
            along += bend[member] * contrast[member]
        for member in range(offsets[block], offsets[block + 1]):
            margin = root[member] * (contrast[member] - bend[member] * along)
            force[member + shift] = margin + share[member + shift] * earlier
            earlier += margin
    return force
