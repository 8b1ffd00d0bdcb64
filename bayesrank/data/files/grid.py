"""A file's cells before any row is known to be the header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True, eq=False)
class Grid:
    """Text cells, missing where empty. Position k is the file's row k + 1."""

    cells: pd.DataFrame
    widths: np.ndarray
    """How many cells each row was written with."""
    decimals: str = ".,"
    reading: tuple[str, ...] = ()
    merged: tuple[tuple[int, int, int], ...] = ()
    """The position of the row, and of the first and last column, of cells merged sideways."""


def block_of(rows: Sequence[Sequence[str]]) -> tuple[pa.Table, np.ndarray]:
    """Rows of any length as a rectangle, with the length of each."""
    columns = [pa.array(column, pa.large_string()) for column in zip_longest(*rows)]
    columns = columns or [pa.nulls(len(rows), pa.large_string())]
    block = pa.table(columns, names=[str(k) for k in range(len(columns))])
    return block, np.fromiter(map(len, rows), np.int32, len(rows))


def blocks_of(rows: Iterable[Sequence[str]]) -> list[tuple[pa.Table, np.ndarray]]:
    """The same for many rows, without holding them all as Python objects."""
    return [block_of(batch) for batch in batched(rows, 10_000)]


def grid_of(blocks: list[tuple[pa.Table, np.ndarray]], decimals: str, *reading: str) -> Grid:
    """Stack blocks of rows; a cell of spaces alone is empty."""
    blocks = blocks or [block_of([])]
    stacked = pa.concat_tables([block for block, _ in blocks], promote_options="default")
    cells = {k: pd.array(_blank_to_null(column), "str") for k, column in enumerate(stacked.columns)}
    widths = np.concatenate([widths for _, widths in blocks])
    return Grid(pd.DataFrame(cells, copy=False), widths, decimals, reading)


def _blank_to_null(column: pa.ChunkedArray) -> pa.ChunkedArray:
    blank = pc.or_(pc.equal(column, ""), pc.utf8_is_space(column))
    return pc.if_else(blank, None, column) if pc.any(blank).as_py() else column


def column_letters(position: int) -> str:
    """A spreadsheet's name for a column: A, B, ..., AA."""
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
