"""Gumbel noise: P(i is first) = exp(score_i) / Σ exp(score_j), and so on down the order."""

import importlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesrank.likelihoods.draws import QUANTILE_LEVELS, Scores
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.models.bradley_terry.kernels.outcomes import plackett_luce_places
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.numerics import prediction
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False)
class GumbelLikelihood(Likelihood):
    """In a contest of two, a draw has Davidson's weight δ·exp((score_a + score_b) / 2)."""

    log_draw: np.ndarray | None = None
    """Per draw, log δ; None if the data have no draws."""

    description = (
        "Each entry scores its item's strength, plus the effects of any covariates and groups, "
        "plus luck; the highest score wins. The luck has a Gumbel distribution, so a difference "
        "in score is the log-odds of finishing ahead."
    )

    @classmethod
    def observe(cls, model: Any, contests: Contests, scores: Any) -> None:
        distribution = importlib.import_module(f"{__package__}.distribution")  # it loads PyMC
        distribution.observe(model, contests, scores)

    @classmethod
    def add_total(cls, model: Any, contests: Contests, predictor: Predictor, values: Any) -> None:
        """`observe`, quicker to sample: from the coefficients' values to one total."""
        distribution = importlib.import_module(f"{__package__}.distribution")
        distribution.add_total(model, contests, predictor, values)

    @classmethod
    def objective(
        cls, contests: Contests, predictor: Predictor, design: Design, pairwise: bool = False
    ) -> LogLikelihood:
        return PlackettLuceObjective.of(contests, predictor, design, pairwise)

    @classmethod
    def of(cls, fit: Any) -> Self:
        return cls(fit.draws("log_draw") if fit.has("log_draw") else None)

    @property
    def has_draws(self) -> bool:
        return self.log_draw is not None

    def log_draw_at(self, draw: int) -> float:
        return 0.0 if self.log_draw is None else self.log_draw[draw]

    def logp(self, contests: Contests, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        arrays = contests.arrays
        return np.array(
            [plackett_luce(row, self.log_draw_at(n), *arrays)[0] for n, row in enumerate(scores)]
        )

    def quantiles(self) -> np.ndarray:
        return -np.log(-np.log(QUANTILE_LEVELS))

    def exceeds(self, t: np.ndarray) -> np.ndarray:
        return prediction.gumbel_tail(t.ravel()).reshape(t.shape)

    def wins(self, scores: Scores) -> np.ndarray:
        worth = scores.mean - scores.mean.max(axis=1, keepdims=True)
        np.exp(worth, out=worth)
        return (worth @ (1 / worth.sum(axis=1))[..., None])[..., 0] / worth.shape[2]

    def beats(self, scores: Scores, can_draw: bool) -> np.ndarray:
        weight = np.zeros(len(scores.cases.draw))
        if can_draw and self.log_draw is not None:
            weight = np.exp(self.log_draw[scores.cases.draw])
        return prediction.gumbel_beats(scores.mean, weight)

    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        can_draw = (np.diff(starts) == 2) & self.has_draws
        return plackett_luce_places(rng, mean, self.log_draw_at(draw), starts, can_draw)

    def typical(self, members: float) -> tuple[Self, float]:
        return type(self)(None if self.log_draw is None else self.log_draw.mean(keepdims=True)), 1.0
