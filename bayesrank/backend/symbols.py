"""Calling a compiled kernel from a model's code through a named symbol."""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from bayesrank.backend.digest import digest


def call_by_symbol(kernel: Any, signature: tuple[Any, ...]) -> Any:
    """An intrinsic that calls the kernel on a tuple of arguments.

    An ordinary call links the kernel into every enclosing function, and optimises it again there.
    With a symbol, a first Bradley-Terry posterior takes 30 s of CPU time in place of 42 s.
    """
    symbol = f"bayesrank_{digest(kernel, signature)[:32]}"
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    binding.add_symbol(
        symbol, compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)
    )
    returned = compiled.signature.return_type

    def generate(context: Any, builder: ir.IRBuilder, _: Any, packed: list[ir.Value]) -> ir.Value:
        convention = context.call_conv
        function_type = convention.get_function_type(returned, signature)
        function = cgutils.get_or_insert_function(builder.module, function_type, symbol)
        arguments = cgutils.unpack_tuple(builder, packed[0])
        status, result = convention.call_function(builder, function, returned, signature, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return intrinsic(lambda _, arguments: (returned(arguments), generate))
