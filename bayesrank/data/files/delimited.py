"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bayesrank.data.files.decoding import Decoded
from bayesrank.data.files.grid import Grid, block_of, blocks_of, grid_of
from bayesrank.errors import DataError, Option

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Spaces after a closing quotation mark are padding, though a strict parser refuses them.
_PADDED_QUOTE = re.compile(r'(?<!")((?:"")*") +(?=[,;\t|\r\n]|$)')
_HEAD_ROWS = 200


class _Lines:
    """The lines of a text, without a copy of it, and how far they have been read."""

    def __init__(self, text: str) -> None:
        self.text, self.offset = text, 0

    def __iter__(self) -> Iterator[str]:
        for line in _LINE.finditer(self.text):
            self.offset = line.end()
            yield _PADDED_QUOTE.sub(r"\1", line[0]) if '" ' in line[0] else line[0]


def read_delimited(decoded: Decoded, separator: str | None) -> Grid:
    """Split text into cells."""
    text = decoded.text
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's; it stays as an empty row
        separator, text = separator or hint[1], text[hint.end() :]
    separator = {"tab": "\t", "\\t": "\t"}.get(separator or "", separator) or _separator_of(text)
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise DataError(
            Option.named("separator")
            + f" is {separator!r}; give one character, such as ';', or 'tab'."
        )
    lines = _Lines(text)
    rows = _rows(lines, separator)
    head = list(islice(rows, _HEAD_ROWS))
    rest = _regular_rest(text[lines.offset :], separator, _usual_width(head)[1])
    blocks = [block_of(head), *(blocks_of(rows) if rest is None else [rest])]
    between = _SEPARATORS.get(separator, repr(separator))
    sentence = f"The file is text with {between} between cells ({decoded.encoding})."
    return grid_of(blocks, ",." if separator == ";" else ".,", sentence)


def _rows(lines: _Lines, separator: str) -> Iterator[list[str]]:
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        raise DataError(
            f"Row {number + 1} has a quotation mark that is not closed where its cell ends "
            f"({error}). The file may be cut short; otherwise close or remove the mark."
        ) from None


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of cells, two or more, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _separator_of(text: str) -> str:
    """The separator that gives most rows the same width, the header among them."""

    def regularity(separator: str) -> tuple[int, int]:
        reader = csv.reader(_Lines(text), delimiter=separator, skipinitialspace=True)
        try:
            return _usual_width(list(islice(reader, _HEAD_ROWS)))
        except csv.Error:
            return 0, 1

    return max(_SEPARATORS, key=regularity)


def _regular_rest(text: str, separator: str, width: int) -> tuple[pa.Table, np.ndarray] | None:
    """Parse the bulk of a file with Arrow, if it is a rectangle with a row on each line."""
    if not text or not width or _needs_strict_parser(text, separator):
        return None
    names = [str(k) for k in range(width)]
    try:
        block = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(block) != text.count("\n") + (not text.endswith("\n")):
        return None
    return block, np.full(len(block), width, np.int32)


def _needs_strict_parser(text: str, separator: str) -> bool:
    """Arrow keeps the spaces that lead a cell, and lets a last quotation mark stay open."""
    last_line = text[text.rfind("\n", 0, -1) + 1 :]
    padded = f"{separator} " in text or "\n " in text or text.startswith(" ")
    return padded or last_line.count('"') % 2 == 1
