"""The Plackett-Luce distribution: over a table of ranks, and over the library's contests."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import rv_size_is_none
from pytensor.tensor.random.op import RandomVariable

from bayesrank.backend.op import Tensor, shared
from bayesrank.likelihoods.observed import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.likelihoods.rank_table import RankTable, aligned, table_contests
from bayesrank.models.bradley_terry.kernels.outcomes import plackett_luce_places
from bayesrank.models.bradley_terry.op import PlackettLuceLogp, TotalLogp
from bayesrank.models.bradley_terry.tiling import Tiling
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor


class PlackettLuceContests(ContestsRV):
    """Parameters: a score per row, and the log of Davidson's draw weight."""

    name = "plackett_luce_contests"
    signature = f"(r),(),{CONTESTS_SIGNATURE}"
    _print_name = ("PlackettLuce", r"\operatorname{PlackettLuce}")

    @staticmethod
    def contest_logp(contests: ContestArrays, *parameters: Tensor) -> Tensor:
        return contests.weight * PlackettLuceLogp()(*parameters, *contests[:-1])[0]

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        scores, log_draw = parameters
        return plackett_luce_places(
            rng, scores[contests.row], log_draw, contests.starts, contests.can_draw
        )


def log_draw_of(model: Any, contests: Contests) -> Tensor:
    return pm.Normal("log_draw", 0, model.prior.draw) if contests.has_draws else 0.0


def observe(model: Any, contests: Contests, scores: Tensor) -> None:
    PlackettLuceContests.observe(contests, scores, log_draw_of(model, contests))


def add_total(
    model: Any,
    contests: Contests,
    predictor: Predictor,
    coefficients: Tensor,
    log_factors: Tensor = (0.0,),
    n_steps: int = 1,
) -> None:
    """What `observe` adds to the log density, as one potential. Steps are those of fading."""
    tiling = Tiling.of(contests, predictor, n_steps)
    held = (shared(array, f"tiling_{name}") for name, array in tiling._asdict().items())
    log_draw = log_draw_of(model, contests)
    pm.Potential("total_logp", TotalLogp()(coefficients, log_draw, log_factors, *held)[0])


class _PlackettLuceRV(RandomVariable):
    name = "plackett_luce"
    signature = "(m)->(m)"
    dtype = "int64"
    _print_name = PlackettLuceContests._print_name

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, scores: np.ndarray, size: Any) -> np.ndarray:
        shape = scores.shape if size is None else (*size, scores.shape[-1])
        return (-scores - rng.gumbel(size=shape)).argsort().argsort() + 1


class PlackettLuce(RankTable):
    """The ranks of entries that each score `scores` plus Gumbel noise.

    The last axis runs over a contest's entries, and the logp has one value per contest. Ranks are
    whole numbers, 1 the best; only their order matters. Equal ranks tie, and the probability sums
    over the orders within a tie, so unranked entries are given one shared last rank. For contests
    of several sizes, use one variable per size.

    Parameters
    ----------
    scores
        The entries' log-worths, which broadcast against the ranks.

    Examples
    --------
    >>> import pymc as pm
    >>> entrants = [[0, 1, 2], [1, 2, 3]]
    >>> with pm.Model():
    ...     strength = pm.ZeroSumNormal("strength", shape=4)
    ...     rank = PlackettLuce("rank", strength[entrants, ...], observed=[[2, 1, 3], [1, 2, 2]])
    """

    rv_op = _PlackettLuceRV()

    @classmethod
    def dist(cls, scores: Tensor, **options: Any) -> Tensor:
        return super().dist([pt.as_tensor_variable(scores)], **options)

    def support_point(variable: Tensor, size: Tensor, scores: Tensor) -> Tensor:
        ranks = pt.argsort(pt.argsort(-scores)) + 1
        return ranks if rv_size_is_none(size) else pt.full((*size, scores.shape[-1]), ranks)

    def logp(ranks: Tensor, scores: Tensor) -> Tensor:
        ranks, scores = aligned(ranks, scores)
        logp = PlackettLuceContests.contest_logp(table_contests(ranks), scores.ravel(), 0.0)
        return logp.reshape(ranks.shape[:-1], ndim=ranks.ndim - 1)
