"""Effects side by side, and the test of whether they disagree with the conditional estimate."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bayesrank.errors import listing
from bayesrank.models.conditional.fit import ConditionalFit
from bayesrank.models.mixture.model import PlackettLuceMixture
from bayesrank.numerics.contests import Contests
from bayesrank.results.fit import Fit

LEVEL = 0.05
_CONVERSION_ERROR = 0.1  # the right factor is 1.6 for even pairs, and 1.8 for a lead of 1
_SCALED = ["estimate", "sd", "lower", "upper"]


def to_log_odds(fit: Fit) -> float:
    """The factor that turns a fit's scores into log-odds of beating a rival.

    Under fading, it is for the average pair that the data's contests settle.
    """
    if fit.likelihood.n_steps == 1:
        return fit.model.family.log_odds_per_unit
    contests = Contests.of(fit.data)
    sizes, last = contests.sizes, contests.place[contests.starts[1:] - 1]
    picks = np.add.reduceat(
        contests.place < np.repeat(last, sizes), contests.starts[:-1], dtype=int
    )
    pairs = contests.weight * picks * (2 * sizes - picks - 1)
    return float(np.average(fit.likelihood.pair_factors(sizes, picks), weights=pairs))


def following_results(fit: Fit) -> list[str]:
    """The terms that earlier results change, for which the conditional model is no yardstick."""
    return list(itertools.compress(fit.design.effect_names, fit.design.roles.follows_results))


@dataclass(frozen=True, eq=False)
class EffectComparison:
    """Every fit's effects on one scale."""

    table: pd.DataFrame
    reference: dict[str, str]
    """For each fit that was tested, the conditional fit that it was tested against."""
    untested: dict[str, str]
    """For each other fit that has effects and is not conditional, the reason."""

    @classmethod
    def of(cls, fits: Mapping[str, Fit], prob: float) -> Self:
        tables = {name: _scaled(fit, prob) for name, fit in fits.items()}
        references, reference, untested = _references(fits), {}, {}
        for name, fit in fits.items():
            if not references or isinstance(fit, ConditionalFit) or not fit.design.effect_names:
                continue
            reasons = {other: _why_untested(fit, fits[other]) for other in references}
            if matching := [other for other, reason in reasons.items() if not reason]:
                reference[name] = matching[0]
                tables[name] = _tested(tables[name], tables[matching[0]])
            else:
                untested[name] = reasons[references[0]]
        table = pd.concat(tables, names=["fit", "term"]).swaplevel()
        by_term = np.argsort(pd.factorize(table.index.get_level_values("term"))[0], kind="stable")
        return cls(table.iloc[by_term], reference, untested)

    def disagreeing(self, name: str) -> list[str]:
        """The terms on which a fit disagrees with its conditional fit, the worst first."""
        rows = self.table.xs(name, level="fit")
        return list(rows[rows["disagrees"]].sort_values("p_difference").index)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Which tests reject, if the chance of any false alarm is to be `LEVEL`; NaN is no test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    rejects = np.zeros(len(p_values), bool)
    rejects[order] = np.logical_and.accumulate(
        p_values[order] * np.arange(len(order), 0, -1) < LEVEL
    )
    return rejects


def _scaled(fit: Fit, prob: float) -> pd.DataFrame:
    table = pd.DataFrame(index=pd.Index([], dtype=str), columns=_SCALED, dtype=float)
    if fit.design.effect_names or fit.design.groups:
        table = fit.effects(prob).reindex(columns=_SCALED)
    scale = to_log_odds(fit)
    return (table * scale).assign(scale=scale, z=np.nan, p_difference=np.nan, disagrees=False)


def _references(fits: Mapping[str, Fit]) -> list[str]:
    """The conditional fits to test against: sound, unconstrained, and by choice without a prior."""
    names = [
        name
        for name, fit in fits.items()
        if isinstance(fit, ConditionalFit) and not fit.model.nonnegative and fit.diagnose().ok
    ]
    return sorted(names, key=lambda name: fits[name].method != "mle")


def _why_untested(fit: Fit, conditional: Fit) -> str:
    """Why two fits' effects answer different questions; empty if they answer the same."""
    if earned := following_results(fit) or following_results(conditional):
        return f"earlier results change {listing(earned, 4)}, which biases the conditional model"
    if isinstance(fit.model, PlackettLuceMixture):
        return "its effects are those on careful referees alone"
    if moving := [group.name for group in fit.design.groups if group.changes_for_an_item(fit.data)]:
        return f"it holds {listing(moving)} fixed, which the conditional model does not"
    ours, theirs = _changing_terms(fit), _changing_terms(conditional)
    if ours.keys() != theirs.keys():
        return f"only one of them allows for {listing(sorted(ours.keys() ^ theirs.keys()), 4)}"
    if unlike := [term for term in ours if not np.isclose(ours[term], theirs[term], atol=0)]:
        return f"their data hold different values of {listing(unlike, 4)}"
    return ""


def _changing_terms(fit: Fit) -> dict[str, float]:
    """The terms that do not cancel with the strengths, and their scales."""
    terms = zip(
        fit.design.effect_names, fit.design.scale, fit.design.varies_within_item, strict=True
    )
    return {term: scale for term, scale, varies in terms if varies}


def _tested(table: pd.DataFrame, conditional: pd.DataFrame) -> pd.DataFrame:
    """Divide each difference by the larger standard error, as a rule the conditional one.

    The estimates share their data, so that bounds the difference's own error. Hausman's
    difference of the two variances is too unsteady to use.
    """
    conditional = conditional.reindex(table.index)
    converting = _CONVERSION_ERROR * table["estimate"].where(table["scale"] != 1, 0.0)
    error = np.hypot(np.fmax(table["sd"], conditional["sd"]), converting)
    z = (table["estimate"] - conditional["estimate"]) / error
    p_values = 2 * ndtr(-np.abs(z.to_numpy()))
    return table.assign(z=z, p_difference=p_values, disagrees=holm(p_values))
