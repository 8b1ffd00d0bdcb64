"""The random-effect Bradley-Terry model."""

from dataclasses import dataclass, field

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.inference.default_method import too_large_for_nuts
from bayesrank.inference.joint_mode import JointMode
from bayesrank.inference.laplace.method import Laplace
from bayesrank.inference.mcem import MonteCarloEM
from bayesrank.inference.method import by_name
from bayesrank.inference.mle import MaximumLikelihood
from bayesrank.inference.nuts import Nuts
from bayesrank.models.bradley_terry.fading.likelihood import FadingLikelihood
from bayesrank.models.bradley_terry.fading.widening import Fading
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.personal import PersonalDeviations
from bayesrank.models.specification import StrengthSpecification
from bayesrank.terms.priors import Priors


@dataclass(frozen=True, repr=False)
class BradleyTerry(StrengthSpecification):
    """Each entry scores its item's strength, its covariates' effects and Gumbel noise.

    An order of many is then Plackett-Luce, and each pair in it is Bradley-Terry.

    The posterior comes from "nuts" or, far sooner, from "laplace", a Gaussian approximation that
    is the default on large data.

    Besides the posterior, `fit` offers three point estimates, none of which uses `adjust`:
    "mle" (free strengths), "map" (the joint mode with the variances) and "mcem" (strengths
    integrated out). The first two need many games per item, and say when there are too few.

    Parameters
    ----------
    formula
        The covariates, such as ``"booster + C(tyre)"``.
    groups
        Columns, or crossings such as ``"constructor:season"``, that get a random effect.
    likelihood
        "ranking" is exact. "pairwise" is the product over pairs of Jeon (2012); its posterior is
        too narrow on contests of more than two.
    adjust
        Let the prior mean of a strength depend on the item's own means of the conditions, so that
        effects stay unbiased where better items have better covariates.
    drift
        A column of dates, or of numbers such as seasons. Each strength then follows a random walk
        along it, whose speed is learnt; see `Fit.history`.
    personal
        Whether each referee deviates from the strengths in a way of their own: True, False, or the
        columns, such as a prompt's, that tie contests together. "auto" tests the data.
    fading
        Whether later places may be noisier than the first, by factors that are learnt; see
        `Fit.fading`. Strengths and effects are then on the scale of winning. "auto" tests the data,
        for a posterior.
    roles
        Sets terms' roles, as in ``{"age": "trait"}``; by default the data decide. A "condition" is
        adjusted for, and held equal in the leaderboard. A "trait" is part of the item.
    priors
        `Priors`, or a dict of those to change.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> fit = br.BradleyTerry("x1 + x2").fit(data, seed=1)
    >>> list(fit.effects().index)
    ['x1', 'x2']
    """

    fading: bool | str = field(default="auto", kw_only=True)

    methods = by_name(Nuts(), Laplace(), MaximumLikelihood(), JointMode(), MonteCarloEM())
    widenings = (PersonalDeviations(), Fading())
    title = "Bradley–Terry"

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.fading, bool | np.bool_):
            object.__setattr__(self, "fading", bool(self.fading))
        elif not (isinstance(self.fading, str) and self.fading == "auto"):
            raise ModelError(
                Option.named("fading") + f' is {self.fading!r}; give "auto", True or False.'
            )
        if self.fading is True and self.likelihood == "pairwise":
            raise ModelError(
                Option(fading=True)
                + " needs the places, which "
                + Option(likelihood="pairwise")
                + " breaks into pairs. Leave out one of them."
            )

    @property
    def family(self) -> type[GumbelLikelihood]:  # type: ignore[override]
        return FadingLikelihood if self.fading is True else GumbelLikelihood

    @property
    def prior(self) -> Priors:
        return Priors.of(self.priors)  # an open `strength_sd` stays so; see `Priors.of_sds`

    def posterior_priors(self) -> list[str]:
        return super().posterior_priors() + (["fading"] if self.fading is True else [])

    def n_additions(self) -> int:
        return int(self.fading is True)

    def needs_posterior_for(self) -> str:
        return (
            "how much later places fade" if self.fading is True else super().needs_posterior_for()
        )

    def default_method(self, data: Rankings) -> tuple[str, tuple[str, ...]]:
        reason = too_large_for_nuts(data, self.random_terms(data), bool(self.formula.strip()))
        return ("laplace", (reason,)) if reason else super().default_method(data)
