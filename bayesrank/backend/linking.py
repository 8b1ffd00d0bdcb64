"""Compiled code that runs the same instructions when it is new as when it comes from the cache.

Numba copies a function's callees into it and optimises them again, which may reorder their sums.
It leaves the copies weak, so new code calls the originals, and cached code the copies. The last
digits then differ, and a seed would give other draws on a machine's first fit than on later ones.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class SelfContained(Compiler):
    """Numba's usual pipeline, for a function that calls only its own copies."""

    def define_pipelines(self) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), "self-contained")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Library(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                # Not "internal": the loader would lend it, by name, to code that calls otherwise.
                function.linkage = "private"
        super()._optimize_final_module()
