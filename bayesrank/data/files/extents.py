"""What a sheet's XML shows before calamine loads it: its extent, and formulas without a value.

calamine holds a sheet as a full rectangle, so one stray cell can cost gigabytes.
"""

import io
import posixpath
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from bayesrank.data.files.grid import column_letters
from bayesrank.data.limits import MAX_EMPTY_CELLS, MAX_STRAY_SPAN, check_table_cells
from bayesrank.errors import LimitError

_LARGE_XML = 4_000_000  # bytes; less is scanned in half a second
_LEAST_HEIGHT = 1_000  # an empty column costs as much as this many cells
_BYTES_PER_CELL = 10  # no filled cell is written in fewer


@dataclass
class Extent:
    """The rows and columns, from 0, in which a sheet has filled cells."""

    name: str
    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    n_filled: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)

    def add(self, row: int, column: int) -> None:
        self.rows.add(row)
        self.columns.add(column)
        self.n_filled += 1
        if row > self.lowest[0]:
            self.lowest = row, column
        if column > self.rightmost[1]:
            self.rightmost = row, column

    def check(self) -> None:
        """Refuse a rectangle that is far larger than what it holds."""
        height, width = self.lowest[0] + 1, self.rightmost[1] + 1
        span = height * width
        used = max(len(self.rows), _LEAST_HEIGHT) * len(self.columns)
        if max(height, _LEAST_HEIGHT) * width > max(MAX_STRAY_SPAN, 4 * used):
            is_low = height * len(self.columns) > width * len(self.rows)
            row, column = self.lowest if is_low else self.rightmost
            raise LimitError(
                f"Sheet {self.name!r} has {self.n_filled:,} filled cells, but cell "
                f"{column_letters(column)}{row + 1} stretches it to {height:,} rows by {width:,} "
                "columns, past the limit for a sheet so empty. Clear the cells far from the table."
            )
        if span - self.n_filled > MAX_EMPTY_CELLS:
            raise LimitError(
                f"Sheet {self.name!r} spans {span - self.n_filled:,} empty cells; the limit is "
                f"{MAX_EMPTY_CELLS:,}. Save it with a row per entry, or as CSV."
            )
        check_table_cells(f"Sheet {self.name!r}", span)


def xlsx_parts(archive: zipfile.ZipFile) -> tuple[dict[str, str], bool]:
    """Each sheet's file in the archive, and whether the workbook asks to be recalculated."""
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return {}, False
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    stored = {name.lower(): name for name in archive.namelist()}
    targets = {
        link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
        for link in links
    }
    parts = {
        sheet.get("name", ""): stored[target]
        for sheet in book.iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and (target := targets.get(link, "").lower()) in stored
    }
    is_stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
    return parts, is_stale


def scan_xlsx(name: str, xml: bytes, is_stale: bool) -> dict[tuple[int, int], str]:
    """Check a sheet's extent, and give by row and column the formulas saved without a value.

    Scripts save the rank =3 as a formula: openpyxl with no value, and XlsxWriter with a 0.
    """
    has_formulas = any(tag in xml for tag in (b"<f>", b"<f ", b":f>", b":f "))
    if len(xml) > _LARGE_XML and not has_formulas and _states_a_full_extent(xml):
        return {}
    scan = _XlsxScan(Extent(name))
    scan.parser.Parse(xml, True)
    scan.extent.check()
    zeros_are_blanks = is_stale and not scan.any_calculated
    return scan.without_value | (scan.zeros if zeros_are_blanks else {})


def _states_a_full_extent(xml: bytes) -> bool:
    for _, element in ElementTree.iterparse(io.BytesIO(xml), ["start"]):
        tag = element.tag.rpartition("}")[2]
        if tag in ("dimension", "sheetData"):
            _, colon, corner = element.get("ref", "").partition(":")
            row, column = _position(corner) if colon else (0, 0)
            return 1 < (row + 1) * (column + 1) <= len(xml) // _BYTES_PER_CELL
    return False


def _position(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1


class _XlsxScan:
    def __init__(self, extent: Extent) -> None:
        self.extent, self.row, self.column = extent, -1, -1
        self.without_value: dict[tuple[int, int], str] = {}
        self.zeros: dict[tuple[int, int], str] = {}
        self.any_calculated = False
        self._is_new, self._is_text, self._tag = False, False, ""
        self._texts: dict[str, str] = {}
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag = tag.rpartition(":")[2]
        if tag == "c":
            at = attributes.get("r")
            self.row, self.column = _position(at) if at else (self.row, self.column + 1)
            self._is_new, self._is_text = True, attributes.get("t") == "str"
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 2)) - 1, -1
        elif self._is_new and tag in ("v", "is", "f"):
            self._is_new = False
            self.extent.add(self.row, self.column)
            if tag == "f":  # only a formula's cell needs its text
                self._texts = {"f": "", "v": ""}
                self.parser.CharacterDataHandler = self._text
                self.parser.EndElementHandler = self._end

    def _text(self, text: str) -> None:
        self._texts[self._tag] = self._texts.get(self._tag, "") + text

    def _end(self, tag: str) -> None:
        if tag.rpartition(":")[2] != "c":
            return
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
        formula, value = f"={self._texts['f'].strip()}", self._texts["v"].strip()
        if value == "0":
            self.zeros[self.row, self.column] = formula
        elif value or self._is_text:
            self.any_calculated = True
        else:
            self.without_value[self.row, self.column] = formula


def scan_ods(xml: bytes) -> None:
    """Check the extent of every sheet. A cell or a row may stand for many that repeat it."""
    extents: list[Extent] = []
    row = column = n_rows = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, n_rows
        if tag == "table:table":
            extents.append(Extent(attributes.get("table:name", "")))
            row = n_rows = 0
        elif tag == "table:table-row":
            row, column = row + n_rows, 0
            n_rows = int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            n_columns = int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes and extents:
                extent = extents[-1]
                extent.add(row + n_rows - 1, column + n_columns - 1)
                extent.n_filled += n_rows * n_columns - 1
                check_table_cells(f"Sheet {extent.name!r}", extent.n_filled)
                extent.rows.update(range(row, row + n_rows))
                extent.columns.update(range(column, column + n_columns))
            column += n_columns

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(xml, True)
    for extent in extents:
        extent.check()
