"""A random walk as PyMC variables."""

from typing import TYPE_CHECKING

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.sparse import csr_array

from bayesrank.backend.op import Tensor, shared
from bayesrank.terms.variables.linear_ops import matrix_product
from bayesrank.terms.variables.preconditioning import GUESSED_SD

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


def average_move(
    walk: "Walk", moves: Tensor, of_items: np.ndarray, of_levels: np.ndarray
) -> Tensor:
    """Per item, Σ I·move / (Σ I + 1/sd²), given the information I in the strengths and levels.

    Results pin an item's average over time, not its first value, so the sampler holds that.
    """
    item = walk.item[walk.is_later]
    cells = of_levels / (of_items[item] + GUESSED_SD**-2), (item, np.arange(len(item)))
    return matrix_product(csr_array(cells, (len(of_items), len(item))), moves, "drift_shares")
