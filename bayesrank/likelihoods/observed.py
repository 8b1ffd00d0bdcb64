"""The observed variable of the library's own models: the place of every side in every contest."""

from typing import Any, NamedTuple

import numpy as np
from pymc.distributions.distribution import _support_point
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.op import RandomVariable

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.likelihoods.sorting import SortSides
from bayesrank.numerics.contests import Contests

CONTESTS_SIGNATURE = "(s),(s),(b),(k),(k),(k)->(s)"


class ContestArrays(NamedTuple):
    """The fields of `Contests`, as tensors in a log-probability and as arrays in a draw."""

    row: Tensor
    place: Tensor
    starts: Tensor
    can_draw: Tensor
    by_size: Tensor
    weight: Tensor


class ContestsRV(RandomVariable):
    """Places, side by side, in contests of any size; its logp has a value per contest.

    A subclass gives a `signature` (its own parameters, then `CONTESTS_SIGNATURE`), and the two
    methods below. Each ends with the parameters.
    """

    dtype = "int32"

    @staticmethod
    def contest_logp(contests: ContestArrays, *parameters: Tensor) -> Tensor:
        """The weighted log-probability of contests whose sides are sorted."""
        raise NotImplementedError

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        """One random place per side."""
        raise NotImplementedError

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, *arguments: Any) -> np.ndarray:
        *inputs, size = arguments
        if size is not None and len(size):
            raise NotImplementedError("A whole set of contests is drawn at once; give no size.")
        parameters, contests = _split(inputs)
        return cls.draw_places(rng, contests, *parameters)

    @classmethod
    def observe(cls, contests: Contests, *parameters: Tensor) -> Tensor:
        """Add the contests to the current model, as the observed variable `place`."""
        arrays = zip((*contests.arrays, contests.weight), ContestArrays._fields, strict=True)
        held = ContestArrays(*(shared(array, f"contests_{name}") for array, name in arrays))
        return register("place", cls(), [*parameters, *held], observed=held.place)


def _split(inputs: list[Any]) -> tuple[list[Any], ContestArrays]:
    n_arrays = len(ContestArrays._fields)
    return inputs[:-n_arrays], ContestArrays(*inputs[-n_arrays:])


@_logprob.register(ContestsRV)
def _contests_logp(op: ContestsRV, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    parameters, contests = _split(list(inputs[2:]))
    if values[0] is not contests.place:  # the data come sorted; any other outcome does not
        order, place = SortSides()(values[0], contests.starts)
        contests = contests._replace(row=contests.row[order], place=place)
    return op.contest_logp(contests, *parameters)


@_support_point.register(ContestsRV)
def _contests_support_point(op: ContestsRV, variable: Tensor, *inputs: Tensor) -> Tensor:
    return _split(list(inputs))[1].place
