"""A referee's log-likelihood L(f) at any sharpness f, from its values at a few factors.

One pass over the contests gives L at eight factors, one in each lane of a vector. L is concave and
tends to a straight line, so in each direction L(f) / (1 + f) is close to a polynomial in
x = f / (1 + f), which is cheap at any node.
"""

import math

import numpy as np

from bayesrank.backend.kernel import kernel
from bayesrank.backend.simd import WIDTH, load, store
from bayesrank.numerics.elementary import exp

NODE, LOG_WEIGHT, DIRECTION, PASS, LANE, LANE_SIGN = range(6)
"""The rows of `nodes`. By node: log |f| in SDs, its log weight, the sign of f, and the pass that
serves it. Then, by lane of each pass: log |f| in SDs, and the sign. Eight nodes are the lanes."""

_LEAST_SPREAD = 0.15  # keeps apart the factors that are interpolated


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
            z, sign = nodes[LANE, each * WIDTH + lane], nodes[LANE_SIGN, each * WIDTH + lane]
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
