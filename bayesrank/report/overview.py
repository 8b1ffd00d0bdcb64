"""The top of a fit's page, which is also most of its cell in a notebook."""

from dataclasses import replace

import pandas as pd

from bayesrank.data.table import counted
from bayesrank.models.conditional.fit import ClusterEstimate
from bayesrank.models.mixture.verdicts import without_absent_classes
from bayesrank.report import tables, words
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.findings import findings
from bayesrank.report.findings_on_referees import readings
from bayesrank.report.page import Page, Section, Statement
from bayesrank.results.fit import Fit
from bayesrank.results.notes import composite_notes, league_notes

_ROWS_IN_A_CELL = 10


def overview(digest: Digest) -> Page:
    """The findings and all that qualifies them, with no sections yet."""
    fit, diagnosis = digest.fit, digest.diagnosis
    failures = [Statement("Do not rely on this fit yet", " ".join(diagnosis.problems))]
    cautions: list[Statement] = []
    told: tuple[str, ...] = ()
    if digest.strengths is not None and "league" in digest.strengths:
        cautions, told = (
            [leagues_caution(digest.strengths["league"].nunique())],
            league_notes(fit.data),
        )
    if digest.is_overconfident:
        told += (composite := composite_notes(fit.data, fit.model.likelihood))
        cautions.append(Statement("These intervals are too narrow", " ".join(composite)))
    limits = [*diagnosis.choices, *(note for note in diagnosis.notes if note not in told)]
    if fit.design.effect_names:
        limits.append("Effects are associations in these data; they need not be causes.")
    return Page(
        title=_title(digest),
        subtitle=f"{sizes(fit)} · {model_name(fit)} model, {fit.fitted_by.label}",
        findings=findings(digest),
        failures=[] if diagnosis.ok else failures,
        cautions=cautions,
        limits=limits,
        status="Computation checks passed" if diagnosis.ok else "",
    )


def fit_cell(fit: Fit) -> str:
    """The findings and the first rows of each table, for a notebook."""
    with quietly():
        digest, parts = Digest(fit), []
        if digest.referees is not None:
            parts.append(referee_table(digest.referees, _ROWS_IN_A_CELL))
        if digest.effects is not None:
            parts.append(effect_table(digest, 2 * _ROWS_IN_A_CELL))
        if digest.strengths is not None:
            parts.append(strength_table(digest.strengths, _ROWS_IN_A_CELL))
        page = replace(overview(digest), sections=[Section("", [*parts, digest.diagnosis.summary])])
    return page.cell()


def effect_table(digest: Digest, most: int = tables.MOST_ROWS) -> tables.HtmlTable:
    caption = "Effects on the score, per unit of each term"
    return tables.table(caption, digest.effects, tables.EFFECTS, "fit.effects()", most)


def strength_table(
    frame: pd.DataFrame, most: int = tables.MOST_ROWS, last: int = 0
) -> tables.HtmlTable:
    caption = "Strengths, best first" + (", league by league" if "league" in frame else "")
    if "league" in frame:
        frame = frame.rename(columns={"p_best": "p_best_in_league"})
    return tables.table(caption, frame, tables.STRENGTHS, "fit.strengths()", most, last)


def referee_table(frame: pd.DataFrame, most: int = tables.MOST_ROWS) -> tables.HtmlTable:
    frame = without_absent_classes(frame.assign(reading=readings))
    caption = "Referees, the most doubted first"
    return tables.table(caption, frame, tables.REFEREES, "fit.referees()", most)


def model_name(fit: Fit) -> str:
    return fit.model.title or type(fit.model).__name__


def sizes(fit: Fit) -> str:
    if isinstance(fit, ClusterEstimate):
        return counted(fit.n_contests, "contest")
    contests = counted(round(fit.data.weight.sum()), "contest")
    referees = f" by {counted(len(fit.data.referees), 'referee')}" if fit.data.has_referees else ""
    return f"{counted(fit.data.n_items, 'item')} in {contests}{referees}"


def _title(digest: Digest) -> str:
    topics = {"referees": digest.referees, "effects": digest.effects, "strengths": digest.strengths}
    return words.series(topic for topic, table in topics.items() if table is not None).capitalize()


def leagues_caution(n_leagues: int) -> Statement:
    return Statement(
        f"The items form {n_leagues:,} leagues that cannot be compared",
        "No chain of contests links one league to another, so the results say nothing about "
        "which is stronger. Compare strengths and ranks only within a league.",
    )
