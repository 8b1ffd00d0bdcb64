"""A contest whose places fall into steps, as a product of ordinary Plackett-Luce contests.

Each step is a contest among the sides still in the running, in which its own places are ranked and
the rest tie for last. A tie belongs wholly to the step in which it begins, so that the outcomes
with the same sizes of ties have probabilities that sum to 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.data.labels import is_new
from bayesrank.numerics.contests import Contests

PLACES_AHEAD = (0, 1, 4)
"""Per step, how many places come before it."""


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps of some contests."""

    contests: Contests
    """`source` is the whole contest's position, and `row` points into `scaled(...)`."""
    count: int

    @classmethod
    def of(cls, whole: Contests, count: int | None = None) -> Self:
        """The last of `count` steps takes all later places; by default, `count_steps`."""
        count = count or count_steps(whole)
        step, is_picked = _steps_of_sides(whole, count)
        contest = np.repeat(np.arange(len(whole)), whole.sizes)
        parts = []
        for each in range(count):
            is_held = np.bincount(contest, is_picked & (step == each)) > 0
            (sides,) = np.nonzero((step >= each) & (is_held[contest] | (each == 0)))
            # Sides of later steps share the place of the first of them.
            opens = is_new(whole.place[sides]) & (np.roll(step[sides], 1) == each)
            leads = is_new(contest[sides])
            place = np.cumsum(opens & ~leads)
            place -= np.maximum.accumulate(place * leads)
            parts.append((whole.row[sides] * count + each, place, leads, contest[sides]))
        row, place, leads, contest = map(np.concatenate, zip(*parts, strict=True))
        starts, source = np.append(np.flatnonzero(leads), len(row)), contest[leads]
        per_contest = whole.weight[source], whole.can_draw[source], source
        return cls(Contests(starts, row, place.astype(np.int32), *per_contest), count)

    @property
    def picks(self) -> np.ndarray:
        """Per step, the weighted number of places that it fills."""
        contests = self.contests
        last = np.repeat(contests.place[contests.starts[1:] - 1], contests.sizes)
        weight = np.repeat(contests.weight, contests.sizes) * (contests.place < last)
        return np.bincount(contests.row % self.count, weight, self.count)


def count_steps(contests: Contests) -> int:
    """Up to the last step in which any contest fills a place."""
    if contests.sizes.max(initial=0) <= 2:
        return 1
    step, is_picked = _steps_of_sides(contests, len(PLACES_AHEAD))
    return int(step[is_picked].max(initial=0)) + 1


def factors_of(log_ratios: np.ndarray) -> np.ndarray:
    """Each step's factor, from the logs of the ratios between steps, along the last axis."""
    return np.exp(np.insert(log_ratios, 0, 0.0, axis=-1).cumsum(axis=-1))


def scaled(scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each row's score times each step's factor."""
    return np.outer(scores, factors).ravel()


def step_names(count: int) -> list[str]:
    """The places of each step: "1", "2-4", "5+"."""
    firsts = [ahead + 1 for ahead in PLACES_AHEAD[:count]]
    ranges = zip(firsts, PLACES_AHEAD[1:count], strict=False)
    return [*(str(a) if a == b else f"{a}-{b}" for a, b in ranges), f"{firsts[-1]}+"]


def _steps_of_sides(contests: Contests, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Per side, its step, and whether any side is placed behind it."""
    place, starts, sizes = contests.place, contests.starts, contests.sizes
    opens = is_new(place)
    opens[starts[:-1]] = True
    ahead = np.maximum.accumulate(np.arange(len(place)) * opens) - np.repeat(starts[:-1], sizes)
    step = np.searchsorted(PLACES_AHEAD[1:count], ahead, side="right")
    return step, place < np.repeat(place[starts[1:] - 1], sizes)
