"""Files that a command will write, checked before the work."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bayesrank.errors import BayesRankError
from bayesrank.files import explained, real


def check_destinations(outputs: Mapping[str, Path | None], *inputs: Path) -> None:
    """Refuse paths, given by flag, that cannot be written or would destroy another file."""
    taken = {_expanded(path): "the input" for path in inputs}
    for flag, path in outputs.items():
        if path is None:
            continue
        path = _expanded(path)
        with explained(f"{flag} cannot write", path):
            if problem := _problem(path, taken):
                raise BayesRankError(f"{flag} {str(path)!r} {problem}. Give another path.")
            tempfile.TemporaryFile(dir=real(path).parent).close()
        taken[path] = f"the file of {flag}"


def _expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))


def _problem(path: Path, taken: Mapping[Path, str]) -> str | None:
    for other, role in taken.items():
        both_exist = os.path.exists(path) and os.path.exists(other)
        if real(path) == real(other) or (both_exist and path.samefile(other)):
            return f"would overwrite {role}"
    if not real(path).parent.is_dir():
        return "is in a folder that does not exist"
    try:
        path.stat()
    except FileNotFoundError:
        return None
    if not path.is_file():
        return "is a folder" if path.is_dir() else "is not an ordinary file"
    return None if os.access(path, os.W_OK) else "is read-only"
