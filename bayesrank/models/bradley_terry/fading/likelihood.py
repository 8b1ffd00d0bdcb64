"""Plackett-Luce in which the pick for place r has chances in proportion to exp(g_r · score)."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.likelihoods.draws import Scores
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.models.bradley_terry.fading.objective import FadingObjective
from bayesrank.models.bradley_terry.fading.outcomes import fading_places, step_scores
from bayesrank.models.bradley_terry.fading.steps import (
    PLACES_AHEAD,
    Steps,
    factors_of,
    scaled,
    step_names,
)
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False)
class FadingLikelihood(GumbelLikelihood):
    """g is 1 for the winner, so the chance of winning, and any contest of two, are as without."""

    factors: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))
    """Draws by steps: g."""

    description = (
        "Each entry scores its item's strength, plus the effects of any covariates and groups. "
        "The places are filled from the first down, each with chances in proportion to "
        "exp(score) among those left. For later places the scores are multiplied by a factor that "
        "is learnt from the data, so a difference in score is the log of the ratio of two "
        "entries' chances of winning."
    )

    @classmethod
    def add_gain(cls, model: Any, contests: Contests) -> Any:
        return importlib.import_module(f"{__package__}.distribution").add_gain(model, contests)

    @classmethod
    def observe(cls, model: Any, contests: Contests, scores: Any) -> None:
        importlib.import_module(f"{__package__}.distribution").observe(model, contests, scores)

    @classmethod
    def add_total(cls, model: Any, contests: Contests, predictor: Predictor, values: Any) -> None:
        distribution = importlib.import_module(f"{__package__}.distribution")
        distribution.add_total(model, contests, predictor, values)

    @classmethod
    def objective(
        cls, contests: Contests, predictor: Predictor, design: Design, pairwise: bool = False
    ) -> LogLikelihood:
        objective = FadingObjective.of(PlackettLuceObjective.of(contests, predictor, design))
        return objective if objective.steps.count > 1 else objective.plain

    @classmethod
    def of(cls, fit: Any) -> Self:
        ratios = fit.draws("fading_step") if fit.has("fading_step") else np.empty((fit.n_draws, 0))
        return cls(GumbelLikelihood.of(fit).log_draw, factors_of(ratios))

    @property
    def n_steps(self) -> int:
        return self.factors.shape[1]

    def logp(self, contests: Contests, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        steps = Steps.of(contests, self.n_steps).contests
        logp = np.empty((len(scores), len(contests)))
        for n, row in enumerate(scores):
            parts = plackett_luce(scaled(row, self.factors[n]), self.log_draw_at(n), *steps.arrays)
            logp[n] = np.bincount(steps.source, parts[0])
        return logp

    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        can_draw = (np.diff(starts) == 2) & self.has_draws
        factors = self.factors[draw]
        return fading_places(rng, mean, factors, self.log_draw_at(draw), starts, can_draw)

    def for_places(self, scores: Scores, depth: int, places: Callable[..., np.ndarray]) -> Scores:
        seen = scores
        for step in range(1, self.n_steps):
            if PLACES_AHEAD[step] < depth:
                mean = scores.mean * self.factors[scores.cases.draw, step]
                seen = scores._replace(mean=step_scores(mean, places(seen, step), step))
        return seen

    def pair_factors(self, sizes: np.ndarray, picks: np.ndarray) -> np.ndarray:
        # A pair is settled when either is picked, and b picks of n settle b (2n - b - 1) / 2 pairs.
        made = np.minimum([*PLACES_AHEAD[: self.n_steps], np.inf], np.maximum(picks, 1)[:, None])
        settled = np.diff(made * (2 * np.maximum(sizes, 2)[:, None] - made - 1))
        return settled @ self.factors.mean(axis=0) / settled.sum(axis=1)

    def fading(self) -> pd.DataFrame:
        return pd.DataFrame(self.factors, columns=step_names(self.n_steps))

    @classmethod
    def finding(cls, fit: Any) -> str:
        later = cls.of(fit).fading().mean().iloc[1:]
        said = " and ".join(f"{factor:.2f} for places {name}" for name, factor in later.items())
        return said and f"Scores are on the scale of winning, and are multiplied by {said}."
