"""Fits that hold one estimate of each strength and effect, whatever the likelihood."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.errors import check_choice
from bayesrank.numerics.variances import Uncertainty, centred
from bayesrank.results.fit import Diagnosis, Fit
from bayesrank.results.notes import with_leagues
from bayesrank.results.prediction.draws import Noise, Pool, PredictiveDraws, free_belief
from bayesrank.results.tables import best_first, normal_table, wald_table, with_rank


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PointFit(Fit):
    """A fit by mle, map or mcem. A subclass gives `uncertainty` and `noise_model`."""

    point: np.ndarray
    """Where the search ended: the predictor's coefficients, then the likelihood's own."""
    effect_sd: np.ndarray
    limit: np.ndarray
    """Per item: 0 if its strength has a finite estimate, else plus or minus infinity, or NaN."""
    maximum: float | None = None
    population_sd: tuple[float, ...] = ()
    """Where they are random effects, the fitted SD of the strengths and then of each group."""
    population_error: tuple[float, ...] = ()
    """The standard error of the log of each, or NaN."""
    problems: tuple[str, ...] = ()

    def uncertainty(self) -> Uncertainty:
        """The curvature at `point`. It is rebuilt on demand, since it is as large as the data."""
        raise NotImplementedError

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood; where strengths are infinite, its limit."""
        return super().log_likelihood if self.maximum is None else self.maximum

    @property
    def coefficients(self) -> np.ndarray:
        """Strengths, group effects and effects, in the predictor's order.

        A strength with no finite estimate is infinite or NaN. The others are centred as in
        `strengths`, unless teams of different sizes make their level matter.
        """
        values = self.point[: self._ends[-1] + len(self.design.effect_names)].copy()
        if not has_unequal_sides(self.data):
            values[self._finite] = centred(values[self._finite], self._pools)
        values[: self.data.n_items] += self.limit
        return values

    def noise_model(self) -> Noise:
        """The noise's own parameters, for prediction."""
        raise NotImplementedError

    @property
    def strength_mean(self) -> float:
        """The mean of the strengths' population, where they have one."""
        return 0.0

    def belief(self) -> PredictiveDraws:
        *blocks, effect = np.split(self.coefficients, self._ends)
        if not self.population_sd:
            return free_belief(blocks[0], effect, self.noise_model())
        means = [self.strength_mean, *[0.0] * len(self.design.groups)]
        strength, *groups = map(Pool.at, blocks, means, self.population_sd)
        return PredictiveDraws(strength, tuple(groups), effect[None], self.noise_model())

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        effects = self.point[self._ends[-1] :][: len(self.design.effect_names)]
        table = wald_table(self.design.effect_names, effects, self.effect_sd, prob)
        return pd.concat([table, self.population(prob)[1:]]) if self.design.groups else table

    def population(self, prob: float = 0.95) -> pd.DataFrame:
        """The fitted SDs of the strengths and of each group's effects; mcem gives intervals."""
        if not self.population_sd:
            self._lacks("SD of strengths", 'Its strengths are free; fit with "mcem" or "nuts".')
        names = [f"sd({name})" for name in ("strength", *(g.name for g in self.design.groups))]
        sd, error = np.array(self.population_sd), np.array(self.population_error)
        with np.errstate(over="ignore"):
            table = np.exp(normal_table(pd.Index(names, name="term"), np.log(sd), error, prob))
        return table.assign(sd=sd * error)

    def strengths(self, of: str = "item", prob: float = 0.95) -> pd.DataFrame:
        groups = [group.name for group in self.design.groups]
        if of in groups:
            position = groups.index(of)
            levels = np.arange(*self._ends[position : position + 2])
            pool = np.zeros(len(levels), np.int64)
            estimate, sd = centred(self.point[levels], pool), self._sd(levels, pool, False)
            index = self.design.groups[position].levels.rename(of)
            return best_first(with_rank(normal_table(index, estimate, sd, prob)))
        if of != self.data.columns.item:
            check_choice("of", of, ["item", *groups])
        table = with_leagues(self._item_table(prob), self.data)
        if self.population_sd or "league" not in table:
            return best_first(table)
        # Nothing ties the leagues' free strengths together, so each is a leaderboard of its own.
        ranks = table.groupby("league")["estimate"].rank("min", False, "bottom")
        return table.assign(rank=ranks.astype(int)).sort_values(["league", "rank"], kind="stable")

    def diagnose(self) -> Diagnosis:
        if self.maximum is not None:
            summary = f"The log-likelihood is {self.maximum:,.2f}."
        else:
            summary = f"The SD of the strengths is {self.population_sd[0]:.3g}."
        return Diagnosis(summary, self.problems, self.notes)

    def _item_table(self, prob: float) -> pd.DataFrame:
        """The items' strengths, in the data's order."""
        estimate, sd = self.limit.copy(), np.full(self.data.n_items, np.nan)
        estimate[self._finite] = centred(self.point[self._finite], self._pools)
        sd[self._finite] = self._item_sd
        return with_rank(normal_table(self.data.items.rename("item"), estimate, sd, prob))

    def _sd(self, columns: np.ndarray, pools: np.ndarray, are_items: bool) -> np.ndarray:
        return self.uncertainty().sd(columns, pools, are_items)

    @cached_property
    def _item_sd(self) -> np.ndarray:
        return self._sd(self._finite, self._pools, True)

    @property
    def _finite(self) -> np.ndarray:
        return np.flatnonzero(self.limit == 0)

    @cached_property
    def _pools(self) -> np.ndarray:
        """Per finite item, the number of the set that it is centred in."""
        if self.population_sd:
            return np.zeros(self.data.n_items, np.int32)
        return connectivity.leagues(self.data)[self._finite]

    @property
    def _ends(self) -> np.ndarray:
        """Where the items' coefficients end, and each group's."""
        return np.cumsum([self.data.n_items, *(len(group.levels) for group in self.design.groups)])
