"""The Ops under JAX: a callback into the same kernel, with the Op's own gradient."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import jax
import numpy as np
from pytensor.graph import Apply, FunctionGraph

from bayesrank.backend.op import KernelOp


def register(dispatch: ModuleType) -> None:
    """Teach PyTensor's JAX backend every `KernelOp`."""
    funcify = dispatch.jax_funcify

    @funcify.register(KernelOp)
    def _(op: KernelOp, node: Apply, **_: Any) -> Callable[..., Any]:
        return _differentiable(op, funcify)


def _differentiable(op: KernelOp, funcify: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arrays: Any) -> tuple[np.ndarray, ...]:
        typed = zip(arrays, op.itypes, strict=True)
        return op.run(*(np.asarray(array, kind.dtype) for array, kind in typed))

    @jax.custom_vjp
    def call(*inputs: Any) -> Any:
        shapes = zip(op.output_shapes(*map(np.shape, inputs)), op.otypes, strict=True)
        results = tuple(jax.ShapeDtypeStruct(shape, kind.dtype) for shape, kind in shapes)
        return jax.pure_callback(run, results, *inputs, vmap_method="sequential")

    def forward(*inputs: Any) -> Any:
        outputs = call(*inputs)
        return outputs, (inputs, outputs)

    def backward(saved: Any, cotangents: Any) -> tuple[Any, ...]:
        inputs, outputs = [kind() for kind in op.itypes], [kind() for kind in op.otypes]
        cotangent = op.otypes[0]()
        graph = FunctionGraph(
            [*inputs, *outputs, cotangent], op.gradients(inputs, outputs, cotangent)
        )
        known = funcify(graph)(*saved[0], *saved[1], cotangents[0])
        return (*known, *[None] * (len(inputs) - len(known)))

    call.defvjp(forward, backward)
    return call if len(op.otypes) > 1 else lambda *inputs: call(*inputs)[0]
