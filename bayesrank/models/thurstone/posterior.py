"""The posterior of a model with Normal noise."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, members
from bayesrank.models.thurstone.kernels.thurstone import thurstone
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results.fit import Diagnosis
from bayesrank.results.prediction.draws import Normal, Pool
from bayesrank.results.strengths import StrengthPosterior
from bayesrank.results.tables import draws_table, tails

NEGLIGIBLE_NOISE_SD = 0.1
"""An SD of log noise below this, about a tenth of the noise, counts as no difference."""

_LEAST_BAYES_FACTOR = 3.0


@dataclass(frozen=True, repr=False)
class Heterogeneity:
    """Whether items differ in noise, judged by the SD of their log noise."""

    estimate: float
    lower: float
    upper: float
    differs: bool
    """The interval lies above 0.1, and it is the data that put it there, not the prior."""

    def __repr__(self) -> str:
        if self.differs:
            return (
                f"Items differ in noise: the SD of log noise is {self.estimate:.2f} "
                f"({self.lower:.2f} to {self.upper:.2f})."
            )
        return (
            "The data show no clear difference in noise between items: the SD of log noise may "
            f"be anything from {self.lower:.2f} to {self.upper:.2f}."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThurstonePosterior(StrengthPosterior):
    """A sampled `Thurstone`."""

    @property
    def has_draws(self) -> bool:
        return self.has("margin")

    @property
    def margin(self) -> np.ndarray:
        """Draws of the difference within which two sides draw; zeros without draws."""
        return self.draws("margin") if self.has_draws else np.zeros(self.n_draws)

    @property
    def noise(self) -> np.ndarray:
        """Draws by items: the SD of each one's noise."""
        if self.has("noise"):
            return self.draws("noise")
        return np.broadcast_to(TYPICAL_NOISE, (self.n_draws, self.data.n_items))

    def noise_model(self) -> Normal:
        mean, sd = np.full(self.n_draws, math.log(TYPICAL_NOISE)), np.zeros(self.n_draws)
        if self.has("noise_sd"):
            # The known items' noise was rescaled to its fixed geometric mean; a new one's is too.
            mean, sd = mean - self.draws("log_noise").mean(axis=1), self.draws("noise_sd")
        return Normal(Pool(self.noise, mean, sd), self.margin if self.has_draws else None)

    def heterogeneity(self, prob: float = 0.95) -> Heterogeneity:
        """Say whether the items differ in noise at all; `strengths()` says who is erratic."""
        if not self.has("noise_sd"):
            self._lacks("estimate of differences in noise", "Fit with heterogeneous=True.")
        draws = self.draws("noise_sd")
        lower, upper = np.quantile(draws, tails(prob)).tolist()
        before = math.erf(NEGLIGIBLE_NOISE_SD / self.model.prior.noise_sd / math.sqrt(2))
        after = float((draws < NEGLIGIBLE_NOISE_SD).mean())
        is_from_data = (1 - after) * before >= _LEAST_BAYES_FACTOR * after * (1 - before)
        differs = lower > NEGLIGIBLE_NOISE_SD and is_from_data
        return Heterogeneity(float(draws.mean()), lower, upper, differs)

    def diagnose(self) -> Diagnosis:
        diagnosis = super().diagnose()
        if not self.has("noise_sd"):
            return diagnosis
        return replace(diagnosis, summary=f"{diagnosis.summary} {self.heterogeneity()}")

    def _item_table(self, prob: float) -> pd.DataFrame:
        table = super()._item_table(prob)
        noise = np.exp(draws_table(table.index, np.log(self.noise), prob))
        return table.assign(
            noise=noise["estimate"], noise_lower=noise["lower"], noise_upper=noise["upper"]
        )

    def variance_draws(self, predictor: Predictor) -> np.ndarray:
        """Draws by rows: the variance of the scores of a predictor's rows."""
        teams = members(predictor, self.data.n_items).sparse
        used = np.unique(teams.indices)
        return np.ascontiguousarray((teams[:, used] @ self.noise[:, used].T ** 2).T)

    def contest_logp(self, contests: Contests, predictor: Predictor) -> np.ndarray:
        parameters = self.score_draws(predictor), self.variance_draws(predictor), self.margin
        arrays = contests.row, contests.place, contests.starts, contests.can_draw
        return np.array([thurstone(*draw, *arrays)[0] for draw in zip(*parameters, strict=True)])
