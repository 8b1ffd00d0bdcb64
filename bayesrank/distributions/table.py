"""What the public distributions share: a table of ranks, with a row per contest."""

import pytensor.tensor as pt

from bayesrank.distributions.contests import ContestArrays
from bayesrank.ops.base import Tensor
from bayesrank.ops.sorting import SortSides


def table_contests(ranks: Tensor) -> ContestArrays:
    """Lay out contests along the last axis; `row` points into any table of the same shape, flat.

    With observed ranks all of this is constant, and is worked out once, when the model compiles.
    """
    n_contests = pt.prod(ranks.shape[:-1], dtype="int64")
    starts = pt.arange(n_contests + 1, dtype="int64") * ranks.shape[-1]
    order, place = SortSides()(ranks.ravel(), starts)
    no_draws = pt.zeros((n_contests,), "bool")
    return ContestArrays(
        order, place, starts, no_draws, pt.arange(n_contests), pt.ones((n_contests,))
    )
