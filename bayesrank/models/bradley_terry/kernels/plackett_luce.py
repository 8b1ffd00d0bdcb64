"""The Plackett-Luce log-probability of each contest, and its slope in each side's score.

Worths are held relative to the best score still in the running, so no score is too extreme.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.models.bradley_terry.kernels.tile_ties import add_ties
from bayesrank.models.bradley_terry.kernels.tiles import (
    GAIN,
    GAP,
    PULL,
    SCORE,
    TOTAL,
    empty_tile,
    load_tile,
    next_batch,
    unload_tile,
)
from bayesrank.numerics.elementary import exp, log

_PLACES_PER_LOG = 32  # so many totals, each at most the contest's size, cannot overflow


@kernel
def plackett_luce(
    scores: np.ndarray,
    log_draw: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    by_size: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the log-probability per contest, its slope per side, and its slope in `log_draw`.

    Side s scores `scores[row[s]]`; the other arrays are those of `Contests`.
    """
    n_contests = len(by_size)
    logp, slope, draw_slope = np.empty(n_contests), np.empty(len(row)), np.zeros(n_contests)
    if n_contests == 0:
        return logp, slope, draw_slope
    tile, lanes = empty_tile(starts, by_size)
    done = 0
    while done < n_contests:
        batch, size = next_batch(starts, by_size, done)
        if size == 2:
            score_pairs(scores, 1.0, log_draw, row, place, starts, can_draw, batch, lanes)
            for lane in range(len(batch)):
                contest = np.uint64(batch[lane])
                first = np.uint64(starts[contest])
                slope[first], slope[first + np.uint64(1)] = lanes[1, lane], -lanes[1, lane]
                draw_slope[contest] = lanes[2, lane]
        else:
            ties = load_tile(scores, row, place, starts, batch, size, tile)
            score_tile(ties, size, len(batch), tile, lanes)
            unload_tile(tile[GAIN], starts, batch, size, slope)
        for lane in range(len(batch)):
            logp[np.uint64(batch[lane])] = lanes[0, lane]
        done += len(batch)
    return logp, slope, draw_slope


@borrowing
def score_pairs(
    scores: np.ndarray,
    factor: float,
    log_draw: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    batch: np.ndarray,
    lanes: np.ndarray,
) -> None:
    """Davidson's model, for scores times `factor`.

    The rows of `lanes` get the log-probability, and its slopes in the first side and `log_draw`.
    """
    value, lead, draw_weight, won = lanes[0], lanes[1], lanes[2], lanes[3]
    draw = exp(log_draw)
    for lane in range(len(batch)):
        contest = np.uint64(batch[lane])
        first = np.uint64(starts[contest])
        second = first + np.uint64(1)
        lead[lane] = (scores[np.uint32(row[first])] - scores[np.uint32(row[second])]) * factor / 2
        draw_weight[lane] = draw * can_draw[contest]
        won[lane] = place[second]
    for lane in range(len(batch)):
        half, tied = lead[lane], won[lane] == 0
        ratio = exp(-abs(half))
        tie = draw_weight[lane] * ratio
        total = 1 + ratio * ratio + tie
        counts = (not tied) | (draw_weight[lane] > 0)  # else a tie is an order not seen
        value[lane] = counts * ((log_draw if tied else half) - abs(half) - log(total))
        lead[lane] = counts * (won[lane] - np.copysign(1 - ratio * ratio, half) / total) / 2
        draw_weight[lane] = counts * (tied - tie / total)


@kernel
def score_tile(
    ties: np.ndarray, size: int, width: int, tile: np.ndarray, lanes: np.ndarray
) -> None:
    """Leave a loaded tile's log-probabilities in `lanes[0]`, and its slopes in `tile[GAIN]`."""
    _sum_from_last(tile, lanes, size, width)
    if ties.size:
        add_ties(ties, size, width, tile, lanes[0])
    _share_from_first(tile, lanes[1], size, width)


@borrowing
def _sum_from_last(tile: np.ndarray, lanes: np.ndarray, size: int, width: int) -> None:
    """Total the worth at and behind each place, and score the places that are held alone.

    A gap is the side's worth over the best behind it or, negated, the inverse if that is less.
    """
    value, best, product = lanes[0], lanes[1], lanes[2]
    last = (size - 1) * width
    for lane in range(width):
        value[lane], product[lane] = 0.0, 1.0
        cell = np.uint64(last + lane)
        best[lane] = tile[SCORE, cell]
        tile[TOTAL, cell], tile[GAP, cell] = 1.0, -1.0
        tile[GAIN, cell] = tile[PULL, cell] = 0.0
    for at in range(size - 2, -1, -1):
        here = at * width
        score, gap, gain = tile[SCORE, here:], tile[GAP, here:], tile[GAIN, here:]
        total, behind, pull = tile[TOTAL, here:], tile[TOTAL, here + width :], tile[PULL, here:]
        for lane in range(width):
            lead = score[lane] - best[lane]
            ratio = exp(-abs(lead))
            gap[lane] = -ratio if lead > 0 else ratio
            best[lane] = max(best[lane], score[lane])
            value[lane] += gain[lane] * min(lead, 0.0)
        for lane in range(width):
            total[lane] = (
                behind[lane] + gap[lane] if gap[lane] > 0 else 1 - behind[lane] * gap[lane]
            )
        for lane in range(width):
            pull[lane] = gain[lane] / total[lane]
            product[lane] *= total[lane] if gain[lane] > 0 else 1.0
        if at % _PLACES_PER_LOG == 0:
            for lane in range(width):
                value[lane] -= log(product[lane])
                product[lane] = 1.0


@borrowing
def _share_from_first(tile: np.ndarray, owed: np.ndarray, size: int, width: int) -> None:
    """Turn each side's gain into its slope, by taking off its share of every pick it was in."""
    for lane in range(width):
        owed[lane] = 0.0
    for at in range(size):
        here = at * width
        gap, gain, pull = tile[GAP, here:], tile[GAIN, here:], tile[PULL, here:]
        for lane in range(width):
            due = owed[lane] + pull[lane]
            gain[lane] -= due * gap[lane] if gap[lane] > 0 else due
            owed[lane] = due if gap[lane] > 0 else -due * gap[lane]
