"""The Ops for the Plackett-Luce likelihood."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp, Tensor
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.kernels.total import total_logp
from bayesrank.terms.variables.linear_ops import RowGradient


class PlackettLuceLogp(KernelOp):
    """`(scores, log_draw, *Contests.arrays)` to the log-probability per contest, and its slopes."""

    kernel = plackett_luce
    itypes = (
        pt.dvector,
        pt.dscalar,
        pt.ivector,
        pt.ivector,
        pt.lvector,
        pt.vector(dtype="bool").type,
        pt.lvector,
    )
    otypes = (pt.dvector, pt.dvector, pt.dvector)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        sides, contests = shapes[2], shapes[-1]
        return [contests, sides, contests]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        scores, _, row, _, starts, *_ = inputs
        _, slope, draw_slope = outputs
        return [
            RowGradient()(cotangent, slope, scores, row, starts),
            (cotangent * draw_slope).sum(),
        ]


class TotalLogp(KernelOp):
    """`(coefficients, log_draw, log_factors, *Tiling)` to the log-likelihood, and its slopes."""

    kernel = total_logp
    itypes = (
        *(pt.dvector, pt.dscalar, pt.dvector, pt.lmatrix, pt.dmatrix),
        pt.vector(dtype="uint8").type,
        *[pt.matrix(dtype="uint32").type] * 3,
        *(pt.dvector, pt.lvector, pt.dmatrix),
    )
    otypes = (pt.dscalar, pt.dvector, pt.dscalar, pt.dvector)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(), *shapes[:3]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [cotangent * slope for slope in outputs[1:]]
