"""How every kernel is compiled and cached."""

from collections.abc import Callable
from typing import Any

import numba

from bayesrank.backend.digest import digest

# Enough for sums to vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL, and keep the result on disk."""
    return _compile(function, fastmath=_FAST_MATH)


def borrowing(function: Callable[..., Any]) -> Any:
    """A kernel that neither makes nor returns an array, and so need not count references.

    Numba counts them with atomic instructions, which can cost more than a short loop's arithmetic.
    A Bradley-Terry `mle` of 200,000 entries takes 0.18 s of CPU time, and 0.22 s with counting.
    """
    return _compile(function, fastmath=_FAST_MATH, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a borrowing step into its callers' loops, with arithmetic in the order written."""
    return _compile(function, fastmath={"contract"}, forceinline=True, _nrt=False)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        from bayesrank.backend.cache import attach

        attach(compiled := numba.njit(**options)(function))
    except (ImportError, AttributeError):
        return _compile_publicly(function, options)
    return compiled


def _compile_publicly(function: Any, options: dict[str, Any]) -> Any:
    """Use Numba's own cache, which follows the function's file; its name follows the imports."""
    options.pop("_nrt", None)
    imported = [value for name, value in function.__globals__.items() if not name.startswith("__")]
    function.__qualname__ += f"_{digest(numba.njit(function), imported)[:16]}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written
        return numba.njit(**options)(function)
