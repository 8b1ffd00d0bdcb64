"""Times as numbers: dates become years since 1970, and numbers such as seasons stay as they are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from bayesrank.data.dates import read_dates, read_period
from bayesrank.data.formula.columns import Rows, label
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import as_in_file
from bayesrank.errors import DataError, ModelError, Option

_MICROSECONDS = 365.25 * 86_400e6  # in a year
_SEASON = r"(\d{4}) ?[/–-] ?(?:\d\d)?(\d\d)"  # 2023/24


@dataclass(frozen=True)
class Clock:
    """How a column tells the time."""

    column: str
    kind: str
    """One of "dates", "years" (numbers such as 2024, or seasons such as 2023/24) and "numbers"."""

    @classmethod
    def of(cls, data: Rankings, column: str) -> tuple[Self, np.ndarray]:
        """The clock that suits a column, and each contest's time."""
        name = as_in_file(data.column_names, column)
        codes, distinct = pd.factorize(data.column(name))
        if (mixed := is_mixed(data, codes)).any():
            raise DataError(
                f"Contest {str(data.contests[mixed.argmax()])!r} has more than one {name!r}. A "
                "contest is played at one time; give all its entries the same."
            )
        numbers = _numbers(pd.Series(distinct))
        if numbers is None or _between(numbers, 1e7, 3e7):  # such as 20240115
            clock = cls(name, "dates")
        else:
            clock = cls(name, "years" if _between(numbers, 1500, 2200) else "numbers")
        firsts = data.starts[:-1]
        return clock, clock.read(data.column(name).take(firsts), data.row[firsts])

    @property
    def unit(self) -> str:
        return self.column if self.kind == "numbers" else "year"

    def read(self, column: pd.Series, rows: Any) -> np.ndarray:
        """`rows` says what to call each row in a message."""
        column = column.reset_index(drop=True).rename(self.column)
        source = Rows(lambda _: column, rows)
        if self.kind == "dates":
            times = _years(read_dates(column, rows))
        elif (numbers := _numbers(column)) is None:
            return source.numbers(self.column)
        else:
            times = numbers
        if (lacking := ~np.isfinite(times)).any():
            raise DataError(
                f"Column {self.column!r} has no time in {source.where(lacking)}. Fill it in, or "
                "read the data with " + Option(missing="drop") + "."
            )
        return times

    def period(self, value: Any) -> tuple[float, float]:
        """When a value such as 2024, "2024-03" or "15 March 2024" starts, and when it is over."""
        if self.kind == "dates":
            start, end = _years(np.array(read_period(label(value))))
            return float(start), float(end)
        number = _numbers(pd.Series([value]))
        if number is None or not np.isfinite(number[0]):
            raise ModelError(f"The column {self.column!r} holds numbers, not {value!r}.")
        return float(number[0]), float(number[0])

    def labels(self, times: np.ndarray) -> np.ndarray:
        """Times as the user knows them."""
        if self.kind == "dates":
            return (times * (_MICROSECONDS / 1000)).round().astype("M8[ms]").astype("M8[us]")
        return times if (times % 1).any() else times.astype(np.int64)

    def spelt(self, time: float) -> str:
        return str(self.labels(np.array([time]))[0]).partition("T")[0]

    def duration(self, length: float) -> str:
        if self.kind == "numbers":
            return f"{length:,.4g} in {self.column!r}"
        return "a year" if round(length, 1) == 1 else f"{length:.1f} years"


def _years(dates: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(dates), np.nan, dates.astype(np.int64) / _MICROSECONDS)


def _numbers(column: pd.Series) -> np.ndarray | None:
    """None unless each filled cell is a number, or a season, which counts as its first year."""
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "mM":
        return None
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct.astype("str")).str.strip()
    years = text.str.extract(f"^{_SEASON}$").astype(float)
    seasons = years[0].where((years[0] + 1) % 100 == years[1])
    numbers = pd.to_numeric(text, errors="coerce").astype(float).fillna(seasons)
    return None if numbers.isna().any() else np.append(numbers, np.nan)[codes]


def _between(numbers: np.ndarray, low: float, high: float) -> bool:
    return bool(np.all((numbers > low) & (numbers < high)))
