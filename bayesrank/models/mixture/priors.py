"""The mixture's own random variables, and changes of variable that make them quick to sample."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import _support_point
from pymc.logprob.abstract import _logprob
from pymc.logprob.transforms import Transform
from pytensor.tensor.random.op import RandomVariable
from scipy import special

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.terms.variables.transforms import ShiftedNormal

_LEAST_MIRRORED = 1e-10


class Share(RandomVariable):
    """A Beta variable cut off at `most`. The last parameter serves only `Angular`."""

    name = "share"
    signature = "(),(),(),()->()"
    dtype = "float64"
    _print_name = ("Beta", r"\operatorname{Beta}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, *arguments: Any) -> np.ndarray:
        alpha, beta, most, _, size = arguments
        below = special.betainc(alpha, beta, most)
        return special.betaincinv(alpha, beta, below * rng.random(size))

    @classmethod
    def add(cls, name: str, alpha: float, beta: float, most: float, referees: float) -> Tensor:
        """Add the variable to the current model."""
        unit = shared(angle_unit(referees), f"{name}_unit")
        parameters = [*map(np.float64, (alpha, beta, most)), unit]
        return register(name, cls(), parameters, default_transform=Angular())


class MirroredShare(Share):
    """A `Share` below one half, or with equal chance its mirror image above. It is never drawn."""

    name = "mirrored_share"


@_logprob.register(Share)
def _share_logp(op: Share, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    (value,), (alpha, beta, most) = values, inputs[2:5]
    if isinstance(op, MirroredShare):
        # Near 1, the difference is lost in rounding, and the sampler diverges at its pole.
        value = pt.maximum(pt.minimum(value, 1 - value), _LEAST_MIRRORED)
    logp = pm.logp(pm.Beta.dist(alpha, beta), value) - pt.log(pt.betainc(alpha, beta, most))
    return pt.switch(value <= most, logp, -np.inf)


@_support_point.register(Share)
def _share_support_point(op: Share, variable: Tensor, *inputs: Tensor) -> Tensor:
    alpha, beta, most = inputs[2:5]
    return most * alpha / (alpha + beta)


class Angular(Transform):
    """Sample a share as the angle whose squared sine it is, in soft-ended steps of `unit`.

    A count tells equally much of that angle everywhere. In log-odds, the posterior of a class
    that may be empty has a long tail and then a wall, at which the sampler diverges.
    """

    name = "angular"

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        steps, span = pt.arcsin(pt.sqrt(value)) / inputs[-1], _span(inputs)
        return steps + pt.log1mexp(-steps) - pt.log1mexp(steps - span)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.sin(_angle(value, inputs)) ** 2

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        span = _span(inputs)
        ends = pt.log1mexp(-span) - pt.softplus(-value) - pt.softplus(value - span)
        return ends + pt.log(inputs[-1] * pt.sin(2 * _angle(value, inputs)))


def angle_unit(referees: float) -> float:
    """About the posterior SD of a share's angle."""
    return 1 / np.sqrt(referees + 10)


def _span(inputs: tuple[Tensor, ...]) -> Tensor:
    *_, most, unit = inputs
    return pt.arcsin(pt.sqrt(most)) / unit


def _angle(value: Tensor, inputs: tuple[Tensor, ...]) -> Tensor:
    return inputs[-1] * (pt.softplus(value) - pt.softplus(value - _span(inputs)))


class StartedNormal(ShiftedNormal):
    """A `ShiftedNormal` whose last parameter is where PyMC's samplers start."""

    name = "started_normal"
    signature = ShiftedNormal.signature.replace("->", ",(n)->")


@_support_point.register(StartedNormal)
def _started_support_point(op: StartedNormal, variable: Tensor, *inputs: Tensor) -> Tensor:
    return inputs[-1]
