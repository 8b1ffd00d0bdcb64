"""The contests that would tell most, chosen greedily under a Gaussian posterior.

A pair with d = e_i - e_j and information w lowers Σ u_k·var_k by w·d'Md / (1 + w·d'Σd), where
M = ΣUΣ. Σ and M are kept up to date as pairs are chosen.
"""

from typing import NamedTuple

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.numerics.elementary import exp

PAIR_INFORMATION = 0.25  # in an even pair


class Beliefs(NamedTuple):
    """The items, in the order of their means."""

    mean: np.ndarray
    weight: np.ndarray
    """u."""
    variance: np.ndarray
    """The diagonal of Σ."""
    reduction: np.ndarray
    """The diagonal of M."""
    covariance: np.ndarray
    """Σ; empty if the items are taken as independent."""
    weighted: np.ndarray
    """M, likewise."""


@kernel
def choose(beliefs: Beliefs, n: int, size: int, reach: int, share: float) -> np.ndarray:
    """Contests by members. Each starts from one item, and adds who gains most with the members.

    Rivals are sought within `reach` places of the first. Each member then counts as having met
    its two neighbours, with `share` of a pair's information.
    """
    count, is_dense = len(beliefs.mean), len(beliefs.covariance) > 0
    chosen, gain = np.empty((n, size), np.int64), np.empty(count)
    priority, leader = np.zeros(count), np.zeros(2 * count, np.int64)
    leader[count:] = np.arange(count)
    for item in range(count):
        _reorder(beliefs, priority, leader, item)
    for members in chosen:
        members[0] = _of_best_pair(beliefs, gain) if is_dense else leader[1]
        low, high = max(members[0] - reach, 0), min(members[0] + reach + 1, count)
        gain[low:high] = 0.0
        for at in range(1, size):
            _add_gains(beliefs, gain, members[at - 1], low, high, share)
            gain[members[at - 1]] = -np.inf
            members[at] = low + gain[low:high].argmax()
        for at in range(size if size > 2 else 1):
            _observe(beliefs, members[at], members[at - 1], share)
        for item in members:
            _reorder(beliefs, priority, leader, item)
    return chosen


@inlined
def _information(lead: float, variance: float) -> float:
    """E[p(1 - p)] for a normal lead, by the probit approximation to the logistic curve."""
    shrink = 1 / np.sqrt(1 + np.pi / 8 * variance)
    odds = exp(-min(abs(shrink * lead), 200.0))
    return shrink * odds / ((1 + odds) * (1 + odds))


@borrowing
def _add_gains(
    beliefs: Beliefs, gain: np.ndarray, item: int, low: int, high: int, share: float
) -> None:
    """Add what a meeting with `item` would gain, for each rival from `low` up to `high`."""
    mean, _, own_variance, own_reduction, covariance, weighted = beliefs
    for rival in range(np.uint64(low), np.uint64(high)):
        variance = own_variance[item] + own_variance[rival]
        reduction = own_reduction[item] + own_reduction[rival]
        if len(covariance):
            variance -= 2 * covariance[item, rival]
            reduction -= 2 * weighted[item, rival]
        information = share * _information(mean[item] - mean[rival], variance)
        gain[rival] += information * reduction / (1 + information * variance)


@kernel
def _of_best_pair(beliefs: Beliefs, gain: np.ndarray) -> int:
    best, most = 0, -np.inf
    for item in range(len(gain) - 1):
        gain[:] = 0.0
        _add_gains(beliefs, gain, item, item + 1, len(gain), 1.0)
        for rival in range(item + 1, len(gain)):
            if gain[np.uint64(rival)] > most:
                best, most = item, gain[rival]
    return best


@borrowing
def _reorder(beliefs: Beliefs, priority: np.ndarray, leader: np.ndarray, item: int) -> None:
    """Renew an item's gain from an even pair, in a tournament tree whose root is `leader[1]`."""
    priority[item] = beliefs.reduction[item] / (1 + PAIR_INFORMATION * beliefs.variance[item])
    node = (len(priority) + item) // 2
    while node:
        left, right = leader[2 * node], leader[2 * node + 1]
        leader[node] = left if priority[left] >= priority[right] else right
        node //= 2


@kernel
def _observe(beliefs: Beliefs, one: int, other: int, share: float) -> None:
    mean, weight, variance, reduction, covariance, weighted = beliefs
    spread = variance[one] + variance[other]
    if len(covariance):
        spread -= 2 * covariance[one, other]
    information = share * _information(mean[one] - mean[other], spread)
    scale = information / (1 + information * spread)
    if len(covariance) == 0:
        for item in one, other:
            variance[item] -= scale * variance[item] ** 2
            reduction[item] = weight[item] * variance[item] ** 2
        return
    # Σ loses c c', for c = √scale · Σd; so M loses c x' + x c', for x = ΣUc - c (c'Uc) / 2.
    column, cross, length = np.empty(len(mean)), np.empty(len(mean)), 0.0
    for item in range(len(mean)):
        column[item] = np.sqrt(scale) * (covariance[one, item] - covariance[other, item])
        length += weight[item] * column[item] ** 2
    for item in range(len(mean)):
        through = np.sqrt(scale) * (weighted[one, item] - weighted[other, item])
        cross[item] = through - column[item] * length / 2
    for item in range(len(mean)):
        for rival in range(len(mean)):
            covariance[item, rival] -= column[item] * column[rival]
            weighted[item, rival] -= column[item] * cross[rival] + cross[item] * column[rival]
        variance[item], reduction[item] = covariance[item, item], weighted[item, item]
