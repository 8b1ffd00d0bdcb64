"""The Plackett-Luce probability that a block, in any inner order, comes before the rest.

With r_i a member's worth over the rest's, a small block's is a sum over its orders, taken subset by
subset. A large block's is the integral of exp(-t) ∏(1 - exp(-t r_i)). In log t that integrand is
smooth and log-concave, so the trapezoid rule converges geometrically.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.numerics.elementary import exp, log

LANES = 32  # blocks, or nodes, taken at a time
LARGEST_SMALL = 5
LOG_RATIO_LIMIT = 100.0  # past it the probability is constant, or proportional to the ratio

_NEGLIGIBLE = 27.0  # the integrand's fall from its peak, in logs, at which to stop
_SERIES = tuple((-1) ** power / math.factorial(power + 1) for power in range(6, -1, -1))


@borrowing
def small_blocks(
    ratio: np.ndarray, size: int, n: int, work: np.ndarray, logp: np.ndarray, slope: np.ndarray
) -> None:
    """Fill in the log-probabilities of `n` blocks of one size, and the slopes in each log ratio.

    `ratio` and `slope` are members by blocks, and `work` is 3 by subsets by blocks. For a subset S
    still to finish, `onward` is its probability over ∏ r/(1 + r), which lies from 1 to |S|!.
    """
    inverse, onward, adjoint, whole = work[0], work[1], work[2], 2**size - 1
    for k in range(n):
        inverse[0, k] = onward[0, k] = logp[k] = 1.0
    for member in range(size):
        for earlier in range(2**member):
            for k in range(n):
                inverse[2**member + earlier, k] = inverse[earlier, k] + ratio[member, k]
        for k in range(n):
            logp[k] *= ratio[member, k] / (1 + ratio[member, k])
            slope[member, k] = 1.0
    for subset in range(1, whole + 1):
        for k in range(n):
            inverse[subset, k] = 1 / inverse[subset, k]
            onward[subset, k] = adjoint[subset, k] = 0.0
        for member in range(size):
            after = np.uint64(subset ^ (1 << member))
            for k in range(n if subset >> member & 1 else 0):
                onward[subset, k] += (1 + ratio[member, k]) * inverse[subset, k] * onward[after, k]
    for k in range(n):
        logp[k] = log(logp[k] * onward[whole, k])
        adjoint[whole, k] = 1 / onward[whole, k]
    for subset in range(whole, 0, -1):
        for member in range(size):
            after = np.uint64(subset ^ (1 << member))
            for k in range(n if subset >> member & 1 else 0):
                passed = adjoint[subset, k] * inverse[subset, k]
                adjoint[after, k] += passed * (1 + ratio[member, k])
                slope[member, k] -= passed * onward[subset, k] * ratio[member, k]


@borrowing
def large_block(ratio: np.ndarray, work: np.ndarray, slope: np.ndarray) -> float:
    """Give one block's log-probability, and fill in its slopes in each log ratio.

    `work` needs three more rows than there are members, each `LANES` long.
    """
    size = len(ratio)
    spread = math.sqrt(size + 1)
    step = min(0.28, 0.62 / spread)
    log_time = log(size + 8 * spread + 22)
    time, height, product = work[size], work[size + 1], work[size + 2]
    peak, mass = -np.inf, 0.0
    for member in range(size):
        slope[member] = 0.0
    while True:
        for node in range(LANES):
            time[node] = exp(log_time - node * step)
            height[node], product[node] = log_time - node * step - time[node], 1.0
        for member in range(size):
            slopes, member_ratio = work[member], ratio[member]
            for node in range(LANES):
                done, slopes[node] = _finished_by(time[node] * member_ratio)
                product[node] *= done
            if member % 4 == 3 or member == size - 1:  # so few factors cannot underflow
                for node in range(LANES):
                    height[node] += log(product[node])
                    product[node] = 1.0
        earlier_peak = peak
        for node in range(LANES):
            peak = max(peak, height[node])
        finished = not height[LANES - 1] > peak - _NEGLIGIBLE  # a NaN ends it too
        rescale = exp(earlier_peak - peak)
        mass *= rescale
        for node in range(LANES):
            height[node] = exp(height[node] - peak)
            mass += height[node]
        for member in range(size):
            added = 0.0
            for node in range(LANES):
                added += height[node] * work[member, node]
            slope[member] = slope[member] * rescale + added
        if finished:
            break
        log_time -= LANES * step
    for member in range(size):
        slope[member] /= mass
    return peak + log(mass * step)


@inlined
def _finished_by(x: float) -> tuple[float, float]:
    """1 - exp(-x), and the slope of its log in log x."""
    waiting = exp(-min(x, 200.0))
    series = 0.0
    for coefficient in _SERIES:
        series = series * min(x, 1.0) + coefficient
    done = x * series if x < 0.03 else 1 - waiting
    return done, min(x, 200.0) * waiting / done
