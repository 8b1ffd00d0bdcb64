"""What a comparison means, in plain words."""

from collections import defaultdict
from collections.abc import Iterator

from bayesrank import errors
from bayesrank.comparison.checks import upset_rates, worst_misfit
from bayesrank.comparison.effects import following_results, to_log_odds
from bayesrank.comparison.elpd import Elpd
from bayesrank.comparison.evidence import ComparisonEvidence, close_to_first, complexity
from bayesrank.comparison.fits import is_exact_posterior
from bayesrank.comparison.held_out import HeldOut
from bayesrank.data.table import counted
from bayesrank.errors import Either, Option, listing
from bayesrank.models.conditional.fit import ConditionalFit


def verdict(evidence: ComparisonEvidence) -> str:
    """A paragraph to a line: any failed checks, then prediction, then effects."""
    sentences = _checks(evidence), _prediction(evidence), _effects(evidence)
    return errors.joined("\n", filter(None, (errors.joined(" ", each) for each in sentences)))


def _checks(evidence: ComparisonEvidence) -> Iterator[str]:
    for name in evidence.failed:
        problem = evidence.fits[name].diagnose().problems[0]
        yield f"Do not rely on {name!r}: it failed its own checks. " + problem


def _prediction(evidence: ComparisonEvidence) -> Iterator[str]:
    elpd, choice = evidence.elpd, evidence.recommended()
    if elpd is None or choice is None:
        yield "No fit is recommended for prediction: that takes a posterior of the ranking"
        yield "likelihood that passes its checks."
        return
    best = elpd.best_first()[0]
    if best in evidence.failed and choice not in close_to_first(elpd, [best, choice]):
        yield f"For strengths and predictions, mend {best!r} and compare again: it seems to predict"
        yield f"clearly better than {choice!r} ({_lead(elpd, best, choice)}), which is the choice"
        yield "among the fits that pass their checks."
    else:
        yield f"For strengths and predictions, use {choice!r}."
    yield from _rivals(evidence, elpd, choice)
    if len(elpd.pointwise) > 1 and len(elpd.doubtful) and not elpd.folds:
        high = counted(len(elpd.doubtful), elpd.units.name)
        yield (
            f"This ranking is provisional: Pareto k is high for {high}, and "
            + Option(refit=False)
            + " rules out the refits that would mend that."
        )
    if unsettled := [name for name in evidence.sound(elpd) if name in elpd.unsettled]:
        yield f"The score of {joined(unsettled)} is rough: in some refit, the chains disagree."
    yield from _misfit(evidence, choice)


def _rivals(evidence: ComparisonEvidence, elpd: Elpd, choice: str) -> Iterator[str]:
    names = evidence.sound(elpd)
    close = close_to_first(elpd, names)
    if len(elpd.pointwise) == 1:
        yield "It is the only fit with an ELPD, so it has not been tried against a rival."
    if len(close) > 1:
        alike = len({complexity(evidence.fits[name]) for name in close}) == 1
        reason = "is slightly ahead" if alike else "is the simplest"
        yield f"These data cannot tell {joined(close)} apart, and {choice!r} {reason}."
    if beaten := [name for name in names if name not in close]:
        leads = " and ".join(f"than {name!r} ({_lead(elpd, names[0], name)})" for name in beaten)
        leader = "It" if close == [choice] == [elpd.best_first()[0]] else repr(names[0])
        yield f"{leader} predicts left-out {elpd.units.name}s clearly better {leads}."


def _misfit(evidence: ComparisonEvidence, name: str) -> Iterator[str]:
    """The best of some models may still be a poor one."""
    worst = worst_misfit(upset_rates(evidence.fits[name], seed=evidence.seed))
    if worst is not None:
        yield (
            f"But {name!r} misjudges upsets: at a gap of {worst['gap']:.1f} in score it expects "
            f"{worst['expected']:.0%}, and the data have {worst['observed']:.0%}."
        )


def _effects(evidence: ComparisonEvidence) -> Iterator[str]:
    effects, fits = evidence.effects, evidence.fits
    tested = [name for name in effects.reference if name not in evidence.failed]
    if not tested and any(map(following_results, fits.values())):
        yield from _without_yardstick(evidence)
        return
    differing = [name for name in tested if effects.disagreeing(name)]
    agreeing = [name for name in tested if name not in differing]
    if choice := _posterior_to_quote(evidence, agreeing, bool(differing)):
        yield f"For effects, quote {choice!r}, which learns from every contest."
    elif tested:
        yield (
            f"For effects, quote {effects.reference[(differing or tested)[0]]!r}: it assumes "
            "nothing of how strengths are spread, or of which items get which covariates."
        )
    elif not effects.untested and any(fit.design.effect_names for fit in fits.values()):
        yield from _no_test(evidence)
    yield from _agreement(evidence, agreeing)
    yield from _disagreements(evidence, differing)
    if (name := evidence.recommended() or "") in effects.untested:
        yield f"The effects of {name!r} answer another question than the conditional fit's:"
        yield f"{effects.untested[name]}."
    yield from _held_out(evidence)
    if tested:
        yield "An effect is a cause only if nothing else that matters changes along with it."


