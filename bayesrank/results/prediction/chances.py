"""Each side's chances, averaged over a fit's draws, a block of scores at a time.

A contest's chances depend on its own line-up alone, and all that is random is set by labels and
case numbers. So a fit always gives the same answer, whatever else is asked along with it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from bayesrank.likelihoods.draws import FIRST_TERM, PERFORMANCE, Cases, Counts, Scores
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.numerics.prediction import bars, keyed_values, places
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.term import Coded

LEAST_CHANCE = 1e-300
"""Every side can win, and a log score needs a number."""
LEAST_CASES = 4000
"""Where anything is simulated, a fit's draws are repeated to make at least this many."""
CASES_FOR_PLACES = 16_000
MOST_PAIRED = 50
"""In larger contests, expected ranks are simulated, since pairs would cost the size squared."""
_MOST_PLACES_KEPT = 32  # for more, sorting is quicker than keeping the best so far
_MOST_COUNTED = 50  # likewise, sorting is then quicker than counting who is ahead
_VALUES_AT_ONCE = 2**19
_LEAST_CASES_AT_ONCE = 16
_STEP_STREAMS = 2**16  # clear of the terms' streams


class Scorer:
    """Gives some sides their scores, in any cases."""

    def __init__(self, predictive: PredictiveDraws, lineups: Lineups, sides: np.ndarray) -> None:
        self.predictive = predictive
        self.counts = {
            n: _compact(lineups.counts[n][sides], coded) for n, coded in lineups.levels.items()
        }
        self.terms = lineups.terms[sides]

    def __call__(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """Sides by cases: the mean of the performance, and the scale of its noise."""
        predictive = self.predictive
        populations, mean = (predictive.strength, *predictive.groups), None
        for n, counts in self.counts.items():
            each = populations[n]
            values = np.vstack([each.known(counts, cases), each.new(counts, cases, FIRST_TERM + n)])
            part = counts.matrix @ values
            mean = part if mean is None else np.add(mean, part, out=mean)
        assert mean is not None
        if self.terms.shape[1]:
            mean += self.terms @ predictive.effect[cases.draw].T
        if predictive.sharpness is not None:
            mean *= predictive.sharpness[cases.draw]
        return mean, predictive.likelihood.sd(self.counts[0], cases)


def _compact(counts: csr_array, coded: Coded) -> Counts:
    """Keep only the columns that are used."""
    used, column = np.unique(counts.indices, return_inverse=True)
    matrix = csr_array((counts.data, column, counts.indptr), (counts.shape[0], len(used)))
    known = used < coded.n_known
    return Counts(matrix, used[known], coded.new[used[~known] - coded.n_known])


def blocks(
    predictive: PredictiveDraws,
    lineups: Lineups,
    chosen: np.ndarray | bool = True,
    least_cases: int = 1,
) -> Iterator[Scores]:
    """The scores of the chosen contests. Those with something new are always simulated."""
    sizes = lineups.sizes
    has_new = np.bincount(lineups.contest, lineups.is_random) > 0
    wanted = np.where(has_new, max(least_cases, LEAST_CASES), least_cases)
    kinds = np.where(chosen, sizes << 32 | -(-wanted // predictive.n_draws), 0)
    for kind in np.unique(kinds[kinds > 0]).tolist():
        size, repeats = divmod(kind, 2**32)
        n_cases = repeats * predictive.n_draws
        at_once = max(_VALUES_AT_ONCE // size // 2 * 2, _LEAST_CASES_AT_ONCE)
        together = max(at_once // n_cases, 1)
        firsts = lineups.starts[:-1][kinds == kind]
        for begin in range(0, len(firsts), together):
            sides = firsts[begin : begin + together, None] + np.arange(size)
            scorer = Scorer(predictive, lineups, sides.ravel())
            for first in range(0, n_cases, at_once):
                numbers = np.arange(first, min(first + at_once, n_cases))
                cases = Cases(numbers // repeats, numbers)
                mean, sd = (values.reshape(*sides.shape, -1) for values in scorer(cases))
                yield Scores(sides, mean, sd, cases, n_cases)


def outcomes(
    predictive: PredictiveDraws, lineups: Lineups
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per side, the chance of a win, that of a draw, and the expected rank."""
    noise, sizes = predictive.likelihood, lineups.sizes
    win, draw, rank = np.zeros((3, lineups.n_sides))
    most_paired = MOST_PAIRED if noise.n_steps == 1 else 2
    for block in blocks(predictive, lineups):
        sides, size = block.sides, block.sides.shape[1]
        if size <= most_paired:
            beats = noise.beats(block, can_draw=size == 2)
            lead = beats.sum(axis=2) - beats.sum(axis=1)
            rank[sides] += block.share * (size + 1 - lead) / 2
        if size == 2:
            win[sides] += block.share * beats.sum(axis=2)
            draw[sides] += block.share * (1 - beats.sum(axis=(1, 2)))[:, None]
        else:
            win[sides] += block.share * noise.wins(block)
    for block in blocks(predictive, lineups, sizes > most_paired, LEAST_CASES):
        place = _places(noise, lineups, _for_places(noise, lineups, block))
        rank[block.sides] += block.share * (1 + place.mean(axis=2))
    can_draw = np.repeat((sizes == 2) & noise.has_draws, sizes)
    draw = np.where(can_draw, np.maximum(draw, LEAST_CHANCE), 0.0)
    win *= (1 - draw) / np.maximum(_totals(win, lineups), LEAST_CHANCE)
    return np.clip(win, LEAST_CHANCE, 1.0), draw, rank


def top_chances(
    predictive: PredictiveDraws, lineups: Lineups, top: int, win: np.ndarray
) -> np.ndarray:
    """Per side, the chance of one of the first places.

    The rivals' performances are simulated, and the side's own is integrated out.
    """
    size = np.repeat(lineups.sizes, lineups.sizes)
    if top == 1:
        return win
    chance = np.zeros(lineups.n_sides)
    for scores in blocks(predictive, lineups, lineups.sizes > top, LEAST_CASES):
        block = _for_places(predictive.likelihood, lineups, scores, top)
        bar = _bars(_performances(predictive.likelihood, lineups, block), top)
        bar -= block.mean
        bar /= block.sd
        clears = predictive.likelihood.exceeds(bar)
        chance[block.sides] += block.share * clears.mean(axis=2)
    # Take out the simulation's error in the sum, where there is room between the bounds.
    chance = np.clip(chance, win, 1.0)
    room = (chance - win) * (1 - chance)
    excess = (_totals(chance, lineups) - top) / np.maximum(_totals(room, lineups), 1e-12)
    return np.where(size > top, chance - np.clip(excess, -1, 1) * room, 1.0)


def place_chances(predictive: PredictiveDraws, lineups: Lineups, width: int) -> np.ndarray:
    """Sides by the first places: the chance of each. A draw is half of each of its two places."""
    chances = np.zeros((lineups.n_sides, width))
    for block in blocks(predictive, lineups, lineups.sizes == 2):
        beats = predictive.likelihood.beats(block, can_draw=True)
        first = (1 + beats.sum(axis=2) - beats.sum(axis=1)) / 2
        chances[block.sides, :2] += block.share * np.dstack([first, 1 - first])[..., :width]
    for block in blocks(predictive, lineups, lineups.sizes != 2, CASES_FOR_PLACES):
        scores = _for_places(predictive.likelihood, lineups, block)
        order = _orders(predictive.likelihood, lineups, scores)[..., :width]
        cells = (block.sides[:, :1, None] + order) * width + np.arange(order.shape[2])
        np.add.at(chances.ravel(), cells.ravel(), 1 / block.n_cases)
    return np.minimum(chances, 1.0, out=chances)


def pair_chances(predictive: PredictiveDraws, lineups: Lineups) -> np.ndarray:
    """Sides by sides of one line-up: the chance that one beats the other in a contest of two."""
    beats = np.zeros((lineups.n_sides, lineups.n_sides))
    for block in blocks(predictive, lineups):
        beats += block.share * predictive.likelihood.beats(block, can_draw=True)[0]
    np.fill_diagonal(beats, np.nan)
    return np.clip(beats, LEAST_CHANCE, 1.0, out=beats)


def _for_places(
    noise: Likelihood, lineups: Lineups, block: Scores, depth: int | None = None
) -> Scores:
    return noise.for_places(block, depth or block.sides.shape[1], partial(_places, noise, lineups))


def _performances(noise: Likelihood, lineups: Lineups, block: Scores, step: int = 0) -> np.ndarray:
    keys = lineups.keys[block.sides.ravel()]
    values = keyed_values(
        keys, PERFORMANCE + _STEP_STREAMS * step, block.cases.number, noise.quantiles()
    )
    values = values.reshape(block.mean.shape)
    values *= block.sd
    values += block.mean
    return values


def _bars(performance: np.ndarray, top: int) -> np.ndarray:
    """What each side must beat to take one of the first places."""
    if top <= _MOST_PLACES_KEPT:
        return bars(performance, int(top))
    ranked = np.ascontiguousarray(performance.transpose(0, 2, 1))
    ranked.sort(axis=2)
    last_in, first_out = (ranked[:, None, :, -at].copy() for at in (top, top + 1))
    return np.where(performance >= last_in, first_out, last_in)


def _orders(noise: Likelihood, lineups: Lineups, block: Scores, step: int = 0) -> np.ndarray:
    """Contests by cases by places: who takes each place, as a position in the contest."""
    performance = _performances(noise, lineups, block, step)
    return np.negative(performance.transpose(0, 2, 1), order="C").argsort()


def _places(noise: Likelihood, lineups: Lineups, block: Scores, step: int = 0) -> np.ndarray:
    """Contests by sides by cases: the place, from 0."""
    if block.sides.shape[1] <= _MOST_COUNTED:
        return places(_performances(noise, lineups, block, step))
    order = _orders(noise, lineups, block, step)
    place = np.empty_like(order)
    np.put_along_axis(place, order, np.arange(order.shape[2]), axis=2)
    return place.transpose(0, 2, 1)


def _totals(values: np.ndarray, lineups: Lineups) -> np.ndarray:
    """Per side, the sum over its contest."""
    return np.repeat(np.add.reduceat(values, lineups.starts[:-1]), lineups.sizes)
