"""Intervals for chances: how far they would move if the parameters were known."""

from collections.abc import Callable

import numpy as np

from bayesrank.errors import LimitError, Option
from bayesrank.likelihoods.draws import Cases, Scores
from bayesrank.results.prediction.chances import Scorer
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.results.tables import tails

N_CASES = 1000
MOST_CHANCES = 100_000
_CASES_AT_ONCE = 50
_ACCURACY = 100  # a likelihood that integrates numerically is as exact as for so many cases


def win_intervals(predictive: PredictiveDraws, lineups: Lineups, prob: float) -> np.ndarray:
    """The lower and upper end, by sides, of the chance of an outright win."""
    likelihood, sizes = predictive.likelihood, lineups.sizes
    _check_size(lineups.n_sides)

    def wins(scores: Scores) -> np.ndarray:
        if scores.sides.shape[1] == 2:
            return likelihood.beats(scores, can_draw=True).sum(axis=2)
        chances = likelihood.wins(scores)
        return chances / chances.sum(axis=1, keepdims=True)

    ends = np.empty((2, lineups.n_sides))
    for size in np.unique(sizes).tolist():
        sides = lineups.starts[:-1][sizes == size, None] + np.arange(size)
        ends[:, sides] = _quantiles(predictive, lineups, sides, wins, prob)
    return ends


def pair_intervals(predictive: PredictiveDraws, lineups: Lineups, prob: float) -> np.ndarray:
    """The lower and upper end, by sides by sides of one line-up, of the chance of a win."""
    _check_size(lineups.n_sides**2)
    sides, beats = np.arange(lineups.n_sides)[None], predictive.likelihood.beats
    return _quantiles(predictive, lineups, sides, lambda scores: beats(scores, True)[0], prob)


def _quantiles(
    predictive: PredictiveDraws,
    lineups: Lineups,
    sides: np.ndarray,
    chances: Callable[[Scores], np.ndarray],
    prob: float,
) -> np.ndarray:
    levels, scorer, found = tails(prob), Scorer(predictive, lineups, sides.ravel()), []
    for numbers in np.arange(N_CASES).reshape(-1, _CASES_AT_ONCE):
        draws = numbers * predictive.n_draws // N_CASES
        means, sds = scorer(Cases(draws, numbers))
        for n, each in enumerate(zip(means.T, sds.T, strict=True)):
            mean, sd = (np.array(values).reshape(*sides.shape, 1) for values in each)
            case = Cases(draws[n : n + 1], numbers[n : n + 1])
            found.append(chances(Scores(sides, mean, sd, case, _ACCURACY)).astype(np.float32))
    return np.quantile(found, levels, axis=0)


def _check_size(n_chances: int) -> None:
    if n_chances > MOST_CHANCES:
        raise LimitError(
            f"Intervals were asked for {n_chances:,} chances; the limit is {MOST_CHANCES:,}. Ask "
            "for fewer at a time, or leave out " + Option.named("prob") + "."
        )
