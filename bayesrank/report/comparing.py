"""A comparison's verdict and tables, for its page and for a notebook."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import pandas as pd

from bayesrank.comparison import Comparison
from bayesrank.data import connectivity
from bayesrank.data.table import counted
from bayesrank.report import tables, words
from bayesrank.report.overview import leagues_caution, sizes
from bayesrank.report.page import Page, Part, Points, Section, Statement
from bayesrank.report.tables import Column, HtmlTable

_ROWS_IN_A_CELL = 30
_TENTHS = partial(words.fixed, decimals=1)
_PREDICTIVE = (
    Column("Rank", "rank", words.whole),
    Column("ELPD", "elpd", _TENTHS),
    Column("SE", "se", _TENTHS),
    Column("Less the best", "elpd_diff", _TENTHS),
    Column("SE of that", "diff_se", _TENTHS),
    Column("Largest k", "max_k", words.fixed),
    Column("High k", "high_k", words.whole),
    Column("Held-out gain", "conditional", _TENTHS),
    Column("SE of gain", "conditional_se", _TENTHS),
    Column("Scored by", "scored_by"),
)
_DIAGNOSTICS = (
    Column("Checks pass", "ok"),
    Column("Model", "model"),
    Column("Method", "method"),
    Column("R\N{NON-BREAKING HYPHEN}hat", "r_hat", partial(words.fixed, decimals=3)),
    Column("Least ESS", "ess", words.whole),
    Column("Divergences", "divergences", words.whole),
    Column("Seconds", "seconds", words.fixed),
)
# A stop inside a quoted name ends no clause.
_FIRST_CLAUSE = re.compile(r"""((?:(?<!\w)'[^']*'|"[^"]*"|.)*?)[.:](?: |$)(.*)""")


def overview(comparison: Comparison) -> Page:
    """The verdict and all that qualifies it, with no sections yet."""
    first = next(iter(comparison.fits.values()))
    failed = comparison.diagnostics.index[~comparison.diagnostics["ok"]].tolist()
    detail = "A fit that fails its own checks is left out of the verdict. The diagnostics say why."
    failures = [Statement(f"Do not rely on {words.names(failed, 8)}", detail)] if failed else []
    paragraphs = comparison.verdict.split("\n")[len(failures) :]
    n_leagues = int(connectivity.leagues(first.data).max()) + 1
    return Page(
        title="Which answer to trust",
        subtitle=f"{counted(len(comparison.fits), 'fit')} of {sizes(first)}",
        findings=[_statement(paragraph) for paragraph in paragraphs],
        failures=failures,
        cautions=[leagues_caution(n_leagues)] if n_leagues > 1 else [],
        status="" if failures else "Computation checks passed",
    )


def comparison_cell(comparison: Comparison) -> str:
    effects = [effect_table(comparison, _ROWS_IN_A_CELL)] if len(comparison.effects) else []
    parts = [*effects, predictive_table(comparison), *diagnostics(comparison)]
    notes = [Points("Notes", comparison.notes)] if comparison.notes else []
    return replace(overview(comparison), sections=[Section("", [*parts, *notes])]).cell()


def effect_table(comparison: Comparison, most: int = tables.MOST_ROWS) -> HtmlTable:
    frame = comparison.effects.reset_index("fit")
    frame["disagrees"] = frame["disagrees"].astype("boolean").where(frame["z"].notna())
    columns = (
        Column("Fit", "fit"),
        tables.EFFECTS[0],
        tables.EFFECTS[1]._replace(title=f"{comparison.prob * 100:g}% interval"),
        Column("p, against conditional", "p_difference", words.p_value),
        Column("Disagrees", "disagrees"),
    )
    return tables.table("Effects, in log-odds", _used(frame), columns, "comparison.effects", most)


def predictive_table(comparison: Comparison) -> HtmlTable:
    frame = _used(comparison.predictive)
    return tables.table("Predictive accuracy", frame, _PREDICTIVE, "comparison.predictive")


def diagnostics(comparison: Comparison) -> list[Part]:
    """The table of checks, and then each problem or limit once, with the fits that have it."""
    frame = _used(comparison.diagnostics)
    parts: list[Part] = [tables.table("Checks of each fit", frame, _DIAGNOSTICS, "")]
    diagnoses = {name: fit.diagnose() for name, fit in comparison.fits.items()}
    for title, field in {"What failed": "problems", "Limits": "notes"}.items():
        fits_with = defaultdict(list)
        for name, diagnosis in diagnoses.items():
            for line in getattr(diagnosis, field):
                fits_with[line].append(name)
        lines = [f"{words.names(names, 8)}: {line}" for line, names in fits_with.items()]
        if lines:
            parts.append(Points(title, lines))
    return parts


def _used(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.dropna(axis=1, how="all")


def _statement(paragraph: str) -> Statement:
    found = _FIRST_CLAUSE.match(paragraph)
    headline, rest = found.groups() if found else (paragraph, "")
    return Statement(headline, rest[:1].upper() + rest[1:])
