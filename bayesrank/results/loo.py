"""ArviZ's Pareto-smoothed leave-one-out, taken a block of units at a time."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesrank.errors import warn

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDDataLOO

MOST_VALUES = 8_000_000
"""About how many values, draws by sides, one block may hold."""
MOST_COPIES = 10_000_000
"""The most values that weights may be spelt out into."""


def loo_result(
    blocks: Iterable[np.ndarray], column: np.ndarray, units: pd.Index, weight: np.ndarray
) -> "ELPDDataLOO":
    """Combine blocks of log-likelihoods, each draws by columns.

    Unit n is `weight[n]` copies of `column[n]`, of which one is left out at a time. ArviZ knows
    no weights, so `elpd_i` and `pareto_k` have a value for each copy.
    """
    import xarray as xr  # slow to load, and a fit that does not sample may never need it
    from arviz_stats.utils import ELPDDataLOO

    parts, n_draws = [], 0
    for block in blocks:
        n_draws = len(block)
        parts.append(_leave_out(np.ascontiguousarray(block.T)))
    elpd, pareto_k, penalty = np.concatenate(parts, axis=1)[:, column]
    good_k = min(1 - 1 / math.log10(n_draws), 0.7)
    n_points, pointwise = int(n_copies(weight).sum()), dict[str, Any]()
    if n_points <= max(MOST_COPIES, len(units)):
        unit, share = copies_of(weight)
        pointwise["elpd_i"] = xr.DataArray(share * elpd[unit], [units[unit]])
        pointwise["pareto_k"] = pointwise["elpd_i"].copy(data=pareto_k[unit])
    else:
        warn(
            f"The weights add up to {n_points:,}, and ArviZ would need a value for each. Past "
            f"{MOST_COPIES:,}, the result holds only totals; compare fits with bayesrank.compare."
        )
    return ELPDDataLOO(
        elpd=float(weight @ elpd),
        se=error_of_total(elpd, weight),
        p=float(weight @ penalty),
        n_samples=n_draws,
        n_data_points=n_points,
        scale="log",
        warning=bool((pareto_k > good_k).any()),
        good_k=good_k,
        **pointwise,
    )


def n_copies(weight: np.ndarray) -> np.ndarray:
    """The whole number nearest each weight, and at least one."""
    return np.maximum(np.rint(weight), 1.0)


def copies_of(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per copy, its unit and its share of that unit's weight: 1, if the weight is whole."""
    count = n_copies(weight)
    unit = np.repeat(np.arange(len(weight)), count.astype(np.int64))
    return unit, (weight / count)[unit]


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
