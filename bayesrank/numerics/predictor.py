"""The linear map from strengths, group effects and covariate effects to the sides' scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.linear import linear_gradient, linear_scores
from bayesrank.numerics.segments import distinct_segments
from bayesrank.terms.design import Design

_PROBE = 2000  # rows that tell whether covariates repeat enough to be worth merging


@dataclass(frozen=True, eq=False)
class Predictor:
    """A matrix of rows by coefficients: the items, then each group's levels, then the terms."""

    sparse: csr_array
    """The leading columns: items, levels, and the terms of a sparse design."""
    dense: np.ndarray
    """The remaining columns, transposed: terms by rows."""

    @classmethod
    def of(cls, data: Rankings, design: Design) -> Self:
        """A row per side of the data; a team's row is the sum of its members'."""
        parts = [one_hot(data.item, data.n_items)]
        parts += [one_hot(group.codes, len(group.levels)) for group in design.groups]
        dense = design.matrix
        if issparse(dense):
            parts.append(dense)
            dense = np.empty((data.n_entries, 0))
        sparse = hstack(parts, format="csr") if len(parts) > 1 else parts[0]
        if data.side is not None:
            members = one_hot(data.side, int(data.side[-1]) + 1).T.tocsr()
            sparse, dense = members @ sparse, members @ dense
            sparse.sort_indices()
        return cls(sparse, np.array(dense.T, order="C"))

    @property
    def n_rows(self) -> int:
        return self.sparse.shape[0]

    @property
    def n_coefficients(self) -> int:
        return self.sparse.shape[1] + len(self.dense)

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

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.sparse[rows], np.ascontiguousarray(self.dense[:, rows]))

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


def lay_out(
    data: Rankings, design: Design, likelihood: str = "ranking", draws: bool | None = None
) -> tuple[Contests, Predictor]:
    """Give the contests of a likelihood, in the data's order, and the predictor of their rows.

    Sides that always score alike share a row, so that `Contests.merged` finds their contests.
    """
    predictor, row = _shared_rows(data, design)
    contests = replace(Contests.of(data, draws), row=row)
    return contests.pairwise() if likelihood == "pairwise" else contests, predictor


def _shared_rows(data: Rankings, design: Design) -> tuple[Predictor, np.ndarray]:
    """Give the predictor, and each side's row in it."""
    if (
        not (design.effect_names or design.groups)
        and data.side is None
        and data.n_items < data.n_entries
    ):
        items = one_hot(np.arange(data.n_items, dtype=np.int32), data.n_items)
        return Predictor(items, np.empty((0, data.n_items))), data.item.copy()
    predictor = Predictor.of(data, design)
    probe = predictor.dense[:, :_PROBE]
    if len(probe) and len(np.unique(probe.sum(axis=0))) >= _PROBE / 2:
        return predictor, np.arange(predictor.n_rows, dtype=np.int32)
    firsts, number = predictor.distinct()
    return predictor.take(firsts), number
