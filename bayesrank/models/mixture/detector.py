"""The detector of Naghshineh Arjmand and Mirzaei (2023): fit, drop the unlikely, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesrank.inference.joint_mode import Ridge
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.newton import Optimum, maximise
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design

MOST_ROUNDS = 200
_TIE = 1e-7  # a likelihood this close to uniform is not below it

# Where the maximum lies at infinity, this ridge stops the search far along the way there, so that
# the referees can still be judged. Where it is finite, the ridge moves it by about a millionth.
_VANISHING_PRECISION = 1e-6


@dataclass(frozen=True, eq=False)
class Round:
    """One fit to the trusted referees, and what it says of everyone."""

    trusted: np.ndarray
    optimum: Optimum
    log_ratio: np.ndarray
    """Per referee, the log of their likelihood over that of ranking at random."""

    @property
    def cleared(self) -> np.ndarray:
        return self.log_ratio > -_TIE


@dataclass(frozen=True, eq=False)
class Detection:
    """How the rounds began and ended."""

    first: Round
    last: Round
    rounds: int
    unsettled: np.ndarray
    """Per referee, whether the verdict was still changing."""


def trusted_objective(
    panel: Panel, predictor: Predictor, design: Design, trusted: np.ndarray
) -> tuple[PlackettLuceObjective, np.ndarray]:
    """Give the likelihood of the trusted referees' contests, and the precision of its ridge."""
    contests = panel.weighted().take(np.flatnonzero(trusted[panel.referee]))
    likelihood = PlackettLuceObjective.of(contests, predictor, design)
    return likelihood, _VANISHING_PRECISION / likelihood.unit**2


def judge(
    panel: Panel, predictor: Predictor, design: Design, trusted: np.ndarray, before: Round | None
) -> Round:
    """Fit the trusted referees, and weigh each referee's likelihood against a uniform one."""
    likelihood, precision = trusted_objective(panel, predictor, design, trusted)
    start = np.zeros(len(precision))
    if before is not None:  # the maximum is unique, so this only shortens the search
        start[: predictor.n_coefficients] = before.optimum.point[: predictor.n_coefficients]
    optimum = maximise(Ridge(likelihood, precision), start)
    scores = predictor.scores(optimum.point[: predictor.n_coefficients])
    log_draw = optimum.point[-1] if likelihood.has_draws else 0.0
    careful, random = (
        plackett_luce(seen, log_draw, *panel.contests.arrays)[0] for seen in (scores, 0 * scores)
    )
    return Round(trusted, optimum, panel.total(careful - random))


def detect(run_round: Callable[[np.ndarray, Round | None], Round], n_referees: int) -> Detection:
    """Start by trusting all, and go on until the trusted are a set that has been tried before."""
    first = last = run_round(np.ones(n_referees, bool), None)
    tried = [first.trusted]
    while True:
        seen = next((n for n, old in enumerate(tried) if np.array_equal(old, last.cleared)), None)
        if seen is not None or len(tried) == MOST_ROUNDS:
            cycle = tried[-1:] if seen is None else tried[seen:]
            return Detection(first, last, len(tried), np.any(cycle != last.cleared, axis=0))
        last = run_round(last.cleared, last)
        tried.append(last.trusted)
