"""Linear algebra on blocks: C-ordered arrays of `WIDTH` columns, whose rows fill a vector register.

A sparse product is bound by its look-ups, so one with a block costs little more than with a vector.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.linalg.lapack import dpttrf

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import WIDTH, load, spread, store

type BlockProduct = Callable[[np.ndarray], np.ndarray]

_ROWS_AT_ONCE = 256  # stay in the first-level cache while each covariate is summed
_TABLE_ROWS = 2**11
_MOST_STEPS = 2000


def blocks_of(columns: np.ndarray) -> Iterator[np.ndarray]:
    """Cut a matrix into blocks; the last is filled with zeros."""
    for first in range(0, columns.shape[1], WIDTH):
        part, block = columns[:, first : first + WIDTH], np.zeros((len(columns), WIDTH))
        block[:, : part.shape[1]] = part
        yield block


def by_blocks(product: BlockProduct, columns: np.ndarray) -> np.ndarray:
    """Apply a product to any number of columns."""
    return np.hstack([product(block) for block in blocks_of(columns)])[:, : columns.shape[1]]


def normal_block(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """Standard normal values, as random rows of a table: ten times as quick as fresh ones."""
    return normal_table().take(table_rows(rng, n_rows), axis=0)


def table_rows(rng: np.random.Generator, count: int) -> np.ndarray:
    rows = rng.integers(2**64, size=-(-count // 4), dtype=np.uint64).view(np.uint16)[:count]
    rows &= _TABLE_ROWS - 1
    return rows


@cache
def normal_table() -> np.ndarray:
    """Normal columns with mean 0 and the identity as their covariance."""
    half = np.random.default_rng(0).standard_normal((_TABLE_ROWS // 2, WIDTH))
    half = np.linalg.qr(half)[0] * np.sqrt(len(half))
    return np.ascontiguousarray(np.vstack([half, -half]))


def conjugate_gradients(
    times: BlockProduct,
    precondition: BlockProduct,
    right: np.ndarray,
    tolerance: float,
    start: np.ndarray | None = None,
    most_steps: int = _MOST_STEPS,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve a positive definite system for each column; give the solution and the residual.

    It ends when each residual, in the preconditioner's norm, is `tolerance` times its right side.
    """
    if start is None:
        solution, residual = np.zeros_like(right), right.copy()
    else:
        solution, residual = start.copy(), right - times(start)
    direction = precondition(residual)
    size = dots(residual, direction)
    wanted = tolerance**2 * (size if start is None else dots(right, precondition(right)))
    for _ in range(most_steps):
        image = times(direction)
        _advance(solution, residual, direction, image, _ratios(size, dots(direction, image)))
        steepest = precondition(residual)
        last, size = size, dots(residual, steepest)
        if not (size > wanted).any():
            break
        _turn(direction, steepest, _ratios(size, last))
    return solution, residual


def tridiagonal_solver(diagonal: np.ndarray, beside: np.ndarray) -> BlockProduct:
    """Solve the symmetric positive definite system with this diagonal, and this one beside it."""
    if beside.any():
        diagonal, beside, _ = dpttrf(diagonal, beside)
    inverse, lower = 1 / diagonal, np.append(beside, 0.0) if beside.any() else beside[:0]
    return lambda right: _substitute(right, inverse, lower)


def _ratios(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.maximum(below, 1e-300)


@kernel
def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The inner product of each column with its namesake, as a block of one row."""
    sums, result = spread(0.0), np.empty((1, WIDTH))
    for row in range(len(first)):
        sums += load(first, row, 0) * load(second, row, 0)
    store(result, 0, 0, sums)
    return result


@borrowing
def _advance(
    solution: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
    image: np.ndarray,
    lengths: np.ndarray,
) -> None:
    length = load(lengths, 0, 0)
    for row in range(len(solution)):
        store(solution, row, 0, load(solution, row, 0) + length * load(direction, row, 0))
        store(residual, row, 0, load(residual, row, 0) - length * load(image, row, 0))


@borrowing
def _turn(direction: np.ndarray, steepest: np.ndarray, kept: np.ndarray) -> None:
    for row in range(len(direction)):
        store(
            direction, row, 0, load(steepest, row, 0) + load(kept, 0, 0) * load(direction, row, 0)
        )


@kernel
def _substitute(right: np.ndarray, inverse: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Solve L D L' x = right, given 1 / D and what lies below L's diagonal, if anything does."""
    solution, carried = np.empty(right.shape), spread(0.0)
    if len(lower) == 0:
        for row in range(len(right)):
            store(solution, row, 0, inverse[row] * load(right, row, 0))
        return solution
    for row in range(len(right)):
        value = load(right, row, 0) - carried
        store(solution, row, 0, inverse[row] * value)
        carried = lower[row] * value
    for row in range(len(right) - 1, -1, -1):
        carried = load(solution, row, 0) - lower[row] * carried
        store(solution, row, 0, carried)
    return solution


@borrowing
def add_gram_product(
    total: np.ndarray,
    block: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add R'R @ block to `total`, for R given by its CSR arrays."""
    for row in range(len(pointers) - 1):
        first, end, image = np.uint64(pointers[row]), np.uint64(pointers[row + 1]), spread(0.0)
        for cell in range(first, end):
            image += values[cell] * load(block, indices[cell], 0)
        for cell in range(first, end):
            store(total, indices[cell], 0, load(total, indices[cell], 0) + values[cell] * image)


@kernel
def block_scores(
    block: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
    n_sparse: int,
) -> np.ndarray:
    """`linear_scores` of each column; rows past the coefficients are ignored."""
    n_dense, n_rows = dense.shape
    scores = np.empty((n_rows, WIDTH))
    for row in range(n_rows):
        score = spread(0.0)
        if len(pointers) == 0:
            score = load(block, indices[row], 0)
        else:
            for cell in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                score += values[cell] * load(block, indices[cell], 0)
        for term in range(n_dense):
            score += dense[term, row] * load(block, n_sparse + term, 0)
        store(scores, row, 0, score)
    return scores


@borrowing
def add_block_gradient(
    total: np.ndarray,
    slope: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
    n_sparse: int,
) -> None:
    """Add the transpose of `block_scores`, applied to `slope`, to `total`."""
    n_dense, n_rows = dense.shape
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        start, end = np.uint64(first), np.uint64(min(first + _ROWS_AT_ONCE, n_rows))
        for row in range(start, end):
            own = load(slope, np.int64(row), 0)
            if len(pointers) == 0:
                store(total, indices[row], 0, load(total, indices[row], 0) + own)
                continue
            for cell in range(np.uint64(pointers[row]), np.uint64(pointers[row + np.uint64(1)])):
                store(total, indices[cell], 0, load(total, indices[cell], 0) + values[cell] * own)
        for term in range(n_dense):
            sums = load(total, n_sparse + term, 0)
            for row in range(start, end):
                sums += dense[term, row] * load(slope, np.int64(row), 0)
            store(total, n_sparse + term, 0, sums)
