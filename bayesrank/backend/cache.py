"""A disk cache of Numba's code that can be missing, unwritable, full or damaged.

Numba's own stops the program in each of those cases. It also writes its index before the code, so
that after a failed write the index points at old code. Here each entry is one file, which is named
by the hash of its key, carries a checksum, and appears whole or not at all.
"""

import contextlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from bayesrank.backend.digest import digest

_VERSIONS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__

# Numba numbers functions from 1 in each process, so code cached by two could share a name and
# crash a third. PyTensor guards against that in the same way, but point fits do not load it.
FunctionIdentity._unique_ids = iter(lambda: uuid.uuid4().int, None)


class Store:
    """A function's entries: read from any of some folders, and written to the first that can be."""

    def __init__(self, folders: Sequence[str | Path], name: str, stamp: Any = None) -> None:
        self.folders, self.name, self.stamp = folders, name, stamp

    def load(self, key: Any) -> Any:
        for path in self._paths(key):
            with contextlib.suppress(OSError):
                content = path.read_bytes()
                if content[:4] == _checksum(content[4:]) and content[4:]:
                    return pickle.loads(content[4:])
        return None

    def save(self, key: Any, entry: Any) -> None:
        content = dumps(entry)
        for path in self._paths(key):
            unfinished = path.with_name(f"{uuid.uuid4().hex}.tmp")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                unfinished.write_bytes(_checksum(content) + content)
                os.replace(unfinished, path)
                return
            except OSError:
                with contextlib.suppress(OSError):
                    unfinished.unlink()

    def flush(self) -> None:
        """Numba asks for this before it recompiles; an entry here is never out of date."""

    def _paths(self, key: Any) -> list[Path]:
        hashed = digest(self.name, self.stamp, key, _VERSIONS)
        return [Path(folder, f"{self.name[:60]}-{hashed[:32]}.nbc") for folder in self.folders]


class KernelCache(caching.NullCache):
    """A kernel's cache, whose key follows all that the kernel uses.

    It loads code with Numba's runtime alone; Numba would first import all that compiling needs.
    A process that makes one small point fit takes 1.2 s of CPU time, and 1.7 s on Numba's cache.
    """

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        entry = self._store().load(self._key(signature, context.codegen()))
        if entry is None:
            context.refresh()
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *entry)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals and not compiled.lifted:
            self._store().save(self._key(signature, compiled.codegen), compiled._reduce())

    def _key(self, signature: Any, codegen: Any) -> Any:
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
        return self.kernel, signature, codegen.magic_tuple(), settings

    def _store(self) -> Store:
        source = Path(self.kernel.py_func.__code__.co_filename)
        folders = [platformdirs.user_cache_path("bayesrank", appauthor=False)]
        if numba.config.CACHE_DIR:
            folders.insert(0, Path(numba.config.CACHE_DIR, "bayesrank"))
        elif source.is_file():
            folders.insert(0, source.parent / "__pycache__")
        return Store(folders, self.kernel.__name__.strip("<>"))


def attach(kernel: Any) -> None:
    """Give a jitted function the cache."""
    if not isinstance(kernel._cache, caching.NullCache):
        raise AttributeError("Numba keeps a function's cache elsewhere.")
    kernel._cache = KernelCache(kernel)


@contextlib.contextmanager
def for_new_functions(version: str) -> Iterator[None]:
    """Keep in a `Store` what is declared with `cache=True` meanwhile, as PyTensor's Ops are."""

    def store(cache_path: str, filename_base: str, source_stamp: Any) -> Store:
        return Store([cache_path], filename_base, (source_stamp, version))

    usual, caching.IndexDataCacheFile = caching.IndexDataCacheFile, store
    try:
        yield
    finally:
        caching.IndexDataCacheFile = usual


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
