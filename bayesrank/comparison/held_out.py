"""The conditional likelihood of held-out contests: a score of effects alone, for any estimator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.backend.threads import ignoring
from bayesrank.comparison.effects import following_results, to_log_odds
from bayesrank.comparison.refits import Refitting
from bayesrank.comparison.units import subset
from bayesrank.data.rankings import Rankings
from bayesrank.errors import BayesRankError, BayesRankWarning, DataError, listing, message_of
from bayesrank.models.conditional.problem import conditional_log_likelihood, pair_strata
from bayesrank.progress import tracked
from bayesrank.results.fit import Fit
from bayesrank.results.loo import error_of_total


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What each fit's effects gain, on held-out contests, over no effects at all."""

    gains: dict[str, np.ndarray]
    """Per fit and fold; every fit has the same folds."""
    unscored: dict[str, str]
    """Why a fit has no score."""
    skipped: int = 0
    """The folds that are left out because some refit had no finite effects."""

    @classmethod
    def of(cls, fits: Mapping[str, Fit], how: Refitting) -> Self:
        if earned := [term for fit in fits.values() for term in following_results(fit)]:
            terms = listing(dict.fromkeys(earned), 4)
            reason = f"Earlier results change {terms}, so that score would favour a biased effect."
            return cls({}, dict.fromkeys(fits, reason))
        try:
            folds = _informative_folds(next(iter(fits.values())).data, how)
        except DataError as error:
            return cls({}, dict.fromkeys(fits, message_of(error)))
        gains, unscored = {}, {}
        for name, fit in fits.items():
            steps = tracked(range(len(folds)), f"Holding out contests from {name}", how.progress)
            values = np.array([_gain(fit, folds[fold], fold, how) for fold in steps])
            if np.isfinite(values).mean() > 0.5:
                gains[name] = values
            else:
                unscored[name] = "Without a fold, its effects mostly have no finite estimate."
        usable = np.isfinite([np.zeros(len(folds)), *gains.values()]).all(axis=0)
        if usable.sum() < 2:
            return cls({}, dict.fromkeys(fits, "Too few folds leave every effect estimable."))
        return cls({name: g[usable] for name, g in gains.items()}, unscored, int((~usable).sum()))

    @property
    def n_independent(self) -> int:
        """The number of folds."""
        return len(next(iter(self.gains.values()), ()))

    def total(self, name: str, less: str | None = None) -> tuple[float, float]:
        """A fit's gain, or its difference from another's, with the standard error over folds."""
        values = self.gains[name] - (0.0 if less is None else self.gains[less])
        return float(values.sum()), error_of_total(values, np.ones(len(values)))

    def best_first(self) -> list[str]:
        return sorted(self.gains, key=lambda name: -self.gains[name].sum())

    def rows(self) -> dict[str, dict[str, Any]]:
        """Each fit's part of the `predictive` table, best first."""
        return {
            name: dict(zip(("conditional", "conditional_se"), self.total(name), strict=True))
            | {"scored_by": "held-out conditional"}
            for name in self.best_first()
        }


def fold_of_contests(data: Rankings, how: Refitting) -> np.ndarray:
    """Each contest's fold. Only rematches within a fold count, so a line-up is kept together."""
    hashes = pd.util.hash_array(data.items.astype("str").to_numpy(object))[data.item]
    lineup = pd.factorize(np.add.reduceat(hashes, data.starts[:-1]))[0]
    rng = np.random.default_rng(how.seed)
    # Line-ups go end to end in random order, and only one that is larger than a fold is cut.
    order = np.lexsort((rng.random(len(lineup)), rng.permutation(lineup.max() + 1)[lineup]))
    position, sizes = np.argsort(order), np.bincount(lineup)
    middle = np.bincount(lineup, position) / sizes
    position = np.where(sizes[lineup] * how.folds <= len(lineup), middle[lineup], position)
    return (position * how.folds / len(lineup)).astype(int)


def _informative_folds(data: Rankings, how: Refitting) -> list[np.ndarray]:
    """Masks of the contests in those folds that hold a pair of which each has won."""
    fold = fold_of_contests(data, how)
    masks = (fold == number for number in np.unique(fold))
    folds = [mask for mask in masks if pair_strata(data.subset(mask))[1].informative]
    if len(folds) < 2:
        raise DataError("Too few held-out pairs of items meet again, with each of them winning.")
    return folds


def _gain(fit: Fit, held_out: np.ndarray, fold: int, how: Refitting) -> float:
    """NaN if the refit has no finite effects."""
    training = subset(fit.data, fit.design, np.flatnonzero(~held_out))
    try:
        with ignoring(BayesRankWarning):
            refit = how.refit(fit, *training, fold)
            table = refit.effects()
    except BayesRankError:
        return math.nan
    effects = table["estimate"].reindex(fit.design.effect_names).to_numpy() * to_log_odds(refit)
    if not np.isfinite(effects).all():
        return math.nan
    data, design = subset(fit.data, fit.design, np.flatnonzero(held_out))
    fitted, none = conditional_log_likelihood(data, design.matrix, np.array([effects, 0 * effects]))
    return fitted - none
