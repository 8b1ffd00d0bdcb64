"""Several numbers as one value, which Numba keeps in vector registers.

`Lanes` are eight float64, and `Singles` are sixteen float32. Each takes `+ - * /` with its own kind
and with plain numbers; LLVM splits them on a processor with narrower vectors. On loops of a few
dozen steps, the compiler's own vectorising spends most of its time on set-up and on reading back
what was just stored at another offset.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

from bayesrank.backend.kernel import inlined, kernel

WIDTH, SINGLES_WIDTH = 8, 16

type Lanes = Any
type Singles = Any

_CACHE_LINE = 64  # bytes
_FUSED = ("contract",)


class _Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{width} x {dtype}")


_LANES, _SINGLES = _Vector(types.float64, WIDTH), _Vector(types.float32, SINGLES_WIDTH)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.width))


def _vector_of(*kinds: Any) -> _Vector:
    """The vector among some operands; if they are all numbers, that of the first's precision."""
    vectors = {kind for kind in kinds if isinstance(kind, _Vector)}
    if len(vectors) > 1:
        raise TypingError("Lanes and Singles do not mix.")
    return vectors.pop() if vectors else _SINGLES if kinds[0] == types.float32 else _LANES


def _pick(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), first.type.count)(list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _spread(builder: Any, number: Any, width: int) -> Any:
    empty = ir.VectorType(number.type, width)(None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return _pick(builder, first, first, [0] * width)


def _lane_by_lane(build: Callable[..., Any]) -> Callable[..., Any]:
    """Generate code by `build(builder, *vectors)`, with any plain number put in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, vectors = signature.return_type, []
        for value, kind in zip(values, signature.args, strict=True):
            if kind != result:
                number = context.cast(builder, value, kind, result.dtype)
                value = _spread(builder, number, result.width)
            vectors.append(value)
        return build(builder, *vectors)

    return generate


def _operation(build: Callable[..., Any], *kinds: Any) -> Any:
    """What an intrinsic returns: its signature, and its code."""
    return _vector_of(*kinds)(*kinds), _lane_by_lane(build)


def _llvm(name: str) -> Callable[..., Any]:
    def build(builder: Any, x: Any) -> Any:
        full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
        kind = ir.FunctionType(x.type, [x.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [x])

    return build


def _add_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result(a: Any, b: Any) -> _Vector | None:
        return _vector_of(a, b) if isinstance(a, _Vector) or isinstance(b, _Vector) else None

    type_callable(symbol)(lambda _: result)
    generate = _lane_by_lane(lambda builder, *ab: getattr(builder, instruction)(*ab, flags=_FUSED))
    for pair in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(symbol, *pair)(generate)


for _name in "add", "sub", "mul", "truediv":
    for _prefix in "", "i":
        _add_operator(getattr(operator, _prefix + _name), f"f{_name[-3:]}")


@kernel
def aligned(count: int, dtype: Any) -> np.ndarray:
    """An empty array that starts a cache line, so that no vector of it lies across two."""
    cells = np.empty(count + _CACHE_LINE, dtype)
    first = -np.int64(cells.ctypes.data) % _CACHE_LINE // cells.itemsize
    return cells[first : first + count]


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    pointer = context.get_value_type(_vector_of(kind.dtype)).as_pointer()
    if kind.ndim == 2:
        cell = cgutils.get_item_pointer(context, builder, kind, array, (row, column))
        return builder.bitcast(cell, pointer)
    at = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.gep(builder.bitcast(array.data, pointer), [at])


@intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """The vector that starts at `table[row, column]`, in the table's precision.

    A table has two axes, or is contiguous with a third as long as the vector.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, table, *values)
        return builder.load(address, align=table.dtype.bitwidth // 8)

    return _vector_of(table.dtype)(table, types.intp, types.intp), generate


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, vector: Any) -> Any:
    """Set what `load` gives."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, table, *values[:-1])
        builder.store(values[-1], address, align=table.dtype.bitwidth // 8)

    return types.void(table, types.intp, types.intp, _vector_of(table.dtype)), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """One number in every lane: `Singles` of a float32, and `Lanes` of any other."""
    return _operation(lambda _, vector: vector, number)


@intrinsic
def magnitude(_: Any, x: Any) -> Any:
    """`abs`, lane by lane."""
    return _operation(_llvm("fabs"), x)


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    """The square root, lane by lane."""
    return _operation(_llvm("sqrt"), x)


def _select(builder: Any, x: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, limit), then, otherwise)


@intrinsic
def if_below(_: Any, x: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then if x < limit else otherwise`, lane by lane."""
    return _operation(_select, x, limit, then, otherwise)


@intrinsic
def least(_: Any, a: Any, b: Any) -> Any:
    """The smaller, lane by lane; `b` if either is NaN."""
    return _operation(lambda builder, a, b: _select(builder, a, b, a, b), a, b)


@intrinsic
def greatest(_: Any, a: Any, b: Any) -> Any:
    """The larger, lane by lane; `b` if either is NaN."""
    return _operation(lambda builder, a, b: _select(builder, b, a, a, b), a, b)


@intrinsic
def counting(_: Any) -> Any:
    """`Lanes` of 0, 1, 2 and so on."""
    return _LANES(), lambda *_: ir.VectorType(ir.DoubleType(), WIDTH)([*map(float, range(WIDTH))])


def _across_lanes(combine: Callable[..., Any]) -> Any:
    """What an intrinsic returns that reduces `Lanes` to a number by `combine(builder, a, b)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (found,) = values
        for apart in 4, 2, 1:
            partners = _pick(builder, found, found, (lane ^ apart for lane in range(WIDTH)))
            found = combine(builder, found, partners)
        return builder.extract_element(found, ir.IntType(32)(0))

    return types.float64(_LANES), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of `Lanes`."""
    return _across_lanes(lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))


