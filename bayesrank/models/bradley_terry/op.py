"""The Op for the Plackett-Luce likelihood."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp, Tensor
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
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
