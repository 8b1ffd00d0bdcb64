"""Fits that hold posterior draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesrank.inference.convergence import Convergence
from bayesrank.results.fit import Diagnosis, Fit
from bayesrank.results.tables import draws_table
from bayesrank.terms.population import GroupNames


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PosteriorFit(Fit):
    """A fit by NUTS."""

    method: str = "nuts"
    trace: xr.DataTree

    @property
    def idata(self) -> xr.DataTree:
        # A shallow copy: ArviZ and PyMC add groups to a trace in place.
        return self.trace.copy()

    @property
    def convergence(self) -> Convergence:
        """The worst R-hat, the least effective sample size, and the count of divergences."""
        return Convergence.of_trace(self.trace)

    @property
    def n_draws(self) -> int:
        """The number of draws, over all chains."""
        return self.trace["sample_stats"]["diverging"].size

    def has(self, name: str) -> bool:
        """Whether the posterior holds a variable."""
        return name in self.trace["posterior"].data_vars

    def draws(self, name: str) -> np.ndarray:
        """A read-only view of a variable's draws, with the chains joined along the first axis."""
        values = self.trace["posterior"].data_vars[name].values
        joined = values.reshape(-1, *values.shape[2:])
        joined.flags.writeable = False
        return joined

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        columns = [
            self.draws("effect") if self.design.effect_names else np.empty((self.n_draws, 0))
        ]
        names = list(self.design.effect_names)
        for position, group in enumerate(self.design.groups):
            columns.append(self.draws(GroupNames.of(self.design, position).sd))
            names.append(f"sd({group.name})")
        draws = np.column_stack(columns)
        table = draws_table(pd.Index(names, name="term", dtype=str), draws, prob)
        return table.assign(p_positive=(draws > 0).mean(axis=0))

    def diagnose(self) -> Diagnosis:
        checks = self.convergence
        summary = (
            f"R-hat is at most {checks.r_hat:.3f}, the least effective sample size is "
            f"{checks.ess:,.0f}, and {checks.divergences or 'none'} of {self.n_draws:,} draws "
            "diverged."
        )
        return Diagnosis(summary, checks.problems(), self.notes)
