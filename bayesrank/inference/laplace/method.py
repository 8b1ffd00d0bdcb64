"""`method="laplace"`: from a model and its data to a fit."""

from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import LimitError, Option
from bayesrank.inference.joint_mode import pooled_objective
from bayesrank.inference.laplace.accuracy import Accuracy
from bayesrank.inference.laplace.covariance import Covariance
from bayesrank.inference.laplace.engine import Start
from bayesrank.inference.laplace.long_walks import search_for
from bayesrank.inference.laplace.posterior import GaussianPosterior
from bayesrank.inference.laplace.prior import GaussianPrior
from bayesrank.inference.laplace.sd_uncertainty import SDUncertainty
from bayesrank.inference.laplace.warm_start import WarmStart
from bayesrank.inference.memory import memory
from bayesrank.inference.method import Method, Settings
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.results.notes import composite_notes
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import Design

_DRAWS = 4000  # where the covariance is exact, and so they cost little
_MOST_REFITTED_COST = 3_000_000  # numbers that a product reads; past this, the SDs are precise


class Laplace(Method):
    name = "laplace"
    label = "posterior by a Gaussian approximation"
    options = ("draws",)
    gives_posterior = True

    def fit(
        self, model: Any, data: Rankings, design: Design, settings: Settings
    ) -> StrengthPosterior:
        objective, prior = problem(model, data, design)
        start = remainders = None
        if settings.earlier and settings.earlier.method == self.name:
            variables = _variables(design, objective.own_parameters(objective.start()), prior)
            warm = WarmStart(settings.earlier, prior, *variables)
            start, remainders = warm.start(), warm.remainders(data.weight.sum())
        if settings.draws and 8 * int(settings.draws) * (len(prior) + 100) > memory():
            given = Option(draws=int(settings.draws))
            raise LimitError(given + " needs more memory than this machine has. Ask for fewer.")
        return StrengthPosterior(
            model=model,
            data=data,
            design=design,
            method=self.name,
            posterior=_posterior(objective, prior, data, design, settings, start, remainders),
            notes=composite_notes(data, model.likelihood),
        )


def problem(model: Any, data: Rankings, design: Design) -> tuple[LogLikelihood, GaussianPrior]:
    """The arguments of `engine.approximate`."""
    objective = pooled_objective(model, data, design)
    return objective, GaussianPrior.of(model, data, design, objective)


def _posterior(
    objective: LogLikelihood,
    prior: GaussianPrior,
    data: Rankings,
    design: Design,
    settings: Settings,
    start: Start | None,
    remainders: np.ndarray | None,
) -> GaussianPosterior:
    search, rng = search_for(objective, prior), np.random.default_rng(settings.seed or 0)
    found = search.run(start)
    if found.is_settled_by_data or found.precision.information.cost > _MOST_REFITTED_COST:
        uncertainty = SDUncertainty.of(found)
    else:
        uncertainty = SDUncertainty.measured(found, search)
    del search
    columns = settings.draws and -(-settings.draws // 2)
    covariance = Covariance.of(found.precision, rng, columns, remainders)
    n_draws = settings.draws or (_DRAWS if covariance.is_exact else 2 * covariance.root.shape[1])
    sds, shifts = uncertainty.draws(n_draws, rng)

    sizes, labels = _variables(
        design, objective.own_parameters(found.mean[: len(objective.unit)]), prior
    )
    centre, response = found.mean.copy(), uncertainty.response.copy()
    for values in centre, response, covariance.root:
        _add_level(values, sizes, prior)
    names = tuple(term.sd_variable for term in design.layout.random)
    seed, accuracy = int(rng.integers(2**31)), Accuracy.of(found, uncertainty, data)
    return GaussianPosterior(
        sizes, labels, centre, covariance, names, sds, shifts, response, seed, accuracy
    )


def _variables(
    design: Design, own: dict[str, Any], prior: GaussianPrior
) -> tuple[dict[str, int], dict[str, pd.Index]]:
    """The sizes and the labels of the variables, as `build()` names them."""
    terms = design.layout.covariates.levels
    labels = {term.variable: term.levels.rename(term.dim) for term in design.layout.random}
    if len(terms):
        labels["effect"] = terms.rename("term")
    sizes = {name: len(levels) for name, levels in labels.items()}
    for name, value in own.items():
        sizes[name] = np.size(value)
        if np.ndim(value):
            labels[name] = pd.RangeIndex(len(value), name=f"{name}_dim_0")
    if len(prior.centre):
        sizes["adjustment"] = len(prior.centre)
        labels["adjustment"] = terms[design.roles.adjusted].rename("adjusted_term")
    return sizes, labels


def _add_level(values: np.ndarray, sizes: dict[str, int], prior: GaussianPrior) -> None:
    """The engine's strengths leave out what all share: `strength_mean`, less `centre @ γ`."""
    strengths = values[prior.layout.strengths]
    if prior.centre.any():
        strengths -= prior.centre @ values[-len(prior.centre) :]
    if "strength_mean" in sizes:
        strengths += values[sum(list(sizes.values())[: list(sizes).index("strength_mean")])]
