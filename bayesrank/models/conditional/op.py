"""The Op for the conditional pairwise likelihood."""

from typing import Any

import pytensor.tensor as pt
from pytensor.raise_op import CheckAndRaise

from bayesrank.backend.op import KernelOp, Tensor, shared
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError
from bayesrank.models.conditional.kernels.conditional import log_likelihood
from bayesrank.models.conditional.kernels.strata import Strata
from bayesrank.models.conditional.problem import check_rematches, pair_strata

_ENTRIES = pt.TensorType("uint32", (None,))


class ConditionalPairwiseLogp(KernelOp):
    """`(scores, *Strata)` to the log-likelihood, and its slope in each score."""

    kernel = log_likelihood
    itypes = (
        *(pt.dvector, _ENTRIES, _ENTRIES, pt.dvector),
        *(pt.lvector, pt.ivector, pt.ivector, pt.lvector),
    )
    otypes = (pt.dscalar, pt.dvector)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(), shapes[0]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [cotangent * outputs[1]]


def strata_logp(scores: Tensor, strata: Strata, name: str = "strata") -> Tensor:
    """Apply the Op to ready strata."""
    arrays = (shared(array, f"{name}_{field}") for field, array in strata._asdict().items())
    return ConditionalPairwiseLogp()(scores, *arrays)[0]


def conditional_pairwise_logp(scores: Tensor, data: Rankings, name: str = "strata") -> Tensor:
    """The conditional pairwise log-likelihood of rankings, for a `pm.Potential`.

    Pairs from one contest are dependent, so on contests of more than two a posterior from this
    alone is too narrow. `ConditionalPairwise.build` gives a model with the correction.

    Parameters
    ----------
    scores
        A score per entry, in the order of `data.covariates`; higher is better. Whatever is
        constant for an item cancels, so strengths are not needed.
    data
        The rankings.
    name
        The prefix of the names of the arrays that the graph holds.

    Examples
    --------
    >>> import bayesrank as br, pymc as pm
    >>> data, _ = br.simulate.racing(size=2, games=6, seed=1)
    >>> with pm.Model():
    ...     scores = pm.Normal("effect") * data.column("x1").to_numpy()
    ...     _ = pm.Potential("pairs", conditional_pairwise_logp(scores, data))
    """
    if not isinstance(data, Rankings):
        raise ModelError(f"data is a {type(data).__name__}; give the scores, then the Rankings.")
    scores = pt.as_tensor_variable(scores)
    if scores.type.shape not in ((None,), (data.n_entries,)):
        raise ModelError(
            f"scores has shape {scores.type.shape}; give one score for each of the "
            f"{data.n_entries:,} entries, in the order of data.covariates."
        )
    strata, counts = pair_strata(data)
    check_rematches(counts, repeated=bool(data.weight.max() > 1))
    check = CheckAndRaise(ValueError, "Give one score for each entry of the data.")
    return strata_logp(check(scores, pt.eq(scores.shape[0], data.n_entries)), strata, name)