@intrinsic
def highest(_: Any, lanes: Any) -> Any:
    """The greatest of `Lanes`."""
    return _across_lanes(lambda builder, a, b: _select(builder, b, a, a, b))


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
            terms.append(builder.fmul(shifted, _spread(builder, weight, WIDTH), flags=_FUSED))
            if len(terms) > 4:  # four short chains of additions run side by side
                terms.append(builder.fadd(terms.pop(0), terms.pop(), flags=_FUSED))
        while len(terms) > 1:
            terms.append(builder.fadd(terms.pop(0), terms.pop(0), flags=_FUSED))
        return terms[0]

    return _LANES(window, weights, types.intp, first, last), generate


@intrinsic
def _nearest_whole(_: Any, x: Any) -> Any:
    return _operation(_llvm("rint"), x)


@intrinsic
def _as_exponent(_: Any, x: Any) -> Any:
    """The power of two whose biased exponent is in the low bits of x."""

    def build(builder: Any, vector: Any) -> Any:
        integers = ir.VectorType(ir.IntType(x.dtype.bitwidth), x.width)
        shift = integers([np.finfo(x.dtype.name).nmant] * x.width)
        return builder.bitcast(builder.shl(builder.bitcast(vector, integers), shift), vector.type)

    return _operation(build, x)


def _exp2_series(degree: int) -> tuple[float, ...]:
    series = Chebyshev.interpolate(lambda x: 2**x, degree, (-0.5, 0.5))
    return tuple(series.convert(kind=Polynomial).coef.tolist())


_FINE_SERIES, _ROUGH_SERIES = _exp2_series(8), _exp2_series(4)
# Adding one leaves a whole number's biased exponent in the low bits. Each holds for one precision,
# so it is spread first, and the other kind of vector is refused.
_LANES_BIAS, _SINGLES_BIAS = 2.0**52 + 1023, np.float32(1.5 * 2.0**23 + 127)


@inlined
def exp(x: Lanes) -> Lanes:
    """e to the x, to a relative 1e-11, kept between 2**-1000 and 2**1000."""
    x = x * (1 / math.log(2))
    x = if_below(x, -1000.0, -1000.0, if_below(1000.0, x, 1000.0, x))
    whole = _nearest_whole(x)
    c, rest = _FINE_SERIES, x - whole
    square = rest * rest
    even = (((c[8] * square + c[6]) * square + c[4]) * square + c[2]) * square + c[0]
    odd = ((c[7] * square + c[5]) * square + c[3]) * square + c[1]
    return (odd * rest + even) * _as_exponent(whole + spread(_LANES_BIAS))


@inlined
def exp2(x: Singles) -> Singles:
    """2 to the x, to a relative 4e-6, for x between -126 and 127."""
    rounded = x + spread(_SINGLES_BIAS)
    c, rest = _ROUGH_SERIES, x - (rounded - _SINGLES_BIAS)
    series = (((c[4] * rest + c[3]) * rest + c[2]) * rest + c[1]) * rest + c[0]
    return series * _as_exponent(rounded)


_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ATANH_SERIES = tuple(2 / power for power in range(1, 18, 2))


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
def log(x: Lanes) -> Lanes:
    """Of positive, finite, normal numbers, to 1e-14: k log 2 + 2 atanh((m - 1) / (m + 1))."""
    mantissa, doublings = _split(x)
    c, ratio = _ATANH_SERIES, (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    fourth = square * square
    even = (((c[8] * fourth + c[6]) * fourth + c[4]) * fourth + c[2]) * fourth + c[0]
    odd = ((c[7] * fourth + c[5]) * fourth + c[3]) * fourth + c[1]
    return doublings * math.log(2) + ratio * (odd * square + even)
