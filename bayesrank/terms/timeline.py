"""The orders in which contests may have been played."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api import types

from bayesrank.data.dates import is_date, read_dates
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import name_key
from bayesrank.errors import DataError

_PERIODS = ("t", "time", "period", "round", "day", "week", "month", "season", "year")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each order is a number per contest. Only that of dates is known to run forwards."""

    data: Rankings

    @cached_property
    def dates(self) -> np.ndarray | None:
        return self.dated and self.dated[1]

    @cached_property
    def dated(self) -> tuple[str, np.ndarray] | None:
        """A column that gives each contest one date, by choice one named so; and those dates."""
        data = self.data
        names = sorted(
            (name for name, column in data.covariates.items() if _may_be_date(column.iloc[0])),
            key=lambda name: "date" not in name_key(name),
        )
        for name in names:
            if not is_mixed(data, pd.factorize(data.covariates[name])[0]).any():
                dates = _as_dates(data.covariates[name].take(data.starts[:-1]))
                if dates is not None:
                    return name, dates
        dates = _as_dates(pd.Series(data.contests)) if _may_be_date(data.contests[0]) else None
        return None if dates is None else (data.columns.contest, dates)

    @cached_property
    def rows(self) -> np.ndarray:
        """The order of the source."""
        return np.arange(self.data.n_contests)

    @cached_property
    def orders(self) -> list[np.ndarray]:
        """By date, by the source's rows, by the contests' labels, and by any numbered period."""
        data, labels = self.data, self.data.contests
        found = [self.rows] if self.dates is None else [self.dates, self.rows]
        if types.is_numeric_dtype(labels):
            found.append(labels.to_numpy())
        elif not labels.is_monotonic_increasing:
            text = labels.astype("str")  # "r9" comes before "r10"
            found.append(np.argsort(np.lexsort((text.argsort().argsort(), text.str.len()))))
        for name in data.covariates:
            if name_key(name) in _PERIODS and types.is_numeric_dtype(
                column := data.covariates[name]
            ):
                values = column.to_numpy(np.float64, na_value=np.nan)
                if not is_mixed(data, values).any():
                    found.append(values[data.starts[:-1]])
        return [order for order in found if order is self.rows or not _is_strictly_monotone(order)]

    def last_entries(self, order: np.ndarray | None = None) -> np.ndarray:
        """Per item, its latest entry: by date, and then by an order that runs forwards."""
        if order is None:
            runs_back = self.dates is not None and np.cov(self.dates, self.rows)[0, 1] < 0
            order = -self.rows if runs_back else self.rows
        keys = (order,) if self.dates is None else (order, self.dates)
        turn = np.empty(self.data.n_contests, np.int64)
        turn[np.lexsort(keys)] = self.rows
        return highest_entries(self.data, np.repeat(turn, np.diff(self.data.starts)))


def highest_entries(data: Rankings, values: np.ndarray) -> np.ndarray:
    """Per item, an entry at which a value is highest; zero for an item with none."""
    highest = np.full(data.n_items, values.min())
    np.maximum.at(highest, data.item, values)
    entries = np.flatnonzero(values == highest[data.item])
    found = np.zeros(data.n_items, np.int64)
    found[data.item[entries]] = entries
    return found


def _may_be_date(cell: object) -> bool:
    if isinstance(cell, int | float | np.number):
        return bool(1e7 < cell < 3e7) and is_date(int(cell))
    return is_date(cell)


def _as_dates(column: pd.Series) -> np.ndarray | None:
    with suppress(DataError):
        dates = read_dates(column.reset_index(drop=True))
        if not np.isnat(dates).any() and (dates != dates[0]).any():
            return dates.astype(np.int64)
    return None


def _is_strictly_monotone(order: np.ndarray) -> bool:
    return bool((order[1:] > order[:-1]).all() or (order[1:] < order[:-1]).all())
