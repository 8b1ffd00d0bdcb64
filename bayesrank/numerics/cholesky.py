"""The root of a dense covariance, from its inverse."""

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

_RIDGE = 1e-11  # of the diagonal: above the rounding in a sum of a million terms


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """Upper triangular U, such that U U' inverts a positive semi-definite matrix, in its place.

    A direction that the matrix leaves free gets a vast variance; a parameter that it does not
    involve at all gets none.
    """
    is_involved = matrix.diagonal() > 0
    np.fill_diagonal(matrix, np.where(is_involved, matrix.diagonal() * (1 + _RIDGE), 1.0))
    lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    root = dtrtri(lower, lower=True, overwrite_c=True)[0].T
    root[~is_involved] = 0.0
    return root
