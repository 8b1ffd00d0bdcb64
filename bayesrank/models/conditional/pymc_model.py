"""The conditional pairwise likelihood as a PyMC model, with its curvature corrected."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.data.rankings import Rankings
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.conditional.estimate import SandwichCorrection, sandwich_correction
from bayesrank.models.conditional.likelihood import LocalLikelihood
from bayesrank.models.conditional.model import ConditionalPairwise
from bayesrank.models.conditional.op import strata_logp
from bayesrank.models.conditional.posterior import ConditionalPosterior
from bayesrank.models.conditional.problem import Problem, local_problem
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design, Matrix
from bayesrank.terms.variables.linear_ops import linear_scores

type Start = dict[str, np.ndarray]


def build(spec: ConditionalPairwise, data: Rankings, design: Design) -> pm.Model:
    return _model(spec, local_problem(data, design), design)[0]


def sample(
    spec: ConditionalPairwise, data: Rankings, design: Design, settings: Settings
) -> ConditionalPosterior:
    problem = local_problem(data, design)
    model, start = _model(spec, problem, design)
    acceptance = 0.95 if spec.nonnegative else 0.8  # the log of an effect near zero is skewed
    trace = sampler.sample(model, settings, start, jitter=0.25, target_accept=acceptance)
    reason = problem.unidentified()
    notes = (f"{reason} There the posterior only repeats the prior.",) if reason else ()
    return ConditionalPosterior(
        model=spec,
        data=data,
        design=design,
        posterior=SampledPosterior(trace),
        pairs=problem.counts,
        notes=notes,
    )


def _model(
    spec: ConditionalPairwise, problem: Problem[LocalLikelihood], design: Design
) -> tuple[pm.Model, Start]:
    prior_sd = spec.prior.effect_sd(design)
    correction = sandwich_correction(problem, prior_sd)
    with pm.Model(coords={"term": design.effect_names}) as model:
        effect, start = (_nonnegative if spec.nonnegative else _free)(prior_sd, correction)
        centre = shared(correction.centre, "centre")
        flattened = centre + pt.dot(shared(correction.squeeze, "squeeze"), effect - centre)
        scores = _scores(problem.likelihood.matrix, flattened)
        pm.Potential("pairs", strata_logp(scores, problem.likelihood.strata))
    return model, start


def _free(prior_sd: np.ndarray, correction: SandwichCorrection) -> tuple[Tensor, Start]:
    """Independent normal effects, sampled along the posterior's own axes.

    Turning standard normals leaves their prior as it is, and removes correlations that slow NUTS.
    """
    _, axes = np.linalg.eigh(correction.covariance / np.outer(prior_sd, prior_sd))
    pm.modelcontext(None).add_coord("axis", range(len(prior_sd)))
    along = pm.Normal("rotated_effect", dims="axis")
    effect = pt.dot(shared(prior_sd[:, None] * axes, "axes"), along)
    start = {"rotated_effect": (correction.centre / prior_sd) @ axes}
    return pm.Deterministic("effect", effect, dims="term"), start


def _nonnegative(prior_sd: np.ndarray, correction: SandwichCorrection) -> tuple[Tensor, Start]:
    effect = pm.HalfNormal("effect", shared(prior_sd, "effect_sd"), dims="term")
    typical = np.maximum(correction.centre, np.sqrt(correction.covariance.diagonal()))
    return effect, {"effect": np.log(typical)}


def _scores(matrix: Matrix, effects: Tensor) -> Tensor:
    if isinstance(matrix, np.ndarray):
        return pt.dot(effects, shared(np.array(matrix.T, order="C"), "covariates"))
    return linear_scores(effects, Predictor(matrix, np.empty((0, matrix.shape[0]))))
