"""What an earlier fit found, in the parameters of a fit to more data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from bayesrank.inference.laplace.engine import Start
from bayesrank.inference.laplace.prior import GaussianPrior

_BAND = 1.05  # remainders are solved for afresh whenever the contests pass a power of this


@dataclass(frozen=True, eq=False)
class WarmStart:
    """Levels are matched by name. `prior`, `sizes` and `labels` are those of the new fit."""

    earlier: Any
    prior: GaussianPrior
    sizes: Mapping[str, int]
    labels: Mapping[str, pd.Index]

    def start(self) -> Start:
        old, level = self.earlier.posterior, self.earlier.newcomers()[0].mean()
        sds = [
            np.exp(np.log(old.draws(term.sd_variable)).mean())
            if term.sd_variable in old.variables
            else min(scale / 2, 1.0)
            for term, scale in zip(self.prior.layout.random, self.prior.sd_scales, strict=True)
        ]
        return Start(self._carried(old.centre[:, None], level)[:, 0], np.array(sds))

    def remainders(self, n_contests: float) -> np.ndarray | None:
        """Deviations less their own parts, at unit scale; see `Covariance`.

        They are a small part of a long walk's variance, which a few more contests hardly change.
        None unless the earlier fit already had each serve several columns.
        """
        old, walk = self.earlier.posterior, self.earlier.design.walk
        root, own = old.covariance.root, old.covariance.own
        bands = np.log([self.earlier.data.weight.sum(), n_contests]) // np.log(_BAND)
        if own.shape[1] == root.shape[1] or bands[0] != bands[1] or not self._has_same_terms():
            return None
        values, first = root[:, : own.shape[1]].astype(np.float64), own[walk.starts[:-1]]
        parts = self.earlier.design.layout.slices
        values[parts["strength"]] -= first
        values[parts["drift"]] -= (own - first[walk.item])[walk.is_later]
        return self._carried(values, 0.0) * np.sqrt(root.shape[1])

    def _has_same_terms(self) -> bool:
        old = self.earlier.posterior
        others = self.labels.keys() - {"strength", "drift"}
        return old.sizes.keys() == self.sizes.keys() and all(
            old.labels[name].equals(self.labels[name]) for name in others
        )

    def _carried(self, values: np.ndarray, level: float) -> np.ndarray:
        """From the old parameters by columns. New items start at `level`, and new levels at 0."""
        old, walk = self.earlier.posterior, self.prior.layout.walk
        was, carried = _named(values, old.sizes), np.zeros((len(self.prior), values.shape[1]))
        now = _named(carried, self.sizes)
        now["strength"] += level
        for name in now.keys() & was.keys() - {"drift"}:
            found = self._positions(name)
            now[name][found >= 0] = was[name][found[found >= 0]]
        if walk is not None and "drift" in was:
            nodes = self._bridge @ was["drift"]
            first = nodes[walk.starts[:-1]]
            now["strength"] += first
            now["drift"][:] = (nodes - first[walk.item])[walk.is_later]
        # The engine's strengths leave out what all share.
        if "adjustment" in now:
            now["strength"] += self.prior.centre @ now["adjustment"]
        now["strength"] -= now.get("strength_mean", 0.0)
        return carried

    def _positions(self, name: str) -> np.ndarray:
        """Of a variable's levels among the old ones, or -1."""
        if name not in self.labels:
            return np.zeros(1, int)
        return self.earlier.posterior.labels[name].get_indexer(self.labels[name])

    @cached_property
    def _bridge(self) -> csr_array:
        """The new walk's nodes by the old one's levels."""
        walk, old = self.prior.layout.walk, self.earlier.design.walk
        assert walk is not None
        item = self._positions("strength")[walk.item]
        weights = old.bridge(np.maximum(item, 0), walk.times).weights
        return diags_array(1.0 * (item >= 0), format="csr") @ weights @ old.of_nodes


def _named(values: np.ndarray, sizes: Mapping[str, int]) -> dict[str, np.ndarray]:
    return dict(zip(sizes, np.split(values, np.cumsum(list(sizes.values()))[:-1]), strict=True))
