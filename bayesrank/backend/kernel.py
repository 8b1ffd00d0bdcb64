"""How every kernel is compiled and cached."""

import hashlib
import re
import sys
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Enough for sums to vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}

# Numba numbers functions from 1 in each process, so code cached by two could share a name and
# crash a third. PyTensor guards against that in the same way, but point fits do not load it.
FunctionIdentity._unique_ids = iter(lambda: uuid.uuid4().int, None)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL, and keep the result on disk."""
    return _compile(function, fastmath=_FAST_MATH)


def borrowing(function: Callable[..., Any]) -> Any:
    """A kernel that neither makes nor returns an array, and so need not count references.

    Numba counts them with atomic instructions, which can cost more than a short loop's arithmetic.
    """
    return _compile(function, fastmath=_FAST_MATH, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a borrowing step into its callers' loops, with arithmetic in the order written."""
    return _compile(function, fastmath={"contract"}, forceinline=True, _nrt=False)


@cache
def source_digest(module_name: str) -> str:
    """Hash a module's source, and that of each kernel module that it draws on."""
    module = sys.modules[module_name]
    origins = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    used = sorted(str(name) for name in origins - {module_name} if _holds_kernels(name))
    source = Path(str(module.__file__)).read_bytes()
    return hashlib.sha256(source + "".join(map(source_digest, used)).encode()).hexdigest()


def _holds_kernels(module_name: object) -> bool:
    return bool(re.match(r"bayesrank\.(backend\.|numerics\.|.*\.kernels\.)", str(module_name)))


class _SourceKeyedCache(FunctionCache):
    """Numba's own key misses an edit to a callee in another file."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), source_digest(self._py_func.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load with Numba's runtime alone; Numba would first import all that compiling needs."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _SourceKeyedCache(function)
    return compiled
