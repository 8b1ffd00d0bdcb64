"""The test of whether later places follow the scores as closely as the first does."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.inference.joint_mode import Ridge
from bayesrank.inference.laplace.engine import approximate
from bayesrank.inference.laplace.method import problem
from bayesrank.inference.widening import Candidate, Finding, Widening
from bayesrank.models.bradley_terry.fading.objective import FadingObjective
from bayesrank.models.bradley_terry.fading.steps import Steps, count_steps, factors_of, scaled
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.newton import maximise
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

_SCREEN_LEVEL, _LEVEL = 0.05, 0.01
_LEAST_SIZE = 0.15
_ROUGH_SD, _ROUGH_GROUP_SD = 1.5, 0.5
_PROBES = 4
_TOLERANCE = 0.3  # of a posterior SD
_NUDGE = 1e-3


class Evidence(NamedTuple):
    """Against all the factors being 1."""

    log_factors: np.ndarray
    chi_square: float
    picks: np.ndarray
    """Per step."""

    @property
    def p_value(self) -> float:
        return float(chdtrc(len(self.picks) - 1, self.chi_square))

    def matters(self, level: float) -> bool:
        """Whether it is clear, and the later places' log factors have a large root mean square."""
        size = np.average(self.log_factors[1:] ** 2, weights=self.picks[1:]) ** 0.5
        return bool(self.p_value < level and size > _LEAST_SIZE)


class Fading(Widening):
    """A score test at a rough mode screens the data, and a quick fit of the wider model confirms.

    The score test alone would mislead where items have few contests, and the mode overfits them.
    """

    option = "fading"

    def test(self, candidate: Candidate) -> Finding | None:
        model, data = candidate.model, candidate.data
        if model.family is not GumbelLikelihood or model.likelihood != "ranking":
            return None
        if model.personal:  # the factors then trade off with their SD, and the test is too sure
            return None
        if data.n_entries == 2 * data.n_contests or count_steps(Contests.of(data)) == 1:
            return None
        if not score_test(data, candidate.design).matters(_SCREEN_LEVEL):
            return None
        found = wald_test(replace(model, fading=True), data, candidate.design)
        if not found.matters(_LEVEL):
            return None
        how = "noisier" if found.log_factors @ found.picks < 0 else "more predictable"
        return Finding(
            True,
            f"Later places are {how} than the first, so the model learns by how much, and "
            "strengths and effects are on the scale of winning.",
        )


def score_test(data: Rankings, design: Design) -> Evidence:
    """Whether the steps agree on U / I, the Newton step in a factor on their scores.

    U is averaged over rough posterior deviations, which takes off most of what overfitting adds.
    """
    objective = PlackettLuceObjective.of(*lay_out(data, design), design)
    objective = objective.with_level() if has_unequal_sides(data) else objective
    sd = _ROUGH_SD * objective.unit
    sd[design.layout.strengths.stop : design.layout.effects.start] = _ROUGH_GROUP_SD
    ridge, predictor = Ridge(objective, sd**-2), objective.predictor
    mode = maximise(ridge, objective.start()).point
    spread = ridge.information(mode).unit
    steps, log_draw = Steps.of(objective.contests), mode[-1] if objective.has_draws else 0.0
    contests = steps.contests
    weight, step = np.repeat(contests.weight, contests.sizes), contests.row % steps.count

    def slopes(point: np.ndarray, factor: float = 1.0) -> np.ndarray:
        scores = scaled(predictor.scores(point[: predictor.n_coefficients]), np.ones(steps.count))
        slope = plackett_luce(factor * scores, log_draw, *contests.arrays)[1]
        return np.bincount(step, weight * slope * scores[contests.row], steps.count)

    information = np.maximum((slopes(mode) - slopes(mode, 1 + _NUDGE)) / _NUDGE, 1e-9)
    deviations = spread * np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, len(mode)))
    change = np.mean([slopes(mode + each) for each in (*deviations, *-deviations)], 0) / information
    chi_square = information @ (change - np.average(change, weights=information)) ** 2
    return Evidence(change - change[0], float(chi_square), steps.picks)


def wald_test(wider: object, data: Rankings, design: Design) -> Evidence:
    """From the Gaussian approximation to the posterior of a model with fading, if it is found."""
    objective, prior = problem(wider, data, design)
    assert isinstance(objective, FadingObjective)
    found, ratios = approximate(objective, prior, tolerance=_TOLERANCE), objective.ratios
    mean = found.mean[ratios]
    covariance = found.precision.solve(np.eye(len(prior), len(mean), -ratios.start))[ratios]
    chi_square = float(mean @ np.linalg.solve(covariance, mean)) if found.converged else 0.0
    return Evidence(np.log(factors_of(mean)), chi_square, objective.steps.picks)
