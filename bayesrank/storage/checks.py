"""Checks on a loaded fit. Kernels index without bounds, so they must never see a malformed one."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.data.assembly import Columns
from bayesrank.data.rankings import Rankings
from bayesrank.storage.kinds import kind_of
from bayesrank.terms.design import Design
from bayesrank.terms.population import GroupNames


def check_fit(fit: Any) -> None:
    """Raise ValueError unless the parts of a fit agree with each other."""
    data, design, model = fit.data, fit.design, fit.model
    _require(isinstance(design, Design) and design.encoder.formula == model.formula, "formula")
    _require(design.effect_names == design.encoder.terms, "terms")
    names = [group.name for group in design.groups]
    _require(names == list(getattr(model, "groups", ())) == list(design.encoder.groups), "groups")
    if data is None and kind_of(fit) == "conditional cluster estimate":
        return
    _check_rankings(data)
    _check_design(design, data.n_entries)
    if hasattr(fit, "trace"):
        _check_trace(fit)
    if hasattr(fit, "point"):
        _check_point(fit)


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"something is wrong with its {part}")


def _is_vector(values: Any, dtype: type, length: int) -> bool:
    return isinstance(values, np.ndarray) and values.dtype == dtype and values.shape == (length,)


def _are_codes(codes: Any, length: int, labels: Any) -> bool:
    is_typed = _is_vector(codes, np.int32, length) and isinstance(labels, pd.Index)
    return is_typed and codes.min() >= 0 and codes.max() < len(labels)


def _check_rankings(data: Rankings) -> None:
    _require(isinstance(data, Rankings) and isinstance(data.columns, Columns), "data")
    n_contests, n_entries, starts = data.n_contests, data.n_entries, data.starts
    _require(n_contests and _is_vector(starts, np.int64, n_contests + 1), "contests")
    in_range = starts[0] == starts.min() == 0 and starts[-1] == starts.max() == n_entries
    _require(in_range and np.diff(starts).min() >= 2, "contests")
    _require(_are_codes(data.item, n_entries, data.items), "items")
    keys = np.sort(data.contest.astype(np.int64) << 32 | data.item)
    _require(data.items.is_unique and np.diff(keys).all(), "items")
    _require(_are_codes(data.referee, n_contests, data.referees), "referees")
    weight = data.weight
    _require(_is_vector(weight, np.float64, n_contests), "weights")
    _require(np.isfinite(weight).all() and weight.min() > 0, "weights")
    _require(_is_vector(data.unranked, bool, n_entries), "places")
    _require(data.as_listed is None or _is_vector(data.as_listed, bool, n_contests), "contests")
    _require(len(data.covariates) == len(data.row) == n_entries, "covariates")
    _check_order(data)


def _check_order(data: Rankings) -> None:
    """Places count up from 0 in each contest; sides count up through the data."""
    _require(_is_vector(data.place, np.int32, data.n_entries), "places")
    firsts, lasts = data.starts[:-1], data.starts[1:] - 1
    step = np.diff(data.place, prepend=0)
    step[firsts] = 0
    _require(not data.place[firsts].any() and step.min() == 0 and step.max() <= 1, "places")
    if data.side is not None:
        _require(_is_vector(data.side, np.int32, data.n_entries), "sides")
        leads = np.diff(data.side, prepend=-1)
        _require(leads.max() == 1 and leads[firsts].all() and (leads >= step).all(), "sides")
        _require((data.side[lasts] > data.side[firsts]).all(), "sides")
        _require(data.sides is None or len(data.sides) == data.side[-1] + 1, "sides")


def _check_design(design: Design, n_entries: int) -> None:
    matrix, n_terms = design.matrix, len(design.effect_names)
    _require(isinstance(matrix, np.ndarray | csr_array) and matrix.dtype == np.float64, "design")
    _require(matrix.shape == (n_entries, n_terms), "design")
    _require(_is_vector(design.scale, np.float64, n_terms), "design")
    _require(_is_vector(design.varies_within_item, bool, n_terms), "design")
    for group in design.groups:
        _require(_are_codes(group.codes, n_entries, group.levels), "groups")


def _check_point(fit: Any) -> None:
    n_items, design, point = fit.data.n_items, fit.design, fit.point
    least = n_items + sum(len(group.levels) for group in design.groups) + len(design.effect_names)
    _require(_is_vector(point, np.float64, len(point)) and len(point) >= least, "estimates")
    _require(_is_vector(fit.limit, np.float64, n_items), "estimates")


def _check_trace(fit: Any) -> None:
    design, model, posterior = fit.design, fit.model, fit.trace["posterior"]
    lengths = {"effect": len(design.effect_names)} if design.effect_names else {}
    for position, group in enumerate(design.groups):
        lengths[GroupNames.of(design, position).effect] = len(group.levels)
    if hasattr(model, "tastes"):
        lengths["share"] = 2 + model.reversed
    _require(all(name in posterior for name in lengths), "draws")
    _require(getattr(model, "tastes", 1) == 1 or "taste_share" in posterior, "draws")
    lengths |= {"effect": len(design.effect_names), "taste_share": getattr(model, "tastes", 1)}
    chains_by_draws = fit.trace["sample_stats"]["diverging"].shape
    for name, draws in posterior.data_vars.items():
        if re.fullmatch(r"strength(_\d+)?|noise", name):
            lengths[name] = fit.data.n_items
        _require(draws.shape[:2] == chains_by_draws, f"draws of {name}")
        if name in lengths:
            is_whole = draws.dtype == np.float64 and draws.shape[2:] == (lengths[name],)
            _require(is_whole, f"draws of {name}")
