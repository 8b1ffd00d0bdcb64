"""The Plackett-Luce log-probability of each contest, and its slope in each side's score.

Worths are held relative to the best score still in the running, so no score is too extreme.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import WIDTH, exp, if_below, load, magnitude, spread, store
from bayesrank.models.bradley_terry.kernels.tile_ties import add_ties
from bayesrank.models.bradley_terry.kernels.tiles import (
    GAIN,
    GAP,
    PULL,
    SCORE,
    TOTAL,
    empty_tile,
    load_tile,
    most_cells,
    next_batch,
    padded,
    unload_tile,
)
from bayesrank.numerics.elementary import log

_PLACES_PER_LOG = 32  # so many totals, each at most the contest's size, cannot overflow

LOGP, LEAD, DRAW, WON = range(4)
_PRODUCT = WON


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
    tile, lanes = empty_tile(most_cells(starts, by_size))
    done = 0
    while done < n_contests:
        batch, size = next_batch(starts, by_size, done)
        if size == 2:
            _load_pairs(scores, row, place, starts, can_draw, batch, lanes)
            score_pairs(log_draw, padded(len(batch)), lanes)
            for lane in range(len(batch)):
                contest = np.uint64(batch[lane])
                first = np.uint64(starts[contest])
                slope[first], slope[first + np.uint64(1)] = lanes[LEAD, lane], -lanes[LEAD, lane]
                draw_slope[contest] = lanes[DRAW, lane]
        else:
            ties = load_tile(scores, row, place, starts, batch, size, tile)
            score_tile(ties, size, padded(len(batch)), tile, lanes)
            unload_tile(tile[GAIN], starts, batch, size, slope)
        for lane in range(len(batch)):
            logp[np.uint64(batch[lane])] = lanes[LOGP, lane]
        done += len(batch)
    return logp, slope, draw_slope


@borrowing
def _load_pairs(
    scores: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    batch: np.ndarray,
    lanes: np.ndarray,
) -> None:
    for lane in range(len(batch)):
        contest = np.uint64(batch[lane])
        first = np.uint64(starts[contest])
        second = first + np.uint64(1)
        lanes[LEAD, lane] = scores[np.uint32(row[first])] - scores[np.uint32(row[second])]
        lanes[DRAW, lane], lanes[WON, lane] = can_draw[contest], place[second]
    for lane in range(len(batch), padded(len(batch))):
        lanes[LEAD, lane] = lanes[DRAW, lane] = lanes[WON, lane] = 0.0


@borrowing
def score_pairs(log_draw: float, width: int, lanes: np.ndarray) -> None:
    """Davidson's model, given the first side's `LEAD`, if it `WON`, and if they could `DRAW`.

    That leaves `LOGP`, with its slopes in the first side's score in `LEAD`, and in `log_draw` in
    `DRAW`.
    """
    draw = exp(spread(log_draw))
    for lane in range(0, width, WIDTH):
        half, won = load(lanes, LEAD, lane) * 0.5, load(lanes, WON, lane)
        can_draw = load(lanes, DRAW, lane)
        counts = if_below(won, 0.5, can_draw, 1.0)  # else a tie is an order not seen
        ratio = exp(0.0 - magnitude(half))
        tie, behind = can_draw * draw * ratio, ratio * ratio
        total = 1.0 + behind + tie
        inverse, margin = 1.0 / total, if_below(half, 0.0, behind - 1.0, 1.0 - behind)
        store(lanes, LOGP, lane, counts * (if_below(won, 0.5, log_draw, half) - magnitude(half)))
        store(lanes, LEAD, lane, counts * 0.5 * (won - margin * inverse))
        store(lanes, DRAW, lane, counts * (1.0 - won - tie * inverse))
        store(lanes, _PRODUCT, lane, if_below(counts, 0.5, 1.0, total))
    _divide(lanes, 0, width)


@kernel
def score_tile(
    ties: np.ndarray, size: int, width: int, tile: np.ndarray, lanes: np.ndarray
) -> None:
    """Leave a loaded tile's log-probabilities in `lanes[LOGP]`, and its slopes in `tile[GAIN]`."""
    _sum_from_last(tile, lanes, size, width)
    if ties.size:
        add_ties(ties, size, width, tile, lanes[LOGP])
    _share_from_first(tile, size, width)


@borrowing
def _sum_from_last(tile: np.ndarray, lanes: np.ndarray, size: int, width: int) -> None:
    """Total the worth at and behind each place, and score the places that are held alone.

    A gap is the side's worth over the best behind it or, negated, the inverse if that is less.
    """
    zero, one = spread(0.0), spread(1.0)
    for lane in range(0, width, WIDTH):
        cell = (size - 1) * width + lane
        best, total, value, product = load(tile, SCORE, cell), one, zero, one
        store(tile, TOTAL, cell, one)
        store(tile, GAP, cell, zero - one)
        store(tile, GAIN, cell, zero)
        store(tile, PULL, cell, zero)
        for at in range(size - 2, -1, -1):
            cell = at * width + lane
            score, gain = load(tile, SCORE, cell), load(tile, GAIN, cell)
            lead = score - best
            ratio = exp(zero - magnitude(lead))
            best = if_below(0.0, lead, score, best)
            total = if_below(0.0, lead, total * ratio + one, total + ratio)
            value += gain * if_below(0.0, lead, 0.0, lead)
            product *= if_below(0.0, gain, total, 1.0)
            store(tile, GAP, cell, if_below(0.0, lead, zero - ratio, ratio))
            store(tile, TOTAL, cell, total)
            store(tile, PULL, cell, gain / total)
            if at % _PLACES_PER_LOG == 0:
                store(lanes, LOGP, lane, value)
                store(lanes, _PRODUCT, lane, product)
                if at:
                    _divide(lanes, lane, WIDTH)
                    value, product = load(lanes, LOGP, lane), one
    _divide(lanes, 0, width)


@borrowing
def _divide(lanes: np.ndarray, first: int, count: int) -> None:
    """Divide the probabilities by their products of totals."""
    value, product = lanes[LOGP, first:], lanes[_PRODUCT, first:]
    for lane in range(count):
        value[lane] -= log(product[lane])


@borrowing
def _share_from_first(tile: np.ndarray, size: int, width: int) -> None:
    """Turn each side's gain into its slope, by taking off its share of every pick it was in."""
    for lane in range(0, width, WIDTH):
        owed = spread(0.0)
        for at in range(size):
            cell = at * width + lane
            gap, due = load(tile, GAP, cell), owed + load(tile, PULL, cell)
            part = due * magnitude(gap)
            store(tile, GAIN, cell, load(tile, GAIN, cell) - if_below(0.0, gap, part, due))
            owed = if_below(0.0, gap, due, part)
