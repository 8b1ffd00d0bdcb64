"""Dates as people write them. A day and month that could be either way round are an error."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.numbers import is_blank
from bayesrank.data.table import Table, check_option
from bayesrank.errors import DataError, Option

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)
}
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_CLOCK = re.compile(
    r"(?:t|,? +(?:at )?)([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?"
    r"\s*(?:([ap])\.?m\.?)?\s*(?:[a-z]{1,4})? ?(?:[+-][0-9]{1,2}(?::?[0-9]{2})?)?$"
)
_FILLER = re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b|\bof\b")
_PART = re.compile(r"[0-9]+|[a-z]+")
_PUNCTUATION = re.compile(r"[\s/.,'年月日-]*")
_ORDER_UNCLEAR = r"\s*[0-9]{1,2}[/.-] ?[0-9]{1,2}[/.-] ?(?:[0-9]{2}|[0-9]{4})(?:\.?|,? .*)"


def read_dates(
    column: pd.Series, rows: Sequence[Any] | np.ndarray | None = None, order: str | None = None
) -> np.ndarray:
    """Read a column as datetime64[us], with NaT where it is empty.

    ``2024-03-15``, ``20240315``, ``15 March 2024``, ``Mar 15th, 2024`` and ``15/03/24`` are
    dates, with or without a time of day. A time zone is passed over: the date is the one written.
    The whole column settles whether the day or the month comes first, unless `order` does.
    `rows` says what to call each row in a message.

    Examples
    --------
    >>> read_dates(pd.Series(["01/02/2024", "13/02/2024"])).astype("M8[D]").astype(str).tolist()
    ['2024-02-01', '2024-02-13']
    """
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    if column.dtype.kind == "M":
        return column.to_numpy("M8[us]")
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct.astype("str")).str.strip()
    if distinct.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    iso = text.where(text.str.fullmatch(_ISO))
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce").to_numpy("M8[us]", copy=True)
    rest = np.flatnonzero(np.isnat(dates) & ~is_blank(text))

    def cell(position: int) -> str:
        at = int(np.argmax(codes == rest[position]))
        row = column.index[at] if rows is None else rows[at]
        return f"{text[rest[position]]!r} in row {row}"

    readings = [_readings(words) for words in text[rest]]
    for position in (k for k, found in enumerate(readings) if not found):
        raise DataError(
            f"Column {str(column.name)!r} has {cell(position)}, which is not a date. Write dates "
            "as in 2024-03-15 or 15 March 2024."
        )
    fitting = [o for o in ((order,) if order else ORDERS) if all(o in r for r in readings)]
    if not fitting:
        tried = order or max(ORDERS, key=lambda o: sum(o in found for found in readings))
        odd = next(k for k, found in enumerate(readings) if tried not in found)
        raise DataError(
            f"Column {str(column.name)!r} has {cell(odd)}, which is no date in the order "
            f"{'-'.join(tried)}{'' if order else ' of the others'}. Write all dates in one way."
        )
    for position, found in enumerate(readings if len(fitting) > 1 else ()):
        if rivals := [other for other in fitting if found[other] != found[fitting[0]]]:
            one, other = fitting[0], rivals[0]
            raise DataError(
                f"Column {str(column.name)!r} has {cell(position)}, and nothing in it shows the "
                "order of day and month. Read the file with "
                + Option(dates=one)
                + f" if that is {_spelt(found[one])}, or "
                + Option(dates=other)
                + f" if it is {_spelt(found[other])}."
            )
    dates[rest] = np.array([found[fitting[0]] for found in readings], "M8[us]")
    return np.append(dates, np.datetime64("NaT", "us"))[codes]


def read_period(value: object, order: str | None = None) -> tuple[np.datetime64, np.datetime64]:
    """The first instant of a year, month, day or moment, and the first instant after it.

    Examples
    --------
    >>> [str(end)[:10] for end in read_period("2024-02")]
    ['2024-02-01', '2024-03-01']
    """
    words = str(value).strip()
    start: Any
    if re.fullmatch(r"[0-9]{4}(-(0[1-9]|1[0-2]))?", words):
        start = np.datetime64(words)
    else:
        found = _readings(words)
        meant = {found[order]} if order in found else set(found.values())
        if len(meant) != 1:
            either = " or ".join(map(_spelt, sorted(meant)))
            raise DataError(
                f"{words!r} {f'could be {either}' if meant else 'is not a date'}. Write the "
                "year first, as in 2024-03-15."
            )
        start = np.datetime64(meant.pop(), "us" if ":" in words else "D")
    step = np.int64(1).astype(f"m8[{np.datetime_data(start)[0]}]")
    return start.astype("M8[us]"), (start + step).astype("M8[us]")


def is_date(value: object) -> bool:
    """Whether a cell is a date, in some order of day and month."""
    return bool(_readings(str(value)))


def with_iso_dates(table: Table, order: str | None) -> Table:
    """Respell dates such as 01/02/2024 year first, so that no later step needs their order."""
    if order is None:
        return table
    check_option("dates", order, ORDERS)
    frame = table.frame.copy(deep=False)
    for position, (name, column) in enumerate(table.frame.items()):
        sample = column.dropna().head(200).astype("str")
        unclear = sample.str.fullmatch(_ORDER_UNCLEAR)
        if unclear.any() and sample[~is_blank(sample)].map(is_date).all():
            dates = pd.Series(read_dates(column, table.row, order))
            frame.isetitem(position, dates.astype("str").where(dates.notna()))
            table = table.noting(f"Dates in {str(name)!r} are in the order {'-'.join(order)}.")
    return replace(table, frame=frame)


def _spelt(date: datetime) -> str:
    return f"{date.day} {_MONTHS[date.month - 1].title()} {date.year}"


def _readings(words: str) -> dict[str, datetime]:
    """What a cell means under each order that it fits. A plain date fits them all."""
    words = _WEEKDAY.sub("", words.strip().lower())
    time = timedelta()
    if clock := _CLOCK.search(words):
        hour, minute, second, half = clock.groups()
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        time = timedelta(hours=hours, minutes=int(minute), seconds=float(second or 0))
        words = words[: clock.start()]
    found = {}
    for order, (year, month, day) in _arrangements(_FILLER.sub("", words)).items():
        if len(year) == 2:  # as strptime has it
            year = ("19" if year >= "69" else "20") + year
        with suppress(ValueError, OverflowError):
            if len(year) == 4:
                found[order] = datetime(int(year), int(month), int(day)) + time
    return found


def _arrangements(words: str) -> dict[str, tuple[str, ...]]:
    """Year, month and day under each order."""
    parts = _PART.findall(words)
    if re.fullmatch(r"[12][0-9]{7}", words):
        parts = [words[:4], words[4:6], words[6:]]
    if len(parts) != 3 or not _PUNCTUATION.fullmatch(_PART.sub("", words)):
        return {}
    first, second, third = (str(_MONTH_NUMBERS.get(part, part)) for part in parts)
    if len(first) == 4:
        return dict.fromkeys(ORDERS, (first, second, third))
    if parts[0] in _MONTH_NUMBERS:
        return dict.fromkeys(ORDERS, (third, first, second))
    if parts[1] in _MONTH_NUMBERS:
        return dict.fromkeys(ORDERS, (third, second, first))
    found: dict[str, tuple[str, ...]] = {
        "dmy": (third, second, first),
        "mdy": (third, first, second),
    }
    # A short year is written first only with hyphens.
    return found | {"ymd": (first, second, third)} if "-" in words else found
