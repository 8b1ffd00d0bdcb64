"""The contests that would tell most; `numerics.greedy_design` gives the rule.

An item's weight is 1 or, for a top k, the density at the cut of where its estimate will be once
half of its variance is gone: Normal(mean, variance / 2). An item that the next contests cannot
carry across the cut changes no decision, however unsure its strength is.
"""

import numpy as np
import pandas as pd

from bayesrank.errors import LimitError, ModelError, Option, check_count
from bayesrank.numerics.greedy_design import PAIR_INFORMATION, Beliefs, choose

MOST_ENTRIES = 1_000_000
_MOST_DENSE = 300  # items; past this the posterior's correlations are left out
_NEIGHBOURS = 32  # then an item's rivals are sought among so many each way in the order


def next_contests(
    items: pd.Index, draws: np.ndarray, n: int, size: int, top: int | None, rng: np.random.Generator
) -> pd.DataFrame:
    """`draws` is draws by items, in log-odds."""
    _check(len(items), n, size, top)
    mean = draws.mean(axis=0)
    order = np.argsort(-mean, kind="stable")
    centred = draws - draws.mean(axis=1, keepdims=True)
    mean, variance = mean[order].astype(float), centred.var(axis=0)[order].astype(float)
    weight = rng.uniform(1, 1.001, len(items))  # breaks ties
    if top is not None:
        sd = np.sqrt(variance / 2)
        weight *= np.exp(-(((mean - mean[top - 1 : top + 1].mean()) / sd) ** 2) / 2) / sd + 1e-12
    none, reach = np.empty((0, 0)), max(_NEIGHBOURS, size)
    beliefs = Beliefs(mean, weight, variance, weight * variance**2, none, none)
    if len(items) <= _MOST_DENSE:
        covariance, reach = np.cov(centred[:, order], rowvar=False), len(items)
        both = covariance, covariance * weight @ covariance
        beliefs = Beliefs(mean, weight, both[0].diagonal().copy(), both[1].diagonal().copy(), *both)
    # A side's information in an even contest, over that in a pair, is shared by two neighbours.
    share = (1 - (1 / np.arange(1, size + 1)).sum() / size) / PAIR_INFORMATION / min(size - 1, 2)
    chosen = choose(beliefs, int(n), int(size), int(reach), share)
    shuffled = rng.permuted(chosen[rng.permutation(n)], axis=1)
    contest = np.arange(1, n + 1).repeat(size)
    return pd.DataFrame({"contest": contest, "item": items[order[shuffled.ravel()]]})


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
