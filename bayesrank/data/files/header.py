"""From a grid of cells to a table: find the header, and set aside what is not data."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from bayesrank.data.files import surveys
from bayesrank.data.files.footers import without_notes, without_totals
from bayesrank.data.files.grid import Grid, column_letters
from bayesrank.data.layouts.joined_orders import separator_in
from bayesrank.data.marks import sampled_ranks
from bayesrank.data.numbers import decimal_sign_shown
from bayesrank.data.table import Table, check_option
from bayesrank.errors import DataError, Option

Recogniser = Callable[[list[str]], bool]
"""Says whether a row's cells name the columns of a layout."""

_HEAD_ROWS = 100


def _names_in(grid: Grid, position: int) -> list[str]:
    if not 0 <= position < len(grid.cells):
        return [""] * grid.cells.shape[1]
    return ["" if pd.isna(cell) else cell.strip() for cell in grid.cells.iloc[position]]


def likely_header(grid: Grid, recognises: Recogniser) -> int:
    """The row, from 1, whose names are recognised; or else the first that spans the table."""
    filled = grid.cells.head(_HEAD_ROWS).notna().to_numpy(copy=True)
    if not filled.any():
        raise DataError("The file is empty. Check that it was saved or exported in full.")
    candidates = np.flatnonzero(filled.sum(axis=1) > 1)
    if not len(candidates):
        if separator_in(grid.cells.iloc[:_HEAD_ROWS, filled.any(axis=0).argmax()]):
            return int(filled.any(axis=1).argmax()) + 1  # an order in each cell
        raise DataError(
            "The file has only one column. If its cells are set apart by something other than "
            "commas, semicolons, tabs or bars, pass " + Option("separator") + "."
        )
    for position in candidates[:20]:
        if recognises(_names_in(grid, position)):
            return int(position) + 1
    filled[:, filled.any(axis=0).argmax()] = True  # the corner of a matrix is often blank
    spans = filled[candidates].sum(axis=1)
    return int(candidates[np.argmax(3 * spans > 2 * spans.max())]) + 1


def choose_header(grid: Grid, header: int | None, recognises: Recogniser) -> int:
    """The row that holds the names, from 1; 0 for `header=False`."""
    likely = likely_header(grid, recognises)
    if header is None or header is False:
        return likely if header is None else 0
    header = header or 1  # 0 can only mean the first row
    if not isinstance(header, int | np.integer) or not 1 <= header <= len(grid.cells):
        raise DataError(
            Option.named("header") + f" is {header!r}, but rows count from 1, as in a spreadsheet, "
            f"and the file has {len(grid.cells):,}. The names seem to be in row {likely}: pass "
            + Option(header=likely) + ", or " + Option(header=False) + " if there are none."
        )  # fmt: skip
    return int(header)


def table_below(grid: Grid, header: int, decimal: str | None) -> tuple[Table, np.ndarray]:
    """The table under a header row, and the numbers of its rows that have too few cells."""
    names, first, header = _header_names(grid, header)
    body = grid.cells.iloc[header:].reset_index(drop=True)
    filled = body.notna().to_numpy()
    row = np.arange(header + 1, len(grid.cells) + 1)
    widths, n_filled = grid.widths[header:], filled.sum(axis=1, dtype=np.int32)
    empty = n_filled == 0
    if header:
        _refuse_long_rows(filled[:, grid.widths[header - 1] :], row, header)
    kept = [k for k, used in enumerate(filled.any(axis=0)) if used or names[k]]
    last_named = max((k for k in kept if names[k]), default=kept[-1])
    labels = [names[k] or f"column {column_letters(k)}" for k in kept]
    frame = body.iloc[:, kept].set_axis(labels, axis=1)
    table = Table(frame, row, places=tuple(kept), is_text=True, reading=grid.reading)
    if header:
        rows = f"row {header}" if first == header else f"rows {first} to {header}"
        table = table.noting(f"The names of the columns are in {rows}.")
    above = grid.cells.iloc[: max(first - 1, 0)].notna().any(axis=1).sum()
    table = table.counting("rows above the header", above)
    table = without_notes(table, n_filled)
    table = table.without(empty[table.row - header - 1], "empty rows")
    table = _with_decimals(_without_repeated_header(table), grid.decimals, decimal)
    table = _with_shared_results(without_totals(table), grid, names)
    short = row[(widths <= last_named) & ~empty]
    return table, short[np.isin(short, table.row)]


