"""A spreadsheet's #N/A or #REF! is no name."""

import numpy as np
import pandas as pd

from bayesrank.data.files.grid import column_letters
from bayesrank.data.table import Table
from bayesrank.errors import DataError

_FAILURES = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!")


def refuse_failed_formulas(table: Table, labels: pd.Index, role: str) -> None:
    """Refuse a file's labels if one is a formula's failure, and name its cell."""
    if table.as_read is None or labels.dtype != "str" or not labels.isin(_FAILURES).any():
        return
    label = labels[labels.isin(_FAILURES)][0]
    raise DataError(
        f"{_place_of(table.as_read, label, labels)} is {label}, a formula that failed, where the "
        f"{role}'s name should be. Mend the formula, or type the name."
    )


def _place_of(table: Table, label: str, labels: pd.Index) -> str:
    if label in table.names:
        return f"The name of column {column_letters(table.place_of(table.names.index(label)))}"
    holds = (table.frame == label).to_numpy(bool)
    if not holds.any():
        return "Part of a cell"
    # Covariates may have failed too: take the column that holds most of the labels.
    shared = np.array([labels.isin(cells).sum() for _, cells in table.frame.items()])
    column = int(np.argmax(shared * holds.any(axis=0)))
    return f"Cell {column_letters(table.place_of(column))}{table.row[holds[:, column].argmax()]}"
