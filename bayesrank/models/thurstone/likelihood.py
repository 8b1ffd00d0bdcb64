"""Normal noise: i beats j with probability Φ((score_i - score_j) / sqrt(σ_i² + σ_j²))."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesrank.likelihoods.draws import NOISE, Cases, Counts, Population, Scores, normal_quantiles
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.models.thurstone.heterogeneity import heterogeneity, noise_columns
from bayesrank.models.thurstone.kernels.batches import is_light
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, members, thurstone_places
from bayesrank.models.thurstone.kernels.thurstone import thurstone
from bayesrank.models.thurstone.objective import PairwiseProbit
from bayesrank.numerics import prediction
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False)
class NormalLikelihood(Likelihood):
    """A team's variance is the sum of its members'. `pymc_model` observes this likelihood."""

    noise: Population
    """Its `draws` are the items' σ; its `mean` and `sd` are those of log σ."""
    margin: np.ndarray | None = None
    """Per draw, the difference within which a contest of two is drawn; None without draws."""

    description = (
        "Each entry scores its item's strength, plus the effects of any covariates and groups, "
        "plus normally distributed luck; the highest score wins. At typical noise, a lead of 1 "
        "wins 84% of the time."
    )
    log_odds_per_unit = 1.702  # with it, the logistic curve is within 0.01 of Φ everywhere

    @classmethod
    def objective(
        cls, contests: Contests, predictor: Predictor, design: Design, pairwise: bool = False
    ) -> PairwiseProbit:
        return PairwiseProbit.of(contests, predictor, design, pairwise)

    @classmethod
    def of(cls, fit: Any) -> Self:
        noise = np.broadcast_to(TYPICAL_NOISE, (fit.n_draws, fit.data.n_items))
        mean, sd = np.full(fit.n_draws, math.log(TYPICAL_NOISE)), np.zeros(fit.n_draws)
        if fit.has("noise_sd"):
            # The known items' noise was rescaled to its fixed geometric mean; a new one's is too.
            noise, sd = fit.draws("noise"), fit.draws("noise_sd")
            mean = mean - fit.draws("log_noise").mean(axis=1)
        elif fit.has("noise"):
            noise = fit.draws("noise")
            mean, sd = np.log(noise).mean(axis=1), np.log(noise).std(axis=1)
        return cls(Population(noise, mean, sd), fit.draws("margin") if fit.has("margin") else None)

    @property
    def has_draws(self) -> bool:
        return self.margin is not None

    def logp(self, contests: Contests, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        teams = members(predictor, self.noise.draws.shape[1]).sparse
        used = np.unique(teams.indices)
        variances = np.ascontiguousarray((teams[:, used] @ self.noise.draws[:, used].T ** 2).T)
        arrays = contests.row, contests.place, contests.starts, contests.can_draw
        draws = zip(scores, variances, self._margins(np.arange(len(scores))), strict=True)
        quick = is_light(contests.weight)
        return np.array([thurstone(*draw, *arrays, quick)[0] for draw in draws])

    def sd(self, items: Counts, cases: Cases) -> np.ndarray:
        noise = self.noise
        each = np.vstack([noise.known(items, cases), np.exp(noise.new(items, cases, NOISE))])
        return np.sqrt(items.matrix @ np.square(each, out=each))

    def quantiles(self) -> np.ndarray:
        return normal_quantiles()

    def exceeds(self, t: np.ndarray) -> np.ndarray:
        return prediction.normal_cdf(-t.ravel()).reshape(t.shape)

    def wins(self, scores: Scores) -> np.ndarray:
        step = np.clip(np.sqrt(scores.n_cases) / 50, 0.15, 1.25)
        breadth = np.clip(100 / np.sqrt(scores.n_cases), 2.0, 100.0)
        most_nodes = int(np.clip(50_000 // scores.n_cases, 12, 2000))
        rule = step, breadth, most_nodes
        return prediction.normal_wins(scores.mean, scores.sd, scores.cases.number, *rule)

    def beats(self, scores: Scores, can_draw: bool) -> np.ndarray:
        margin = can_draw * self._margins(scores.cases.draw)
        return prediction.normal_beats(scores.mean, scores.sd, margin)

    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        can_draw = (np.diff(starts) == 2) & self.has_draws
        return thurstone_places(rng, mean, sd**2, float(self._margins(draw)), starts, can_draw)

    def typical(self, members: float) -> tuple[Self, float]:
        margin = None if self.margin is None else self.margin.mean(keepdims=True)
        return replace(self, margin=margin), TYPICAL_NOISE * math.sqrt(members)

    @classmethod
    def item_columns(cls, fit: Any, prob: float) -> dict[str, np.ndarray]:
        return noise_columns(fit, cls.of(fit).noise.draws, prob)

    @classmethod
    def finding(cls, fit: Any) -> str:
        return repr(heterogeneity(fit, 0.95)) if fit.has("noise_sd") else ""

    def _margins(self, draws: Any) -> np.ndarray:
        return np.zeros(np.shape(draws)) if self.margin is None else self.margin[draws]
