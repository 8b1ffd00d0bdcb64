"""What a likelihood must tell the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from bayesrank.likelihoods.draws import Cases, Counts, Scores
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design


class Likelihood(ABC):
    """How scores become an order: each side performs at its score plus noise.

    The class fits the likelihood. An instance holds a fit's draws of the likelihood's own
    parameters, such as the weight of a draw; a point estimate has one draw.
    """

    description: ClassVar[str] = ""
    """The model in plain words, for the report."""
    log_odds_per_unit: ClassVar[float] = 1.0
    """The factor that turns a difference in score into the log-odds of winning, near enough."""

    @classmethod
    def add_gain(cls, model: Any, contests: Contests) -> Any:
        """Add to the current PyMC model any parameters that scale all the scores.

        Give how many times more a contest then tells, or None. It sets only the sampler's speed.
        """
        return None

    @classmethod
    def observe(cls, model: Any, contests: Contests, scores: Any) -> None:
        """Add the likelihood's own parameters, and the observed places, to the current PyMC model.

        `scores` is a tensor with a value for each of the rows that `contests.row` points to.
        """
        raise NotImplementedError

    @classmethod
    def objective(
        cls, contests: Contests, predictor: Predictor, design: Design, pairwise: bool = False
    ) -> LogLikelihood:
        """The log-likelihood with its derivatives, for the methods that do not sample."""
        raise NotImplementedError

    @classmethod
    def of(cls, fit: Any) -> Self:
        """Take the likelihood's own parameters from `fit.draws`."""
        return cls()

    @property
    def has_draws(self) -> bool:
        """Whether a contest of two may end in a draw."""
        return False

    @property
    def n_steps(self) -> int:
        """How many times luck is drawn in a contest. If once, its pairs are as contests of two."""
        return 1

    @abstractmethod
    def logp(self, contests: Contests, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        """Draws by contests: the log-probability of one copy, from draws by rows of scores."""

    @abstractmethod
    def quantiles(self) -> np.ndarray:
        """The noise's quantiles at `QUANTILE_LEVELS`, at scale 1."""

    @abstractmethod
    def exceeds(self, t: np.ndarray) -> np.ndarray:
        """P(noise of scale 1 > t)."""

    @abstractmethod
    def wins(self, scores: Scores) -> np.ndarray:
        """Contests by sides: the chance of the best performance, averaged over cases."""

    @abstractmethod
    def beats(self, scores: Scores, can_draw: bool) -> np.ndarray:
        """Contests by sides by sides: the chance of an outright win, averaged over cases."""

    @abstractmethod
    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        """One random place per side, from 0."""

    def sd(self, items: Counts, cases: Cases) -> np.ndarray:
        """Sides by cases: the scale of the noise."""
        return np.broadcast_to(1.0, (items.matrix.shape[0], len(cases.draw)))

    def for_places(self, scores: Scores, depth: int, places: Callable[..., np.ndarray]) -> Scores:
        """Scores to which one draw of noise can be added to give the first `depth` places.

        `places(scores, step)` plays an earlier step, and gives places in the shape of the scores.
        """
        return scores

    def pair_factors(self, sizes: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """Per contest, a pair's log-odds within it over those in a contest of two, for small leads.

        `picks` is how many places are known.
        """
        return np.ones(len(sizes))

    def fading(self) -> pd.DataFrame:
        """Draws by ranges of places: the factor on the scores."""
        return pd.DataFrame({"1+": [1.0, 1.0]})  # two draws, to have an SD

    def typical(self, members: float) -> tuple[Self, float]:
        """The likelihood at its mean parameters, and the noise of a typical side of that size."""
        return self, 1.0

    @classmethod
    def item_columns(cls, fit: Any, prob: float) -> dict[str, np.ndarray]:
        """Columns to add to the leaderboard, with the items in the data's order."""
        return {}

    @classmethod
    def finding(cls, fit: Any) -> str:
        """A sentence for `diagnose()` on the likelihood's own parameters."""
        return ""

    def pair_chances(
        self, lead: np.ndarray, sds: Any, draw: int = 0, can_draw: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The chances that a side with each lead wins, and that it loses.

        `sds` is the two sides' scales of noise, on the last axis.
        """
        mean = np.zeros((lead.size, 2, 1))
        mean[:, 0, 0] = np.nan_to_num(lead.ravel(), posinf=1e6, neginf=-1e6)
        sd = np.broadcast_to(sds, (lead.size, 2)).astype(float, order="C")[..., None]
        case = np.array([draw])
        beats = self.beats(Scores(np.empty((0, 2), int), mean, sd, Cases(case, case), 1), can_draw)
        win, loss = (np.reshape(beats[:, one, 1 - one], lead.shape) for one in (0, 1))
        return np.where(np.isnan(lead), np.nan, win), loss
