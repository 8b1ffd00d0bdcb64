"""Each item's strength at each time that it played."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from bayesrank.numerics.predictor import one_hot
from bayesrank.numerics.variances import Baseline
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.leaderboard import check_scale, on_scale, position_of
from bayesrank.terms.item_rows import traits_at
from bayesrank.terms.walk import Walk

if TYPE_CHECKING:
    from bayesrank.results.posterior_fit import StrengthPosterior


@dataclass(frozen=True, eq=False)
class ActiveMean(Baseline):
    """Measures each node from the mean of the items that `Walk.are_in_average` at its time.

    From one node to the next an item's value is a + b·t. `weights` gives how the sums of a, and
    then those of b, change at each time, so the cost is linear in the nodes.
    """

    times: np.ndarray
    n_active: np.ndarray

    @classmethod
    def of(cls, walk: Walk) -> Self:
        moments, n_nodes = walk.moments, len(walk.times)
        size, pool = len(moments) + 1, np.searchsorted(moments, walk.times)
        has_next = np.append(walk.is_later[1:], False)
        end = np.searchsorted(moments, walk.times + walk.longest_break, "right")
        end[has_next] = np.minimum(end[has_next], pool[walk.is_later])
        end[walk.entry < 0] = pool[walk.entry < 0]
        changes = csr_array((one_hot(pool, size) - one_hot(end, size)).T)
        rate = np.zeros(n_nodes)
        rate[has_next] = 1 / walk.gaps
        slope = csr_array(diags_array([-rate, rate[:-1]], offsets=[0, 1]))
        intercept = eye_array(n_nodes) - diags_array(walk.times - moments[0]) @ slope
        before = np.zeros(n_nodes, pool.dtype)  # a founder counts, unmoved, until it starts
        before[walk.founders] = pool[walk.founders]
        early = csr_array((one_hot(0 * before, size) - one_hot(before, size)).T)
        weights = vstack([changes @ intercept + early, changes @ slope], format="csr")
        return cls(pool, weights, moments - moments[0], (changes + early).sum(axis=1).cumsum()[:-1])

    def levels(self, weighted: np.ndarray) -> np.ndarray:
        intercept, slope = (part[:-1].cumsum(axis=0).T for part in np.split(weighted, 2))
        return ((intercept + slope * self.times) / self.n_active).T

    @property
    def own_weight(self) -> np.ndarray:
        return 1 - 1 / self.n_active[self.pool]


def history(
    fit: "StrengthPosterior", walk: Walk, items: Any, prob: float, scale: str | None
) -> pd.DataFrame:
    """See `Fit.history`."""
    check_scale(scale)
    nodes = _nodes(walk, items, fit.data.items)
    weights = {"strength": one_hot(walk.item, fit.data.n_items), walk.variable: walk.of_nodes}
    if fit.design.effect_names:
        traits = traits_at(fit.design, eye_array(len(walk.times), format="csr"))
        weights |= {"effect": traits} if traits.nnz else {}
    contrasts = Contrasts(weights, ActiveMean.of(walk))
    table = fit.posterior.summary(contrasts, pd.RangeIndex(len(walk.times)), prob)
    table = on_scale(table[["estimate", "lower", "upper"]].iloc[nodes], fit, scale, True)
    table.insert(0, "time", walk.clock.labels(walk.times)[nodes])
    table.insert(0, "item", fit.data.items[walk.item[nodes]])
    return table.reset_index(drop=True)


def _nodes(walk: Walk, items: Iterable[Hashable] | Hashable, known: pd.Index) -> np.ndarray:
    """In the order of the items named."""
    nodes = np.flatnonzero(walk.entry >= 0)
    if items is None:
        return nodes
    names: Any = items if pd.api.types.is_list_like(items) else [items]
    names = pd.Index(list(names), dtype=object, tupleize_cols=False)
    chosen = known.astype(object).get_indexer(names)
    chosen[chosen < 0] = [position_of(name, known, "items") for name in names[chosen < 0]]
    turn = pd.Index(chosen).unique().get_indexer(walk.item[nodes])
    return nodes[turn >= 0][np.argsort(turn[turn >= 0], kind="stable")]
