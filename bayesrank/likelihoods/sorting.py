"""The Op that puts each contest's sides in order."""

from typing import Any

import pytensor.tensor as pt

from bayesrank.backend.op import KernelOp
from bayesrank.numerics.segments import sort_segments


class SortSides(KernelOp):
    """`(rank, starts)` to the order that sorts each contest, and the places in that order."""

    kernel = sort_segments
    itypes = (pt.dvector, pt.lvector)
    otypes = (pt.lvector, pt.ivector)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[0], shapes[0]]
