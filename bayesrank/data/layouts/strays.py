"""Rows and columns of a matrix that hold numbers but no ranks: totals, averages and ids."""

import re
from collections.abc import Callable, Hashable
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from bayesrank.data.layouts.likeness import are_places, comparing, sample_of, share_complete
from bayesrank.data.marks import Marks, sampled_ranks
from bayesrank.data.numbers import is_number, read_numbers
from bayesrank.data.table import Table, name_key
from bayesrank.errors import DataError, listing

NOT_RANKS = re.compile(
    "(total|final|overall|average|avg|mean|median|nett?|best)?"
    "(points|pts|score|pos|position|place|rank|ranking)|"
    "total|sum|average|avg|mean|median|overall|nett?|best|wins|podiums|starts|age|year|season|"
    "weight|count|freq|frequency|no|nr|number|#|id|index|timestamp|date|(comment|note|remark)s?"
)
_IDS = re.compile(
    "(respondent|response|resp|participant|subject|person|user|student|case|record|row|serial|"
    "judge|juror|reviewer|voter|rater|assessor|annotator|panelist|referee|ballot|contest|race|game)"
    "(id|no|nr|num|number|#)?|[psur]id|unnamed0"
)
_MOST_SUMMARIES = 4
_ROUNDING = 0.051


def without_summaries(table: Table) -> Table:
    """Leave out last rows that give each column's sum or average, whatever their label."""

    @cache
    def numbers(position: int) -> np.ndarray:
        column = table.frame.iloc[:, position]
        if pd.api.types.is_numeric_dtype(column):
            return column.to_numpy(np.float64, na_value=np.nan)
        codes, distinct = pd.factorize(column.astype("str"))
        values = read_numbers(pd.Series(distinct), table.decimals[0], position)
        return np.append(values, np.nan)[codes]

    ends = (
        range(len(table) - 1, max(1, len(table) - _MOST_SUMMARIES - 1), -1) if table.names else ()
    )
    for end in ends:
        found = [_as_summary(table, numbers, end, at) for at in range(end, len(table))]
        if all(found) and "sure" in found:
            return table.without(np.arange(len(table)) >= end, "rows of totals")
        if found[0] == "sure" and end > 2:
            raise DataError(
                f"Row {table.row[end]} holds the totals or averages of the rows above it, so row "
                f"{table.row[end + found.index(None)]} may be no result either. Remove all rows "
                "that are not results."
            )
    return table


def _as_summary(
    table: Table, numbers: Callable[[int], np.ndarray], end: int, at: int
) -> Literal["sure", "maybe"] | None:
    """Whether a row describes those before `end`; "maybe" where a result could do so too."""
    cells = table.frame.iloc[at].astype("str")
    columns = np.flatnonzero(is_number(cells)).tolist()
    if columns[:1] == [0] and not _describes(numbers(0), end, at):
        columns = columns[1:]  # the numbering of the rows may run on
    if len(columns) < 2 or not all(_describes(numbers(k), end, at) for k in columns):
        return None
    matrix = np.column_stack([numbers(k) for k in columns])
    has_label = cells.notna().sum() > len(columns)
    if end >= 2 + has_label and _is_unlike(matrix[at], matrix[:end]):
        return "sure"
    are_labels = table.frame.iloc[:end, 0].notna().all() and np.isnan(numbers(0)).all()
    lacks_label = are_labels and pd.isna(cells.iloc[0])
    return "sure" if lacks_label and not has_label and not share_complete(matrix[[at]]) else "maybe"


def _describes(column: np.ndarray, end: int, at: int) -> bool:
    above = column[:end][~np.isnan(column[:end])]
    summaries = [above.sum(), above.sum() / max(len(above), 1)]
    if 0 < len(above) >= 2 * max((above < column[at]).sum(), (above > column[at]).sum()):
        summaries.append(np.median(above))
    return bool(np.isclose(column[at], summaries, 0, _ROUNDING).any())


