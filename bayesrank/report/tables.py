"""Tables of a bounded size, with each cell's text and the value that it sorts by."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.report import words

MOST_ROWS = 1_000
_LONGEST_CELL = 240


class Column(NamedTuple):
    """How a column of a frame is shown."""

    title: str
    source: str
    show: Callable[[float], str] | None = None
    """None for text."""
    upto: str | None = None
    """The column with the other end, for an interval."""


class Cell(NamedTuple):
    text: str
    value: str | None = None
    """A number as JavaScript reads it; empty if missing, and None for text."""


@dataclass(frozen=True)
class HtmlTable:
    caption: str
    columns: list[Column]
    rows: list[tuple[Cell, ...]]
    cut: str
    """Which rows are left out, and where they are."""


def table(
    caption: str,
    frame: pd.DataFrame,
    columns: Iterable[Column],
    whole: str,
    most: int = MOST_ROWS,
    last: int = 0,
) -> HtmlTable:
    """Show the index and those columns that the frame has; of many rows, the first and `last`."""
    cut = ""
    if len(frame) > most:
        ends = f"the first {most - last:,}" + (f" and the last {last:,}" if last else "")
        cut = f"This shows {ends} of {len(frame):,} rows. {whole} gives them all."
        frame = frame.iloc[np.r_[: most - last, len(frame) - last : len(frame)]]
    title = str(frame.index.name or "")
    shown = [column for column in columns if column.source in frame]
    cells = [_texts(frame.index), *(_cells(frame, column) for column in shown)]
    heads = [Column(words.clipped(title[:1].upper() + title[1:], 60), ""), *shown]
    return HtmlTable(caption, heads, list(zip(*cells, strict=True)), cut)


def _texts(values: Iterable[object]) -> list[Cell]:
    return [Cell(words.clipped(value, _LONGEST_CELL)) for value in values]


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
        texts = [a if a == b else f"{a} to {b}" for a, b in zip(texts, ends, strict=True)]
    return [Cell(text, _sort_value(number)) for text, number in zip(texts, numbers, strict=True)]


def _sort_value(number: float) -> str:
    return "" if math.isnan(number) else f"{number:.8g}".replace("inf", "Infinity")


_FINE_PERCENT = partial(words.percent, decimals=1)

EFFECTS = (
    Column("Effect", "estimate", words.significant),
    Column("95% interval", "lower", words.significant, "upper"),
    Column("SD", "sd", words.significant),
    Column("P(helps)", "p_positive", _FINE_PERCENT),
    Column("p-value", "p_value", words.p_value),
    Column("Role", "role"),
)
CHANCES = (
    Column("Entry against rival", "contrast"),
    Column("Chance", "chance", _FINE_PERCENT),
    Column("95% interval", "lower", _FINE_PERCENT, "upper"),
    Column(
        "Change, points", "change", lambda v: ("+" if v >= 5e-4 else "") + words.fixed(100 * v, 1)
    ),
)
STRENGTHS = (
    Column("League", "league", words.whole),
    Column("Rank", "rank", words.whole),
    Column("Strength", "estimate", words.fixed),
    Column("95% interval", "lower", words.fixed, "upper"),
    Column("Plausible ranks", "rank_lower", words.whole, "rank_upper"),
    Column("P(best)", "p_best", words.percent),
    Column("P(best in league)", "p_best_in_league", words.percent),
    Column("Noise", "noise", words.fixed),
    Column("Noise interval", "noise_lower", words.fixed, "noise_upper"),
    Column("Contests", "contests", words.whole),
)
REFEREES = (
    Column("P(random)", "p_semi", _FINE_PERCENT),
    Column("P(reversed)", "p_reversed", _FINE_PERCENT),
    Column("P(habit)", "p_habit", _FINE_PERCENT),
    Column("Log ratio", "log_ratio", words.fixed),
    Column("Reading", "reading"),
    Column("Contests", "contests", words.whole),
    Column("Agrees with the panel", "agreement", words.percent),
    Column("Likeliest camp", "taste", words.whole),
    Column("P(that camp)", "p_taste", words.percent),
    Column("Repeats the listed order", "as_listed"),
    Column("Stands for", "count", words.whole),
)
SHARES = (
    Column("Share", "estimate", words.percent),
    Column("95% interval", "lower", words.percent, "upper"),
)
