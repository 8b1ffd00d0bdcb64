"""Scores from coefficients, and gradients back from contests to coefficients."""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel

_ROWS_AT_ONCE = 1024  # stay in the first-level cache while each covariate is added


@kernel
def linear_scores(
    coefficients: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
) -> np.ndarray:
    """Multiply by `[sparse, dense.T]`, the sparse part given by its CSR arrays.

    Empty `pointers` stand for a single 1 in each row.
    """
    n_dense, n_rows = dense.shape
    scores = np.empty(n_rows)
    if len(pointers) == 0:
        for row in range(n_rows):
            scores[row] = coefficients[np.uint32(indices[row])]
    else:
        for row in range(n_rows):
            total = 0.0
            cell, end = np.uint64(pointers[row]), np.uint64(pointers[row + 1])
            while cell < end:
                total += values[cell] * coefficients[np.uint32(indices[cell])]
                cell += np.uint64(1)
            scores[row] = total
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        part = scores[first : first + _ROWS_AT_ONCE]
        for term in range(n_dense):
            effect, column = coefficients[len(coefficients) - n_dense + term], dense[term, first:]
            for row in range(len(part)):
                part[row] += effect * column[row]
    return scores


@kernel
def linear_gradient(
    slope: np.ndarray,
    coefficients: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
) -> np.ndarray:
    """The transpose of `linear_scores`; `coefficients` gives only the length."""
    n_dense, n_rows = dense.shape
    gradient = np.zeros(len(coefficients))
    if len(pointers) == 0:
        for row in range(n_rows):
            gradient[np.uint32(indices[row])] += slope[row]
    else:
        for row in range(n_rows):
            cell, end = np.uint64(pointers[row]), np.uint64(pointers[row + 1])
            while cell < end:
                gradient[np.uint32(indices[cell])] += values[cell] * slope[row]
                cell += np.uint64(1)
    for term in range(n_dense):
        column, total = dense[term], 0.0
        for row in range(n_rows):
            total += column[row] * slope[row]
        gradient[len(gradient) - n_dense + term] = total
    return gradient


@kernel
def row_gradient(
    weight: np.ndarray, slope: np.ndarray, scores: np.ndarray, row: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Sum each side's slope, times its contest's weight, into its row of `scores`."""
    gradient = np.zeros(len(scores))
    side = np.uint64(0)
    for contest in range(len(weight)):
        factor, end = weight[contest], np.uint64(starts[contest + 1])
        while side < end:
            gradient[np.uint32(row[side])] += factor * slope[side]
            side += np.uint64(1)
    return gradient


@borrowing
def add_multiple(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    """`total += factor * values`, with no temporary array.

    Not SciPy's `daxpy`: its BLAS and NumPy's each have threads that spin between calls, and a loop
    that takes turns with the two runs several times slower.
    """
    for at in range(len(total)):
        total[at] += factor * values[at]


@kernel
def league_totals(values: np.ndarray, like: np.ndarray, league: np.ndarray) -> np.ndarray:
    """Sum the items' values by league; `like` gives only the number of leagues."""
    totals = np.zeros(len(like))
    for item in range(len(values)):
        totals[np.uint32(league[item])] += values[item]
    return totals


@kernel
def league_values(per_league: np.ndarray, league: np.ndarray) -> np.ndarray:
    """Give each item its league's value: the transpose of `league_totals`."""
    values = np.empty(len(league))
    for item in range(len(league)):
        values[item] = per_league[np.uint32(league[item])]
    return values
