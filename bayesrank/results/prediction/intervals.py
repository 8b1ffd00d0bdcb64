"""Intervals for chances: how far they would move if the parameters were known."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from bayesrank.errors import LimitError, Option
from bayesrank.likelihoods.draws import FIRST_TERM, Cases, Scores, normal_quantiles
from bayesrank.numerics.prediction import keyed_values
from bayesrank.results.prediction.chances import LEAST_CHANCE, Scorer
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.results.tables import tails

N_CASES = 1000
MOST_CHANCES = 100_000
_CASES_AT_ONCE = 50
_ACCURACY = 100  # a likelihood that integrates numerically is as exact as for so many cases
_LEAST_PEOPLE, _MOST_PEOPLE, _PEOPLE_BY_CHANCES = 16, 512, 2**14


def win_intervals(
    predictive: PredictiveDraws, lineups: Lineups, estimate: np.ndarray, prob: float
) -> np.ndarray:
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
        ends[:, sides] = _quantiles(predictive, lineups, sides, wins, estimate[sides], prob)
    return ends


def pair_intervals(
    predictive: PredictiveDraws, lineups: Lineups, estimate: np.ndarray, prob: float
) -> np.ndarray:
    """The lower and upper end, by sides by sides of one line-up, of the chance of a win."""
    _check_size(lineups.n_sides**2)
    sides, beats = np.arange(lineups.n_sides)[None], predictive.likelihood.beats
    return _quantiles(
        predictive, lineups, sides, lambda scores: beats(scores, True)[0], estimate, prob
    )


def _quantiles(
    predictive: PredictiveDraws,
    lineups: Lineups,
    sides: np.ndarray,
    chances: Callable[[Scores], np.ndarray],
    estimate: np.ndarray,
    prob: float,
) -> np.ndarray:
    """Where people have deviations of their own, each case's chance is an average over people.

    The same people serve in every case, so their sampling error is one shift in log-odds. It is
    taken out by matching the mean over cases to the `estimate`.
    """
    levels, scorer, found = tails(prob), Scorer(predictive, lineups, sides.ravel()), []
    n_people = int(np.clip(_PEOPLE_BY_CHANCES // estimate.size, _LEAST_PEOPLE, _MOST_PEOPLE))
    deviations = []
    for n in [n for n, coded in lineups.levels.items() if coded.is_averaged]:
        counts = scorer.counts.pop(n)
        z = keyed_values(counts.new, FIRST_TERM + n, np.arange(n_people), normal_quantiles())
        deviations.append((predictive.groups[n - 1].sd, counts.matrix @ z))
    people = np.arange(n_people if deviations else 1)
    for numbers in np.arange(N_CASES).reshape(-1, _CASES_AT_ONCE):
        draws = numbers * predictive.n_draws // N_CASES
        means, sds = scorer(Cases(draws, numbers))
        for draw, number, *each in zip(draws, numbers, means.T, sds.T, strict=True):
            mean, sd = (values.repeat(len(people)).reshape(*sides.shape, -1) for values in each)
            sharpness = 1.0 if predictive.sharpness is None else predictive.sharpness[draw]
            for tau, z in deviations:
                mean += sharpness * tau[draw] * z.reshape(mean.shape)
            case = Cases(np.full(len(people), draw), number + people)
            found.append(chances(Scores(sides, mean, sd, case, _ACCURACY)).astype(np.float32))
    ends = np.quantile(found, levels, axis=0).astype(float)
    if not deviations:
        return ends
    return expit(_log_odds(ends) + _log_odds(estimate) - _log_odds(np.mean(found, 0, float)))


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return logit(np.clip(chance, LEAST_CHANCE, 1 - 1e-7))


def _check_size(n_chances: int) -> None:
    if n_chances > MOST_CHANCES:
        raise LimitError(
            f"Intervals were asked for {n_chances:,} chances; the limit is {MOST_CHANCES:,}. Ask "
            "for fewer at a time, or leave out " + Option.named("prob") + "."
        )
