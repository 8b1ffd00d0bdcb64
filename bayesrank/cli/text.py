"""Keep users' text as text, in a terminal and in a spreadsheet."""

import re

# Control codes, line separators, and the marks that reverse the direction of a line.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_IN_PROSE = re.compile(f"[{_CONTROLS}]")
_IN_LABEL = re.compile(f"[\t\n{_CONTROLS}]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def prose(text: str) -> str:
    """Spell out control characters, but keep tabs and line ends."""
    return _IN_PROSE.sub(_spelled, text)


def label(value: object) -> str:
    """Spell out control characters, line ends too."""
    return _IN_LABEL.sub(_spelled, str(value))


def csv_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if not isinstance(value, str):
        return value
    text = prose(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _spelled(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
