"""The Plackett-Luce probability that a block, in any inner order, comes before the rest.

With r_i a member's worth over the rest's, it is the integral of exp(-t) ∏(1 - exp(-t r_i)).
In log t the integrand is smooth and log-concave, so the trapezoid rule converges geometrically.
"""

import math

import numpy as np

from bayesrank.kernels.compiling import inlined, kernel
from bayesrank.kernels.elementary import exp, log

_LOG_RATIO_LIMIT = 200.0  # past it the probability is constant, or proportional to the ratio
_NODES = 32  # taken at a time
_NEGLIGIBLE = 27.0  # the integrand's fall from its peak, in logs, at which to stop
_SERIES = tuple((-1) ** power / math.factorial(power + 1) for power in range(6, -1, -1))


@kernel
def tied_block(log_ratio: np.ndarray, size: int) -> float:
    """Give the log-probability, and overwrite the first `size` log ratios with its slopes."""
    clipped = 0.0
    for member in range(size):
        clipped += min(log_ratio[member] + _LOG_RATIO_LIMIT, 0.0)
        log_ratio[member] = exp(min(max(log_ratio[member], -_LOG_RATIO_LIMIT), _LOG_RATIO_LIMIT))
    return clipped + (_two(log_ratio) if size == 2 else _integrate(log_ratio, size))


@kernel
def _two(ratio: np.ndarray) -> float:
    a, b = ratio[0], ratio[1]
    both = 1 / ((1 + a + b) * (2 + a + b))
    ratio[0], ratio[1] = 1 / (1 + a) - a * both, 1 / (1 + b) - b * both
    return log(a / (1 + a) * (b / (1 + b)) * (1 + 1 / (1 + a + b)))


@kernel
def _integrate(ratio: np.ndarray, size: int) -> float:
    spread = math.sqrt(size + 1)
    step = min(0.28, 0.62 / spread)
    log_time = log(size + 8 * spread + 22)
    work = np.empty((size + 2, _NODES))
    time, height, sums = work[size], work[size + 1], np.zeros(size)
    peak, mass = -np.inf, 0.0
    while True:
        for node in range(_NODES):
            time[node] = exp(log_time - node * step)
            height[node] = log_time - node * step - time[node]
        for member in range(size):
            slopes, member_ratio = work[member], ratio[member]
            for node in range(_NODES):
                log_done, slopes[node] = _finished_by(time[node] * member_ratio)
                height[node] += log_done
        earlier_peak = peak
        for node in range(_NODES):
            peak = max(peak, height[node])
        finished = not height[_NODES - 1] > peak - _NEGLIGIBLE  # a NaN ends it too
        rescale = exp(earlier_peak - peak)
        mass *= rescale
        for node in range(_NODES):
            height[node] = exp(height[node] - peak)
            mass += height[node]
        for member in range(size):
            added = 0.0
            for node in range(_NODES):
                added += height[node] * work[member, node]
            sums[member] = sums[member] * rescale + added
        if finished:
            break
        log_time -= _NODES * step
    for member in range(size):
        ratio[member] = sums[member] / mass
    return peak + log(mass * step)


@inlined
def _finished_by(x: float) -> tuple[float, float]:
    """log(1 - exp(-x)), and its slope in log x."""
    waiting = exp(-x)
    series = 0.0
    for coefficient in _SERIES:
        series = series * min(x, 1.0) + coefficient
    done = x * series if x < 0.03 else 1 - waiting
    return log(done), x * waiting / done
