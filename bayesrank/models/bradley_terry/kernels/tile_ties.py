"""The tied blocks of a tile that have anyone behind them, gathered by size and scored."""

import numpy as np

from bayesrank.backend.kernel import inlined, kernel
from bayesrank.models.bradley_terry.kernels.tied_blocks import (
    LANES,
    LARGEST_SMALL,
    LOG_RATIO_LIMIT,
    large_block,
    small_blocks,
)
from bayesrank.models.bradley_terry.kernels.tiles import BEST, GAIN, PULL, SCORE, TOTAL
from bayesrank.numerics.elementary import exp


@kernel
def add_ties(ties: np.ndarray, size: int, width: int, tile: np.ndarray, value: np.ndarray) -> None:
    """Add the blocks' log-probabilities to `value`, and their gains and pulls to the tile."""
    for lane in range(width):
        tile[BEST, np.uint64((size - 1) * width + lane)] = tile[SCORE, (size - 1) * width + lane]
    for at in range(size - 2, 0, -1):
        best, score = tile[BEST, at * width :], tile[SCORE, at * width :]
        for lane in range(width):
            best[lane] = max(score[lane], best[np.uint64(width + lane)])
    done = _add_small(ties, width, tile, value)
    if done < ties.shape[1]:
        _add_large(ties, done, size, width, tile, value)


@kernel
def _add_small(ties: np.ndarray, width: int, tile: np.ndarray, value: np.ndarray) -> int:
    sizes, lanes, behind = ties[0], ties[1], ties[2]
    work, rest = np.empty((3, 2**LARGEST_SMALL, LANES)), np.empty((3, LANES))
    members = np.empty((2, LARGEST_SMALL, LANES))
    ratio, slope, logp, clipped, total = members[0], members[1], rest[0], rest[1], rest[2]
    done = 0
    while done < len(sizes) and sizes[done] <= LARGEST_SMALL:
        size, n = np.int64(sizes[done]), min(LANES, len(sizes) - done)
        while sizes[done + n - 1] != size:
            n -= 1
        cells = behind[done:]
        for k in range(n):
            total[k], clipped[k] = tile[TOTAL, cells[k]], 0.0
            for member in range(size):
                ahead = np.uint64(cells[k] - (member + 1) * width)
                ratio[member, k] = tile[SCORE, ahead] - tile[BEST, cells[k]]
        for member in range(size):
            for k in range(n):
                ratio[member, k], lost = _ratio(ratio[member, k], total[k])
                clipped[k] += lost
        small_blocks(ratio, size, n, work, logp, slope)
        for k in range(n):
            value[lanes[done + k]] += logp[k] + clipped[k]
            pull = 0.0
            for member in range(size):
                tile[GAIN, np.uint64(cells[k] - (member + 1) * width)] = slope[member, k]
                pull += slope[member, k]
            tile[PULL, cells[k]] += pull / total[k]
        done += n
    return done


@kernel
def _add_large(
    ties: np.ndarray, first: int, most: int, width: int, tile: np.ndarray, value: np.ndarray
) -> None:
    work, ratio, slope = np.empty((most + 3, LANES)), np.empty(most), np.empty(most)
    for block in range(first, ties.shape[1]):
        size, lane, cell = np.int64(ties[0, block]), ties[1, block], np.int64(ties[2, block])
        for member in range(size):
            lead = tile[SCORE, cell - (member + 1) * width] - tile[BEST, cell]
            ratio[member], lost = _ratio(lead, tile[TOTAL, cell])
            value[lane] += lost
        value[lane] += large_block(ratio[:size], work, slope)
        for member in range(size):
            tile[GAIN, cell - (member + 1) * width] = slope[member]
            tile[PULL, cell] += slope[member] / tile[TOTAL, cell]


@inlined
def _ratio(lead: float, total: float) -> tuple[float, float]:
    """A member's worth over the rest's, within limits, and the log-probability that these hide."""
    within = min(max(lead, -LOG_RATIO_LIMIT), LOG_RATIO_LIMIT)
    return exp(within) / total, min(lead + LOG_RATIO_LIMIT, 0.0)
