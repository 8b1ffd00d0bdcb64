"""The integral over a referee's sharpness f, from their log-likelihood L(f) at eight factors.

The factors are 0, four Gauss-Hermite nodes of f, and three of -f. For a few picks those nodes give
the integral. Many picks need closer ones. But L is concave and tends to a straight line, so in each
direction L(f) / (1 + f) is close to a polynomial in x = f / (1 + f), which is cheap at any node.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from bayesrank.backend.kernel import kernel
from bayesrank.backend.simd import WIDTH, load, store
from bayesrank.numerics.elementary import exp

MOST_SD = 1.0
"""A larger SD of log sharpness counts as this; the factors would be too far apart."""

_FORWARD, _BACKWARD = hermegauss(4), hermegauss(3)
_Z = np.r_[0.0, _FORWARD[0], _BACKWARD[0]]
_SIGN = np.repeat([0.0, 1.0, -1.0], [1, 4, 3])

_FEW_PICKS = 8
_INFORMATION_PER_PICK = 0.5  # about log f; more than a pair can hold
_LOWEST = -5.0
_MOST_NODES = 512
_LEAST_SD = 1e-3  # keeps the factors apart; below it the weights hardly change


def sharpness_nodes(picks: float, sd: float) -> np.ndarray:
    """Nodes of a standard normal over their log weights: for f, and then as many for -f.

    They are close enough for a referee who makes so many picks, if log f has about this SD.
    """
    if picks <= _FEW_PICKS or sd == 0:
        rules = [
            np.pad(rule, [(0, 0), (0, WIDTH - len(rule[0]))]) for rule in (_FORWARD, _BACKWARD)
        ]
    else:  # the trapezoid rule errs by 2 exp(-2 π² (posterior SD / step)²)
        step = 1.4 / np.sqrt(1 + min(sd, MOST_SD) ** 2 * _INFORMATION_PER_PICK * picks)
        count = WIDTH * int(np.ceil(((_Z.max() - _LOWEST) / step + 1) / WIDTH))
        rules = [
            _trapezoid(known.max(), min(count, _MOST_NODES)) for known, _ in (_FORWARD, _BACKWARD)
        ]
    with np.errstate(divide="ignore"):
        return np.hstack([[node, np.log(weight / weight.sum())] for node, weight in rules])


def _trapezoid(highest: float, count: int) -> np.ndarray:
    """The upper tail is put on the last node: a sampler would exploit an extrapolation."""
    node, step = np.linspace(_LOWEST, highest, count, retstep=True)
    weight = step * np.exp(-(node**2) / 2) / np.sqrt(2 * np.pi)
    weight[-1] += 1 - weight.sum()
    return np.array([node, weight])


@kernel
def lane_factors(sharpness_sd: float) -> np.ndarray:
    """The eight factors, over their slopes in the SD."""
    factors = np.empty((2, WIDTH))
    for lane in range(WIDTH):
        factors[0, lane] = _SIGN[lane] * exp(sharpness_sd * _Z[lane])
        factors[1, lane] = factors[0, lane] * _Z[lane]
    return factors


@kernel
def interpolation(sharpness_sd: float, node: np.ndarray, directions: int) -> np.ndarray:
    """A row per node: Lagrange's weights on the lanes; their slopes in the SD; and the factor."""
    sd, per_direction = max(sharpness_sd, _LEAST_SD), len(node) // 2
    table, known = np.empty((directions * per_direction, 2 * WIDTH + 1)), lane_factors(sd)
    # By lane: 1 - x; its slope in the SD; and whether the lane serves the direction in hand.
    lanes, terms = np.empty((3, WIDTH)), np.empty((WIDTH, 3 * WIDTH))
    for lane in range(WIDTH):
        lanes[0, lane] = 1 / (1 + abs(known[0, lane]))
        lanes[1, lane] = -(lanes[0, lane] ** 2) * known[1, lane] * _SIGN[lane]
    for direction in range(directions):
        sign = 1.0 - 2 * direction
        for lane in range(WIDTH):
            lanes[2, lane] = _SIGN[lane] != -sign
        for other in range(WIDTH):
            for lane in range(WIDTH):
                is_apart = lane != other and lanes[2, lane] * lanes[2, other] > 0
                over = 1 / (lanes[0, lane] - lanes[0, other]) if is_apart else 0.0
                terms[other, lane], terms[other, 2 * WIDTH + lane] = over, lane == other
                terms[other, WIDTH + lane] = (lanes[1, other] - lanes[1, lane]) * over**2
        for at in range(direction * per_direction, (direction + 1) * per_direction):
            f = exp(sd * node[at])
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
            store(table, at, WIDTH, slope * (1.0 if sharpness_sd >= _LEAST_SD else 0.0))
            table[at, 2 * WIDTH] = sign * f
    return table
