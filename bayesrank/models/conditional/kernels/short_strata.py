"""The Howard-Gail recursion, on a block of short strata of one shape.

The last axis of every array runs across the strata, so each step vectorises. A stratum's outcomes
are the paths through a grid from (0, 0) to (wins, losses): from (i, j), meeting i + j is won or
lost. The two steps weigh `win` and `lose`, of which the larger is 1, so nothing can overflow.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.models.conditional.kernels.strata import LONGEST_SHORT
from bayesrank.numerics.elementary import exp, log

LANES = 128
_LEAST_LOG_WEIGHT = -300.0


@kernel
def short_workspace() -> tuple[np.ndarray, ...]:
    """Per meeting: score, win, lose, probability. Per grid cell: paths from, to and via it."""
    meetings, grid = (LONGEST_SHORT, LANES), (LONGEST_SHORT // 2 + 1, LONGEST_SHORT, LANES)
    return (
        np.empty(meetings),
        np.empty(meetings),
        np.empty(meetings),
        np.empty(meetings),
        np.empty(grid),
        np.empty(grid),
        np.empty(grid),
        np.empty(LANES),
    )


@borrowing
def short_block(work: tuple[np.ndarray, ...], length: int, wins: int, lanes: int) -> float:
    """From the scores in `work`, fill in its win probabilities and return the log-likelihood."""
    score, win, lose, probability, onward, so_far, _, seen = work
    _weigh(score, length, wins, lanes, win, lose, seen)
    _sum_onward(win, lose, wins, length - wins, lanes, onward)
    value = 0.0
    for lane in range(lanes):
        value += seen[lane] - log(onward[0, 0, lane])
        so_far[0, 0, lane] = 1 / onward[0, 0, lane]
    _sweep(win, lose, onward, wins, length - wins, 0, lanes, so_far, probability)
    return value


@kernel
def short_couplings(
    work: tuple[np.ndarray, ...], length: int, wins: int, lanes: int, meeting: int
) -> np.ndarray:
    """After `short_block`: minus the covariance of winning `meeting` and each later meeting."""
    both, win, lose, probability, onward, so_far, via, _ = work
    losses = length - wins
    if wins > 1:
        for i in range(max(0, meeting + 1 - losses), min(wins, meeting + 1) + 1):
            for lane in range(lanes):
                before = so_far[i - 1, meeting + 1 - i, lane] if i > 0 else 0.0
                via[i, meeting + 1 - i, lane] = before * win[meeting, lane]
        _sweep(win, lose, onward, wins, losses, meeting + 1, lanes, via, both)
    for later in range(meeting + 1, length):
        for lane in range(lanes):
            joint = both[later, lane] if wins > 1 else 0.0
            both[later, lane] = probability[meeting, lane] * probability[later, lane] - joint
    return both


@borrowing
def _weigh(
    score: np.ndarray,
    length: int,
    wins: int,
    lanes: int,
    win: np.ndarray,
    lose: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Fill in the steps' weights, and the log weight of the path that was `seen`."""
    for attempt in range(2):
        for lane in range(lanes):
            seen[lane] = 0.0
        for meeting in range(length):
            sign = 1.0 if meeting < wins else -1.0
            for lane in range(lanes):
                odds = score[meeting, lane]
                smaller = exp(-abs(odds))
                win[meeting, lane] = 1.0 if odds > 0 else smaller
                lose[meeting, lane] = smaller if odds > 0 else 1.0
                seen[lane] += min(sign * odds, 0.0)
        safe = True
        for lane in range(lanes if attempt == 0 else 0):
            if seen[lane] < _LEAST_LOG_WEIGHT:
                _tilt(score, length, wins, lane)
                safe = False
        if safe:
            return


@borrowing
def _tilt(score: np.ndarray, length: int, wins: int, lane: int) -> None:
    """Shift a stratum's scores, which changes nothing, so that its likeliest path weighs 1."""
    cut = np.inf
    for meeting in range(length):
        above = 0
        for other in range(length):
            above += score[other, lane] > score[meeting, lane]
        if above < wins:
            cut = min(cut, score[meeting, lane])
    for meeting in range(length):
        score[meeting, lane] -= cut


@borrowing
def _sum_onward(
    win: np.ndarray, lose: np.ndarray, wins: int, losses: int, lanes: int, onward: np.ndarray
) -> None:
    """The total weight of the paths from each cell to the end."""
    for i in range(wins, -1, -1):
        for j in range(losses, -1, -1):
            for lane in range(lanes):
                onward[i, j, lane] = 1.0 if i + j == wins + losses else 0.0
            for lane in range(lanes if i < wins else 0):
                onward[i, j, lane] += win[i + j, lane] * onward[i + 1, j, lane]
            for lane in range(lanes if j < losses else 0):
                onward[i, j, lane] += lose[i + j, lane] * onward[i, j + 1, lane]


@borrowing
def _sweep(
    win: np.ndarray,
    lose: np.ndarray,
    onward: np.ndarray,
    wins: int,
    losses: int,
    begin: int,
    lanes: int,
    so_far: np.ndarray,
    won: np.ndarray,
) -> None:
    """Carry the paths that reach meeting `begin` to the end; total those that win each meeting."""
    for meeting in range(begin, wins + losses):
        for lane in range(lanes):
            won[meeting, lane] = 0.0
        for i in range(max(0, meeting + 1 - losses), min(wins, meeting + 1) + 1):
            j = meeting + 1 - i
            for lane in range(lanes):
                so_far[i, j, lane] = so_far[i, j - 1, lane] * lose[meeting, lane] if j > 0 else 0.0
            for lane in range(lanes if i > 0 else 0):
                step = so_far[i - 1, j, lane] * win[meeting, lane]
                so_far[i, j, lane] += step
                won[meeting, lane] += step * onward[i, j, lane]
