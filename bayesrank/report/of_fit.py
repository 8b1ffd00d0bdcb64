"""The report on one fit."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bayesrank import plots
from bayesrank.report import background, tables, words
from bayesrank.report.charts import chart
from bayesrank.report.checks import model_checks
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.overview import effect_table, overview, referee_table, strength_table
from bayesrank.report.page import Destination, Part, Section
from bayesrank.results.fit import Fit
from bayesrank.results.ranks import largest_league_only

_LAST_ROWS, _MOST_PATHS = 100, 4
_MOST_NAMED, _NAMED_OF_MANY = 36, 25
_CLASSES = {
    "referee": "careful",
    "semi-referee": "at random",
    "reversed": "in reverse",
    "habit": "by habit",
}


def fit_report(fit: Fit, path: Destination) -> str:
    with quietly():
        digest, (checks, misses) = Digest(fit), model_checks(fit)
        sections = [
            Section("Referees", _referees(digest)),
            Section("Effects", _effects(digest)),
            Section("Strengths", _strengths(digest)),
            Section("Consistency", _consistency(digest)),
            Section("Camps", _camps(digest)),
            Section("Groups", _groups(digest)),
            Section("Model checks", checks),
            background.data_section(digest),
            background.model_section(fit),
            Section("Diagnostics", [*background.diagnostics(digest), *_chains(digest)]),
        ]
        page = overview(digest)
    sections = [section for section in sections if section.parts]
    return replace(page, cautions=[*page.cautions, *misses], sections=sections).document(path)


def _referees(digest: Digest) -> list[Part]:
    if digest.referees is None:
        return []
    caption = (
        "A long bar means that chance, or the opposite order, explains this referee's rankings "
        "better than the common order does. It is a reason to look again, and no proof."
    )
    if "log_ratio" in digest.referees:
        caption = "How much better the common order explains each referee than chance does."
    draw = partial(plots.referees, digest.referees, _named(digest.referees))
    parts: list[Part] = [
        chart("Doubt about each referee", caption, draw),
        referee_table(digest.referees),
    ]
    if (shares := digest.optional("shares")) is not None:
        shares = shares.rename(_CLASSES).rename_axis("kind")
        parts.append(tables.table("Shares among referees like these", shares, tables.SHARES, ""))
    return parts


def _effects(digest: Digest) -> list[Part]:
    fit = digest.fit
    if digest.chances is None:
        return []
    aside = ", draws aside" if digest.has_draws else ""
    lead = (
        "Take two entries that are equal in strength and all else, so that each wins half the "
        f"time{aside}. Then change one term for one of them. A "
        "number moves by a round step close to a typical difference between rivals."
    )
    if fit.has("noise"):
        lead += " Both entries have typical noise."
    if any(len(block.factors) > 1 or block.n_products > 1 for block in fit.design.encoder.blocks):
        lead += " An interaction or a power cannot move alone: read it with its related terms."
    caption = "Dots are estimates and lines are 95% intervals; grey ones include 50%, no effect."
    title = "Chance of beating an equal rival"
    return [
        lead,
        chart(title, caption, partial(plots.effects, fit, "chance")),
        tables.table("Effects as chances", digest.chances, tables.CHANCES, "fit.win_chances()"),
        effect_table(digest),
        "A condition is given to an item from outside, and changes for it. A trait describes the "
        "item: it is nearly constant, or follows from its results.",
    ]


def _strengths(digest: Digest) -> list[Part]:
    table = digest.strengths
    if table is None:
        return []
    parts = [_leaderboard("Leaderboard", table)]
    if "p_best" in table and "league" not in largest_league_only(table):
        caption = (
            "The probability that each holds each rank in true strength. A row that is spread "
            "out is a rank that the data leave open."
        )
        draw = partial(plots.rank_probabilities, digest.fit, 12)
        parts.append(chart("How sure is the order?", caption, draw))
    if digest.fit.design.walk is not None:
        caption = "Today's leaders, in the bands of their 95% intervals."
        draw = partial(plots.history, digest.fit, table.index[:_MOST_PATHS])
        parts.append(chart("Strength over time", caption, draw))
    return [*parts, strength_table(table, last=_LAST_ROWS)]


def _consistency(digest: Digest) -> list[Part]:
    table = digest.strengths
    if table is None or "noise" not in table or table["noise"].nunique() < 2:
        return []
    caption = (
        "Higher up is more erratic: more often far above or far below its usual level. An item "
        "is coloured if its 95% interval excludes the typical noise, which is 0.71 in the table."
    )
    return [chart("Strength against noise", caption, partial(plots.noise, table))]


def _camps(digest: Digest) -> list[Part]:
    shares = digest.optional("tastes")
    if shares is None or len(shares) < 2:
        return []
    parts: list[Part] = [
        "The strengths above are those of camp 1, the largest.",
        tables.table("Shares of the camps", shares.rename_axis("camp"), tables.SHARES, ""),
    ]
    for taste in shares.index[1:]:
        table = digest.fit.strengths(taste=taste)
        parts += _ranking(f"camp {taste}", table, f"fit.strengths(taste={taste})")
    return parts


def _groups(digest: Digest) -> list[Part]:
    if not digest.groups:
        return []
    spreads = digest.fit.effects().iloc[len(digest.fit.design.effect_names) :]
    columns = [tables.EFFECTS[0]._replace(title="Estimate"), tables.EFFECTS[1]]
    parts: list[Part] = [
        "Each level of a group adds its own amount to the score, on the scale of the strengths.",
        tables.table("How much the levels of each group differ", spreads, columns, "fit.effects()"),
    ]
    for name, table in digest.groups.items():
        parts += _ranking(words.name(name), table, f"fit.strengths({words.clipped(name, 60)!r})")
    return parts


def _chains(digest: Digest) -> list[Part]:
    if digest.diagnosis.ok or "chains" not in digest.fit.fitted_by.options:
        return []
    caption = "Each line is one run. They should cover the same ground, and cross it often."
    return [chart("Where the sampler did worst", caption, partial(plots.chains, digest.fit))]


def _named(table: pd.DataFrame) -> int:
    return len(table) if len(table) <= _MOST_NAMED else _NAMED_OF_MANY


def _ranking(what: str, table: pd.DataFrame, whole: str) -> list[Part]:
    rows = tables.table(f"Strengths: {what}", table, tables.STRENGTHS, whole, last=_LAST_ROWS)
    return [_leaderboard(f"Leaderboard: {what}", table), rows]


def _leaderboard(title: str, table: pd.DataFrame) -> Part:
    caption = (
        "Dots are estimates and lines are 95% intervals. Where lines overlap by much, the order "
        "could well be the other way round."
    )
    return chart(title, caption, partial(plots.leaderboard, table, top=_named(table)))
