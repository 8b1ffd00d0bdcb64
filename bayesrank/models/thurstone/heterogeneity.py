"""Who is erratic, and whether items differ in noise at all."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesrank.results.tables import draws_table, normal_table, tails

NEGLIGIBLE_NOISE_SD = 0.1
"""An SD of log noise below this, about a tenth of the noise, counts as no difference."""

_LEAST_BAYES_FACTOR = 3.0


@dataclass(frozen=True, repr=False)
class Heterogeneity:
    """Whether items differ in noise, judged by the SD of their log noise."""

    estimate: float
    lower: float
    upper: float
    differs: bool
    """The interval lies above 0.1, and it is the data that put it there, not the prior."""

    def __repr__(self) -> str:
        if self.differs:
            return (
                f"Items differ in noise: the SD of log noise is {self.estimate:.2f} "
                f"({self.lower:.2f} to {self.upper:.2f})."
            )
        return (
            "The data show no clear difference in noise between items: the SD of log noise may "
            f"be anything from {self.lower:.2f} to {self.upper:.2f}."
        )


def heterogeneity(fit: Any, prob: float) -> Heterogeneity:
    draws = fit.draws("noise_sd")
    lower, upper = np.quantile(draws, tails(prob)).tolist()
    before = math.erf(NEGLIGIBLE_NOISE_SD / fit.model.prior.noise_sd / math.sqrt(2))
    after = float((draws < NEGLIGIBLE_NOISE_SD).mean())
    is_from_data = (1 - after) * before >= _LEAST_BAYES_FACTOR * after * (1 - before)
    differs = lower > NEGLIGIBLE_NOISE_SD and is_from_data
    return Heterogeneity(float(draws.mean()), lower, upper, differs)


def noise_columns(fit: Any, noise: np.ndarray, prob: float) -> dict[str, np.ndarray]:
    """Each item's SD of noise, with an interval that is symmetric in its logarithm."""
    if fit.has_posterior:
        table = draws_table(fit.data.items, np.log(noise), prob)
    else:
        table = normal_table(fit.data.items, *_log_noise(fit, np.log(noise[0])), prob)
    with np.errstate(over="ignore"):
        estimate, lower, upper = np.exp(table[["estimate", "lower", "upper"]].to_numpy().T)
    return {"noise": estimate, "noise_lower": lower, "noise_upper": upper}


def _log_noise(fit: Any, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point fit's estimates and errors; NaN where it has none."""
    if not fit.model.heterogeneous:
        return estimate, np.zeros(len(estimate))
    varied = fit.own["varied"]
    estimate[np.setdiff1d(np.arange(len(estimate)), varied)] = np.nan
    sd, inside = np.full(len(estimate), np.nan), fit.own["at_bound"][varied] == 0
    columns = len(fit.point) - len(varied) + np.flatnonzero(inside)
    sd[varied[inside]] = fit.uncertainty().sd(columns, are_items=True)
    return estimate, sd
