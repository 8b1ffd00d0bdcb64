"""Plackett-Luce for several multiples of the scores, with each tile copied in and out once."""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.models.bradley_terry.kernels.plackett_luce import score_pairs, score_tile
from bayesrank.models.bradley_terry.kernels.tiles import (
    GAIN,
    SCORE,
    empty_tile,
    load_tile,
    next_batch,
    unload_tile,
)


@kernel
def scaled_logp(
    scores: np.ndarray,
    taste: np.ndarray,
    factor: np.ndarray,
    log_draw: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    by_size: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `plackett_luce`, with a row for each part p, which scores `factor[p] * scores[taste[p]]`.

    The slopes per side stay in the tiles' order, for `mixed_slopes`.
    """
    logp, slopes = np.empty((len(factor), len(by_size))), np.empty((len(factor), len(row)))
    draw_slopes = np.zeros((len(factor), len(by_size) * can_draw.any()))
    tile, lanes = empty_tile(starts, by_size)
    loaded = np.empty_like(tile)
    done, filled, ties = 0, 0, np.empty((3, 0), np.uint32)
    while done < len(by_size):
        batch, size = next_batch(starts, by_size, done)
        width = len(batch)
        for part in range(len(factor)):
            own, slope, times = scores[taste[part]], slopes[part, filled:], factor[part]
            if size == 2:
                score_pairs(own, times, log_draw, row, place, starts, can_draw, batch, lanes)
                for lane in range(width):
                    slope[lane], slope[width + lane] = lanes[1, lane], -lanes[1, lane]
                for lane in range(width if draw_slopes.size else 0):
                    draw_slopes[part, batch[lane]] = lanes[2, lane]
            else:
                if part == 0 or taste[part] != taste[part - 1]:
                    ties = load_tile(own, row, place, starts, batch, size, loaded)
                _scale(tile[SCORE], loaded[SCORE], times, size * width)
                _scale(tile[GAIN], loaded[GAIN], 1.0, size * width)
                score_tile(ties, size, width, tile, lanes)
                _scale(slope, tile[GAIN], 1.0, size * width)
            for lane in range(width):
                logp[part, np.uint64(batch[lane])] = lanes[0, lane]
        done, filled = done + width, filled + size * width
    return logp, slopes, draw_slopes


@kernel
def mixed_slopes(
    slopes: np.ndarray,
    chance: np.ndarray,
    times: np.ndarray,
    referee: np.ndarray,
    starts: np.ndarray,
    by_size: np.ndarray,
    per_side: np.ndarray,
) -> None:
    """Fill `per_side` with the sum over parts of `times`, the referee's `chance`, and the slope."""
    tile, lanes = empty_tile(starts, by_size)
    total, weight = tile[0], lanes[0]
    done = filled = 0
    while done < len(by_size):
        batch, size = next_batch(starts, by_size, done)
        width = len(batch)
        for cell in range(size * width):
            total[cell] = 0.0
        for part in range(len(times)):
            if times[part] == 0:
                continue
            for lane in range(width):
                weight[lane] = (
                    times[part] * chance[part, np.uint32(referee[np.uint64(batch[lane])])]
                )
            for at in range(size):
                sums, slope = total[at * width :], slopes[part, filled + at * width :]
                for lane in range(width):
                    sums[lane] += weight[lane] * slope[lane]
        unload_tile(total, starts, batch, size, per_side)
        done, filled = done + width, filled + size * width


@borrowing
def _scale(out: np.ndarray, values: np.ndarray, factor: float, length: int) -> None:
    for at in range(length):
        out[at] = factor * values[at]
