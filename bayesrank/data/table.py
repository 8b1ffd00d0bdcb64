"""A source of rows, from a frame or a file, that remembers what was done to it."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.numbers import is_blank, is_number, read_numbers
from bayesrank.errors import DataError, Option, check_choice, listing

UNUSED_ITEMS = "items in no remaining contest"
_DURATION = r"-?[0-9]+(?:\.[0-9]+)? s"  # as a workbook's durations are spelt


def name_key(name: object) -> str:
    """A header's name without case, spaces or punctuation."""
    return re.sub(r"[\s_.\-:/()]+", "", str(name)).casefold()


def as_in_file(names: Sequence[Hashable], name: Any) -> Any:
    """The header's own spelling of a name that was given in any case or spacing."""
    if name in names:
        return name
    found = {other for other in names if name_key(other) == name_key(name)}
    return found.pop() if len(found) == 1 else name


def counted(count: int, one: str, several: str = "") -> str:
    """A count with its noun."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def contests_in(weight: np.ndarray | pd.Series) -> str:
    """A row of a tally stands for as many contests as its weight."""
    return counted(round(weight.sum()), "contest")


def as_mapping(option: str, value: Any, example: str) -> Mapping[Any, Any]:
    """An option that is a dict, or left out."""
    if value is not None and not isinstance(value, Mapping):
        raise DataError(Option.named(option) + f" is {value!r}; give a dict, as in {example}.")
    return value or {}


def check_option(option: str, value: object, valid: Iterable[str]) -> None:
    """Refuse a value that is not one of a reading option's valid names."""
    check_choice(option, value, valid, DataError)


