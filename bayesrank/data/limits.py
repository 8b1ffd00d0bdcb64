"""Stated limits on size. Each check is arithmetic, so it refuses before the work starts."""

import numpy as np

from bayesrank.errors import LimitError

MAX_CONTEST_SIZE = 100_000
MAX_PAIRS = 200_000_000
MAX_DESIGN_CELLS = 1_000_000_000
MAX_FILLED_ENTRIES = 50_000_000
MAX_SHEET_CELLS = 100_000_000


def check_contest_size(size: int, contest: object) -> None:
    """Refuse a contest with too many entries."""
    if size > MAX_CONTEST_SIZE:
        raise LimitError(
            f"Contest {str(contest)!r} has {size:,} entries; the limit is {MAX_CONTEST_SIZE:,}. "
            "Check that contest= names the column that tells contests apart."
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
            'Use BradleyTerry with likelihood="ranking", which forms no pairs.'
        )


def check_design_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a design matrix with too many cells."""
    cells = int(n_rows) * int(n_columns)
    if cells > MAX_DESIGN_CELLS:
        raise LimitError(
            f"The formula makes {n_columns:,} columns for {n_rows:,} rows, {cells:,} cells; the "
            f"limit is {MAX_DESIGN_CELLS:,}. Move columns with many levels from the formula to "
            "groups=."
        )


def check_filled_entries(n_contests: int, n_items: int) -> None:
    """Refuse top-k lists that would make too many entries once every item is filled in."""
    entries = int(n_contests) * int(n_items)
    if entries > MAX_FILLED_ENTRIES:
        raise LimitError(
            f'omitted="behind" puts all {n_items:,} items in each of {n_contests:,} contests, '
            f"{entries:,} entries; the limit is {MAX_FILLED_ENTRIES:,}. If not every item was on "
            'offer in every contest, use omitted="absent".'
        )
