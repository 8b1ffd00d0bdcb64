"""The log-probability of each referee's contests, with their class, taste and sharpness summed out.

The careful rank by Plackett-Luce with the scores multiplied by a positive factor, the reversed by a
negative one, and those who rank at random by zero. What habit gives needs no scores.
People differ much in how readily they call a draw, so a draw is no evidence of any class.
"""

import math

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import WIDTH, Lanes, if_below, load, spread, store, total
from bayesrank.models.mixture.kernels.filtering import (
    OFFSET,
    OFFSET_SLOPE,
    run_backwards,
    run_filter,
)
from bayesrank.models.mixture.kernels.scaled_contests import mixed_slopes, room_for, scaled_logp
from bayesrank.models.mixture.kernels.sharpness import interpolation, lane_factors
from bayesrank.numerics.elementary import exp, log

CAREFUL, SEMI, REVERSED, FORWARD, BACKWARD = range(5)
"""The kinds of referee; the last two copy the order shown, or its reverse."""
AS_SHOWN, AS_SHOWN_BACKWARD, UNIFORM = range(3)
"""The rows of `constants`: a referee's log-probability under each habit, and at random."""

_NEGLIGIBLE = -200.0  # a log-probability; products of much smaller ones are slow denormals


@kernel
def mixture(
    scores: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    sharpness_sd: float,
    log_draw: float,
    personal_sd: float,
    nodes: np.ndarray,
    constants: np.ndarray,
    table: np.ndarray,
    cell: np.ndarray,
    order: np.ndarray,
    referee: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Give the log-probability of one copy of each referee, and what its gradient is made of.

    `scores` is tastes by rows, and `share` has a value for each kind of referee. `table`, `cell`
    and `order` are the filter for personal deviations, or empty. The outputs are an `Evaluation`.
    """
    camps, n_referees, factors = len(scores), constants.shape[1], lane_factors(sharpness_sd)
    is_personal = len(cell) > 0
    offset, mean = np.empty(len(cell)), np.empty(cell.max() + 1 if is_personal else 0)
    for side in range(len(cell)):
        offset[side] = table[OFFSET, side] + personal_sd**2 * table[OFFSET_SLOPE, side]
    n_pairs, largest = 0, 2
    for contest in range(len(weight)):
        size = starts[np.uint64(contest + 1)] - starts[contest]
        n_pairs, largest = n_pairs + (size == 2), max(largest, size)
    logp, slopes = (
        np.zeros((camps, n_referees, 2 * WIDTH)),
        np.empty((camps, len(row) - n_pairs, WIDTH)),
    )
    per_side, room = np.empty(len(row)), room_for(largest)
    for camp in range(camps):
        for side in range(len(row)):
            per_side[side] = scores[camp, np.uint32(row[side])]
        if is_personal:
            run_filter(per_side, offset[:0], table, cell, order, starts, mean)
        scaled_logp(
            factors, per_side, offset, referee, place, starts, weight,
            room, logp[camp], slopes[camp],
        )  # fmt: skip

    # With personal deviations, the factor 0 is not a random order.
    random = (constants[UNIFORM] if is_personal else logp[0, :, 0]).copy()
    whole, kinds, tastes, loadings, scalars, times = _mix(
        logp, random, constants, share, taste_share, sharpness_sd, nodes
    )
    _add_draws(whole, scalars[1], log_draw, referee, place, starts, can_draw, weight)

    by_score = np.empty((camps, len(row)))
    for camp in range(camps):
        own = times[camp]
        if is_personal:
            mixed_slopes(slopes[camp], own, referee, starts, per_side)
            _add_products(
                scalars[2], 2 * personal_sd, per_side, table[OFFSET_SLOPE], referee, starts, weight
            )
        for at in range(n_referees):
            store(own, at, 0, load(own, at, 0) * load(factors, 0, 0))
        mixed_slopes(slopes[camp], own, referee, starts, by_score[camp])
        _weigh(by_score[camp], starts, weight)
        if is_personal:
            run_backwards(by_score[camp], table, cell, order, starts, mean)
    return whole, kinds, tastes, loadings, scalars, by_score


@kernel
def _mix(
    logp: np.ndarray,
    random: np.ndarray,
    constants: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    sharpness_sd: float,
    nodes: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Sum over kinds, camps and nodes. The last output is the slope in each lane of `logp`."""
    camps, n_referees, n_nodes = logp.shape[0], logp.shape[1], nodes.shape[1] // 2
    stretch = load(lane_factors(sharpness_sd), 1, 0)
    weights = interpolation(sharpness_sd, nodes[0], 2 if share[REVERSED] > 0 else 1)
    n_parts, by_lane = len(weights), weights.T.copy()
    prior, joint = np.empty((camps, n_parts)), np.empty((camps, n_parts))
    for camp in range(camps):
        for first in range(0, n_parts, n_nodes):
            of_kind = math.log(share[REVERSED if first else CAREFUL] * taste_share[camp])
            for at in range(n_nodes):
                prior[camp, first + at] = of_kind + nodes[1, first + at]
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
    times, others = np.empty((camps * n_referees, WIDTH)), np.full((2, WIDTH), -np.inf)
    values = logp.reshape(camps * n_referees, 2 * WIDTH)
    for who in range(n_referees):
        others[0, 0] = semi + random[who]
        others[0, 1] = forward + constants[AS_SHOWN, who]
        others[0, 2] = backward + constants[AS_SHOWN_BACKWARD, who]
        highest = load(others, 0, 0)
        for camp in range(camps):
            own = camp * n_referees + who
            for first in range(0, n_parts, WIDTH):
                value = load(prior, camp, first)
                for lane in range(WIDTH):
                    value += values[own, lane] * load(by_lane, lane, first)
                store(joint, camp, first, value)
                highest = if_below(highest, value, value, highest)
        store(others, 1, 0, highest)
        top = others[1, 0]
        for lane in range(1, WIDTH):
            top = max(top, others[1, lane])

        store(others, 1, 0, _chance(load(others, 0, 0) - top))
        careful = reverse = by_spread = 0.0
        for camp in range(camps):
            own, in_camp = camp * n_referees + who, 0.0
            slope, moved, loading = spread(0.0), spread(0.0), spread(0.0)
            for first in range(0, n_parts, WIDTH):
                value = load(joint, camp, first) - top
                if total(if_below(value, _NEGLIGIBLE / 5, 0.0, 1.0)) == 0:
                    continue
                chance = _chance(value)
                store(joint, camp, first, chance)
                loading += chance * load(by_lane, 2 * WIDTH, first)
                mass = total(chance)
                in_camp += mass
                careful += mass if first < n_nodes else 0.0
                reverse += 0.0 if first < n_nodes else mass
                for part in range(first, first + WIDTH):
                    slope += joint[camp, part] * load(weights, part, 0)
                    moved += joint[camp, part] * load(weights, part, WIDTH)
            store(times, own, 0, slope)
            tastes[camp, who], loadings[camp, who] = in_camp, total(loading)
            by_spread += total(
                moved * load(values, own, 0) + slope * stretch * load(values, own, WIDTH)
            )

        mass = careful + reverse + others[1, 0] + others[1, 1] + others[1, 2]
        whole[who], inverse = top + log(mass), 1 / mass
        kinds[CAREFUL, who], kinds[REVERSED, who] = careful * inverse, reverse * inverse
        kinds[SEMI, who] = others[1, 0] * inverse
        kinds[FORWARD, who], kinds[BACKWARD, who] = others[1, 1] * inverse, others[1, 2] * inverse
        scalars[0, who] = by_spread * inverse
        for camp in range(camps):
            own = camp * n_referees + who
            store(times, own, 0, load(times, own, 0) * inverse)
            tastes[camp, who] *= inverse
            loadings[camp, who] *= inverse
    return whole, kinds, tastes, loadings, scalars, times.reshape(camps, n_referees, WIDTH)


@kernel
def mixture_gradient(
    cotangent: np.ndarray,
    kinds: np.ndarray,
    tastes: np.ndarray,
    scalars: np.ndarray,
    by_score: np.ndarray,
    scores: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    referee: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, float]:
    """From a weight per referee and the outputs of `mixture`, the gradients in its parameters."""
    in_scores = np.zeros(scores.shape)
    for camp in range(len(scores)):
        gradient, slope, side = in_scores[camp], by_score[camp], np.uint64(0)
        for contest in range(len(referee)):
            factor = cotangent[np.uint32(referee[contest])]
            while side < np.uint64(starts[contest + 1]):
                gradient[np.uint32(row[side])] += factor * slope[side]
                side += np.uint64(1)
    in_share, in_taste_share = np.empty(len(share)), np.empty(len(taste_share))
    for at in range(len(share)):
        in_share[at] = _dot(kinds[at], cotangent) / share[at] if share[at] > 0 else 0.0
    for at in range(len(taste_share)):
        in_taste_share[at] = _dot(tastes[at], cotangent) / taste_share[at]
    in_spread, in_draw = _dot(scalars[0], cotangent), _dot(scalars[1], cotangent)
    return in_scores, in_share, in_taste_share, in_spread, in_draw, _dot(scalars[2], cotangent)


@borrowing
def _add_draws(
    logp: np.ndarray,
    slope: np.ndarray,
    log_draw: float,
    referee: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Whoever judges it, a pair is drawn with probability δ / (2 + δ)."""
    chance = 1 / (1 + 2 * exp(-log_draw))
    decided, odds = log(2 / (2 + exp(log_draw))), log_draw - math.log(2)
    for contest in range(len(weight)):
        if can_draw[contest]:
            who, tied = np.uint32(referee[contest]), place[np.uint64(starts[contest] + 1)] == 0
            logp[who] += weight[contest] * (decided + tied * odds)
            slope[who] += weight[contest] * (tied - chance)


@inlined
def _chance(logp: Lanes) -> Lanes:
    return if_below(logp, _NEGLIGIBLE, 0.0, simd.exp(logp))


@borrowing
def _weigh(per_side: np.ndarray, starts: np.ndarray, weight: np.ndarray) -> None:
    for contest in range(len(weight)):
        if weight[contest] != 1:
            for side in range(starts[contest], starts[contest + 1]):
                per_side[side] *= weight[contest]


@borrowing
def _add_products(
    by_referee: np.ndarray,
    factor: float,
    left: np.ndarray,
    right: np.ndarray,
    referee: np.ndarray,
    starts: np.ndarray,
    weight: np.ndarray,
) -> None:
    side = np.uint64(0)
    for contest in range(len(weight)):
        added = 0.0
        while side < np.uint64(starts[contest + 1]):
            added += left[side] * right[side]
            side += np.uint64(1)
        by_referee[np.uint32(referee[contest])] += factor * weight[contest] * added


@borrowing
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    summed = 0.0
    for at in range(len(left)):
        summed += left[at] * right[at]
    return summed
