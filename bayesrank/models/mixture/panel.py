"""Contests grouped by the referee who gave them, as the mixture's kernel takes them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import label
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, listing
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import distinct_segments, positions_in, starts_of

_MOST_REPEATED_SIDES = 2_000_000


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
    def side_referee(self) -> np.ndarray:
        return self.referee.repeat(self.contests.sizes)

    @cached_property
    def decisive(self) -> Contests:
        """The contests, given which were drawn: a draw has probability 1."""
        return replace(self.contests, can_draw=np.zeros(len(self.contests), bool))

    def entries(self, data: Rankings) -> np.ndarray:
        """Per side, its position in the data that the panel was made of."""
        return positions_in(data.starts, self.contests.source)[0]

    def positions(self, referees: Any) -> np.ndarray:
        """Find a referee, or several, by name; the command line gives a number as text."""
        named = [referees] if np.isscalar(referees) else list(referees)
        found = pd.Index(self.labels.map(label)).get_indexer_for(pd.Index(map(label, named)))
        if (found < 0).any():
            unknown = [name for name, at in zip(named, found, strict=False) if at < 0]
            raise ModelError(
                f"No referee is named {listing(unknown)}; they are {listing(self.labels)}."
            )
        return found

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

    def repeated(self) -> Self:
        """Each repeat as a contest of its own or, where they are millions, each few repeats."""
        weight = self.contests.weight
        unit = max(weight @ self.contests.sizes / _MOST_REPEATED_SIDES, 1)
        copies = np.ceil(weight / unit).astype(np.int64)
        chosen = np.arange(len(weight)).repeat(copies)
        contests = replace(self.contests.take(chosen), weight=(weight / copies)[chosen])
        return replace(self, contests=contests, referee=self.referee[chosen])

    def merged(self, tag: np.ndarray | int = 0) -> tuple[Self, np.ndarray]:
        """Give a panel in which identical referees are one, and each referee's position in it.

        Contests that differ in `tag`, a small whole number, are not identical.
        """
        kind = self.contests.distinct()[1].astype(np.int64) << 8 | tag
        order = np.lexsort((kind, self.referee))
        keys = np.column_stack([kind, self.contests.weight.view(np.int64)])[order]
        firsts, number = distinct_segments(2 * self._by_referee[1], keys.ravel())
        return replace(self.take(firsts), count=np.bincount(number, self.count)), number

    @cached_property
    def _by_referee(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.bincount(self.referee, minlength=len(self))
        return np.argsort(self.referee, kind="stable"), starts_of(sizes)
