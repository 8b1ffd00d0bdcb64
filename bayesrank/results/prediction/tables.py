"""Predictions as labelled tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, LimitError, Option, check_count, listing, warn
from bayesrank.results.prediction import chances as engine
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.entries import NewEntries, read_coming
from bayesrank.results.prediction.intervals import pair_intervals, win_intervals
from bayesrank.results.ranks import rank_draws
from bayesrank.terms.design import Design

MOST_HEAD_TO_HEAD = 2_000
MOST_CELLS = 50_000_000
_LARGEST_TERM = 1e12  # past this, the noise is lost in the rounding of a score


def read(entries: Any, predictive: PredictiveDraws, data: Rankings, design: Design) -> NewEntries:
    """Read coming entries, and say what the fit cannot know of them."""
    coming = read_coming(entries, data, design)
    _check_scores(coming, predictive)
    _warn_of_stand_ins(coming, predictive, data)
    _warn_of_leagues(coming, data)
    return _with_unequal_sides(coming, data, design)


def prediction(coming: NewEntries, predictive: PredictiveDraws, top: int | None) -> pd.DataFrame:
    check_count("top", top)
    win, draw, rank = engine.outcomes(predictive, coming.lineups)
    columns = {"p_win": win} | ({"p_draw": draw} if predictive.likelihood.has_draws else {})
    columns["expected_rank"] = rank
    if top is not None:
        columns["p_top"] = engine.top_chances(predictive, coming.lineups, int(top), win)
    side = coming.lineups.side
    return coming.labels.assign(**{name: c[side] for name, c in columns.items()}, new=coming.new)


def head_to_head(coming: NewEntries, predictive: PredictiveDraws) -> pd.DataFrame:
    lineups = coming.lineups
    if len(lineups.sizes) > 1:
        raise DataError(
            f"head_to_head takes one line-up, and these entries are in {len(lineups.sizes):,} "
            "contests. Give the rows of one, or a list of items."
        )
    if lineups.n_sides > MOST_HEAD_TO_HEAD:
        raise LimitError(
            f"head_to_head was asked for {lineups.n_sides:,} rivals; the limit is "
            f"{MOST_HEAD_TO_HEAD:,}. Name fewer, as in head_to_head(fit.strengths().index[:20])."
        )
    role = "side" if "side" in coming.labels else "item"
    firsts = np.unique(lineups.side, return_index=True)[1]
    names = pd.Index(coming.labels[role].array[firsts], name=role)
    return pd.DataFrame(engine.pair_chances(predictive, lineups), names, names.rename("opponent"))


def with_win_intervals(
    table: pd.DataFrame, coming: NewEntries, predictive: PredictiveDraws, prob: float
) -> pd.DataFrame:
    lineups, win = coming.lineups, np.empty(coming.lineups.n_sides)
    win[lineups.side] = table["p_win"]
    lower, upper = win_intervals(predictive, lineups, win, prob)[:, lineups.side]
    after = table.columns.get_loc("p_win") + 1
    table.insert(after, "p_win_upper", upper)
    table.insert(after, "p_win_lower", lower)
    return table


def with_pair_intervals(
    table: pd.DataFrame, coming: NewEntries, predictive: PredictiveDraws, prob: float
) -> pd.DataFrame:
    """The table of `head_to_head`, a row per cell."""
    lower, upper = pair_intervals(predictive, coming.lineups, table.to_numpy(), prob)
    cells = ~np.eye(len(table), dtype=bool)
    columns = {"estimate": table.to_numpy()[cells], "lower": lower[cells], "upper": upper[cells]}
    index = pd.MultiIndex.from_product([table.index, table.columns])[cells.ravel()]
    return pd.DataFrame(columns, index, dtype=float)


def place_table(coming: NewEntries, predictive: PredictiveDraws, top: int | None) -> pd.DataFrame:
    """The chance of each place in a contest, a row per entry."""
    lineups = coming.lineups
    ranks = _ranks(len(coming.labels), int(lineups.sizes.max()), top)
    chances = engine.place_chances(predictive, lineups, len(ranks))[lineups.side]
    return pd.DataFrame(chances, coming.labels.index, ranks, copy=False)


def leaderboard_table(
    draws: np.ndarray, league: np.ndarray, items: pd.Index, top: int | None
) -> pd.DataFrame:
    """The chance of each rank within its league, a row per item, best first."""
    ranks = _ranks(len(items), int(np.bincount(league).max()), top)
    order = np.lexsort((-draws.mean(axis=0), league))
    row, ranked = np.argsort(order), rank_draws(draws, league)
    chances = np.zeros((len(items), len(ranks)))
    for rank in ranked:
        shown = rank <= len(ranks)
        chances[row[shown], rank[shown] - 1] += 1
    chances /= len(ranked)
    return pd.DataFrame(chances, items[order].rename("item"), ranks, copy=False)


def _ranks(n_rows: int, n_ranks: int, top: int | None) -> pd.Index:
    check_count("top", top)
    width = min(n_ranks, top or n_ranks)
    if n_rows * width > MOST_CELLS:
        raise LimitError(
            f"A table of {n_rows:,} rows by {width:,} ranks is past the limit of {MOST_CELLS:,} "
            "cells. Ask for the first ranks only, as with " + Option(top=10) + "."
        )
    return pd.RangeIndex(1, width + 1, name="rank")


def _check_scores(coming: NewEntries, predictive: PredictiveDraws) -> None:
    lineups = coming.lineups
    with np.errstate(over="ignore"):
        vast = abs(lineups.matrix) @ np.abs(predictive.effect).max(axis=0) > _LARGEST_TERM
    if vast.any():
        raise DataError(
            f"The covariates in row {coming.labels.index[vast.argmax()]} are far too large beside "
            "those that were fitted. Check their units."
        )


def _warn_of_stand_ins(coming: NewEntries, predictive: PredictiveDraws, data: Rankings) -> None:
    if predictive.stand_ins is None:
        return
    lacking = np.intersect1d(np.flatnonzero(predictive.stand_ins), coming.lineups.items.codes)
    if len(lacking):
        warn(
            f"No finite estimate exists for {listing(data.items[lacking])}. Such a record is "
            "taken at face value, as if an unbeaten item were all but sure to win again. For "
            "chances that allow for luck, fit with " + Option(method="nuts") + "."
        )


def _warn_of_leagues(coming: NewEntries, data: Rankings) -> None:
    league, items = connectivity.leagues(data), coming.lineups.items
    if not league.any():
        return
    known = np.flatnonzero(items.codes < items.n_known)
    contest, league = coming.lineups.contest[known], league[items.codes[known]]
    one_member = np.zeros(len(coming.lineups.sizes), int)
    one_member[contest] = np.arange(len(known))
    apart = np.flatnonzero(league != league[one_member[contest]])
    if len(apart):
        pair = coming.labels["item"].iloc[known[[apart[0], one_member[contest[apart[0]]]]]]
        warn(
            f"Items such as {listing(pair)} are in leagues that never meet, so results cannot "
            "compare them. Their chances rest on the assumption that the leagues are alike."
        )


def _with_unequal_sides(coming: NewEntries, data: Rankings, design: Design) -> NewEntries:
    """Where the data cannot tell what one more member is worth, let an average one add nothing."""
    lineups = coming.lineups
    members = np.bincount(lineups.side)
    unequal = members != np.repeat(members[lineups.starts[:-1]], lineups.sizes)
    if not unequal.any() or has_unequal_sides(data):
        return coming
    row = unequal[lineups.side].argmax()
    warn(
        f"Contest {str(coming.labels['contest'].iloc[row])!r} has sides of unequal size, which "
        "the fitted data never had. They cannot tell what one more member is worth, so an "
        "average member is taken to add nothing."
    )
    weight = data.weight[data.contest]
    average = design.matrix.T @ (weight / weight.sum())
    return coming._replace(lineups=replace(lineups, matrix=lineups.matrix - average))
