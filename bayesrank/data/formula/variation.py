"""How columns vary within contests and items: an order reveals nothing else about them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import sparse

from bayesrank.data.formula.encoder import Matrix
from bayesrank.data.rankings import Rankings

_CHUNK = 2**14  # entries handled at a time, which keeps the temporaries in cache
_ROUNDING = 1e-13  # relative differences below this are rounding errors
_SINGULAR = 1e-12  # of a correlation matrix's eigenvalues
_MOST_DENSE_TERMS = 400


@dataclass(frozen=True)
class Variation:
    """Columns' differences between the sides of a contest."""

    sd: np.ndarray
    """Pooled within contests; zero for a column that is the same for all sides."""
    gram: Matrix
    """Cross-products of each side's difference from its contest's first side."""


def within_contests(data: Rankings, matrix: Matrix) -> Variation:
    """How the sides' sums differ. What all entries share would only count a team's members."""
    variation = _between_sides(data, matrix)
    if data.side is None:
        return variation
    entries_differ = _between_sides(replace(data, side=None), matrix).sd > 0
    return replace(variation, sd=variation.sd * entries_differ)


@np.errstate(over="ignore", invalid="ignore")  # the caller reports values that overflow
def _between_sides(data: Rankings, matrix: Matrix) -> Variation:
    n_terms = matrix.shape[1]
    zeros = sparse.csr_array if sparse.issparse(matrix) else np.zeros
    gram = zeros((n_terms, n_terms))
    between, size, freedom = np.zeros(n_terms), np.zeros(n_terms), 0.0
    for sides, starts, weight in _chunks(data, matrix):
        counts = np.diff(starts)
        firsts = sides[starts[:-1]]
        differences = sides - _repeated(firsts, counts)
        totals = _summing(starts) @ differences
        weighted = differences if (weight == 1).all() else _scaled(differences, weight, counts)
        gram = gram + differences.T @ weighted
        between += (weight / counts) @ (totals * totals)
        size += weight @ (firsts * firsts)
        freedom += weight @ (counts - 1)
    squares = np.maximum(gram.diagonal() - between, 0.0)
    squares[squares < _ROUNDING**2 * size] = 0.0
    return Variation(np.sqrt(squares / freedom), gram)


def _chunks(data: Rankings, matrix: Matrix) -> Iterator[tuple[Matrix, np.ndarray, np.ndarray]]:
    """For runs of contests: each side's summed rows, where each contest starts, and weights."""
    step = _step(matrix)
    cuts = np.searchsorted(data.starts, np.arange(0, data.n_entries, step))
    for low, high in itertools.pairwise(np.unique([*cuts, data.n_contests])):
        entries = slice(data.starts[low], data.starts[high])
        sides, starts = matrix[entries], data.starts[low : high + 1] - data.starts[low]
        if data.side is not None:
            members = np.flatnonzero(np.diff(data.side[entries], prepend=-1, append=-1))
            sides, starts = _summing(members) @ sides, np.searchsorted(members, starts)
        yield sides, starts, data.weight[low:high]


def _step(matrix: Matrix) -> int:
    """Sparse runs are few and long, since each costs as much again as the levels number."""
    return max(_CHUNK, matrix.shape[0] // 16) if sparse.issparse(matrix) else _CHUNK


def _summing(starts: np.ndarray) -> sparse.csr_array:
    """The matrix that sums the rows from each start to the next."""
    return sparse.csr_array(
        (np.ones(starts[-1]), np.arange(starts[-1]), starts), (len(starts) - 1, starts[-1])
    )


def _repeated(rows: Matrix, counts: np.ndarray) -> Matrix:
    if isinstance(rows, np.ndarray):
        return rows.repeat(counts, axis=0)
    return rows[np.arange(len(counts)).repeat(counts)]


def _scaled(rows: Matrix, weight: np.ndarray, counts: np.ndarray) -> Matrix:
    return rows * np.repeat(weight, counts)[:, None]


def entry_weights(data: Rankings) -> np.ndarray:
    return np.repeat(data.weight, np.diff(data.starts))


def is_constant_for_items(data: Rankings, values: np.ndarray) -> bool:
    """Whether no item has two values."""
    own = values[np.flatnonzero(data.item == data.item[0])[:16]]  # one item usually settles it
    if (own != own[0]).any():
        return False
    example = np.empty(data.n_items, values.dtype)
    for part in (slice(_CHUNK), slice(None)):
        example[data.item[part]] = values[part]
        if (example[data.item[part]] != values[part]).any():
            return False
    return True


def is_mixed(data: Rankings, values: np.ndarray) -> np.ndarray:
    """Per contest, whether its entries differ in a value."""
    differs = np.zeros(data.n_entries, bool)
    differs[1:] = values[1:] != values[:-1]
    differs[data.starts[:-1]] = False
    return np.logical_or.reduceat(differs, data.starts[:-1])


def within_items(data: Rankings, matrix: Matrix) -> np.ndarray:
    """Per column, whether any item has two values of it."""
    own = np.flatnonzero(data.item == data.item[0])[:16]  # one item usually settles it
    varies = _differ(matrix[own[1:]], matrix[own[:-1]])
    example = np.full(data.n_items, -1)
    step = _step(matrix)
    for low in range(0, data.n_entries, step):
        if varies.all():
            break
        items = data.item[low : low + step]
        unseen = np.flatnonzero(example[items] < 0)
        example[items[unseen]] = low + unseen
        varies |= _differ(matrix[low : low + step], matrix[example[items]])
    return varies


def _differ(rows: Matrix, others: Matrix) -> np.ndarray:
    return (abs(rows - others) - _ROUNDING * abs(rows) > 0).sum(axis=0) > 0


def collinear(gram: Matrix) -> np.ndarray:
    """The positions of the columns in one or more linear dependences; none if there is none."""
    unit = gram.diagonal() ** -0.5
    correlation = gram * unit * unit[:, None]
    if len(unit) <= _MOST_DENSE_TERMS:
        dense = correlation if isinstance(correlation, np.ndarray) else correlation.toarray()
        values, vectors = np.linalg.eigh(dense)
        share = np.linalg.norm(vectors[:, values < _SINGULAR], axis=1)
    else:
        share = np.abs(_null_vector(sparse.csr_array(correlation)))
    return np.flatnonzero(share > 1e-5 * share.max(initial=0.0))


def _null_vector(correlation: sparse.csr_array) -> np.ndarray:
    """What is left of a random vector once all that the matrix can see is taken out.

    That takes sparse products only. What is left is checked, so a search that stops early
    accuses no column.
    """
    start = np.random.default_rng(0).normal(size=correlation.shape[0])
    seen, _ = scipy.sparse.linalg.cg(correlation, correlation @ start, rtol=1e-12, maxiter=2000)
    left = start - seen
    length = left @ left
    return left * (length > 1e-8 and left @ (correlation @ left) < _SINGULAR * length)
