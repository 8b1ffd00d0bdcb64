"""Files that are written whole or not at all."""

import contextlib
import io
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bayesrank.errors import StorageError

type PathLike = str | os.PathLike[str]

_unfinished: set[str] = set()
_changing = threading.Lock()


def write_whole(path: PathLike, write: Callable[[Path], object]) -> None:
    """Let `write` fill a file in a scratch folder, and then move that into place."""
    if not isinstance(path, str | os.PathLike):
        raise StorageError(f"path is a {type(path).__name__}; give a file's name.")
    target = real(os.path.expanduser(path))
    with explained("Cannot write", path):
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is read-only, or is not an ordinary file")
        with _scratch_in(target.parent) as folder:
            write(part := folder / target.name)
            with part.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, part)
            os.replace(part, target)


@contextlib.contextmanager
def failing_late(path: Path) -> Iterator[io.FileIO]:
    """Open a new file whose first failed write is raised only when the block ends.

    Told of a full disk, HDF5 can overlook it, or crash the process.
    """
    with _Patient(path, "w+") as stream:
        try:
            yield stream
        finally:
            if stream.failure is not None:
                raise stream.failure


def discard_unfinished() -> None:
    """Remove what is half written, and let nothing new begin. The process is about to end."""
    _changing.acquire()
    for folder in _unfinished:
        # Renamed first, so that the writer cannot add a file while the folder is emptied.
        with contextlib.suppress(OSError):
            shutil.rmtree(Path(folder).rename(f"{folder}-discarded"))


def real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


@contextlib.contextmanager
def explained(opening: str, path: PathLike) -> Iterator[None]:
    """Turn the system's refusal into an error that names the file."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise StorageError(f"{opening} {str(path)!r}: {cause}. Give another path.") from error


class _Patient(io.FileIO):
    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._noting():
            while rest and self.failure is None:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._noting():
            super().truncate(size)
        return size or 0

    @contextlib.contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error


@contextlib.contextmanager
def _scratch_in(parent: Path) -> Iterator[Path]:
    with _changing:
        folder = tempfile.mkdtemp(prefix=".bayesrank-", dir=parent)
        _unfinished.add(folder)
    try:
        yield Path(folder)
    finally:
        with _changing:
            shutil.rmtree(folder, ignore_errors=True)
            _unfinished.remove(folder)
