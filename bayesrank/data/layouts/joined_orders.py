"""A whole order in one cell, as in `Speed;Price;Quality` or `a > b = c`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesrank.data.labels import Labels, encode

# An item's name may well hold a comma, so a rarer separator comes first.
_SEPARATORS = (";", "|", "\n", "→", "->", ">", ",")
_LISTED = r"^\s*[\[(](.*)[\])]\s*$"


def as_text(column: pd.Series) -> pd.Series:
    """Cells as text, in which the members of a list are on a line each."""
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        lists = list | tuple | np.ndarray
        column = column.astype(object).map(
            lambda cell: "\n".join(map(str, cell)) if isinstance(cell, lists) else cell
        )
    return column.astype("str")


def separator_in(text: pd.Series) -> str | None:
    """What parts the items, if at least a third of the filled cells hold several."""
    cells = text.dropna().head(1_000).tolist()
    for separator in _SEPARATORS:
        if cells and 3 * sum(separator in cell for cell in cells) >= len(cells):
            return separator
    return None


def split_orders(text: pd.Series, separator: str) -> tuple[np.ndarray, Labels, np.ndarray]:
    """For each item of each cell: the cell's position, the item, and its position in the cell."""
    is_printed_list = bool(text.dropna().str.fullmatch(_LISTED).all())
    if is_printed_list:  # as in ['a', 'b']
        text = text.str.replace(_LISTED, r"\1", regex=True)
    cells = pa.chunked_array([pa.array(text.fillna(""), pa.large_string())]).combine_chunks()
    lists = pc.split_pattern(cells, separator)
    parts = pd.Series(lists.flatten(), dtype="str").str.strip(
        " \t\r\n\u00a0" + ("'\"" if is_printed_list else "")
    )
    filled = (parts != "").to_numpy()
    cell = np.asarray(pc.list_parent_indices(lists), np.int32)[filled]
    return cell, encode(parts[filled]), np.arange(len(cell)) - np.searchsorted(cell, cell)
