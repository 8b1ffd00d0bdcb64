"""Ops for the linear predictor, and for the way back from contests to its rows."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from scipy.sparse import csr_array, issparse

from bayesrank.backend.kernel import kernel
from bayesrank.backend.op import KernelOp, Tensor, shared
from bayesrank.numerics import linear
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Matrix

_MATRIX = (pt.lvector, pt.ivector, pt.dvector, pt.dmatrix)


class LinearScores(KernelOp):
    kernel = linear.linear_scores
    itypes = (pt.dvector, *_MATRIX)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(shapes[-1][1],)]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [LinearGradient()(cotangent, *inputs)]


class LinearGradient(KernelOp):
    kernel = linear.linear_gradient
    itypes = (pt.dvector, pt.dvector, *_MATRIX)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[1]]


@kernel
def _times(vector: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    result = np.empty(len(matrix))
    for at in range(len(matrix)):
        row, total = matrix[at], 0.0
        for column in range(len(row)):
            total += row[column] * vector[column]
        result[at] = total
    return result


@kernel
def _transpose_times(vector: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    result = np.zeros(matrix.shape[1])
    for at in range(len(matrix)):
        row, factor = matrix[at], vector[at]
        for column in range(len(row)):
            result[column] += factor * row[column]
    return result


class Times(KernelOp):
    """`(vector, matrix)` to `matrix @ vector`, with no call to BLAS and its threads."""

    kernel = _times
    itypes = (pt.dvector, pt.dmatrix)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[1][:1]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [TransposeTimes()(cotangent, inputs[1])]


class TransposeTimes(Times):
    kernel = _transpose_times

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[1][1:]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [Times()(cotangent, inputs[1])]


class RowGradient(KernelOp):
    """`(weight per contest, slope per side, scores, row, starts)` to the gradient in `scores`."""

    kernel = linear.row_gradient
    itypes = (pt.dvector, pt.dvector, pt.dvector, pt.ivector, pt.lvector)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[2]]


class LeagueTotals(KernelOp):
    kernel = linear.league_totals
    itypes = (pt.dvector, pt.dvector, pt.ivector)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[1]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [LeagueValues()(cotangent, inputs[2]), pt.zeros_like(inputs[1])]


class LeagueValues(KernelOp):
    kernel = linear.league_values
    itypes = (pt.dvector, pt.ivector)
    otypes = (pt.dvector,)

    def output_shapes(self, *shapes: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [shapes[1]]

    def gradients(self, inputs: list[Tensor], outputs: list[Tensor], cotangent: Tensor) -> list:
        return [LeagueTotals()(cotangent, *inputs)]


def linear_scores(coefficients: Tensor, predictor: Predictor, name: str = "predictor") -> Tensor:
    """Apply a predictor to a vector of coefficients. `name` must be unique in the model."""
    arrays = (shared(array, f"{name}_{n}") for n, array in enumerate(predictor.arrays))
    return LinearScores()(coefficients, *arrays)


def matrix_product(matrix: Matrix, vector: Tensor, name: str) -> Tensor:
    """Multiply a vector by a fixed matrix, dense or sparse."""
    if issparse(matrix):
        predictor = Predictor(csr_array(matrix), np.empty((0, matrix.shape[0])))
    else:
        predictor = Predictor(csr_array((len(matrix), 0)), np.array(matrix.T, order="C"))
    return linear_scores(vector, predictor, name)
