"""A comparison's verdict and tables, for its page and for a notebook."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from bayesrank.comparison import Comparison
from bayesrank.data import connectivity
from bayesrank.data.table import counted
from bayesrank.errors import Message, parts_of
from bayesrank.report import tables, words
from bayesrank.report.overview import leagues_caution, sizes
from bayesrank.report.page import Page, Part, Points, Section, Statement
from bayesrank.report.tables import Column, HtmlTable, minor
from bayesrank.results.meaning import plain_names

_ROWS_IN_A_CELL = 30
_CHECKED = "The effects were set beside those of a method that assumes less."
_TENTHS = partial(words.fixed, decimals=1)
_PREDICTIVE = (
    Column("Rank", "rank", words.whole, low_first=True),
    minor("ELPD", "elpd", _TENTHS),
    minor("SE", "se", _TENTHS, low_first=True),
    Column("Less the best", "elpd_diff", _TENTHS),
    Column("SE of that", "diff_se", _TENTHS, low_first=True),
    minor("Largest k", "max_k", words.fixed, low_first=True),
    minor("High k", "high_k", words.whole, low_first=True),
    minor("Held-out gain", "conditional", _TENTHS),
    minor("SE of gain", "conditional_se", _TENTHS, low_first=True),
    minor("Scored by", "scored_by"),
)
_DIAGNOSTICS = (
    Column("Checks pass", "ok"),
    Column("Model", "model"),
    Column("Method", "method"),
    minor("R\N{NON-BREAKING HYPHEN}hat", "r_hat", partial(words.fixed, decimals=3), low_first=True),
    minor("Least ESS", "ess", words.whole),
    minor("Divergences", "divergences", words.whole, low_first=True),
    minor("Seconds", "seconds", words.fixed, low_first=True),
)


def overview(comparison: Comparison, title: str | None = None) -> Page:
    """Which fit to use and what it finds, in plain words, with no sections yet."""
    first = next(iter(comparison.fits.values()))
    failed = comparison.diagnostics.index[~comparison.diagnostics["ok"]].tolist()
    detail = "A fit that fails its own checks is left out of the verdict. “What failed” says why."
    failures = [Statement(f"Do not rely on {words.names(failed, 8)}", detail)] if failed else []
    n_leagues = int(connectivity.leagues(first.data).max()) + 1
    return Page(
        title=words.title(title, first.data.sources, "Which answer to trust", first.data.reading),
        subtitle=f"A comparison of {counted(len(comparison.fits), 'fit')} of {sizes(first)}",
        findings=[_choice(comparison), *_agreement(comparison)],
        failures=failures,
        cautions=[leagues_caution(n_leagues)] if n_leagues > 1 else [],
        status="" if failures else "Checks passed",
    )


def verdict(comparison: Comparison) -> Points:
    """In the comparison's own words, a paragraph to a line."""
    lines: list[list[str]] = [[]]
    for part in parts_of(comparison.verdict):
        first, *others = [part] if isinstance(part, Message) else part.split("\n")
        lines[-1].append(first)
        lines += [[other] for other in others]
    return Points("The verdict in full", [Message(*line) for line in lines])


def _choice(comparison: Comparison) -> Statement:
    if (name := comparison.recommended) is None:
        detail = "None both passed its checks and can be scored on results that it has not seen."
        return Statement("No fit is recommended for predictions", detail)
    scores = comparison.predictive.dropna(subset="elpd")
    detail = (
        f"Each was scored on how well it predicts a {comparison.unit} that it has not seen. This "
        "is the simplest that passes its checks and is not clearly behind another that does."
    )
    if len(scores) == 1:
        detail = "It is the only one that can be scored on results that it has not seen."
    headline = f"Of these fits, use {words.name(name)} for strengths and predictions"
    if not comparison.diagnostics.loc[scores.index[0], "ok"]:
        detail += f" {words.name(scores.index[0])} scores higher, so mend it and compare again."
        headline = f"For now, use {words.name(name)} for strengths and predictions"
    return Statement(headline, detail)


def _agreement(comparison: Comparison) -> list[Statement]:
    effects = comparison.effects
    is_sound = comparison.diagnostics["ok"][effects.index.get_level_values("fit")].to_numpy()
    if (tested := effects[is_sound & effects["z"].notna()]).empty:
        return []
    if (apart := tested.index[tested["disagrees"]]).empty:
        detail = f"{_CHECKED} For {words.names(tested.index.unique('fit'))}, the gap may be luck."
        return [Statement("The fits that were tested agree on the effects", detail)]
    terms = words.names(apart.unique("term").map(term_names(comparison)))
    detail = f"{_CHECKED} For {words.names(apart.unique('fit'))}, the gap is beyond luck."
    return [
        Statement(f"The fits disagree about {terms}", f"{detail} The verdict says which to quote.")
    ]


def term_names(comparison: Comparison) -> Callable[[str], str]:
    plain = plain_names(fit.design for fit in comparison.fits.values())
    return lambda term: plain.get(term, term)


def comparison_cell(comparison: Comparison) -> str:
    effects = [effect_table(comparison, _ROWS_IN_A_CELL)] if len(comparison.effects) else []
    parts = [verdict(comparison), *effects, predictive_table(comparison), *diagnostics(comparison)]
    notes = [Points("Notes", comparison.notes)] if comparison.notes else []
    return replace(overview(comparison), sections=[Section("", [*parts, *notes])]).cell()


def effect_table(comparison: Comparison, most: int = tables.MOST_SEARCHED) -> HtmlTable:
    frame = comparison.effects.reset_index("fit").rename(term_names(comparison))
    frame["disagrees"] = frame["disagrees"].astype("boolean").where(frame["z"].notna())
    columns = (
        Column("Fit", "fit"),
        tables.EFFECTS[0],
        tables.EFFECTS[1]._replace(title=f"{comparison.prob * 100:g}% range", is_minor=True),
        minor("p, against conditional", "p_difference", words.p_value, low_first=True),
        Column("Disagrees", "disagrees"),
    )
    whole = tables.given_by("comparison.effects", "effects")
    return tables.table("Effects, in log-odds", _used(frame), columns, whole, most)


def predictive_table(comparison: Comparison) -> HtmlTable:
    frame = _used(comparison.predictive)
    return tables.table("Predictive accuracy", frame, _PREDICTIVE, "")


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
        lines = [f"{words.names(names, 8)}: " + line for line, names in fits_with.items()]
        if lines:
            parts.append(Points(title, lines))
    return parts


def _used(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.dropna(axis=1, how="all")
