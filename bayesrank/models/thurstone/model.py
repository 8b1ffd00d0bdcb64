"""Thurstone's model, with a strength and a noise scale for each item."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import LimitError, Option
from bayesrank.inference.method import by_name
from bayesrank.inference.mle import MaximumLikelihood
from bayesrank.inference.nuts import Nuts
from bayesrank.models.personal import PersonalDeviations
from bayesrank.models.specification import StrengthSpecification
from bayesrank.models.thurstone.heterogeneity import Heterogeneity, heterogeneity
from bayesrank.models.thurstone.kernels.grid import MAX_RANKED_SIDES, MAX_SIDES
from bayesrank.models.thurstone.likelihood import NormalLikelihood
from bayesrank.numerics.contests import Contests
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
        Let the prior mean of a strength depend on the item's own means of the conditions, so that
        effects stay unbiased where better items have better covariates.
    heterogeneous
        False gives all items the same noise: Thurstone's case V.
    drift
        A column of dates, or of numbers such as seasons. Each strength then follows a random walk
        along it, whose speed is learnt; see `Fit.history`.
    personal
        Whether each referee deviates from the strengths in a way of their own: True, False, or the
        columns, such as a prompt's, that tie contests together. "auto" tests the data.
    roles
        Sets terms' roles, as in ``{"age": "trait"}``; by default the data decide. A "condition" is
        adjusted for, and held equal in the leaderboard. A "trait" is part of the item.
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

    family = NormalLikelihood
    methods = by_name(Nuts(), MaximumLikelihood())
    widenings = (PersonalDeviations(),)
    pymc_module = "bayesrank.models.thurstone.pymc_model"

    def posterior_priors(self) -> list[str]:
        return super().posterior_priors() + (["noise_sd"] if self.heterogeneous else [])

    def n_additions(self) -> int:
        return int(self.heterogeneous)

    def heterogeneity(self, fit: Any, prob: float) -> Heterogeneity:
        return heterogeneity(fit, prob)

    def design(self, data: Rankings) -> Design:
        if self.likelihood == "ranking":
            _check_sizes(data)
        return super().design(data)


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
            f"and {MAX_RANKED_SIDES}. Use "
            + Option(model="BradleyTerry")
            + ", which has no such limit."
        )
