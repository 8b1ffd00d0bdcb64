"""The observed places of a model with fading, in PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.abstract import _logprob
from pytensor.graph import Apply, Op

from bayesrank.backend.op import Tensor, shared
from bayesrank.likelihoods.observed import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.likelihoods.sorting import SortSides
from bayesrank.models.bradley_terry import distribution as plain
from bayesrank.models.bradley_terry.fading.outcomes import fading_places
from bayesrank.models.bradley_terry.fading.steps import Steps
from bayesrank.models.bradley_terry.op import PlackettLuceLogp
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor

_DIM = "fading_step_dim_0"
_STEP_ARRAYS = (*ContestArrays._fields[:-1], "source")


class FadingContests(ContestsRV):
    """Parameters: a score per row, the log draw weight, the factors, and the data's `Steps`."""

    name = "fading_contests"
    signature = f"(r),(),(f),(t),(t),(c),(j),(j),(j),{CONTESTS_SIGNATURE}"
    _print_name = ("FadingPlackettLuce", r"\operatorname{FadingPlackettLuce}")

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        scores, log_draw, factors = parameters[:3]
        return fading_places(
            rng, scores[contests.row], factors, log_draw, contests.starts, contests.can_draw
        )


class SplitIntoSteps(Op):
    """`(count, row, place, starts, can_draw)` of sorted contests to the arrays of their steps."""

    __props__ = ()

    def make_node(self, *inputs: Tensor) -> Apply:
        kinds = (*PlackettLuceLogp.itypes[2:], pt.lvector)
        return Apply(self, list(map(pt.as_tensor_variable, inputs)), [kind() for kind in kinds])

    def perform(self, node: Apply, inputs: Any, storage: Any) -> None:
        count, row, place, starts, can_draw = inputs
        whole = Contests(
            starts, row, place, np.ones(len(can_draw)), can_draw, np.arange(len(can_draw))
        )
        steps = Steps.of(whole, int(count)).contests
        for cell, array in zip(storage, (*steps.arrays, steps.source), strict=True):
            cell[0] = array


@_logprob.register(FadingContests)
def _fading_logp(op: FadingContests, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    scores, log_draw, factors, *steps = inputs[2 : -len(ContestArrays._fields)]
    whole = ContestArrays(*inputs[-len(ContestArrays._fields) :])
    if values[0] is not whole.place:  # only the data's steps are known beforehand
        order, place = SortSides()(values[0], whole.starts)
        arrays = [whole.row[order], place, whole.starts, whole.can_draw]
        steps = SplitIntoSteps().make_node(factors.shape[0], *arrays).outputs
    *arrays, source = steps
    logp = PlackettLuceLogp()((scores[:, None] * factors).ravel(), log_draw, *arrays)[0]
    return whole.weight * pt.zeros_like(whole.weight)[source].inc(logp)


def add_gain(model: Any, contests: Contests) -> Tensor:
    """The square of the factors' geometric mean over all picks.

    Only wins tell the scale of the scores; all other picks hold its product with their factors.
    """
    steps = Steps.of(contests)
    if steps.count == 1:
        return None
    pm.modelcontext(None).add_coord(_DIM, range(steps.count - 1))
    pm.Normal("fading_step", 0, model.prior.fading, dims=_DIM)
    shares = shared(steps.picks / steps.picks.sum(), "shares_of_picks")
    return pt.exp(2 * (shares * _log_factors()).sum())


def observe(model: Any, contests: Contests, scores: Tensor) -> None:
    steps = Steps.of(contests)
    if steps.count == 1:
        plain.observe(model, contests, scores)
        return
    factors = pt.exp(_log_factors())
    arrays = zip((*steps.contests.arrays, steps.contests.source), _STEP_ARRAYS, strict=True)
    held = [shared(array, f"steps_{name}") for array, name in arrays]
    FadingContests.observe(contests, scores, plain.log_draw_of(model, contests), factors, *held)


def add_total(model: Any, contests: Contests, predictor: Predictor, coefficients: Tensor) -> None:
    steps = Steps.of(contests)
    log_factors = _log_factors() if steps.count > 1 else (0.0,)
    plain.add_total(model, steps.contests, predictor, coefficients, log_factors, steps.count)


def _log_factors() -> Tensor:
    return pt.concatenate([[0.0], pm.modelcontext(None)["fading_step"].cumsum()])
