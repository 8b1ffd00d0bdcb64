"""A floor for the variance of a term that too few entries carry for a sandwich to be trusted.

One entry's n - 1 meetings in a contest are dependent. Among equals, its number of wins has the
variance of a uniform rank, which is (n + 1) / 3 times that of independent meetings. The floor is
the inverse information times that factor, fading to 1 as the entries reach ENOUGH.
"""

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.terms.design import Matrix

ENOUGH = 50
_FIRST_ROWS, _ROWS_AT_ONCE = 1024, 2**18


def rarity(data: Rankings, matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Sums that add over parts of the data, for `rare_inflation`.

    They are each term's entries that are not 0 and that are not 1, counted until all have ENOUGH,
    and the totals of n(n - 1) and n²(n - 1) over contests of size n.
    """
    carriers, low, step = np.zeros((2, matrix.shape[1])), 0, _FIRST_ROWS
    while low < data.n_entries and carriers.min() < ENOUGH:
        rows = matrix[low : low + step]
        entries = np.arange(low, low + rows.shape[0])
        weight = data.weight[np.searchsorted(data.starts, entries, side="right") - 1]
        carriers += weight @ (rows != 0), weight.sum() - weight @ (rows == 1)
        low, step = low + step, _ROWS_AT_ONCE
    sizes = np.diff(data.starts)
    meetings = data.weight * sizes * (sizes - 1)
    return carriers, np.array([meetings.sum(), meetings @ sizes])


def rare_inflation(carriers: np.ndarray, size_totals: np.ndarray) -> np.ndarray:
    """Per term, the factor on the inverse information; exactly 1 unless the term is rare."""
    typical_size = size_totals[1] / size_totals[0]
    doubt = np.maximum(1 - carriers.min(axis=0) / ENOUGH, 0)
    return 1 + doubt * (typical_size - 2) / 3
