"""Intervals for chances: how far they would move if the parameters were known."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, logit

from bayesrank.errors import LimitError, Option
from bayesrank.likelihoods.draws import FIRST_TERM, Cases, Scores, normal_quantiles
from bayesrank.numerics.prediction import keyed_values
from bayesrank.results.prediction.chances import LEAST_CHANCE, Scorer
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.results.tables import sorted_quantile, tails

N_CASES = 1000
MOST_CHANCES = 100_000
_CASES_AT_ONCE = 50
_ACCURACY = 100  # a likelihood that integrates numerically is as exact as for so many cases
_LEAST_PEOPLE, _MOST_PEOPLE, _PEOPLE_BY_CHANCES = 16, 512, 2**14

type _Case = tuple[int, int, np.ndarray, np.ndarray]
"""A draw and a case's number; then, sides by people, the mean score and the scale of the noise."""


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
    """Where people differ, each case's chance is an average over people.

    The same people serve in every case, so their sampling error is one shift in log-odds. It is
    taken out by matching the mean over cases to the `estimate`.
    """
    levels, scorer = tails(prob), Scorer(predictive, lineups, sides.ravel())
    n_people = int(np.clip(_PEOPLE_BY_CHANCES // estimate.size, _LEAST_PEOPLE, _MOST_PEOPLE))
    averaged = [n for n, coded in lineups.levels.items() if coded.is_averaged]
    if predictive.people is not None:
        cases = _picked_people(scorer, predictive.people, n_people)
    else:
        n_people = n_people if averaged else 1
        cases = _deviating_people(scorer, averaged, n_people)
    found = []
    for draw, number, *scores in cases:
        mean, sd = (np.array(values, order="C").reshape(*sides.shape, -1) for values in scores)
        case = Cases(np.full(n_people, draw), number + np.arange(n_people))
        found.append(chances(Scores(sides, mean, sd, case, _ACCURACY)).astype(np.float32))
    ordered = np.moveaxis(np.array(found), 0, -1).copy()
    ordered.sort()  # many times quicker than the partition in `np.quantile`
    ends = np.array([sorted_quantile(ordered, level) for level in levels], float)
    if n_people == 1:
        return ends
    return expit(_log_odds(ends) + _log_odds(estimate) - _log_odds(ordered.mean(-1, float)))


def _deviating_people(scorer: Scorer, averaged: list[int], n_people: int) -> Iterator[_Case]:
    """People who differ by normal draws from the terms at the positions `averaged`."""
    predictive, deviations = scorer.predictive, []
    for n in averaged:
        counts = scorer.counts.pop(n)
        z = keyed_values(counts.new, FIRST_TERM + n, np.arange(n_people), normal_quantiles())
        deviations.append((predictive.groups[n - 1].sd, counts.matrix @ z))
    for numbers in np.arange(N_CASES).reshape(-1, _CASES_AT_ONCE):
        draws = numbers * predictive.n_draws // N_CASES
        means, sds = scorer(Cases(draws, numbers))
        for draw, number, mean, sd in zip(draws, numbers, means.T.copy(), sds.T, strict=True):
            personal = sum(tau[draw] * z for tau, z in deviations)
            yield draw, number, mean[:, None] + personal, sd[:, None].repeat(n_people, axis=1)


def _picked_people(
    scorer: Scorer, people: Callable[[np.ndarray], PredictiveDraws], n_people: int
) -> Iterator[_Case]:
    """People whom the fit picks itself, as a mixture does."""
    n_draws = scorer.predictive.n_draws
    for number in range(N_CASES):
        draw = number * n_draws // N_CASES
        scorer.predictive = people(np.full(n_people, draw))
        yield draw, number, *scorer(Cases(np.arange(n_people), np.full(n_people, number)))


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return logit(np.clip(chance, LEAST_CHANCE, 1 - 1e-7))


def _check_size(n_chances: int) -> None:
    if n_chances > MOST_CHANCES:
        raise LimitError(
            f"Intervals were asked for {n_chances:,} chances; the limit is {MOST_CHANCES:,}. Ask "
            "for fewer at a time, or leave out " + Option.named("prob") + "."
        )
