"""Kernels that only read and fill their callers' arrays, and so need not count references.

Numba counts them with atomic instructions, which cost more than the arithmetic of a short grid.
"""

from collections.abc import Callable
from typing import Any

from bayesrank.kernels import compiling


def kernel(function: Callable[..., Any]) -> Any:
    """As `compiling.kernel`, for a function that neither makes nor returns an array."""
    return _uncounted(compiling.kernel(function))


def inlined(function: Callable[..., Any]) -> Any:
    """As `compiling.inlined`, for a function that neither makes nor returns an array."""
    return _uncounted(compiling.inlined(function))


def _uncounted(compiled: Any) -> Any:
    compiled.targetoptions["_nrt"] = False
    return compiled
