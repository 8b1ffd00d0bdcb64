"""The Op for the mixture of referees."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp, Tensor
from bayesrank.models.mixture.kernels.mixture import mixture, mixture_gradient

_PARAMETERS = (pt.dmatrix, pt.dvector, pt.dvector, pt.dscalar, pt.dscalar, pt.dscalar)
_FIXED = (pt.dmatrix, pt.dmatrix, pt.dmatrix, pt.ivector, pt.lvector)
_CONTESTS = (pt.ivector, pt.ivector, pt.ivector, pt.lvector, pt.TensorType("bool", (None,)))


class MixtureLogp(KernelOp):
    """The `mixture` kernel: the log-probability per referee, and the parts of its gradient."""

    kernel = mixture
    itypes = (*_PARAMETERS, *_FIXED, *_CONTESTS, pt.dvector)
    otypes = (pt.dvector, *[pt.dmatrix] * 5)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        (kinds,), (camps,), (_, referees), (sides,) = (shapes[at] for at in (1, 2, 7, 12))
        by_referee = [(rows, referees) for rows in (kinds, camps, camps, 3)]
        return [(referees,), *by_referee, (camps, sides)]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        referee, row, _, starts = inputs[11:15]
        _, kinds, tastes, _, scalars, by_score = outputs
        parts = kinds, tastes, scalars, by_score
        return MixtureGradient()(cotangent, *parts, *inputs[:3], referee, row, starts)


class MixtureGradient(KernelOp):
    kernel = mixture_gradient
    itypes = (pt.dvector, *[pt.dmatrix] * 4, *_PARAMETERS[:3], pt.ivector, pt.ivector, pt.lvector)
    otypes = _PARAMETERS

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [*shapes[5:8], (), (), ()]
