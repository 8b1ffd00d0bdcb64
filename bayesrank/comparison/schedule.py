"""The contests, and the pairs within them, that a predictive check plays again."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesrank.comparison.units import subset
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.results.fit import Fit
from bayesrank.results.prediction.replays import as_observed
from bayesrank.terms.design import Design

MOST_PAIRS = 50_000
"""Past about this many, a random sample of the contests stands for all."""
_REACH = 25  # in a larger contest, a side is paired with this many random rivals each way


@dataclass(frozen=True, eq=False)
class Schedule:
    """Contests, a copy for each that a weight stands for, and pairs of sides within them."""

    data: Rankings
    design: Design
    contests: Contests
    first: np.ndarray
    """Per pair, a side, as is `second`."""
    second: np.ndarray

    @classmethod
    def of(cls, fit: Fit, rng: np.random.Generator, most_contests: float = np.inf) -> Self:
        data = fit.data
        sizes, copies = Contests.of(data).sizes, np.ceil(data.weight).astype(np.int64)
        pairs = sizes * np.minimum((sizes - 1) / 2, _REACH)
        share = max(MOST_PAIRS / (copies @ pairs), 30 / copies.sum())
        share = min(share, most_contests / copies.sum(), 1.0)
        chosen = np.repeat(np.arange(len(copies)), rng.binomial(copies, share))
        played, design = subset(data, fit.design, chosen)
        contests = replace(Contests.of(played), weight=(data.weight / copies)[chosen])
        return cls(played, design, contests, *_pairs(contests, rng))

    def per_side(self, per_contest: np.ndarray) -> np.ndarray:
        return np.repeat(per_contest, self.contests.sizes)

    def lead(self, per_side: np.ndarray) -> np.ndarray:
        return per_side[..., self.first] - per_side[..., self.second]

    def result(self, place: np.ndarray) -> np.ndarray:
        """Who wins each pair, once an order is blurred by its contest's ties and unranked."""
        return -np.sign(self.lead(as_observed(self.contests, place)))

    def observed(self) -> np.ndarray:
        return -np.sign(self.lead(self.contests.place))


def _pairs(contests: Contests, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs that are chosen without regard to the result."""
    contest = np.repeat(np.arange(len(contests)), contests.sizes)
    order = np.lexsort((rng.random(len(contest)), contest))
    steps = range(1, min(int(contests.sizes.max()), _REACH + 1))
    firsts = [np.flatnonzero(contest[step:] == contest[:-step]) for step in steps]
    seconds = [first + step for step, first in zip(steps, firsts, strict=True)]
    return order[np.concatenate(firsts)], order[np.concatenate(seconds)]
