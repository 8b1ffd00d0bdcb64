"""The priors on strengths, group effects and covariate effects, as PyMC variables."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy.sparse import csr_array, issparse

from bayesrank.data.connectivity import has_unequal_sides, leagues
from bayesrank.data.design import Design
from bayesrank.data.rankings import Rankings
from bayesrank.distributions.registering import register
from bayesrank.kernels.contests import Contests
from bayesrank.kernels.predictor import Predictor
from bayesrank.models.priors import Priors
from bayesrank.models.transforms import Pooled, PooledNormal, Standardised
from bayesrank.ops.base import Tensor, shared
from bayesrank.ops.linear import linear_scores
from bayesrank.results.population import GroupNames, adjusted_means

# Sides are seldom evenly matched, and a lopsided contest tells less.
_TYPICAL_INFORMATION = 0.35


def coefficients(
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    priors: Priors,
    adjust: bool,
    gain: Tensor = None,
) -> Tensor:
    """Add the variables to the current model, and join them in the predictor's order.

    `gain` is how many times more a contest tells than under Gumbel noise; it sets only the speed.
    """
    sizes = [data.n_items, *(len(group.levels) for group in design.groups)]
    item_information, *level_information, _ = np.split(
        information(contests, predictor), np.cumsum(sizes)
    )
    free_level = not has_unequal_sides(data)
    effect_sd = priors.effect_sd(design)
    effect = [effects("effect", "term", design.terms, effect_sd)] if design.terms else []

    mean = 0.0 if free_level else pm.Normal("strength_mean", 0, priors.strength_sd)
    if adjust and design.varies_within_item.any():
        mean = mean + _adjustment(data, design, effect_sd)
    sd = pm.HalfNormal("strength_sd", priors.strength_sd)
    geometry = item_information, free_level, gain, leagues(data)
    parts = [pooled("strength", "item", data.items, mean, sd, *geometry)]

    for position, group in enumerate(design.groups):
        names = GroupNames.of(design, position)
        sd = pm.HalfNormal(names.sd, priors.group_sd)
        known = level_information[position]
        parts.append(
            pooled(names.effect, names.dim, group.levels, 0.0, sd, known, free_level, gain)
        )
    return pt.concatenate(parts + effect)


def effects(name: str, dim: str, terms: tuple[str, ...], sd: np.ndarray) -> Tensor:
    """Independent normal effects, each with its own prior SD."""
    pm.modelcontext(None).add_coord(dim, terms)
    return pm.Normal(name, 0, shared(sd, f"{name}_sd"), dims=dim, default_transform=Standardised())


def pooled(
    name: str,
    dim: str,
    levels: pd.Index,
    mean: Tensor,
    sd: Tensor,
    information: np.ndarray,
    free_level: bool = True,
    gain: Tensor = None,
    league: np.ndarray | None = None,
) -> Tensor:
    """Normal random effects; `information` is about what the data tell of each, and sets speed."""
    model = pm.modelcontext(None)
    if dim not in model.coords:
        model.add_coord(dim, levels.tolist())
    mean = pt.atleast_1d(pt.cast(mean, "float64"))
    parameters = mean, sd, *Pooled.parameters(name, information, free_level, gain, league)
    return register(name, PooledNormal(), parameters, dims=(dim,), default_transform=Pooled())


def information(contests: Contests, predictor: Predictor) -> np.ndarray:
    """Per coefficient of the predictor's sparse part, roughly its Fisher information."""
    per_row = np.bincount(contests.row, contests.information(), predictor.n_rows)
    return _TYPICAL_INFORMATION * (predictor.sparse.T @ per_row)


def _adjustment(data: Rankings, design: Design, effect_sd: np.ndarray) -> Tensor:
    """The regression of strengths on the items' own covariate means: Mundlak's device."""
    varies = design.varies_within_item
    terms = tuple(np.array(design.terms, object)[varies])
    slopes = effects("adjustment", "adjusted_term", terms, effect_sd[varies])
    means, centre = adjusted_means(data, design)
    if issparse(means):
        regression = Predictor(csr_array(means), np.empty((0, data.n_items)))
    else:
        regression = Predictor(csr_array((data.n_items, 0)), np.array(means.T, order="C"))
    offset = (shared(centre, "mean_of_item_means") * slopes).sum()
    return linear_scores(slopes, regression, "item_means") - offset
