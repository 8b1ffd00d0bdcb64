"""Fits of the conditional pairwise model."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Rows
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError
from bayesrank.models.conditional.kernels.strata import PairCounts
from bayesrank.models.conditional.problem import conditional_log_likelihood
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.fit import Fit
from bayesrank.results.tables import wald_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConditionalFit(Fit):
    """What a `ConditionalPairwise` fit answers, by either method."""

    pairs: PairCounts
    """How many pairs of items met, and how many of them carry information."""

    def covariance(self) -> pd.DataFrame:
        """The effects' covariance, allowing for the dependence between pairs."""
        raise NotImplementedError

    def held_out_log_likelihood(self, data: Rankings) -> float:
        """The conditional log-likelihood of other rankings, at the estimated effects."""
        source = Rows(data.column, data.row)
        matrix, unseen = self.design.encoder.apply(source)
        if unseen.any():
            raise DataError(
                f"In {source.where(unseen)}, the held-out data have a level with no estimated "
                "effect. Remove the contests that hold it, or fit on data that have that level."
            )
        return float(
            conditional_log_likelihood(data, matrix, self.effects()["estimate"].to_numpy())
        )

    def loo(self) -> NoReturn:
        self._lacks(
            "leave-one-out score",
            "Its likelihood is of pairs, not of contests; use held_out_log_likelihood(other_data).",
        )

    def _diagnose(self) -> Diagnosis:
        diagnosis, pairs = super()._diagnose(), self.pairs
        used = (
            f"It rests on pairs of items that have each beaten the other ({pairs.informative:,})"
            f". Left out are pairs that met once ({pairs.met_once:,}), pairs with only one winner "
            f"({pairs.one_sided:,}) and tied meetings ({pairs.tied_meetings:,})."
        )
        return replace(diagnosis, summary=f"{diagnosis.summary} {used}")

    def _square(self, matrix: np.ndarray) -> pd.DataFrame:
        return square_table(self.design.effect_names, matrix)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConditionalEstimate(ConditionalFit):
    """The maximum of the conditional likelihood."""

    method: str = "mle"
    estimates: np.ndarray
    corrected: np.ndarray
    variances: np.ndarray
    """The squares of `standard_errors()`, a column per term."""
    maximum: float

    @property
    def log_likelihood(self) -> float:
        return self.maximum

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        sd = np.sqrt(self.corrected.diagonal())
        names, nonnegative = self.design.effect_names, self.model.nonnegative
        return self._with_roles(effects_table(names, self.estimates, sd, nonnegative, prob))

    def covariance(self) -> pd.DataFrame:
        return self._square(self.corrected)

    def standard_errors(self) -> pd.DataFrame:
        """Each effect's four standard errors; `effects()` reports the largest.

        `floor` is `inverse_information`, widened for a term that under 50 entries carry.
        A sandwich's is NaN where too few items or contests make its variance negative.
        """
        sd = np.sqrt(np.where(self.variances >= 0, self.variances, np.nan))
        terms = pd.Index(self.design.effect_names, name="term", dtype=str)
        return pd.DataFrame(sd.T, terms, ["inverse_information", "by_item", "by_contest", "floor"])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClusterEstimate(ConditionalEstimate):
    """A fit of a Dask DataFrame. The rows stay on the cluster, so `data` is None."""

    n_contests: int
    left_out: dict[str, int]
    """As in `Rankings.left_out`."""

    @property
    def title(self) -> str:
        return f"ConditionalPairwise({self.model.formula!r}), by mle: {self.n_contests:,} contests"

    def _diagnose(self) -> Diagnosis:
        diagnosis = super()._diagnose()
        counts = "".join(
            f" Left out in reading: {why} ({n:,})." for why, n in self.left_out.items()
        )
        return replace(diagnosis, summary=diagnosis.summary + counts)


def effects_table(
    terms: tuple[str, ...], estimate: np.ndarray, sd: np.ndarray, nonnegative: bool, prob: float
) -> pd.DataFrame:
    """Under the constraint, intervals stop at zero, and p-values are one-sided and 1 at zero."""
    table = wald_table(terms, estimate, sd, prob)
    if not nonnegative:
        return table
    one_sided = (table["p_value"] / 2).where(estimate > 0, 1.0)
    return table.assign(lower=table["lower"].clip(lower=0), p_value=one_sided)


def square_table(terms: tuple[str, ...], matrix: np.ndarray) -> pd.DataFrame:
    index = pd.Index(terms, name="term", dtype=str)
    return pd.DataFrame(matrix, index, index.rename(None), copy=True)
