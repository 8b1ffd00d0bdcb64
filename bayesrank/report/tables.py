"""Tables of a bounded size, with each cell's text and the value that it sorts by."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.errors import Either
from bayesrank.report import words

MOST_ROWS = 1_000
"""Shown at once."""
MOST_SEARCHED = 20_000
"""Held by a page, for its script to search and sort."""
LONGEST_CELL = 240


class Column(NamedTuple):
    """How a column of a frame is shown."""

    title: str
    source: str
    show: Callable[[float], str] | None = None
    """None for text."""
    upto: str | None = None
    """The column with the other end, for an interval."""
    low_first: bool = False
    """Whether the lowest number is the best, or the most telling."""
    is_minor: bool = False
    """Whether a phone shows it only on request."""


class Cell(NamedTuple):
    text: str
    value: str | None = None
    """A number as JavaScript reads it; empty if missing, and None for text."""


@dataclass(frozen=True)
class HtmlTable:
    caption: str
    columns: list[Column]
    rows: list[tuple[Cell, ...]]
    more: list[list[Cell]]
    """By column, the rows that only the script shows."""
    total: int
    whole: str
    """What gives the rows that are left out."""


def table(
    caption: str,
    frame: pd.DataFrame,
    columns: Iterable[Column],
    whole: str,
    most: int = MOST_SEARCHED,
) -> HtmlTable:
    """The index and those columns that the frame has, for the first rows."""
    total, frame = len(frame), frame.iloc[:most]
    title = str(frame.index.name or "")
    shown = [column for column in columns if column.source in frame]
    cells = [_texts(frame.index), *(_cells(frame, column) for column in shown)]
    heads = [Column(words.clipped(title[:1].upper() + title[1:], 60), ""), *shown]
    rows = list(zip(*(column[:MOST_ROWS] for column in cells), strict=True))
    return HtmlTable(caption, heads, rows, [column[MOST_ROWS:] for column in cells], total, whole)


def given_by(python: str, table: str) -> str:
    """How to get a whole table, in Python and on the command line."""
    return Either(python=python, command_line=f"--table {table}")


def _texts(values: Iterable[object]) -> list[Cell]:
    return [Cell(words.clipped(value, LONGEST_CELL)) for value in values]


def _cells(frame: pd.DataFrame, column: Column) -> list[Cell]:
    values, show = frame[column.source], column.show
    if show is None:
        if pd.api.types.is_bool_dtype(values):
            values = values.map({True: "yes", False: "no"})
        return _texts(values.astype(object).fillna("–"))
    numbers = values.to_numpy(float, na_value=np.nan).tolist()
    texts = [show(number) for number in numbers]
    if column.upto:
        ends = map(show, frame[column.upto].to_numpy(float, na_value=np.nan).tolist())
        texts = [words.span(*pair) for pair in zip(texts, ends, strict=True)]
    return [Cell(text, _sort_value(number)) for text, number in zip(texts, numbers, strict=True)]


def _sort_value(number: float) -> str:
    return "" if math.isnan(number) else f"{number:.6g}".replace("inf", "Infinity")


def _points(change: float) -> str:
    return ("+" if change >= 5e-4 else "") + words.fixed(100 * change, 1)


minor = partial(Column, is_minor=True)
_FINE_PERCENT = partial(words.percent, decimals=1)

EFFECTS = (
    Column("Effect", "estimate", words.significant),
    Column("95% range", "lower", words.significant, "upper"),
    minor("SD", "sd", words.significant, low_first=True),
    minor("P(helps)", "p_positive", _FINE_PERCENT),
    minor("p-value", "p_value", words.p_value, low_first=True),
    minor("Role", "role"),
)
CHANCES = (
    Column("Chance", "chance", _FINE_PERCENT),
    Column("95% range", "lower", _FINE_PERCENT, "upper"),
    minor("Change, points", "change", _points),
)
STRENGTHS = (
    Column("League", "league", words.whole, low_first=True),
    Column("Rank", "rank", words.whole, low_first=True),
    Column("Strength", "estimate", words.fixed),
    Column("95% range", "lower", words.fixed, "upper"),
    minor("Plausible ranks", "rank_lower", words.whole, "rank_upper", low_first=True),
    minor("Chance of being best", "p_best", words.percent),
    minor("Chance of being best in league", "p_best_in_league", words.percent),
    minor("Noise", "noise", words.fixed, low_first=True),
    minor("Its 95% range", "noise_lower", words.fixed, "noise_upper", low_first=True),
    Column("Contests", "contests", words.whole),
)
REFEREES = (
    Column("Reading", "reading"),
    Column("Doubt", "doubt", words.percent),
    minor("At random", "p_semi", _FINE_PERCENT),
    minor("In reverse", "p_reversed", _FINE_PERCENT),
    minor("By the order shown", "p_habit", _FINE_PERCENT),
    minor("Log ratio", "log_ratio", words.fixed),
    Column("Agrees with the panel", "agreement", words.percent),
    minor("Contests", "contests", words.whole),
    minor("Likeliest camp", "taste", words.whole, low_first=True),
    minor("Chance of that camp", "p_taste", words.percent),
    minor("Repeats the listed order", "as_listed"),
    minor("Stands for", "count", words.whole),
)
SHARES = (
    Column("Share", "estimate", words.percent),
    Column("95% range", "lower", words.percent, "upper"),
)
