"""The Howard-Gail recursion for a long or weighted stratum, in time linear in its length.

Shifting a stratum's scores changes nothing, so they are tilted until independent wins, of
probability p = 1 - q each, are expected to total the m that were seen. The recursion then builds
the coefficients of ∏(q + p·z), of which only that of z^m is wanted. It is run on the values at
N points of the unit circle instead, and their mean, turned by z^-m, is the sum of the
coefficients m, m ± N, ... N is chosen so that all but the first are below rounding, and so are
the values at all but a few dozen of the points, however long the stratum.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.numerics.elementary import exp, log

type Pair = tuple[float, float]

MOST_NODES = 40
PADDING = 8
_NEGLIGIBLE = 36.0  # minus the log of a probability that is below rounding
_VERSINE, _SINE, _REAL, _IMAGINARY = range(4)


@borrowing
def long_stratum(
    score: np.ndarray, count: np.ndarray, wins: int, p: np.ndarray, nodes: np.ndarray
) -> tuple[float, int]:
    """Return the log-likelihood and the number of nodes. Fill in the tilted `p`, and `nodes`."""
    total = won = 0.0
    for meeting in range(len(score)):
        total += count[meeting]
        won += count[meeting] if meeting < wins else 0.0
    shift, excess, variance = _tilt(score, count, won, total, p)

    value = 0.0
    for meeting in range(len(score)):
        odds = score[meeting] - shift if meeting < wins else shift - score[meeting]
        value += count[meeting] * (min(odds, 0.0) + log(max(p[meeting], 1 - p[meeting])))
    if not np.isfinite(value + variance):
        return np.nan, 0

    # Bernstein's inequality bounds how far the total can stray.
    stray = _NEGLIGIBLE / 3 + math.sqrt(_NEGLIGIBLE**2 / 9 + 2 * _NEGLIGIBLE * variance)
    points = int(min(stray + abs(excess), max(won, total - won)) + 1) | 1
    n_nodes = _place_nodes(points, won, variance, nodes)
    _multiply(p[: len(score)], count, n_nodes, nodes)
    mass = 1.0
    for node in range(n_nodes):
        mass += nodes[_REAL, node]
    for node in range(n_nodes):
        nodes[_REAL, node] /= mass
        nodes[_IMAGINARY, node] /= mass
    return value - math.log(mass / points), n_nodes


@kernel
def long_workspace() -> np.ndarray:
    """Per node z = exp(iθ): 1 - cos θ, sin θ, and its complex weight."""
    return np.empty((4, MOST_NODES))


@borrowing
def long_probabilities(
    p: np.ndarray, length: int, nodes: np.ndarray, n_nodes: int, probability: np.ndarray
) -> None:
    """Fill in each meeting's win probability given the total: p + E[b], as in `long_swings`.

    Both arrays need room for `length` rounded up to `PADDING`. Four nodes share a division.
    """
    padded = -(-length // PADDING) * PADDING
    for meeting in range(padded):
        probability[meeting] = p[meeting] = p[meeting] if meeting < length else 0.0
    for node in range(0, n_nodes, 4):
        first, second = _terms(nodes, node), _terms(nodes, node + 1)
        third, fourth = _terms(nodes, node + 2), _terms(nodes, node + 3)
        for meeting in range(padded):
            spread, lean = p[meeting] * (1 - p[meeting]), 2 * p[meeting] - 1
            early = _plus(_fraction(first, spread, lean), _fraction(second, spread, lean))
            late = _plus(_fraction(third, spread, lean), _fraction(fourth, spread, lean))
            above, below = _plus(early, late)
            probability[meeting] += spread * above / below


@inlined
def _terms(nodes: np.ndarray, node: int) -> tuple[float, float, float]:
    versine = nodes[_VERSINE, node]
    return nodes[_REAL, node] * versine, nodes[_IMAGINARY, node] * nodes[_SINE, node], 2 * versine


@inlined
def _fraction(terms: tuple[float, float, float], spread: float, lean: float) -> Pair:
    return lean * terms[0] - terms[1], 1 - spread * terms[2]


@inlined
def _plus(one: Pair, other: Pair) -> Pair:
    """The sum of two fractions."""
    return one[0] * other[1] + other[0] * one[1], one[1] * other[1]


@borrowing
def long_swings(
    p: np.ndarray,
    probability: np.ndarray,
    count: np.ndarray,
    nodes: np.ndarray,
    own: np.ndarray,
    swing: np.ndarray,
) -> None:
    """Fill in the parts of the covariance of the wins, given their total.

    `swing` gets b = p·z / (q + p·z) - p at each node, real parts and then imaginary. With E the
    nodes' weighted mean, the covariance is diag(own) + E[b b'] - E[b] E[b]'.
    Both `own` and `swing` are multiplied by the meeting's count.
    """
    n_nodes = swing.shape[1] // 2
    versine, sine, real, imaginary = nodes[_VERSINE], nodes[_SINE], nodes[_REAL], nodes[_IMAGINARY]
    for meeting in range(len(p)):
        spread, lean = p[meeting] * (1 - p[meeting]), 2 * p[meeting] - 1
        times, square = count[meeting], 0.0
        for node in range(n_nodes):
            size = spread / (1 - 2 * spread * versine[node])
            x, y = size * lean * versine[node], size * sine[node]
            swing[meeting, node], swing[meeting, np.uint64(n_nodes + node)] = times * x, times * y
            square += real[node] * (x * x - y * y) - imaginary[node] * 2 * x * y
        own[meeting] = times * (spread - lean * (probability[meeting] - p[meeting]) - square)


@kernel
def add_node_covariance(
    nodes: np.ndarray, n_nodes: int, information: np.ndarray, sums: np.ndarray, touched: np.ndarray
) -> None:
    """Add E[s s'] - E[s] E[s]', where `sums` holds s = Σ b·d for the touched terms. Clear both."""
    columns, n_columns = np.empty(len(touched), np.int64), 0
    for column in range(len(touched)):
        columns[n_columns] = column
        n_columns += touched[column]
        touched[column] = False
    weighted, means = np.empty((n_columns, 2 * n_nodes)), np.zeros(n_columns)
    for a in range(n_columns):
        column = columns[a]
        for node in range(n_nodes):
            x, y = sums[column, node], sums[column, n_nodes + node]
            weighted[a, node] = nodes[_REAL, node] * x - nodes[_IMAGINARY, node] * y
            weighted[a, n_nodes + node] = -nodes[_REAL, node] * y - nodes[_IMAGINARY, node] * x
            means[a] += weighted[a, node]
        for b in range(a + 1):
            total = -means[a] * means[b]
            for node in range(2 * n_nodes):
                total += weighted[b, node] * sums[column, node]
            information[column, columns[b]] += total
        for node in range(2 * n_nodes):
            sums[column, node] = 0.0


@borrowing
def _tilt(
    score: np.ndarray, count: np.ndarray, won: float, total: float, p: np.ndarray
) -> tuple[float, float, float]:
    """Find a shift that leaves about `won` wins expected; give the excess and the variance."""
    low, high, shift = np.inf, -np.inf, 0.0
    for meeting in range(len(score)):
        low, high = min(low, score[meeting]), max(high, score[meeting])
        shift += count[meeting] * score[meeting] / total
    odds = math.log(won / (total - won))
    low, high, shift = low - odds, high - odds, shift - odds
    for attempt in range(2200):  # enough to bisect any span of floats
        excess, variance = -won, 0.0
        for meeting in range(len(score)):
            chance = 1 / (1 + exp(shift - score[meeting]))
            p[meeting] = chance
            excess += count[meeting] * chance
            variance += count[meeting] * chance * (1 - chance)
        if not abs(excess) > 0.25 + 0.5 * math.sqrt(variance):
            return shift, excess, variance
        low, high = (shift, high) if excess > 0 else (low, shift)
        shift += excess / variance
        if attempt > 8 or not low < shift < high:
            shift = low / 2 + high / 2
    return shift, np.nan, np.nan  # scores so large that floats cannot hold the shift


@borrowing
def _place_nodes(points: int, won: float, variance: float, nodes: np.ndarray) -> int:
    """Set out the points that matter in the upper half circle, each weighing 2·z^-won.

    The lower half mirrors them, and z = 1 has value 1. Idle nodes pad to a whole vector.
    """
    angle = math.pi / points
    turn = -2 * angle * (int(won) % points)
    half_step, step = (
        complex(math.cos(angle), math.sin(angle)),
        complex(math.cos(turn), math.sin(turn)),
    )
    half, weight, n_nodes = half_step, 2 * step, 0
    while n_nodes < points // 2 and 2 * half.imag**2 * variance < _NEGLIGIBLE + 1:
        nodes[_VERSINE, n_nodes], nodes[_SINE, n_nodes] = (
            2 * half.imag**2,
            2 * half.imag * half.real,
        )
        nodes[_REAL, n_nodes], nodes[_IMAGINARY, n_nodes] = weight.real, weight.imag
        half, weight, n_nodes = half * half_step, weight * step, n_nodes + 1
    while n_nodes % 8:
        for row in range(_IMAGINARY + 1):
            nodes[row, n_nodes] = 0.0
        n_nodes += 1
    return n_nodes


@borrowing
def _multiply(p: np.ndarray, count: np.ndarray, n_nodes: int, nodes: np.ndarray) -> None:
    """Multiply each node's weight by ∏(q + p·z)^count."""
    versine, sine, real, imaginary = nodes[_VERSINE], nodes[_SINE], nodes[_REAL], nodes[_IMAGINARY]
    # A loop over so few nodes needs four factors to pay for itself. A p of zero gives a 1.
    for at in range(0, len(p), 4):
        a = p[at] * (count[at] == 1)
        b = p[at + 1] * (count[at + 1] == 1) if at + 1 < len(p) else 0.0
        c = p[at + 2] * (count[at + 2] == 1) if at + 2 < len(p) else 0.0
        d = p[at + 3] * (count[at + 3] == 1) if at + 3 < len(p) else 0.0
        for node in range(n_nodes):
            fall, rise = versine[node], sine[node]
            early = _times((1 - a * fall, a * rise), (1 - b * fall, b * rise))
            late = _times((1 - c * fall, c * rise), (1 - d * fall, d * rise))
            real[node], imaginary[node] = _times((real[node], imaginary[node]), _times(early, late))
    weighted = False
    for meeting in range(len(p)):
        weighted |= count[meeting] != 1
    if weighted:
        _multiply_powers(p, count, n_nodes, nodes)


@borrowing
def _multiply_powers(p: np.ndarray, count: np.ndarray, n_nodes: int, nodes: np.ndarray) -> None:
    """The factors of the meetings that count more than once, in polar form."""
    for node in range(n_nodes):
        versine, sine, log_size, angle = nodes[_VERSINE, node], nodes[_SINE, node], 0.0, 0.0
        for meeting in range(len(p)):
            chance, times = p[meeting], count[meeting]
            if times != 1 and versine > 0:
                log_size += times / 2 * math.log1p(-2 * chance * (1 - chance) * versine)
                angle += times * math.atan2(chance * sine, 1 - chance * versine)
        weight, size = (nodes[_REAL, node], nodes[_IMAGINARY, node]), math.exp(log_size)
        power = size * math.cos(angle), size * math.sin(angle)
        nodes[_REAL, node], nodes[_IMAGINARY, node] = _times(weight, power)


@inlined
def _times(one: Pair, other: Pair) -> Pair:
    """The product of two complex numbers."""
    return one[0] * other[0] - one[1] * other[1], one[0] * other[1] + one[1] * other[0]
