"""The sum over a referee's kinds, camps and sharpness, from their log-likelihood by lane."""

import math

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import WIDTH, Lanes, highest, if_below, load, spread, store, total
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

_WITHOUT_SCORES = (SEMI, UNIFORM), (FORWARD, AS_SHOWN), (BACKWARD, AS_SHOWN_BACKWARD)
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
    weights = np.empty((0, 0)) if n_nodes == WIDTH else interpolation(sharpness_sd, nodes, factors)
    factor, prior = np.empty((1, n_nodes)), np.empty((camps, n_nodes))
    for at in range(n_nodes):
        factor[0, at] = nodes[DIRECTION, at] * exp(sharpness_sd * nodes[NODE, at])
    for camp in range(camps):
        as_careful = math.log(share[CAREFUL] * taste_share[camp])
        as_reversed = math.log(share[REVERSED] * taste_share[camp])
        for at in range(n_nodes):
            of_kind = as_reversed if nodes[DIRECTION, at] < 0 else as_careful
            prior[camp, at] = of_kind + nodes[LOG_WEIGHT, at]
    kinds, top = np.empty((5, n_referees)), np.full(n_referees, -np.inf)
    for kind, row in _WITHOUT_SCORES:
        log_share = math.log(share[kind])
        for who in range(n_referees):
            kinds[kind, who] = log_share + constants[row, who]
            top[who] = max(top[who], kinds[kind, who])

    values = logp.reshape(camps * passes * n_referees, 2 * WIDTH)
    joint = np.empty((camps * n_referees, n_nodes))
    _joint(values, prior, nodes, weights.T.copy(), joint, top)

    scalars, inverse = np.zeros((3, n_referees)), np.empty(n_referees)
    tastes, loadings = np.empty((camps, n_referees)), np.empty((camps, n_referees))
    times, stretch = np.zeros((len(values), WIDTH)), factors.reshape(passes, 2 * WIDTH)
    _sum_nodes(
        values, joint, top, nodes, weights, factor, stretch,
        kinds, tastes, loadings, scalars[0], times,
    )  # fmt: skip
    _normalise(top, kinds, tastes, loadings, scalars[0], times, inverse)
    return top, kinds, tastes, loadings, scalars, times.reshape(camps, passes, n_referees, WIDTH)


@borrowing
def _joint(
    values: np.ndarray,
    prior: np.ndarray,
    nodes: np.ndarray,
    by_lane: np.ndarray,
    joint: np.ndarray,
    top: np.ndarray,
) -> None:
    """The log of prior times likelihood, by camp, referee and node; `top` keeps the highest."""
    n_referees, passes = len(top), len(values) // len(joint)
    for camp in range(len(prior)):
        for first in range(0, nodes.shape[1], WIDTH):
            begin = (camp * passes + int(nodes[PASS, first])) * n_referees
            for who in range(n_referees):
                value = load(prior, camp, first)
                if len(by_lane):
                    for lane in range(WIDTH):
                        value += values[np.uint64(begin + who), lane] * load(by_lane, lane, first)
                else:
                    value += load(values, begin + who, 0)
                store(joint, camp * n_referees + who, first, value)
                top[who] = max(top[who], highest(value))


@borrowing
def _sum_nodes(
    values: np.ndarray,
    joint: np.ndarray,
    top: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    factor: np.ndarray,
    stretch: np.ndarray,
    kinds: np.ndarray,
    tastes: np.ndarray,
    loadings: np.ndarray,
    by_spread: np.ndarray,
    times: np.ndarray,
) -> None:
    """Fill the last five with sums of exp(joint - top), which `_normalise` makes averages."""
    n_referees, passes, is_interpolated = len(top), len(stretch), len(weights) > 0
    for who in range(n_referees):
        ahead, back, moving = spread(0.0), spread(0.0), spread(0.0)
        for camp in range(len(tastes)):
            in_camp, loading, here = spread(0.0), spread(0.0), camp * n_referees + who
            for first in range(0, nodes.shape[1], WIDTH):
                value = load(joint, here, first) - top[who]
                if is_interpolated and highest(value) < _NEGLIGIBLE / 5:
                    continue
                chance, direction = _chance(value), load(nodes, DIRECTION, first)
                in_camp, loading = in_camp + chance, loading + chance * load(factor, 0, first)
                ahead += if_below(direction, 0.0, 0.0, chance)
                back += if_below(direction, 0.0, chance, 0.0)
                each, slope = int(nodes[PASS, first]), chance
                own = (camp * passes + each) * n_referees + who
                if is_interpolated:
                    store(joint, here, first, chance)
                    slope, moved = spread(0.0), spread(0.0)
                    for at in range(first, first + WIDTH):
                        part = joint[np.uint64(here), np.uint64(at)]
                        slope += part * load(weights, at, 0)
                        moved += part * load(weights, at, WIDTH)
                    moving += moved * load(values, own, 0)
                store(times, own, 0, load(times, own, 0) + slope)
                moving += slope * load(stretch, each, WIDTH) * load(values, own, WIDTH)
            tastes[camp, who], loadings[camp, who] = total(in_camp), total(loading)
        kinds[CAREFUL, who], kinds[REVERSED, who] = total(ahead), total(back)
        by_spread[who] = total(moving)


@borrowing
def _normalise(
    top: np.ndarray,
    kinds: np.ndarray,
    tastes: np.ndarray,
    loadings: np.ndarray,
    by_spread: np.ndarray,
    times: np.ndarray,
    inverse: np.ndarray,
) -> None:
    """Add the kinds that need no scores, and divide by the whole. `top` becomes its logarithm."""
    n_referees = len(top)
    for kind, _ in _WITHOUT_SCORES:
        for who in range(n_referees):
            value = kinds[kind, who] - top[who]
            kinds[kind, who] = exp(max(value, _NEGLIGIBLE)) * (value > _NEGLIGIBLE)
    for who in range(n_referees):
        mass = kinds[0, who] + kinds[1, who] + kinds[2, who] + kinds[3, who] + kinds[4, who]
        top[who], inverse[who] = top[who] + log(mass), 1 / mass
    for who in range(n_referees):
        by_spread[who] *= inverse[who]
    for table in (kinds, tastes, loadings):
        for row in range(len(table)):
            for who in range(n_referees):
                table[row, who] *= inverse[who]
    for begin in range(0, len(times), n_referees):
        for who in range(n_referees):
            store(times, begin + who, 0, load(times, begin + who, 0) * inverse[who])


@inlined
def _chance(logp: Lanes) -> Lanes:
    return if_below(logp, _NEGLIGIBLE, 0.0, simd.exp(logp))
