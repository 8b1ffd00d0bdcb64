"""Fits that hold one estimate of each strength and effect, whatever the likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.errors import Option
from bayesrank.likelihoods.draws import Population
from bayesrank.numerics.variances import Baseline, Targets, Uncertainty
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.leaderboard import Standings
from bayesrank.results.prediction.draws import PredictiveDraws, Repeated, of_free_strengths
from bayesrank.results.strengths import StrengthFit
from bayesrank.results.tables import chance_above_zero, normal_table, wald_table

_N_DRAWS = 500


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PointFit(StrengthFit):
    """A fit by mle, map or mcem. For prediction, it is a single draw."""

    point: np.ndarray
    """Where the search ended: the coefficients, then the likelihood's own parameters."""
    own: Mapping[str, Any] = field(default_factory=dict)
    """The likelihood's own parameters, by name."""
    effect_sd: np.ndarray
    limit: np.ndarray
    """Per item: 0 if its strength has a finite estimate, else plus or minus infinity, or NaN."""
    maximum: float | None = None
    population_sd: tuple[float, ...] = ()
    """Where they are random effects, the fitted SD of the strengths and then of each group."""
    population_error: tuple[float, ...] = ()
    """The standard error of the log of each, or NaN."""
    precision: np.ndarray | None = None
    """The prior precision of each parameter, where the curvature at `point` includes one."""
    spread: np.ndarray | None = None
    """The SD of each random effect about its term's mean, where the method drew them."""
    problems: tuple[str, ...] = ()

    def uncertainty(self) -> Uncertainty:
        """The curvature at `point`. It is rebuilt on demand, since it is as large as the data."""
        return self.fitted_by.uncertainty(self)

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood; where strengths are infinite, its limit."""
        return super().log_likelihood if self.maximum is None else self.maximum

    @property
    def log_draw(self) -> float | None:
        """The log of Davidson's draw weight; None if the model or the data have no draws."""
        return self.own.get("log_draw")

    @property
    def coefficients(self) -> np.ndarray:
        """Strengths, group effects and effects, as the design's `layout` orders them.

        A strength with no finite estimate is infinite or NaN. The others are centred, unless
        teams of different sizes make their level matter.
        """
        layout = self.design.layout
        values = self.point[: layout.size].copy()
        if not has_unequal_sides(self.data):
            values[self._finite] = Baseline.mean_of(self._pools).subtract(values[self._finite])
        values[layout.strengths] += self.limit + self.own.get("strength_mean", 0.0)
        return values

    def has(self, name: str) -> bool:
        return name in self._values

    def mean(self, name: str) -> np.ndarray:
        return np.asarray(self._values[name])

    def draws(self, name: str) -> np.ndarray:
        return self.mean(name)[None]

    def predictive_draws(self) -> PredictiveDraws:
        *random, effect = self.design.layout.split(self.coefficients).values()
        if not self.population_sd:
            return of_free_strengths(random[0], effect, self.likelihood)
        means = [self.own.get("strength_mean", 0.0), *[0.0] * len(self.design.groups)]
        strength, *groups = map(Population.at, random, means, self.population_sd)
        return PredictiveDraws(strength, tuple(groups), effect[None], self.likelihood)

    def uncertain_draws(self) -> PredictiveDraws:
        """The coefficients move as their errors allow; the likelihood's own parameters stay."""
        fixed, layout = self.predictive_draws(), self.design.layout
        moves = self.uncertainty().draws(_N_DRAWS, np.random.default_rng(0))
        *random, effect = layout.split(moves).values()
        strength, *groups = (
            Population(each.draws + move, each.mean.repeat(_N_DRAWS), each.sd.repeat(_N_DRAWS))
            for each, move in zip((fixed.strength, *fixed.groups), random, strict=True)
        )
        likelihood = self.model.family.of(Repeated(self, _N_DRAWS))
        return PredictiveDraws(strength, tuple(groups), fixed.effect + effect, likelihood)

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        table = wald_table(self.design.effect_names, self.mean("effect"), self.effect_sd, prob)
        if self.design.groups:
            table = pd.concat([table, self.population(prob)[1:]])
        return self._with_roles(table)

    def population(self, prob: float = 0.95) -> pd.DataFrame:
        """The fitted SDs of the strengths and of each group's effects; mcem gives intervals."""
        if not self.population_sd:
            remedy = "Its strengths are free; fit with " + Option(method="nuts") + "."
            self._lacks("SD of strengths", remedy)
        names = [f"sd({name})" for name in ("strength", *(g.name for g in self.design.groups))]
        sd, error = np.array(self.population_sd), np.array(self.population_error)
        with np.errstate(over="ignore"):
            table = np.exp(normal_table(pd.Index(names, name="term"), np.log(sd), error, prob))
        return table.assign(sd=sd * error)

    def summarise(self, rows: Standings, reference: int | None, prob: float) -> pd.DataFrame:
        size = len(rows.index)
        estimate, sd = np.zeros(size), np.full(size, np.nan)
        finite, pools = np.arange(size), np.zeros(size, np.int32)
        if rows.are_items:
            estimate, finite, pools = self.limit.copy(), self._finite, self._pools
        baseline = Baseline.mean_of(pools)
        if reference is not None:
            if reference not in finite:
                name = str(rows.index[reference])
                self._lacks(f"finite estimate for {name!r}", "Choose another reference.")
            if rows.are_items and not self.population_sd:  # nothing ties free leagues together
                estimate[rows.league != rows.league[reference]] = np.nan
                finite = finite[rows.league[finite] == rows.league[reference]]
            baseline = Baseline.at_row(len(finite), int(np.searchsorted(finite, reference)))
        contrasts = rows.contrasts.take(finite).measured_from(baseline)
        estimate[finite] = baseline.subtract(self.mean_of(contrasts))
        sd[finite] = self._sd(contrasts, rows.are_items, is_centred=reference is None)
        table = normal_table(rows.index, estimate, sd, prob)
        return (
            table if reference is None else table.assign(p_better=chance_above_zero(estimate, sd))
        )

    def rank_order(self, rows: Standings) -> np.ndarray:
        return super().rank_order(rows) + (self.limit if rows.are_items else 0.0)

    def _diagnose(self) -> Diagnosis:
        if self.maximum is not None:
            return Diagnosis(f"The log-likelihood is {self.maximum:,.2f}.", self.problems)
        return Diagnosis(f"The SD of the strengths is {self.population_sd[0]:.3g}.", self.problems)

    def _sd(self, contrasts: Contrasts, are_items: bool, is_centred: bool) -> np.ndarray:
        if not (are_items and is_centred and contrasts.is_plain):
            return self._contrast_sd(contrasts, are_items, is_centred)
        if "items" not in self._kept:
            self._kept["items"] = self._contrast_sd(contrasts, are_items, is_centred)
        return self._kept["items"]

    def _contrast_sd(self, contrasts: Contrasts, are_items: bool, is_centred: bool) -> np.ndarray:
        slices, size = self.design.layout.slices, len(contrasts)
        name, own = next(iter(contrasts.weights.items()))
        columns = slices[name].start + own.indices
        if self.spread is not None and contrasts.is_plain and is_centred:
            return self.spread[columns]
        parts = [
            contrasts.weights.get(name, csr_array((size, part.stop - part.start)))
            for name, part in slices.items()
        ]
        parts.append(csr_array((size, len(self.point) - self.design.layout.size)))
        targets = Targets(hstack(parts, format="csr"), contrasts.baseline, columns)
        variance = self.uncertainty().sd_of(targets, are_items) ** 2
        assert contrasts.baseline is not None
        for name, multiple in contrasts.unseen.items():
            variance += contrasts.baseline.variances((multiple * self.mean(name)) ** 2)
        return np.sqrt(variance)

    @cached_property
    def _kept(self) -> dict[str, np.ndarray]:
        """The SDs of the plain leaderboard, which are slow to find and often asked for."""
        return {}

    @cached_property
    def _values(self) -> dict[str, Any]:
        layout = self.design.layout
        sds = zip(layout.random, self.population_sd, strict=False)
        return layout.split(self.point) | {term.sd_variable: sd for term, sd in sds} | {**self.own}

    @property
    def _finite(self) -> np.ndarray:
        return np.flatnonzero(self.limit == 0)

    @property
    def _pools(self) -> np.ndarray:
        """Per finite item, the number of the set that it is centred in."""
        if self.population_sd:
            return np.zeros(self.data.n_items, np.int32)
        return self.leagues[self._finite]
