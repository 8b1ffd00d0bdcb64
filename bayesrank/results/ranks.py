"""Ranks, 1 the best. Items in leagues that never meet are ranked within their own."""

import numpy as np
import pandas as pd

from bayesrank.results.tables import tails

_COLUMNS_AT_ONCE = 512

_MOST_OUTSIDE = 0.25


def ranks_within(estimate: np.ndarray, league: np.ndarray | None = None) -> np.ndarray:
    """Equal estimates share the better rank, and NaN is last."""
    if league is None or not league.any():
        return np.searchsorted(np.sort(-estimate), -estimate) + 1
    grouped = pd.Series(estimate).groupby(league)
    return grouped.rank(method="min", ascending=False, na_option="bottom").to_numpy(int)


def rank_draws(draws: np.ndarray, league: np.ndarray) -> np.ndarray:
    """Each column's rank in each draw."""
    sizes = np.bincount(league)
    apart = league * (np.ptp(draws) + 1.0) if league.any() else 0.0  # one sort orders both
    descending = np.repeat(sizes.cumsum(), sizes) - np.arange(len(league))
    ranks = np.empty(draws.shape, np.int32)
    for rank, draw in zip(ranks, draws, strict=True):
        rank[(draw + apart).argsort()] = descending
    return ranks


def rank_intervals(draws: np.ndarray, league: np.ndarray, prob: float) -> dict[str, np.ndarray]:
    ranks, below = rank_draws(draws, league), int(tails(prob)[0] * len(draws))
    lower, upper = np.empty((2, len(league)), int)
    for first in range(0, len(league), _COLUMNS_AT_ONCE):
        part = slice(first, first + _COLUMNS_AT_ONCE)
        ordered = ranks[:, part].T.copy()
        ordered.sort()
        lower[part], upper[part] = ordered[:, below], ordered[:, -1 - below]
    return {"rank_lower": lower, "rank_upper": upper}


def only_active(table: pd.DataFrame) -> pd.DataFrame:
    """Where strengths drift, the items that hold ranks, as a plain leaderboard."""
    if "active" not in table:
        return table
    whole = dict.fromkeys(table.columns.intersection(["rank", "rank_lower", "rank_upper"]), int)
    return table[table["active"]].drop(columns="active").astype(whole)


def largest_league_only(table: pd.DataFrame) -> pd.DataFrame:
    """The first league alone, as a plain leaderboard, if only a few items lie outside it."""
    if "league" in table and (is_first := table["league"] == 1).mean() > 1 - _MOST_OUTSIDE:
        return table[is_first].drop(columns="league")
    return table


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    """League by league, the largest first."""
    keys = [table[name].to_numpy(int) for name in ("rank", "league") if name in table]
    return table.take(np.lexsort(keys))
