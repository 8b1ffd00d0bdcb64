"""The pairwise maximum-likelihood estimate of a model with Normal noise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import listing
from bayesrank.inference.mle import lay_out_finite
from bayesrank.models.thurstone.noise import NOISE_BOUND
from bayesrank.models.thurstone.objective import PairwiseProbit
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.point import PointFit
from bayesrank.results.prediction.draws import Normal, Pool
from bayesrank.results.tables import normal_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThurstoneEstimate(PointFit):
    """A `Thurstone` fitted by mle."""

    noise: np.ndarray
    """Per item, its SD of noise; the typical one for an item that is not `varied`."""
    varied: np.ndarray
    """The positions of the items whose noise was estimated."""
    at_bound: np.ndarray
    """Per item: 1 or -1 if its noise stopped at the upper or lower bound, else 0."""
    margin: float | None = None
    """The difference within which two sides draw; None if the data have no draws."""

    def noise_model(self) -> Normal:
        log_noise = np.log(self.noise)
        margin = None if self.margin is None else np.array([self.margin])
        return Normal(Pool.at(self.noise, log_noise.mean(), log_noise.std()), margin)

    def uncertainty(self) -> Uncertainty:
        part, predictor = lay_out_finite(self.data, self.design)
        equal = PairwiseProbit.of(part.contests, predictor, self.design)
        return replace(equal, varied=self.varied).uncertainty(self.point, self.at_bound != 0)

    def _item_table(self, prob: float) -> pd.DataFrame:
        table = super()._item_table(prob)
        log_noise = np.log(self.noise)
        if self.model.heterogeneous:
            log_noise[np.setdiff1d(np.arange(len(table)), self.varied)] = np.nan
        with np.errstate(over="ignore"):
            noise = np.exp(normal_table(table.index, log_noise, self._log_noise_sd, prob))
        return table.assign(
            noise=noise["estimate"], noise_lower=noise["lower"], noise_upper=noise["upper"]
        )

    @cached_property
    def _log_noise_sd(self) -> np.ndarray:
        if not self.model.heterogeneous:
            return np.zeros(self.data.n_items)
        sd, inside = np.full(self.data.n_items, np.nan), self.at_bound[self.varied] == 0
        columns = len(self.point) - len(self.varied) + np.flatnonzero(inside)
        sd[self.varied[inside]] = self.uncertainty().sd(columns, are_items=True)
        return sd


def noise_notes(data: Rankings, unknown: np.ndarray, at_bound: np.ndarray) -> tuple[str, ...]:
    """Name the items whose noise has no estimate, and those whose noise reached a bound."""
    notes = []
    if len(unknown):
        notes.append(
            f"The results cannot tell noise from strength for {listing(data.items[unknown])}; it "
            "is held at the typical value, and shown as NaN."
        )
    if at_bound.any():
        named = " ".join(
            f"{kind}: {listing(data.items[np.flatnonzero(at_bound == sign)])}."
            for kind, sign in (("Lower bound", -1), ("Upper bound", 1))
            if (at_bound == sign).any()
        )
        notes.append(
            f"The noise of {np.count_nonzero(at_bound):,} of the {data.n_items:,} items reached a "
            f"bound, a factor of about {NOISE_BOUND:g} from the typical noise, and has no "
            f"interval. {named} The scale of all other estimates depends on that bound; "
            'method="nuts" pools the noise, and needs none.'
        )
    return tuple(notes)
