"""Rows of totals or averages that have no such label. They are refused, never dropped."""

import numpy as np

from bayesrank.data.layouts.likeness import are_places, n_tied
from bayesrank.data.marks import sampled_ranks
from bayesrank.data.sample import Sample
from bayesrank.data.table import Table
from bayesrank.errors import DataError

ROUNDING = 0.051
_LAST_ROWS = 4


def refuse_totals(table: Table) -> None:
    """Refuse a last row that is no ranking, and holds each column's sum or its mean."""
    tail = Sample(table, slice(-_LAST_ROWS - 20, None)).cells.numbers
    for back in range(min(_LAST_ROWS, len(table) - 2), 0, -1):
        row, above = tail[-back], tail[:-back]
        columns = np.flatnonzero(~np.isnan(row) & ~np.isnan(above).all(axis=0))
        if len(columns) and columns[0] == 0 and row[0] == above[-1, 0] + 1:
            columns = columns[1:]  # the numbering of the rows may run on
        if len(columns) < 2 or len(above) < 3 or not _is_unlike(row[columns], above[:, columns]):
            continue
        if all(_sums_up(table, k, len(table) - back, row[k]) for k in columns.tolist()):
            raise DataError(
                f"Row {table.row[-back]} holds the totals or averages of the rows above it. "
                "Remove it, and any other row that is not a result; if it is one, move it up."
            )


def _is_unlike(row: np.ndarray, above: np.ndarray) -> bool:
    """A third place is the sum of the first two, and a unanimous ranking is its own average."""
    numbers = above[~np.isnan(above)]
    new_fractions = not np.isin(row % 1, np.append(numbers % 1, 0)).all()
    ties_each = (above == row).any(axis=0).all() and n_tied(row) == len(row)
    ties_each = ties_each and are_places(above.T).all() and not n_tied(above.T).any()
    too_large = row.max() > numbers.max() + 1
    return bool(ties_each or ((too_large or new_fractions) and not are_places(row)))


def _sums_up(table: Table, position: int, end: int, value: float) -> bool:
    above = sampled_ranks(table.frame.iloc[:end, position].astype("str"), None)[0]
    return bool(np.isclose(value, [np.nansum(above), np.nanmean(above)], 0, ROUNDING).any())
