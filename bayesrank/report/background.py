"""The sections on the data, the model and the checks of the computation."""

from dataclasses import fields

from bayesrank.data.summary import Summary
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.overview import model_name, sizes
from bayesrank.report.page import Facts, Part, Points, Section
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.fit import Fit

_LONGEST_LINE = 2_000
_OF_POSTERIORS = ("adjust", "reversed", "sharpness", "tastes", "habit")
_OPTIONS = {
    "adjust": "Item-mean adjustment",
    "heterogeneous": "Noise may differ",
    "nonnegative": "Effects kept ≥ 0",
    "reversed": "Allows reversal",
    "sharpness": "Sharpness may differ",
    "tastes": "Camps of taste",
    "habit": "Allows habit",
}


def data_section(digest: Digest) -> Section:
    fit, summary = digest.fit, digest.summary
    if summary is None:
        kept = f"The {sizes(fit)} stayed on a Dask cluster, so they are not summarised here."
        return Section("Data", [kept, _left_out(fit.left_out)])
    reading = [words.clipped(line, _LONGEST_LINE) for line in summary.reading]
    connections = [words.clipped(line, _LONGEST_LINE) for line in summary.connections()]
    return Section(
        "Data",
        [
            Points("How the data were read", reading or ["They were given from Python."]),
            Facts("What they hold", _counts(summary)),
            _left_out(summary.left_out),
            Points("How the items are connected", connections),
        ],
    )


def model_section(fit: Fit) -> Section:
    idea = fit.model.description
    return Section(
        "Model", [idea, Facts("Settings", _settings(fit)), Points("Priors", _priors(fit))]
    )


def settings_line(fit: Fit) -> str:
    return "; ".join(f"{name}: {value}" for name, value in _settings(fit).items())


def priors_line(fit: Fit) -> str:
    return f"Priors: {'; '.join(_priors(fit))}"


def diagnostics(digest: Digest) -> list[Part]:
    """Whether the computation worked, which is not whether the model suits the data."""
    diagnosis = digest.diagnosis
    verdict = "The checks of the computation pass." if diagnosis.ok else "A check failed."
    parts: list[Part] = [f"{verdict} " + diagnosis.summary]
    if diagnosis.explanation:
        parts.append(diagnosis.explanation)
    return [*parts, *remarks(diagnosis)]


def remarks(diagnosis: Diagnosis) -> list[Part]:
    """In the fit's own words, which name its methods and options."""
    lists = {
        "What failed": diagnosis.problems,
        "What the fit chose for itself": diagnosis.choices,
        "Notes on its limits": diagnosis.notes,
    }
    return [Points(title, lines) for title, lines in lists.items() if lines]


def _settings(fit: Fit) -> dict[str, str]:
    unused = () if fit.has_posterior else _OF_POSTERIORS
    named = (f.name for f in fields(fit.model) if not f.kw_only and f.name not in unused)
    options = {
        _OPTIONS.get(name, name.capitalize()): _shown(getattr(fit.model, name)) for name in named
    }
    if walk := fit.design.walk:
        sd = words.significant(float(fit.mean(walk.sd_variable)))
        options["Drift"] = _shown(f"along {walk.name}, with an SD of {sd} per {walk.clock.unit}")
    return {"Model": model_name(fit), "Method": fit.fitted_by.label} | options


def _priors(fit: Fit) -> list[str]:
    """Those of the model's priors that bear on this fit."""
    applies = {"draw": fit.likelihood.has_draws, "habit": fit.has("habit_share")}
    used = [name for name in fit.fitted_by.priors(fit.model) if applies.get(name, True)]
    lines = [fit.model.prior.describe(name, fit.data).partition(": ")[2] for name in used]
    return list(dict.fromkeys(lines)) or ["none"]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    shown = ", ".join(value) if isinstance(value, tuple) else str(value)
    return words.clipped(shown, _LONGEST_LINE) or "none"


def _left_out(counts: dict[str, int]) -> Points:
    lines = [words.clipped(why, _LONGEST_LINE) + f": {count:,}" for why, count in counts.items()]
    return Points("What was left out", lines or ["Nothing."])


def _counts(summary: Summary) -> dict[str, str]:
    is_weighted = summary.total_weight != summary.n_contests
    counts = {
        "Items": summary.n_items,
        "Contests": summary.n_contests,
        "Contests, by weight": summary.total_weight if is_weighted else None,
        "Entries": summary.n_entries,
        "Referees": summary.n_referees,
        "Sides": summary.n_sides,
        "Draws": summary.n_draws,
        "Contests with ties": summary.n_tied_contests,
        "Unranked entries": summary.n_unranked,
    }
    spreads = {
        "Entries per contest": summary.contest_size,
        "Contests per item": summary.contests_per_item,
    }
    facts = {what: f"{count:,.10g}" for what, count in counts.items() if count is not None}
    for what, (least, median, most) in spreads.items():
        facts[what] = f"{least:,}"
        if most > least:
            facts[what] += f" to {most:,}, median\N{NO-BREAK SPACE}{median:,.10g}"
    return facts
