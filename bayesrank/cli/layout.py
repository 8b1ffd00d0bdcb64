"""Lay a table out in a given width, with no number and no label cut short.

Rich's own tables end a narrow cell with an ellipsis, and take seconds for thousands of rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_GAP = "  "
_NARROWEST_TEXT = 20


@dataclass(frozen=True)
class TextColumn:
    heading: tuple[str, ...]
    cells: Sequence[str]
    is_text: bool
    width: int

    @classmethod
    def of(cls, name: str, cells: Sequence[str], is_text: bool) -> "TextColumn":
        return cls((name,), cells, is_text, _widest([name, *cells]))

    def stacked(self) -> "TextColumn":
        """The column with its heading on two lines, if that is narrower."""
        name = self.heading[0]
        split = max(name.rfind("_"), name.rfind(" ")) + 1
        heading = name[:split], name[split:]
        width = _widest([*heading, *self.cells])
        return replace(self, heading=heading, width=width) if width < self.width else self

    def lines(self, cell: str) -> list[str]:
        """A cell, folded to the column's width and padded."""
        parts = [cell] if cell_len(cell) <= self.width else self._folded(cell)
        padded = ((part, " " * (self.width - cell_len(part))) for part in parts)
        return [part + pad if self.is_text else pad + part for part, pad in padded]

    def _folded(self, cell: str) -> Iterator[str]:
        while cell_len(cell) > self.width:
            fits = chop_cells(cell[: 8 * self.width], self.width)[0]
            end = fits.rfind(" ") + 1 or len(fits)
            yield cell[:end]
            cell = cell[end:]
        yield cell


def lay_out(columns: Sequence[TextColumn], keys: int, width: int | None) -> Iterator[str]:
    """Yield the table's lines. Too wide, it goes on below, with its first `keys` columns again."""
    columns = list(columns)
    if width is None:
        yield from _lines(columns)
        return
    if _width(columns) > width:
        columns = [column if column.is_text else column.stacked() for column in columns]
    for number, block in enumerate(_blocks(columns, keys, width)):
        if number:
            yield ""
        yield from _lines(_narrowed(block, width))


def _widest(cells: Sequence[str]) -> int:
    return max(map(len if all(map(str.isascii, cells)) else cell_len, cells))


def _width(columns: Sequence[TextColumn]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _narrowed(columns: Sequence[TextColumn], width: int) -> list[TextColumn]:
    """Take what is too much from the widest text."""
    for most in range(width, _NARROWEST_TEXT - 1, -1):
        narrow = [replace(c, width=min(c.width, most)) if c.is_text else c for c in columns]
        if _width(narrow) <= width:
            break
    return narrow


def _blocks(columns: list[TextColumn], keys: int, width: int) -> Iterator[list[TextColumn]]:
    block = columns[:keys]
    for column in columns[keys:]:
        if len(block) > keys and _width(_narrowed([*block, column], width)) > width:
            yield block
            block = columns[:keys]
        block.append(column)
    yield block


def _lines(columns: Sequence[TextColumn]) -> Iterator[str]:
    height = max(len(column.heading) for column in columns)
    headings = (("",) * (height - len(column.heading)) + column.heading for column in columns)
    rule = ["─" * column.width for column in columns]
    body = zip(*(column.cells for column in columns), strict=True)
    template = _GAP.join(f"%{'-' if c.is_text else ''}{c.width}s" for c in columns)
    width = _width(columns)
    for row in (*zip(*headings, strict=True), tuple(rule), *body):
        if (line := template % row).isascii() and len(line) == width:  # nothing is wide, or folded
            yield line.rstrip()
            continue
        cells = (column.lines(cell) for column, cell in zip(columns, row, strict=True))
        for parts in zip_longest(*cells):
            filled = (part or " " * c.width for part, c in zip(parts, columns, strict=True))
            yield _GAP.join(filled).rstrip()
