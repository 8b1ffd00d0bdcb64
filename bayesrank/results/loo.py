"""ArviZ's Pareto-smoothed leave-one-out, taken a block of units at a time."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDDataLOO

MOST_VALUES = 8_000_000
"""About how many values, draws by sides, one block may hold."""


def loo_result(
    blocks: Iterable[np.ndarray], column: np.ndarray, units: pd.Index, weight: np.ndarray
) -> "ELPDDataLOO":
    """Combine blocks of log-likelihoods, each draws by columns.

    Unit n is `weight[n]` copies of `column[n]`. One copy is left out at a time, and `elpd_i`
    is the sum over a unit's copies.
    """
    import xarray as xr  # slow to load, and a fit that does not sample may never need it
    from arviz_stats.utils import ELPDDataLOO

    parts, n_draws = [], 0
    for block in blocks:
        n_draws = len(block)
        parts.append(_leave_out(np.ascontiguousarray(block.T)))
    elpd, pareto_k, penalty = np.concatenate(parts, axis=1)[:, column]
    good_k = min(1 - 1 / math.log10(n_draws), 0.7)
    return ELPDDataLOO(
        elpd=float(weight @ elpd),
        se=error_of_total(elpd, weight),
        p=float(weight @ penalty),
        n_samples=n_draws,
        n_data_points=len(units),
        scale="log",
        warning=bool((pareto_k > good_k).any()),
        good_k=good_k,
        elpd_i=xr.DataArray(weight * elpd, [units]),
        pareto_k=xr.DataArray(pareto_k, [units]),
    )


def error_of_total(values: np.ndarray, weight: np.ndarray) -> float:
    """The standard error of a sum of values, each counted `weight` times."""
    n = weight.sum()
    spread = weight @ (values - np.average(values, weights=weight)) ** 2
    return math.sqrt(spread * n / max(n - 1, n / 2))


def _leave_out(logp: np.ndarray) -> np.ndarray:
    """Rows of ELPD, Pareto k and penalty; a certain outcome has no tail to fit, and needs none."""
    from arviz_stats.base import array_stats

    result = np.zeros((3, len(logp)))
    result[0] = logp.mean(axis=1)
    varies = np.ptp(logp, axis=1) > 1e-9
    if varies.any():
        result[:, varies] = array_stats.loo(logp[varies, None, :])
    return result
