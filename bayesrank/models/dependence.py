"""A test of whether the contests that share a referee, or a prompt, share a view of the items."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

STRENGTH_SD = 1.5
_LEAST_P_VALUE = 0.001
_LEAST_DESIGN_EFFECT = 1.2  # intervals are then a tenth too narrow


class Dependence(NamedTuple):
    """How far an item's residuals lean the same way within a cluster of contests."""

    design_effect: float = 1.0
    """The variance of those residuals' sums, over what it would be were contests independent."""
    p_value: float = 1.0

    @property
    def matters(self) -> bool:
        """Whether it is both clear and large."""
        return self.p_value < _LEAST_P_VALUE and self.design_effect > _LEAST_DESIGN_EFFECT


def cells_of(cluster: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Per entry, a number from 0 for its pair of cluster and item."""
    key = cluster.astype(np.int64) * (int(item.max()) + 1) + item
    return np.unique(key, return_inverse=True)[1].astype(np.int32)


def has_repeats(data: Rankings, cluster: np.ndarray) -> bool:
    """Whether any cluster, given per contest, holds an item in two different contests.

    The copies that a weight stands for agree by construction, which is no sign of a taste.
    """
    return bool(np.bincount(cells_of(cluster[data.contest], data.item)).max() >= 2)


def residuals(data: Rankings, design: Design) -> np.ndarray:
    """Per entry, the slope of its contest's log-probability in its score, at a rough fit."""
    contests, predictor = lay_out(data, design)
    point = rough_fit(data, design, STRENGTH_SD)
    scores = predictor.scores(point[: predictor.n_coefficients])
    slope = plackett_luce(scores, point[-1] if contests.has_draws else 0.0, *contests.arrays)[1]
    return slope if data.side is None else slope[data.side]


def dependence(data: Rankings, cluster: np.ndarray, residual: np.ndarray) -> Dependence:
    """The score test of τ = 0, where each cluster adds Normal(0, τ) to each item's strength.

    `cluster` is a number per contest, and `residual` is per entry. With g_k the residuals of
    contest k by cell, the statistic is |Σ g_k|². Under independence its mean is Σ |g_k|², less
    what fitting the strengths has removed, and its variance is 2 Σ (g_k · g_l)² over k ≠ l. It is
    referred to the scaled chi-square of those moments.
    """
    cell, weight = cells_of(cluster[data.contest], data.item), data.weight[data.contest]
    squares = weight * residual**2
    information = np.bincount(cell, squares)
    item_variance = 1 / (np.bincount(data.item, squares) + STRENGTH_SD**-2)
    others = np.maximum(information[cell] - residual**2, 0)
    mean = squares @ (1 - others * item_variance[data.item])

    scaled = csr_array((np.sqrt(weight) * residual, cell, data.starts.copy()))
    own = np.bincount(data.contest, residual**2) ** 2 @ data.weight
    variance = 2 * (_squared_gram(scaled, cluster) - own)
    if variance <= 1e-9 * own or mean <= 0:
        return Dependence()
    ratio = np.square(np.bincount(cell, weight * residual)).sum() / mean
    freedom = 2 * mean**2 / variance
    return Dependence(float(ratio), float(chdtrc(freedom, freedom * ratio)))


def _squared_gram(rows: csr_array, cluster: np.ndarray) -> float:
    """Σ (row_k · row_l)², by whichever of R'R and RR' is the cheaper in each cluster of rows.

    A long contest would fill the first, and a busy referee the second.
    """
    sizes, counts = np.diff(rows.indptr), np.bincount(rows.indices)
    by_row = np.bincount(cluster, np.square(sizes, dtype=float))
    is_short = (by_row < np.bincount(cluster.repeat(sizes), counts[rows.indices]))[cluster]
    short, long = rows[is_short], rows[~is_short]
    return sum(float(gram.data @ gram.data) for gram in (short.T @ short, long @ long.T))
