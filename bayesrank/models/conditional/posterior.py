"""The posterior of the conditional pairwise model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesrank.models.conditional.fit import ConditionalFit
from bayesrank.results.posterior_fit import PosteriorFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConditionalPosterior(ConditionalFit, PosteriorFit):
    """A sampled `ConditionalPairwise`."""

    method: str = "nuts"

    def covariance(self) -> pd.DataFrame:
        return self._square(np.atleast_2d(np.cov(self.draws("effect").T)))
