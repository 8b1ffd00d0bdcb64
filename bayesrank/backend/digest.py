"""A hash of all that decides a compiled function's arithmetic.

Numba's own cache key covers one source file, so it misses an edit to a callee or a constant in
another. This follows the names that a function uses, into any module.
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted

# Known by name: the cache's key holds the versions of those that make code.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy", "nutpie", "pytensor"}


def digest(*values: Any) -> str:
    """Hash values, and each function's bytecode with the functions and constants that it uses."""
    return hashlib.sha256("\0".join(_describe(values, {})).encode()).hexdigest()


def _describe(value: Any, seen: dict[int, int]) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, types.BaseTuple):  # its name leaves out the names of its fields
        yield from _describe((getattr(value, "instance_class", None), value.types), seen)
    elif isinstance(value, types.Type):  # the module of its class may give it operators
        yield from _describe((repr(value), type(value)), seen)
    elif isinstance(value, tuple | list):
        yield f"{len(value)}{getattr(value, '_fields', '')}"
        for part in value:
            yield from _describe(part, seen)
    elif isinstance(value, dict):
        yield from _describe(list(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield from sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        yield from _describe((value.co_names, value.co_varnames, value.co_consts), seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif callable(value) and hasattr(value, "__qualname__"):
        yield f"{value.__module__}.{value.__qualname__}"
        if id(value) in seen:
            yield str(seen[id(value)])
        elif not _is_library(value.__module__):
            seen[id(value)] = len(seen)
            yield from _describe(_parts(value), seen)
    else:
        yield repr(value)


def _parts(value: Any) -> Any:
    if is_jitted(value):
        return value.targetoptions, _body(value.py_func)
    if hasattr(value, "_fields"):
        return value._fields, getattr(value, "_field_defaults", None)
    # An intrinsic, an overload or a class: its module also registers what no name leads to.
    function = getattr(value, "__wrapped__", value)
    path = Path(getattr(sys.modules.get(value.__module__), "__file__", None) or "")
    source = path.read_bytes() if path.is_file() else None
    return source, _body(function) if isinstance(function, FunctionType) else None


def _body(function: FunctionType) -> Any:
    code = function.__code__
    constants = tuple(None if value is function.__doc__ else value for value in code.co_consts)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    names = dict.fromkeys(_names(code))
    used = cells + [function.__globals__[name] for name in names if name in function.__globals__]
    for value in used:  # grows, as `package.module.kernel` is followed
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            found = (vars(value)[name] for name in names if name in vars(value))
            used += [new for new in found if not any(new is old for old in used)]
    return code.replace(co_consts=constants), function.__defaults__, function.__kwdefaults__, used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_library(module: str | None) -> bool:
    return module != "__main__" and str(module).partition(".")[0] in _LIBRARIES
