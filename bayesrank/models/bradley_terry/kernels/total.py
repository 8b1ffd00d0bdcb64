"""From coefficients to the total log-likelihood and its gradient, one tile of contests at a time.

A tile is scored and carried back to the coefficients while its data are in the processor's cache.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import WIDTH, load, spread, store, total
from bayesrank.models.bradley_terry.kernels.plackett_luce import (
    DRAW,
    LEAD,
    LOGP,
    WON,
    score_pairs,
    score_tile,
)
from bayesrank.models.bradley_terry.kernels.tiles import GAIN, SCORE, empty_tile


@kernel
def total_logp(
    coefficients: np.ndarray,
    log_draw: float,
    log_factors: np.ndarray,
    shapes: np.ndarray,
    weight: np.ndarray,
    outcome: np.ndarray,
    ties: np.ndarray,
    layers: np.ndarray,
    scattered: np.ndarray,
    scattered_values: np.ndarray,
    dense_columns: np.ndarray,
    dense: np.ndarray,
) -> tuple[float, np.ndarray, float, np.ndarray]:
    """Give the log-likelihood, and its slopes in the first three; the rest are a `Tiling`.

    A contest's scores are multiplied by the factor of its step.
    """
    tile, lanes = empty_tile((shapes[:, 0] * shapes[:, 1]).max())
    gradient, factor_slopes = np.zeros(len(coefficients)), np.zeros(len(log_factors))
    effects, effect_slopes = coefficients[dense_columns], np.zeros(len(dense))
    no_ties = np.empty((3, 0), np.uint32)
    logp = draw_slope = 0.0
    contest = cell = tie = other = 0
    for at in range(len(shapes)):
        size, width, step = shapes[at, 0], shapes[at, 1], shapes[at, 2]
        n_cells, n_ties, n_others = size * width, shapes[at, 3], shapes[at, 4]
        factor = np.exp(log_factors[step])
        _gather(coefficients, layers, cell, n_cells, tile)
        for n in range(other, other + n_others):
            where, column = scattered[np.uint64(n), 0], scattered[np.uint64(n), 1]
            tile[SCORE, where] += scattered_values[np.uint64(n)] * coefficients[column]
        _add_dense(effects, dense, cell - contest, factor, size, width, tile)

        if size == 2:
            draw_slope += _pairs(log_draw, outcome, cell, weight, contest, width, tile, lanes)
        else:
            for n in range(n_cells):
                tile[GAIN, n] = outcome[np.uint64(cell + n)]
            own_ties = ties[:, tie : tie + n_ties].copy() if n_ties else no_ties
            score_tile(own_ties, size, width, tile, lanes)
        logp += _weighted(lanes, LOGP, weight, contest, width)

        factor_slopes[step] += _weigh(weight, contest, factor, size, width, tile)
        _dense_gradient(dense, cell - contest, n_cells - width, tile, effect_slopes)
        _scatter(layers, cell, n_cells, tile, gradient)
        for n in range(other, other + n_others):
            where, column = scattered[np.uint64(n), 0], scattered[np.uint64(n), 1]
            gradient[column] += scattered_values[np.uint64(n)] * tile[GAIN, where]
        contest, cell = contest + width, cell + n_cells
        tie, other = tie + n_ties, other + n_others
    for term in range(len(effects)):
        gradient[dense_columns[term]] += effect_slopes[term]
    return logp, gradient, draw_slope, factor_slopes


@borrowing
def _gather(
    coefficients: np.ndarray, layers: np.ndarray, first: int, n_cells: int, tile: np.ndarray
) -> None:
    score, columns = tile[SCORE], layers[0, first:]
    for cell in range(n_cells):
        score[cell] = coefficients[columns[cell]]
    for layer in range(1, len(layers)):
        columns = layers[layer, first:]
        for cell in range(n_cells):
            score[cell] += coefficients[columns[cell]]


@borrowing
def _scatter(
    layers: np.ndarray, first: int, n_cells: int, tile: np.ndarray, gradient: np.ndarray
) -> None:
    slope = tile[GAIN]
    for layer in range(len(layers)):
        columns = layers[layer, first:]
        for cell in range(n_cells):
            gradient[columns[cell]] += slope[cell]


@borrowing
def _add_dense(
    effects: np.ndarray,
    dense: np.ndarray,
    first: int,
    factor: float,
    size: int,
    width: int,
    tile: np.ndarray,
) -> None:
    """Add the dense columns' part to the scores, and multiply them by the factor."""
    for cell in range(0, size * width, WIDTH):
        score = load(tile, SCORE, cell)
        for term in range(len(effects) if cell < (size - 1) * width else 0):
            score += load(dense, term, first + cell) * effects[term]
        store(tile, SCORE, cell, score * factor)


@borrowing
def _dense_gradient(
    dense: np.ndarray, first: int, n_cells: int, tile: np.ndarray, sums: np.ndarray
) -> None:
    slope = tile[GAIN]
    for term in range(len(dense)):
        column, product = dense[term, first:], 0.0
        for cell in range(n_cells):
            product += column[cell] * slope[cell]
        sums[term] += product


@borrowing
def _pairs(
    log_draw: float,
    outcome: np.ndarray,
    cell: int,
    weight: np.ndarray,
    contest: int,
    width: int,
    tile: np.ndarray,
    lanes: np.ndarray,
) -> float:
    """`score_tile` for contests of two; give the slope in `log_draw`."""
    won, can_draw = outcome[cell:], outcome[cell + width :]
    for lane in range(width):
        lanes[WON, lane], lanes[DRAW, lane] = won[lane], can_draw[lane]
    for lane in range(0, width, WIDTH):
        store(lanes, LEAD, lane, load(tile, SCORE, lane) - load(tile, SCORE, width + lane))
    score_pairs(log_draw, width, lanes)
    for lane in range(0, width, WIDTH):
        store(tile, GAIN, lane, load(lanes, LEAD, lane))
        store(tile, GAIN, width + lane, 0.0 - load(lanes, LEAD, lane))
    return _weighted(lanes, DRAW, weight, contest, width)


@borrowing
def _weighted(lanes: np.ndarray, row: int, weight: np.ndarray, first: int, width: int) -> float:
    sums = spread(0.0)
    for lane in range(0, width, WIDTH):
        sums += load(lanes, row, lane) * load(weight, 0, first + lane)
    return total(sums)


@borrowing
def _weigh(
    weight: np.ndarray, first: int, factor: float, size: int, width: int, tile: np.ndarray
) -> float:
    """Multiply the slopes by the weights and the factor, and give the slope in the factor's log."""
    sums = spread(0.0)
    for lane in range(0, width, WIDTH):
        counts, own = load(weight, 0, first + lane), spread(0.0)
        for at in range(size):
            slope = load(tile, GAIN, at * width + lane)
            own += slope * load(tile, SCORE, at * width + lane)
            store(tile, GAIN, at * width + lane, slope * (counts * factor))
        sums += counts * own
    return total(sums)
