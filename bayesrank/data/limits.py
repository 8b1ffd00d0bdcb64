"""Stated limits on size. Each check is arithmetic, so it refuses before the work starts."""

import numpy as np

from bayesrank.errors import LimitError, Option

MAX_CONTEST_SIZE = 100_000
MAX_PAIRS = 200_000_000
MAX_DESIGN_CELLS = 1_000_000_000
MAX_FILLED_ENTRIES = 50_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_EMPTY_CELLS = 25_000_000
MAX_STRAY_SPAN = 2_000_000
MAX_UNPACKED_BYTES = 2**30


def check_contest_size(size: int, contest: object) -> None:
    """Refuse a contest with too many entries."""
    if size > MAX_CONTEST_SIZE:
        raise LimitError(
            f"Contest {str(contest)!r} has {size:,} entries; the limit is {MAX_CONTEST_SIZE:,}. "
            "Check that " + Option("contest") + " names the column that tells contests apart."
        )


def count_pairs(starts: np.ndarray) -> int:
    """Count the pairs of entries that share a contest."""
    sizes = np.diff(starts)
    return int((sizes * (sizes - 1) // 2).sum())


def check_pairs(starts: np.ndarray) -> None:
    """Refuse contests that would expand to too many pairs."""
    pairs = count_pairs(starts)
    if pairs > MAX_PAIRS:
        raise LimitError(
            f"These contests hold {pairs:,} pairs of entries; the limit is {MAX_PAIRS:,}. "
            "Use "
            + Option(model="BradleyTerry")
            + " with "
            + Option(likelihood="ranking")
            + ", which forms no pairs."
        )


def check_design_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a design matrix with too many cells."""
    cells = int(n_rows) * int(n_columns)
    if cells > MAX_DESIGN_CELLS:
        raise LimitError(
            f"The formula makes {n_columns:,} columns for {n_rows:,} rows, {cells:,} cells; the "
            f"limit is {MAX_DESIGN_CELLS:,}. Move columns with many levels from the formula to "
            + Option("groups")
            + "."
        )


def check_filled_entries(n_contests: int, n_items: int) -> None:
    """Refuse top-k lists that would make too many entries once every item is filled in."""
    entries = int(n_contests) * int(n_items)
    if entries > MAX_FILLED_ENTRIES:
        raise LimitError(
            Option(omitted="behind")
            + f" puts all {n_items:,} items in each of {n_contests:,} contests, "
            f"{entries:,} entries; the limit is {MAX_FILLED_ENTRIES:,}. If not every item was on "
            "offer in every contest, use " + Option(omitted="absent") + "."
        )


def check_table_cells(what: str, cells: int) -> None:
    """Refuse a sheet, or JSON records, that span too many cells."""
    if cells > MAX_SHEET_CELLS:
        raise LimitError(
            f"{what} spans {cells:,} cells; the limit is {MAX_SHEET_CELLS:,}. Save only the "
            "columns that are needed, or save it as CSV or Parquet."
        )


def check_unpacked_size(name: str, n_bytes: int) -> None:
    """Refuse an archive that unpacks to too much."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"Unpacked, {name} is larger than the limit of {MAX_UNPACKED_BYTES:,} bytes. Give its "
            "table as a CSV or Parquet file that is not compressed."
        )
