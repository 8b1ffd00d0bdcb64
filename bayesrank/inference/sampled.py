"""A posterior that NUTS has sampled."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from bayesrank.inference.convergence import LEAST_ESS, Convergence
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.posterior import Posterior

_ARVIZ_NAMES = {"reached_max_treedepth": "maxdepth_reached", "tree_depth": "depth", "lp": "logp"}
"""ArviZ's names for nutpie's statistics; it skips the checks whose statistic it does not find."""


@dataclass(frozen=True, eq=False)
class SampledPosterior(Posterior):
    trace: xr.DataTree

    def __post_init__(self) -> None:
        statistics = self.trace["sample_stats"]
        for name, own in _ARVIZ_NAMES.items():
            if own in statistics:
                statistics[name] = statistics[own].variable

    @property
    def variables(self) -> Collection[str]:
        return set(map(str, self.trace["posterior"].data_vars))

    @property
    def n_draws(self) -> int:
        return self.trace["sample_stats"]["diverging"].size

    @property
    def convergence(self) -> Convergence:
        """The worst R-hat, the least effective sample size, and the count of divergences."""
        return Convergence.of_trace(self.trace)

    def draws(self, name: str) -> np.ndarray:
        values = self.trace["posterior"].data_vars[name].values
        joined = values.reshape(-1, *values.shape[2:])
        joined.flags.writeable = False
        return joined

    def to_trace(self) -> xr.DataTree:
        return self.trace.copy()  # shallow

    def diagnose(self) -> Diagnosis:
        checks = self.convergence
        summary = (
            f"R-hat is at most {checks.r_hat:.3f}, the least effective sample size is "
            f"{checks.ess:,.0f}, and {checks.divergences or 'none'} of {self.n_draws:,} draws "
            "diverged."
        )
        explanation = (
            "R-hat compares independent runs of the sampler, and should be at most "
            f"{checks.most_r_hat}. The effective sample size should be at least {LEAST_ESS}, and "
            "no draw should diverge."
        )
        return Diagnosis(summary, checks.problems(), explanation=explanation)

    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.convergence).items() if "why" not in name}
