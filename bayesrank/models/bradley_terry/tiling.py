"""Contests and their predictor, laid out once in the order in which `total_logp` reads them."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.backend.simd import WIDTH
from bayesrank.data.labels import is_new
from bayesrank.models.bradley_terry.kernels.tied_blocks import LARGEST_SMALL
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor

_CELLS = 768  # a tile and its covariates then stay in the processor's nearest caches
_LEAST_DENSE = 0.25  # the share of sides that a column must fill to be quicker as a dense one


class Tiling(NamedTuple):
    """A tile has a row of cells for each place, and a lane for each contest.

    Its contests end in the same row. Cells above a shorter one are never picked, and spare lanes
    have no weight, so neither counts.
    """

    shapes: np.ndarray
    """Per tile: its rows, its lanes, its step, and how many `ties` and `scattered` it has."""
    weight: np.ndarray
    """One row, with a value per lane."""
    outcome: np.ndarray
    """Per cell, whether its place is held alone; for a pair's second side, if they could draw."""
    ties: np.ndarray
    """As `load_tile` lists them."""
    layers: np.ndarray
    """Layers by cells: columns in which the predictor is 1, such as the item and each group."""
    scattered: np.ndarray
    """The predictor's other sparse values: each one's cell within its tile, and its column."""
    scattered_values: np.ndarray
    dense_columns: np.ndarray
    dense: np.ndarray
    """Those columns by the cells above a last row: each side's excess over the last side."""

    @classmethod
    def of(cls, contests: Contests, predictor: Predictor, n_steps: int = 1) -> Self:
        """`contests.row` is the predictor's row times `n_steps`, plus the contest's step."""
        first, length = _blocks(contests)
        owner = np.repeat(np.arange(len(contests)), contests.sizes)
        is_inner = first + length < contests.starts[1:][owner[first]]
        is_tie = is_inner & (length > 1)
        step = contests.row[contests.starts[:-1]] % n_steps
        has_ties = np.bincount(owner[first[is_tie]], minlength=len(contests)) > 0
        kind = 3 * step + np.where(contests.sizes == 2, 2, has_ties)
        tile, lane, size, width = _tiles(contests.sizes, kind)
        weight, steps = np.zeros((1, width.sum())), np.zeros(len(size), np.int64)
        weight[0, _offsets(width)[tile] + lane], steps[tile] = contests.weight, step

        tile, lane, last = tile[owner], lane[owner], contests.starts[1:][owner] - 1
        within = (size[tile] - 1 - (last - np.arange(len(owner)))) * width[tile] + lane
        cell, n_cells = _offsets(size * width)[tile] + within, int(size @ width)
        outcome = np.zeros(n_cells, np.uint8)
        outcome[cell[first[is_inner & (length == 1)]]] = 1
        outcome[cell[contests.starts[1:][contests.can_draw] - 1]] = 1
        behind, length = (first + length)[is_tie], length[is_tie]
        order = np.lexsort((np.minimum(length, LARGEST_SMALL + 1), tile[behind]))
        ties = np.array([length, lane[behind], within[behind]], np.uint32).take(order, axis=1)

        row = contests.row // n_steps
        ones, rest, columns, values = _split(predictor, row)
        layers = np.empty((len(ones), n_cells), np.uint32)
        layers[:] = np.arange(n_cells) % predictor.n_coefficients  # spare cells wait on no other
        layers[:, cell] = ones
        order = np.argsort(cell[rest.row], kind="stable")
        scattered = np.column_stack([within[rest.row], rest.col]).astype(np.uint32)[order]

        (ahead,) = np.nonzero(np.arange(len(owner)) < last)
        at = cell[ahead] - _offsets(width)[tile[ahead]]
        dense = np.zeros((len(columns), n_cells - weight.size))
        for term, value in enumerate(values):
            dense[term, at] = value[row[ahead]] - value[row[last[ahead]]]

        counts = (np.bincount(tile[sides], minlength=len(size)) for sides in (behind, rest.row))
        shapes = np.column_stack([size, width, steps, *counts])
        sparse = layers, scattered, rest.data[order].astype(float)
        return cls(shapes, weight, outcome, ties, *sparse, columns, dense)


def _blocks(contests: Contests) -> tuple[np.ndarray, np.ndarray]:
    """Each run of sides that share a place: its first side, and its length."""
    opens = is_new(contests.place)
    opens[contests.starts[:-1]] = True
    first = np.flatnonzero(opens)
    return first, np.diff(first, append=len(opens))


def _tiles(sizes: np.ndarray, kind: np.ndarray) -> tuple[np.ndarray, ...]:
    """Give each contest's tile and lane, and each tile's rows and lanes. Kinds are kept apart."""
    order = np.lexsort((-sizes, kind))
    key = (kind * (sizes.max() + 1) - sizes)[order]
    kind_ends, size_ends = (np.searchsorted(each, each, "right") for each in (kind[order], key))
    firsts = [0]
    while (first := firsts[-1]) < len(order):
        vectors = min(_CELLS // sizes[order[first]], size_ends[first] - first) // WIDTH
        firsts.append(min(first + WIDTH * max(vectors, 1), kind_ends[first]))
    counts, position = np.diff(firsts), np.argsort(order)
    tile = np.repeat(np.arange(len(counts)), counts)[position]
    lane = position - np.array(firsts)[tile]
    return tile, lane, sizes[order[firsts[:-1]]], -(-counts // WIDTH) * WIDTH


def _split(predictor: Predictor, row: np.ndarray) -> tuple:
    """Give the sides' layers, their scattered values, the dense columns and those by rows."""
    sparse = predictor.sparse
    firsts, depth = sparse.indptr[:-1], 1
    while depth < np.diff(sparse.indptr).min() and (sparse.data[firsts + depth] == 1).all():
        depth += 1
    leading = firsts + np.arange(depth)[:, None]
    rest = sparse.astype(float, copy=True)
    rest.data[leading] -= 1
    rest.eliminate_zeros()
    is_dense = np.bincount(rest.indices, minlength=rest.shape[1]) >= _LEAST_DENSE * rest.shape[0]
    values = [*rest[:, is_dense].T.toarray(), *predictor.dense]
    columns = np.flatnonzero(np.append(is_dense, np.ones(len(predictor.dense), bool)))
    rest.data[is_dense[rest.indices]] = 0
    rest.eliminate_zeros()
    return sparse.indices[leading[:, row]], csr_array(rest[row]).tocoo(), columns, values


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths
