"""The log-probability of each referee's contests, with their class, taste and sharpness summed out.

Every way of being a referee is Plackett-Luce with the scores multiplied by a factor: positive for
the careful, negative for the reversed, and zero for those who rank at random.
"""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.models.mixture.kernels.scaled_contests import mixed_slopes, scaled_logp
from bayesrank.numerics.elementary import exp, log

CAREFUL, SEMI, REVERSED = range(3)
DIRECTION = (1.0, 0.0, -1.0)

_NEGLIGIBLE = -200.0  # a log-probability; products of much smaller ones are slow denormals


@kernel
def mixture(
    scores: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    sharpness_sd: float,
    log_draw: float,
    nodes: np.ndarray,
    referee: np.ndarray,
    count: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    by_size: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Give the log-probability of one copy of each referee, and what its gradient is made of.

    `scores` is tastes by rows; `nodes` holds standard normal nodes over their weights; the rest
    is `Panel.arrays`. After the log-probability come, by referee, the probability of each class
    and of each taste and the slopes in `sharpness_sd` and `log_draw`; then, tastes by sides, the
    slope in each side's score.
    """
    kind, taste, node, factor, log_prior = components(share, taste_share, sharpness_sd, nodes)
    logp, slopes, draw_slopes = scaled_logp(
        scores, taste, factor, log_draw, row, place, starts, can_draw, by_size
    )
    chance = np.empty((len(kind), len(count)))
    for part in range(len(kind)):
        _sum_by_referee(chance[part], log_prior[part], logp[part], weight, referee)
    total = _normalise(chance)

    classes, tastes = np.zeros((len(share), len(count))), np.zeros((len(scores), len(count)))
    by_draw = np.zeros(len(weight))
    for part in range(len(kind)):
        _add(classes[kind[part]], chance[part])
        if kind[part] != SEMI:
            _add(tastes[taste[part]], chance[part])
        for at in range(draw_slopes.shape[1]):
            by_draw[at] += chance[part, referee[at]] * draw_slopes[part, at]
    by_score, by_spread = np.empty((len(scores), len(row))), np.empty((len(scores), len(row)))
    for camp in range(len(scores)):
        times = factor * (taste == camp)
        mixed_slopes(slopes, chance, times, referee, starts, by_size, by_score[camp])
        mixed_slopes(slopes, chance, times * node, referee, starts, by_size, by_spread[camp])
    scalars = np.empty((2, len(count)))
    _sum_by_referee(scalars[0], 0.0, _dot_scores(by_spread, scores, row, starts), weight, referee)
    _sum_by_referee(scalars[1], 0.0, by_draw, weight, referee)
    return total, classes, tastes, scalars, by_score


@kernel
def components(
    share: np.ndarray, taste_share: np.ndarray, sharpness_sd: float, nodes: np.ndarray
) -> tuple[np.ndarray, ...]:
    """List the ways of being a referee: class, taste, node, factor and log prior probability."""
    size = 1 + (len(share) - 1) * len(taste_share) * nodes.shape[1]
    kind, taste = np.full(size, SEMI), np.full(size, 0)
    node, factor, log_prior = np.zeros(size), np.zeros(size), np.zeros(size)
    log_prior[0], part = math.log(share[SEMI]), 1
    for way in range(CAREFUL, len(share), REVERSED - CAREFUL):
        for camp in range(len(taste_share)):
            for at in range(nodes.shape[1]):
                kind[part], taste[part], node[part] = way, camp, nodes[0, at]
                factor[part] = DIRECTION[way] * exp(sharpness_sd * nodes[0, at])
                log_prior[part] = math.log(share[way] * taste_share[camp] * nodes[1, at])
                part += 1
    return kind, taste, node, factor, log_prior


@kernel
def mixture_gradient(
    cotangent: np.ndarray,
    classes: np.ndarray,
    tastes: np.ndarray,
    scalars: np.ndarray,
    by_score: np.ndarray,
    scores: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    referee: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    """From a weight per referee and the outputs of `mixture`, the gradients in its parameters."""
    in_scores = np.zeros(scores.shape)
    for camp in range(len(scores)):
        gradient, slope, side = in_scores[camp], by_score[camp], np.uint64(0)
        for contest in range(len(weight)):
            factor = weight[contest] * cotangent[np.uint32(referee[contest])]
            while side < np.uint64(starts[contest + 1]):
                gradient[np.uint32(row[side])] += factor * slope[side]
                side += np.uint64(1)
    in_share, in_taste_share = np.empty(len(share)), np.empty(len(taste_share))
    for at in range(len(share)):
        in_share[at] = _dot(classes[at], cotangent) / share[at]
    for at in range(len(taste_share)):
        in_taste_share[at] = _dot(tastes[at], cotangent) / taste_share[at]
    in_spread, in_draw = _dot(scalars[0], cotangent), _dot(scalars[1], cotangent)
    return in_scores, in_share, in_taste_share, in_spread, in_draw


@borrowing
def _sum_by_referee(
    total: np.ndarray, start: float, value: np.ndarray, weight: np.ndarray, referee: np.ndarray
) -> None:
    for at in range(len(total)):
        total[at] = start
    for contest in range(len(value)):
        total[np.uint32(referee[contest])] += weight[contest] * value[contest]


@kernel
def _normalise(joint: np.ndarray) -> np.ndarray:
    """Turn each column of log-probabilities into probabilities, and give the log of its total."""
    n_referees = joint.shape[1]
    top, total = np.full(n_referees, -np.inf), np.zeros(n_referees)
    for part in range(len(joint)):
        for at in range(n_referees):
            top[at] = max(top[at], joint[part, at])
    for part in range(len(joint)):
        values = joint[part]
        for at in range(n_referees):
            values[at] = exp(max(values[at] - top[at], _NEGLIGIBLE))
            total[at] += values[at]
    for at in range(n_referees):
        top[at] += log(total[at])
        total[at] = 1 / total[at]
    for part in range(len(joint)):
        for at in range(n_referees):
            joint[part, at] *= total[at]
    return top


@kernel
def _dot_scores(
    slope: np.ndarray, scores: np.ndarray, row: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Per contest, the sum over tastes and sides of slope times score."""
    total = np.zeros(len(starts) - 1)
    for camp in range(len(scores)):
        side = np.uint64(0)
        for contest in range(len(total)):
            added = 0.0
            while side < np.uint64(starts[contest + 1]):
                added += slope[camp, side] * scores[camp, np.uint32(row[side])]
                side += np.uint64(1)
            total[contest] += added
    return total


@borrowing
def _add(total: np.ndarray, values: np.ndarray) -> None:
    for at in range(len(total)):
        total[at] += values[at]


@borrowing
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total
