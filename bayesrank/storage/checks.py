"""Checks across a fit's fields, past the types and shapes of the schema.

Kernels index without bounds, so they must never see a malformed fit.
"""

from typing import Any

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.results.point import PointFit
from bayesrank.storage.fields import require
from bayesrank.terms.groups import Group
from bayesrank.terms.walk import Walk


def check_fit(fit: Any) -> None:
    """Raise ValueError unless the parts of a fit agree with each other."""
    design, model = fit.design, fit.model
    require(design.encoder.formula == model.formula, "formula")
    require(design.effect_names == design.encoder.terms, "terms")
    names = {group.name for group in design.groups if isinstance(group, Group)}
    require(names >= set(getattr(model, "groups", ())), "groups")
    require(fit.method in model.methods, "method")
    if fit.data is not None:
        _check_contests(fit.data)
        _check_order(fit.data)
    require((design.walk is None) == (getattr(model, "drift", None) is None), "drift")
    if design.walk is not None:
        _check_walk(design.walk, fit.data)
    if isinstance(fit, PointFit):
        require(len(fit.point) >= design.layout.size, "estimates")
        require(len(fit.population_sd) in (0, len(design.layout.random)), "estimates")
    if hasattr(getattr(fit, "posterior", None), "trace"):
        _check_draws(fit)
    if hasattr(getattr(fit, "posterior", None), "covariance"):
        _check_gaussian(fit)


def _check_contests(data: Rankings) -> None:
    starts, weight = data.starts, data.weight
    require(len(starts) == len(weight) + 1 > 1, "contests")
    in_range = starts[0] == starts.min() == 0 and starts[-1] == starts.max() == data.n_entries
    require(in_range and np.diff(starts).min() >= 2, "contests")
    keys = np.sort(data.contest.astype(np.int64) << 32 | data.item)
    require(data.items.is_unique and np.diff(keys).all(), "items")
    require(np.isfinite(weight).all() and weight.min() > 0, "weights")


def _check_order(data: Rankings) -> None:
    """Places count up from 0 in each contest; sides count up through the data."""
    firsts, lasts = data.starts[:-1], data.starts[1:] - 1
    step = np.diff(data.place, prepend=0)
    step[firsts] = 0
    require(not data.place[firsts].any() and step.min() == 0 and step.max() <= 1, "places")
    if data.side is not None:
        leads = np.diff(data.side, prepend=-1)
        require(leads.max() == 1 and leads[firsts].all() and (leads >= step).all(), "sides")
        require((data.side[lasts] > data.side[firsts]).all(), "sides")
        require(data.sides is None or len(data.sides) == data.side[-1] + 1, "sides")


def _check_walk(walk: Walk, data: Rankings) -> None:
    starts, n_nodes = walk.starts, len(walk.times)
    require(len(starts) == data.n_items + 1 and starts[0] == starts.min() == 0, "drift")
    require(starts[-1] == starts.max() == n_nodes and np.diff(starts).min() > 0, "drift")
    require(len(walk.levels) == n_nodes - data.n_items > 0 and walk.gaps.min() > 0, "drift")


def _check_gaussian(fit: Any) -> None:
    posterior, layout = fit.posterior, fit.design.layout
    sizes, covariance = posterior.sizes, posterior.covariance
    require(sum(sizes.values()) == len(posterior.centre) > len(covariance.solved), "estimates")
    require(all(sizes.get(t.variable, 0) == len(t.levels) for t in layout.terms), "estimates")
    require(posterior.sd_names == tuple(term.sd_variable for term in layout.random), "draws")
    require(len(covariance.own) in (0, sizes["strength"] + sizes.get("drift", 0)), "estimates")
    if not covariance.is_exact:
        require(0 < covariance.own.shape[1] <= covariance.root.shape[1], "estimates")
        starts = None if layout.walk is None else layout.walk.starts
        require(np.array_equal(covariance.starts, starts), "drift")  # type: ignore[arg-type]


def _check_draws(fit: Any) -> None:
    """The variables whose lengths follow from the design or the model."""
    design, model = fit.design, fit.model
    lengths = {term.variable: len(term.levels) for term in design.groups}
    if design.effect_names:
        lengths["effect"] = len(design.effect_names)
    if hasattr(model, "tastes"):
        lengths["share"] = 2 + model.reversed + fit.has("habit_share")
        if model.tastes > 1:
            lengths["taste_share"] = model.tastes
    for name, length in lengths.items():
        require(fit.has(name), "draws")
        draws = fit.draws(name)
        require(draws.dtype == np.float64 and draws.shape[1:] == (length,), f"draws of {name}")
