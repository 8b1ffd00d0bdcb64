"""The units that cross-validation leaves out: contests, or whole referees."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, listing
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import positions_in, starts_of
from bayesrank.results.loo import MOST_VALUES
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import Design

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Units:
    """A partition of the contests."""

    name: str
    of_contest: np.ndarray
    count: np.ndarray
    """Per unit: how many identical ones it stands for."""

    @classmethod
    def of(cls, fits: Mapping[str, StrengthPosterior]) -> Self:
        """The referee if a mixture ties a referee's contests together, and else the contest."""
        mixtures = {n: fit.data for n, fit in fits.items() if fit.unit == "referee"}
        found = [cls._referees(data) for data in mixtures.values()]
        if not all(found[0]._equals(units) for units in found):
            raise ModelError(
                f"The mixtures {listing(mixtures)} are fits of different data: their contests "
                "belong to different referees. Fit every model to the same Rankings."
            )
        data = next(iter(fits.values())).data
        return found[0] if found else cls("contest", np.arange(data.n_contests), data.weight)

    @classmethod
    def _referees(cls, data: Rankings) -> Self:
        if not data.has_referees:
            return cls("contest", np.arange(data.n_contests), data.weight)
        referee, present = pd.factorize(data.referee)
        return cls("referee", referee, np.ones(len(present)))

    def _equals(self, other: Self) -> bool:
        same = np.array_equal
        return same(self.of_contest, other.of_contest) and same(self.count, other.count)

    def __len__(self) -> int:
        return len(self.count)

    def without(self, data: Rankings, chosen: np.ndarray) -> Rankings:
        """The data less one copy of each chosen unit.

        The contests stay, at a negligible weight. So a refit is the same model, with a draw
        parameter and with each item's covariate means, whatever is left out.
        """
        kept = np.ones(len(self))
        kept[chosen] = np.maximum(1 - 1 / self.count[chosen], _NEGLIGIBLE)
        return replace(data, weight=data.weight * kept[self.of_contest])

    def pointwise(
        self, fit: StrengthPosterior, data: Rankings, chosen: np.ndarray
    ) -> tuple[Iterable[np.ndarray], np.ndarray]:
        """Blocks of log-likelihoods, draws by columns, and each chosen unit's column."""
        if self.name == "referee" and fit.unit == "contest":
            parts = np.array_split(chosen, len(chosen) * fit.n_draws // MOST_VALUES + 1)
            return self._summed(fit, data, parts), np.arange(len(chosen))
        contests, starts = self._contests(chosen)
        part, design = subset(data, fit.design, contests)
        blocks, column = fit.pointwise(part, design)
        if fit.unit == "referee":
            column = column[Panel.of(part, Contests.of(part)).referee[starts[:-1]]]
        return blocks, column

    def _summed(
        self, fit: StrengthPosterior, data: Rankings, parts: Iterable[np.ndarray]
    ) -> Iterator[np.ndarray]:
        """For each part, draws by referees: the sum over their contests."""
        for chosen in parts:
            contests, starts = self._contests(chosen)
            blocks, column = fit.pointwise(*subset(data, fit.design, contests))
            referee = np.repeat(np.arange(len(chosen)), np.diff(starts))
            repeats = csc_array((data.weight[contests], (referee, column)))
            total, first = np.zeros((len(chosen), fit.n_draws)), 0
            for block in blocks:
                total += repeats[:, first : first + block.shape[1]] @ block.T
                first += block.shape[1]
            yield total.T

    def _contests(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen units' contests, unit by unit, and where each unit starts among them."""
        order, starts = self._by_unit
        positions, starts = positions_in(starts, chosen)
        return order[positions], starts

    @cached_property
    def _by_unit(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.of_contest, kind="stable"), starts_of(np.bincount(self.of_contest))


def subset(data: Rankings, design: Design, contests: np.ndarray) -> tuple[Rankings, Design]:
    """The contests at these positions, with the items, terms and levels of the whole."""
    return data.subset(contests), design.subset(positions_in(data.starts, contests)[0])
