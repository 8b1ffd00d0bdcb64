"""Chances in coming contests. Scores are arrays of contests by sides by draws."""

import math

import numpy as np

from bayesrank.backend.kernel import inlined, kernel
from bayesrank.numerics.elementary import exp, log
from bayesrank.numerics.normal import PEAK_DENSITY, mills_ratio

_REACH = 5.5  # SDs either side of the leaders within which the winning performance lies
_LEAST_NODES = 4.0
_SMALL_FIELD = 30
_GOLDEN = (math.sqrt(5) - 1) / 2


@inlined
def _mixed(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def keyed_values(
    keys: np.ndarray, stream: int, numbers: np.ndarray, quantiles: np.ndarray
) -> np.ndarray:
    """Keys by numbers: random picks from 2**k quantiles, each set by its key, stream and number.

    Numbers 2m and 2m + 1 get opposite quantiles, which cancels much of the error of an average.
    """
    values = np.empty((len(keys), len(numbers)))
    mask = np.uint64(len(quantiles) - 1)
    for row in range(len(keys)):
        key = _mixed(keys[row] + np.uint64(stream))
        for column in range(len(numbers)):
            number = np.uint64(numbers[column])
            bits = _mixed(key + (number >> np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15))
            values[row, column] = quantiles[(bits & mask) ^ (mask * (number & np.uint64(1)))]
    return values


@inlined
def _cdf(t: float) -> tuple[float, float]:
    """Φ(t), and the density over it."""
    ratio = mills_ratio(abs(t))
    density = PEAK_DENSITY * exp(-0.5 * min(t * t, 1200.0))  # clear of slow subnormal numbers
    above = 1 - density * ratio
    return (density * ratio if t < 0 else above), (1.0 if t < 0 else density) / (
        ratio if t < 0 else above
    )


@kernel
def normal_cdf(t: np.ndarray) -> np.ndarray:
    """Φ of each value of a vector."""
    result = np.empty(len(t))
    for k in range(len(t)):
        result[k] = _cdf(t[k])[0]
    return result


@kernel
def gumbel_tail(t: np.ndarray) -> np.ndarray:
    """The chance that standard Gumbel noise is above each value of a vector."""
    result = np.empty(len(t))
    for k in range(len(t)):
        rate = exp(min(-t[k], 5.0))
        result[k] = rate * (1 - rate / 2) if rate < 1e-5 else 1 - exp(-rate)
    return result


@kernel
def bars(performance: np.ndarray, top: int) -> np.ndarray:
    """What each side must beat for one of the first places: its rivals' `top`-th best."""
    n_contests, size, n_draws = performance.shape
    bar, best, passed = np.empty(performance.shape), np.empty((top + 1, n_draws)), np.empty(n_draws)
    for contest in range(n_contests):
        best[:] = -np.inf
        for i in range(size):
            for d in range(n_draws):
                passed[d] = performance[contest, i, d]
            for place in range(min(i, top) + 1):
                for d in range(n_draws):
                    held, new = best[place, d], passed[d]
                    best[place, d], passed[d] = max(held, new), min(held, new)
        for i in range(size):
            for d in range(n_draws):
                last_in, first_out = best[top - 1, d], best[top, d]
                bar[contest, i, d] = first_out if performance[contest, i, d] >= last_in else last_in
    return bar


@kernel
def places(performance: np.ndarray) -> np.ndarray:
    """Each side's place from 0, by counting who is ahead; of equals, the first listed is."""
    n_contests, size, n_draws = performance.shape
    place = np.zeros(performance.shape, np.int64)
    for contest in range(n_contests):
        for i in range(size):
            for j in range(i):
                one, other = performance[contest, i], performance[contest, j]
                own, theirs = place[contest, i], place[contest, j]
                for d in range(n_draws):
                    is_ahead = one[d] > other[d]
                    own[d] += not is_ahead
                    theirs[d] += is_ahead
    return place


@kernel
def gumbel_beats(mean: np.ndarray, draw_weight: np.ndarray) -> np.ndarray:
    """Per contest, the mean chance that each side beats each other, with Davidson's draws."""
    n_contests, size, n_draws = mean.shape
    beats = np.zeros((n_contests, size, size))
    for contest in range(n_contests):
        for i in range(size):
            for j in range(i):
                one, other = mean[contest, i], mean[contest, j]
                ahead = behind = 0.0
                for d in range(n_draws):
                    root = exp(min(max(0.5 * (one[d] - other[d]), -300.0), 300.0))
                    share = 1 / (root * (root + draw_weight[d]) + 1)
                    ahead += root * root * share
                    behind += share
                beats[contest, i, j], beats[contest, j, i] = ahead / n_draws, behind / n_draws
    return beats


@kernel
def normal_beats(mean: np.ndarray, sd: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Per contest, the mean chance that each side beats each other by more than the margin."""
    n_contests, size, n_draws = mean.shape
    beats = np.zeros((n_contests, size, size))
    has_margin = margin[0] > 0
    for contest in range(n_contests):
        for i in range(size):
            for j in range(size):
                if i == j:
                    continue
                # Without draws a pair's chances sum to 1; the smaller is the one to keep precise.
                if j < i and not has_margin and beats[contest, j, i] < 0.999:
                    beats[contest, i, j] = 1 - beats[contest, j, i]
                    continue
                one, other = mean[contest, i], mean[contest, j]
                one_sd, other_sd = sd[contest, i], sd[contest, j]
                total = 0.0
                for d in range(n_draws):
                    spread = math.sqrt(one_sd[d] * one_sd[d] + other_sd[d] * other_sd[d])
                    total += _cdf((one[d] - other[d] - margin[d]) / spread)[0]
                beats[contest, i, j] = total / n_draws
    return beats


@kernel
def normal_wins(
    mean: np.ndarray,
    sd: np.ndarray,
    numbers: np.ndarray,
    step: float,
    breadth: float,
    most_nodes: int,
) -> np.ndarray:
    """Per contest, each side's mean chance of the best performance, by the trapezoid rule.

    Where the best performance is likeliest, nodes lie about `step` times the least SD apart; past
    `breadth` times its spread, they thin out. Each draw shifts them by its own fraction of a step,
    so the rule's error averages to nothing, and many draws can do with few nodes.
    """
    n_contests, size, n_draws = mean.shape
    wins = np.zeros((n_contests, size))
    t, width, all_below = np.empty(n_draws), np.empty(n_draws), np.empty(n_draws)
    x, gap, least = np.empty(n_draws), np.empty(n_draws), np.empty(n_draws)
    hazard, inverse = np.empty((size, n_draws)), np.empty((size, n_draws))
    for contest in range(n_contests):
        centre, spread = mean[contest], sd[contest]
        for d in range(n_draws):
            least[d] = np.inf
        for i in range(size):
            for d in range(n_draws):
                least[d] = min(least[d], spread[i, d])
                inverse[i, d] = 1 / spread[i, d]
        peak, scale = _best_performance(centre, spread, inverse)
        low, high = _highest(centre, spread, -_REACH), _highest(centre, spread, _REACH)
        # Nodes are even in x, within (-1, 1); the performance is peak + scale * x / sqrt(1 - x²).
        needed = 0.0
        for d in range(n_draws):
            scale[d] *= breadth
            x[d] = _squashed((high[d] - peak[d]) / scale[d])
            gap[d] = x[d] - _squashed((low[d] - peak[d]) / scale[d])
            needed += gap[d] * scale[d] / least[d]
        n_nodes = int(min(max(needed / (n_draws * step) + 1, _LEAST_NODES), most_nodes))
        for d in range(n_draws):
            turns = numbers[d] * _GOLDEN + 0.5
            gap[d] /= n_nodes
            x[d] -= gap[d] * (turns - np.floor(turns))
        for _ in range(n_nodes):
            for d in range(n_draws):
                stretch = 1 / math.sqrt(max(1 - x[d] * x[d], 1e-16))
                t[d] = peak[d] + scale[d] * x[d] * stretch
                width[d], all_below[d] = gap[d] * scale[d] * stretch * stretch * stretch, 1.0
                x[d] -= gap[d]
            for i in range(size):
                for d in range(n_draws):
                    below, slope = _cdf((t[d] - centre[i, d]) * inverse[i, d])
                    hazard[i, d] = slope * inverse[i, d]
                    all_below[d] = all_below[d] * below if all_below[d] > 1e-40 else 0.0
            for i in range(size):
                total = 0.0
                for d in range(n_draws):
                    total += hazard[i, d] * all_below[d] * width[d]
                wins[contest, i] += total / n_draws
            left = 0.0
            for d in range(n_draws):
                left += all_below[d]
            if left < 1e-12:
                break
    return wins


@inlined
def _squashed(distance: float) -> float:
    return distance / math.sqrt(1 + distance * distance)


@kernel
def _highest(mean: np.ndarray, sd: np.ndarray, reach: float) -> np.ndarray:
    """Per draw, the best of the performances that are `reach` SDs above their means."""
    highest = np.full(mean.shape[1], -np.inf)
    for i in range(len(mean)):
        for d in range(len(highest)):
            highest[d] = max(highest[d], mean[i, d] + reach * sd[i, d])
    return highest


@kernel
def _best_performance(
    mean: np.ndarray, sd: np.ndarray, inverse: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per draw, roughly the best performance's median and spread, as if it were Gumbel."""
    size, n_draws = mean.shape
    peak, scale, beyond = _highest(mean, sd, 1.0), np.empty(n_draws), np.empty(n_draws)
    for _ in range(1 if size <= _SMALL_FIELD else 2):  # Newton's steps
        for d in range(n_draws):
            beyond[d] = scale[d] = 1e-300
        for i in range(size):
            for d in range(n_draws):
                tail, slope = _cdf((mean[i, d] - peak[d]) * inverse[i, d])
                beyond[d] += tail
                scale[d] += tail * slope * inverse[i, d]
        for d in range(n_draws):
            scale[d] = beyond[d] / scale[d]
            peak[d] += scale[d] * (log(beyond[d]) + 0.2)
    return peak, scale
