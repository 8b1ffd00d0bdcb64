"""The two operations on `Lanes` that only the mixture needs."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bayesrank.backend.kernel import inlined
from bayesrank.backend.simd import WIDTH, Lanes

_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ATANH_SERIES = tuple(2 / power for power in range(1, 18, 2))


@intrinsic
def highest(_: Any, lanes: Any) -> Any:
    """The greatest of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (best,), positions = values, ir.VectorType(ir.IntType(32), WIDTH)
        for apart in 4, 2, 1:
            other = builder.shuffle_vector(best, best, positions([n ^ apart for n in range(WIDTH)]))
            best = builder.select(builder.fcmp_ordered(">", best, other), best, other)
        return builder.extract_element(best, ir.IntType(32)(0))

    return types.float64(lanes), generate


@intrinsic
def _split(_: Any, lanes: Any) -> Any:
    """m and k, where each lane is m · 2**k and m is within a factor of √2 of 1."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, integers = values[0].type, ir.VectorType(ir.IntType(64), WIDTH)
        bits, shift = builder.bitcast(values[0], integers), integers([52] * WIDTH)
        doublings = builder.ashr(builder.sub(bits, integers([_SQRT_HALF_BITS] * WIDTH)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(doublings, shift)), floats)
        short = builder.trunc(doublings, ir.VectorType(ir.IntType(32), WIDTH))
        pair = mantissa, builder.sitofp(short, floats)
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(lanes, 2)(lanes), generate


@inlined
def lanes_log(x: Lanes) -> Lanes:
    """Of positive, finite, normal numbers, to 1e-14: k log 2 + 2 atanh((m - 1) / (m + 1))."""
    mantissa, doublings = _split(x)
    c, ratio = _ATANH_SERIES, (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    fourth = square * square
    even = (((c[8] * fourth + c[6]) * fourth + c[4]) * fourth + c[2]) * fourth + c[0]
    odd = ((c[7] * fourth + c[5]) * fourth + c[3]) * fourth + c[1]
    return doublings * math.log(2) + ratio * (odd * square + even)
