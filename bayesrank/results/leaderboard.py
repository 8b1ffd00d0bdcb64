"""Leaderboards: the rows of `strengths()`, on any scale and against any reference."""

import difflib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.data.formula.columns import label
from bayesrank.data.formula.variation import entry_weights
from bayesrank.errors import ModelError, Option, check_choice, check_count, listing, warn
from bayesrank.numerics.variances import Baseline
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.elo import ELO_MEAN, points_per_unit
from bayesrank.results.notes import notes_on_leagues
from bayesrank.results.ranks import best_first, ranks_within
from bayesrank.terms.item_rows import ItemRows

if TYPE_CHECKING:
    from bayesrank.results.strengths import StrengthFit

_SCORES = ["estimate", "lower", "upper"]
_DIFFERENCES = ["sd", "from_covariates"]


@dataclass(frozen=True, eq=False)
class Standings:
    """What a leaderboard ranks: the items, or the levels of a group."""

    index: pd.Index
    contrasts: Contrasts
    league: np.ndarray
    """Ranks are within leagues."""
    contests: np.ndarray
    are_items: bool
    active: np.ndarray | None = None
    """Where strengths drift, per row; as are the next two."""
    in_average: np.ndarray | None = None
    last_seen: pd.Series | None = None

    @property
    def is_ranked(self) -> np.ndarray:
        return np.ones(len(self.index), bool) if self.active is None else self.active

    def baseline(self, reference: int | None) -> Baseline:
        """Measure all rows from one of them or, given None, from the average one."""
        if reference is not None or self.in_average is None:
            return from_reference(len(self.index), reference)
        weights = csr_array(self.in_average[None] / self.in_average.sum())
        return Baseline(np.zeros(len(self.index), np.int32), weights)

    @classmethod
    def of(
        cls,
        fit: "StrengthFit",
        of: str = "item",
        at: Mapping[str, Any] | None = None,
        strength: str = "strength",
    ) -> Self:
        data, design = fit.data, fit.design
        groups = {group.name: group for group in design.listed_groups}
        weight = entry_weights(data)
        if of in groups:
            if at:
                raise ModelError(Option.named("at") + " applies to the items, not to a group.")
            group = groups[of]
            size = len(group.levels)
            entered = np.unique(data.contest.astype(np.int64) * size + group.codes)
            contests = np.bincount(entered % size, data.weight[entered // size], size)
            contrasts = Contrasts.of_variable(group.variable, size)
            return cls(group.levels.rename(of), contrasts, np.zeros(size, int), contests, False)
        if of != data.columns.item:
            check_choice("of", of, ["item", *groups])
        rows = ItemRows.of(data, design, at)
        contrasts = Contrasts.of_items(design, rows, strength)
        contests = np.bincount(data.item, weight, data.n_items)
        standings = cls(data.items.rename("item"), contrasts, fit.leagues, contests, True)
        if (walk := design.walk) is None or rows.time is None:
            return standings
        node, so_far = walk.last_nodes(rows.time), walk.times[walk.codes] <= rows.time
        contests = np.bincount(data.item, weight * so_far, data.n_items)
        last_seen = pd.Series(walk.clock.labels(walk.times[node])).convert_dtypes()
        active, last_seen = walk.are_active(rows.time), last_seen.where(contests > 0)
        standings = replace(standings, contests=contests, in_average=walk.are_in_average(rows.time))
        return replace(standings, active=active, last_seen=last_seen)


def position_of(reference: Hashable, index: pd.Index, option: str = "reference") -> int:
    """An exact match goes before one by spelling, such as "7" for 7."""
    (found,) = np.nonzero(index.astype(object) == reference)
    if not len(found):
        (found,) = np.nonzero([label(name) == label(reference) for name in index])
    if not len(found):
        close = difflib.get_close_matches(label(reference), [*map(label, index)]) or index
        raise ModelError(
            Option.named(option) + f" is {reference!r}; name one such as {listing(close)}."
        )
    return int(found[0])


def check_scale(scale: str | None) -> None:
    if scale is not None:
        check_choice("scale", scale, ["elo"])


def leaderboard(
    fit: "StrengthFit",
    rows: Standings,
    prob: float,
    reference: Hashable | None = None,
    scale: str | None = None,
    min_contests: float = 0,
) -> pd.DataFrame:
    """See `Fit.strengths`."""
    check_scale(scale)
    check_count("min_contests", min_contests, least=0)
    if not (shown := rows.contests >= min_contests).any():
        raise ModelError(
            Option.named("min_contests")
            + f" is {min_contests:,}, and the most that any has is {rows.contests.max():,.10g}."
        )
    position = None if reference is None else position_of(reference, rows.index)
    table = fit.summarise(rows, position, prob)
    order, is_ranked = fit.rank_order(rows), shown & rows.is_ranked
    ranked = {"rank": ranks_within(order[is_ranked], rows.league[is_ranked])}
    if is_ranked.any():
        ranked |= fit.rank_intervals(rows, is_ranked, prob)
    others: dict[str, Any] = {}
    if rows.are_items:
        others = fit.item_columns(rows, position, prob)
    others["contests"] = rows.contests if (rows.contests % 1).any() else rows.contests.astype(int)
    if rows.last_seen is not None:
        others |= {"last_seen": rows.last_seen.array, "active": rows.active}
        ranked = {name: _with_blanks(each, is_ranked[shown]) for name, each in ranked.items()}
    if rows.league.any():
        warn(notes_on_leagues(fit.data, rows.league)[0])
        others["league"] = rows.league + 1
    table = table if shown.all() else table[shown]
    table = table.assign(**ranked, **{name: each[shown] for name, each in others.items()})
    table = on_scale(table, fit, scale, reference is None and rows.are_items)
    if rows.active is None:
        return best_first(table)
    inactive = table[~table["active"]].sort_values("estimate", ascending=False, kind="stable")
    return pd.concat([best_first(table[table["active"]]), inactive])


def on_scale(
    table: pd.DataFrame, fit: "StrengthFit", scale: str | None, from_average: bool
) -> pd.DataFrame:
    if scale is not None:
        columns = table.columns.intersection([*_SCORES, *_DIFFERENCES])
        table[columns] *= points_per_unit(fit, fit.item_estimates())
        table[_SCORES] += ELO_MEAN if from_average else 0
    return table


def _with_blanks(ranks: np.ndarray, is_ranked: np.ndarray) -> Any:
    values = np.zeros(len(is_ranked), np.int64)
    values[is_ranked] = ranks
    return pd.arrays.IntegerArray(values, ~is_ranked)


def from_reference(size: int, position: int | None) -> Baseline:
    """Measure all rows from one of them or, given None, from their mean."""
    if position is None:
        return Baseline.mean_of(np.zeros(size, np.int32))
    return Baseline.at_row(size, position)
