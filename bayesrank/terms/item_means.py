"""The items' own means of the design's columns."""

import numpy as np
from scipy import sparse

from bayesrank.data.formula.encoder import Matrix
from bayesrank.data.formula.variation import entry_weights
from bayesrank.data.rankings import Rankings

_ENOUGH_ENTRIES = 2**14  # for a variance
_CLEAR_Z = 3.0
_RARE = 0.05  # a sparse column that is zero for all but so few is shrunk to zero, and stays sparse


def item_means(data: Rankings, matrix: Matrix) -> tuple[Matrix, np.ndarray]:
    """Items by columns, zero for an item with no entry; and each item's number of entries."""
    weight = entry_weights(data)
    counts = np.bincount(data.item, weight, data.n_items)
    shape, pointers = (data.n_items, data.n_entries), np.arange(data.n_entries + 1)
    sums = sparse.csc_array((weight, data.item, pointers), shape) @ matrix
    means = sums * (1 / np.where(counts > 0, counts, 1.0))[:, None]
    return sparse.csr_array(means) if sparse.issparse(means) else means, counts


def shrunk_item_means(data: Rankings, matrix: Matrix) -> tuple[Matrix, np.ndarray]:
    """Guides to the items' long-run means, and the value that they are shrunk towards.

    A mean of n entries is shrunk by `n / (n + within variance / between variance)`. The slope on
    such means is larger than an effect, and its prior would hold it back. So where the items
    clearly differ, the factors are taken relative to the average entry's.
    """
    means, counts = item_means(data, matrix)
    shares = counts / counts.sum()
    target = means.T @ shares
    ratio, z = _within_over_between(data, matrix, means, counts)
    distinct, kind = np.unique(counts, return_inverse=True)
    average = np.bincount(kind, shares) @ (distinct[:, None] / (distinct[:, None] + ratio))
    gain = np.maximum(z**2 / (z**2 + _CLEAR_Z**2) / average, 1.0)
    if sparse.issparse(means):
        target = np.where((matrix != 0).sum(axis=0) > _RARE * data.n_entries, target, 0.0)
        targets = sparse.csr_array(np.ones((data.n_items, 1))) @ sparse.csr_array(target[None])
        gaps = sparse.coo_array(means - targets)
        gaps.data *= gain[gaps.col] * counts[gaps.row] / (counts[gaps.row] + ratio[gaps.col])
        means = sparse.csr_array(gaps + targets)
    else:
        means = target + (means - target) * gain * counts[:, None] / (counts[:, None] + ratio)
    return means, target


def _within_over_between(
    data: Rankings, matrix: Matrix, means: Matrix, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From a one-way analysis of variance; and the between variance over its standard error.

    The between variance is at least its own standard error, since a difference among items that
    is too small to see can still bias an effect.
    """
    total, n_items = counts.sum(), np.count_nonzero(counts)
    centre = means.T @ counts / total
    if sparse.issparse(matrix):
        explained = counts @ (means * means) - total * centre**2
        within = entry_weights(data) @ (matrix * matrix) - total * centre**2 - explained
    else:
        some: slice | np.ndarray = slice(None)
        if data.n_entries > _ENOUGH_ENTRIES:
            some = np.random.default_rng(0).integers(data.n_entries, size=_ENOUGH_ENTRIES)
        explained = counts @ (means - centre) ** 2
        gaps, weight = matrix[some] - means[data.item[some]], entry_weights(data)[some]
        within = weight @ gaps**2 * total / weight.sum()
    within = np.maximum(within, 0.0) / max(total - n_items, total / data.n_entries)
    between = explained - (n_items - 1) * within
    error = np.maximum(within * np.sqrt(2 * n_items), np.finfo(float).tiny + 1e-12 * explained)
    z = np.maximum(between / error, 1.0)
    return (total - counts @ counts / total) / np.sqrt(2 * n_items) / z, z
