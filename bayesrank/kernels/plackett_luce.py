"""The Plackett-Luce log-probability of each contest, and its slope in each side's score.

Contests of one size are copied into a tile, place by place, so that inner loops run across
contests and vectorise. Worths are held relative to the best score still in the running, so no
score is too extreme.
"""

import numpy as np

from bayesrank.kernels.compiling import kernel
from bayesrank.kernels.elementary import exp, log
from bayesrank.kernels.tied_blocks import tied_block

_TILE_CELLS = 1024  # a tile's arrays then stay in the first-level cache
_LEAST_WIDTH = 32
_PLACES_PER_LOG = 32  # so many totals, each at most the contest's size, cannot overflow

_SCORE, _GAP, _TOTAL, _GAIN, _PULL = range(5)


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
    largest = starts[by_size[-1] + 1] - starts[by_size[-1]]
    tile = np.empty((5, max(_TILE_CELLS, largest * _LEAST_WIDTH)))
    lanes = np.empty((4, _TILE_CELLS))
    done = 0
    while done < n_contests:
        size = starts[by_size[done] + 1] - starts[by_size[done]]
        most = max(_TILE_CELLS // size // _LEAST_WIDTH, 1) * _LEAST_WIDTH
        width = min(most, n_contests - done)
        while starts[by_size[done + width - 1] + 1] - starts[by_size[done + width - 1]] != size:
            width -= 1
        batch = by_size[done : done + width]
        if size == 2:
            _pairs(scores, log_draw, row, place, starts, can_draw, batch, lanes, slope, draw_slope)
        else:
            _rankings(scores, row, place, starts, batch, size, tile, lanes, slope)
        for lane in range(width):
            logp[np.uint64(batch[lane])] = lanes[0, lane]
        done += width
    return logp, slope, draw_slope


@kernel
def _pairs(
    scores: np.ndarray,
    log_draw: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    batch: np.ndarray,
    lanes: np.ndarray,
    slope: np.ndarray,
    draw_slope: np.ndarray,
) -> None:
    """Davidson's model; the log-probabilities are left in `lanes[0]`."""
    value, lead, draw_weight, won = lanes[0], lanes[1], lanes[2], lanes[3]
    draw = exp(log_draw)
    for lane in range(len(batch)):
        contest = np.uint64(batch[lane])
        first = np.uint64(starts[contest])
        second = first + np.uint64(1)
        lead[lane] = (scores[np.uint32(row[first])] - scores[np.uint32(row[second])]) / 2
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
    for lane in range(len(batch)):
        contest = np.uint64(batch[lane])
        first = np.uint64(starts[contest])
        slope[first], slope[first + np.uint64(1)] = lead[lane], -lead[lane]
        draw_slope[contest] = draw_weight[lane]


@kernel
def _rankings(
    scores: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    batch: np.ndarray,
    size: int,
    tile: np.ndarray,
    lanes: np.ndarray,
    slope: np.ndarray,
) -> None:
    """Contests of one size; the log-probabilities are left in `lanes[0]`."""
    width = len(batch)
    score, gain = tile[_SCORE], tile[_GAIN]
    for cell in range(size * width):
        gain[cell] = 1.0
    inner_ties = False
    for lane in range(width):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            score[np.uint64(at * width + lane)] = scores[np.uint32(row[np.uint64(first + at)])]
        last_place = place[np.uint64(first + size - 1)]
        if last_place < size - 1:
            for at in range(1, size):
                if place[first + at] == place[first + at - 1]:
                    gain[at * width + lane] = gain[(at - 1) * width + lane] = 0.0
                    inner_ties |= place[first + at] < last_place
    _sum_from_last(tile, lanes, size, width)
    if inner_ties:
        _add_tied_blocks(place, starts, batch, size, tile, lanes[0])
    _share_from_first(tile, lanes[1], size, width)
    for lane in range(width):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            slope[np.uint64(first + at)] = gain[np.uint64(at * width + lane)]


@kernel
def _sum_from_last(tile: np.ndarray, lanes: np.ndarray, size: int, width: int) -> None:
    """Total the worth at and behind each place, and score the places that are held alone.

    A gap is the side's worth over the best behind it or, negated, the inverse if that is less.
    """
    value, best, product = lanes[0], lanes[1], lanes[2]
    last = (size - 1) * width
    for lane in range(width):
        value[lane], product[lane] = 0.0, 1.0
        cell = np.uint64(last + lane)
        best[lane] = tile[_SCORE, cell]
        tile[_TOTAL, cell], tile[_GAP, cell] = 1.0, -1.0
        tile[_GAIN, cell] = tile[_PULL, cell] = 0.0
    for at in range(size - 2, -1, -1):
        here = at * width
        score, gap, gain = tile[_SCORE, here:], tile[_GAP, here:], tile[_GAIN, here:]
        total, behind, pull = tile[_TOTAL, here:], tile[_TOTAL, here + width :], tile[_PULL, here:]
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


@kernel
def _add_tied_blocks(
    place: np.ndarray,
    starts: np.ndarray,
    batch: np.ndarray,
    size: int,
    tile: np.ndarray,
    value: np.ndarray,
) -> None:
    """Score each tied block that has anyone behind it."""
    width = len(batch)
    block = np.empty(size)
    for lane in range(width):
        first = starts[batch[lane]]
        best, end = -np.inf, size
        for at in range(size - 1, -1, -1):
            if at > 0 and place[first + at] == place[first + at - 1]:
                continue
            if end - at > 1 and end < size:
                behind = end * width + lane
                log_rest = best + log(tile[_TOTAL, behind])
                for member in range(end - at):
                    block[member] = tile[_SCORE, (at + member) * width + lane] - log_rest
                value[lane] += tied_block(block, end - at)
                for member in range(end - at):
                    tile[_GAIN, (at + member) * width + lane] = block[member]
                    tile[_PULL, behind] += block[member] / tile[_TOTAL, behind]
            for member in range(at, end):
                best = max(best, tile[_SCORE, member * width + lane])
            end = at


@kernel
def _share_from_first(tile: np.ndarray, owed: np.ndarray, size: int, width: int) -> None:
    """Turn each side's gain into its slope, by taking off its share of every pick it was in."""
    for lane in range(width):
        owed[lane] = 0.0
    for at in range(size):
        here = at * width
        gap, gain, pull = tile[_GAP, here:], tile[_GAIN, here:], tile[_PULL, here:]
        for lane in range(width):
            due = owed[lane] + pull[lane]
            gain[lane] -= due * gap[lane] if gap[lane] > 0 else due
            owed[lane] = due if gap[lane] > 0 else -due * gap[lane]
