"""A PyMC model compiled for nutpie, once for each structure of model.

nutpie's own compiler fixes the number of parameters, so each new data set would cost seconds.
Here every size and every array of data reaches the compiled code through a table of addresses,
and the code is kept in memory and on disk. A small Bradley-Terry posterior takes 5 to 7 s of CPU
time in a new process and 0.7 s after that; through nutpie's compiler it takes 44 s.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer
from pytensor.compile import SharedVariable, get_mode
from pytensor.compile.aliasing import add_supervisor_to_fgraph
from pytensor.compile.io import In
from pytensor.graph import (
    Constant,
    FunctionGraph,
    Variable,
    ancestors,
    clone_replace,
    rewrite_graph,
)
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_and_cache_key

from bayesrank.backend.allocator import keep_scratch_memory
from bayesrank.backend.digest import digest
from bayesrank.backend.kernel import kernel
from bayesrank.backend.shapes import recorded, shape_of, unconstrained_shape
from bayesrank.backend.threads import pytensor_in_use

_HUGE_BYTES = 4_000_000  # of data; only then is the process's allocator changed
_TABLE_WIDTH = 5  # an address or an offset, and up to four lengths
_POINTER = numba.types.CPointer(numba.float64)
_LOGP = numba.int64(numba.uint64, _POINTER, _POINTER, _POINTER, numba.types.voidptr)
_EXPAND = numba.int64(numba.uint64, numba.uint64, _POINTER, _POINTER, numba.types.voidptr)

_TEMPLATE = """
def call({parameters}, table_address):
    table = carray(table_address, ({n_inputs}, {width}), np.int64)
    point, out = carray(point_address, n_point), carray(out_address, {n_out})
    inputs = ({arguments},)
    try:
        {results}, = function(*inputs)
    except Exception:
        return 1
    filled = 0
    {copies}
    {ending}
"""
_LOGP_PARTS = {
    "parameters": "n_point, point_address, out_address, logp_address",
    "n_out": "n_point",
    "ending": "logp_address[0] = y0.item()\n    return 0 if all_finite(y0.item(), out) else 3",
}
_EXPAND_PARTS = {
    "parameters": "n_point, n_out, point_address, out_address",
    "n_out": "n_out",
    "ending": "return 0",
}


@dataclass(frozen=True)
class _Code:
    logp: Any
    expand: Any
    data: tuple[int, ...]
    """Where the data that the code reads stand in the model's list of variables."""


_compiled: dict[Hashable, _Code] = {}


