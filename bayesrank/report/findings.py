"""What a fit found, in plain words. A headline claims no more than the rest of the page allows."""

from bayesrank.models.mixture.verdicts import names_nobody
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE
from bayesrank.report.digest import Digest
from bayesrank.report.findings_on_effects import on_effects
from bayesrank.report.findings_on_leaders import on_groups, on_leaders
from bayesrank.report.findings_on_referees import on_referees
from bayesrank.report.page import Statement
from bayesrank.report.words import names, series


def findings(digest: Digest, with_effects: bool = True) -> list[Statement]:
    if not digest.diagnosis.ok:
        return [_withheld(digest)]
    return [
        *on_referees(digest),
        *on_leaders(digest),
        *(on_effects(digest) if with_effects else []),
        *on_groups(digest),
        *_on_noise(digest),
        *_on_fading(digest),
    ]


def _withheld(digest: Digest) -> Statement:
    detail = "The tables below show what it gave, and may change once it is mended."
    return Statement(
        "This fit gives no firm answer", f"{names_nobody(digest.fit)} {detail}".strip()
    )


def _on_fading(digest: Digest) -> list[Statement]:
    if digest.fit.likelihood.n_steps == 1:
        return []
    later, headline = digest.fit.fading()[1:], "No clear difference between first and later places"
    if (later["upper"] < 1).any():
        headline = "Later places are noisier than the first"
    elif (later["lower"] > 1).any():
        headline = "Later places are more predictable than the first"
    said = series(
        f"{factor:.0%} as much for places {places}" for places, factor in later["estimate"].items()
    )
    return [Statement(headline, f"Against the race for first place, an advantage counts {said}.")]


def _on_noise(digest: Digest) -> list[Statement]:
    table, spread = digest.strengths, digest.optional("heterogeneity")
    if table is None or spread is None:
        return []
    if not spread.differs or digest.is_overconfident:
        detail = "The data do not show that some are more erratic than others, nor rule it out."
        return [Statement("No clear difference in consistency", detail)]
    table = table.sort_values("noise", ascending=False)
    erratic = table.index[table["noise_lower"] > TYPICAL_NOISE]
    steady = table.index[table["noise_upper"] < TYPICAL_NOISE][::-1]
    kinds = {"More erratic": erratic, "Steadier": steady}
    said = [f"{kind} than is typical: {names(who)}." for kind, who in kinds.items() if len(who)]
    detail = " ".join(said) or "The data cannot say which of them are."
    return [Statement("Some are more erratic than others", detail)]
