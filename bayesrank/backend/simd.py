"""Eight neighbouring nodes of a grid as one value, which Numba keeps in vector registers.

A contest's grid is a few dozen nodes. On loops that short, the compiler's own vectorising spends
most of its time on set-up and on reading back what was just stored at another offset. `Lanes` take
`+ - * /` with each other and with floats; LLVM splits them on a processor with narrower vectors.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

from bayesrank.backend.kernel import inlined

WIDTH = 8

type Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_FUSED = ("contract",)
_POWERS_OF_TWO = tuple(
    Chebyshev.interpolate(lambda x: 2**x, 8, (-0.5, 0.5)).convert(kind=Polynomial).coef.tolist()
)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    mask = ir.VectorType(ir.IntType(32), WIDTH)(list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return _pick(builder, first, first, [0] * WIDTH)


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, values)


def _add_operator(symbol: Callable[..., Any], instruction: str) -> None:
    operands = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, v) for v in values), flags=_FUSED)

    type_callable(symbol)(lambda _: lambda a, b: _LANES if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(symbol, *pair)(generate)


for _name in "add", "sub", "mul", "truediv":
    for _prefix in "", "i":
        _add_operator(getattr(operator, _prefix + _name), f"f{_name[-3:]}")


def _address(context: Any, builder: Any, kind: Any, table: Any, *index: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    cell = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(cell, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column:column + WIDTH]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, table, *values), align=8)

    return _LANES(table, types.intp, types.intp), generate


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Set `table[row, column:column + WIDTH]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[-1], _address(context, builder, table, *values[:-1]), align=8)

    return types.void(table, types.intp, types.intp, _LANES), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _LANES(types.float64), lambda _, builder, __, values: _spread(builder, *values)


@intrinsic
def counting(_: Any) -> Any:
    """0, 1, 2 and so on."""
    return _LANES(), lambda *_: _VECTOR([float(lane) for lane in range(WIDTH)])


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = values
        for apart in 4, 2, 1:
            partners = _pick(builder, sums, sums, (lane ^ apart for lane in range(WIDTH)))
            sums = builder.fadd(sums, partners, flags=_FUSED)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_LANES), generate


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    """`abs`, lane by lane."""
    return _LANES(_LANES), lambda _, builder, __, values: _call(builder, "fabs", *values)


@intrinsic
def if_below(_: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then if lanes < limit else otherwise`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, bound, *choices = (_spread(builder, each) for each in values)
        return builder.select(builder.fcmp_ordered("<", value, bound), *choices)

    return _LANES(lanes, limit, then, otherwise), generate


@intrinsic(prefer_literal=True)
def filtered(_: Any, window: Any, weights: Any, row: Any, first: Any, last: Any) -> Any:
    """Lane j gets `Σ weights[row, t] * x[j + first ± t]`, as `first ± t` runs on to `last`.

    `x` is a tuple of `Lanes`, end to end. `first` and `last` are constants.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blocks = cgutils.unpack_tuple(builder, values[0])
        array = context.make_array(weights)(context, builder, values[1])
        step = 1 if first.literal_value < last.literal_value else -1
        terms: list[Any] = []
        for tap, offset in enumerate(range(first.literal_value, last.literal_value + step, step)):
            block, lane = divmod(offset, WIDTH)
            pair = blocks[block], blocks[block + (lane > 0)]
            index = values[2], context.get_constant(types.intp, tap)
            weight = builder.load(cgutils.get_item_pointer(context, builder, weights, array, index))
            shifted = _pick(builder, *pair, range(lane, lane + WIDTH))
            terms.append(builder.fmul(shifted, _spread(builder, weight), flags=_FUSED))
            if len(terms) > 4:  # four short chains of additions run side by side
                terms.append(builder.fadd(terms.pop(0), terms.pop(), flags=_FUSED))
        while len(terms) > 1:
            terms.append(builder.fadd(terms.pop(0), terms.pop(0), flags=_FUSED))
        return terms[0]

    return _LANES(window, weights, types.intp, first, last), generate


@intrinsic
def _whole_power_of_two(_: Any, lanes: Any) -> Any:
    """The nearest whole numbers, and 2 to the power of each."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole, integers = _call(builder, "rint", *values), ir.VectorType(ir.IntType(64), WIDTH)
        # Adding 2**52 leaves the biased exponent in the low bits.
        biased = builder.fadd(whole, _VECTOR([2.0**52 + 1023] * WIDTH), flags=_FUSED)
        bits = builder.shl(builder.bitcast(biased, integers), integers([52] * WIDTH))
        pair = whole, builder.bitcast(bits, _VECTOR)
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(_LANES, 2)(_LANES), generate


@inlined
def exp(x: Lanes) -> Lanes:
    """e to the x, to a relative 1e-11, kept between 2**-1000 and 2**1000."""
    x = x * (1 / math.log(2))
    x = if_below(x, -1000.0, -1000.0, if_below(1000.0, x, 1000.0, x))
    whole, power = _whole_power_of_two(x)
    c, rest = _POWERS_OF_TWO, x - whole
    square = rest * rest
    even = (((c[8] * square + c[6]) * square + c[4]) * square + c[2]) * square + c[0]
    odd = ((c[7] * square + c[5]) * square + c[3]) * square + c[1]
    return (odd * rest + even) * power
