"""What the public distributions share: a table of ranks, with a row per contest."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import Discrete
from pymc.pytensorf import convert_observed_data
from pytensor.compile import SharedVariable
from pytensor.graph import Variable
from pytensor.raise_op import CheckAndRaise

from bayesrank.backend.op import Tensor
from bayesrank.errors import DataError
from bayesrank.likelihoods.observed import ContestArrays
from bayesrank.likelihoods.sorting import SortSides


class RankTable(Discrete):
    """A distribution of ranks. PyMC alone would impute an empty rank, and truncate a fraction."""

    def __new__(cls, name: str, *parameters: Any, observed: Any = None, **options: Any) -> Tensor:
        ranks = observed.get_value() if isinstance(observed, SharedVariable) else observed
        if ranks is not None and not isinstance(ranks := convert_observed_data(ranks), Variable):
            _check_whole(name, np.ma.filled(ranks.astype(float), np.nan))
        return super().__new__(cls, name, *parameters, observed=observed, **options)


def _check_whole(name: str, ranks: np.ndarray) -> None:
    if len(bad := np.argwhere(~np.isfinite(ranks) | (ranks != np.round(ranks)))):
        raise DataError(
            f"The observed ranks of {name!r} hold {ranks[tuple(bad[0])]} at {bad[0].tolist()}; "
            "each must be a whole number. Give tied entries equal ranks, and unranked ones a "
            "shared last rank. Leave out those who did not take part, with a variable for each "
            "size of contest."
        )


def aligned(ranks: Tensor, *parameters: Tensor) -> list[Tensor]:
    """Broadcast ranks and parameters, and check at every call that their shapes agree.

    PyTensor takes that on trust, and the kernels do not check their bounds.
    """
    tables = list(map(pt.as_tensor_variable, (ranks, *parameters)))
    ndim = max(table.ndim for table in tables)
    tables = [pt.atleast_Nd(table, n=ndim) for table in tables]
    lengths: dict[int, Tensor] = {}
    agreements = [
        pt.eq(lengths.setdefault(axis, table.shape[axis]), table.shape[axis])
        for table in tables
        for axis, spreads in enumerate(table.broadcastable)
        if not spreads
    ]
    check = CheckAndRaise(ValueError, "The ranks and their parameters differ in shape.")
    return list(pt.broadcast_arrays(tables[0], *(check(one, *agreements) for one in tables[1:])))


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
