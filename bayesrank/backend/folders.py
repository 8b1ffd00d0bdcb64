"""A folder for PyTensor where its own cannot be written; without one, it cannot be imported."""

import os
import sys


class BeforePyTensor:
    """An import hook that finds no module, but runs before PyTensor reads its settings."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pytensor" and "pytensor" not in sys.modules and not _is_usable(_folder()):
            _use_temporary_folder()


def _folder() -> str:
    """PyTensor's `base_compiledir`: from its flags, its files of settings, or its default."""
    import configparser
    import re

    if given := re.findall(r"\bbase_compiledir=([^,]+)", os.getenv("PYTENSOR_FLAGS", "")):
        return given[-1].strip("'\" ")
    settings = configparser.RawConfigParser(strict=False)
    files = os.getenv("PYTENSORRC", "~/.pytensorrc").split(os.pathsep)
    settings.read(map(os.path.expanduser, files))
    local = os.getenv("LOCALAPPDATA") if sys.platform == "win32" else None
    default = os.path.join(local, "PyTensor") if local else "~/.pytensor"
    return settings.get("global", "base_compiledir", fallback=default)


def _is_usable(folder: str) -> bool:
    import tempfile

    folder = os.path.expanduser(folder)
    try:
        os.makedirs(os.path.join(folder, "numba"), exist_ok=True)
        os.rmdir(tempfile.mkdtemp(dir=folder))
    except OSError:
        return False
    return True


def _use_temporary_folder() -> None:
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="bayesrank-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    flags = [os.getenv("PYTENSOR_FLAGS"), f"base_compiledir={folder}"]
    os.environ["PYTENSOR_FLAGS"] = ",".join(filter(None, flags))
