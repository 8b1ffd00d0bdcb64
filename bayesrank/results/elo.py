"""The Elo scale: a lead of R points has an expected score of 1 / (1 + 10^(-R/400)).

A draw scores a half. A model with draws, or with other noise, has another curve of expected score
against lead, so its scores are scaled to match on the pairs that met. Where referees or prompts
have deviations of their own, the expected score is the average over them.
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
_LEAST_LEAD = 1e-3  # the slope at no lead is found from so small a one
_NODES = 15


def points_per_unit(fit: "StrengthFit", strength: np.ndarray) -> float:
    """Solve Σ w·d·(E(d) - expit(k·d)) = 0 for k: the logistic fit to the expected scores E."""
    data, contest = fit.data, fit.data.contest
    first = np.flatnonzero(contest[:-1] == contest[1:])
    first = first[:: len(first) // _MOST_PAIRS + 1]
    with np.errstate(invalid="ignore"):
        lead = np.abs(strength[data.item[first]] - strength[data.item[first + 1]])
    lead = np.maximum(np.nan_to_num(lead, posinf=0.0), _LEAST_LEAD)
    likelihood, sd = fit.typical_likelihood()
    gaps, shares = _personal_gaps(fit)
    win, loss = (each @ shares for each in likelihood.pair_chances(lead[:, None] + gaps, sd))
    weight = data.weight[contest[first]] * lead

    def excess(k: float) -> float:
        return weight @ (win - loss - np.tanh(k * lead / 2))

    return _POINTS_PER_LOG_ODDS * scipy.optimize.brentq(excess, 0.0, 100.0)


def _personal_gaps(fit: "StrengthFit") -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite nodes and weights for the difference of two items' personal deviations."""
    terms = [term for term in fit.design.groups if term.role == "personal"]
    variance = 2 * sum(float(fit.mean(term.sd_variable)) ** 2 for term in terms)
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES if terms else 1)
    return math.sqrt(variance) * nodes, weights / weights.sum()
