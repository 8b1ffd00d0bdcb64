"""The test of whether later places follow the scores as closely as the first does."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from bayesrank.backend.simd import WIDTH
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
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

_SCREEN_LEVEL, _LEVEL = 0.05, 0.01
_LEAST_SIZE = 0.15
_ROUGH_SD, _ROUGH_GROUP_SD = 1.5, 0.5
_PROBES = 4
_FEW_REPLAYS, _REPLAYS = 4, 24
_TOLERANCE = 0.3  # of a posterior SD
_NUDGE = 1e-3


class Evidence(NamedTuple):
    """Against all the factors being 1."""

    log_factors: np.ndarray
    p_value: float
    picks: np.ndarray
    """Per step."""

    @property
    def is_large(self) -> bool:
        """By the root mean square of the later places' log factors."""
        size = np.average(self.log_factors[1:] ** 2, weights=self.picks[1:]) ** 0.5
        return bool(size > _LEAST_SIZE)

    def matters(self, level: float) -> bool:
        return self.p_value < level and self.is_large


class Fading(Widening):
    """A score test at a rough mode screens the data, and a quick fit of the wider model confirms.

    The score test alone would mislead where items have few contests, and the mode overfits them.
    Beside personal deviations the factors trade off with the SDs, and the quick fit is too sure.
    There a parametric bootstrap of the score test confirms.
    """

    option = "fading"

    def test(self, candidate: Candidate) -> Finding | None:
        model, data = candidate.model, candidate.data
        if model.family is not GumbelLikelihood or model.likelihood != "ranking":
            return None
        if data.n_entries == 2 * data.n_contests or count_steps(Contests.of(data)) == 1:
            return None
        design = candidate.design
        screen = score_test(data, design, *lay_out(data, design))
        if not screen.matters(_SCREEN_LEVEL):
            return None
        if model.personal:
            found = bootstrap_test(screen, model, data, design)
        else:
            found = wald_test(replace(model, fading=True), data, design)
        if not found.matters(_LEVEL):
            return None
        how = "noisier" if found.log_factors @ found.picks < 0 else "more predictable"
        return Finding(
            True,
            f"Later places are {how} than the first, so the model learns by how much, and "
            "strengths and effects are on the scale of winning.",
        )


def score_test(data: Rankings, design: Design, played: Contests, rows: Predictor) -> Evidence:
    """Whether the steps agree on U / I, the Newton step in a factor on their scores.

    U is averaged over rough posterior deviations, which takes off most of what overfitting adds.
    """
    objective = PlackettLuceObjective.of(played, rows, design)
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
    return Evidence(change - change[0], float(chdtrc(steps.count - 1, chi_square)), steps.picks)


def bootstrap_test(seen: Evidence, model: object, data: Rankings, design: Design) -> Evidence:
    """Hotelling's test of the score test's log factors against those of the plain model's replays.

    A few replays show whether anything large is left once the score test's bias is taken off.
    """
    replays = _replayed_log_factors(model, data, design)
    null = list(islice(replays, _FEW_REPLAYS))
    rough = Evidence(seen.log_factors - np.mean(null, axis=0), 1.0, seen.picks)
    if not rough.is_large:
        return rough
    null += islice(replays, _REPLAYS - _FEW_REPLAYS)
    excess, n, k = seen.log_factors - np.mean(null, axis=0), _REPLAYS, len(seen.picks) - 1
    covariance = np.cov(null, rowvar=False)[1:, 1:] * (1 + 1 / n)
    f_ratio = excess[1:] @ np.linalg.pinv(covariance) @ excess[1:] * (n - k) / (k * (n - 1))
    return Evidence(excess, float(fdtrc(k, n - k, f_ratio)), seen.picks)


def _replayed_log_factors(model: object, data: Rankings, design: Design) -> Iterator[np.ndarray]:
    """Each replay has its own posterior draw, and the data's ties in the same places."""
    objective, prior = problem(model, data, design)
    assert isinstance(objective, PlackettLuceObjective)
    found, rng = approximate(objective, prior, tolerance=_TOLERANCE), np.random.default_rng(0)
    (contests, rows), predictor = lay_out(data, design), objective.predictor
    contest = np.repeat(np.arange(len(contests)), contests.sizes)
    for seed in count(1):
        for deviation in found.precision.deviations(WIDTH, seed).T:
            scores = predictor.scores((found.mean + deviation)[: predictor.n_coefficients])
            order = np.lexsort((-scores[contests.row] - rng.gumbel(size=len(contest)), contest))
            replay = replace(contests, row=contests.row[order])
            yield score_test(data, design, replay, rows).log_factors


def wald_test(wider: object, data: Rankings, design: Design) -> Evidence:
    """From the Gaussian approximation to the posterior of a model with fading, if it is found."""
    objective, prior = problem(wider, data, design)
    assert isinstance(objective, FadingObjective)
    found, ratios = approximate(objective, prior, tolerance=_TOLERANCE), objective.ratios
    mean = found.mean[ratios]
    covariance = found.precision.solve(np.eye(len(prior), len(mean), -ratios.start))[ratios]
    chi_square = float(mean @ np.linalg.solve(covariance, mean)) if found.converged else 0.0
    p_value = float(chdtrc(len(mean), chi_square))
    return Evidence(np.log(factors_of(mean)), p_value, objective.steps.picks)
