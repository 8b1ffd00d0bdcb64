"""One single-precision number for each contest of a batch, as a value in vector registers.

`Singles` take `+ - * /` with each other and with plain numbers. They are kept in float32 arrays
of shape `(rows, columns, BATCH)`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

from bayesrank.backend.kernel import inlined

BATCH = 16

type Singles = Any

_VECTOR, _BITS = ir.VectorType(ir.FloatType(), BATCH), ir.VectorType(ir.IntType(32), BATCH)
_ROUNDING = 1.5 * 2.0**23 + 127  # adding it leaves a whole number's biased exponent in the low bits
_POWERS_OF_TWO = tuple(
    Chebyshev.interpolate(lambda x: 2**x, 4, (-0.5, 0.5)).convert(kind=Polynomial).coef.tolist()
)


class _SinglesType(types.Type):
    pass


_SINGLES = _SinglesType("Singles")


@register_model(_SinglesType)
class _SinglesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _on_vectors(build: Callable[..., Any]) -> Callable[..., Any]:
    """Generate code by `build(builder, *vectors)`, with any plain number put in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if kind != _SINGLES:
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, _BITS(None))
            vectors.append(value)
        return build(builder, *vectors)

    return generate


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    generate = _on_vectors(lambda code, a, b: getattr(code, instruction)(a, b, flags=["contract"]))
    type_callable(symbol)(lambda _: lambda a, b: _SINGLES if _SINGLES in (a, b) else None)
    for pair in (_SINGLES, _SINGLES), (_SINGLES, types.Number), (types.Number, _SINGLES):
        lower_builtin(symbol, *pair)(generate)


for _name in "add", "sub", "mul", "truediv":
    _define(getattr(operator, _name), f"f{_name[-3:]}")
    _define(getattr(operator, f"i{_name}"), f"f{_name[-3:]}")


def _cell(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    at = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [at])


@intrinsic
def get(_: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column]`."""
    return _SINGLES(table, types.intp, types.intp), lambda context, code, _, values: code.load(
        _cell(context, code, table, *values), align=4
    )


@intrinsic
def put(_: Any, table: Any, row: Any, column: Any, singles: Any) -> Any:
    """Set `table[row, column]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _cell(context, builder, table, *values[:3]), align=4)

    return types.void(table, types.intp, types.intp, _SINGLES), generate


@intrinsic
def same(_: Any, number: Any) -> Any:
    """One number for every contest."""
    return _SINGLES(number), _on_vectors(lambda _, vector: vector)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`."""
    return _SINGLES(a, b, then, otherwise), _on_vectors(
        lambda code, a, b, *choices: code.select(code.fcmp_ordered("<", a, b), *choices)
    )


@intrinsic
def sqrt(_: Any, singles: Any) -> Any:
    def build(code: Any, vector: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{BATCH}f32"
        return code.call(cgutils.get_or_insert_function(code.module, kind, name), [vector])

    return _SINGLES(singles), _on_vectors(build)


@intrinsic
def _as_exponent(_: Any, singles: Any) -> Any:
    return _SINGLES(singles), _on_vectors(
        lambda code, x: code.bitcast(code.shl(code.bitcast(x, _BITS), _BITS([23] * BATCH)), _VECTOR)
    )


@inlined
def least(a: Singles, b: Singles) -> Singles:
    """The smaller; `b` if either is NaN."""
    return where_less(a, b, a, b)


@inlined
def greatest(a: Singles, b: Singles) -> Singles:
    """The larger; `b` if either is NaN."""
    return where_less(b, a, a, b)


@inlined
def exp2(x: Singles) -> Singles:
    """2 to the x, to a relative 4e-6, for x between -126 and 127."""
    rounded = x + _ROUNDING
    c, rest = _POWERS_OF_TWO, x - (rounded - _ROUNDING)
    series = (((c[4] * rest + c[3]) * rest + c[2]) * rest + c[1]) * rest + c[0]
    return series * _as_exponent(rounded)
