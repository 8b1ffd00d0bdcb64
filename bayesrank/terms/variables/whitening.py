"""Effects sampled along rough axes of their posterior, so that correlated terms cost no speed."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import _support_point
from pymc.logprob.abstract import _logprob
from pymc.logprob.transforms import Transform
from pytensor.tensor.random.op import RandomVariable

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.terms.variables.linear_ops import Times

_LEAST_VARIANCE = 1e-12  # relative; rounding may leave less


def axes_of(sd: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """A root of a covariance in units of `sd`, which leaves uncorrelated terms as they are."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), _LEAST_VARIANCE))
    values, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
    root = np.sqrt(np.maximum(values, _LEAST_VARIANCE))
    return (sd * spread)[:, None] * ((vectors * root) @ vectors.T)


def whitened_normal(
    name: str, dim: str, sd: np.ndarray, axes: np.ndarray, shift: Tensor = None, unit: Tensor = 1.0
) -> Tensor:
    """Add independent zero-mean normals to the current model, sampled along `axes` from `shift`.

    `unit` multiplies the axes, and may depend on other variables.
    """
    held = {"sd": sd, "axes": axes, "volume": np.linalg.slogdet(axes)[1]}
    parameters = [shared(value, f"{name}_{part}") for part, value in held.items()]
    parameters += [pt.zeros(1) if shift is None else shift, pt.cast(unit, "float64")]
    return register(name, WhitenedNormal(), parameters, dims=(dim,), default_transform=Whitened())


class WhitenedNormal(RandomVariable):
    """Independent zero-mean normals. The parameters after the SDs serve only `Whitened`."""

    name = "whitened_normal"
    signature = "(n),(n,n),(),(m),()->(n)"
    dtype = "float64"
    _print_name = ("Normal", r"\operatorname{Normal}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, *arguments: Any) -> np.ndarray:
        sd, *_, size = arguments
        return rng.normal(0.0, sd, (*(size or ()), sd.shape[-1]))


@_logprob.register(WhitenedNormal)
def _whitened_logp(op: WhitenedNormal, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    return pm.logp(pm.Normal.dist(0.0, inputs[2]), values[0])


@_support_point.register(WhitenedNormal)
def _whitened_support_point(op: WhitenedNormal, variable: Tensor, *inputs: Tensor) -> Tensor:
    return pt.zeros_like(inputs[2])


class Whitened(Transform):
    """Sample the coordinates along a `WhitenedNormal`'s axes."""

    name = "whitened"

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, axes, _, shift, unit = inputs
        return pt.linalg.solve(axes, (value - shift) / unit, b_ndim=1)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, axes, _, shift, unit = inputs
        return unit * Times()(value, axes) + shift

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, log_volume, _, unit = inputs
        return log_volume + value.shape[-1] * pt.log(unit)
