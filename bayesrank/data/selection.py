"""`where`: keep the rows that meet some conditions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Columns
from bayesrank.data.dates import is_date, read_dates, read_period
from bayesrank.data.labels import encode, others
from bayesrank.data.numbers import is_blank, is_number, read_numbers
from bayesrank.data.table import Table, as_in_file, with_contests_counted
from bayesrank.errors import DataError, Option, listing

Where = Mapping[str, Any] | str | Iterable[str] | None
NOT_SELECTED = "not selected by " + Option("where")

_OPERATOR = re.compile(r"<=|>=|!=|==|=|<|>")
_ORDERINGS = {
    "<": (np.less, "below", "before"),
    "<=": (np.less_equal, "at most", "no later than"),
    ">": (np.greater, "above", "after"),
    ">=": (np.greater_equal, "at least", "no earlier than"),
}


class Condition(NamedTuple):
    column: Any
    operator: str
    value: str


class Selected(NamedTuple):
    """A table, and which of its rows were kept."""

    table: Table
    kept: np.ndarray

    def left_out(self, columns: Columns, options: Mapping[str, Any]) -> dict[str, int]:
        """Count the contests and voters of the other rows, where those are not the same number."""
        table, kept = self
        lost, is_long = ~kept, columns.item in table.names
        if is_long:
            parts = (
                [columns.contest] if columns.contest in table.names else columns.contest.split(":")
            )
            if not set(parts) <= set(table.names):
                return {}
            contest = table.frame[parts].ffill().groupby(parts, dropna=False).ngroup()
            lost = (~contest.isin(contest[kept]) & ~contest.duplicated()).to_numpy()
        weights = np.ones(len(table))
        if (weight := as_in_file(table.names, options.get("weight"))) in table.names:
            weights = np.nan_to_num(table.numbers(weight, "weight"))
        counts = with_contests_counted({}, "contests " + NOT_SELECTED, weights[lost])
        return counts if is_long else dict(list(counts.items())[1:])


@dataclass
class Selection:
    """Conditions, and what they have met so far in one file or several."""

    where: Where = None
    dates: str | None = None
    _met: dict[Condition, bool] = field(default_factory=dict)
    _held: dict[Any, list[str]] = field(default_factory=dict)
    last: Selected | None = None
    """The latest table, if it lost any row."""

    def apply(self, table: Table) -> Table:
        """Keep the rows that hold one of a column's ``=`` values, and meet every other test."""
        by_column = defaultdict(list)
        for condition in _conditions(self.where, table):
            by_column[condition.column].append(condition)
        # Equality comes first, so that it can set aside rows that cannot be compared.
        kept = np.ones(len(table), bool)
        for name, conditions in by_column.items():
            kept &= self._equalities(table, name, conditions)
        sentences = [_describe_equalities(name, tests) for name, tests in by_column.items()]
        table = table.noting(*filter(None, sentences))
        for name, conditions in by_column.items():
            for condition in (c for c in conditions if c.operator in _ORDERINGS):
                table, kept = self._ordered(table, kept, name, condition)
        self.last = None if kept.all() else Selected(table, kept)
        return table.without(~kept, "rows " + NOT_SELECTED)

    def columns(self, table: Table) -> list[Any]:
        """The names of the columns that are tested."""
        return list(dict.fromkeys(test.column for test in _conditions(self.where, table)))

    def check(self) -> None:
        """Refuse a value that no row has held: it is most likely mistyped."""
        for (name, _, value), met in self._met.items():
            if not met:
                raise DataError(
                    f"No row has {value!r} in column {str(name)!r}, as "
                    + Option("where")
                    + f" asks. It holds {listing(dict.fromkeys(self._held[name]), 12)}."
                )

    def _equalities(self, table: Table, name: Any, conditions: list[Condition]) -> np.ndarray:
        column = table.column(name, "where")
        tests = [condition for condition in conditions if condition.operator not in _ORDERINGS]
        if not tests:
            return np.ones(len(table), bool)
        cells = _comparable(column)
        self._held.setdefault(name, []).extend(cells.dropna().unique())
        wanted = np.full(len(table), all(test.operator == "!=" for test in tests))
        unwanted = np.zeros(len(table), bool)
        for test in tests:
            equal = self._equal(table, column, cells, test.value)
            self._met[test] = self._met.get(test, not test.value) or bool(equal.any())
            (unwanted if test.operator == "!=" else wanted)[equal] = True
        return wanted & ~unwanted

    def _equal(self, table: Table, column: pd.Series, cells: pd.Series, value: str) -> np.ndarray:
        """Cells spelt as the value is or, failing any, those that are the same day."""
        if not value:
            return (cells.isna() | (cells == "")).to_numpy()
        equal = (cells == value).to_numpy()
        if not equal.any() and is_date(value) and _holds_dates(cells):
            dates = read_dates(column, table.row, self.dates)
            start, end = read_period(value, self.dates)
            return (start <= dates) & (dates < end)
        return equal

    def _ordered(
        self, table: Table, kept: np.ndarray, name: Any, condition: Condition
    ) -> tuple[Table, np.ndarray]:
        _, operator, value = condition
        column = table.column(name, "where")
        compare, of_numbers, of_dates = _ORDERINGS[operator]
        if _holds_dates(column[kept]) and not re.fullmatch(r"[0-9]{5,}", value):
            values = _dates(table, column, kept, self.dates)
            start, end = read_period(value, self.dates)
            # Up to 2023 takes in the whole of that year.
            bound = start if operator in ("<", ">=") else end - np.timedelta64(1, "us")
            empty, words = np.isnat(values), of_dates
        else:
            values, bound = _numbers(table, column, kept, condition)
            empty, words = np.isnan(values), of_numbers
        sentence = f"Only rows whose {str(name)!r} is {words} {value} were kept."
        if n_empty := (empty & kept).sum():
            sentence += f" It is empty in {n_empty:,} of those left out."
        return table.noting(sentence), kept & compare(values, bound)


