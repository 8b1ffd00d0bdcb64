"""The labelled tables that fits return."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayesrank.errors import ModelError

_COLUMNS_AT_ONCE = 512
_MOST_RANKED_VALUES = 50_000_000  # past this, rank intervals come from thinned draws
_LEAST_RANKED_DRAWS = 400


def tails(prob: float) -> tuple[float, float]:
    """The quantiles that bound an equal-tailed interval."""
    if not 0 < prob < 1:
        raise ModelError(f"prob is {prob!r}; give a number between 0 and 1, such as 0.95.")
    return (1 - prob) / 2, (1 + prob) / 2


def normal_table(
    index: pd.Index, estimate: np.ndarray, sd: np.ndarray, prob: float
) -> pd.DataFrame:
    """Estimates with normal intervals."""
    reach = NormalDist().inv_cdf(tails(prob)[1]) * sd
    columns = {"estimate": estimate, "sd": sd, "lower": estimate - reach, "upper": estimate + reach}
    return pd.DataFrame(columns, index)


def wald_table(
    terms: tuple[str, ...], estimate: np.ndarray, sd: np.ndarray, prob: float
) -> pd.DataFrame:
    """Effects with normal intervals and two-sided p-values."""
    table = normal_table(pd.Index(terms, name="term", dtype=str), estimate, sd, prob)
    ratios = table["estimate"] / table["sd"]
    return table.assign(p_value=np.array([math.erfc(abs(z) / math.sqrt(2)) for z in ratios]))


def draws_table(
    index: pd.Index, draws: np.ndarray, prob: float, centre: np.ndarray | float = 0.0
) -> pd.DataFrame:
    """The mean, SD and equal-tailed interval of each column of draws, less `centre` per draw."""
    summary = np.empty((4, len(index)))
    for first in range(0, len(index), _COLUMNS_AT_ONCE):
        part = slice(first, first + _COLUMNS_AT_ONCE)
        values = np.subtract(draws[:, part].T, centre, order="C")
        values.sort(axis=1)
        summary[0, part], summary[1, part] = values.mean(axis=1), values.std(axis=1, ddof=1)
        summary[2:, part] = np.quantile(values, tails(prob), axis=1, overwrite_input=True)
    return pd.DataFrame(summary.T, index, ["estimate", "sd", "lower", "upper"])


def rank_draws(draws: np.ndarray) -> np.ndarray:
    """Each column's rank, 1 the highest, in each draw; long traces of many items are thinned."""
    kept = max(_MOST_RANKED_VALUES // draws.shape[1], _LEAST_RANKED_DRAWS)
    thinned = draws[:: max(len(draws) // kept, 1)]
    ranks, descending = np.empty(thinned.shape, np.int32), np.arange(draws.shape[1], 0, -1)
    for rank, draw in zip(ranks, thinned, strict=True):
        rank[draw.argsort()] = descending
    return ranks


def leaderboard(index: pd.Index, draws: np.ndarray, prob: float) -> pd.DataFrame:
    """Strengths centred on zero, with their ranks and rank intervals, in the order of `index`."""
    table = with_rank(draws_table(index, draws, prob, centre=draws.mean(axis=1)))
    ranks = np.sort(np.ascontiguousarray(rank_draws(draws).T))
    below = int(tails(prob)[0] * ranks.shape[1])
    lower, upper = ranks[:, below].astype(int), ranks[:, -1 - below].astype(int)
    return table.assign(rank_lower=lower, rank_upper=upper)


def with_rank(table: pd.DataFrame) -> pd.DataFrame:
    """Add each estimate's rank, 1 the highest."""
    ranks = table["estimate"].rank(ascending=False, method="min", na_option="bottom")
    return table.assign(rank=ranks.astype(int))


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("rank", kind="stable")
