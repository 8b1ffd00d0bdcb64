"""Thurstone's model, with a strength and a noise scale for each item."""

from dataclasses import dataclass

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import LimitError, ModelError
from bayesrank.models.specification import Settings, StrengthSpecification
from bayesrank.models.thurstone import points as thurstone_points
from bayesrank.models.thurstone.kernels.grid import MAX_RANKED_SIDES, MAX_SIDES
from bayesrank.numerics.contests import Contests
from bayesrank.results.fit import Fit
from bayesrank.results.notes import is_composite
from bayesrank.terms.design import Design


@dataclass(frozen=True, repr=False)
class Thurstone(StrengthSpecification):
    """Each entry scores its item's strength, its covariates' effects and Normal noise.

    Each item has its own SD of noise, which tells the erratic from the steady. Their geometric
    mean is held at sqrt(1/2), so with equal noise a lead of d wins with probability Φ(d).

    Parameters
    ----------
    formula
        The covariates, such as ``"booster + C(tyre)"``.
    groups
        Columns, or crossings such as ``"constructor:season"``, that get a random effect.
    likelihood
        "ranking" is exact. "pairwise" is the product over pairs of Jeon (2012), which also has
        ``method="mle"``; its posterior is too narrow on contests of more than two.
    adjust
        Let the prior mean of a strength depend on the item's own covariate means, so that effects
        stay unbiased where better items have better covariates.
    heterogeneous
        False gives all items the same noise: Thurstone's case V.
    priors
        `Priors`, or a dict of those to change.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(
    ...     players=12, contests=150, matchmaking="random", effects=(), strength_sd=0.5,
    ...     noise="normal", log_noise_sd=0.6, seed=1,
    ... )
    >>> fit = br.Thurstone().fit(data, seed=1)
    >>> fit.heterogeneity().differs
    True
    """

    heterogeneous: bool = True

    methods = ("nuts", "mle")
    pymc_module = "bayesrank.models.thurstone.pymc_model"

    def priors_used(self) -> list[str]:
        return [*super().priors_used(), *["noise_sd"] * self.heterogeneous]

    def design(self, data: Rankings) -> Design:
        if self.likelihood == "ranking":
            _check_sizes(data)
        return super().design(data)

    def estimate(self, data: Rankings, design: Design, method: str, settings: Settings) -> Fit:
        if self.likelihood == "ranking" and is_composite(data, "pairwise"):
            raise ModelError(
                'Thurstone has method="mle" only for the product over pairs, and some contests '
                'here have more than two sides. Give likelihood="pairwise", or use method="nuts".'
            )
        return thurstone_points.mle(self, data, design, self.heterogeneous)


def _check_sizes(data: Rankings) -> None:
    contests = Contests.of(data)
    last_place = np.repeat(contests.place[contests.starts[1:] - 1], contests.sizes)
    ahead = np.add.reduceat(contests.place < last_place, contests.starts[:-1], dtype=np.int64)
    too_large = (contests.sizes > MAX_SIDES) | (ahead > MAX_RANKED_SIDES)
    if too_large.any():
        k = too_large.argmax()
        raise LimitError(
            f"Contest {str(data.contests[k])!r} has {contests.sizes[k]:,} sides, {ahead[k]:,} of "
            f"them ahead of the last place; Thurstone's ranking likelihood takes {MAX_SIDES:,} "
            f"and {MAX_RANKED_SIDES}. Fit BradleyTerry, which has no such limit."
        )
