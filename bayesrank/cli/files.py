"""Files that a command writes: checked before the work, and then whole or absent."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from bayesrank.errors import BayesRankError

_unfinished: set[str] = set()
_changing = threading.Lock()


def check_destinations(outputs: Mapping[str, Path | None], *inputs: Path) -> None:
    """Refuse paths, given by flag, that cannot be written or would destroy another file."""
    taken = dict.fromkeys(inputs, "the input")
    for flag, path in outputs.items():
        if path is None:
            continue
        with _explained(f"{flag} cannot write", path):
            if problem := _problem(path, taken):
                raise BayesRankError(f"{flag} {str(path)!r} {problem}. Give another path.")
            tempfile.TemporaryFile(dir=_real(path).parent).close()
        taken[path] = f"the file of {flag}"


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Let `write` fill a file in a scratch folder, and then move that into place."""
    target = _real(path)
    with _explained("Cannot write", path), _scratch_in(target.parent) as folder:
        write(folder / target.name)
        if target.exists():
            shutil.copymode(target, folder / target.name)
        os.replace(folder / target.name, target)


def discard_unfinished() -> None:
    """Remove what is half written, and let nothing new begin. The process is about to end."""
    _changing.acquire()
    for folder in _unfinished:
        # Renamed first, so that the writer cannot add a file while the folder is emptied.
        with contextlib.suppress(OSError):
            shutil.rmtree(Path(folder).rename(f"{folder}-discarded"))


def _problem(path: Path, taken: Mapping[Path, str]) -> str | None:
    for other, role in taken.items():
        both_exist = os.path.exists(path) and os.path.exists(other)
        if _real(path) == _real(other) or (both_exist and path.samefile(other)):
            return f"would overwrite {role}"
    if not _real(path).parent.is_dir():
        return "is in a folder that does not exist"
    try:
        path.stat()
    except FileNotFoundError:
        return None
    if not path.is_file():
        return "is a folder" if path.is_dir() else "is not an ordinary file"
    return None if os.access(path, os.W_OK) else "is read-only"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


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


@contextlib.contextmanager
def _explained(opening: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise BayesRankError(f"{opening} {str(path)!r}: {cause}. Give another path.") from error
