"""Predictions as labelled tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, LimitError, ModelError, listing, warn
from bayesrank.results.prediction import chances as engine
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.entries import NewEntries, read_coming
from bayesrank.results.tables import rank_draws
from bayesrank.terms.design import Design

MOST_HEAD_TO_HEAD = 2_000
MOST_CELLS = 50_000_000
_LARGEST_TERM = 1e12  # past this, the noise is lost in the rounding of a score


def read(entries: Any, belief: PredictiveDraws, data: Rankings, design: Design) -> NewEntries:
    """Read coming entries, and say what the fit cannot know of them."""
    coming = read_coming(entries, data, design)
    _check_scores(coming, belief)
    _warn_of_stand_ins(coming, belief, data)
    _warn_of_leagues(coming, data)
    return _with_unequal_sides(coming, data, design)


def prediction(coming: NewEntries, belief: PredictiveDraws, top: int | None) -> pd.DataFrame:
    check_count("top", top)
    win, draw, rank = engine.outcomes(belief, coming.lineups)
    columns = {"p_win": win} | ({"p_draw": draw} if belief.noise.has_draws else {})
    columns["expected_rank"] = rank
    if top is not None:
        columns["p_top"] = engine.top_chances(belief, coming.lineups, int(top), win)
    side = coming.lineups.side
    return coming.labels.assign(**{name: c[side] for name, c in columns.items()}, new=coming.new)


def head_to_head(coming: NewEntries, belief: PredictiveDraws) -> pd.DataFrame:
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
    return pd.DataFrame(engine.pair_chances(belief, lineups), names, names.rename("opponent"))


def place_table(coming: NewEntries, belief: PredictiveDraws, top: int | None) -> pd.DataFrame:
    """The chance of each place in a contest, a row per entry."""
    lineups = coming.lineups
    ranks = _ranks(len(coming.labels), int(lineups.sizes.max()), top)
    chances = engine.place_chances(belief, lineups, len(ranks))[lineups.side]
    return pd.DataFrame(chances, coming.labels.index, ranks, copy=False)


def leaderboard_table(draws: np.ndarray, items: pd.Index, top: int | None) -> pd.DataFrame:
    """The chance of each rank by strength, a row per item, best first."""
    ranks = _ranks(len(items), len(items), top)
    order = np.argsort(-draws.mean(axis=0), kind="stable")
    row, ranked = np.argsort(order), rank_draws(draws)
    chances = np.zeros((len(items), len(ranks)))
    for rank in ranked:
        shown = rank <= len(ranks)
        chances[row[shown], rank[shown] - 1] += 1
    chances /= len(ranked)
    return pd.DataFrame(chances, items[order].rename("item"), ranks, copy=False)


def check_count(option: str, value: object) -> None:
    """Refuse what is neither None nor a whole number from 1 up."""
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if value is not None and not (is_whole and value >= 1):  # type: ignore[operator]
        raise ModelError(f"{option} is {value!r}; give a whole number, 1 or more.")


def _ranks(n_rows: int, n_ranks: int, top: int | None) -> pd.Index:
    check_count("top", top)
    width = min(n_ranks, top or n_ranks)
    if n_rows * width > MOST_CELLS:
        raise LimitError(
            f"A table of {n_rows:,} rows by {width:,} ranks is past the limit of {MOST_CELLS:,} "
            "cells. Ask for the first ranks only, as with top=10."
        )
    return pd.RangeIndex(1, width + 1, name="rank")


def _check_scores(coming: NewEntries, belief: PredictiveDraws) -> None:
    lineups = coming.lineups
    if lineups.matrix is None:
        return
    with np.errstate(over="ignore"):
        vast = abs(lineups.matrix) @ np.abs(belief.effect).max(axis=0) > _LARGEST_TERM
    if vast.any():
        raise DataError(
            f"The covariates in row {coming.labels.index[vast.argmax()]} are far too large beside "
            "those that were fitted. Check their units."
        )


def _warn_of_stand_ins(coming: NewEntries, belief: PredictiveDraws, data: Rankings) -> None:
    if belief.stand_ins is None:
        return
    lacking = np.intersect1d(np.flatnonzero(belief.stand_ins), coming.lineups.levels[0].codes)
    if len(lacking):
        warn(
            f"No finite estimate exists for {listing(data.items[lacking])}. Such a record is "
            "taken at face value, as if an unbeaten item were all but sure to win again. For "
            'chances that allow for luck, fit with method="nuts".'
        )


def _warn_of_leagues(coming: NewEntries, data: Rankings) -> None:
    league, items = connectivity.leagues(data), coming.lineups.levels[0]
    if not league.any():
        return
    known = np.flatnonzero(~items.is_new)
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
