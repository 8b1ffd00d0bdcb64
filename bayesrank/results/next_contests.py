"""The contests that would tell most, chosen greedily under a Gaussian posterior.

A pair with d = e_i - e_j and information w lowers Σ u_k·var_k by w·d'ΣUΣd / (1 + w·d'Σd). The
weight u is 1 or, for a top k, each item's posterior density at the cut.
"""

import numpy as np
import pandas as pd

from bayesrank.errors import LimitError, ModelError, Option, check_count

MOST_ENTRIES = 1_000_000
_MOST_DENSE = 300  # items; past this the posterior's correlations are left out
_NEIGHBOURS = 32  # then an item's rivals are sought among so many each way in the order
_PAIR_INFORMATION = 0.25  # in an even pair


class _Dense:
    """Σ, and M = ΣUΣ, kept up to date as pairs are chosen."""

    def __init__(self, draws: np.ndarray, weight: np.ndarray) -> None:
        self.covariance = np.cov(draws - draws.mean(axis=1, keepdims=True), rowvar=False)
        self.weight = weight
        self.weighted = self.covariance * weight @ self.covariance

    def first(self, mean: np.ndarray) -> int:
        """One of the best of all pairs."""
        variance, reduction = (
            np.add.outer(m.diagonal(), m.diagonal()) - 2 * m
            for m in (self.covariance, self.weighted)
        )
        information = _information(np.subtract.outer(mean, mean), variance)
        return int((reduction / (1 / information + variance)).argmax() // len(mean))

    def rivals(self, item: int) -> np.ndarray:
        return np.arange(len(self.weight))

    def forms(self, item: int, rivals: np.ndarray) -> list[np.ndarray]:
        """d'Σd and d'Md for each rival."""
        both = self.covariance, self.weighted
        return [m[item, item] + m[rivals, rivals] - 2 * m[item, rivals] for m in both]

    def observe(self, one: int, other: int, information: float) -> None:
        column = self.covariance[one] - self.covariance[other]
        column = column * np.sqrt(information / (1 + information * (column[one] - column[other])))
        cross = self.covariance @ (self.weight * column) - column * (self.weight @ column**2) / 2
        self.covariance -= np.outer(column, column)
        self.weighted -= np.outer(column, cross) + np.outer(cross, column)


class _Diagonal:
    """The same for independent items, which come in the order of their estimates."""

    def __init__(self, draws: np.ndarray, weight: np.ndarray, reach: int) -> None:
        self.variance, self.weight, self.reach = _variances(draws), weight, reach
        self._priority = self._own_gain(slice(None))

    def first(self, mean: np.ndarray) -> int:
        """The item with most to gain from an even pair."""
        return int(self._priority.argmax())

    def rivals(self, item: int) -> np.ndarray:
        return np.arange(max(item - self.reach, 0), min(item + self.reach + 1, len(self.weight)))

    def forms(self, item: int, rivals: np.ndarray) -> list[np.ndarray]:
        own, theirs = self.variance[item], self.variance[rivals]
        return [own + theirs, self.weight[item] * own**2 + self.weight[rivals] * theirs**2]

    def observe(self, one: int, other: int, information: float) -> None:
        pair = [one, other]
        variance = self.variance[pair]
        self.variance[pair] -= information * variance**2 / (1 + information * variance.sum())
        self._priority[pair] = self._own_gain(pair)

    def _own_gain(self, items: slice | list[int]) -> np.ndarray:
        variance = self.variance[items]
        return self.weight[items] * variance**2 / (1 + _PAIR_INFORMATION * variance)


def next_contests(
    items: pd.Index, draws: np.ndarray, n: int, size: int, top: int | None, rng: np.random.Generator
) -> pd.DataFrame:
    """`draws` is draws by items, in log-odds."""
    _check(len(items), n, size, top)
    mean = draws.mean(axis=0)
    order = np.argsort(-mean, kind="stable")
    draws, mean = draws[:, order], mean[order]
    weight = rng.uniform(1, 1.001, len(items))  # breaks ties
    if top is not None:
        sd = np.sqrt(_variances(draws))
        weight *= np.exp(-(((mean - mean[top - 1 : top + 1].mean()) / sd) ** 2) / 2) / sd + 1e-12
    state = (
        _Dense(draws, weight)
        if len(items) <= _MOST_DENSE
        else _Diagonal(draws, weight, max(_NEIGHBOURS, size))
    )
    chosen = np.array([_contest(state, mean, size) for _ in range(n)])
    shuffled = rng.permuted(chosen[rng.permutation(n)], axis=1)
    contest = np.arange(1, n + 1).repeat(size)
    return pd.DataFrame({"contest": contest, "item": items[order[shuffled.ravel()]]})


def _contest(state: _Dense | _Diagonal, mean: np.ndarray, size: int) -> list[int]:
    """Start from one item, and add the rival who gains most with the members."""
    members = [state.first(mean)]
    rivals = state.rivals(members[0])
    gain = np.zeros(len(rivals))
    # A side's information in an even contest, over that in a pair, is shared by two neighbours.
    share = (1 - (1 / np.arange(1, size + 1)).sum() / size) / _PAIR_INFORMATION / min(size - 1, 2)
    while len(members) < size:
        variance, reduction = state.forms(members[-1], rivals)
        information = share * _information(mean[members[-1]] - mean[rivals], variance)
        gain += information * reduction / (1 + information * variance)
        gain[rivals == members[-1]] = -np.inf
        members.append(int(rivals[gain.argmax()]))
    for at in range(size if size > 2 else 1):
        one, other = members[at], members[at - 1]
        variance, _ = state.forms(one, np.array([other]))
        state.observe(one, other, share * _information(mean[one] - mean[other], variance)[0])
    return members


def _information(lead: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """E[p(1 - p)] for a normal lead, by the probit approximation to the logistic curve."""
    shrink = (1 + np.pi / 8 * variance) ** -0.5
    return shrink * _PAIR_INFORMATION / np.cosh(np.clip(shrink * lead / 2, -100, 100)) ** 2


def _variances(draws: np.ndarray) -> np.ndarray:
    return (draws - draws.mean(axis=1, keepdims=True)).var(axis=0).astype(float)


def _check(n_items: int, n: int, size: int, top: int | None) -> None:
    check_count("n", n)
    check_count("size", size, least=2)
    check_count("top", top)
    if size > n_items:
        raise ModelError(Option.named("size") + f" is {size}, and there are {n_items:,} items.")
    if top is not None and top >= n_items:
        raise ModelError(Option.named("top") + f" is {top}; give fewer than the {n_items:,} items.")
    if n * size > MOST_ENTRIES:
        raise LimitError(f"That is {n * size:,} entries; at most {MOST_ENTRIES:,} can be chosen.")
