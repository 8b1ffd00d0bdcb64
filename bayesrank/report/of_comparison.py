"""The report on a comparison."""

from dataclasses import replace
from functools import partial

from bayesrank import plots
from bayesrank.comparison import Comparison
from bayesrank.report import background, comparing, words
from bayesrank.report.charts import chart
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.findings import findings
from bayesrank.report.page import Destination, Part, Points, Section


def comparison_report(comparison: Comparison, path: Destination) -> str:
    first = next(iter(comparison.fits.values()))
    with quietly():
        sections = [
            Section("Results", _results(comparison)),
            Section("Effects", _effects(comparison)),
            Section("Prediction", _prediction(comparison)),
            background.data_section(Digest(first)),
            Section("Models", _models(comparison)),
            Section("Diagnostics", comparing.diagnostics(comparison)),
        ]
        page = replace(comparing.overview(comparison), sections=[s for s in sections if s.parts])
    return page.document(path)


def _results(comparison: Comparison) -> list[Part]:
    """The findings of the recommended fit, less the effects, which another may give better."""
    if comparison.recommended is None:
        return []
    digest = Digest(comparison.fits[comparison.recommended])
    found = findings(digest, with_effects=False)
    lines = [*(f"{headline}. {detail}" for headline, detail in found), *digest.diagnosis.notes]
    return [Points(f"What {words.name(comparison.recommended)} finds", lines)]


def _effects(comparison: Comparison) -> list[Part]:
    if comparison.effects.empty:
        return []
    caption = (
        f"Dots are estimates and lines are {comparison.prob * 100:g}% intervals. A positive effect "
        "goes with better results. Each term has its own axis."
    )
    draw = partial(plots.estimators, comparison)
    return [chart("The effects, fit by fit", caption, draw), comparing.effect_table(comparison)]


def _prediction(comparison: Comparison) -> list[Part]:
    parts: list[Part] = []
    if (n_ranked := comparison.predictive["elpd"].count()) > 0:
        parts.append(
            f"The ELPD says how well a fit predicts each {comparison.unit} when that one is left "
            "out; higher is better. A difference within two standard errors may be luck."
        )
    if n_ranked > 1:
        caption = "Lines span two standard errors of the difference, either way."
        parts.append(chart("Behind the best", caption, partial(plots.predictive, comparison)))
    notes = [Points("How the fits were compared", comparison.notes)] if comparison.notes else []
    return [*parts, comparing.predictive_table(comparison), *notes]


def _models(comparison: Comparison) -> list[Part]:
    return [
        Points(words.name(name), [background.settings_line(fit), background.priors_line(fit)])
        for name, fit in comparison.fits.items()
    ]
