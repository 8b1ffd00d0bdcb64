"""The linear map from strengths, group effects and covariate effects to the sides' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from bayesrank.numerics.blocks import add_block_gradient, block_scores
from bayesrank.numerics.linear import linear_gradient, linear_scores
from bayesrank.numerics.segments import distinct_segments


@dataclass(frozen=True, eq=False)
class Predictor:
    """A matrix of rows by coefficients: in the order of a design's layout."""

    sparse: csr_array
    """The leading columns: items, levels, and the terms of a sparse design."""
    dense: np.ndarray
    """The remaining columns, transposed: terms by rows."""

    @classmethod
    def of(cls, columns: Sequence[Any], side: np.ndarray | None = None) -> Self:
        """From blocks of entries by coefficients, of which the last may be dense.

        Given each entry's side, a row is the sum of a team's members.
        """
        *parts, dense = columns
        if issparse(dense):
            parts.append(dense)
            dense = np.empty((dense.shape[0], 0))
        sparse = hstack(parts, format="csr") if len(parts) > 1 else parts[0]
        if side is not None:
            members = one_hot(side, int(side[-1]) + 1).T.tocsr()
            sparse, dense = members @ sparse, members @ dense
        sparse.sort_indices()  # SciPy might later do so in place, and `arrays` shares the values
        return cls(sparse, np.array(dense.T, order="C"))

    @property
    def n_rows(self) -> int:
        return self.sparse.shape[0]

    @cached_property
    def n_coefficients(self) -> int:
        return self.sparse.shape[1] + len(self.dense)

    @property
    def sparse_per_row(self) -> float:
        return self.sparse.nnz / max(self.n_rows, 1)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """The last arguments of the `linear_scores` and `linear_gradient` kernels."""
        pointers, values = self.sparse.indptr.astype(np.int64), self.sparse.data
        if (np.diff(pointers) == 1).all() and (values == 1).all():
            pointers, values = pointers[:0], values[:0]
        return pointers, self.sparse.indices.astype(np.int32, copy=False), values, self.dense

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        return linear_scores(coefficients, *self.arrays)

    def gradient(self, slope: np.ndarray) -> np.ndarray:
        """Carry a slope per row back to the coefficients."""
        return linear_gradient(slope, np.empty(self.n_coefficients), *self.arrays)

    def sum_squares(self, weight: np.ndarray) -> np.ndarray:
        """Per sparse column, the sum of its squared values, each times its row's weight."""
        pointers, indices, _, dense = self.arrays
        like = np.empty(self.sparse.shape[1])
        return linear_gradient(weight, like, pointers, indices, self._squares, dense[:0])

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.arrays[2] ** 2

    def block_scores(self, block: np.ndarray) -> np.ndarray:
        """The scores of each column of a block, whose first rows are the coefficients."""
        return block_scores(block, *self.arrays, self.sparse.shape[1])

    def add_block_gradient(self, total: np.ndarray, slope: np.ndarray) -> None:
        add_block_gradient(total, slope, *self.arrays, self.sparse.shape[1])

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.sparse[rows], np.ascontiguousarray(self.dense[:, rows]))

    def centred(self) -> Self:
        """The same differences; a column far from zero would cost the scores their precision."""
        if len(self.dense) == 0:
            return self
        some = np.sort(self.dense[:, :1000])
        return type(self)(self.sparse, self.dense - some[:, some.shape[1] // 2, None])

    def matrix(self) -> csr_array:
        """The whole map, for sparse algebra."""
        return hstack([self.sparse, csr_array(self.dense.T)], format="csr")

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the first of each set of identical rows, and each row's set."""
        pointers, indices, values, dense = self.arrays
        if len(pointers):
            keys = np.column_stack([indices, values.view(np.int64)]).ravel()
            firsts, number = distinct_segments(2 * pointers, keys)
        else:
            firsts, number = distinct_segments(np.arange(self.n_rows + 1), indices.astype(np.int64))
        if len(dense) == 0:
            return firsts, number
        keys = np.ascontiguousarray(np.vstack([number, dense.view(np.int64)]).T)
        return distinct_segments(np.arange(0, keys.size + 1, len(dense) + 1), keys.ravel())


def one_hot(codes: np.ndarray, n_levels: int) -> csr_array:
    """A row per code, with a 1 in that column."""
    pointers = np.arange(len(codes) + 1, dtype=np.int32)
    return csr_array((np.ones(len(codes)), codes.copy(), pointers), (len(codes), n_levels))
