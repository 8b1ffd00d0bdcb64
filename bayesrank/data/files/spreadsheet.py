"""Workbooks."""

import datetime
import html
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from bayesrank.data.files.grid import Grid, blocks_of, column_letters, grid_of
from bayesrank.data.limits import MAX_SHEET_CELLS
from bayesrank.errors import DataError, LimitError, listing

_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')


def read_sheets(raw: bytes, sheet: str | int | None) -> dict[str, Grid]:
    """The cells of the sheet asked for, or of every visible sheet, by name."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        visible = [
            s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
        ]
        names = visible if sheet is None else [_sheet_named(workbook.sheet_names, sheet)]
        merged = b"opendocument" not in raw[:100]  # the reader finds no merged cells in ods
        return {
            name: _grid(
                workbook.get_sheet_by_name(name, load_merged_cells=merged),
                _uncalculated(raw, workbook.sheet_names.index(name)),
                merged,
            )
            for name in names
        }
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise DataError(
            f"The file cannot be opened as a workbook ({error}). It may be damaged, cut short or "
            "protected by a password: open it in a spreadsheet program and save it again."
        ) from None


def _sheet_named(names: list[str], sheet: str | int) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    found = (by_number | {name.casefold(): name for name in names}).get(str(sheet).casefold())
    if found is None:
        raise DataError(
            f"There is no sheet {sheet!r}. Give sheet= one of {listing(names, 20)}, or its "
            "number, from 1."
        )
    return found


def _uncalculated(raw: bytes, position: int) -> dict[str, str]:
    """By cell, formulas without a value. Scripts save the rank =3 so, and it would seem empty."""
    if not raw.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        part = f"xl/worksheets/sheet{position + 1}.xml"
        xml = archive.read(part) if part in archive.namelist() else b""
    found = _UNCALCULATED.findall(xml) if b"<f>" in xml else []
    return {at.decode(): "=" + html.unescape(text.decode()) for at, text in found}


def _grid(sheet: CalamineSheet, formulas: dict[str, str], merged: bool) -> Grid:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_SHEET_CELLS:
        raise LimitError(
            f"Sheet {sheet.name!r} spans more than {MAX_SHEET_CELLS:,} cells. Clear any stray "
            "cells far from the table, or save it as CSV or Parquet."
        )
    sentence = f"The file is a workbook; sheet {sheet.name!r} was read."
    ranges = (merged and sheet.merged_cell_ranges) or []
    sideways = tuple(
        (row, left, right)
        for (top, left), (bottom, right) in ranges
        if left < right
        for row in range(top, min(bottom, last_row) + 1)
    )
    grid = grid_of(blocks_of(_rows(sheet, formulas, ranges)), ".,", sentence)
    return replace(grid, merged=sideways)


def _rows(sheet: CalamineSheet, formulas: dict[str, str], ranges: list[Any]) -> Iterator[list[str]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for number, row in enumerate(rows if formulas else (), 1):
        row[:] = [formulas.get(f"{column_letters(k)}{number}", cell) for k, cell in enumerate(row)]
    # A cell merged downwards, such as a race's name, belongs to each row that it spans.
    for (top, left), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return ([cell if type(cell) is str else _as_text(cell) for cell in row] for row in rows)


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a true number such as 1.234 from looking like thousands.
        return text + "0" if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", text) else text
    if isinstance(cell, datetime.timedelta):
        return _as_text(cell.total_seconds())
    return cell.value if isinstance(cell, CellError) else str(cell)
