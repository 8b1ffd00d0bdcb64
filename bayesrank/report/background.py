"""The sections on the data, the model and the checks of the computation."""

from dataclasses import fields

from bayesrank.data.summary import Summary
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.overview import METHODS, model_name, sizes
from bayesrank.report.page import Facts, Part, Points, Section
from bayesrank.results.fit import Fit

_LONGEST_LINE = 2_000
_OF_MAP = ("variance_shape", "variance_scale")
_OF_POSTERIORS = ("adjust", "reversed", "sharpness", "tastes")
_OPTIONS = {
    "adjust": "Item-mean adjustment",
    "heterogeneous": "Noise may differ",
    "nonnegative": "Effects kept ≥ 0",
    "reversed": "Allows reversal",
    "sharpness": "Sharpness may differ",
    "tastes": "Camps of taste",
}
_IDEAS = {
    "BradleyTerry": "Each entry scores its item's strength, plus the effects of any covariates "
    "and groups, plus luck; the highest score wins. The luck has a Gumbel distribution, so a "
    "difference in score is the log-odds of finishing ahead.",
    "Thurstone": "Each entry scores its item's strength, plus the effects of any covariates and "
    "groups, plus normally distributed luck; the highest score wins. At typical noise, a lead of "
    "1 wins 84% of the time.",
    "ConditionalPairwise": "The model looks only at pairs of items that met more than once, and "
    "asks which of those meetings each side won. Strengths cancel, so nothing is assumed about "
    "them except that they stay the same. An effect is a change in the log-odds of winning.",
    "PlackettLuceMixture": "A careful referee ranks the items by their strengths, with some "
    "error; a careless one ranks them at random. Each referee is of one kind throughout, and "
    "the strengths are those that the careful referees imply.",
}


def data_section(digest: Digest) -> Section:
    fit, summary = digest.fit, digest.summary
    if summary is None:
        kept = f"The {sizes(fit)} stayed on a Dask cluster, so they are not summarised here."
        return Section("Data", [kept, _left_out(fit.left_out)])
    reading = [words.clipped(line, _LONGEST_LINE) for line in summary.reading]
    connections = [words.clipped(line.strip(), _LONGEST_LINE) for line in summary.connections()]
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
    idea = _IDEAS.get(type(fit.model).__name__, "")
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
    parts: list[Part] = [f"{verdict} {diagnosis.summary}"]
    if digest.is_posterior:
        parts.append(
            "R-hat compares independent runs of the sampler, and should be at most "
            f"{digest.fit.convergence.most_r_hat}. The effective sample size should be at least "
            "400, and no draw should diverge."
        )
    return parts + [Points("What failed", diagnosis.problems)] * (not diagnosis.ok)


def _settings(fit: Fit) -> dict[str, str]:
    unused = () if fit.method == "nuts" else _OF_POSTERIORS
    named = (f.name for f in fields(fit.model) if not f.kw_only and f.name not in unused)
    options = {
        _OPTIONS.get(name, name.capitalize()): _shown(getattr(fit.model, name)) for name in named
    }
    return {"Model": model_name(fit), "Method": METHODS.get(fit.method, fit.method)} | options


def _priors(fit: Fit) -> list[str]:
    """Those of the model's priors that bear on this fit."""
    has_draws = fit.noise_model().has_draws
    used = [name for name in fit.model.priors_used() if name != "draw" or has_draws]
    if fit.method == "mcem":
        return ["strengths ~ Normal, with an SD that is fitted by maximum likelihood"]
    if fit.method == "map":
        used = [name for name in used if name in (*_OF_MAP, "draw")]
    else:
        used = [name for name in used if fit.method == "nuts" and name not in _OF_MAP]
    lines = [fit.model.prior.describe(name).partition(": ")[2] for name in used]
    return lines or ["none"]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    shown = ", ".join(value) if isinstance(value, tuple) else str(value)
    return words.clipped(shown, _LONGEST_LINE) or "none"


def _left_out(counts: dict[str, int]) -> Points:
    lines = [f"{words.clipped(why, _LONGEST_LINE)}: {count:,}" for why, count in counts.items()]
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
        facts[what] = f"{least:,}" + f" to {most:,}, median\N{NO-BREAK SPACE}{median:,.10g}" * (
            most > least
        )
    return facts
