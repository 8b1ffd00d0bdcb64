"""Referees who follow the order shown, or its reverse.

Such a referee copies that order with a probability of their own, which is Beta(9, 1), and else
ranks at random.
"""

import numpy as np
from scipy.special import roots_sh_jacobi

from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.evidence import agreeing_pairs
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests

FIDELITY = 9.0
_MOST_NODES = 48
_MOST_AGREEMENT = 0.9


def has_order_shown(data: Rankings) -> bool:
    """Whether the data record an order in which items were shown, and it is not that of merit.

    If the first nearly always wins, or nearly always loses, the file was sorted by result. If the
    panel's own order is the one shown, or its reverse, to follow it is no sign of habit.
    """
    if data.shown is None:
        return False
    contests, weight = Contests.of(data), data.weight[data.contest]
    lead = plackett_luce(np.zeros(data.n_entries), 0.0, *contests.arrays)[1]
    totals, counts = (np.bincount(data.item, weight * each) for each in (lead, 1.0))
    merit = totals[data.item] / counts[data.item]
    by_shown = np.lexsort((data.shown, data.contest))
    for order in ((-1.0 * data.shown, data.place), (merit[by_shown], data.shown[by_shown])):
        agreeing, decided = np.array(agreeing_pairs(*order, data.starts)) @ data.weight
        if max(agreeing, decided - agreeing) >= _MOST_AGREEMENT * decided:
            return False
    return True


def copies(contests: Contests, shown: np.ndarray) -> np.ndarray:
    """Two rows by contests: whether the result is the order shown, and whether it is its reverse.

    A tie is an order not seen, so it fits both.
    """
    contest = np.arange(len(contests)).repeat(contests.sizes)
    step = np.diff(contests.place[np.lexsort((shown, contest))], append=0)
    step[contests.starts[1:] - 1] = 0
    return np.array([np.bincount(contest, wrong) == 0 for wrong in (step < 0, step > 0)])


def habit_logp(panel: Panel, shown: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Two rows by referees: the log-probability of their contests under each habit.

    `uniform` is each contest's log-probability in a lapse.
    """
    most = panel.total(np.ones(len(uniform))).max()  # the integrand is a polynomial of this degree
    nodes, weights = roots_sh_jacobi(int(min(most // 2 + 1, _MOST_NODES)), FIDELITY, FIDELITY)
    logp = np.full((2, len(panel)), -np.inf)
    for row, copied in zip(logp, copies(panel.contests, shown), strict=True):
        for fidelity, weight in zip(nodes, weights / weights.sum(), strict=True):
            each = uniform + np.log1p(-fidelity)
            each[copied] = np.logaddexp(each[copied], np.log(fidelity))
            np.logaddexp(row, np.log(weight) + panel.total(each), out=row)
    return logp
