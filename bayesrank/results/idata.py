"""A posterior fit as the DataTree that ArviZ's functions take."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from bayesrank.numerics.contests import Contests
from bayesrank.results.loo import copies_of, n_copies
from bayesrank.results.notes import is_composite

MOST_LOG_LIKELIHOODS = 50_000_000
"""Draws times units. ArviZ holds several arrays of this size at once."""


def with_observations(trace: xr.DataTree, fit: Any) -> xr.DataTree:
    """Add `observed_data` and, if it can be held, a `log_likelihood` that is computed when read.

    Both have the variable `place`, as the model's `build()` has.
    """
    likelihood = getattr(fit.model, "likelihood", "ranking")
    contests = Contests.of(fit.data)
    place = (contests.pairwise() if likelihood == "pairwise" else contests).place
    sides = {"place_dim_0": range(len(place))}  # PyMC's name, which its predictive draws get
    trace["observed_data"] = xr.Dataset({"place": (list(sides), place)}, sides)

    labels, weight = fit.units()
    fits_in_memory = n_copies(weight).sum() * fit.n_draws <= MOST_LOG_LIKELIHOODS
    if fits_in_memory and not is_composite(fit.data, likelihood):
        unit, share = copies_of(weight)
        coords = {dim: trace["posterior"].coords[dim].values for dim in ("chain", "draw")}
        coords[labels.name] = labels[unit]
        values = _LogLikelihoods(fit, unit, share, tuple(map(len, coords.values())))
        lazy = xr.Variable(list(coords), indexing.LazilyIndexedArray(values))
        trace["log_likelihood"] = xr.Dataset({"place": lazy}, coords)
    return trace


class _LogLikelihoods(BackendArray):
    """Chains by draws by copies of units."""

    def __init__(self, fit: Any, unit: np.ndarray, share: np.ndarray, shape: tuple[int, ...]):
        self.fit, self.unit, self.share = fit, unit, share
        self.shape, self.dtype = shape, np.dtype(float)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._all.__getitem__)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(self.fit, self.unit, self.share, self.shape)  # a fit never changes

    @cached_property
    def _all(self) -> np.ndarray:
        blocks, column = self.fit.pointwise(self.fit.data, self.fit.design)
        values = np.hstack(list(blocks)).take(column[self.unit], axis=1)
        values *= self.share
        return values.reshape(self.shape)
