"""Who is best. No headline names an item that has had too few contests."""

import numpy as np
import pandas as pd

from bayesrank.data.table import counted
from bayesrank.report.digest import Digest, columns_of, enough_contests
from bayesrank.report.page import Statement
from bayesrank.report.words import chance, name, names, series
from bayesrank.results.meaning import leaderboard_terms
from bayesrank.results.ranks import largest_league_only
from bayesrank.terms.term import RandomTerm

_SURE, _PROBABLE, _IN_THE_RUNNING = 0.95, 0.7, 0.25
_MARGIN = 0.05  # a smaller lead in the chance of being best could be the draws' own noise


def on_leaders(digest: Digest) -> list[Statement]:
    if digest.strengths is None:
        return []
    table = largest_league_only(digest.strengths)
    n_outside = len(digest.strengths) - len(table)
    if has_leagues := "league" in table:
        table = table[table["league"] == table["league"].min()]
    headline, detail = _leader(table, digest, digest.enough_contests)
    if has_leagues:
        detail = f"Among the {len(table):,} items of the largest league alone: {headline}. {detail}"
        return [Statement("No overall leader can be named", detail)]
    scope = ["in the main league"] if n_outside else []
    if n_outside:
        outside = counted(n_outside, "active item" if digest.fit.design.walk else "item")
        detail += f" This leaves aside {outside} that never met the rest."
    if walk := digest.fit.design.walk:
        detail += f" This is as of {walk.clock.spelt(walk.moments[-1])}."
    if digest.camps is not None:
        scope.append("for the largest camp")
    if digest.referees is not None:
        detail += " Rankings that look careless count for less."
    if held := held_equal(digest):
        detail += f" It takes {names(held)} as equal for all."
    return [Statement(", ".join([headline, *scope]), detail)]


def on_groups(digest: Digest) -> list[Statement]:
    found = []
    for group in digest.own_groups:
        table = digest.groups[group.name]
        headline, detail = _leader(table, digest, enough_contests(table), group)
        found.append(Statement(f"By {names(columns_of(group))}: {headline}", detail))
    return found


def held_equal(digest: Digest) -> list[str]:
    return leaderboard_terms(digest.fit.data, digest.fit.design).equal


def _leader(
    table: pd.DataFrame, digest: Digest, enough: int, group: RandomTerm | None = None
) -> Statement:
    """Where the likeliest leader has too few contests, the finding is about the others."""
    first = table.iloc[[0, table["p_best"].argmax() if "p_best" in table else 0]]
    if (first["contests"] >= enough).all():
        return _among(table, digest, enough)
    thin = first["contests"].argmin()
    contests = _contests(first["contests"].iloc[thin])
    aside = f"{name(first.index[thin])} could be the strongest of all, but has only {contests}."
    table = table[table["contests"] >= enough]
    if len(table) < 2:
        return Statement("Too few contests to name a leader", aside)
    if "p_best" in table:
        table = table.assign(p_best=digest.p_best(table.index, group))
    headline, detail = _among(table, digest, enough)
    return Statement(f"{headline}, of those with {enough} contests or more", f"{detail} {aside}")


def _among(table: pd.DataFrame, digest: Digest, enough: int) -> Statement:
    if "p_best" in table:
        return _likeliest_leader(table, enough)
    return _highest_estimate(table, digest.is_overconfident or digest.drops_dissenters)


def _likeliest_leader(table: pd.DataFrame, enough: int) -> Statement:
    top, table = table.index[0], table.sort_values("p_best", ascending=False, kind="stable")
    leader, best = name(table.index[0]), table["p_best"].iloc[0]
    others = table[1:4].loc[lambda rows: rows["p_best"] >= 0.01]
    rivals = series(
        f"{name(item)} ({chance(p)}{f', from only {_contests(n)}' if n < enough else ''})"
        for item, p, n in others[["p_best", "contests"]].itertuples()
    )
    detail = f"The chance that {leader} is truly the strongest of {len(table):,} is {chance(best)}."
    detail += f" Next in line: {rivals}." if rivals else ""
    if best >= _PROBABLE:
        how = "very likely" if best >= _SURE else "probably"
        return Statement(f"{leader} is {how} the strongest", detail)
    is_ahead = top == table.index[0] and (others["p_best"] <= best - _MARGIN).all()
    if best >= _IN_THE_RUNNING and is_ahead:
        return Statement(f"{leader} is ahead, but the lead is not settled", detail)
    running = table.index[(table["p_best"] >= _IN_THE_RUNNING) & (table["contests"] >= enough)]
    if len(running) > 1:
        return Statement(f"{names(running)} have the best chances to be the strongest", detail)
    return Statement("No clear leader", detail)


def _contests(count: float) -> str:
    return counted(round(count), "contest")


def _highest_estimate(table: pd.DataFrame, is_overconfident: bool) -> Statement:
    if len(unbounded := table.index[table["estimate"] == np.inf]):
        detail = (
            f"{names(unbounded)} never lost to the rest, so it cannot say how far ahead that is."
        )
        return Statement("This estimate cannot name a leader", detail)
    table = table[np.isfinite(table["estimate"])]
    if len(table) < 2:
        return Statement("This estimate cannot name a leader", "Too few have both won and lost.")
    leader, rest = name(table.index[0]), table.iloc[1:]
    if len(tied := table.index[np.isclose(table["estimate"], table["estimate"].iloc[0])]) > 1:
        return Statement("No clear leader", f"{names(tied)} share first place.")
    unsettled = f"{leader} is ahead, but the lead is not settled"
    if is_overconfident or pd.isna(table["lower"].iloc[0]):
        return Statement(unsettled, "This fit cannot say how sure that lead is.")
    close = rest.index[~(rest["upper"] < table["lower"].iloc[0])]
    if not len(close):
        return Statement(f"{leader} is clearly ahead", "Its 95% range lies above every other.")
    detail = f"Its 95% range overlaps with that of {names(close, 3)}, so the lead may be luck."
    return Statement(unsettled, detail)
