"""The sentences under a comparison's tables: what was scored, how, and what was not."""

from collections.abc import Iterator

from bayesrank.comparison.elpd import Elpd
from bayesrank.comparison.evidence import ComparisonEvidence
from bayesrank.comparison.fits import why_unranked
from bayesrank.comparison.held_out import HeldOut
from bayesrank.comparison.verdict import joined
from bayesrank.data.table import counted


def notes(evidence: ComparisonEvidence) -> Iterator[str]:
    effects = evidence.effects
    scales = effects.table["scale"].groupby(level="fit", sort=False).first()
    faded = [name for name in scales.index if evidence.fits[name].likelihood.n_steps > 1]
    if (others := scales.drop(faded)).ne(1).any():
        yield (
            "Effects are in log-odds of beating a rival; Thurstone's are multiplied by "
            f"{others.max():g} to put them on that scale."
        )
    for name in faded:
        yield (
            f"The effects of {name!r} are on the scale of winning; here they are multiplied by "
            f"{scales[name]:.2f}, to give log-odds for the average pair within a contest."
        )
    for name, reason in effects.untested.items():
        yield f"{name!r} is not tested against the conditional fit: {reason}."
    if evidence.elpd is not None:
        yield _on_elpd(evidence.elpd)
    reasons = {name: why_unranked(fit) for name, fit in evidence.fits.items()}
    for reason in filter(None, dict.fromkeys(reasons.values())):
        names = [name for name in reasons if reasons[name] == reason]
        yield f"Not ranked by ELPD: {joined(names)}, since {reason}."
    if evidence.held_out is not None:
        yield from _on_held_out(evidence.held_out)


def _on_elpd(elpd: Elpd) -> str:
    unit, doubtful = elpd.units.name, len(elpd.doubtful)
    meaning = f"ELPD is the log probability of each {unit}'s results when left out, summed."
    if not doubtful:
        return meaning
    remedy = "so the scores may be too high"
    if elpd.folds:
        remedy = f"so every ranked fit was refitted without them, in {counted(elpd.folds, 'fold')}"
    return f"{meaning} Pareto k is high for {doubtful:,} of {len(elpd.units):,}, {remedy}."


def _on_held_out(held_out: HeldOut) -> Iterator[str]:
    if held_out.gains:
        folds = f"{held_out.n_independent} folds"
        if held_out.skipped:
            folds += f" ({held_out.skipped} more left some effect without an estimate)"
        yield (
            "`conditional` is what a fit's effects add to the conditional log-likelihood of "
            f"held-out contests, in {folds}. It cannot be compared with ELPD."
        )
    for reason in dict.fromkeys(held_out.unscored.values()):
        names = [name for name, why in held_out.unscored.items() if why == reason]
        verb = "has" if len(names) == 1 else "have"
        yield f"{joined(names)} {verb} no held-out conditional score. " + reason
