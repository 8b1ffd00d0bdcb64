"""The random-effect Bradley-Terry model."""

from dataclasses import dataclass

from bayesrank.models.specification import StrengthSpecification


@dataclass(frozen=True, repr=False)
class BradleyTerry(StrengthSpecification):
    """Each entry scores its item's strength, its covariates' effects and Gumbel noise.

    An order of many is then Plackett-Luce, and each pair in it is Bradley-Terry.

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

    methods = ("nuts",)
    pymc_module = "bayesrank.models.bradley_terry_pymc"
