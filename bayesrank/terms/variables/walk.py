"""A random walk as PyMC variables."""

from typing import TYPE_CHECKING

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared

if TYPE_CHECKING:
    from bayesrank.terms.walk import Walk


def walk_variable(walk: "Walk", sd: Tensor) -> Tensor:
    """Sum each item's steps. One step has little information, so they are sampled standardised."""
    pm.modelcontext(None).add_coord(walk.dim, walk.levels)
    steps = pm.Normal("drift_step", dims=walk.dim)
    totals = pt.cumsum(steps * shared(np.sqrt(walk.gaps), "drift_root_gap"))
    first_level = (walk.starts[:-1] - np.arange(len(walk.starts) - 1))[walk.item[walk.is_later]]
    before = pt.concatenate([pt.zeros(1), totals])[shared(first_level, "drift_first_level")]
    return pm.Deterministic(walk.variable, sd * (totals - before), dims=walk.dim)
