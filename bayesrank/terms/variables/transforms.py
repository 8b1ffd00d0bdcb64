"""Changes of variable that make normal priors quick to sample. None changes the posterior."""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import _support_point
from pymc.logprob.abstract import _logprob
from pymc.logprob.transforms import Transform
from pytensor.tensor.random.op import RandomVariable

from bayesrank.backend.op import Tensor, shared
from bayesrank.terms.variables.linear_ops import LeagueTotals, LeagueValues


class Standardised(Transform):
    """Sample a zero-mean normal in units of its SD, so that a covariate's unit cannot matter."""

    name = "standardised"

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value / inputs[-1]

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value * inputs[-1]

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value) + pt.log(inputs[-1])


class SoftPositive(Transform):
    """Sample a half-normal that may be near zero: linear above scale / `parts`, log below."""

    name = "softplus"  # PyMC cannot parse a name with an underscore

    def __init__(self, parts: int = 5) -> None:
        self.parts = parts

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        steps = self.parts * value / inputs[-1]
        return steps + pt.log1mexp(-steps)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return inputs[-1] / self.parts * pt.softplus(value)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(inputs[-1] / self.parts) - pt.softplus(-value)


class _Pool(NamedTuple):
    """The inputs of a `PooledNormal`; those after `sd` come from `Pooled.parameters`."""

    rng: Tensor
    size: Tensor
    mean: Tensor
    sd: Tensor
    information: Tensor
    share: Tensor
    """Of its league's information."""
    distinct: Tensor
    counts: Tensor
    """How many effects have each `distinct` information."""
    typical: Tensor
    """Per league, the mean information."""
    league: Tensor
    offset: Tensor = 0.0
    """Only a `ShiftedNormal` has one."""
    start: Tensor = None

    @property
    def is_one_league(self) -> bool:
        """Then plain sums serve, which fuse with the loops around them."""
        return self.typical.type.shape == (1,)

    def levels(self, values: Tensor) -> Tensor:
        """Each league's mean of some values, weighted by information."""
        if self.is_one_league:
            return (self.share * values).sum(keepdims=True)
        return LeagueTotals()(self.share * values, self.typical, self.league)

    def spread(self, per_league: Tensor) -> Tensor:
        return per_league if self.is_one_league else LeagueValues()(per_league, self.league)

    def prior_levels(self, unit: Tensor) -> Tensor:
        """Per league, Σ share · mean · (1 - unit²); 0 where there is one league."""
        return pt.zeros(1) if self.is_one_league else self.levels(self.mean * (1 - unit**2))


class PooledNormal(RandomVariable):
    """Independent normals of one SD. The parameters after the SD serve only `Pooled`."""

    name = "pooled_normal"
    signature = "(m),(),(n),(n),(d),(d),(l),(n)->(n)"
    dtype = "float64"
    _print_name = ("Normal", r"\operatorname{Normal}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, *arguments: Any) -> np.ndarray:
        mean, sd, information, *_, size = arguments
        return rng.normal(mean, sd, (*(size or ()), len(information)))


@_logprob.register(PooledNormal)
def _pooled_logp(op: PooledNormal, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    mean, sd = inputs[2:4]
    return pm.logp(pm.Normal.dist(mean, sd), values[0])


@_support_point.register(PooledNormal)
def _pooled_support_point(op: PooledNormal, variable: Tensor, *inputs: Tensor) -> Tensor:
    return inputs[2] + pt.zeros_like(inputs[4])


class Pooled(Transform):
    """Sample normal random effects each between its centred and its non-centred form.

    An effect with information I is sampled in units of `(1/sd² + I/2)^(-1/2)`: non-centred where
    the prior dominates and centred where the data do, at whatever `sd` the chain is visiting.
    Adding a constant to every effect in a league changes no order, so only the prior holds that
    league's level. Each level is sampled non-centred, and narrowed to match the rest.
    """

    name = "pooled"

    @staticmethod
    def parameters(
        name: str,
        information: np.ndarray,
        free_level: bool,
        gain: Tensor = None,
        league: np.ndarray | None = None,
    ) -> list[Tensor]:
        """The last parameters of a `PooledNormal`. Without `free_level`, data hold the levels.

        `gain` multiplies the information, where that depends on other variables.
        """
        league = np.zeros(len(information), np.int32) if league is None else league
        # Rounding to a few distinct values leaves a few logarithms to take in the Jacobian.
        rounded = 2 ** (np.round(np.log2(np.maximum(information, 1e-6)) * 2) / 2)
        distinct, counts = np.unique(rounded, return_counts=True)
        totals = np.bincount(league, rounded)
        values = (
            rounded,
            rounded / totals[league] * free_level,
            distinct,
            counts * 1.0,
            totals / np.bincount(league) * free_level,
            league.astype(np.int32),
        )
        held = (shared(value, f"{name}_geometry_{n}") for n, value in enumerate(values))
        each, share, kinds, counted, typical, leagues = held
        if len(totals) == 1:
            typical = pt.specify_shape(typical, 1)
        if gain is not None:
            each, kinds, typical = gain * each, gain * kinds, gain * typical
        return [each, share, kinds, counted, typical, leagues]

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        pool = _Pool(*inputs)
        unit = _unit(pool.sd, pool.information)
        value -= pool.offset + pool.mean * unit**2
        value -= pool.spread(pool.prior_levels(unit))
        value += pool.spread((1 / _stretch(pool.sd, pool.typical) - 1) * pool.levels(value))
        return value / (pool.sd * unit)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        pool = _Pool(*inputs)
        unit = _unit(pool.sd, pool.information)
        value = pool.sd * unit * value
        shift = (_stretch(pool.sd, pool.typical) - 1) * pool.levels(value)
        shift += pool.prior_levels(unit)
        return pool.offset + pool.mean * unit**2 + value + pool.spread(shift)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        pool = _Pool(*inputs)
        per_item = pool.counts * pt.log(pool.sd * _unit(pool.sd, pool.distinct))
        return per_item.sum() + pt.log(_stretch(pool.sd, pool.typical)).sum()


class ShiftedNormal(PooledNormal):
    """It has one more parameter: an offset, by which `Pooled` moves with other variables."""

    signature = PooledNormal.signature.replace("->", ",(o)->")


def _unit(sd: Tensor, information: Tensor) -> Tensor:
    return 1 / pt.sqrt(1 + information * (sd**2 / 2))


def _stretch(sd: Tensor, information: Tensor) -> Tensor:
    return pt.sqrt(1 + information * sd**2)
