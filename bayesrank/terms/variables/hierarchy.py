"""The priors on strengths and group effects, as PyMC variables."""

from collections.abc import Callable, Iterable
from functools import partial
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.data.connectivity import has_unequal_sides, leagues
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design
from bayesrank.terms.priors import Priors, SDPrior
from bayesrank.terms.variables.effects import EffectVariables
from bayesrank.terms.variables.linear_ops import matrix_product
from bayesrank.terms.variables.nesting import Nest, RoughFit, nests, shrinkage
from bayesrank.terms.variables.preconditioning import GUESSED_SD, side_information
from bayesrank.terms.variables.transforms import Pooled, PooledNormal, ShiftedNormal
from bayesrank.terms.variables.walk import average_move


def coefficients(
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    priors: Priors,
    adjust: bool,
    rough_fit: RoughFit,
    gain: Tensor = None,
    pool_strengths: Callable[..., Tensor] | None = None,
) -> Tensor:
    """Add the variables to the current model, and join them in the predictor's order.

    `gain` is how many times more a contest tells than under Gumbel noise; it sets only the speed.
    So does `pool_strengths`, which stands in for `pooled`.
    """
    layout = design.layout
    known = list(layout.split(information(contests, predictor)).values())
    free_level, league = not has_unequal_sides(data), leagues(data)
    effects = EffectVariables.add(
        data, design, contests, predictor, priors.effect_sd(design), adjust, gain
    )
    blocks = _term_priors(data, design, priors, effects.regression, free_level)
    within = nests(data, design, league, rough_fit)
    gains = _gains(within, known, [block.sd for block in blocks], gain)

    values: dict[int, Tensor] = {}
    totals: dict[int, Tensor] = {}  # with those that a block lies in, and what it has absorbed
    walk = layout.walk
    walk_at = None if walk is None else layout.random.index(walk)
    for at in sorted(_outer_first(within, len(blocks)), key=lambda at: at != walk_at):
        name = blocks[at].name
        absorbed = by_effects = effects.absorbed(name, layout.slices[name])
        inherited = 0.0
        if nest := within.get(at):
            inherited = matrix_product(nest.shares, totals[nest.outer], f"{name}_within")
            share = shrinkage(at, within, known)
            absorbed = _plus(_taken_over(name, inherited, nest, share, gain), by_effects)
        if at == 0 and walk is not None and walk_at is not None:
            absorbed = _plus(
                average_move(walk, values[walk_at], known[0], known[walk_at]), absorbed
            )
        pool, among = (pool_strengths or pooled, league) if at == 0 else (pooled, None)
        independent = partial(pool, *blocks[at], known[at], free_level, gains[at], among, absorbed)
        values[at] = layout.random[at].add_variable(blocks[at].sd, known[at], independent)
        totals[at] = _plus(values[at] + inherited, by_effects)
    return pt.concatenate([*(values[at] for at in range(len(blocks))), *effects.variables])


class _TermPrior(NamedTuple):
    """The prior of the strengths, or of one group's effects."""

    name: str
    dim: str
    levels: pd.Index
    mean: Tensor
    sd: Tensor


def _term_priors(
    data: Rankings, design: Design, priors: Priors, regression: Tensor, free_level: bool
) -> list[_TermPrior]:
    mean = regression + (0.0 if free_level else pm.Normal("strength_mean", 0, priors.level_sd))
    return [
        _TermPrior(
            term.variable,
            term.dim,
            term.levels,
            mean if term is design.strengths else 0.0,
            _sd(term.sd_variable, prior),
        )
        for term, prior in zip(design.layout.random, priors.of_sds(data, design), strict=True)
    ]


def _sd(name: str, prior: SDPrior) -> Tensor:
    if prior.power == 2:
        return pm.HalfNormal(name, prior.scale)
    return pm.Exponential(name, scale=shared(prior.scale, f"{name}_scale"))


def _taken_over(
    name: str, inherited: Tensor, nest: Nest, share: np.ndarray, gain: Tensor
) -> Tensor:
    """share · (inherited - total): how far an inner level falls as its outer ones rise."""
    total = shared(nest.total, f"{name}_total") / (1.0 if gain is None else pt.sqrt(gain))
    return shared(share, f"{name}_taken") * (inherited - inherited.mean() - total)


def _plus(value: Tensor, other: Tensor) -> Tensor:
    return value if other is None else value + other


def _outer_first(within: dict[int, Nest], n_blocks: int) -> Iterable[int]:
    before = {b: [within[b].outer] if b in within else [] for b in range(n_blocks)}
    return TopologicalSorter(before).static_order()


def _gains(
    within: dict[int, Nest], known: list[np.ndarray], sds: list[Tensor], gain: Tensor
) -> list[Tensor]:
    """Per block, the factor on its information: less, where inner effects can stand in for it."""
    gains = [gain] * len(sds)
    for inner in reversed(list(_outer_first(within, len(sds)))):
        if nest := within.get(inner):
            typical = shared(np.median(known[inner]), f"typical_information_{inner}")
            own = 1.0 if gains[inner] is None else gains[inner]
            gains[nest.outer] = own / (1 + own * typical * sds[inner] ** 2)
    return gains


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
    return register(name, ShiftedNormal(), parameters, dims=(dim,), default_transform=Pooled())


def following(absorbed: Tensor, sd: Tensor, information: Tensor) -> Tensor:
    """The shift in the random effects that offsets `absorbed`, rescaled from the guessed SD."""
    return -absorbed * (GUESSED_SD**-2 + information) / (2 / sd**2 + information)


def information(contests: Contests, predictor: Predictor) -> np.ndarray:
    """Per coefficient of the predictor's sparse part, roughly its Fisher information."""
    per_row = np.bincount(contests.row, side_information(contests), predictor.n_rows)
    return predictor.sparse.power(2).T @ per_row
