"""Fits that have a strength for each item, whichever likelihood and method gave them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.fit import Fit
from bayesrank.results.leaderboard import Standings, leaderboard


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StrengthFit(Fit):
    """A subclass gives its `draws` by variable, and summarises contrasts among them."""

    @property
    def likelihood(self) -> Likelihood:
        return self.model.family.of(self)

    @cached_property
    def leagues(self) -> np.ndarray:
        return connectivity.leagues(self.data)

    def strengths(
        self,
        of: str = "item",
        prob: float = 0.95,
        *,
        at: Mapping[str, Any] | None = None,
        reference: Hashable | None = None,
        scale: str | None = None,
        min_contests: int = 0,
    ) -> pd.DataFrame:
        return leaderboard(self, Standings.of(self, of, at), prob, reference, scale, min_contests)

    def item_estimates(self) -> np.ndarray:
        return self.rank_order(Standings.of(self))

    def mean_of(self, contrasts: Contrasts) -> np.ndarray:
        """The estimate of each contrast, without its baseline."""
        return np.sum([each @ self.mean(name) for name, each in contrasts.weights.items()], axis=0)

    def summarise(self, rows: Standings, reference: int | None, prob: float) -> pd.DataFrame:
        """Each row's estimate, SD and interval, from the average row or from a reference.

        With a reference, also `p_better`.
        """
        raise NotImplementedError

    def rank_order(self, rows: Standings) -> np.ndarray:
        """The values that the rows are ranked by."""
        return self.mean_of(rows.contrasts)

    def rank_intervals(
        self, rows: Standings, shown: np.ndarray, prob: float
    ) -> dict[str, np.ndarray]:
        """Columns for the ranks among the rows shown, where the method has them."""
        return {}

    def item_columns(
        self, rows: Standings, reference: int | None, prob: float
    ) -> dict[str, np.ndarray]:
        """The part of each estimate that covariates account for, and the likelihood's columns."""
        parts, weights = [np.zeros(self.data.n_items)], rows.contrasts.weights
        if self.has("adjustment"):
            parts.append(self.design.roles.item_means @ self.mean("adjustment"))
        if "effect" in weights:
            parts.append(weights["effect"] @ self.mean("effect"))
        columns = {}
        if self.has_posterior or len(parts) > 1:
            baseline = rows.baseline(reference)
            columns["from_covariates"] = baseline.subtract(np.sum(parts, axis=0))
        return columns | self.model.family.item_columns(self, prob)
