"""Outcomes as the likelihood kernels take them: sides in order, without labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesrank.data import limits
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.segments import distinct_segments, pairs_within, positions_in


@dataclass(frozen=True, eq=False)
class Contests:
    """Contests of sides, each sorted best first. A side is one entry, or a team."""

    starts: np.ndarray
    """int64: contest k holds the sides `starts[k]:starts[k + 1]`."""
    row: np.ndarray
    """int32 per side: where its score is found. Sides that always score alike may share one."""
    place: np.ndarray
    """int32 per side: 0 is best, with no gaps; the unranked are a tie in last place."""
    weight: np.ndarray
    can_draw: np.ndarray
    """bool per contest: it has two sides, in data that has draws."""
    source: np.ndarray
    """int64 per contest: the contest of the data that it came from."""

    @classmethod
    def of(cls, data: Rankings, draws: bool | None = None) -> Self:
        """The data's contests, with a row per side. `draws` defaults to whether any is seen."""
        starts, place = data.starts.copy(), data.place.copy()
        if data.side is not None:
            place = place[np.diff(data.side, prepend=-1) > 0]
            starts = np.append(data.side[starts[:-1]].astype(np.int64), len(place))
        is_pair = np.diff(starts) == 2
        if draws is None:
            seconds = slice(1, None, 2) if is_pair.all() else starts[1:][is_pair] - 1
            draws = not place[seconds].all()
        rows = np.arange(len(place), dtype=np.int32)
        return cls(
            starts, rows, place, data.weight.copy(), is_pair & draws, np.arange(len(is_pair))
        )

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def are_pairs(self) -> bool:
        return len(self.row) == 2 * len(self)

    @cached_property
    def has_draws(self) -> bool:
        return bool(self.can_draw.any())

    @cached_property
    def by_size(self) -> np.ndarray:
        """The contests' positions, smallest contest first."""
        if self.are_pairs:
            return np.arange(len(self))
        return np.argsort(self.sizes, kind="stable")

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """The last arguments of the `plackett_luce` kernel."""
        return self.row, self.place, self.starts, self.can_draw, self.by_size

    def take(self, contests: np.ndarray) -> Self:
        """The contests at these positions."""
        sides, starts = positions_in(self.starts, contests)
        per_contest = self.weight[contests], self.can_draw[contests], self.source[contests]
        return type(self)(starts, self.row[sides], self.place[sides], *per_contest)

    def pairwise(self) -> Self:
        """Every pair within a contest, as a contest of two. Ties in larger contests drop out."""
        limits.check_pairs(self.starts)
        pairs = pairs_within(self.starts, self.place, limits.count_pairs(self.starts))
        within = np.repeat(np.arange(len(self)), self.sizes)[pairs[:, 0]]
        place = np.zeros(pairs.shape, np.int32)
        place[:, 1] = self.place[pairs[:, 0]] < self.place[pairs[:, 1]]
        per_contest = self.weight[within], self.can_draw[within], self.source[within]
        starts = np.arange(0, pairs.size + 1, 2)
        return type(self)(starts, self.row[pairs.ravel()], place.ravel(), *per_contest)

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the first of each set of identical contests, and each contest's set."""
        keys = self.row.astype(np.int64) << 32 | self.place << 1
        keys[self.starts[:-1]] |= self.can_draw
        return distinct_segments(self.starts, keys)

    def merged(self) -> Self:
        """The same total likelihood at less cost: identical contests as one, sorted by size."""
        firsts, number = self.distinct()
        order = np.argsort(self.sizes[firsts], kind="stable")
        return replace(self.take(firsts[order]), weight=np.bincount(number, self.weight)[order])

    def information(self) -> np.ndarray:
        """Per side, about what its contest tells of its score where all sides are equal."""
        sizes = self.sizes
        harmonic = np.cumsum(1 / np.arange(1, sizes.max(initial=0) + 1))
        return np.repeat(self.weight * (1 - harmonic[sizes - 1] / sizes), sizes)