def _header_names(grid: Grid, header: int) -> tuple[list[str], int, int]:
    """The names, and the first and last row that they take: a survey's take two or three."""
    if not header:
        return [""] * grid.cells.shape[1], 0, 0
    above, names, below, next_below = (_names_in(grid, header + k) for k in range(-2, 2))
    if surveys.holds_import_ids(below):
        return names, header, header + 1
    if surveys.spells_out(names, below, next_below):
        last = header + 1 + surveys.holds_import_ids(next_below)
        return surveys.with_wording(names, below), header, last
    if surveys.names_parts(above, names):
        return surveys.with_parts(above, names), header - 1, header
    if surveys.names_parts(names, below) and not surveys.holds_numbers(below):
        return surveys.with_parts(names, below), header, header + 1
    if sum(map(bool, above)) > 1:
        names = [name or upper for name, upper in zip(names, above, strict=True)]
    return names, header, header


def _refuse_long_rows(surplus: np.ndarray, row: np.ndarray, header: int) -> None:
    too_long = surplus.any(axis=1)
    if too_long.any():
        raise DataError(
            f"Row {row[too_long.argmax()]} has more cells than the header in row {header}. Put "
            "quotation marks round any cell that holds the separator, or name the extra column."
        )


def _without_repeated_header(table: Table) -> Table:
    """Files joined end to end repeat their header."""
    repeats = np.ones(len(table), bool)
    for name, column in table.frame.items():
        repeats &= (column == name).to_numpy()
        if not repeats.any():
            break
    return table.without(repeats, "rows that repeat the header")


def _with_shared_results(table: Table, grid: Grid, names: list[str]) -> Table:
    """A rank merged across several named columns belongs to each; a title or a note does not."""
    if not grid.merged:
        return table
    cells = table.frame.to_numpy(object, copy=True)
    rows = pd.Index(table.row - 1).get_indexer([row for row, _, _ in grid.merged])
    spans = [
        (row, table.position_at[left], range(left + 1, min(right + 1, len(names))))
        for row, (_, left, right) in zip(rows, grid.merged, strict=True)
        if row >= 0 and left in table.position_at
    ]
    values = pd.Series([cells[row, first] for row, first, _ in spans], dtype="str")
    for row, first, rest in compress(spans, sampled_ranks(values, None)[1]):
        named = [k for k in rest if (names[k] or not any(names)) and k in table.position_at]
        cells[row, [table.position_at[k] for k in named]] = cells[row, first]
    return replace(table, frame=pd.DataFrame(cells, columns=table.frame.columns, dtype="str"))


def _with_decimals(table: Table, expected: str, decimal: str | None) -> Table:
    """Settle the decimal sign: as given, or as expected from the separator and shown by cells."""
    if decimal is not None:
        check_option("decimal", decimal, [".", ","])
        return replace(table, decimals=decimal)
    sample = table.frame.head(_HEAD_ROWS).to_numpy(object).ravel()
    marked = [cell for cell in sample if isinstance(cell, str) and re.search("[.,．，]", cell)]
    shown = decimal_sign_shown(pd.Series(marked, dtype="str")) if marked else None
    if shown == ",":
        table = table.noting("Numbers have decimal commas.")
    if shown is None:
        return replace(table, decimals=expected)
    return replace(table, decimals=shown if shown == expected[0] else expected[::-1])


def refuse_short_rows(short: np.ndarray) -> None:
    """Refuse the rows that `table_below` found to have too few cells."""
    if len(short):
        raise DataError(
            f"Row {short[0]} has fewer cells than the header. The file may be cut short; otherwise "
            "complete or remove the row, with a separator for each empty cell."
        )
