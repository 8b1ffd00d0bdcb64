"""Contests of one size, copied place by place, so that loops run across contests and vectorise."""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import WIDTH
from bayesrank.models.bradley_terry.kernels.tied_blocks import LARGEST_SMALL

_CELLS = 1024  # a tile's arrays then stay in the first-level cache
_LEAST_WIDTH = 32

SCORE, GAP, TOTAL, GAIN, PULL, BEST = range(6)


@inlined
def padded(contests: int) -> int:
    """The width of a tile that holds so many contests: a whole number of vectors."""
    return (contests + WIDTH - 1) // WIDTH * WIDTH


@kernel
def empty_tile(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for six values per side, and four per contest; no two rows share a cache set."""
    return np.empty((6, cells + 5 * WIDTH)), np.zeros((4, min(cells, _CELLS) + 5 * WIDTH))


@kernel
def most_cells(starts: np.ndarray, by_size: np.ndarray) -> int:
    """Of any batch."""
    largest = starts[by_size[-1] + 1] - starts[by_size[-1]]
    return max(_CELLS, largest * min(_LEAST_WIDTH, padded(len(by_size))))


@kernel
def next_batch(starts: np.ndarray, by_size: np.ndarray, done: int) -> tuple[np.ndarray, int]:
    """The contests that fill a tile after the first `done`, and their size."""
    size = starts[by_size[done] + 1] - starts[by_size[done]]
    width = min(max(_CELLS // size // _LEAST_WIDTH, 1) * _LEAST_WIDTH, len(by_size) - done)
    while starts[by_size[done + width - 1] + 1] - starts[by_size[done + width - 1]] != size:
        width -= 1
    return by_size[done : done + width], size


@kernel
def load_tile(
    scores: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    batch: np.ndarray,
    size: int,
    tile: np.ndarray,
) -> np.ndarray:
    """Copy in the scores, with a gain of 1 for each untied side, and list the inner ties.

    Those are the blocks with anyone behind them. The list's rows are each block's size, its lane
    and the cell behind it; the small blocks come first, in order of size.
    """
    width = padded(len(batch))
    score, gain = tile[SCORE], tile[GAIN]
    for cell in range(size * width):
        score[cell], gain[cell] = 0.0, 1.0
    found, n_found = np.empty((3, size * width // 2 + 1), np.uint32), np.uint64(0)
    for lane in range(len(batch)):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            score[np.uint64(at * width + lane)] = scores[np.uint32(row[np.uint64(first + at)])]
        if place[np.uint64(first + size - 1)] < size - 1:
            run = np.int64(1)
            for at in range(1, size):  # with no branch, since ties fall at random
                ends = place[np.uint64(first + at)] != place[np.uint64(first + at - 1)]
                gain[np.uint64((at - 1) * width + lane)] = ends & (run == 1)
                found[0, n_found], found[1, n_found] = run, lane
                found[2, n_found] = at * width + lane
                n_found += np.uint64(ends & (run > 1))
                run = run * np.int64(not ends) + 1
    return _by_size(found, np.int64(n_found)) if n_found else np.empty((3, 0), np.uint32)


@kernel
def _by_size(found: np.ndarray, n_found: int) -> np.ndarray:
    """A counting sort, in which all large blocks count as one size."""
    ties, filled = np.empty((3, n_found), np.uint32), np.zeros(LARGEST_SMALL + 3, np.int64)
    for block in range(n_found):
        filled[min(found[0, block], LARGEST_SMALL + 1) + 1] += 1
    for size in range(1, len(filled)):
        filled[size] += filled[size - 1]
    for block in range(n_found):
        size = min(found[0, block], LARGEST_SMALL + 1)
        for part in range(3):
            ties[part, np.uint64(filled[size])] = found[part, block]
        filled[size] += 1
    return ties


@borrowing
def unload_tile(
    cells: np.ndarray, starts: np.ndarray, batch: np.ndarray, size: int, per_side: np.ndarray
) -> None:
    """Copy a value per cell back to the order of the sides."""
    width = padded(len(batch))
    for lane in range(len(batch)):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            per_side[np.uint64(first + at)] = cells[np.uint64(at * width + lane)]
