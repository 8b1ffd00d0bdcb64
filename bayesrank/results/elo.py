"""The Elo scale: a lead of R points has an expected score of 1 / (1 + 10^(-R/400)).

A draw scores a half. A model with draws, or with other noise, has another curve of expected score
against lead, so its scores are scaled to match on the pairs that met. Where referees or prompts
have deviations of their own, each pair's expected score includes those that it was judged under.
"""

import math
from typing import TYPE_CHECKING

import numpy as np
import scipy  # loads its optimisers on first use

if TYPE_CHECKING:
    from bayesrank.results.strengths import StrengthFit

ELO_MEAN = 1000.0
_POINTS_PER_LOG_ODDS = 400 / math.log(10)
_MOST_PAIRS = 100_000
_LEAST_SLOPE = 0.05
_LEAST_LEAD = 1e-3  # the slope at no lead is found from so small a one


def points_per_unit(fit: "StrengthFit", strength: np.ndarray) -> float:
    """Solve Σ w·d·(E(d) - expit(k·d)) = 0 for k: the logistic fit to the expected scores E."""
    data, contest = fit.data, fit.data.contest
    first = np.flatnonzero(contest[:-1] == contest[1:])
    first = first[:: len(first) // _MOST_PAIRS + 1]
    with np.errstate(invalid="ignore"):
        lead = strength[data.item[first]] - strength[data.item[first + 1]]
    lead = np.nan_to_num(lead, posinf=0.0, neginf=0.0)
    lead = np.where(abs(lead) < _LEAST_LEAD, _LEAST_LEAD, lead)
    likelihood, sd = fit.typical_likelihood()
    win, loss = likelihood.pair_chances(lead + _personal_leads(fit, first), sd)
    weight = data.weight[contest[first]] * lead

    def excess(k: float) -> float:
        return weight @ (win - loss - np.tanh(k * lead / 2))

    # Where personal views all but hide the strengths, the slope is noise, and must not be negative.
    return _POINTS_PER_LOG_ODDS * max(scipy.optimize.brentq(excess, -1e6, 1e6), _LEAST_SLOPE)


def _personal_leads(fit: "StrengthFit", first: np.ndarray) -> np.ndarray:
    """What each pair's own referee and prompt add, as they do in an arena's leaderboard."""
    added = np.zeros(fit.data.n_entries)
    for term in fit.design.groups:
        if term.role == "personal":
            added += fit.mean(term.variable)[term.codes]
    return added[first] - added[first + 1]
