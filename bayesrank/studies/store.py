"""Finished replicates on disk: a file per cell, a line of JSON per replicate."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bayesrank.errors import ModelError

type Row = dict[str, Any]


def to_json(value: object, what: str, sort_keys: bool = False) -> str:
    try:
        return json.dumps(value, default=_plain, sort_keys=sort_keys)
    except (TypeError, ValueError) as error:
        raise ModelError(
            f"{what} cannot be stored: {error}. Use numbers, text, booleans, None and lists."
        ) from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"one value is a {type(value).__name__}")


def read(path: Path) -> dict[int, list[Row]]:
    """The rows of each finished replicate. A line that was cut short is not one."""
    finished = {}
    if path.exists():
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                finished[record["replicate"]] = record["rows"]
    return finished


def append(path: Path, number: int, rows: list[Row]) -> None:
    # The line break comes first, to part this record from one that a kill cut short.
    with path.open("ab", buffering=0) as file:
        file.write(b"\n" + json.dumps({"replicate": number, "rows": rows}).encode())
