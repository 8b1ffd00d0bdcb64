"""The result of the iterative detector: verdicts, and the strengths by the referees it trusts."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, listing
from bayesrank.inference.finite_part import finite_part
from bayesrank.inference.mle import lay_out_finite
from bayesrank.models.bradley_terry.estimate import BradleyTerryEstimate
from bayesrank.models.mixture import verdicts
from bayesrank.models.mixture.detector import Detection, detect, judge, trusted_objective
from bayesrank.models.mixture.kernels.panel import Panel
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import lay_out
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.fit import Diagnosis, Fit
from bayesrank.results.notes import league_notes
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.tables import with_rank
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IterativeFit(BradleyTerryEstimate):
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
        terms = data.n_items + np.arange(len(design.effect_names))
        return cls(
            model=model,
            data=data,
            design=design,
            point=last.optimum.point,
            effect_sd=likelihood.uncertainty(last.optimum.point, precision).sd(terms),
            limit=limit,
            log_draw=float(last.optimum.point[-1]) if likelihood.has_draws else None,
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
                'method="iterative" gives no probabilities, so it takes no threshold. Read '
                '`log_ratio`, or fit with method="nuts".'
            )
        verdict = np.where(self.cleared, *verdicts.CLASSES[:2])
        return verdicts.referee_table(self.data, {"log_ratio": self.log_ratio, "verdict": verdict})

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
        first = with_rank(pd.DataFrame({"estimate": self.trusting - level}, self.data.items))
        first["estimate"] += limit
        return verdicts.rank_moves(self.strengths(), first)

    def diagnose(self) -> Diagnosis:
        summary = (
            f"After {self.rounds} round{'s' * (self.rounds > 1)}, the detector calls "
            f"{(~self.cleared).sum():,} of {len(self.cleared):,} referees random. It accuses "
            "careful ones by chance too, up to half of them where the items are close; "
            'method="nuts" gives each a probability.'
        )
        return Diagnosis(summary, self.problems, (*self.notes, *league_notes(self.data)))

    def uncertainty(self) -> Uncertainty:
        contests, predictor = lay_out(self.data, self.design)
        panel = Panel.of(self.data, contests)
        likelihood, precision = trusted_objective(panel, predictor, self.design, self.trusted)
        return likelihood.uncertainty(self.point, precision)

    def belief(self) -> PredictiveDraws:
        """Items with no finite strength stay where the search ended, which keeps their order."""
        belief, strength = super().belief(), self.point[: self.data.n_items]
        level = strength[self._finite].mean() if len(self._finite) else 0.0
        return replace(belief, strength=replace(belief.strength, draws=(strength - level)[None]))

    def _item_table(self, prob: float) -> pd.DataFrame:
        """Items with no finite strength keep the rank that they have on the way to the limit."""
        on_the_way = with_rank(pd.DataFrame({"estimate": self.point[: self.data.n_items]}))
        return super()._item_table(prob).assign(rank=on_the_way["rank"].to_numpy())


def _infinite_notes(data: Rankings, limit: np.ndarray) -> tuple[str, ...]:
    if not len(lacking := np.flatnonzero(limit != 0)):
        return ()
    return (
        "By the referees that the detector trusts, no finite estimate exists for "
        f"{listing(data.items[lacking])}; such strengths are shown as inf, -inf or NaN. One result "
        'against such an item can get a referee called random. method="nuts" has no such limit.',
    )


def _problems(found: Detection, panel: Panel) -> tuple[str, ...]:
    unsettled = listing(panel.labels[found.unsettled])
    problems = {
        f"The detector stopped after {found.rounds} rounds, since it cycles without settling on "
        f'{unsettled}. The verdicts are the last round\'s; use method="nuts".': bool(unsettled),
        'The last fit did not converge; use method="nuts".': not found.last.optimum.converged,
    }
    return tuple(message for message, applies in problems.items() if applies)
