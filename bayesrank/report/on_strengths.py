"""The sections on the items: pairs, the leaderboard, time, consistency, camps and groups."""

from functools import partial

import numpy as np
import pandas as pd

from bayesrank import plots
from bayesrank.data.assembly import ABSENT
from bayesrank.data.table import counted
from bayesrank.errors import Either
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE
from bayesrank.report import descriptions, tables, words
from bayesrank.report.charts import chart, n_named
from bayesrank.report.digest import Digest, columns_of
from bayesrank.report.page import Note, Part, Points, Widget
from bayesrank.results.meaning import what_strength_holds
from bayesrank.results.ranks import largest_league_only
from bayesrank.results.reliability import in_words

_ROWS_OF_CONTEXTS = 100


def head_to_head(digest: Digest) -> list[Part]:
    fit = digest.fit
    if digest.leaderboard is None:
        return []
    notes = ["These are the chances in one contest of just these two."]
    if fit.likelihood.n_steps > 1:
        notes.append(
            "In a larger field they say which of the two is likelier to win it, and not how often "
            "one finishes ahead further down."
        )
    if fit.data.side is not None:
        notes.append("Each plays alone, or with team-mates who are equal.")
    if digest.referees is not None:
        notes.append("They are for a careful referee, picked at random.")
    elif digest.has_tastes:
        notes.append("They are for a referee picked at random.")
    if any("home" in block.inputs for block in fit.design.encoder.blocks):
        notes.append("With neither side at home, they are for neutral ground.")
    if fit.has_posterior:
        notes.append(
            "They allow for luck and for what the fit is unsure of. The page works them out from "
            "a summary of the fit, so they can be a point or so off its own."
        )
    else:
        notes.append("They take the estimated strengths as exact.")
    if len(digest.leaderboard) > tables.MOST_SEARCHED:
        notes.append(f"Only the first {tables.MOST_SEARCHED:,} of the leaderboard can be picked.")
    warning = [] if digest.diagnosis.ok else ["This fit failed its checks; these may be wrong."]
    return [*warning, Widget("pair"), Note(" ".join(notes))]


def leaderboard(digest: Digest) -> list[Part]:
    table = digest.strengths
    if table is None:
        return []
    overall: list[Part] = [strength_table(table), _plot("The leaders", table)]
    if "p_best" in table and "league" not in (main := largest_league_only(table)):
        caption = (
            "The chance that each holds each rank in true strength. A row that is spread out is a "
            "rank that the data leave open."
        )
        draw = partial(plots.rank_probabilities, digest.fit, 12)
        overall.append(chart("How sure is the order?", caption, descriptions.ranks(main), draw))
    return [terms_of_comparison(digest), Widget("leaderboard", overall)]


def terms_of_comparison(digest: Digest) -> Points:
    """The scale, what was held equal, and how those who did not finish were counted."""
    fit, data = digest.fit, digest.fit.data
    likelihood, sd = fit.likelihood.typical(1)
    win, loss = likelihood.pair_chances(np.ones(1), sd)
    aside = ", draws aside" if digest.has_draws else ""
    aside += ", for a referee of average taste" if digest.has_tastes else ""
    lines = [
        f"A strength of 0 is average. A lead of 1 wins {words.chance(win[0] / (win + loss)[0])} "
        f"of contests of two{aside}.",
        *what_strength_holds(data, fit.design, words.names),
        *filter(None, map(words.without_advice, fit.model.remarks(data))),
        *_unfinished(digest),
    ]
    if digest.camps is not None:
        lines.append("This is the order by the largest camp of referees.")
    if _has_leagues(digest.strengths):
        lines.append(
            "A league is a set of items that results link together. Leagues never meet, so "
            "compare strengths and ranks only within one."
        )
    if digest.leaderboard is not None and not np.isfinite(digest.leaderboard["estimate"]).all():
        lines.append(
            "∞, −∞ or a dash marks an item that has not both won and lost against the rest."
        )
    if digest.is_posterior and data.has_referees:
        reliability = in_words(fit.reliability(), data)
        lines.append(f"{reliability} At 1, the estimates would follow the true strengths exactly.")
    return Points("How to read it", lines)


