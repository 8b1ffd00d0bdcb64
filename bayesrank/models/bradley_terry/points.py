"""Bradley-Terry by maximum likelihood, by the joint mode, and by Monte Carlo EM."""

import importlib
from dataclasses import replace

import numpy as np

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError
from bayesrank.inference.joint_mode import Hierarchy
from bayesrank.inference.mcem import MOST_ROUNDS, Density, RandomEffects, Sampler
from bayesrank.inference.mle import check_separation, lay_out_finite, maximum_likelihood
from bayesrank.inference.point_notes import (
    collapse_problems,
    composite_mcem_notes,
    finite_notes,
    point_problems,
    spread_problems,
)
from bayesrank.models.bradley_terry.estimate import BradleyTerryEstimate, pooled_likelihood
from bayesrank.models.bradley_terry.objective import PlackettLuceLikelihood
from bayesrank.models.specification import Settings, StrengthSpecification
from bayesrank.progress import tracked
from bayesrank.results.notes import league_notes
from bayesrank.terms.design import Design

_MCEM_DRAWS, _MCEM_TUNE = 1000, 75


def mle(spec: StrengthSpecification, data: Rankings, design: Design) -> BradleyTerryEstimate:
    part, predictor = lay_out_finite(data, design)
    likelihood = PlackettLuceLikelihood.of(part.contests, predictor, design, spec.likelihood)
    optimum, part = maximum_likelihood(likelihood, data, design, part, likelihood.start())
    return BradleyTerryEstimate(
        model=spec,
        data=data,
        design=design,
        method="mle",
        point=optimum.point,
        effect_sd=_effect_sd(likelihood, data, design, optimum.point),
        limit=part.limit,
        maximum=optimum.value,
        log_draw=_log_draw(likelihood, optimum.point),
        notes=finite_notes(data, part),
        problems=point_problems(data, "mle", optimum.converged),
    )


def joint_mode(spec: StrengthSpecification, data: Rankings, design: Design) -> BradleyTerryEstimate:
    likelihood, prior = pooled_likelihood(data, design, spec.likelihood), spec.prior
    random = _block_sizes(data, design)
    fixed_sd = [prior.strength_sd] * has_unequal_sides(data) + [prior.draw] * likelihood.has_draws
    sizes = (*random, len(design.effect_names)) if design.effect_names else random
    hierarchy = Hierarchy(
        likelihood, sizes, prior.variance_shape, prior.variance_scale, np.array(fixed_sd)
    )
    optimum = hierarchy.mode()
    variances = hierarchy.variances(optimum.point)
    precision = hierarchy.precision(variances)
    problems = point_problems(data, "map", optimum.converged)
    shares = hierarchy.prior_shares(optimum.point)[: len(random)]
    return BradleyTerryEstimate(
        model=spec,
        data=data,
        design=design,
        method="map",
        point=optimum.point,
        effect_sd=_effect_sd(likelihood, data, design, optimum.point, precision),
        limit=np.zeros(data.n_items),
        population_sd=tuple(np.sqrt(variances[: len(random)]).tolist()),
        population_error=(np.nan,) * len(random),
        precision=precision,
        log_draw=_log_draw(likelihood, optimum.point),
        notes=league_notes(data),
        problems=problems or collapse_problems(design, shares),
    )


def mcem(
    spec: StrengthSpecification, data: Rankings, design: Design, settings: Settings
) -> BradleyTerryEstimate:
    likelihood, sizes = pooled_likelihood(data, design, spec.likelihood), _block_sizes(data, design)
    model = RandomEffects(likelihood, np.repeat(np.arange(len(sizes)), sizes))
    start, sd = model.start()
    if start.escape is not None:
        size = np.abs(start.escape) / likelihood.unit
        check_separation(design, size[sum(sizes) :][: len(design.effect_names)] > size.max() / 100)
        raise DataError(
            "No finite estimate exists: every contest of two is a draw, or the larger team always "
            'wins or always loses. Use method="nuts", whose priors keep every estimate finite.'
        )
    rounds = tracked(range(MOST_ROUNDS), "Monte Carlo EM", settings.progress)
    draws = settings.draws or _MCEM_DRAWS
    found = model.maximise(start.point, sd, _sampler(settings), draws, rounds)
    errors = np.sqrt(found.covariance.diagonal())
    effect_sd = errors[: len(design.effect_names)]
    if likelihood.pairs:
        composite = likelihood.uncertainty(found.point, model.precision(found.sd))
        terms = sum(sizes) + np.arange(len(design.effect_names))
        effect_sd = effect_sd * composite.sd(terms) / replace(composite, middle=None).sd(terms)
    return BradleyTerryEstimate(
        model=spec,
        data=data,
        design=design,
        method="mcem",
        point=found.point,
        effect_sd=effect_sd,
        limit=np.zeros(data.n_items),
        population_sd=tuple(found.sd.tolist()),
        population_error=tuple(errors[-len(sizes) :].tolist()),
        spread=found.spread,
        log_draw=_log_draw(likelihood, found.point),
        notes=(*league_notes(data), *composite_mcem_notes(data, spec.likelihood)),
        problems=(
            *point_problems(data, "mcem", found.converged),
            *spread_problems(design, found.sd, errors[-len(sizes) :]),
        ),
    )


def _sampler(settings: Settings) -> Sampler:
    sampling = importlib.import_module("bayesrank.inference.nuts")  # it loads PyMC
    seeds, tune = np.random.default_rng(settings.seed), settings.tune or _MCEM_TUNE

    def sample(density: Density, size: int, count: int) -> np.ndarray:
        chain = Settings(seed=int(seeds.integers(2**62)), draws=count, tune=tune)
        return sampling.sample_density(density, size, chain)

    return sample


def _block_sizes(data: Rankings, design: Design) -> tuple[int, ...]:
    return data.n_items, *(len(group.levels) for group in design.groups)


def _effect_sd(
    likelihood: PlackettLuceLikelihood,
    data: Rankings,
    design: Design,
    point: np.ndarray,
    precision: np.ndarray | None = None,
) -> np.ndarray:
    if not design.effect_names:
        return np.zeros(0)
    terms = sum(_block_sizes(data, design)) + np.arange(len(design.effect_names))
    return likelihood.uncertainty(point, precision).sd(terms)


def _log_draw(likelihood: PlackettLuceLikelihood, point: np.ndarray) -> float | None:
    return float(point[-1]) if likelihood.has_draws else None
