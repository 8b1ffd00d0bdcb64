"""The mixture's likelihood of a panel, referee by referee."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.habit import copies, habit_logp
from bayesrank.models.mixture.kernels.mixture import mixture, mixture_gradient
from bayesrank.models.mixture.panel import Panel
from bayesrank.models.mixture.personal import Deviations, Filter
from bayesrank.models.mixture.sharpness import MOST_SD, sharpness_nodes
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

_WIDEST_SHARPNESS = 2.0  # in multiples of the prior's scale: the SD that the nodes must serve


class Parameters(NamedTuple):
    """The first arguments of the `mixture` kernel."""

    scores: np.ndarray
    """Camps by rows."""
    share: np.ndarray
    """Of the careful, random, reversed, and those who follow the order shown or its reverse."""
    taste_share: np.ndarray
    sharpness_sd: float = 0.0
    log_draw: float = 0.0
    personal_sd: float = 0.0


class Evaluation(NamedTuple):
    """The outputs of the `mixture` kernel. All but the last are by referee."""

    logp: np.ndarray
    kinds: np.ndarray
    """The probability of each kind, as in `Parameters.share`."""
    tastes: np.ndarray
    """That of being careful or reversed, and in each camp."""
    loadings: np.ndarray
    """The expected factor on each camp's scores."""
    scalars: np.ndarray
    """The slopes in the last three parameters."""
    by_score: np.ndarray
    """Camps by sides: the slope in each score."""


@dataclass(frozen=True, eq=False)
class PanelLikelihood:
    model: Any
    data: Rankings
    panel: Panel
    predictor: Predictor
    habit: bool
    """Whether the class of habit is in the mixture."""
    filter: Filter = field(default_factory=Filter)
    """Empty, so with no personal deviations, until `linearised`."""
    lognormal: bool = False
    """Whether sharpness is log-normal, as in older saved fits."""

    @classmethod
    def of(
        cls, model: Any, data: Rankings, design: Design, habit: bool, draws: bool | None = None
    ) -> Self:
        contests, predictor = lay_out(data, design, draws=draws)
        panel = Panel.of(data, contests)
        return cls(model, data, panel.repeated() if model.personal else panel, predictor, habit)

    def merged(self) -> tuple[Self, np.ndarray]:
        """With identical referees as one; and each referee's position among those."""
        tag = [1, 2] @ copies(self.panel.contests, self.shown) if len(self.shown) else 0
        panel, position = self.panel.merged(tag)
        return replace(self, panel=panel, filter=Filter()), position

    def take(self, referees: np.ndarray) -> Self:
        """The referees at these positions, with only the rows that they need."""
        panel = self.panel.take(referees)
        rows, row = np.unique(panel.contests.row, return_inverse=True)
        panel = replace(panel, contests=replace(panel.contests, row=row.astype(np.int32)))
        return replace(self, panel=panel, predictor=self.predictor.take(rows), filter=Filter())

    def scores(self, strengths: Iterable[np.ndarray], effects: np.ndarray) -> np.ndarray:
        """Camps by rows, from camps by items."""
        return np.array([self.predictor.scores(np.append(own, effects)) for own in strengths])

    def evaluate(self, parameters: Parameters) -> Evaluation:
        contests = self.panel.contests
        results = contests.row, contests.place, contests.starts, contests.can_draw, contests.weight
        fixed = self.nodes, self.constants, *self.filter, self.panel.referee
        parameters = parameters._replace(sharpness_sd=min(parameters.sharpness_sd, MOST_SD))
        return Evaluation(*mixture(*parameters, *fixed, *results))

    def gradient(self, parameters: Parameters, at: Evaluation, weight: np.ndarray) -> Parameters:
        """Of the sum of the referees' log-probabilities, with these weights."""
        layout = self.panel.referee, self.panel.contests.row, self.panel.contests.starts
        parts = at.kinds, at.tastes, at.scalars, at.by_score
        return Parameters(*mixture_gradient(weight, *parts, *parameters[:3], *layout))

    def expected(self, scores: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """Per side, the score that its referee is expected to follow, before their deviations."""
        by_side = loadings[:, self.panel.side_referee]
        return (by_side * scores[:, self.panel.contests.row]).sum(axis=0)

    def linearised(self, parameters: Parameters, rounds: int = 3) -> Self:
        """With the filter for personal deviations, if the model has them, made at this point."""
        likelihood = self
        for _ in range(rounds if self.model.personal else 0):
            expected = self.expected(parameters.scores, likelihood.evaluate(parameters).loadings)
            found = self.deviations.filter(expected, parameters.personal_sd)
            likelihood = replace(self, filter=found)
        return likelihood

    @cached_property
    def item(self) -> np.ndarray:
        return self.data.item[self.panel.entries(self.data)]

    @cached_property
    def shown(self) -> np.ndarray:
        """Per side, or empty where habit cannot be seen."""
        if not self.habit or self.data.shown is None:
            return np.empty(0, np.int32)
        return self.data.shown[self.panel.entries(self.data)]

    @cached_property
    def deviations(self) -> Deviations:
        return Deviations.of(self.panel, self.item)

    @cached_property
    def nodes(self) -> np.ndarray:
        picks = self.panel.total(self.panel.contests.sizes - 1).max()
        sd = _WIDEST_SHARPNESS * self.model.prior.sharpness_sd if self.model.sharpness else 0.0
        return sharpness_nodes(picks, sd, self.lognormal)

    @cached_property
    def constants(self) -> np.ndarray:
        """See `kernels.kinds`. Where no order is shown, to follow it is to rank at random."""
        panel, level = self.panel, np.zeros(self.predictor.n_rows)
        uniform = plackett_luce(level, 0.0, *panel.decisive.arrays)[0]
        if not len(self.shown):
            return np.array([panel.total(uniform)] * 3)
        return np.array([*habit_logp(panel, self.shown, uniform), panel.total(uniform)])
