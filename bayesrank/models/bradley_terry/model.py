"""The random-effect Bradley-Terry model."""

from dataclasses import dataclass

from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry import points as bradley_terry_points
from bayesrank.models.specification import Settings, StrengthSpecification
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design


@dataclass(frozen=True, repr=False)
class BradleyTerry(StrengthSpecification):
    """Each entry scores its item's strength, its covariates' effects and Gumbel noise.

    An order of many is then Plackett-Luce, and each pair in it is Bradley-Terry.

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
        Let the prior mean of a strength depend on the item's own covariate means, so that effects
        stay unbiased where better items have better covariates.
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

    methods = ("nuts", "mle", "map", "mcem")
    pymc_module = "bayesrank.models.bradley_terry.pymc_model"

    def priors_used(self) -> list[str]:
        return [*super().priors_used(), "variance_shape", "variance_scale"]

    def estimate(self, data: Rankings, design: Design, method: str, settings: Settings) -> Fit:
        if method == "mle":
            return bradley_terry_points.mle(self, data, design)
        if method == "map":
            return bradley_terry_points.joint_mode(self, data, design)
        return bradley_terry_points.mcem(self, data, design, settings)
