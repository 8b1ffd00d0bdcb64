"""The integral over a referee's sharpness f, from their log-likelihood L(f) at a few factors.

One pass over the contests gives L at eight factors, one in each lane of a vector: 0, four
Gauss-Hermite nodes of f, and three of -f. For a few picks those nodes give the integral. More picks
need closer ones. But L is concave and tends to a straight line, so in each direction L(f) / (1 + f)
is close to a polynomial in x = f / (1 + f), which is cheap at any node. Its error grows with the
picks, and a sampler seeks out any error in its favour. So with many picks each direction has a
pass to itself, at 0 and seven factors.
"""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from bayesrank.backend.kernel import kernel
from bayesrank.backend.simd import WIDTH, load, store
from bayesrank.numerics.elementary import exp

MOST_SD = 1.0
"""A larger SD of log sharpness counts as this; the factors would be too far apart."""

NODE, LOG_WEIGHT, DIRECTION, PASS = range(4)
"""The rows of `sharpness_nodes`."""

_FORWARD, _BACKWARD = hermegauss(4), hermegauss(3)
_SEVEN = np.array([-2.4, -1.5, -0.7, 0.0, 0.7, 1.5, 2.6])
# By lane, for the only pass and then for each of two: log |f| in SDs, and the sign of f.
_Z = np.array([np.r_[0.0, _FORWARD[0], _BACKWARD[0]], np.r_[0.0, _SEVEN], np.r_[0.0, _SEVEN]])
_SIGN = np.array([np.repeat([0.0, 1.0, -1.0], n) for n in ([1, 4, 3], [1, 7, 0], [1, 0, 7])])

_FEW_PICKS, _MANY_PICKS = 8, 128
_INFORMATION_PER_PICK = 0.5  # about log f; more than a pair can hold
_LOWEST = -5.0
_MOST_NODES = 512
_LEAST_SPREAD = 0.15  # keeps apart the factors that are interpolated


def sharpness_nodes(picks: float, sd: float) -> np.ndarray:
    """Nodes of a standard normal: for f, and then for -f. If eight, they are the lanes' own.

    They are close enough for a referee who makes so many picks, if log f has about this SD.
    """
    has_two_passes = sd > 0 and picks > _MANY_PICKS
    if picks <= _FEW_PICKS or sd == 0:
        rules = [np.pad(_FORWARD, [(0, 0), (1, 0)]), np.array(_BACKWARD)]
    else:  # the trapezoid rule errs by 2 exp(-2 π² (posterior SD / step)²)
        tops = [_SEVEN[-1]] * 2 if has_two_passes else [_FORWARD[0][-1], _BACKWARD[0][-1]]
        step = 1.4 / np.sqrt(1 + min(sd, MOST_SD) ** 2 * _INFORMATION_PER_PICK * picks)
        count = WIDTH * int(np.ceil(((tops[0] - _LOWEST) / step + 1) / WIDTH))
        rules = [_trapezoid(top, min(count, _MOST_NODES)) for top in tops]
    node, weight = np.hstack([[node, weight / weight.sum()] for node, weight in rules])
    direction = np.repeat([1.0, -1.0], [rule.shape[1] for rule in rules])
    with np.errstate(divide="ignore"):
        return np.array([node, np.log(weight), direction, has_two_passes & (direction < 0)])


def _trapezoid(highest: float, count: int) -> np.ndarray:
    """The upper tail is put on the last node: a sampler would exploit an extrapolation."""
    node, step = np.linspace(_LOWEST, highest, count, retstep=True)
    weight = step * np.exp(-(node**2) / 2) / np.sqrt(2 * np.pi)
    weight[-1] += 1 - weight.sum()
    return np.array([node, weight])


@kernel
def lane_factors(sharpness_sd: float, nodes: np.ndarray) -> np.ndarray:
    """By pass: the eight factors, over their slopes in the SD."""
    passes, spread, slope = int(nodes[PASS, -1]) + 1, sharpness_sd, 1.0
    if nodes.shape[1] > WIDTH:
        spread = math.hypot(sharpness_sd, _LEAST_SPREAD)
        slope = sharpness_sd / spread
    factors = np.empty((passes, 2, WIDTH))
    for each in range(passes):
        for lane in range(WIDTH):
            z, sign = _Z[passes - 1 + each, lane], _SIGN[passes - 1 + each, lane]
            factors[each, 0, lane] = sign * exp(spread * z)
            factors[each, 1, lane] = factors[each, 0, lane] * z * slope
    return factors


@kernel
def interpolation(sharpness_sd: float, nodes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """A row per node: Lagrange's weights on its pass's lanes, and then their slopes in the SD."""
    node, per_direction = nodes[NODE], nodes.shape[1] // 2
    table = np.empty((len(node), 2 * WIDTH))
    # By lane: 1 - x; its slope in the SD; and whether the lane serves the direction in hand.
    lanes, terms = np.empty((3, WIDTH)), np.empty((WIDTH, 3 * WIDTH))
    for first in (0, per_direction):
        sign, known = nodes[DIRECTION, first], factors[int(nodes[PASS, first])]
        for lane in range(WIDTH):
            lanes[0, lane] = 1 / (1 + abs(known[0, lane]))
            lanes[1, lane] = -(lanes[0, lane] ** 2) * known[1, lane] * sign
            lanes[2, lane] = known[0, lane] * sign >= 0
        for other in range(WIDTH):
            for lane in range(WIDTH):
                is_apart = lane != other and lanes[2, lane] * lanes[2, other] > 0
                over = 1 / (lanes[0, lane] - lanes[0, other]) if is_apart else 0.0
                terms[other, lane], terms[other, 2 * WIDTH + lane] = over, lane == other
                terms[other, WIDTH + lane] = (lanes[1, other] - lanes[1, lane]) * over**2
        for at in range(first, first + per_direction):
            f = exp(sharpness_sd * node[at])
            rest, serves = 1 / (1 + f), load(lanes, 2, 0)
            weight = serves * (1 + f) * load(lanes, 0, 0)
            slope = serves * (f * node[at] * load(lanes, 0, 0) + (1 + f) * load(lanes, 1, 0))
            for other in range(WIDTH):
                if lanes[2, other]:
                    gap, over = rest - lanes[0, other], load(terms, other, 0)
                    moves = -(rest**2) * f * node[at] - lanes[1, other]
                    term = gap * over + load(terms, other, 2 * WIDTH)
                    slope = slope * term + weight * (moves * over + gap * load(terms, other, WIDTH))
                    weight *= term
            store(table, at, 0, weight)
            store(table, at, WIDTH, slope)
    return table