def with_contests_counted(
    left_out: dict[str, int], reason: str, weights: np.ndarray
) -> dict[str, int]:
    """Add contests, given by their weights, and their voters if those are another number.

    The reason opens with "contests", as in "contests of one item".
    """
    counts = {reason: len(weights)}
    if (weights != 1).any():
        counts["voters in " + reason] = round(weights.sum())
    return left_out | {why: left_out.get(why, 0) + n for why, n in counts.items() if n}


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, with each row's number in the source."""

    frame: pd.DataFrame
    row: np.ndarray
    index: pd.Index | None = None
    """A frame's own labels for its rows, if they are distinct."""
    places: tuple[int, ...] | None = None
    """Each column's position in the file, where empty columns have been passed over."""
    is_text: bool = False
    """True for a file whose cells are all still text."""
    decimals: str = ".,"
    """The decimal sign of numbers held as text, and then the other if it is not ruled out."""
    left_out: dict[str, int] = field(default_factory=dict)
    reading: tuple[str, ...] = ()
    repeats: str = "error"
    """What becomes of an item that is in a contest twice: "error", or "best" to keep its best."""
    as_read: "Table | None" = None
    """A file's table before a layout took it apart, in which a message can find a cell."""

    @classmethod
    def from_frame(cls, frame: Any, repeats: str = "error") -> "Table":
        """Wrap any frame that narwhals knows. Rows go by a pandas integer index, else from 0."""
        if not isinstance(frame, pd.DataFrame):
            import narwhals as nw  # only other frames than pandas need it

            try:
                frame = nw.from_native(frame, eager_only=True).to_pandas()
            except TypeError:
                raise DataError(
                    f"Expected a pandas or Polars DataFrame, not {type(frame).__name__}. Read a "
                    "file with bayesrank.read, and collect a lazy frame first."
                ) from None
        numbered = pd.api.types.is_integer_dtype(frame.index)
        row = np.array(frame.index) if numbered else np.arange(len(frame))
        named = frame.index.is_unique and not isinstance(frame.index, pd.MultiIndex)
        index = frame.index.copy() if named else None
        return cls(frame.reset_index(drop=True), row, index, repeats=repeats)

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def names(self) -> list[Any]:
        return list(self.frame.columns)

    @cached_property
    def positions(self) -> dict[Hashable, list[int]]:
        """Where each name stands among the columns."""
        found: dict[Hashable, list[int]] = {}
        for position, name in enumerate(self.names):
            found.setdefault(name, []).append(position)
        return found

    @cached_property
    def position_at(self) -> dict[int, int]:
        """The inverse of `places`."""
        return {place: position for position, place in enumerate(self.places or ())}

    def place_of(self, position: int) -> int:
        """A column's position in the source."""
        return position if self.places is None else self.places[position]

    def column(self, name: Hashable, option: str) -> pd.Series:
        """The column that an option names."""
        if name not in self.names:
            raise DataError(
                f"There is no column {name!r}. The columns are {listing(self.names, 20)}: name "
                "one of them in " + Option(option) + "."
            )
        self.check_distinct([name])
        return self.frame[name]

    def check_distinct(self, names: Iterable[Hashable]) -> None:
        """Refuse any of these names that heads several columns."""
        columns = self.frame.columns
        if columns.is_unique:
            return
        twice = columns[columns.duplicated() & columns.isin(list(names))].unique()
        if len(twice):
            raise DataError(
                f"More than one column is named {listing(twice)}. Give each its own name."
            )

    def without(self, unwanted: np.ndarray, reason: str) -> "Table":
        """Leave rows out, and count them."""
        if not unwanted.any():
            return self
        frame = self.frame[~unwanted].reset_index(drop=True)
        index = None if self.index is None else self.index[~unwanted]
        kept = replace(self, frame=frame, row=self.row[~unwanted], index=index)
        return kept.counting(reason, unwanted.sum())

    def counting(self, reason: str, count: int) -> "Table":
        """Record that something was left out."""
        if not count:
            return self
        total = self.left_out.get(reason, 0) + int(count)
        return replace(self, left_out=self.left_out | {reason: total})

    def counting_contests(self, reason: str, weights: np.ndarray) -> "Table":
        """Record that contests of these weights were left out."""
        return replace(self, left_out=with_contests_counted(self.left_out, reason, weights))

    def noting(self, *sentences: str) -> "Table":
        """Record how something was read."""
        return replace(self, reading=(*self.reading, *sentences))

    def numbers(self, name: Hashable, option: str) -> np.ndarray:
        """A column as floats, with NaN for whatever is not a number."""
        column = self.column(name, option)
        if pd.api.types.is_numeric_dtype(column):
            return column.to_numpy(np.float64, na_value=np.nan)
        return read_numbers(column.astype("str"), self.decimals, name)

    def typed(self, column: pd.Series) -> pd.Series:
        """A file's column as numbers or booleans if every cell is one; otherwise as text."""
        if not self.is_text:
            return column
        text = column.str.strip()
        if not text.str.isascii().all():  # accents stored in two ways are one level
            text = text.str.normalize("NFC")
        sample = text.head(200)
        if sample.str.endswith(" s").any() and text.dropna().str.fullmatch(_DURATION).all():
            return text.str.removesuffix(" s").astype(np.float64)
        if sample.str.lower().isin(["true", "false"]).all():
            flags = text.str.lower().map({"true": True, "false": False})
            return text if flags.isna().any() else flags.astype(bool)
        if not (is_number(sample) | is_blank(sample)).all() or _holds_codes(text):
            return text
        try:
            values = read_numbers(text, self.decimals, column.name)
        except DataError:
            if self.decimals == ".,":  # a model reads text in this way, and asks if it must
                return text
            raise
        unread = np.isnan(values)
        if unread.all() or not is_blank(text[unread]).all():
            return text
        whole = not unread.any() and (values == np.trunc(values)).all()
        whole = whole and np.abs(values).max() < 2**53
        return pd.Series(values.astype(np.int64) if whole else values, column.index, copy=False)


def _holds_codes(text: pd.Series) -> bool:
    """Whether reading as numbers would merge or respell labels, as with 007 or a long id."""
    return bool(text.str.fullmatch("0[0-9]+|[0-9]{16,}").any())