def compile_model(model: pm.Model, start: Callable[[int], np.ndarray]) -> CompiledPyMCModel:
    """Bind a model's data to compiled code, whose one output joins the recorded variables."""
    with pytensor_in_use():
        variables, structure = _structure(model)
        if structure not in _compiled:
            _compiled[structure] = _compile(model, variables)
    code = _compiled[structure]

    shapes = [unconstrained_shape(model, variable) for variable in model.free_RVs]
    offsets = np.cumsum([0, *map(math.prod, shapes)])
    data = [np.asarray(variables[at].get_value(borrow=True), order="C") for at in code.data]
    if sum(array.nbytes for array in data) > _HUGE_BYTES:
        keep_scratch_memory()
    rows = [(offset, *shape) for offset, shape in zip(offsets, shapes, strict=False)]
    rows += [(array.ctypes.data, *array.shape) for array in data]
    table = np.array([(*row, *[0] * (_TABLE_WIDTH - len(row))) for row in rows], np.int64)
    n_recorded = sum(math.prod(shape_of(model, variable)) for variable in recorded(model))
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=code.logp,
        compiled_expand_func=code.expand,
        initial_point_func=start,
        shared_data=dict(enumerate(data)),  # keeps the addresses in the table alive
        shared_var_keys={},
        user_data=table,
        n_expanded=n_recorded,
        shape_info=(["draw"], [slice(0, n_recorded)], [(n_recorded,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=int(offsets[-1]),
        _shapes={"draw": (n_recorded,)},
        _coords={},
    )


def _structure(model: pm.Model) -> tuple[list[Variable], Hashable]:
    """List a model's variables, and describe all that decides its code, which data do not."""
    roots = [*recorded(model), *model.observed_RVs, *model.potentials]
    roots += [model.rvs_to_values[variable] for variable in model.observed_RVs]
    transformed = [model.rvs_to_transforms[variable] is not None for variable in model.free_RVs]
    for variable in compress(model.free_RVs, transformed):  # their graphs hold their parameters
        transform, inputs = model.rvs_to_transforms[variable], (variable, *variable.owner.inputs)
        roots += [transform.backward(*inputs), pt.as_tensor(transform.log_jac_det(*inputs))]
    variables = list(ancestors(roots))
    position = {variable: at for at, variable in enumerate(variables)}

    def describe(variable: Variable) -> Any:
        if (node := variable.owner) is not None:
            op = node.op if hasattr(node.op, "__props__") else type(node.op)
            return op, variable.index, tuple(position[value] for value in node.inputs)
        return variable.signature() if isinstance(variable, Constant) else variable.type

    roles = len(model.free_RVs), len(model.deterministics), len(model.observed_RVs)
    kinds = tuple(transformed), tuple(position[root] for root in roots)
    return variables, (roles, kinds, tuple(map(describe, variables)))


def _compile(model: pm.Model, variables: list[Variable]) -> _Code:
    logp = rewrite_graph(model.logp(), include=["canonicalize", "stabilize"])
    gradients = pt.grad(logp, model.value_vars, disconnected_inputs="ignore")
    values = model.replace_rvs_by_values(recorded(model))
    needed = set(ancestors([logp, *values]))
    at = tuple(n for n, v in enumerate(variables) if isinstance(v, SharedVariable) and v in needed)
    point, data = model.value_vars, [variables[n] for n in at]
    return _Code(
        _c_function(point, data, [logp, *gradients], 1, _LOGP, _LOGP_PARTS),
        _c_function(point, data, values, 0, _EXPAND, _EXPAND_PARTS),
        at,
    )


def _c_function(
    point: Sequence[Variable],
    data: Sequence[Variable],
    outputs: Sequence[Variable],
    first_copied: int,
    signature: Any,
    parts: dict[str, str],
) -> Any:
    function, key = _jit([*point, *data], outputs)
    arguments = [_view(n, value, n < len(point)) for n, value in enumerate([*point, *data])]
    source = _TEMPLATE.format(
        n_inputs=len(arguments),
        width=_TABLE_WIDTH,
        arguments=", ".join(arguments),
        results=", ".join(f"y{n}" for n in range(len(outputs))),
        copies="\n    ".join(
            f"filled = copy(y{n}, out, filled)" for n in range(first_copied, len(outputs))
        ),
        **parts,
    )
    scope = {"np": np, "carray": numba.carray, "pointer": address_as_void_pointer}
    scope |= {"function": function, "copy": _copy, "all_finite": _all_finite, "__name__": __name__}
    if key is not None:
        key = digest(key, source, _copy, _all_finite, pytensor.config.numba__fastmath)
    call = compile_numba_function_src(source, "call", scope, cache_key=key)
    return numba.cfunc(signature, cache=key is not None, error_model="numpy")(call)


def _view(position: int, value: Variable, in_point: bool) -> str:
    """The source of an array over an input's memory."""
    address = f"table[{position}, 0]"
    if in_point:
        address = f"np.int64(point.ctypes.data) + 8 * {address}"
    shape = "".join(f"table[{position}, {axis + 1}], " for axis in range(value.ndim))
    return f"carray(pointer({address}), ({shape}), np.{value.dtype.replace('bool', 'bool_')})"


def _jit(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> tuple[Any, str | None]:
    """Rewrite a graph as PyTensor would, and give its Numba function and cache key."""
    plain = [value.type() for value in inputs]
    graph = FunctionGraph(plain, clone_replace(outputs, dict(zip(inputs, plain, strict=True))))
    add_supervisor_to_fgraph(graph, [In(value) for value in graph.inputs])
    get_mode("NUMBA").including("local_check_parameter_to_ninf_switch").optimizer.rewrite(graph)
    # The caller is cached. PyTensor's own caching wrapper would have LLVM optimise it all again.
    return numba_funcify_and_cache_key(graph)


@kernel
def _copy(values: np.ndarray, out: np.ndarray, filled: int) -> int:
    flat, rest = np.asarray(values).ravel(), out[filled:]
    for at in range(len(flat)):
        rest[at] = flat[at]
    return filled + len(flat)


@kernel
def _all_finite(logp: float, gradient: np.ndarray) -> bool:
    for value in gradient:
        logp += value
    return math.isfinite(logp)
