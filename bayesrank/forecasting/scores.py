"""Forecasts beside what happened: log losses, gains over other forecasts, and calibration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesrank.numerics.contests import Contests
from bayesrank.results.loo import error_of_total

_BINS = 10
_LEAST_TIMES = 20  # for an error that takes each time's contests together


@dataclass(frozen=True, eq=False)
class Outcomes:
    contests: Contests
    times: np.ndarray

    @cached_property
    def credit(self) -> np.ndarray:
        """Per side, its share of first place."""
        is_first = 1.0 * (self.contests.place == 0)
        return is_first / self._totals(is_first).repeat(self.contests.sizes)

    @cached_property
    def is_draw(self) -> np.ndarray:
        return (self.contests.sizes == 2) & (self.credit[self.contests.starts[:-1]] < 1)

    def losses(self, win: np.ndarray, draw: np.ndarray) -> np.ndarray:
        """Per contest, minus the log of the chance of its winner, or of the draw.

        A shared first place for which there was no forecast counts as a part of a win for each.
        """
        losses, foreseen = -self._totals(self.credit * np.log(win)), self.is_draw & (draw > 0)
        losses[foreseen] = -np.log(draw[foreseen])
        return losses

    def losses_if_decided(self, win: np.ndarray) -> np.ndarray:
        """Given that there is no draw; NaN where there was one."""
        losses = np.log(self._totals(win)) + self.losses(win, np.zeros(len(self.times)))
        return np.where(self.is_draw, np.nan, losses)

    def gain(self, own: np.ndarray, other: np.ndarray) -> dict[str, float]:
        """Over the contests that both have a loss for.

        The error is the larger of those with contests, and with times, taken as independent.
        """
        both = ~np.isnan(own + other)
        weight, gains = self.contests.weight[both], (other - own)[both]
        if not both.any():
            return {"contests": 0}
        total, gain = weight.sum(), np.average(gains, weights=weight)
        error = error_of_total(gains, weight) if total > 1 else np.nan
        sums = np.bincount(pd.factorize(self.times[both])[0], weight * (gains - gain))
        if len(sums) >= _LEAST_TIMES:
            error = max(error, error_of_total(sums, np.ones(len(sums))))
        loss = np.average(other[both], weights=weight)
        return {"contests": round(total), "log_loss": loss, "gain": gain, "se": error / total}

    def calibration(self, win: np.ndarray, draw: np.ndarray) -> pd.DataFrame:
        """Every forecast of a win or of a draw, in bins; and the 95% range that luck allows."""
        contests, possible = self.contests, draw > 0
        won = self.credit * ~(self.is_draw & possible).repeat(contests.sizes)
        chance, happened = np.append(win, draw[possible]), np.append(won, self.is_draw[possible])
        weight = np.append(contests.weight.repeat(contests.sizes), contests.weight[possible])
        number = np.minimum((chance * _BINS).astype(int), _BINS - 1)
        count, predicted, observed, variance = (
            np.bincount(number, weight * each)[np.unique(number)]
            for each in (1, chance, happened, chance * (1 - chance))
        )
        luck = 1.96 * np.sqrt(variance)
        names = [f"{n / _BINS:.0%} to {(n + 1) / _BINS:.0%}" for n in np.unique(number)]
        columns = {
            "forecasts": count.round().astype(np.int64),
            "predicted": predicted / count,
            "observed": observed / count,
            "lower": np.maximum(predicted - luck, 0) / count,
            "upper": np.minimum((predicted + luck) / count, 1),
        }
        return pd.DataFrame(columns, pd.Index(names, name="chance"))

    def _totals(self, per_side: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_side, self.contests.starts[:-1])
