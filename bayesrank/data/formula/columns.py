"""Columns as a formula sees them: checked numbers, or levels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from pandas.api import types

from bayesrank.data.labels import warn_of_lookalikes
from bayesrank.data.missing import spelt_missing
from bayesrank.data.numbers import read_numbers
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, Option, listing

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9:.+Z-]+)?"


def label(value: object) -> str:
    """A level's name: the same for 2014, 2014.0 and "2014"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Levels:
    """A categorical column: sorted labels that all occur, and each row's position in them."""

    labels: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, values: Iterable[object]) -> "Levels":
        """Label and sort the result of `pd.factorize`; numbers sort by value, before text."""
        merged, labels = pd.factorize(np.array([label(value) for value in values], dtype=object))
        order = np.lexsort((labels, pd.to_numeric(labels, errors="coerce")))
        return cls(labels[order].tolist(), np.argsort(order).astype(np.int32)[merged][codes])


def cross(factors: Sequence[Levels]) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """The combinations of levels that occur, in order, and each row's position in them."""
    cells: list[tuple[str, ...]] = [(name,) for name in factors[0].labels]
    codes = factors[0].codes
    for factor in factors[1:]:
        width = len(factor.labels)
        codes, seen = pd.factorize(codes.astype(np.int64) * width + factor.codes, sort=True)
        cells = [(*cells[key // width], factor.labels[key % width]) for key in seen.tolist()]
    return cells, codes.astype(np.int32, copy=False)


@dataclass(frozen=True)
class Rows:
    """The rows that a formula is applied to: the data's entries, or coming ones."""

    column: Callable[[str], pd.Series]
    rows: np.ndarray | pd.Index
    """What to call each row in a message."""
    weight: Callable[[], np.ndarray] | None = None
    """Gives a weight per row, in training; transforms learn nothing without it."""
    _levels: dict[str, Levels] = field(default_factory=dict, init=False)
    _numbers: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of_rankings(cls, data: Rankings) -> "Rows":
        """The entries, as training data."""
        return cls(
            cache(data.column), data.row, lambda: np.repeat(data.weight, np.diff(data.starts))
        )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Rows":
        def column(name: str) -> pd.Series:
            found = np.flatnonzero([str(header) == name for header in frame.columns])
            if len(found) == 1:
                return frame.iloc[:, found[0]]
            raise DataError(
                f"The model uses the column {name!r}, but the coming entries have "
                f"{len(found) or 'none'} of that name; give exactly one. "
                f"Their columns are {listing(frame.columns, 20)}."
            )

        return cls(column, frame.index)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, wrong: np.ndarray) -> str:
        """Name the source's first wrong row, and count the others."""
        rows = self.rows[wrong]
        first = rows.min() if types.is_integer_dtype(rows.dtype) else rows[0]
        return f"row {first}" + (f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else "")

    def levels(self, name: str) -> Levels:
        if name not in self._levels:
            self._levels[name] = Levels.of(*self._distinct(name))
            if self.weight is not None and not types.is_numeric_dtype(self.column(name)):
                self._refuse_missing(name, self._levels[name])
                warn_of_lookalikes(pd.Index(self._levels[name].labels), f"{name!r} level")
        return self._levels[name]

    def holds_text(self, name: str) -> bool:
        """Whether a column is categorical even without `C`."""
        column = self.column(name)
        if types.is_numeric_dtype(column):
            return False
        if isinstance(column.dtype, pd.CategoricalDtype):
            return True
        if column.dtype.kind in "mM":
            return False
        values = self._distinct(name)[1]
        if pd.Series(values).astype("str").str.fullmatch(_DATE).all():
            return False
        return bool(np.isnan(_parsed(values, name)).all())

    def numbers(self, name: str) -> np.ndarray:
        """A column as finite float64, not copied if it is that already."""
        if name not in self._numbers:
            self._numbers[name] = self._checked_numbers(name)
        return self._numbers[name]

    def _checked_numbers(self, name: str) -> np.ndarray:
        column = self.column(name)
        if column.dtype.kind in "mMc":
            raise DataError(
                f"Column {name!r} holds {column.dtype}, not plain numbers. Convert it to a "
                f"number, such as days, or write C({_spelt(name)}) for an effect per value."
            )
        if types.is_numeric_dtype(column):
            values = column.to_numpy(np.float64, na_value=np.nan)
        else:
            values = self._numbers_from_text(name)
        if not np.isfinite(values).all():
            self._refuse_empty(name, np.isnan(values))
            raise DataError(
                f"Column {name!r} is infinite in {self.where(np.isinf(values))}. "
                "Give a finite number, or remove the row."
            )
        return values

    def _numbers_from_text(self, name: str) -> np.ndarray:
        codes, values = self._distinct(name)
        numbers = _parsed(values, name)
        text = np.isnan(numbers)
        if text.any():
            cause = "holds text, not numbers" if text.all() else "mixes numbers and text"
            raise DataError(
                f"Column {name!r} {cause}: {listing(values[text], 3)} in "
                f"{self.where(text[codes])}. Correct those cells, or write C({_spelt(name)}) "
                "for an effect per value."
            )
        return numbers[codes]

    def _distinct(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        try:
            codes, distinct = pd.factorize(self.column(name))
        except (TypeError, NotImplementedError):
            raise DataError(
                f"Column {name!r} holds lists or the like; give one number or label in each cell."
            ) from None
        values = distinct.to_numpy(object)
        blank = [isinstance(value, str) and not value.strip() for value in values]
        self._refuse_empty(name, np.array([*blank, True])[codes])  # a missing cell's code is -1
        return codes, values

    def _refuse_missing(self, name: str, levels: Levels) -> None:
        labels = [label.strip() for label in levels.labels]
        missing = spelt_missing(name, labels)
        if missing.any():
            first = int(missing.argmax())
            raise DataError(
                f"Column {name!r} has {labels[first]!r} in {self.where(levels.codes == first)}, "
                "which stands for a missing value. "
                + self._remedy_for_gaps()
                + " If it is a level of its own, name it, as in 'other'."
            )

    def _refuse_empty(self, name: str, empty: np.ndarray) -> None:
        if empty.any():
            raise DataError(
                f"Column {name!r} is empty in {self.where(empty)}. " + self._remedy_for_gaps()
            )

    def _remedy_for_gaps(self) -> str:
        if self.weight is None:
            return "Fill the cell, or remove the row."
        return (
            "Fill the cell, leave the column out of the model, or leave such contests out by "
            "reading the data with " + Option(missing="drop") + "."
        )


def _parsed(values: np.ndarray, name: str) -> np.ndarray:
    """Each value as a number, or NaN where it is none. A code such as 007 is none."""
    column = pd.Series(values).infer_objects()
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64)
    text = column.astype("str")
    return np.where(text.str.fullmatch("0[0-9]+"), np.nan, read_numbers(text, ".,", name))


def _spelt(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
