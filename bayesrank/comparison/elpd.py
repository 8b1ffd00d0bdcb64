"""Expected log predictive density, by ArviZ's leave-one-out and by K-fold where that fails."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bayesrank.comparison.refits import Refitting
from bayesrank.comparison.units import Units
from bayesrank.progress import tracked
from bayesrank.results.loo import error_of_total, loo_result
from bayesrank.results.posterior_fit import StrengthPosterior

_MOST_REFIT_R_HAT = 1.1


@dataclass(frozen=True, eq=False)
class Elpd:
    """The scores of fits that give a probability to the same outcomes."""

    units: Units
    pointwise: dict[str, np.ndarray]
    """Per fit and unit: the log predictive density of one copy."""
    pareto_k: dict[str, np.ndarray]
    is_high: dict[str, np.ndarray]
    folds: int = 0
    """How many folds the doubtful units were refitted in."""
    unsettled: frozenset[str] = frozenset()
    """The fits of which some refit's chains disagree."""

    @classmethod
    def by_loo(cls, fits: Mapping[str, StrengthPosterior]) -> Self:
        units = Units.of(fits)
        every, ones = np.arange(len(units)), np.ones(len(units))
        pointwise, pareto_k, is_high = {}, {}, {}
        for name, fit in fits.items():
            loo = loo_result(*units.pointwise(fit, fit.data, every), pd.Index(every), ones)
            pointwise[name], pareto_k[name] = loo.elpd_i.values, loo.pareto_k.values
            is_high[name] = ~(pareto_k[name] <= loo.good_k)
        return cls(units, pointwise, pareto_k, is_high)

    @property
    def doubtful(self) -> np.ndarray:
        """The units whose Pareto k is high in any fit."""
        return np.flatnonzero(np.any(list(self.is_high.values()), axis=0))

    @property
    def n_independent(self) -> float:
        return float(self.units.count.sum())

    def refitted(self, fits: Mapping[str, StrengthPosterior], how: Refitting) -> Self:
        """Score the doubtful units by K-fold, with the same folds for every fit."""
        folds = deal(self.doubtful, len(self.units), how)
        pointwise = {name: values.copy() for name, values in self.pointwise.items()}
        steps, unsettled = list(itertools.product(fits, range(len(folds)))), set()
        for name, fold in tracked(steps, "Refitting where Pareto k is high", how.progress):
            fit, chosen = fits[name], folds[fold]
            refit: Any = how.refit(fit, self.units.without(fit.data, chosen), fit.design, fold)
            blocks, column = self.units.pointwise(refit, fit.data, chosen)
            means = [logsumexp(block, axis=0) - math.log(len(block)) for block in blocks]
            pointwise[name][chosen] = np.concatenate(means)[column]
            if refit.posterior.figures().get("r_hat", 1.0) > _MOST_REFIT_R_HAT:
                unsettled.add(name)
        return replace(self, pointwise=pointwise, folds=len(folds), unsettled=frozenset(unsettled))

    def total(self, name: str, less: str | None = None) -> tuple[float, float]:
        """A fit's ELPD, or its difference from another's, with the standard error."""
        values = self.pointwise[name] - (0.0 if less is None else self.pointwise[less])
        return float(self.units.count @ values), error_of_total(values, self.units.count)

    def best_first(self) -> list[str]:
        return sorted(self.pointwise, key=lambda name: -self.total(name)[0])

    def rows(self) -> dict[str, dict[str, Any]]:
        """Each fit's part of the `predictive` table, best first."""
        names, rows = self.best_first(), {}
        scored_by = "loo"
        if self.folds:
            scored_by = "k-fold" if len(self.doubtful) == len(self.units) else "loo + k-fold"
        for rank, name in enumerate(names, 1):
            totals = *self.total(name), *self.total(name, less=names[0])
            rows[name] = dict(zip(("elpd", "se", "elpd_diff", "diff_se"), totals, strict=True)) | {
                "rank": rank,
                "max_k": np.fmax.reduce(self.pareto_k[name]),
                "high_k": int(self.is_high[name].sum()),
                "scored_by": scored_by,
            }
        return rows


def deal(doubtful: np.ndarray, n_units: int, how: Refitting) -> list[np.ndarray]:
    """Deal some of the units into folds.

    By the square root, fewer units mean both fewer refits and smaller folds: with ten folds for
    all, a hundredth of the units cost one refit.
    """
    n_folds = min(math.ceil(how.folds * math.sqrt(len(doubtful) / n_units)), len(doubtful))
    shuffled = np.random.default_rng(how.seed).permutation(doubtful)
    return [np.sort(shuffled[fold::n_folds]) for fold in range(n_folds)]
