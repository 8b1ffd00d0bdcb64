"""Fits that hold a posterior."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option
from bayesrank.likelihoods.draws import Population
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results import ranks
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.fit import Fit
from bayesrank.results.history import history
from bayesrank.results.leaderboard import Standings
from bayesrank.results.loo import MOST_VALUES, loo_result
from bayesrank.results.notes import is_composite, notes_on_leagues
from bayesrank.results.posterior import Posterior
from bayesrank.results.prediction.draws import PredictiveDraws, adjustment_spread
from bayesrank.results.strengths import StrengthFit
from bayesrank.results.tables import draws_table
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

if TYPE_CHECKING:
    import xarray as xr
    from arviz_stats.utils import ELPDData


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PosteriorFit(Fit):
    """The effects, and the checks, of any model's posterior."""

    method: str = "nuts"
    posterior: Posterior

    has_posterior = True

    @property
    def idata(self) -> "xr.DataTree":
        return self.posterior.to_trace()

    @property
    def n_draws(self) -> int:
        return self.posterior.n_draws

    def has(self, name: str) -> bool:
        return name in self.posterior.variables

    def draws(self, name: str) -> np.ndarray:
        return self.posterior.draws(name)

    def mean(self, name: str) -> np.ndarray:
        return self.posterior.mean(name)

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        groups, terms = self.design.groups, pd.Index(self.design.effect_names, dtype=str)
        sds = np.reshape([self.draws(group.sd_variable) for group in groups], (-1, self.n_draws))
        names = pd.Index([group.sd_label for group in groups], dtype=str)
        tables = [draws_table(names, sds.T, prob).assign(p_positive=np.nan)]
        if len(terms):
            effects = Contrasts.of_variable("effect", len(terms))
            tables.insert(0, self.posterior.summary(effects, terms, prob))
        return self._with_roles(pd.concat(tables))

    def _diagnose(self) -> Diagnosis:
        return self.posterior.diagnose()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StrengthPosterior(PosteriorFit, StrengthFit):
    """A posterior with a strength per item."""

    def summarise(self, rows: Standings, reference: int | None, prob: float) -> pd.DataFrame:
        contrasts = rows.contrasts.measured_from(rows.baseline(reference))
        table = self.posterior.summary(contrasts, rows.index, prob)
        p_better = table.pop("p_positive")
        if reference is None:
            return table
        table.iloc[reference], p_better.iloc[reference] = 0.0, 0.5
        return table.assign(p_better=p_better)

    def rank_intervals(
        self, rows: Standings, shown: np.ndarray, prob: float
    ) -> dict[str, np.ndarray]:
        draws = self.posterior.joint_draws(rows.contrasts.take(np.flatnonzero(shown)))
        return ranks.rank_intervals(draws, rows.league[shown], prob)

    def leaderboard_draws(self) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        rows = Standings.of(self)
        (ranked,) = np.nonzero(rows.is_ranked)
        draws = self.posterior.joint_draws(rows.contrasts.take(ranked))
        return draws, rows.league[ranked], rows.index[ranked]

    def history(
        self, items: Any = None, prob: float = 0.95, *, scale: str | None = None
    ) -> pd.DataFrame:
        if self.design.walk is None:
            return super().history()
        return history(self, self.design.walk, items, prob, scale)

    def newcomers(self) -> tuple[np.ndarray, np.ndarray]:
        """Per draw, the mean and SD of an unseen item's strength."""
        mean = self.draws("strength_mean") if self.has("strength_mean") else np.zeros(self.n_draws)
        variance = self.draws("strength_sd") ** 2
        if self.has("adjustment"):
            # An unseen item's own covariate means are unknown, so they vary as the others' do.
            lift, spread = adjustment_spread(self.data, self.design, self.draws("adjustment"))
            mean, variance = mean + lift, variance + spread
        return mean, np.sqrt(variance)

    def predictive_draws(self) -> PredictiveDraws:
        zeros = np.zeros(self.n_draws)
        return PredictiveDraws(
            Population(self.draws("strength"), *self.newcomers()),
            tuple(
                Population(self.draws(group.variable), zeros, self.draws(group.sd_variable))
                for group in self.design.groups
            ),
            self.draws("effect") if self.design.effect_names else np.empty((self.n_draws, 0)),
            self.likelihood,
        )

    def score_draws(self, predictor: Predictor) -> np.ndarray:
        """Draws by rows: the scores of a predictor's rows, which the caller keeps few."""
        weights = self.design.layout.split(predictor.matrix())
        used = Contrasts({name: each for name, each in weights.items() if each.shape[1]})
        return np.ascontiguousarray(self.posterior.contrast_draws(used).T)

    def pointwise(self, data: Rankings, design: Design) -> tuple[Iterator[np.ndarray], np.ndarray]:
        """The exact log-likelihood of contests among the fit's items, in bounded memory.

        Gives blocks of draws by distinct contests, and each contest's column among them.
        """
        contests, predictor = lay_out(data, design, draws=self.likelihood.has_draws)
        firsts, column = contests.distinct()
        ends = np.cumsum(contests.sizes[firsts]) * self.n_draws // MOST_VALUES
        parts = np.split(firsts, np.flatnonzero(np.diff(ends)) + 1)
        return (self._logp(contests.take(part), predictor) for part in parts), column

    def units(self) -> tuple[pd.Index, np.ndarray]:
        """The labels of what `pointwise` scores in the fit's own data, and the weight of each."""
        return self.data.contests.rename("contest"), self.data.weight

    @property
    def idata(self) -> "xr.DataTree":
        from bayesrank.results.idata import with_observations  # it loads xarray

        return with_observations(super().idata, self)

    def loo(self) -> "ELPDData":
        """ArviZ's leave-one-out estimate of predictive accuracy, over the fit's `units`."""
        if is_composite(self.data, getattr(self.model, "likelihood", "ranking")):
            self._lacks(
                "leave-one-out score",
                "A product over pairs is not the probability of a contest of three or more; fit "
                "with " + Option(likelihood="ranking") + ".",
            )
        return loo_result(*self.pointwise(self.data, self.design), *self.units())

    def _logp(self, contests: Contests, predictor: Predictor) -> np.ndarray:
        rows, row = np.unique(contests.row, return_inverse=True)
        contests, predictor = replace(contests, row=row.astype(np.int32)), predictor.take(rows)
        return self.likelihood.logp(contests, predictor, self.score_draws(predictor))

    def _diagnose(self) -> Diagnosis:
        found = super()._diagnose()
        summary = f"{found.summary} {self.model.family.finding(self)}".strip()
        return replace(found, summary=summary, notes=notes_on_leagues(self.data, self.leagues))
