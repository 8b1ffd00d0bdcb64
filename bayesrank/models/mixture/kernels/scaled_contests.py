"""Plackett-Luce for eight multiples of the scores at once, one in each lane of a vector.

Worths are held relative to the best score still in the running, so no score is too extreme.
"""

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import (
    WIDTH,
    Lanes,
    if_below,
    load,
    log,
    magnitude,
    spread,
    store,
    total,
)
from bayesrank.models.bradley_terry.kernels.tied_blocks import (
    LANES,
    LARGEST_SMALL,
    LOG_RATIO_LIMIT,
    large_block,
    small_blocks,
)

_TOTALS_PER_LOG = 16  # twice so many totals, each at most a contest's size, cannot overflow
_SCORE, _OWN, _CARRY, _GAIN, _PULL = range(0, 5 * WIDTH, WIDTH)

type Room = tuple[np.ndarray, ...]


@borrowing
def scaled_logp(
    factors: np.ndarray,
    score: np.ndarray,
    offset: np.ndarray,
    referee: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    weight: np.ndarray,
    room: Room,
    logp: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """For sides that score `factor * score + offset`, add to each referee's row of `logp`.

    That row holds the log-probability by factor, and then its slope in the factor.
    `slopes` gets a row per side, but one for a pair, whose slopes are opposite. A contest of
    weight 0 gets none. `offset` may be empty.
    """
    factor, filled = load(factors, 0, 0), 0
    linear, product, by_factor, totals = spread(0.0), spread(1.0), spread(0.0), 0
    for contest in range(len(weight)):
        if weight[contest] == 0:
            continue
        here, after = np.uint64(contest), np.uint64(min(contest + 1, len(weight) - 1))
        first, size = np.uint64(starts[here]), starts[np.uint64(contest + 1)] - starts[here]
        if size == 2:
            second = first + np.uint64(1)
            counts = np.float64(place[second] > 0)  # a tie says nothing of who is better
            lead = factor * (score[first] - score[second])
            if len(offset):
                lead += offset[first] - offset[second]
            ratio = counts * simd.exp(0.0 - magnitude(lead))
            whole = 1.0 + ratio
            slope = if_below(lead, 0.0, counts, ratio) / whole
            store(slopes, filled, 0, slope)
            by_factor += slope * (score[first] - score[second])
            linear += counts * if_below(lead, 0.0, lead, 0.0)
            product, totals, filled = product * whole, totals + 1, filled + 1
        else:
            for at in range(size):
                side = first + np.uint64(at)
                own = factor * score[side]
                store(room[0], at, _SCORE, own + offset[side] if len(offset) else own)
            of_ranking, totalled = _ranking(place[first:], size, room, slopes[filled:])
            linear, product = linear + of_ranking, product * totalled
            for at in range(size):
                by_factor += load(slopes, filled + at, 0) * score[first + np.uint64(at)]
            totals, filled = totals + size, filled + size
        ends = referee[after] != referee[here] or weight[after] != weight[here]
        if ends or after == here or totals >= _TOTALS_PER_LOG:
            who, times = referee[here], weight[here]
            store(logp, who, 0, load(logp, who, 0) + times * (linear - log(product)))
            store(logp, who, WIDTH, load(logp, who, WIDTH) + times * by_factor)
            linear, product, by_factor, totals = spread(0.0), spread(1.0), spread(0.0), 0


@kernel
def room_for(largest: int) -> Room:
    """Scratch for contests of up to this size."""
    cells, spare = np.empty((largest, 5 * WIDTH)), np.empty((1, WIDTH))
    members, subsets = np.empty((2, largest, WIDTH)), np.empty((3, 2**LARGEST_SMALL, WIDTH))
    return cells, spare, members, subsets, np.empty((largest + 3, LANES))


@inlined
def _ranking(place: np.ndarray, size: int, room: Room, slopes: np.ndarray) -> tuple[Lanes, Lanes]:
    """Give a and b, where the loaded contest's log-probability is a - log b; set its slopes."""
    cells = room[0]
    linear, product, totals = spread(0.0), spread(1.0), 0
    best, rest, end = load(cells, size - 1, _SCORE), spread(0.0), size
    while end > 0:
        begin = end - 1
        while begin and place[np.uint64(begin - 1)] == place[np.uint64(begin)]:
            begin -= 1
        if end - begin == 2 and end < size:
            linear += _tie_of_two(cells, begin, best, rest)
        elif end - begin > 2 and end < size:
            linear += _tie(begin, end, best, rest, room)
        for at in range(end - 1, begin - 1, -1):
            lead = load(cells, at, _SCORE) - best
            ratio = simd.exp(0.0 - magnitude(lead)) if at < size - 1 else spread(1.0)
            own, carry = if_below(lead, 0.0, ratio, 1.0), if_below(lead, 0.0, 1.0, ratio)
            best += if_below(lead, 0.0, 0.0, lead)
            rest = own + carry * rest
            store(cells, at, _OWN, own)
            store(cells, at, _CARRY, carry)
            store(cells, at, _PULL, spread(0.0))
            if end == size:
                store(cells, at, _GAIN, spread(0.0))
            elif end - begin == 1:
                store(cells, at, _GAIN, spread(1.0))
                store(cells, at, _PULL, 1.0 / rest)
                linear += if_below(lead, 0.0, lead, 0.0)
                product, totals = product * rest, totals + 1
        if totals >= _TOTALS_PER_LOG:
            linear, product, totals = linear - log(product), spread(1.0), 0
        end = begin
    owed = spread(0.0)
    for at in range(size):
        owed += load(cells, at, _PULL)
        store(slopes, at, 0, load(cells, at, _GAIN) - owed * load(cells, at, _OWN))
        owed *= load(cells, at, _CARRY)
    return linear, product


@borrowing
def mixed_slopes(
    slopes: np.ndarray,
    times: np.ndarray,
    referee: np.ndarray,
    starts: np.ndarray,
    weight: np.ndarray,
    per_side: np.ndarray,
) -> None:
    """Add to `per_side` the sum over lanes of its weighted slopes, by its referee's `times`."""
    filled = 0
    for contest in range(len(referee)):
        if weight[contest] == 0:
            continue
        first, size = np.uint64(starts[contest]), starts[contest + 1] - starts[contest]
        own, repeats = load(times, referee[contest], 0), weight[contest]
        if size == 2:
            slope = repeats * total(own * load(slopes, filled, 0))
            per_side[first] += slope
            per_side[first + np.uint64(1)] -= slope
            filled += 1
        else:
            for at in range(size):
                slope = repeats * total(own * load(slopes, filled + at, 0))
                per_side[first + np.uint64(at)] += slope
            filled += size


@inlined
def _ratio(lead: Lanes, rest: Lanes) -> tuple[Lanes, Lanes]:
    """A member's worth over the rest's, within limits, and the log-probability that these hide."""
    hidden = if_below(lead, -LOG_RATIO_LIMIT, lead + LOG_RATIO_LIMIT, 0.0)
    return simd.exp(if_below(lead, LOG_RATIO_LIMIT, lead - hidden, LOG_RATIO_LIMIT)) / rest, hidden


@inlined
def _tie_of_two(cells: np.ndarray, begin: int, best: Lanes, rest: Lanes) -> Lanes:
    """The middle of every best and worst of four: a b (2 + a + b) / (1 + a)(1 + b)(1 + a + b)."""
    a, hidden_a = _ratio(load(cells, begin, _SCORE) - best, rest)
    b, hidden_b = _ratio(load(cells, begin + 1, _SCORE) - best, rest)
    over_a, over_b, both = 1.0 / (1.0 + a), 1.0 / (1.0 + b), 1.0 + a + b
    over_both = 1.0 / (both * (1.0 + both))
    gain_a, gain_b = over_a - a * over_both, over_b - b * over_both
    store(cells, begin, _GAIN, gain_a)
    store(cells, begin + 1, _GAIN, gain_b)
    store(cells, begin + 2, _PULL, load(cells, begin + 2, _PULL) + (gain_a + gain_b) / rest)
    chance = (a * over_a) * (b * over_b) * ((1.0 + both) * (1.0 + both) * over_both)
    return log(chance) + hidden_a + hidden_b


@borrowing
def _tie(begin: int, end: int, best: Lanes, rest: Lanes, room: Room) -> Lanes:
    """Give the log-probability of a block with others behind it, and set its gains."""
    cells, logp, members, subsets, grid = room
    size, ratio, slope, hidden = end - begin, members[0], members[1], spread(0.0)
    for member in range(size):
        own, lost = _ratio(load(cells, begin + member, _SCORE) - best, rest)
        store(ratio, member, 0, own)
        hidden += lost
    if size <= LARGEST_SMALL:
        small_blocks(ratio, size, WIDTH, subsets, logp[0], slope)
    else:
        for lane in range(WIDTH):
            logp[0, lane] = large_block(ratio[:size, lane], grid, slope[:size, lane])
    pull = spread(0.0)
    for member in range(size):
        store(cells, begin + member, _GAIN, load(slope, member, 0))
        pull += load(slope, member, 0)
    store(cells, end, _PULL, load(cells, end, _PULL) + pull / rest)
    return load(logp, 0, 0) + hidden