def _conditions(where: Where, table: Table) -> Iterator[Condition]:
    if isinstance(where, Mapping):
        for given, wanted in where.items():
            several = np.iterable(wanted) and not isinstance(wanted, str)
            values = list(wanted) if several else [wanted]
            if not values:
                raise DataError(Option.named("where") + f" lists no value for {str(given)!r}.")
            yield from (_of_value(table, as_in_file(table.names, given), v) for v in values)
    elif where is not None:
        texts = [where] if isinstance(where, str) or not np.iterable(where) else where
        yield from (_of_text(table, text) for text in texts)


def _of_value(table: Table, name: Any, value: Any) -> Condition:
    """In a dict, a value may open with its operator, unless cells hold just that, as in <18."""
    words = _as_cell(value)
    operator = _OPERATOR.match(words)
    if not operator or operator[0] in ("=", "=="):
        return Condition(name, "=", words)
    if (_comparable(table.column(name, "where")) == words).any():
        return Condition(name, "=", words)
    return Condition(name, operator[0], _as_cell(words[operator.end() :]))


def _of_text(table: Table, text: Any) -> Condition:
    """Split at the first operator that follows a column's name, which may itself hold one."""
    signs = _OPERATOR.finditer(text, 1) if isinstance(text, str) else ()
    splits = [
        Condition(
            as_in_file(table.names, text[: sign.start()].strip()),
            sign[0].replace("==", "="),
            _as_cell(text[sign.end() :]),
        )
        for sign in signs
    ]
    if not splits:
        raise DataError(
            Option.named("where")
            + f" is {text!r}; give it as COL=VALUE, or with one of !=, <, <=, > and >=, as in "
            + Option(where="season>=2020")
            + "."
        )
    return next((split for split in splits if split.column in table.names), splits[0])


def _as_cell(value: Any) -> str:
    return "" if value is None else _comparable(pd.Series([value], dtype=object)).fillna("")[0]


def _comparable(values: pd.Series) -> pd.Series:
    """Text in which 2023, 2023.0 and "2023" are alike, and so are True and TRUE."""
    text = values.astype("str").str.strip().str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    return text.replace({"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"})


def _describe_equalities(name: Any, conditions: list[Condition]) -> str:
    parts = [
        f"{verb} {listing(values)}"
        for operator, verb in {"=": "is", "!=": "is not"}.items()
        if (values := [c.value for c in conditions if c.operator == operator])
    ]
    return f"Only rows whose {str(name)!r} {' and '.join(parts)} were kept." if parts else ""


def _holds_dates(column: pd.Series) -> bool:
    """Whether most of the first cells are dates; the rest are then faults."""
    sample = _comparable(column.dropna().head(50))
    sample = sample[~is_blank(sample)]
    return 2 * sum(map(is_date, sample)) > len(sample)


def _dates(table: Table, column: pd.Series, kept: np.ndarray, order: str | None) -> np.ndarray:
    """Rows that are already left out may show the order of day and month, but need be no dates."""
    codes, distinct = encode(column[~kept])
    telling = kept.copy()
    if column.dtype.kind != "M" and len(distinct) < 100_000:
        telling[~kept] = np.array([*map(is_date, distinct), False])[codes]
    return read_dates(column.where(telling), table.row, order)


def _numbers(
    table: Table, column: pd.Series, kept: np.ndarray, condition: Condition
) -> tuple[np.ndarray, Any]:
    name, operator, value = condition
    values = table.numbers(name, "where")
    unread = np.flatnonzero(np.isnan(values) & kept)
    if len(wrong := unread[~is_blank(column.iloc[unread].astype("str"))]):
        cell = str(column.iloc[wrong[0]])
        raise DataError(
            f"Row {table.row[wrong[0]]} has {cell!r} in column {str(name)!r}{others(len(wrong))}, "
            f"but {operator} compares numbers or dates. Correct it, or leave such rows out with "
            "the further condition " + Option(where=f"{name}!={cell}") + "."
        )
    bound = pd.Series([value], dtype="str")
    if not is_number(bound)[0]:
        raise DataError(
            f"Column {str(name)!r} holds numbers, but "
            + Option("where")
            + f" compares it with {value!r}. Give a number"
            + (", or save a spreadsheet's day numbers as dates." if is_date(value) else ".")
        )
    if "," in value:
        raise DataError(
            f"The comma in {value!r} could mean decimals or thousands. Write the number in "
            + Option("where")
            + " with a decimal point, and no comma."
        )
    return values, read_numbers(bound, ".", name)[0]
