"""Enough rows of a table to judge a reading by."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from bayesrank.data.layouts.likeness import sample_of
from bayesrank.data.marks import Cells, Marks, sampled_cells
from bayesrank.data.table import Table

_HEAD_ROWS = 1_500
_MOST_ROWS = 9_000
_CONTESTS = 100


class Sample:
    """Some rows, with every cell read as text, as a label and as a result."""

    def __init__(self, table: Table, rows: np.ndarray | slice, marks: Marks = None) -> None:
        self.table, self.names, self.marks = table, table.names, marks
        self.frame = table.frame.iloc[rows]

    @classmethod
    def spread(cls, table: Table, marks: Marks = None) -> "Sample":
        """Rows from all over the table."""
        return cls(table, sample_of(len(table), len(table.names)), marks)

    @classmethod
    def head(cls, table: Table, marks: Marks = None) -> "Sample":
        """The first rows, in which the entries of a contest are usually together."""
        return cls(table, slice(min(_HEAD_ROWS, 200_000 // max(len(table.names), 1) + 20)), marks)

    @classmethod
    def whole_contests(cls, table: Table, contest: Hashable, marks: Marks = None) -> "Sample":
        """All rows of the first contests, wherever they are."""
        if len(table) <= _HEAD_ROWS:
            return cls(table, slice(None), marks)
        column = table.frame[contest]
        rows = np.flatnonzero(column.isin(column.head(_HEAD_ROWS).unique()[:_CONTESTS]))
        codes = pd.factorize(column.iloc[rows], use_na_sentinel=False)[0]
        n_kept = max(1, int(np.searchsorted(np.bincount(codes).cumsum(), _MOST_ROWS)))
        return cls(table, rows[codes < n_kept][:_MOST_ROWS], marks)

    def __len__(self) -> int:
        return len(self.frame)

    def position(self, name: Hashable) -> int:
        return self.names.index(name)

    @cached_property
    def text(self) -> np.ndarray:
        """Each cell without outer spaces; "" where it is empty."""
        codes, distinct = self._coded
        return np.array([*distinct, ""], object)[codes]

    @property
    def labels(self) -> np.ndarray:
        """A code that equal cells share, in any column; -1 where a cell is empty."""
        return self._coded[0]

    @cached_property
    def _coded(self) -> tuple[np.ndarray, list[str]]:
        frame = self.frame if self.table.is_text else self.frame.astype("str")
        codes, distinct = pd.factorize(frame.to_numpy(object).ravel())
        stripped = np.array([cell.strip() or None for cell in distinct], object)
        merged, distinct = pd.factorize(stripped)
        return np.append(merged, -1)[codes].reshape(frame.shape), list(distinct)

    @cached_property
    def cells(self) -> Cells:
        """What each cell is as a result."""
        kinds = () if self.table.is_text or self.marks else set(self.frame.dtypes)
        if kinds and all(pd.api.types.is_numeric_dtype(kind) for kind in kinds):
            numbers = self.frame.to_numpy(np.float64, na_value=np.nan)
            filled = ~np.isnan(numbers)
            finite = np.where(np.isfinite(numbers), numbers, np.nan)
            return Cells(finite, filled, filled, np.zeros_like(filled))
        codes, distinct = self._coded
        return sampled_cells(distinct, self.marks).take(codes)

    @cached_property
    def holds_results(self) -> np.ndarray:
        """Per column. A few results suffice: the rest may be unknown marks, to be reported."""
        return 4 * self.cells.is_result.sum(axis=0) >= self.cells.is_filled.sum(axis=0)

    def groups(self, columns: Sequence[int]) -> np.ndarray:
        """Number the rows' combinations of labels in some columns, in order of appearance."""
        codes = np.zeros(len(self), np.int64)
        for column in columns:
            codes = pd.factorize(codes * (self.labels.size + 1) + self.labels[:, column] + 1)[0]
        return codes
