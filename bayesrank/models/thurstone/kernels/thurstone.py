"""Thurstone's log-probability of each contest, with its derivatives."""

import math

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.errors import LimitError
from bayesrank.models.thurstone.kernels import pairs
from bayesrank.models.thurstone.kernels.chain import new_table, sweep_down, sweep_up, tabulate
from bayesrank.models.thurstone.kernels.grid import MAX_RANKED_SIDES, MAX_SIDES, SIDE, load, plan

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
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give logp per contest, its slopes per side in mean and variance, and its slope in margin.

    The last arguments are fields of `Contests`. A side scores Normal(means[row], variances[row]).
    Equal places are in unknown order, except in a contest of two that `can_draw`: there they
    differ by less than `margin`, and a winner leads by more.
    """
    logp, d_margin = np.zeros(len(can_draw)), np.zeros(len(can_draw))
    results = logp, np.zeros(len(row)), np.zeros(len(row)), d_margin
    most = 0
    for k in range(len(can_draw)):
        most = max(most, starts[k + 1] - starts[k])
    _pairs(means, variances, margin, row, place, starts, can_draw, results)
    if most > MAX_SIDES:
        raise LimitError(_TOO_LARGE)
    if most > 2:
        mean, variance = np.empty(len(row)), np.empty(len(row))
        for side in range(len(row)):
            mean[side], variance[side] = means[row[side]], variances[row[side]]
        _orders(mean, variance, starts, place, np.empty(most, SIDE), new_table(most), results)
    return results


@kernel
def _pairs(
    means: np.ndarray,
    variances: np.ndarray,
    margin: float,
    row: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
    results: tuple[np.ndarray, ...],
) -> None:
    """Gather wins and draws into a batch each, so that their arithmetic vectorises."""
    logp, d_mean, d_variance, d_margin = results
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


@borrowing
def _orders(
    mean: np.ndarray,
    variance: np.ndarray,
    starts: np.ndarray,
    place: np.ndarray,
    sides: np.ndarray,
    table: np.ndarray,
    results: tuple[np.ndarray, ...],
) -> None:
    logp, d_mean, d_variance, _ = results
    for k in range(len(logp)):
        start, size = starts[k], starts[k + 1] - starts[k]
        if size <= 2 or place[start] == place[start + size - 1]:
            continue
        load(sides, mean, place, start, size)
        if sides[size - 1].first > MAX_RANKED_SIDES:
            raise LimitError(_TOO_LARGE)
        origin, step, nodes = plan(sides, variance, size)
        logp[k] = -np.inf
        if nodes == 0:  # the sides then have no windows, and the table must not be touched
            continue
        log_tilts = tabulate(table, sides, size, origin, step)
        total, log_scales = sweep_up(table, sides, size, nodes)
        if not 0 < total < np.inf:
            continue
        logp[k] = log_tilts + log_scales + math.log(total)
        sweep_down(table, sides, size, origin, step, nodes, total)
        for i in range(size):
            side = sides[i]
            d_mean[side.index] += side.d_mean
            d_mean[start] -= side.d_mean  # the grid moves with the first side
            is_raised = side.precision * variance[side.index] < 1 - 1e-9
            d_variance[side.index] = 0.0 if is_raised else side.d_variance
