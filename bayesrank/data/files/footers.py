"""Rows that people add to their results: labelled totals, and notes below the table."""

import re

import numpy as np
import pandas as pd

from bayesrank.data.layouts.totals import ROUNDING
from bayesrank.data.numbers import is_blank, is_number, read_numbers
from bayesrank.data.table import Table
from bayesrank.errors import DataError

_OF = r"(?: (?:of )?(?:rank|place|position|point|score)s?)?:?\s*"
_SUM = rf"(?i)\s*(?:(?:grand |sub-?)?totals?|sum){_OF}"
_TOTAL = rf"(?i)\s*(?:(?:grand |sub-?)?totals?|sum|average|avg\.?|mean|median){_OF}"


def without_notes(table: Table, filled: np.ndarray) -> Table:
    """Leave out last rows of one cell each, if an empty row parts them from the table.

    `filled` counts each row's cells.
    """
    end = np.flatnonzero(filled > 1).max(initial=-1)
    if end < 0 or not (gaps := np.flatnonzero(filled[end:] == 0)).size:
        return table
    below = np.arange(len(table)) > end + gaps[0]
    return table.without(below & (filled == 1), "notes below the table")


def without_totals(table: Table) -> Table:
    """Leave out rows headed Total or the like, if the last is one and the numbers bear them out.

    An item or a judge may have such a name, and 3 is the sum of first and second place. So the
    rows must also hold numbers that no result could be; if they hold none, they are refused.
    """
    if len(table) < 3:
        return table
    before, last = (row.astype("str") for _, row in table.frame.tail(2).iterrows())
    headed = [k for k, cell in enumerate(last.fillna("")) if re.fullmatch(_TOTAL, cell)]
    if not headed:
        return table
    is_name = ~(is_number(last) | is_blank(last) | last.str.fullmatch(_TOTAL).to_numpy(bool))
    if (is_name & (last != before).to_numpy()).any() or is_name[headed[0] :].any():
        return table  # a row of totals names nothing but the contest that it closes
    labels = table.frame.iloc[:, headed[0]]
    totals = labels.str.fullmatch(_TOTAL).to_numpy(bool)
    columns = [k for k in np.flatnonzero(is_number(last)) if k > headed[0]]
    if not columns:
        bare = table.frame[totals].notna().sum(axis=1).to_numpy() == 1
        return table.without(totals & bare.all(), "rows of totals")
    if totals.sum() > len(table) - 2:
        return table
    values = np.column_stack(
        [read_numbers(table.frame.iloc[:, k], table.decimals[0], k) for k in columns]
    )
    are_sums = labels[totals].str.fullmatch(_SUM).to_numpy(bool)
    matched = np.column_stack([_sums_up(column, totals, are_sums) for column in values.T])
    unlike = _are_unlike(values[totals], values[~totals])
    if not (2 * matched.sum(axis=1) >= (~np.isnan(values[totals])).sum(axis=1)).all():
        is_doubtful = len(columns) > 1 and totals.sum() == 1 and unlike.all()
    elif _is_borne_out(matched & unlike, values[~totals]) and (
        matched.sum() > 1 or last.isna().any()
    ):
        return table.without(totals, "rows of totals")
    else:
        is_doubtful = (matched & unlike).any() or (matched.all() and _all_tie(values, totals))
    if is_doubtful:
        raise DataError(
            f"Row {table.row[-1]} is headed {last.iloc[headed[0]]!r}, and could be a result or sum "
            "up the rows above it. Remove it or, if it is a result, move it up."
        )
    return table


def _sums_up(values: np.ndarray, totals: np.ndarray, are_sums: np.ndarray) -> np.ndarray:
    """Whether each row of totals sums its own block or, at the end, describes the whole column."""
    data = pd.Series(np.where(totals, np.nan, values))
    block = np.cumsum(totals) - totals
    subtotal = data.groupby(block).transform("sum", min_count=2).to_numpy()[totals]
    at_end = np.logical_and.accumulate(totals[::-1])[::-1][totals]

    def equals(number: float | np.ndarray) -> np.ndarray:
        return np.isclose(values[totals], number, 0, ROUNDING)

    is_sum = equals(subtotal) | (at_end & equals(data.sum()))
    return np.where(are_sums, is_sum, at_end & (equals(data.mean()) | equals(data.median())))


def _are_unlike(totals: np.ndarray, results: np.ndarray) -> np.ndarray:
    """Which numbers are past the last place, or have fractions that no result has."""
    results = results[~np.isnan(results)]
    new_fraction = (totals % 1 > 0) & ~np.isin(totals % 1, results % 1)
    return new_fraction | (totals > results.max(initial=0) + 1)


def _is_borne_out(signs: np.ndarray, results: np.ndarray) -> bool:
    """Beside other columns, one of decimals is no proof: any of its numbers has a new fraction."""
    has_decimals = (results % 0.5 > 0).any(axis=0)
    return bool(signs[:, ~has_decimals].any() or signs.sum() >= min(2, signs.shape[1]))


def _all_tie(values: np.ndarray, totals: np.ndarray) -> bool:
    """Whether the last row only repeats, in several columns, numbers that stand above it."""
    return values.shape[1] > 1 and bool((values[~totals] == values[-1]).any(axis=0).all())
