"""The Op for the mixture of careful, random and reversed referees."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp, Tensor
from bayesrank.models.bradley_terry.op import PlackettLuceLogp
from bayesrank.models.mixture.kernels.mixture import mixture, mixture_gradient

_PARAMETERS = (pt.dmatrix, pt.dvector, pt.dvector, pt.dscalar, pt.dscalar)
_OUTPUTS = (pt.dvector, pt.dmatrix, pt.dmatrix, pt.dmatrix, pt.dmatrix)


class MixtureLogp(KernelOp):
    """`(scores, share, taste_share, sharpness_sd, log_draw, nodes, *Panel.arrays)` to the
    log-probability per referee, and the parts of its gradient."""

    kernel = mixture
    itypes = (
        *_PARAMETERS,
        pt.dmatrix,
        pt.ivector,
        pt.dvector,
        *PlackettLuceLogp.itypes[2:],
        pt.dvector,
    )
    otypes = _OUTPUTS

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        classes, tastes, referees, sides = (shapes[at][0] for at in (1, 2, 7, 8))
        by_referee = [(rows, referees) for rows in (classes, tastes, 2)]
        return [(referees,), *by_referee, (tastes, sides)]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        referee, _, row, _, starts, _, _, weight = inputs[6:]
        return MixtureGradient()(cotangent, *outputs[1:], *inputs[:3], referee, row, starts, weight)


class MixtureGradient(KernelOp):
    kernel = mixture_gradient
    itypes = (*_OUTPUTS, *_PARAMETERS[:3], pt.ivector, pt.ivector, pt.lvector, pt.dvector)
    otypes = _PARAMETERS

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [*shapes[5:8], (), ()]
