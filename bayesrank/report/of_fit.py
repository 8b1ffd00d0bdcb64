"""The report on one fit."""

from dataclasses import replace
from functools import partial

from bayesrank import plots
from bayesrank.report import background, on_effects, on_referees, on_strengths
from bayesrank.report.charts import chart
from bayesrank.report.checks import model_checks
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.doubted import EVEN_ODDS
from bayesrank.report.explorer.page_data import page_data
from bayesrank.report.overview import overview
from bayesrank.report.page import Destination, Part, Section
from bayesrank.results.fit import Fit


def fit_report(fit: Fit, path: Destination, title: str | None, threshold: float = EVEN_ODDS) -> str:
    with quietly():
        digest, (checks, misses) = Digest(fit, threshold), model_checks(fit)
        sections = [
            Section("Referees", on_referees.verdicts(digest)),
            Section("Head to head", on_strengths.head_to_head(digest)),
            Section("Leaderboard", on_strengths.leaderboard(digest)),
            Section("Over time", on_strengths.history(digest)),
            Section("Effects", on_effects.effects(digest)),
            Section("Consistency", on_strengths.consistency(digest)),
            Section("Camps", on_strengths.camps(digest)),
            Section("Groups", on_strengths.groups(digest)),
            Section("Referees", on_referees.agreement(digest)),
            Section("Model checks", checks),
            background.data_section(digest),
            background.model_section(fit),
            Section("Diagnostics", [*background.diagnostics(digest), *_chains(digest)]),
        ]
        page = overview(digest, title)
        sections = [section for section in sections if section.parts]
        page = replace(page, sections=sections, data=page_data(digest))
    if misses:
        page = replace(page, cautions=[*page.cautions, *misses], status="")
    return page.document(path)


def _chains(digest: Digest) -> list[Part]:
    if digest.diagnosis.ok or "chains" not in digest.fit.fitted_by.options:
        return []
    caption = "Each line is one run. They should cover the same ground, and cross it often."
    seen = f"Each run's draws of the values that mixed worst. {digest.diagnosis.summary}"
    return [chart("Where the sampler did worst", caption, seen, partial(plots.chains, digest.fit))]
