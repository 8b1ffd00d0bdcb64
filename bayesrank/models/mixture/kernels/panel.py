"""Contests grouped by the referee who gave them, as the mixture's kernel takes them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import distinct_segments, positions_in, starts_of

_SHARPNESS_NODES = 5


@dataclass(frozen=True, eq=False)
class Panel:
    """Referees and their contests. A contest's weight counts its repeats by that one referee."""

    contests: Contests
    referee: np.ndarray
    """int32 per contest: a position in `count`."""
    count: np.ndarray
    """Per referee: how many referees, each with a class of their own, gave just these contests."""
    labels: pd.Index

    @classmethod
    def of(cls, data: Rankings, contests: Contests) -> Self:
        """The referees who have a contest in the data; `contests` is in the data's order."""
        if data.has_referees:
            present, referee = np.unique(data.referee, return_inverse=True)
            labels = data.referees[present].rename("referee")
            return cls(contests, referee.astype(np.int32), np.ones(len(present)), labels)
        return cls(
            replace(contests, weight=np.ones(len(contests))),
            np.arange(len(contests), dtype=np.int32),
            contests.weight,
            data.referees[data.referee].rename("referee"),
        )

    def __len__(self) -> int:
        return len(self.count)

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """The last arguments of the `mixture` kernel."""
        return self.referee, self.count, *self.contests.arrays, self.contests.weight

    def total(self, per_contest: np.ndarray) -> np.ndarray:
        """Sum a value over each referee's contests, with their repeats."""
        return np.bincount(self.referee, self.contests.weight * per_contest, len(self))

    def weighted(self, trust: np.ndarray | float = 1.0) -> Contests:
        """The contests as a model without referees takes them, each referee's counted so much."""
        weight = self.contests.weight * (self.count * trust)[self.referee]
        return replace(self.contests, weight=weight)

    def take(self, referees: np.ndarray) -> Self:
        """The referees at these positions."""
        order, starts = self._by_referee
        chosen, new_starts = positions_in(starts, referees)
        referee = np.arange(len(referees), dtype=np.int32).repeat(np.diff(new_starts))
        contests = self.contests.take(order[chosen])
        return type(self)(contests, referee, self.count[referees], self.labels[referees])

    def merged(self) -> tuple[Self, np.ndarray]:
        """Give a panel in which identical referees are one, and each referee's position in it."""
        kind = self.contests.distinct()[1].astype(np.int64)
        order = np.lexsort((kind, self.referee))
        keys = np.column_stack([kind, self.contests.weight.view(np.int64)])[order]
        firsts, number = distinct_segments(2 * self._by_referee[1], keys.ravel())
        return replace(self.take(firsts), count=np.bincount(number, self.count)), number

    @cached_property
    def _by_referee(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.bincount(self.referee, minlength=len(self))
        return np.argsort(self.referee, kind="stable"), starts_of(sizes)


def sharpness_nodes(sharpness: bool) -> np.ndarray:
    """Gauss-Hermite nodes of a standard normal, over their weights; without sharpness, just 0."""
    node, weight = np.polynomial.hermite_e.hermegauss(_SHARPNESS_NODES if sharpness else 1)
    return np.array([node, weight / weight.sum()])
