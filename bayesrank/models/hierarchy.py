"""The priors on strengths and group effects, as PyMC variables."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayesrank.data.connectivity import has_unequal_sides, leagues
from bayesrank.data.design import Design
from bayesrank.data.rankings import Rankings
from bayesrank.distributions.registering import register
from bayesrank.kernels.contests import Contests
from bayesrank.kernels.predictor import Predictor
from bayesrank.models.effects import Effects
from bayesrank.models.priors import Priors
from bayesrank.models.sketch import GUESSED_SD, side_information
from bayesrank.models.transforms import Pooled, PooledNormal, Shifted, ShiftedNormal
from bayesrank.ops.base import Tensor
from bayesrank.results.population import GroupNames


def coefficients(
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    priors: Priors,
    adjust: bool,
    gain: Tensor = None,
    pool_strengths: Callable[..., Tensor] | None = None,
) -> Tensor:
    """Add the variables to the current model, and join them in the predictor's order.

    `gain` is how many times more a contest tells than under Gumbel noise; it sets only the speed.
    So does `pool_strengths`, which stands in for `pooled`.
    """
    ends = np.cumsum([0, data.n_items, *(len(group.levels) for group in design.groups)])
    items, *groups = itertools.starmap(slice, itertools.pairwise(ends))
    known, free_level = information(contests, predictor), not has_unequal_sides(data)
    effects = Effects.add(data, design, contests, predictor, priors.effect_sd(design), adjust)

    mean = 0.0 if free_level else pm.Normal("strength_mean", 0, priors.strength_sd)
    prior = mean + effects.regression, pm.HalfNormal("strength_sd", priors.strength_sd)
    geometry = known[items], free_level, gain, leagues(data), effects.absorbed("strength", items)
    parts = [(pool_strengths or pooled)("strength", "item", data.items, *prior, *geometry)]

    for position, (group, levels) in enumerate(zip(design.groups, groups, strict=True)):
        names = GroupNames.of(design, position)
        prior = 0.0, pm.HalfNormal(names.sd, priors.group_sd)
        absorbed = effects.absorbed(names.effect, levels)
        among = known[levels], free_level, gain, None, absorbed
        parts.append(pooled(names.effect, names.dim, group.levels, *prior, *among))
    return pt.concatenate([*parts, *effects.variables])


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
    absorbed: Tensor = None,
) -> Tensor:
    """Normal random effects; `information` is about what the data tell of each, and sets speed."""
    model = pm.modelcontext(None)
    if dim not in model.coords:
        model.add_coord(dim, levels.tolist())
    mean = pt.atleast_1d(pt.cast(mean, "float64"))
    parameters = mean, sd, *Pooled.parameters(name, information, free_level, gain, league)
    if absorbed is None:
        return register(name, PooledNormal(), parameters, dims=(dim,), default_transform=Pooled())
    parameters = *parameters, following(absorbed, sd, parameters[2])
    return register(name, ShiftedNormal(), parameters, dims=(dim,), default_transform=Shifted())


def following(absorbed: Tensor, sd: Tensor, information: Tensor) -> Tensor:
    """The random effects' answer to the effects, from `absorbed` at the sketch's guessed SD."""
    return -absorbed * (GUESSED_SD**-2 + information) / (2 / sd**2 + information)


def information(contests: Contests, predictor: Predictor) -> np.ndarray:
    """Per coefficient of the predictor's sparse part, roughly its Fisher information."""
    per_row = np.bincount(contests.row, side_information(contests), predictor.n_rows)
    return predictor.sparse.T @ per_row
