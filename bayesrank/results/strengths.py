"""Posteriors with a strength per item: leaderboards, and the likelihood of each contest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDData

from bayesrank.data.rankings import Rankings
from bayesrank.errors import check_choice
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, lay_out
from bayesrank.results.fit import Diagnosis
from bayesrank.results.loo import MOST_VALUES, loo_result
from bayesrank.results.notes import is_composite, league_notes, with_leagues
from bayesrank.results.posterior import PosteriorFit
from bayesrank.results.prediction.draws import Noise, Pool, PredictiveDraws
from bayesrank.results.tables import best_first, leaderboard
from bayesrank.terms.design import Design
from bayesrank.terms.population import GroupNames, adjusted_means, adjustment_spread


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StrengthPosterior(PosteriorFit):
    """A subclass gives the model's noise: `has_draws`, `contest_logp` and `noise_model`."""

    @property
    def has_draws(self) -> bool:
        """Whether a contest of two may end in a draw."""
        raise NotImplementedError

    def contest_logp(self, contests: Contests, predictor: Predictor) -> np.ndarray:
        """Draws by contests: the log-probability of one copy of each contest."""
        raise NotImplementedError

    def noise_model(self) -> Noise:
        """The draws of the noise's own parameters, for prediction."""
        raise NotImplementedError

    def belief(self) -> PredictiveDraws:
        zeros = np.zeros(self.n_draws)
        mean = self.draws("strength_mean") if self.has("strength_mean") else zeros
        variance = self.draws("strength_sd") ** 2
        if self.has("adjustment"):
            # An unseen item's own covariate means are unknown, so they vary as the others' do.
            lift, spread = adjustment_spread(self.data, self.design, self.draws("adjustment"))
            mean, variance = mean + lift, variance + spread
        names = (GroupNames.of(self.design, n) for n in range(len(self.design.groups)))
        return PredictiveDraws(
            Pool(self.draws("strength"), mean, np.sqrt(variance)),
            tuple(Pool(self.draws(name.effect), zeros, self.draws(name.sd)) for name in names),
            self.draws("effect") if self.design.effect_names else np.empty((self.n_draws, 0)),
            self.noise_model(),
        )

    def _leaderboard_draws(self) -> np.ndarray:
        return self.draws("strength")

    def strengths(self, of: str = "item", prob: float = 0.95) -> pd.DataFrame:
        groups = [group.name for group in self.design.groups]
        if of in groups:
            position = groups.index(of)
            draws = self.draws(GroupNames.of(self.design, position).effect)
            return best_first(
                leaderboard(self.design.groups[position].levels.rename(of), draws, prob)
            )
        if of != self.data.columns.item:
            check_choice("of", of, ["item", *groups])
        return best_first(with_leagues(self._item_table(prob), self.data))

    def diagnose(self) -> Diagnosis:
        return replace(super().diagnose(), notes=(*self.notes, *league_notes(self.data)))

    def _item_table(self, prob: float) -> pd.DataFrame:
        """The items' strengths, in the data's order."""
        table = leaderboard(self.data.items.rename("item"), self.draws("strength"), prob)
        lift = np.zeros(self.data.n_items)
        if self.has("adjustment"):
            means, _ = adjusted_means(self.data, self.design)
            lift = means @ self.draws("adjustment").mean(axis=0)
        return table.assign(from_covariates=lift - lift.mean())

    def coefficient_draws(self) -> list[np.ndarray]:
        """The draws of the predictor's coefficients, in its blocks."""
        groups = (GroupNames.of(self.design, n).effect for n in range(len(self.design.groups)))
        names = ["strength", *groups, *["effect"] * bool(self.design.effect_names)]
        return [self.draws(name) for name in names]

    def score_draws(self, predictor: Predictor) -> np.ndarray:
        """Draws by rows: the scores of a predictor's rows, which the caller keeps few."""
        matrix, first = predictor.matrix().tocsc(), 0
        scores = np.zeros((predictor.n_rows, self.n_draws))
        for draws in self.coefficient_draws():
            block = matrix[:, first : first + draws.shape[1]]
            used = np.flatnonzero(np.diff(block.indptr))
            scores += block[:, used] @ draws[:, used].T
            first += draws.shape[1]
        return np.ascontiguousarray(scores.T)

    def pointwise(self, data: Rankings, design: Design) -> tuple[Iterator[np.ndarray], np.ndarray]:
        """The exact log-likelihood of contests among the fit's items, in bounded memory.

        Gives blocks of draws by distinct contests, and each contest's column among them.
        """
        contests, predictor = lay_out(data, design, draws=self.has_draws)
        firsts, column = contests.distinct()
        ends = np.cumsum(contests.sizes[firsts]) * self.n_draws // MOST_VALUES
        parts = np.split(firsts, np.flatnonzero(np.diff(ends)) + 1)
        return (self._block_logp(contests.take(part), predictor) for part in parts), column

    def _block_logp(self, contests: Contests, predictor: Predictor) -> np.ndarray:
        rows, row = np.unique(contests.row, return_inverse=True)
        return self.contest_logp(replace(contests, row=row.astype(np.int32)), predictor.take(rows))

    def loo(self) -> ELPDData:
        """ArviZ's leave-one-out estimate of predictive accuracy, with the contest as its unit."""
        if is_composite(self.data, self.model.likelihood):
            self._lacks(
                "leave-one-out score",
                "A product over pairs is not the probability of a contest of three or more; "
                'fit with likelihood="ranking".',
            )
        blocks, column = self.pointwise(self.data, self.design)
        return loo_result(blocks, column, self.data.contests.rename("contest"), self.data.weight)
