"""The labelled tables that fits return."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayesrank.errors import ModelError, Option

_COLUMNS_AT_ONCE = 512


def tails(prob: float) -> tuple[float, float]:
    """The quantiles that bound an equal-tailed interval."""
    if not 0 < prob < 1:
        subject = Option.named("prob")
        raise ModelError(subject + f" is {prob!r}; give a number between 0 and 1, such as 0.95.")
    return (1 - prob) / 2, (1 + prob) / 2


def normal_table(
    index: pd.Index, estimate: np.ndarray, sd: np.ndarray, prob: float
) -> pd.DataFrame:
    """Estimates with normal intervals."""
    return pd.DataFrame(_normal_columns(estimate, sd, prob), index)


def wald_table(
    terms: tuple[str, ...], estimate: np.ndarray, sd: np.ndarray, prob: float
) -> pd.DataFrame:
    """Effects with normal intervals and two-sided p-values."""
    with np.errstate(all="ignore"):
        p_value = np.array([math.erfc(abs(z) / math.sqrt(2)) for z in estimate / sd])
    columns = _normal_columns(estimate, sd, prob) | {"p_value": p_value}
    return pd.DataFrame(columns, pd.Index(terms, name="term", dtype=str))


def _normal_columns(estimate: np.ndarray, sd: np.ndarray, prob: float) -> dict[str, np.ndarray]:
    reach = NormalDist().inv_cdf(tails(prob)[1]) * sd
    return {"estimate": estimate, "sd": sd, "lower": estimate - reach, "upper": estimate + reach}


def chance_above_zero(estimate: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Φ(estimate / sd), with the limits for an infinite estimate and for an exact zero."""
    with np.errstate(all="ignore"):
        z = np.where(np.isinf(estimate) | (estimate == 0), estimate, estimate / sd)
    return np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in z.tolist()])


def draws_table(index: pd.Index, draws: np.ndarray, prob: float) -> pd.DataFrame:
    """The mean, SD and equal-tailed interval of each column of draws."""
    firsts = range(0, max(len(index), 1), _COLUMNS_AT_ONCE)
    parts = (np.array(draws[:, n : n + _COLUMNS_AT_ONCE].T, float, order="C") for n in firsts)
    table = pd.concat([summary_of_draws(part, prob) for part in parts])
    return table.drop(columns="p_positive").set_axis(index)


def summary_of_draws(values: np.ndarray, prob: float) -> pd.DataFrame:
    """Summarise each row of draws, which are sorted in place."""
    values.sort(axis=1)
    columns = {"estimate": values.mean(axis=1), "sd": values.std(axis=1, ddof=1)}
    for name, level in zip(("lower", "upper"), tails(prob), strict=True):
        columns[name] = sorted_quantile(values, level)
    return pd.DataFrame(columns | {"p_positive": (values > 0).mean(axis=1)})


def sorted_quantile(values: np.ndarray, level: float) -> np.ndarray:
    """`np.quantile` along the last axis, which is sorted already."""
    last = values.shape[-1] - 1
    below, part = divmod(level * last, 1)
    low, high = values[..., int(below)], values[..., min(int(below) + 1, last)]
    return low + part * (high - low)
