"""Point estimates of a model with Gumbel noise."""

from dataclasses import dataclass

import numpy as np

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.inference.mle import lay_out_finite
from bayesrank.models.bradley_terry.objective import PlackettLuceLikelihood
from bayesrank.numerics.predictor import lay_out
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.point import PointFit
from bayesrank.results.prediction.draws import Gumbel
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BradleyTerryEstimate(PointFit):
    """A `BradleyTerry` fitted by mle, map or mcem."""

    log_draw: float | None = None
    """The log of Davidson's draw weight; None if the data have no draws."""
    precision: np.ndarray | None = None
    """For map, the prior precision of each parameter at the mode."""
    spread: np.ndarray | None = None
    """For mcem, the posterior SD of each strength and group effect."""

    @property
    def strength_mean(self) -> float:
        """The mean of random strengths: what one more team member is worth, where that is seen."""
        if not (self.population_sd and has_unequal_sides(self.data)):
            return 0.0
        return float(self.point[self._ends[-1] + len(self.design.effect_names)])

    @property
    def coefficients(self) -> np.ndarray:
        values = super().coefficients
        values[: self.data.n_items] += self.strength_mean
        return values

    def noise_model(self) -> Gumbel:
        return Gumbel(None if self.log_draw is None else np.array([self.log_draw]))

    def uncertainty(self) -> Uncertainty:
        if self.population_sd:
            likelihood = pooled_likelihood(self.data, self.design, self.model.likelihood)
        else:
            part, predictor = lay_out_finite(self.data, self.design)
            likelihood = PlackettLuceLikelihood.of(
                part.contests, predictor, self.design, self.model.likelihood
            )
        return likelihood.uncertainty(self.point, self.precision)

    def _sd(self, columns: np.ndarray, pools: np.ndarray, are_items: bool) -> np.ndarray:
        if self.spread is not None:
            return self.spread[columns]
        return super()._sd(columns, pools, are_items)


def pooled_likelihood(data: Rankings, design: Design, name: str) -> PlackettLuceLikelihood:
    """The likelihood for random strengths, with their mean as a parameter if it matters."""
    likelihood = PlackettLuceLikelihood.of(*lay_out(data, design), design, name)
    return likelihood.with_level() if has_unequal_sides(data) else likelihood
