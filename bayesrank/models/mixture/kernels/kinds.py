"""The sum over a referee's kinds, camps and sharpness, from their log-likelihood by lane."""

import math

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import inlined, kernel
from bayesrank.backend.simd import WIDTH, Lanes, if_below, load, spread, store, total
from bayesrank.models.mixture.kernels.interpolation import (
    DIRECTION,
    LOG_WEIGHT,
    NODE,
    PASS,
    interpolation,
)
from bayesrank.numerics.elementary import exp, log

CAREFUL, SEMI, REVERSED, FORWARD, BACKWARD = range(5)
"""The kinds of referee; the last two copy the order shown, or its reverse."""
AS_SHOWN, AS_SHOWN_BACKWARD, UNIFORM = range(3)
"""The rows of `constants`: a referee's log-probability under each habit, and at random."""

_NEGLIGIBLE = -200.0  # a log-probability; products of much smaller ones are slow denormals


@kernel
def mix(
    logp: np.ndarray,
    constants: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    sharpness_sd: float,
    nodes: np.ndarray,
    factors: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Sum over kinds, camps and nodes. The last output is the slope in each lane of `logp`."""
    (camps, passes, n_referees, _), n_nodes = logp.shape, nodes.shape[1]
    is_on_lanes, stretch = n_nodes == WIDTH, factors.reshape(passes, 2 * WIDTH)
    weights = np.empty((0, 0)) if is_on_lanes else interpolation(sharpness_sd, nodes, factors)
    by_lane, factor = weights.T.copy(), np.empty((1, n_nodes))
    prior, joint = np.empty((camps, n_nodes)), np.empty((camps, n_nodes))
    for at in range(n_nodes):
        factor[0, at] = nodes[DIRECTION, at] * exp(sharpness_sd * nodes[NODE, at])
    for camp in range(camps):
        as_careful = math.log(share[CAREFUL] * taste_share[camp])
        as_reversed = math.log(share[REVERSED] * taste_share[camp])
        for at in range(n_nodes):
            of_kind = as_reversed if nodes[DIRECTION, at] < 0 else as_careful
            prior[camp, at] = of_kind + nodes[LOG_WEIGHT, at]
    semi, forward, backward = (
        math.log(share[SEMI]),
        math.log(share[FORWARD]),
        math.log(share[BACKWARD]),
    )

    whole, kinds, scalars = (
        np.empty(n_referees),
        np.empty((5, n_referees)),
        np.zeros((3, n_referees)),
    )
    tastes, loadings = np.empty((camps, n_referees)), np.empty((camps, n_referees))
    values = logp.reshape(camps * passes * n_referees, 2 * WIDTH)
    times, others = np.zeros((len(values), WIDTH)), np.full((2, WIDTH), -np.inf)
    for who in range(n_referees):
        others[0, 0] = semi + constants[UNIFORM, who]
        others[0, 1] = forward + constants[AS_SHOWN, who]
        others[0, 2] = backward + constants[AS_SHOWN_BACKWARD, who]
        highest = load(others, 0, 0)
        for camp in range(camps):
            for first in range(0, n_nodes, WIDTH):
                own = (camp * passes + int(nodes[PASS, first])) * n_referees + who
                value = load(prior, camp, first)
                if is_on_lanes:
                    value += load(values, own, 0)
                else:
                    for lane in range(WIDTH):
                        value += values[own, lane] * load(by_lane, lane, first)
                store(joint, camp, first, value)
                highest = if_below(highest, value, value, highest)
        store(others, 1, 0, highest)
        top = others[1, 0]
        for lane in range(1, WIDTH):
            top = max(top, others[1, lane])

        store(others, 1, 0, _chance(load(others, 0, 0) - top))
        ahead, back, by_spread = spread(0.0), spread(0.0), spread(0.0)
        for camp in range(camps):
            in_camp, loading = spread(0.0), spread(0.0)
            for first in range(0, n_nodes, WIDTH):
                value = load(joint, camp, first) - top
                if not is_on_lanes and total(if_below(value, _NEGLIGIBLE / 5, 0.0, 1.0)) == 0:
                    continue
                chance, direction = _chance(value), load(nodes, DIRECTION, first)
                in_camp, loading = in_camp + chance, loading + chance * load(factor, 0, first)
                ahead += if_below(direction, 0.0, 0.0, chance)
                back += if_below(direction, 0.0, chance, 0.0)
                each, slope = int(nodes[PASS, first]), chance
                own = (camp * passes + each) * n_referees + who
                if not is_on_lanes:
                    store(joint, camp, first, chance)
                    slope, moved = spread(0.0), spread(0.0)
                    for at in range(first, first + WIDTH):
                        slope += joint[camp, at] * load(weights, at, 0)
                        moved += joint[camp, at] * load(weights, at, WIDTH)
                    by_spread += moved * load(values, own, 0)
                store(times, own, 0, load(times, own, 0) + slope)
                by_spread += slope * load(stretch, each, WIDTH) * load(values, own, WIDTH)
            tastes[camp, who], loadings[camp, who] = total(in_camp), total(loading)

        careful, reverse = total(ahead), total(back)
        mass = careful + reverse + others[1, 0] + others[1, 1] + others[1, 2]
        whole[who], inverse = top + log(mass), 1 / mass
        kinds[CAREFUL, who], kinds[REVERSED, who] = careful * inverse, reverse * inverse
        kinds[SEMI, who] = others[1, 0] * inverse
        kinds[FORWARD, who], kinds[BACKWARD, who] = others[1, 1] * inverse, others[1, 2] * inverse
        scalars[0, who] = total(by_spread) * inverse
        for camp in range(camps):
            for each in range(passes):
                own = (camp * passes + each) * n_referees + who
                store(times, own, 0, load(times, own, 0) * inverse)
            tastes[camp, who] *= inverse
            loadings[camp, who] *= inverse
    return whole, kinds, tastes, loadings, scalars, times.reshape(camps, passes, n_referees, WIDTH)


@inlined
def _chance(logp: Lanes) -> Lanes:
    return if_below(logp, _NEGLIGIBLE, 0.0, simd.exp(logp))
