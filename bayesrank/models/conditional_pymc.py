"""The conditional pairwise likelihood as a PyMC model, with its curvature corrected."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.data.design import Design, Matrix
from bayesrank.data.rankings import Rankings
from bayesrank.estimators.conditional import Curvature, curvature
from bayesrank.estimators.conditional_likelihood import LocalLikelihood
from bayesrank.estimators.conditional_problem import Problem, local_problem
from bayesrank.kernels.predictor import Predictor
from bayesrank.models import hierarchy, sampling
from bayesrank.models.conditional import ConditionalPairwise
from bayesrank.models.specification import Settings
from bayesrank.ops.base import Tensor, shared
from bayesrank.ops.conditional import strata_logp
from bayesrank.ops.linear import linear_scores
from bayesrank.results.conditional_posterior import ConditionalPosterior


def build(spec: ConditionalPairwise, data: Rankings, design: Design) -> pm.Model:
    problem, prior_sd = local_problem(data, design), spec.prior.effect_sd(design)
    return _model(problem, prior_sd, curvature(problem, prior_sd), spec.nonnegative)


def sample(
    spec: ConditionalPairwise, data: Rankings, design: Design, settings: Settings
) -> ConditionalPosterior:
    problem, prior_sd = local_problem(data, design), spec.prior.effect_sd(design)
    correction = curvature(problem, prior_sd)
    start = correction.centre / prior_sd
    if spec.nonnegative:
        start = np.log(np.maximum(correction.centre, np.sqrt(correction.covariance.diagonal())))
    trace = sampling.sample(
        _model(problem, prior_sd, correction, spec.nonnegative),
        settings,
        start={"effect": start},
        jitter=0.25,
        target_accept=0.95 if spec.nonnegative else 0.8,  # the log of an effect near zero is skewed
    )
    reason = problem.unidentified()
    notes = (f"{reason} There the posterior only repeats the prior.",) if reason else ()
    return ConditionalPosterior(
        model=spec, data=data, design=design, trace=trace, pairs=problem.counts, notes=notes
    )


def _model(
    problem: Problem[LocalLikelihood],
    prior_sd: np.ndarray,
    correction: Curvature,
    nonnegative: bool,
) -> pm.Model:
    with pm.Model() as model:
        if nonnegative:
            model.add_coord("term", tuple(problem.terms))
            effect = pm.HalfNormal("effect", shared(prior_sd, "effect_sd"), dims="term")
        else:
            effect = hierarchy.effects("effect", "term", tuple(problem.terms), prior_sd)
        centre = shared(correction.centre, "centre")
        flattened = centre + pt.dot(shared(correction.squeeze, "squeeze"), effect - centre)
        scores = _scores(problem.likelihood.matrix, flattened)
        pm.Potential("pairs", strata_logp(scores, problem.likelihood.strata))
    return model


def _scores(matrix: Matrix, effects: Tensor) -> Tensor:
    if isinstance(matrix, np.ndarray):
        return pt.dot(effects, shared(np.array(matrix.T, order="C"), "covariates"))
    return linear_scores(effects, Predictor(matrix, np.empty((0, matrix.shape[0]))))
