"""Maximum likelihood with the random terms integrated out, by Monte Carlo EM."""

import importlib
from dataclasses import replace
from typing import Any

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, Option
from bayesrank.inference.joint_mode import pooled_objective, pooled_uncertainty
from bayesrank.inference.mcem_steps import MOST_ROUNDS, Density, RandomEffects, Sampler
from bayesrank.inference.memory import check_memory
from bayesrank.inference.method import Method, Settings
from bayesrank.inference.mle import check_separation
from bayesrank.inference.point_notes import composite_mcem_notes, point_problems, spread_problems
from bayesrank.numerics.variances import Uncertainty
from bayesrank.progress import tracked
from bayesrank.results.notes import is_composite, league_notes
from bayesrank.results.point import PointFit
from bayesrank.terms.design import Design
from bayesrank.terms.layout import positions

_DRAWS, _TUNE = 1000, 75
_FOLD_DRAWS = 100  # a fold needs the effects alone, and to about a tenth of their standard errors


class MonteCarloEM(Method):
    name = "mcem"
    label = "Monte Carlo EM"
    options = ("draws", "tune")
    is_slow = True

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> PointFit:
        objective, sizes = pooled_objective(model, data, design), design.layout.random_sizes
        draws = settings.draws or _DRAWS
        check_memory(2 * sum(sizes), draws, settings.tune or _TUNE, 1)  # the draws are copied
        marginal = RandomEffects(objective, np.repeat(np.arange(len(sizes)), sizes))
        start, sd = marginal.start()
        if start.escape is not None:
            size = np.abs(start.escape) / objective.unit
            check_separation(design, size[design.layout.effects] > size.max() / 100)
            raise DataError(
                "No finite estimate exists: every contest of two is a draw, or the larger team "
                "always wins or always loses. Use " + Option(method="nuts") + ", whose priors "
                "keep every estimate finite."
            )
        rounds = tracked(range(MOST_ROUNDS), self.label, settings.progress)
        found = marginal.maximise(start.point, sd, _sampler(settings), draws, rounds)
        errors, precision = np.sqrt(found.covariance.diagonal()), marginal.precision(found.sd)
        effect_sd, sd_errors = errors[: len(design.effect_names)], errors[-len(sizes) :]
        if is_composite(data, model.likelihood):
            composite = objective.uncertainty(found.point, precision)
            terms = positions(design.layout.effects)
            effect_sd = effect_sd * composite.sd(terms) / replace(composite, middle=None).sd(terms)
        return PointFit(
            model=model,
            data=data,
            design=design,
            method=self.name,
            point=found.point,
            own=objective.own_parameters(found.point),
            effect_sd=effect_sd,
            limit=np.zeros(data.n_items),
            population_sd=tuple(found.sd.tolist()),
            population_error=tuple(sd_errors.tolist()),
            precision=precision,
            spread=found.spread,
            notes=(*league_notes(data), *composite_mcem_notes(data, model.likelihood)),
            problems=(
                *point_problems(data, self.name, found.converged),
                *spread_problems(design, found.sd, sd_errors),
            ),
        )

    def for_folds(self, fit: Any, settings: Settings) -> Settings:
        return replace(settings, draws=_FOLD_DRAWS)

    def uncertainty(self, fit: PointFit) -> Uncertainty:
        return pooled_uncertainty(fit)


def _sampler(settings: Settings) -> Sampler:
    sampler = importlib.import_module("bayesrank.inference.sampler")  # it loads PyMC
    seeds, tune = np.random.default_rng(settings.seed), settings.tune or _TUNE

    def sample(density: Density, size: int, count: int) -> np.ndarray:
        chain = Settings(seed=int(seeds.integers(2**62)), draws=count, tune=tune)
        return sampler.sample_density(density, size, chain)

    return sample
