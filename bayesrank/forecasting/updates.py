"""Forecasts between whole refits, from strengths that are brought up to each time.

With the notation of `window`, δ maximises

    log-likelihood(contests so far) - g'δ - ½ δ'Pδ

where P is the prior's precision, and g is the log-likelihood's gradient at the refit, so that δ
starts as zero. A node's variance is that of the inverse of P plus the information's diagonal.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from bayesrank.forecasting.window import Window
from bayesrank.likelihoods.draws import FIRST_TERM, Cases, Scores, normal_quantiles
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.numerics.information import Information, solve_iteratively
from bayesrank.numerics.prediction import keyed_values
from bayesrank.numerics.segments import positions_in
from bayesrank.numerics.walks import Walks
from bayesrank.results.prediction.chances import LEAST_CHANCE

_MOST_STEPS = 50
_REACH, _SMALL_STEP = 1.5, 0.5  # in log-odds; what Newton's step leaves is about its cube
_ROUGH = 0.1  # the tolerance of a solve; later ones mend what it leaves
_PAIR_CASES, _CASES, _VALUES_AT_ONCE = 64, 2000, 2**20


def forecasts(window: Window, bounds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each time, its sides' chances of a win, and its contests' chances of a draw.

    `bounds` are where the times open among the window's contests. The first is the refit.
    """
    likelihood, changes, pull = window.fit.typical_likelihood()[0], np.zeros(0), None
    for first, end in pairwise(bounds):
        prior = window.prior.first(window.n_nodes(first))
        objective, size = window.objective(first, len(prior.step)), len(prior.step)
        changes = prior.continued(changes)
        for _ in range(_MOST_STEPS):
            point = window.point(objective, changes)
            gradient, information = (
                objective.evaluate(point)[1][:size],
                objective.information(point),
            )
            if pull is None:
                pull = gradient
                break
            gradient[: len(pull)] -= pull
            step = _solve(information, prior, gradient - prior.times(changes))
            longest = np.abs(step).max()
            changes = changes + step / max(1.0, longest / _REACH)
            if longest < _SMALL_STEP:
                break
        ahead = window.prior.first(window.n_nodes(end))
        known = np.append(information.diagonal[:size], np.zeros(len(ahead.step) - size))
        starts = window.contests.starts[first : end + 1]
        rows = slice(starts[0], starts[-1])
        matrix = window.rows(starts[0], starts[-1], len(known))
        mean = window.offset[rows] + matrix @ ahead.continued(changes)
        matrix.data = matrix.data * np.sqrt(ahead.filtered(known)[matrix.indices])
        yield _chances(likelihood, starts - starts[0], mean, matrix, window.keys)


def _solve(information: Information, prior: Walks, right: np.ndarray) -> np.ndarray:
    size, held = len(right), np.zeros(len(information) - len(right))
    variance = prior.filtered(information.diagonal[:size])

    def times(vector: np.ndarray) -> np.ndarray:
        return information.times(np.append(vector, held))[:size] + prior.times(vector)

    wanted, roughly = _ROUGH * np.linalg.norm(right), lambda vector: prior.solve(vector, variance)
    return solve_iteratively(times, right, wanted, _MOST_STEPS, None, roughly)[0]


def _chances(
    likelihood: Likelihood, starts: np.ndarray, mean: np.ndarray, root: csr_array, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sides' scores are `mean + root @ z`, for standard normal z."""
    sizes = np.diff(starts)
    win, draw = np.empty(len(mean)), np.zeros(len(sizes))
    for size in np.unique(sizes):
        chosen, n_cases = np.flatnonzero(sizes == size), _PAIR_CASES if size == 2 else _CASES
        cases = Cases(np.zeros(n_cases, np.int64), np.arange(n_cases))
        together = max(_VALUES_AT_ONCE // (size * n_cases), 1)
        for contests in np.split(chosen, np.arange(together, len(chosen), together)):
            sides = starts[contests, None] + np.arange(size)
            spread = _of_pairs(root, sides) if size == 2 else _simulated(root, sides, keys, cases)
            scores = mean[sides, None] + spread
            block = Scores(sides, scores, np.ones(scores.shape), cases, n_cases)
            if size > 2:
                win[sides] = likelihood.wins(block)
                continue
            win[sides] = likelihood.beats(block, can_draw=True).sum(axis=2)
            if likelihood.has_draws:
                draw[contests] = np.maximum(1 - win[sides].sum(axis=1), LEAST_CHANCE)
    return np.maximum(win, LEAST_CHANCE), draw


def _of_pairs(root: csr_array, sides: np.ndarray) -> np.ndarray:
    """Only the lead matters, so its quantiles serve."""
    cells, starts = positions_in(root.indptr, sides.ravel())
    pair, is_second = np.divmod(np.arange(sides.size).repeat(np.diff(starts)), 2)
    keys, same = np.unique(pair * root.shape[1] + root.indices[cells], return_inverse=True)
    leads = np.bincount(same, (1 - 2 * is_second) * root.data[cells])
    sd = np.sqrt(np.bincount(keys // root.shape[1], leads**2, len(sides)))
    return sd[:, None, None] * np.outer([0.5, -0.5], _quantiles())


def _simulated(root: csr_array, sides: np.ndarray, keys: np.ndarray, cases: Cases) -> np.ndarray:
    """Values are set by labels, since the order of a contest's sides is its result."""
    rows = root[sides.ravel()]
    nodes = np.unique(rows.indices)
    normals = keyed_values(keys[nodes], FIRST_TERM, cases.number, normal_quantiles())
    return (rows[:, nodes] @ normals).reshape(*sides.shape, -1)


@cache
def _quantiles() -> np.ndarray:
    values = ndtri((np.arange(_PAIR_CASES) + 0.5) / _PAIR_CASES)
    return values / values.std()
