"""The Op for Thurstone's likelihood."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp, Tensor
from bayesrank.models.thurstone.kernels.thurstone import thurstone
from bayesrank.terms.variables.linear_ops import RowGradient


class ThurstoneLogp(KernelOp):
    """From the arguments of the `thurstone` kernel to each logp, and its slopes."""

    kernel = thurstone
    itypes = (
        pt.dvector,
        pt.dvector,
        pt.dscalar,
        pt.ivector,
        pt.ivector,
        pt.lvector,
        pt.vector(dtype="bool").type,
        pt.scalar(dtype="bool").type,
    )
    otypes = (pt.dvector, pt.dvector, pt.dvector, pt.dvector)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        sides, contests = shapes[3], shapes[6]
        return [contests, sides, sides, contests]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        means, variances, _, row, _, starts, *_ = inputs
        _, mean_slope, variance_slope, margin_slope = outputs
        return [
            RowGradient()(cotangent, mean_slope, means, row, starts),
            RowGradient()(cotangent, variance_slope, variances, row, starts),
            (cotangent * margin_slope).sum(),
        ]
