"""The priors on strengths, group effects and covariate effects, as PyMC variables."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy.sparse import csr_array, issparse

from bayesrank.data.connectivity import has_unequal_sides, leagues
from bayesrank.data.design import Design, Matrix
from bayesrank.data.rankings import Rankings
from bayesrank.distributions.registering import register
from bayesrank.kernels.contests import Contests
from bayesrank.kernels.predictor import Predictor
from bayesrank.models.priors import Priors
from bayesrank.models.sketch import GUESSED_SD, Sketch
from bayesrank.models.transforms import Pooled, PooledNormal, Shifted, ShiftedNormal, Standardised
from bayesrank.models.whitening import product, whitened_normal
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
    pool_strengths: Callable[..., Tensor] | None = None,
) -> Tensor:
    """Add the variables to the current model, and join them in the predictor's order.

    `gain` is how many times more a contest tells than under Gumbel noise; it sets only the speed.
    So does `pool_strengths`, which stands in for `pooled`.
    """
    ends = np.cumsum([data.n_items, *(len(group.levels) for group in design.groups)])
    known = np.split(information(contests, predictor), ends)
    free_level = not has_unequal_sides(data)
    effect, regression, sketch = _effects(data, design, contests, predictor, priors, adjust)
    offsets = [_offset(sketch, effect, end, len(known[n]), n) for n, end in enumerate(ends)]

    mean = 0.0 if free_level else pm.Normal("strength_mean", 0, priors.strength_sd)
    sd = pm.HalfNormal("strength_sd", priors.strength_sd)
    geometry = known[0], free_level, gain, leagues(data)
    pool = pool_strengths or pooled
    parts = [pool("strength", "item", data.items, mean + regression, sd, *geometry, offsets[0])]

    for position, group in enumerate(design.groups):
        names = GroupNames.of(design, position)
        sd = pm.HalfNormal(names.sd, priors.group_sd)
        geometry = known[position + 1], free_level, gain, None, offsets[position + 1]
        parts.append(pooled(names.effect, names.dim, group.levels, 0.0, sd, *geometry))
    return pt.concatenate(parts + [effect] * bool(design.terms))


def effects(
    name: str,
    dim: str,
    terms: tuple[str, ...],
    sd: np.ndarray,
    covariance: np.ndarray | None = None,
    shift: Tensor = None,
) -> Tensor:
    """Independent normal effects, each with its own prior SD; the rest is for `whitened_normal`."""
    pm.modelcontext(None).add_coord(dim, terms)
    if covariance is not None:
        return whitened_normal(name, dim, sd, covariance, shift)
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
    per_row = np.bincount(contests.row, contests.information(), predictor.n_rows)
    return _TYPICAL_INFORMATION * (predictor.sparse.T @ per_row)


def _effects(
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    priors: Priors,
    adjust: bool,
) -> tuple[Tensor, Tensor, Sketch | None]:
    """The effects; the regression of strengths on items' own covariate means (Mundlak's device)."""
    if not design.terms:
        return None, 0.0, None
    sd, adjusted, n_terms = (
        priors.effect_sd(design),
        design.varies_within_item & adjust,
        len(design.terms),
    )
    means, centre = np.empty((data.n_items, 0)), np.empty(0)
    if adjusted.any():
        means, centre = adjusted_means(data, design)
    per_side = _TYPICAL_INFORMATION * contests.information()
    sketch = Sketch.of(contests, predictor, per_side, np.append(sd, sd[adjusted]), means)
    covariance = sketch and sketch.covariance[:n_terms, :n_terms]
    effect = effects("effect", "term", design.terms, sd, covariance)
    if not adjusted.any():
        return effect, 0.0, sketch

    shift = None
    if sketch is not None:
        coupling, covariance = sketch.slopes_given_effects(n_terms)
        shift = product(shared(sd[adjusted, None] * coupling / sd, "coupling"), effect)
    terms = tuple(np.array(design.terms, object)[adjusted])
    slopes = effects("adjustment", "adjusted_term", terms, sd[adjusted], covariance, shift)
    offset = (shared(centre, "mean_of_item_means") * slopes).sum()
    return effect, linear_scores(slopes, _as_predictor(means), "item_means") - offset, sketch


def _offset(sketch: Sketch | None, effect: Tensor, end: int, size: int, block: int) -> Tensor:
    """The part of the tangled terms' scores that one block of random effects could take over."""
    if sketch is None or not len(sketch.tangled):
        return None
    tangled = effect[shared(sketch.tangled, f"tangled_{block}")]
    absorbed = _as_predictor(sketch.absorbed[:, end - size : end].T)
    return linear_scores(tangled, absorbed, f"absorbed_{block}")


def _as_predictor(matrix: Matrix) -> Predictor:
    if issparse(matrix):
        return Predictor(csr_array(matrix), np.empty((0, matrix.shape[0])))
    return Predictor(csr_array((len(matrix), 0)), np.array(matrix.T, order="C"))
