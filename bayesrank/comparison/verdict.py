"""What a comparison means, in plain words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scipy.special import stdtrit

from bayesrank.comparison.checks import upset_rates
from bayesrank.comparison.effects import LEVEL, Effects, to_log_odds
from bayesrank.comparison.elpd import Elpd
from bayesrank.comparison.fits import is_exact_posterior
from bayesrank.comparison.held_out import HeldOut
from bayesrank.data.table import counted
from bayesrank.errors import listing
from bayesrank.models.mixture import PlackettLuceMixture
from bayesrank.models.thurstone import Thurstone
from bayesrank.results.conditional import ConditionalFit
from bayesrank.results.fit import Fit

SMALL_DIFFERENCE = 4.0
"""Below this many units of log density, a difference's standard error is not to be trusted."""
_MISFIT_LEVEL, _LEAST_MISFIT = 0.006, 0.03  # about 5% over eight bins; and enough to matter


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a comparison found."""

    fits: Mapping[str, Fit]
    failed: list[str]
    """The fits that failed their own checks."""
    effects: Effects
    elpd: Elpd | None
    held_out: HeldOut | None
    seed: int | None

    def sound(self, scores: Elpd | HeldOut | None) -> list[str]:
        """The scored fits that passed their checks, best first."""
        return (
            [n for n in scores.best_first() if n not in self.failed] if scores is not None else []
        )

    def recommended(self) -> str | None:
        """The simplest sound fit that predicts about as well as the best."""
        if self.elpd is None or not (names := self.sound(self.elpd)):
            return None
        close = _close(self.elpd, names)
        return min(close, key=lambda name: _complexity(self.fits[name]))

    def verdict(self) -> str:
        """A paragraph to a line."""
        paragraphs = map(" ".join, (_checks(self), _prediction(self), _effects(self)))
        return "\n".join(filter(None, paragraphs))


def _close(scores: Elpd | HeldOut, names: list[str]) -> list[str]:
    """The first of some fits, and those that are not clearly behind it."""
    errors = max(2.0, stdtrit(max(scores.n_independent - 1, 1), 1 - LEVEL / 2))
    behind = {name: scores.total(names[0], less=name) for name in names}
    return [name for name, (gap, se) in behind.items() if gap <= max(errors * se, SMALL_DIFFERENCE)]


def _complexity(fit: Fit) -> tuple[int, int]:
    """How much a model adds to one strength per item: kinds of parameter, then terms."""
    model, kinds = fit.model, len(fit.design.groups)
    if isinstance(model, Thurstone):
        kinds += model.heterogeneous
    if isinstance(model, PlackettLuceMixture):
        kinds += model.tastes + model.reversed + model.sharpness
    return kinds, len(fit.design.terms)


def _checks(evidence: Evidence) -> Iterator[str]:
    for name in evidence.failed:
        problem = evidence.fits[name].diagnose().problems[0]
        yield f"Do not rely on {name!r}: it failed its own checks. {problem}"


def _prediction(evidence: Evidence) -> Iterator[str]:
    elpd, choice = evidence.elpd, evidence.recommended()
    if elpd is None or choice is None:
        yield "No fit is recommended for prediction: that takes a posterior of the ranking"
        yield "likelihood that passes its checks."
        return
    best = elpd.best_first()[0]
    if best in evidence.failed and choice not in _close(elpd, [best, choice]):
        yield f"For strengths and predictions, mend {best!r} and compare again: it seems to predict"
        yield f"clearly better than {choice!r} ({_lead(elpd, best, choice)}), which is the choice"
        yield "among the fits that pass their checks."
    else:
        yield f"For strengths and predictions, use {choice!r}."
    yield from _rivals(evidence, elpd, choice)
    if len(elpd.pointwise) > 1 and len(elpd.doubtful) and not elpd.folds:
        high = counted(len(elpd.doubtful), elpd.units.name)
        yield f"This ranking is provisional: Pareto k is high for {high}, and refit=False."
    if unsettled := [name for name in evidence.sound(elpd) if name in elpd.unsettled]:
        yield f"The score of {joined(unsettled)} is rough: in some refit, the chains disagree."
    yield from _misfit(evidence, choice)


def _rivals(evidence: Evidence, elpd: Elpd, choice: str) -> Iterator[str]:
    names = evidence.sound(elpd)
    close = _close(elpd, names)
    if len(elpd.pointwise) == 1:
        yield "It is the only fit with an ELPD, so it has not been tried against a rival."
    if len(close) > 1:
        alike = len({_complexity(evidence.fits[name]) for name in close}) == 1
        reason = "is slightly ahead" if alike else "is the simplest"
        yield f"These data cannot tell {joined(close)} apart, and {choice!r} {reason}."
    if beaten := [name for name in names if name not in close]:
        leads = " and ".join(f"than {name!r} ({_lead(elpd, names[0], name)})" for name in beaten)
        yield f"{names[0]!r} predicts left-out {elpd.units.name}s clearly better {leads}."


def _misfit(evidence: Evidence, name: str) -> Iterator[str]:
    """The best of some models may still be a poor one."""
    rates = upset_rates(evidence.fits[name], seed=evidence.seed)
    miss = (rates["observed"] - rates["expected"]).abs().where(rates["p_value"] < _MISFIT_LEVEL, 0)
    if miss.max() > _LEAST_MISFIT:
        worst = rates.loc[miss.idxmax()]
        yield (
            f"But {name!r} misjudges upsets: at a gap of {worst['gap']:.1f} in score it expects "
            f"{worst['expected']:.0%}, and the data have {worst['observed']:.0%}."
        )


def _effects(evidence: Evidence) -> Iterator[str]:
    effects, fits = evidence.effects, evidence.fits
    tested = [name for name in effects.reference if name not in evidence.failed]
    differing = [name for name in tested if effects.disagreeing(name)]
    if agreeing := [name for name in tested if name not in differing]:
        references = joined(list({effects.reference[name]: None for name in agreeing}))
        yield f"The effects of {joined(agreeing)} agree with those of {references}, within chance."
    for name in differing:
        yield _disagreement(evidence, name)
    if choice := _posterior_to_quote(evidence, agreeing, bool(differing)):
        yield f"For effects, quote {choice!r}, which learns from every contest."
    elif tested:
        yield (
            f"For effects, quote {effects.reference[(differing or tested)[0]]!r}: it assumes "
            "nothing of how strengths are spread, or of which items get which covariates."
        )
    elif not effects.untested and any(fit.design.terms for fit in fits.values()):
        yield from _no_test(evidence)
    if (name := evidence.recommended() or "") in effects.untested:
        yield f"The effects of {name!r} answer another question than the conditional fit's:"
        yield f"{effects.untested[name]}."
    yield from _held_out(evidence)
    if tested:
        yield "An effect is a cause only if nothing else that matters changes along with it."


def _posterior_to_quote(evidence: Evidence, agreeing: list[str], disputed: bool) -> str | None:
    """One that agrees and predicts well. In a dispute, agreement after conversion is too loose."""
    if evidence.elpd is None or not (names := evidence.sound(evidence.elpd)):
        return None
    fitting = [
        name
        for name in _close(evidence.elpd, names)
        if name in agreeing and not (disputed and to_log_odds(evidence.fits[name]) != 1)
    ]
    return min(fitting, key=lambda name: name != evidence.recommended(), default=None)


def _disagreement(evidence: Evidence, name: str) -> str:
    effects = evidence.effects
    reference, (term, *others) = effects.reference[name], effects.disagreeing(name)
    ours, theirs = (effects.table["estimate"][term, who] for who in (name, reference))
    more = f", and on {listing(others, 3)}" if others else ""
    return (
        f"{name!r} disagrees with {reference!r} beyond chance on {term!r} ({ours:.3g} against "
        f"{theirs:.3g}){more}{_likely_cause(evidence, name)}."
    )


def _likely_cause(evidence: Evidence, name: str) -> str:
    fit, names = evidence.fits[name], evidence.sound(evidence.elpd)
    if fit.method == "nuts" and not is_exact_posterior(fit):
        return "; a posterior of the product over pairs is biased"
    if fit.method == "nuts" and not fit.model.adjust:
        return "; better items may have better covariates, which adjust=True allows for"
    if evidence.elpd is not None and name in names and name not in _close(evidence.elpd, names):
        return "; its poor predictions suggest that the fault is its own"
    return ""


def _no_test(evidence: Evidence) -> Iterator[str]:
    conditional = [isinstance(fit, ConditionalFit) for fit in evidence.fits.values()]
    if not any(conditional):
        yield "To test whether the effects are biased, add a ConditionalPairwise fit."
    elif not all(conditional):
        yield "The effects were not tested: that takes two fits with effects that pass their"
        yield "checks, one of them a ConditionalPairwise without nonnegative=True."


def _held_out(evidence: Evidence) -> Iterator[str]:
    held_out, names = evidence.held_out, evidence.sound(evidence.held_out)
    if held_out is None or len(names) < 2:
        return
    close = _close(held_out, names)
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
