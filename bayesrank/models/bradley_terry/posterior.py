"""The posterior of a model with Gumbel noise."""

from dataclasses import dataclass

import numpy as np

from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results.prediction.draws import Gumbel
from bayesrank.results.strengths import StrengthPosterior


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BradleyTerryPosterior(StrengthPosterior):
    """A sampled `BradleyTerry`."""

    @property
    def has_draws(self) -> bool:
        return self.has("log_draw")

    @property
    def log_draw(self) -> np.ndarray:
        """Draws of the log of Davidson's draw weight; zeros, never used, without draws."""
        return self.draws("log_draw") if self.has_draws else np.zeros(self.n_draws)

    def noise_model(self) -> Gumbel:
        return Gumbel(self.log_draw if self.has_draws else None)

    def contest_logp(self, contests: Contests, predictor: Predictor) -> np.ndarray:
        draws = zip(self.score_draws(predictor), self.log_draw, strict=True)
        return np.array([plackett_luce(*draw, *contests.arrays)[0] for draw in draws])
