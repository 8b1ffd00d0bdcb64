"""Rows that people add to their results: totals, and notes below the table."""

import numpy as np
import pandas as pd

from bayesrank.data.numbers import is_number, read_numbers
from bayesrank.data.table import Table

_TOTAL = (
    r"(?i)\s*(?:(?:grand |sub-?)?totals?|sum|average|avg\.?|mean|median)"
    r"(?: (?:of )?(?:rank|place|position|point|score)s?)?:?\s*"
)


def without_notes(table: Table) -> Table:
    """Leave out last rows of one cell each, if an empty row parts them from the table."""
    filled = table.frame.notna().sum(axis=1).to_numpy()
    end = np.flatnonzero(filled > 1).max(initial=-1)
    if end < 0 or not (gaps := np.flatnonzero(filled[end:] == 0)).size:
        return table
    below = np.arange(len(table)) > end + gaps[0]
    return table.without(below & (filled == 1), "notes below the table")


def without_totals(table: Table) -> Table:
    """Leave out rows headed Total or the like, if the last is one and numbers bear them all out."""
    if len(table) < 3:
        return table
    last = table.frame.iloc[-1].astype("str")
    headed = np.flatnonzero(last.str.fullmatch(_TOTAL))
    if not len(headed):
        return table
    totals = table.frame.iloc[:, headed[0]].str.fullmatch(_TOTAL).to_numpy(bool)
    borne_out = table.frame[totals].notna().sum(axis=1).to_numpy() == 1
    for position in np.flatnonzero(is_number(last)):
        values = read_numbers(table.frame.iloc[:, position], table.decimals[0], position)
        borne_out |= _sums_up(values, totals)
    return table.without(totals & borne_out.all(), "rows of totals")


def _sums_up(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Whether each row of totals sums its own block or, at the end, describes the whole column."""
    data = pd.Series(np.where(totals, np.nan, values))
    block = np.cumsum(totals) - totals
    subtotal = data.groupby(block).transform("sum", min_count=2).to_numpy()
    whole = [data.sum(), data.mean(), data.median()] if data.nunique() > 1 else [data.sum()]
    at_end = np.logical_and.accumulate(totals[::-1])[::-1]
    describes = np.isclose(values[:, None], whole, 0, 0.051).any(axis=1)
    return (np.isclose(values, subtotal, 0, 0.051) | (at_end & describes))[totals]
