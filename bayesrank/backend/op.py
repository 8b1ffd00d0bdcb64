"""The base of every Op: one Numba kernel, which serves the Python, Numba and JAX backends."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numba
import numpy as np
import pytensor.tensor as pt
import wrapt
from pytensor.gradient import DisconnectedType, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from bayesrank.backend.digest import digest

type Tensor = Any
"""A PyTensor variable, or anything that converts to one."""


def shared(values: np.ndarray | float, name: str) -> Tensor:
    """Hold data in a graph, such that one compilation serves data of any size."""
    return pt.sharedvar.tensor_constructor(np.asarray(values), name=name, borrow=True)


class KernelOp(Op):
    """An Op that runs `kernel`, with the types in `itypes` and `otypes`.

    The kernel takes a scalar input as a number, and returns new arrays, in a tuple if several.
    A subclass gives `output_shapes` and, to be differentiable, `gradients`.
    """

    __props__ = ()
    kernel: ClassVar[Any]
    itypes: ClassVar[Sequence[Any]]
    otypes: ClassVar[Sequence[Any]]

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        """The outputs' shapes, from the inputs' shapes alone."""
        raise NotImplementedError

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        """The gradients in the leading inputs, given the first output's cotangent."""
        return []

    def make_node(self, *inputs: Tensor) -> Apply:
        typed = zip(map(pt.as_tensor_variable, inputs), self.itypes, strict=True)
        cast = [kind.filter_variable(value.astype(kind.dtype)) for value, kind in typed]
        return Apply(self, cast, [kind() for kind in self.otypes])

    def run(self, *arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        """Call the kernel from Python."""
        outputs = type(self).kernel(
            *(
                np.require(array, requirements=["C", "W"]) if array.ndim else array[()]
                for array in arrays
            )
        )
        return tuple(map(np.asarray, outputs if len(self.otypes) > 1 else [outputs]))

    def perform(self, node: Apply, inputs: list[Any], storage: list[list[Any]]) -> None:
        for cell, output in zip(storage, self.run(*map(np.asarray, inputs)), strict=True):
            cell[0] = output

    def infer_shape(self, node: Apply, shapes: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        return self.output_shapes(*shapes)

    def pullback(self, inputs: list[Tensor], outputs: list[Tensor], cotangents: list) -> list:
        known = []
        if all(isinstance(other.type, DisconnectedType) for other in cotangents[1:]):
            known = self.gradients(inputs, outputs, cotangents[0])
        rest = list(enumerate(inputs))[len(known) :]
        return known + [grad_not_implemented(self, position, value) for position, value in rest]


@register_funcify_and_cache_key(KernelOp)
def _funcify(op: KernelOp, node: Apply, **_: Any) -> tuple[Callable[..., Any], str]:
    kernel = type(op).kernel
    signature = tuple(
        numba.types.Array(dtype, kind.ndim, "C") if kind.ndim else dtype
        for kind in op.itypes
        for dtype in [numba.from_dtype(np.dtype(kind.dtype))]
    )
    names = [f"x{position}" for position in range(len(op.itypes))]
    arguments = "".join(
        f"np.ascontiguousarray({name}), " if kind.ndim else f"{name}.item(), "
        for name, kind in zip(names, op.itypes, strict=True)
    )
    results = ["out"] if len(op.otypes) == 1 else [f"out[{n}]" for n in range(len(op.otypes))]
    returned = ", ".join(
        result if kind.ndim else f"np.asarray({result})"
        for result, kind in zip(results, op.otypes, strict=True)
    )
    try:
        from bayesrank.backend.symbols import call_by_symbol

        call, arguments = call_by_symbol(kernel, signature), f"({arguments})"
    except (ImportError, AttributeError):
        call = kernel
    source = f"def run({', '.join(names)}):\n    out = call({arguments})\n    return {returned}"
    scope = {"np": np, "call": call, "__name__": __name__}
    exec(source, scope)
    return numba_njit(scope["run"]), digest(source, kernel, signature)


# JAX is optional and slow to import, so the Ops register with it only once PyTensor turns to it.
wrapt.register_post_import_hook("bayesrank.backend.jax_ops:register", "pytensor.link.jax.dispatch")
