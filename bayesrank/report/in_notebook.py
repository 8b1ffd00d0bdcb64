"""A fit's cell in a notebook: the findings, and the first rows of each table."""

from dataclasses import replace

from bayesrank.report import background, on_effects, on_referees, on_strengths
from bayesrank.report.digest import Digest, quietly
from bayesrank.report.overview import model_name, overview
from bayesrank.report.page import Part, Section
from bayesrank.results.fit import Fit

_ROWS = 10


def fit_cell(fit: Fit) -> str:
    with quietly():
        digest = Digest(fit)
        parts: list[Part] = []
        if digest.referees is not None:
            parts.append(on_referees.referee_table(digest, digest.referees, _ROWS))
        if digest.effects is not None:
            parts.append(on_effects.effect_table(digest, 2 * _ROWS))
        if digest.strengths is not None:
            parts += [on_strengths.strength_table(digest.strengths, _ROWS)]
            parts += [on_strengths.terms_of_comparison(digest)]
        parts += [digest.diagnosis.summary, *background.remarks(digest.diagnosis)]
        page = overview(digest)
    subtitle = f"{page.subtitle} · {model_name(fit)} model, {fit.fitted_by.label}"
    return replace(page, subtitle=subtitle, sections=[Section("", parts)]).cell()