def _without_yardstick(evidence: ComparisonEvidence) -> Iterator[str]:
    earned = {term: None for fit in evidence.fits.values() for term in following_results(fit)}
    yield f"Earlier results change {listing(earned, 4)}, so the conditional model and free"
    yield "strengths give biased effects, and cannot test the others."
    if (name := evidence.recommended()) is not None:
        roles = evidence.fits[name].design.roles
        if roles.follows_results.any() and roles.is_trait[roles.follows_results].all():
            yield f"For effects, quote {name!r}."


def _posterior_to_quote(
    evidence: ComparisonEvidence, agreeing: list[str], disputed: bool
) -> str | None:
    """One that agrees and predicts well. In a dispute, agreement after conversion is too loose."""
    if evidence.elpd is None or not (names := evidence.sound(evidence.elpd)):
        return None
    fitting = [
        name
        for name in close_to_first(evidence.elpd, names)
        if name in agreeing and not (disputed and to_log_odds(evidence.fits[name]) != 1)
    ]
    return min(fitting, key=lambda name: name != evidence.recommended(), default=None)


def _agreement(evidence: ComparisonEvidence, names: list[str]) -> Iterator[str]:
    if names:
        references = joined(list({evidence.effects.reference[name]: None for name in names}))
        converted = any(to_log_odds(evidence.fits[name]) != 1 for name in names)
        leeway = "chance and the error of converting between scales" if converted else "chance"
        yield f"The effects of {joined(names)} agree with those of {references}, within {leeway}."


def _disagreements(evidence: ComparisonEvidence, names: list[str]) -> Iterator[str]:
    """A sentence for each set of fits that disagree in the same way."""
    effects, alike = evidence.effects, defaultdict(list)
    for name in names:
        way = effects.reference[name], _likely_cause(evidence, name), *effects.disagreeing(name)
        alike[way].append(name)
    for (reference, cause, term, *others), fits in alike.items():
        estimates = effects.table["estimate"][term]
        ours = ", ".join(f"{estimates[name]:.3g}" for name in fits)
        more = f", and on {listing(others, 3)}" if others else ""
        verb = "disagrees" if len(fits) == 1 else "disagree"
        yield (
            f"{joined(fits)} {verb} with {reference!r} beyond chance on "
            f"{term!r} ({ours} against {estimates[reference]:.3g}){more}" + cause + "."
        )


def _likely_cause(evidence: ComparisonEvidence, name: str) -> str:
    fit, elpd = evidence.fits[name], evidence.elpd
    names = evidence.sound(elpd)
    if fit.has_posterior and not is_exact_posterior(fit):
        return "; a posterior of the product over pairs is biased"
    if fit.has_posterior and not fit.model.adjust:
        return (
            "; better items may have better covariates, and the default that allows for that, "
            + Option(adjust=True)
            + ", was turned off"
        )
    if elpd is not None and name in names and name not in close_to_first(elpd, names):
        return "; its poor predictions suggest that the fault is its own"
    return ""


def _no_test(evidence: ComparisonEvidence) -> Iterator[str]:
    conditional = [isinstance(fit, ConditionalFit) for fit in evidence.fits.values()]
    if not any(conditional):
        yield "Only the fits given are compared. To test the effects for bias, add " + Either(
            python="a ConditionalPairwise fit.", command_line="conditional to --fits."
        )
    elif not all(conditional):
        yield "The effects were not tested: that takes two fits with effects that pass their"
        yield "checks, one of them a ConditionalPairwise without " + Option(nonnegative=True) + "."


def _held_out(evidence: ComparisonEvidence) -> Iterator[str]:
    held_out, names = evidence.held_out, evidence.sound(evidence.held_out)
    if held_out is None or len(names) < 2:
        return
    close = close_to_first(held_out, names)
    if beaten := [name for name in names if name not in close]:
        leads = " and ".join(f"than {n!r} ({_lead(held_out, names[0], n)})" for n in beaten)
        yield f"On held-out rematches, the effects of {names[0]!r} do clearly better {leads}."
    else:
        yield f"Held-out rematches cannot tell the effects of {joined(names)} apart."


def _lead(scores: Elpd | HeldOut, name: str, other: str) -> str:
    return "by {:,.1f} ± {:,.1f}".format(*scores.total(name, less=other))


def joined(names: list[str]) -> str:
    """Quote names as a sentence lists them."""
    *first, last = map(repr, names)
    return f"{', '.join(first)} and {last}" if first else last
