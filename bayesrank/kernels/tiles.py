"""Contests of one size, copied place by place, so that loops run across contests and vectorise."""

import numpy as np

from bayesrank.kernels.compiling import kernel

_CELLS = 1024  # a tile's arrays then stay in the first-level cache
_LEAST_WIDTH = 32

SCORE, GAP, TOTAL, GAIN, PULL = range(5)


@kernel
def empty_tile(starts: np.ndarray, by_size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for any batch: five values per side, and four per contest."""
    largest = starts[by_size[-1] + 1] - starts[by_size[-1]]
    return np.empty((5, max(_CELLS, largest * _LEAST_WIDTH))), np.empty((4, _CELLS))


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
) -> bool:
    """Copy in the scores, with a gain of 1 for each untied side; say if a tie has anyone behind."""
    width = len(batch)
    score, gain = tile[SCORE], tile[GAIN]
    for cell in range(size * width):
        gain[cell] = 1.0
    inner_ties = False
    for lane in range(width):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            score[np.uint64(at * width + lane)] = scores[np.uint32(row[np.uint64(first + at)])]
        last_place = place[np.uint64(first + size - 1)]
        if last_place < size - 1:
            for at in range(1, size):
                if place[first + at] == place[first + at - 1]:
                    gain[at * width + lane] = gain[(at - 1) * width + lane] = 0.0
                    inner_ties |= place[first + at] < last_place
    return inner_ties


@kernel
def unload_tile(
    cells: np.ndarray, starts: np.ndarray, batch: np.ndarray, size: int, per_side: np.ndarray
) -> None:
    """Copy a value per cell back to the order of the sides."""
    width = len(batch)
    for lane in range(width):
        first = starts[np.uint64(batch[lane])]
        for at in range(size):
            per_side[np.uint64(first + at)] = cells[np.uint64(at * width + lane)]
