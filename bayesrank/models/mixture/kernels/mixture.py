"""The log-probability of each referee's contests, with their class, taste and sharpness summed out.

The careful rank by Plackett-Luce with the scores multiplied by a positive factor, the reversed by a
negative one, and those who rank at random by zero. What habit gives needs no scores.
People differ much in how readily they call a draw, so a draw is no evidence of any class.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import WIDTH, if_below, load, spread, store, total
from bayesrank.models.mixture.kernels.filtering import (
    OFFSET,
    OFFSET_SLOPE,
    run_backwards,
    run_filter,
)
from bayesrank.models.mixture.kernels.interpolation import lane_factors
from bayesrank.models.mixture.kernels.kinds import CAREFUL, mix
from bayesrank.models.mixture.kernels.scaled_contests import mixed_slopes, room_for, scaled_logp
from bayesrank.models.mixture.kernels.shared_worths import shared_logp
from bayesrank.numerics.elementary import exp, log

_DECISIVE = 25.0  # a log Bayes factor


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
    camps, n_referees, factors = len(scores), constants.shape[1], lane_factors(sharpness_sd, nodes)
    passes, is_personal = len(factors), len(cell) > 0
    offset, mean = np.empty(len(cell)), np.empty(cell.max() + 1 if is_personal else 0)
    for side in range(len(cell)):
        offset[side] = table[OFFSET, side] + personal_sd**2 * table[OFFSET_SLOPE, side]
    n_pairs, largest = 0, 2
    for contest in range(len(weight)):
        size = starts[np.uint64(contest + 1)] - starts[contest]
        n_pairs, largest = n_pairs + (size == 2), max(largest, size)
    logp = np.zeros((camps, passes, n_referees, 2 * WIDTH))
    slopes = np.empty((camps, passes, len(row) - n_pairs, WIDTH))
    per_side, room = np.empty(len(row)), room_for(largest)
    worth = np.empty((0 if is_personal else scores.shape[1], WIDTH))
    backward = np.empty((camps, len(weight) * (passes - 1)))
    for camp in range(camps):
        is_shared = not is_personal
        for each in range(passes):
            counted = backward[camp] if each else weight
            found, sloping = logp[camp, each], slopes[camp, each]
            if each:
                _bound_reversal(logp[camp], factors[1], share, referee, weight, counted)
            if is_shared:
                is_shared = shared_logp(
                    factors[each], scores[camp], row, referee, place, starts, counted,
                    worth, room, found, sloping,
                )  # fmt: skip
                if is_shared:
                    continue
                found.fill(0.0)  # only in the first pass, since both have the same limits
            if not each:
                for side in range(len(row)):
                    per_side[side] = scores[camp, np.uint32(row[side])]
                if is_personal:
                    run_filter(per_side, offset[:0], table, cell, order, starts, mean)
            scaled_logp(
                factors[each], per_side, offset, referee, place, starts, counted,
                room, found, sloping,
            )  # fmt: skip

    whole, kinds, tastes, loadings, scalars, times = mix(
        logp, constants, share, taste_share, sharpness_sd, nodes, factors
    )
    _add_draws(whole, scalars[1], log_draw, referee, place, starts, can_draw, weight)

    by_score, by_offset = np.zeros((camps, len(row))), np.zeros(len(cell))
    for camp in range(camps):
        for each in range(passes):
            own, counted = times[camp, each], backward[camp] if each else weight
            if is_personal:
                mixed_slopes(slopes[camp, each], own, referee, starts, counted, by_offset)
            factor = load(factors[each], 0, 0)
            for at in range(n_referees):
                store(own, at, 0, load(own, at, 0) * factor)
            mixed_slopes(slopes[camp, each], own, referee, starts, counted, by_score[camp])
        if is_personal:
            run_backwards(by_score[camp], table, cell, order, starts, mean)
    if is_personal:
        _add_products(scalars[2], 2 * personal_sd, by_offset, table[OFFSET_SLOPE], referee, starts)
    return whole, kinds, tastes, loadings, scalars, by_score


@kernel
def _bound_reversal(
    logp: np.ndarray,
    factors: np.ndarray,
    share: np.ndarray,
    referee: np.ndarray,
    weight: np.ndarray,
    counted: np.ndarray,
) -> None:
    """Fill `counted` with the weights of the contests that the pass for -f needs, and else 0.

    L is concave, so it lies under its tangent at 0. That stands in for L(-f) where L(f) has risen
    so far that the referee cannot be reversed.
    """
    ahead, back, least = logp[0], logp[1], _DECISIVE - math.log(share[CAREFUL])
    may_reverse = np.ones(len(ahead))
    for who in range(len(ahead)):
        at_zero, slope = ahead[who, 0], ahead[who, WIDTH]
        if total(if_below(load(ahead, who, 0), at_zero + least, 0.0, 1.0)):
            may_reverse[who] = 0.0
            store(back, who, 0, at_zero + slope * load(factors, 0, 0))
            store(back, who, WIDTH, spread(slope))
    for contest in range(len(weight)):
        counted[contest] = weight[contest] * may_reverse[np.uint32(referee[contest])]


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


@borrowing
def _add_products(
    by_referee: np.ndarray,
    factor: float,
    left: np.ndarray,
    right: np.ndarray,
    referee: np.ndarray,
    starts: np.ndarray,
) -> None:
    side = np.uint64(0)
    for contest in range(len(referee)):
        added = 0.0
        while side < np.uint64(starts[contest + 1]):
            added += left[side] * right[side]
            side += np.uint64(1)
        by_referee[np.uint32(referee[contest])] += factor * added


@borrowing
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    summed = 0.0
    for at in range(len(left)):
        summed += left[at] * right[at]
    return summed
