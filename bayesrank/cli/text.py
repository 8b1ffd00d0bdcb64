"""Keep users' text as text, in a terminal and in a spreadsheet."""

import re

from bayesrank.text import label, prose

__all__ = ["csv_cell", "label", "prose"]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def csv_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if not isinstance(value, str):
        return value
    text = prose(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