def _is_unlike(row: np.ndarray, above: np.ndarray) -> bool:
    """A third place is the sum of the first two, and a unanimous ranking is its own average."""
    above = above[~np.isnan(above)]
    new_fractions = not np.isin(row % 1, np.append(above % 1, 0)).all()
    too_large = row.max() > above.max(initial=0) + 1
    return bool(too_large or new_fractions) and not are_places(row[None])[0]


def item_columns(table: Table, roles: set[Hashable], marks: Marks) -> tuple[Table, list[int]]:
    """All columns that have no other role, but for those whose name and cells show otherwise."""
    positions = [k for k, name in enumerate(table.names) if name not in roles]
    if len(positions) < 3 or not len(table):
        return table, positions
    sample = table.frame.iloc[sample_of(len(table), len(positions)), positions]
    ranks = _numbers_in(sample, marks)
    named = np.array([_is_named_otherwise(name) for name in sample.columns])
    stray = np.zeros_like(named)
    # An item may be called Age or ID: then the rows are rankings with it.
    if named.any() and (~named).sum() > 1 and share_complete(ranks) <= 0.8:
        stray[named] = [_spoils(ranks[:, ~named], column) for column in ranks.T[named]]
    _refuse_unnamed_id(ranks[:, ~stray], sample.columns[~stray])
    if stray.any():
        table = table.noting(
            f"These columns hold no ranks, and are covariates: {listing(sample.columns[stray])}. "
            "If one says who ranked, pass it as referee=; if it is an item, list it in items=."
        )
    return table, np.array(positions)[~stray].tolist()


def _numbers_in(cells: pd.DataFrame, marks: Marks) -> np.ndarray:
    if not marks and all(pd.api.types.is_numeric_dtype(kind) for kind in set(cells.dtypes)):
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    text = pd.Series(cells.astype("str").to_numpy(object).ravel(), dtype="str")
    return sampled_ranks(text, marks)[0].reshape(cells.shape)


def _is_named_otherwise(name: Hashable) -> bool:
    key = name_key(name)
    ends_in_id = re.search(r"[\s_.-](?i:id)$|[a-z]I[dD]$", str(name))
    return bool(NOT_RANKS.fullmatch(key) or _IDS.fullmatch(key) or ends_in_id)


def _share_of_places(lines: np.ndarray) -> float:
    lines = comparing(lines)
    return float(are_places(lines).mean()) if len(lines) else 0.0


def _is_counter(column: np.ndarray) -> bool:
    return len(column) > 2 and bool((np.diff(column) == 1).all())


def _spoils(ranks: np.ndarray, column: np.ndarray) -> bool:
    """Whether the rows are rankings only without a column, or it never repeats a number."""
    both = np.column_stack([ranks, column])
    if any(
        share(ranks) > max(0.8, share(both) + 0.25) for share in (share_complete, _share_of_places)
    ):
        return True
    never_repeats = len(column) > both.shape[1] and len(np.unique(column)) == len(column)
    return _is_counter(column) or (never_repeats and _share_of_places(both) < 0.5)


def _refuse_unnamed_id(ranks: np.ndarray, names: pd.Index) -> None:
    """Refuse a column that counts the rows, or that alone has many numbers too large for ranks."""
    if len(ranks) < 4 or len(names) < 3:
        return
    ordered = np.sort(ranks, axis=0)
    n_large = ((np.diff(ordered, axis=0) > 0) & (ordered[1:] > len(names))).sum(axis=0)
    counts = (np.diff(ranks, axis=0) == 1).all(axis=0)
    odd = counts | (n_large >= 5)
    if not odd.any() or (~odd).sum() < 2:
        return
    rest = ranks[:, ~odd]
    spoilt = _share_of_places(rest) > 0.8 and _spoils(rest, ranks[:, odd.argmax()])
    if spoilt or (counts.any() and len(ranks) > len(names)):
        first = int(counts.argmax() if counts.any() else odd.argmax())
        raise DataError(
            f"Column {str(names[first])!r} holds numbers from {np.nanmin(ranks[:, first]):g} to "
            f"{np.nanmax(ranks[:, first]):g}, which do not look like ranks among {len(names)}. If "
            f"it says who ranked, pass referee={names[first]!r}; otherwise pick the columns of "
            "ranks with items=."
        )
