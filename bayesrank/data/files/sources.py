"""Opening a file of any format."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesrank.data.files import preflib
from bayesrank.data.files.decoding import decode
from bayesrank.data.files.delimited import read_delimited
from bayesrank.data.files.grid import Grid
from bayesrank.data.files.spreadsheet import read_sheets
from bayesrank.data.table import Table, as_in_file, as_mapping
from bayesrank.errors import DataError, listing

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_bytes(path: str | Path) -> bytes:
    """The whole of a file that is not empty."""
    if not isinstance(path, str | Path):
        raise DataError(
            f"Expected the path of a file, not {type(path).__name__}. For a frame, use "
            "Rankings.from_long, from_pairs or from_ranks."
        )
    if Path(path).is_dir():
        raise DataError(f"{str(path)!r} is a folder. Give the path of a file in it.")
    try:
        raw = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise DataError(
            f"The file {str(path)!r} cannot be opened: {error.strerror}. Check the path."
        ) from None
    if not raw or raw.isspace():
        raise DataError(f"The file {str(path)!r} is empty. Check that it was saved in full.")
    return raw


def format_of(path: str | Path, raw: bytes) -> str:
    """One of workbook, parquet, preflib and text."""
    suffix = Path(path).suffix.lower()
    if suffix in _WORKBOOKS or raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if suffix in (".parquet", ".pq") or (raw.startswith(b"PAR1") and raw.endswith(b"PAR1")):
        return "parquet"
    return "preflib" if suffix in preflib.SUFFIXES or raw.startswith(b"# FILE NAME:") else "text"


def grids_of(
    raw: bytes, kind: str, sheet: str | int | None, encoding: str | None, separator: str | None
) -> dict[str, Grid]:
    """The cells of each sheet of a workbook, or of a text file."""
    if kind == "workbook":
        return read_sheets(raw, sheet)
    return {"": read_delimited(decode(raw, encoding), separator)}


def only_table(grids: dict[str, Grid], attempt: Callable[[Grid], object]) -> Grid:
    """Of a workbook's sheets, the one that can be read; the rest are notes and the like."""
    readable = [name for name in grids if len(grids) > 1 and _succeeds(attempt, grids[name])]
    if len(readable) > 1:
        raise DataError(
            f"Sheets {listing(readable)} each hold a table that can be read. Say which, as in "
            f"sheet={readable[0]!r}."
        )
    return grids[readable[0]] if readable else max(grids.values(), key=lambda g: g.cells.size)


def _succeeds(attempt: Callable[[Grid], object], grid: Grid) -> bool:
    try:
        attempt(grid)
    except DataError:
        return False
    return True


def read_parquet(raw: bytes) -> Table:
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


def selected(table: Table, where: Mapping[str, Any] | None) -> Table:
    """Keep the rows in which each column named holds the value, or one of the values, given."""
    for given, wanted in as_mapping("where", where, "{'show': 'final'}").items():
        name = as_in_file(table.names, given)
        cells = _comparable(table.column(name, "where"))
        several = np.iterable(wanted) and not isinstance(wanted, str)
        values = _comparable(pd.Series(list(wanted) if several else [wanted], dtype=object))
        for value in values[~values.isin(cells.unique())]:
            raise DataError(
                f"No row has {value!r} in column {str(name)!r}, as where= asks. It holds "
                f"{listing(cells.dropna().unique(), 12)}."
            )
        table = table.without(~cells.isin(values).to_numpy(), "rows not selected by where=")
        table = table.noting(f"Only rows whose {str(name)!r} is {listing(values)} were kept.")
    return table


def _comparable(values: pd.Series) -> pd.Series:
    """Text in which 2023, 2023.0 and "2023" are alike, and so are True and TRUE."""
    text = values.astype("str").str.strip().str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    return text.replace({"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"})
