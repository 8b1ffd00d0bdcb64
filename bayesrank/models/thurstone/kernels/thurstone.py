"""Thurstone's log-probability of each contest, with its derivatives."""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.backend.simd import aligned
from bayesrank.errors import LimitError
from bayesrank.models.thurstone.kernels import pairs
from bayesrank.models.thurstone.kernels.batches import Arrays, batched
from bayesrank.models.thurstone.kernels.chain import sweep_down, sweep_up, table_shape
from bayesrank.models.thurstone.kernels.grid import (
    MAX_RANKED_SIDES,
    MAX_SIDES,
    SIDE,
    Grid,
    plan,
    set_sides,
)

_BATCH = 264
_TOO_LARGE = (
    f"Thurstone's ranking probability takes contests of up to {MAX_SIDES:,} sides, of which "
    f"{MAX_RANKED_SIDES} may be ahead of the last place. Plackett-Luce has no such limit."
)


@kernel
def thurstone(
    means: np.ndarray,
    variances: np.ndarray,
    margin: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    quick: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give logp per contest, its slopes per side in mean and variance, and its slope in margin.

    A side scores Normal(means[row], variances[row]); `row` to `can_draw` are fields of `Contests`.
    Equal places are in unknown order, except in a contest of two that `can_draw`: there they
    differ by less than `margin`, and a winner leads by more. The `quick` rule of `batches` suits
    a sampler; its rounding, of about 1e-6, is too rough for a line search or finite differences.
    """
    results = thurstone_pairs(means, variances, margin, row, place, starts, can_draw)
    most = np.int64(0)  # for a literal 0, Numba would compile the callees twice
    for k in range(len(can_draw)):
        most = max(most, starts[k + 1] - starts[k])
    if most > MAX_SIDES:
        raise LimitError(_TOO_LARGE)
    if most > 2:
        is_done = np.zeros(len(can_draw), np.bool_)
        if quick:
            batched(means, variances, (row, place, starts), results, is_done)
        _orders(means, variances, (row, place, starts), results, is_done, most)
    return results


@kernel
def thurstone_pairs(
    means: np.ndarray,
    variances: np.ndarray,
    margin: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`thurstone` for the contests of two, with zeros for the rest.

    Wins and draws are gathered into a batch each, so that their arithmetic vectorises.
    """
    logp, d_margin = np.zeros(len(can_draw)), np.zeros(len(can_draw))
    d_mean, d_variance = np.zeros(len(row)), np.zeros(len(row))
    batches = np.empty((2, pairs.BATCH_ROWS, _BATCH))
    contests = np.empty((2, _BATCH), np.uint64)
    for begin in range(0, len(can_draw), _BATCH):
        n_wins = n_draws = 0
        for k in range(np.uint64(begin), np.uint64(min(begin + _BATCH, len(can_draw)))):
            a, b = np.uint64(starts[k]), np.uint64(starts[k] + 1)
            if starts[k + np.uint64(1)] - starts[k] != 2:
                continue
            is_tied = place[a] == place[b]
            kind, at = np.uint64(is_tied), np.uint64(n_draws if is_tied else n_wins)
            contests[kind, at] = k
            a, b = np.uint64(row[a]), np.uint64(row[b])
            batches[kind, pairs.LEAD, at] = means[a] - means[b]
            batches[kind, pairs.VARIANCE, at] = variances[a] + variances[b]
            batches[kind, pairs.MARGIN, at] = margin * can_draw[k]
            n_wins += not is_tied
            n_draws += is_tied & can_draw[k]
        pairs.wins(batches[0], n_wins)
        pairs.draws(batches[1], n_draws)
        for batch in range(2):
            for slot in range(n_draws if batch else n_wins):
                k = contests[batch, slot]
                a, b = np.uint64(starts[k]), np.uint64(starts[k] + 1)
                logp[k] = batches[batch, pairs.LOGP, slot]
                d_mean[a] = batches[batch, pairs.D_LEAD, slot]
                d_mean[b] = -batches[batch, pairs.D_LEAD, slot]
                d_variance[a] = d_variance[b] = batches[batch, pairs.D_VARIANCE, slot]
                d_margin[k] = batches[batch, pairs.D_MARGIN, slot] * can_draw[k]
    return logp, d_mean, d_variance, d_margin


@kernel
def _orders(
    means: np.ndarray,
    variances: np.ndarray,
    contests: Arrays,
    results: Arrays,
    is_done: np.ndarray,
    most: int,
) -> None:
    """The fine rule, for each contest of three or more that is not done."""
    row, place, starts = contests
    sides, table = np.empty(most, SIDE), np.empty((0, 0))
    mean, variance = np.empty(len(row)), np.empty(len(row))
    for k in range(len(is_done)):
        start, size = starts[k], starts[k + 1] - starts[k]
        if is_done[k] or size <= 2 or place[start] == place[start + size - 1]:
            continue
        for side in range(start, start + size):
            mean[side], variance[side] = means[row[side]], variances[row[side]]
        set_sides(sides, mean, place, start, size)
        if sides[size - 1].first > MAX_RANKED_SIDES:
            raise LimitError(_TOO_LARGE)
        grid = plan(sides, variance, size)
        results[0][k] = -np.inf
        if grid[2] == 0:  # the sides then have no windows, and the table must not be touched
            continue
        rows, columns = table_shape(sides[size - 1].first, grid[2])
        if rows > table.shape[0] or columns > table.shape[1]:
            rows, columns = max(rows, table.shape[0]), max(columns, table.shape[1])
            table = aligned(rows * columns, np.float64).reshape(rows, columns)
        results[0][k] = _order(table, sides[:size], grid, variance, start, results)


@borrowing
def _order(
    table: np.ndarray,
    sides: np.ndarray,
    grid: Grid,
    variance: np.ndarray,
    start: int,
    results: Arrays,
) -> float:
    """Give one contest's logp, and set its sides' slopes."""
    _, d_mean, d_variance, _ = results
    total, log_factor = sweep_up(table, sides, grid)
    if not 0 < total < np.inf:
        return -np.inf
    sweep_down(table, sides, grid, total)
    for i in range(len(sides)):
        side = sides[i]
        d_mean[side.index] += side.d_mean
        d_mean[start] -= side.d_mean  # the grid moves with the first side
        is_raised = side.precision * variance[side.index] < 1 - 1e-9
        d_variance[side.index] = 0.0 if is_raised else side.d_variance
    return log_factor + math.log(total)
