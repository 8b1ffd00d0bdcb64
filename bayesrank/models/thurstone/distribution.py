"""Thurstone's distribution: over a table of ranks, and over the library's contests."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.shape_utils import rv_size_is_none
from pytensor.tensor.random.op import RandomVariable

from bayesrank.backend.op import Tensor
from bayesrank.likelihoods.observed import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.likelihoods.rank_table import RankTable, aligned, table_contests
from bayesrank.models.thurstone.kernels.batches import is_light
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, thurstone_places
from bayesrank.models.thurstone.op import ThurstoneLogp


class ThurstoneContests(ContestsRV):
    """Parameters: a mean and a variance per row, and the margin of a draw."""

    name = "thurstone_contests"
    signature = f"(r),(r),(),{CONTESTS_SIGNATURE}"
    _print_name = ("Thurstone", r"\operatorname{Thurstone}")

    @staticmethod
    def contest_logp(contests: ContestArrays, *parameters: Tensor, quick: bool = True) -> Tensor:
        arrays = contests.row, contests.place, contests.starts, contests.can_draw
        rule = is_light(contests.weight) if quick else np.array(False)
        return contests.weight * ThurstoneLogp()(*parameters, *arrays, rule)[0]

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        means, variances, margin = parameters
        row = contests.row
        return thurstone_places(
            rng, means[row], variances[row], margin, contests.starts, contests.can_draw
        )


class _ThurstoneRankingRV(RandomVariable):
    name = "thurstone_ranking"
    signature = "(m),(m)->(m)"
    dtype = "int64"
    _print_name = ThurstoneContests._print_name

    @classmethod
    def rng_fn(
        cls, rng: np.random.Generator, mu: np.ndarray, sigma: np.ndarray, size: Any
    ) -> np.ndarray:
        shape = None if size is None else (*size, mu.shape[-1])
        return (-rng.normal(mu, sigma, shape)).argsort().argsort() + 1


class ThurstoneRanking(RankTable):
    """The ranks of entries that each score Normal(mu, sigma), independently.

    The last axis runs over a contest's entries, and the logp has one value per contest. Ranks are
    whole numbers, 1 the best; only their order matters. Equal ranks tie, and the probability sums
    over the orders within a tie, so unranked entries are given one shared last rank. For contests
    of several sizes, use one variable per size. Up to 200 entries may be ahead of the last rank.

    Parameters
    ----------
    mu
        The entries' mean scores, which broadcast against the ranks.
    sigma
        The SDs of their noise. By default all are sqrt(1/2), so that a win has probability
        Φ(the difference in `mu`).

    Examples
    --------
    >>> import pymc as pm
    >>> entrants = [[0, 1, 2], [1, 2, 3]]
    >>> with pm.Model():
    ...     strength = pm.ZeroSumNormal("strength", shape=4)
    ...     noise = pm.math.exp(pm.ZeroSumNormal("log_noise", 0.3, shape=4))
    ...     mu, sigma = strength[entrants, ...], noise[entrants, ...]
    ...     rank = ThurstoneRanking("rank", mu, sigma, observed=[[2, 1, 3], [1, 2, 2]])
    """

    rv_op = _ThurstoneRankingRV()

    @classmethod
    def dist(cls, mu: Tensor, sigma: Tensor = TYPICAL_NOISE, **options: Any) -> Tensor:
        return super().dist(aligned(mu, sigma), **options)

    def support_point(variable: Tensor, size: Tensor, mu: Tensor, sigma: Tensor) -> Tensor:
        ranks = pt.argsort(pt.argsort(-mu)) + 1
        return ranks if rv_size_is_none(size) else pt.full((*size, mu.shape[-1]), ranks)

    def logp(ranks: Tensor, mu: Tensor, sigma: Tensor) -> Tensor:
        ranks, mu, sigma = aligned(ranks, mu, sigma)
        variances = sigma.astype("float64").ravel() ** 2
        # Users may optimise their models, which takes a smooth logp.
        parameters = mu.ravel(), variances, 0.0
        logp = ThurstoneContests.contest_logp(table_contests(ranks), *parameters, quick=False)
        by_contest = logp.reshape(ranks.shape[:-1], ndim=ranks.ndim - 1)
        return check_parameters(by_contest, sigma > 0, msg="sigma > 0")
