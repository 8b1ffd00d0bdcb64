"""Workbooks."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bayesrank.data.files.extents import scan_ods, scan_xlsx, xlsx_parts
from bayesrank.data.files.grid import Grid, blocks_of, column_letters, grid_of
from bayesrank.data.files.opening import UNPACKING_ERRORS, ZIP
from bayesrank.data.limits import check_table_cells, check_unpacked_size
from bayesrank.errors import DataError, Option, listing

Formulas = dict[tuple[int, int], str]

UNCALCULATED = "which was saved without a value and is read as typed"
_DAY_ZERO = datetime.datetime(1899, 12, 31)


def read_sheets(raw: bytes, sheet: str | int | None) -> dict[str, Grid]:
    """The cells of the sheet asked for, or of every visible sheet, by name."""
    try:
        return dict(_sheets(raw, sheet))
    except DataError:
        raise
    except (CalamineError, ExpatError, ParseError, ValueError, *UNPACKING_ERRORS) as error:
        raise DataError(
            f"The file cannot be opened as a workbook ({error}). It may be damaged, cut short or "
            "protected by a password: open it in a spreadsheet program and save it again."
        ) from None


def _sheets(raw: bytes, sheet: str | int | None) -> Iterator[tuple[str, Grid]]:
    # An xls file is no archive, and stands here as an empty one.
    archive = zipfile.ZipFile(io.BytesIO(raw)) if raw.startswith(ZIP) else _empty_archive()
    check_unpacked_size("the workbook", sum(part.file_size for part in archive.infolist()))
    if is_ods := "content.xml" in archive.namelist():
        scan_ods(archive.read("content.xml"))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    parts, is_stale = xlsx_parts(archive)
    for name in _chosen(workbook, sheet):
        formulas = scan_xlsx(name, archive.read(parts[name]), is_stale) if name in parts else {}
        cells = workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
        yield name, _grid(cells, formulas, [] if is_ods else cells.merged_cell_ranges or [])


def _empty_archive() -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(), "w")


def _chosen(workbook: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    """Tabs are numbered as a user counts them, charts included."""
    tabs = workbook.sheets_metadata
    names = [tab.name for tab in tabs if tab.typ == SheetTypeEnum.WorkSheet]
    if not names:
        raise DataError("The workbook has no sheet of cells. Save it with the results' sheet.")
    if sheet is None:
        visible = {tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible}
        return [name for name in names if name in visible] or names
    by_number = {str(number): tab.name for number, tab in enumerate(tabs, 1)}
    found = (by_number | {tab.name.casefold(): tab.name for tab in tabs}).get(str(sheet).casefold())
    if found not in names:
        cause = f"There is no sheet {sheet!r}" if found is None else f"Tab {found!r} has no cells"
        raise DataError(
            f"{cause}. Give "
            + Option("sheet")
            + f" one of {listing(names, 20)}, or its number, from 1."
        )
    return [found]


def _grid(sheet: CalamineSheet, formulas: Formulas, ranges: list[Any]) -> Grid:
    last_row, last_column = sheet.end or (0, 0)
    check_table_cells(f"Sheet {sheet.name!r}", (last_row + 1) * (last_column + 1))
    sentence = f"The file is a workbook; sheet {sheet.name!r} was read."
    sideways = tuple(
        (row, left, right)
        for (top, left), (bottom, right) in ranges
        if left < right
        for row in range(top, min(bottom, last_row) + 1)
    )
    grid = grid_of(
        blocks_of(_rows(sheet, formulas, ranges)), ".,", sentence, *_note_uncalculated(formulas)
    )
    return replace(grid, merged=sideways)


def _note_uncalculated(formulas: Formulas) -> Iterator[str]:
    """A place such as =3 needs no calculating."""
    for (row, column), formula in formulas.items():
        if not formula[1:].isdecimal():
            yield (
                f"Cell {column_letters(column)}{row + 1} is {formula[:40]}, {UNCALCULATED}. If it "
                "is meant as a formula, open the file in a spreadsheet program and save it."
            )
            return


def _rows(sheet: CalamineSheet, formulas: Formulas, ranges: list[Any]) -> Iterator[list[str]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    if formulas:  # those without a value may lie outside the rectangle of values
        height, width = (1 + max(ends) for ends in zip(*formulas, strict=True))
        rows += [[] for _ in range(height - len(rows))]
        width = max(width, len(rows[0]))
        for row in rows:
            row += [""] * (width - len(row))
    for (number, column), formula in formulas.items():
        rows[number][column] = formula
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
        return text + "0" if 1 <= abs(cell) < 1000 and text[-4:-3] == "." else text
    if isinstance(cell, datetime.time):
        return _as_time(datetime.datetime.combine(_DAY_ZERO, cell))
    if isinstance(cell, datetime.date) and (cell.year, cell.month) == (1900, 1):
        # Under a format of hours, a time past 24:00 is a day in January 1900.
        return _as_time(datetime.datetime.fromisoformat(cell.isoformat()))
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds():.3f}".rstrip("0").removesuffix(".") + " s"
    return cell.value if isinstance(cell, CellError) else str(cell)


def _as_time(moment: datetime.datetime) -> str:
    """Hours, minutes and seconds, to the millisecond that a spreadsheet keeps."""
    minutes, milliseconds = divmod(round((moment - _DAY_ZERO).total_seconds() * 1000), 60_000)
    seconds = f"{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".")
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds}"
