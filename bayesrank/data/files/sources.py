"""From a file's bytes, in any format, to its one table."""

import io
import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesrank.data.files import preflib
from bayesrank.data.files.decoding import decode
from bayesrank.data.files.delimited import read_delimited
from bayesrank.data.files.grid import Grid
from bayesrank.data.files.opening import (
    JSON_SUFFIXES,
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    ZIP,
    File,
)
from bayesrank.data.files.records import read_json
from bayesrank.data.files.spreadsheet import read_sheets
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option, listing

Cells = Grid | Table
Attempt = Callable[[Cells], object]
"""Raises a DataError for cells that hold no rankings."""

_OPENS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')


def is_preflib(file: File) -> bool:
    """Whether a file is one of PrefLib's, which hold orders and no table."""
    return file.suffix in preflib.SUFFIXES or file.raw.startswith(b"# FILE NAME:")


def cells_of(
    file: File,
    attempt: Attempt,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> Cells:
    """A file's table: with named columns from Parquet and JSON, and else with no header yet."""
    raw = file.raw
    if file.suffix in WORKBOOK_SUFFIXES or raw.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return _only_table([read_sheets(raw, sheet)], attempt, "Sheets")
    if file.suffix in PARQUET_SUFFIXES or (raw.startswith(b"PAR1") and raw.endswith(b"PAR1")):
        return _read_parquet(raw)
    decoded = decode(raw, encoding)
    if file.suffix in JSON_SUFFIXES or _OPENS_AS_JSON.match(decoded.text):
        return _only_table(read_json(decoded, sheet), attempt, "The lists")
    return read_delimited(decoded, separator)


def _only_table(levels: list[Mapping[str, Cells]], attempt: Attempt, noun: str) -> Cells:
    """The one table that can be read, the outermost first; the rest are notes and the like."""
    every = [cells for level in levels for cells in level.values()]
    for level in levels if len(every) > 1 else ():
        readable = [name for name, cells in level.items() if _succeeds(attempt, cells)]
        if len(readable) > 1:
            raise DataError(
                f"{noun} {listing(readable)} each hold a table that can be read. Say which, as in "
                + Option(sheet=readable[0])
                + "."
            )
        if readable:
            return level[readable[0]]
    return max(every, key=lambda c: (c.cells if isinstance(c, Grid) else c.frame).size)


def _succeeds(attempt: Attempt, cells: Cells) -> bool:
    try:
        attempt(cells)
    except DataError:
        return False
    return True


def _read_parquet(raw: bytes) -> Table:
    """A Parquet file's columns, with their types; a named index is a column too."""
    try:
        frame = pd.read_parquet(io.BytesIO(raw))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(
            f"The file cannot be read as Parquet ({error}). It may be damaged or cut short: "
            "export it again."
        ) from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    return Table(frame, np.arange(1, len(frame) + 1), reading=("The file is Parquet.",))