def _unfinished(digest: Digest) -> list[str]:
    data, lines = digest.fit.data, []
    if n_unranked := int(data.weight[data.contest] @ data.unranked):
        lines.append(
            f"Those who did not finish, or were not ranked ({_entries(n_unranked)}), count as "
            "behind all who did, in no order among themselves."
        )
    for reason, count in data.left_out.items():
        if reason.startswith("unranked entries"):
            lines.append(
                f"Those who did not finish, or were not ranked ({_entries(count)}), were left out "
                "of those contests, so it cost them nothing."
            )
        elif reason == ABSENT:
            lines.append(f"Those who did not take part ({_entries(count)}) lose nothing by it.")
    return lines


def _has_leagues(table: pd.DataFrame) -> bool:
    return "league" in table and table["league"].nunique() > 1


def _entries(count: int) -> str:
    return counted(count, "entry", "entries")


def strength_table(frame: pd.DataFrame, most: int = tables.MOST_SEARCHED) -> tables.HtmlTable:
    columns = list(tables.STRENGTHS)
    if _has_leagues(frame):
        frame = frame.rename(columns={"p_best": "p_best_in_league"})
        # A phone has room for the league or for the range.
        columns = [c._replace(is_minor=c.is_minor or c.source == "lower") for c in columns]
    else:
        frame = frame.drop(columns="league", errors="ignore")
    whole = tables.given_by("fit.strengths()", "strengths")
    return tables.table("Strengths", frame, columns, whole, most)


def history(digest: Digest) -> list[Part]:
    if digest.fit.design.walk is None:
        return []
    return [
        "Strength over time, against the average of those who were active then. Where all lines "
        "move together, it is that field which has changed. Each point draws on later results too, "
        "the bands are 95% ranges, and a gap is a long time away.",
        Widget("history"),
    ]


def consistency(digest: Digest) -> list[Part]:
    table = digest.strengths
    if table is None or "noise" not in table or table["noise"].nunique() < 2:
        return []
    caption = (
        "Higher up is more erratic: more often far above or far below its usual level. An item "
        "is coloured if its 95% range excludes the typical noise, which is "
        f"{TYPICAL_NOISE:.2f} in the table."
    )
    draw = partial(plots.noise, table)
    return [chart("Strength against noise", caption, descriptions.noise(table), draw)]


def camps(digest: Digest) -> list[Part]:
    if (shares := digest.camps) is None:
        return []
    parts: list[Part] = [
        "The leaderboard above is that of camp 1, the largest.",
        tables.table("Shares of the camps", shares.rename_axis("camp"), tables.SHARES, ""),
    ]
    for taste in shares.index[1:]:
        table = digest.fit.strengths(taste=taste)
        whole = tables.given_by(f"fit.strengths(taste={taste})", f"strengths --taste {taste}")
        parts.append(_plot(f"Leaderboard: camp {taste}", table))
        caption = f"Strengths: camp {taste}"
        parts.append(tables.table(caption, table, tables.STRENGTHS, whole, tables.MOST_ROWS))
    return parts


def groups(digest: Digest) -> list[Part]:
    if not digest.groups:
        return []
    parts: list[Part] = ["Each of these adds its own amount to an item's strength."]
    own, called = {group.name for group in digest.own_groups}, {}
    for group in digest.fit.design.listed_groups:
        table = digest.groups[group.name]
        by = words.names(name for name in columns_of(group) if name not in digest.item_columns)
        # The leaderboard's menu gives the items in each context in full.
        caption, most = f"What an item gains or loses, by {by}", _ROWS_OF_CONTEXTS
        if group.name in own:
            parts.append(_plot(f"The leaders, by {by}", table))
            caption, most = f"Strengths, by {by}", tables.MOST_SEARCHED
        called[f"sd({group.name})"] = words.series(columns_of(group))
        python = f"fit.strengths({words.clipped(group.name, 60)!r})"
        whole = Either(python=python, command_line="--table strengths with --of")
        table = table.rename_axis(called[f"sd({group.name})"])
        parts.append(tables.table(caption, table, tables.STRENGTHS, whole, most))
    spreads = digest.fit.effects().filter(list(called), axis=0).rename(called).rename_axis("by")
    columns = [tables.EFFECTS[0]._replace(title="Typical distance from 0"), tables.EFFECTS[1]]
    return [*parts, tables.table("How much they differ", spreads, columns, "")]


def _plot(title: str, table: pd.DataFrame) -> Part:
    caption = (
        "Dots are estimates and lines are 95% ranges. Where lines overlap by much, the order "
        "could well be the other way round."
    )
    draw = partial(plots.leaderboard, table, top=n_named(table))
    return chart(title, caption, descriptions.ranges("Strengths, best first", table), draw)
