"""The report on a comparison."""

from dataclasses import replace
from functools import partial

from bayesrank import plots
from bayesrank.comparison import Comparison
from bayesrank.report import background, comparing, descriptions, on_referees, on_strengths, words
from bayesrank.report.charts import chart
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.explorer.page_data import page_data
from bayesrank.report.findings import findings
from bayesrank.report.page import Destination, Part, Points, Section


def comparison_report(comparison: Comparison, path: Destination, title: str | None) -> str:
    first, name = next(iter(comparison.fits.values())), comparison.recommended
    with quietly():
        page, chosen = comparing.overview(comparison, title), []
        if name is not None:
            # Not its effects, which another fit may give better.
            digest = Digest(comparison.fits[name])
            found = [*page.findings, *findings(digest, with_effects=False)]
            page = replace(page, findings=found, data=page_data(digest))
            by = f"By the recommended fit, {words.name(name)}."
            of_fit = {
                "Head to head": on_strengths.head_to_head(digest),
                "Leaderboard": on_strengths.leaderboard(digest),
                "Over time": on_strengths.history(digest),
                "Referees": on_referees.verdicts(digest) or on_referees.agreement(digest),
            }
            chosen = [Section(topic, [by, *parts]) for topic, parts in of_fit.items() if parts]
        sections = [
            Section("Verdict", [comparing.verdict(comparison)]),
            *chosen,
            Section("Effects", _effects(comparison)),
            Section("Prediction", _prediction(comparison)),
            background.data_section(Digest(first)),
            Section("Models", _models(comparison)),
            Section("Diagnostics", comparing.diagnostics(comparison)),
        ]
    return replace(page, sections=[s for s in sections if s.parts]).document(path)


def _effects(comparison: Comparison) -> list[Part]:
    if comparison.effects.empty:
        return []
    caption = (
        f"Dots are estimates and lines are {comparison.prob * 100:g}% ranges. A positive effect "
        "goes with better results. Each term has its own axis."
    )
    draw = partial(plots.estimators, comparison)
    term = comparison.effects.index[0][0]
    what = f"The effect of {words.name(comparing.term_names(comparison)(term))}, fit by fit"
    seen = descriptions.ranges(what, comparison.effects.loc[term], words.significant)
    return [
        chart("The effects, fit by fit", caption, seen, draw),
        comparing.effect_table(comparison),
    ]


def _prediction(comparison: Comparison) -> list[Part]:
    parts: list[Part] = []
    if (n_ranked := comparison.predictive["elpd"].count()) > 0:
        parts.append(
            f"The ELPD says how well a fit predicts each {comparison.unit} when that one is left "
            "out; higher is better. A difference within two standard errors may be luck."
        )
    if n_ranked > 1:
        caption = "Lines span two standard errors of the difference, either way."
        gaps = comparison.predictive.dropna(subset="elpd")
        gaps = gaps.eval("lower = elpd_diff - 2 * diff_se\nupper = elpd_diff + 2 * diff_se")
        seen = descriptions.ranges("ELPD less the best", gaps, of="elpd_diff")
        parts.append(chart("Behind the best", caption, seen, partial(plots.predictive, comparison)))
    notes = [Points("How the fits were compared", comparison.notes)] if comparison.notes else []
    return [*parts, comparing.predictive_table(comparison), *notes]


def _models(comparison: Comparison) -> list[Part]:
    return [
        Points(words.name(name), [background.settings_line(fit), background.priors_line(fit)])
        for name, fit in comparison.fits.items()
    ]
