"""The top of a fit's page: the answer, with no option or method named."""

from bayesrank.data.table import contests_in, counted
from bayesrank.models.conditional.fit import ClusterEstimate
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.findings import findings
from bayesrank.report.findings_on_referees import notes_on_verdicts
from bayesrank.report.page import Page, Statement
from bayesrank.results.fit import Fit
from bayesrank.results.notes import league_notes
from bayesrank.results.ranks import largest_league_only

FAILED = Statement(
    "Do not rely on this fit yet",
    "It failed its own checks, so its figures may be wrong. “What failed”, further down, says why "
    "and how to mend it.",
)
_TOO_NARROW = Statement(
    "These ranges are too narrow",
    "This fit counts each contest several times over, so it is surer than the data allow.",
)
_SELECTED = Statement(
    _TOO_NARROW.headline,
    "This fit leaves out the referees who disagree, so even chance results can look like an order.",
)


def overview(digest: Digest, title: str | None = None) -> Page:
    """The findings and all that qualifies them, with no sections yet."""
    fit, diagnosis = digest.fit, digest.diagnosis
    cautions, limits = [_TOO_NARROW] if digest.is_overconfident else [], []
    if digest.drops_dissenters:
        cautions.append(_SELECTED)
    if digest.strengths is not None and "league" in largest_league_only(digest.strengths):
        cautions.append(leagues_caution(digest.strengths["league"].nunique()))
    if fit.design.effect_names and diagnosis.ok:
        limits.append("Effects are associations in these data; they need not be causes.")
    if _has_untold_notes(digest):
        limits.append("See “Notes on its limits”, further down, before you act on it.")
    sources, reading = ((), ()) if fit.data is None else (fit.data.sources, fit.data.reading)
    return Page(
        title=words.title(title, sources, _topics(digest), reading),
        subtitle=sizes(fit),
        findings=findings(digest),
        failures=[] if diagnosis.ok else [FAILED],
        cautions=cautions,
        limits=limits,
        status="Checks passed" if diagnosis.ok else "",
    )


def _has_untold_notes(digest: Digest) -> bool:
    """The opening has its own words for leagues, and for the limits on verdicts."""
    fit, told = digest.fit, {*notes_on_verdicts(digest)}
    if digest.leaderboard is not None and "league" in digest.leaderboard:
        told.update(league_notes(fit.data))
    return not told.issuperset(digest.diagnosis.notes)


def model_name(fit: Fit) -> str:
    return fit.model.title or type(fit.model).__name__


def sizes(fit: Fit) -> str:
    if isinstance(fit, ClusterEstimate):
        return counted(fit.n_contests, "contest")
    contests = contests_in(fit.data.weight)
    referees = f" by {counted(len(fit.data.referees), 'referee')}" if fit.data.has_referees else ""
    period = ""
    if walk := fit.design.walk:
        period = f", {walk.clock.spelt(walk.moments[0])} to {walk.clock.spelt(walk.moments[-1])}"
    return f"{counted(fit.data.n_items, 'item')} in {contests}{referees}{period}"


def _topics(digest: Digest) -> str:
    topics = {"referees": digest.referees, "strengths": digest.strengths, "effects": digest.effects}
    return words.series(topic for topic, table in topics.items() if table is not None).capitalize()


def leagues_caution(n_leagues: int) -> Statement:
    return Statement(
        f"The items form {n_leagues:,} leagues that cannot be compared",
        "No chain of contests links one league to another, so the results say nothing about "
        "which is stronger. Compare strengths and ranks only within a league.",
    )
