"""The usual case of `scaled_logp`, in which a row's eight worths serve all of its contests."""

import math

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing
from bayesrank.backend.simd import WIDTH, load, log, spread, store
from bayesrank.models.mixture.kernels.scaled_contests import Room

_MOST_LOG_PRODUCT = 650.0


@borrowing
def shared_logp(
    factors: np.ndarray,
    score: np.ndarray,
    row: np.ndarray,
    referee: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    weight: np.ndarray,
    worth: np.ndarray,
    room: Room,
    logp: np.ndarray,
    slopes: np.ndarray,
) -> bool:
    """As `scaled_logp`, for scores by row and no offset. `worth` is scratch, rows by lanes.

    Gives False, with the outputs spoilt, if a worth could overflow or a tie is not for last place.
    """
    lowest, highest, steepest = score[0], score[0], 0.0
    for value in score:
        lowest, highest = min(lowest, value), max(highest, value)
    for lane in range(WIDTH):
        steepest = max(steepest, abs(factors[0, lane]))
    most_log_total = steepest * (highest - lowest) / 2 + math.log(len(room[0]))
    if not most_log_total < _MOST_LOG_PRODUCT / 2:
        return False
    per_log, centre = int(_MOST_LOG_PRODUCT / most_log_total), (lowest + highest) / 2
    factor, one = load(factors, 0, 0), np.uint64(1)
    for at in range(len(score)):
        store(worth, at, 0, simd.exp(factor * (score[at] - centre)))

    contest, filled, n = np.uint64(0), 0, np.uint64(len(weight))
    while contest < n:
        if weight[contest] == 0:
            contest += one
            continue
        who, times, totals = referee[contest], weight[contest], 0
        picked, logs, product, by_factor = 0.0, spread(0.0), spread(1.0), spread(0.0)
        while contest < n and referee[contest] == who and weight[contest] == times:
            first, end = np.uint64(starts[contest]), np.uint64(starts[contest + one])
            size, last, contest = np.int64(end - first), place[end - one], contest + one
            if size == 2 and place[first] < last:
                winner, loser = np.uint32(row[first]), np.uint32(row[first + one])
                rest = load(worth, winner, 0) + load(worth, loser, 0)
                slope = load(worth, loser, 0) / rest
                store(slopes, filled, 0, slope)
                by_factor += slope * (score[winner] - score[loser])
                picked, product = picked + (score[winner] - centre), product * rest
                totals, filled = totals + 1, filled + 1
                if totals == per_log:
                    logs, product, totals = logs + log(product), spread(1.0), 0
            elif size == 2:
                store(slopes, filled, 0, spread(0.0))
                filled += 1
            else:
                rest, owed = spread(0.0), spread(0.0)
                for at in range(size - 1, -1, -1):
                    side = first + np.uint64(at)
                    rest += load(worth, np.uint32(row[side]), 0)
                    if place[side] == last:
                        continue
                    if place[side] == place[side + one]:
                        return False
                    store(slopes, filled + at, 0, 1.0 / rest)
                    picked += score[np.uint32(row[side])] - centre
                    product, totals = product * rest, totals + 1
                    if totals == per_log:
                        logs, product, totals = logs + log(product), spread(1.0), 0
                for at in range(size):
                    side, gain = first + np.uint64(at), 0.0
                    if place[side] < last:
                        owed, gain = owed + load(slopes, filled + at, 0), 1.0
                    slope = gain - owed * load(worth, np.uint32(row[side]), 0)
                    store(slopes, filled + at, 0, slope)
                    by_factor += slope * score[np.uint32(row[side])]
                filled += size  # type: ignore[assignment]
        logs += log(product)
        store(logp, who, 0, load(logp, who, 0) + times * (factor * picked - logs))
        store(logp, who, WIDTH, load(logp, who, WIDTH) + times * by_factor)
    return True
