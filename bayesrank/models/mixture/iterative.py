"""The result of the iterative detector: verdicts, and the strengths by the referees it trusts."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option, listing
from bayesrank.inference.finite_part import finite_part
from bayesrank.inference.method import Method, Settings
from bayesrank.inference.mle import effect_sd, lay_out_finite
from bayesrank.models.mixture import verdicts
from bayesrank.models.mixture.detector import Detection, detect, judge, trusted_objective
from bayesrank.models.mixture.evidence import evidence_table
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.fit import Fit
from bayesrank.results.leaderboard import Standings
from bayesrank.results.notes import league_notes
from bayesrank.results.point import PointFit
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.ranks import ranks_within
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out, side_predictor


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IterativeFit(PointFit):
    """A `PlackettLuceMixture` fitted by the iterative detector.

    Strengths and effects are the maximum-likelihood ones of the referees trusted in the last
    round. Their errors take those referees as given.
    """

    method: str = "iterative"
    log_ratio: np.ndarray
    cleared: np.ndarray
    trusted: np.ndarray
    """Whom the last round fitted; the same as `cleared` unless the rounds did not settle."""
    rounds: int
    trusting: np.ndarray
    """The strengths of the first round, which trusts everyone."""

    @classmethod
    def of(cls, model: Any, data: Rankings, design: Design) -> Self:
        """Run the detector."""
        if design.effect_names:
            lay_out_finite(data, design)  # refuses effects that free strengths leave no room for
        contests, predictor = lay_out(data, design)
        panel = Panel.of(data, contests)
        found = detect(partial(judge, panel, predictor, design), len(panel))
        last, kept = found.last, data.subset(found.last.trusted[panel.referee])
        limit = finite_part(kept, Contests.of(kept)).limit
        likelihood, precision = trusted_objective(panel, predictor, design, last.trusted)
        return cls(
            model=model,
            data=data,
            design=design,
            point=last.optimum.point,
            effect_sd=effect_sd(likelihood, design, last.optimum.point, precision),
            limit=limit,
            own=likelihood.own_parameters(last.optimum.point),
            log_ratio=last.log_ratio,
            cleared=last.cleared,
            trusted=last.trusted,
            rounds=found.rounds,
            trusting=found.first.optimum.point[: data.n_items],
            notes=_infinite_notes(data, limit),
            problems=_problems(found, panel),
        )

    def referees(self, threshold: float = 0.5) -> pd.DataFrame:
        """Each referee's log likelihood ratio against ranking at random; below 0 accuses them."""
        if threshold != 0.5:
            raise ModelError(
                Option(method="iterative")
                + " gives no probabilities, so it takes no threshold. Read "
                "`log_ratio`, or fit with " + Option(method="nuts") + "."
            )
        verdict = np.where(self.cleared, *verdicts.CLASSES[:2])
        columns = {"log_ratio": self.log_ratio, "verdict": verdict}
        return verdicts.referee_table(self.data, columns, self._scores())

    def evidence(self, referee: Hashable) -> pd.DataFrame:
        return evidence_table(self.data, referee, self._scores())

    def _scores(self) -> np.ndarray:
        """Per entry, its score by the trusted referees."""
        predictor = side_predictor(self.data, self.design)
        return predictor.scores(self.point[: predictor.n_coefficients])

    def shares(self) -> pd.DataFrame:
        """The share of referees with each verdict."""
        cleared = np.average(self.cleared, weights=self.referees().get("count"))
        index = pd.Index(verdicts.CLASSES[:2], name="class")
        return pd.DataFrame({"estimate": [cleared, 1 - cleared]}, index)

    def rank_moves(self, trusting: Fit | None = None) -> pd.DataFrame:
        """Each item's rank here and in a fit that trusts everyone; a positive `move` is upward.

        Without `trusting`, that fit is the detector's first round.
        """
        if trusting is not None:
            return verdicts.rank_moves(self.strengths(), trusting.strengths())
        limit = finite_part(self.data, Contests.of(self.data)).limit
        level = self.trusting[limit == 0].mean() if (limit == 0).any() else 0.0
        first = pd.DataFrame(
            {
                "estimate": self.trusting - level + limit,
                "rank": ranks_within(self.trusting, self.leagues),
            },
            self.data.items,
        )
        return verdicts.rank_moves(self.strengths(), first)

    def _diagnose(self) -> Diagnosis:
        count = Panel.of(self.data, Contests.of(self.data)).count
        summary = (
            f"After {self.rounds} round{'s' if self.rounds > 1 else ''}, the detector calls "
            f"{count[~self.cleared].sum():,.0f} of {count.sum():,.0f} referees random. Intervals "
            "from the rest alone are too narrow. It accuses careful ones by chance too, up to half "
            "of them where the items are close; "
            + Option(method="nuts")
            + " gives each a probability."
        )
        return Diagnosis(summary, self.problems, league_notes(self.data))

    def predictive_draws(self) -> PredictiveDraws:
        """Items with no finite strength stay where the search ended, which keeps their order."""
        predictive, strength = super().predictive_draws(), self.point[: self.data.n_items]
        level = strength[self._finite].mean() if len(self._finite) else 0.0
        return replace(
            predictive, strength=replace(predictive.strength, draws=(strength - level)[None])
        )

    def rank_order(self, rows: Standings) -> np.ndarray:
        """Items with no finite strength keep the rank that they have on the way to the limit."""
        return self.mean_of(rows.contrasts)


class IterativeDetector(Method):
    name = "iterative"
    label = "iterative detector"

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> IterativeFit:
        if model.tastes > 1:
            raise ModelError(
                Option(method="iterative")
                + " knows only one taste, not "
                + Option(tastes=model.tastes)
                + "; use "
                + Option(method="nuts")
                + "."
            )
        if model.personal:
            raise ModelError(
                Option(method="iterative")
                + " knows no personal tastes; use "
                + Option(method="nuts")
                + "."
            )
        return IterativeFit.of(model, data, design)

    def uncertainty(self, fit: IterativeFit) -> Uncertainty:
        contests, predictor = lay_out(fit.data, fit.design)
        panel = Panel.of(fit.data, contests)
        likelihood, precision = trusted_objective(panel, predictor, fit.design, fit.trusted)
        return likelihood.uncertainty(fit.point, precision)


def _infinite_notes(data: Rankings, limit: np.ndarray) -> tuple[str, ...]:
    if not len(lacking := np.flatnonzero(limit != 0)):
        return ()
    return (
        "By the referees that the detector trusts, no finite estimate exists for "
        f"{listing(data.items[lacking])}; such strengths are shown as inf, -inf or NaN. One result "
        "against such an item can get a referee called random. "
        + Option(method="nuts")
        + " has no such limit.",
    )


def _problems(found: Detection, panel: Panel) -> tuple[str, ...]:
    unsettled = listing(panel.labels[found.unsettled])
    problems = {
        f"The detector stopped after {found.rounds} rounds, since it cycles without settling on "
        f"{unsettled}. The verdicts are the last round's; use " + Option(method="nuts") + ".": bool(
            unsettled
        ),
        "The last fit did not converge; use "
        + Option(method="nuts")
        + ".": not found.last.optimum.converged,
    }
    return tuple(message for message, applies in problems.items() if applies)
