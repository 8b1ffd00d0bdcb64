"""What a fit believes, in the one form that prediction needs. A point fit is a single draw."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.models.bradley_terry.kernels.outcomes import plackett_luce_places
from bayesrank.models.thurstone.kernels.outcomes import thurstone_places
from bayesrank.numerics import prediction

_LEVELS = (np.arange(2**14) + 0.5) / 2**14
_FAR = 20.0  # a lead that loses twice in a billion, under Gumbel noise
PERFORMANCE, NOISE, FIRST_POOL = range(3)
"""Streams of keyed random values, which keep apart the several uses of one label."""


class Cases(NamedTuple):
    """States of the world to average over."""

    draw: np.ndarray
    """Per case, one of the belief's draws."""
    number: np.ndarray
    """Per case, the number that settles all else that is random in it."""


class Counts(NamedTuple):
    """How often each of some levels is in each of some sides."""

    matrix: csr_array
    """Sides by levels: first the known, then the new."""
    known: np.ndarray
    """The known levels' positions in the fit."""
    new: np.ndarray
    """The new levels' keys: uint64 hashes of their labels."""


@dataclass(frozen=True, eq=False)
class Pool:
    """Values that are known for some levels, and the normal population of any others."""

    draws: np.ndarray
    """Draws by levels."""
    mean: np.ndarray
    """Per draw, as is `sd`."""
    sd: np.ndarray

    @classmethod
    def at(cls, values: np.ndarray, mean: float, sd: float) -> Self:
        """A single draw."""
        return cls(values[None], np.array([mean]), np.array([sd]))

    def known(self, counts: Counts, cases: Cases) -> np.ndarray:
        """Levels by cases."""
        return self.draws.T[counts.known[:, None], cases.draw]

    def new(self, counts: Counts, cases: Cases, stream: int) -> np.ndarray:
        """Levels by cases; a label has the same values wherever it occurs."""
        if not len(counts.new):
            return np.empty((0, len(cases.draw)))
        z = prediction.keyed_values(counts.new, stream, cases.number, normal_quantiles())
        return self.mean[cases.draw] + self.sd[cases.draw] * z


class Block(NamedTuple):
    """Contests of one size, in some cases."""

    sides: np.ndarray
    """Contests by sides: positions among all sides."""
    mean: np.ndarray
    """Contests by sides by cases, as is `sd`."""
    sd: np.ndarray
    cases: Cases
    n_cases: int
    """The number of cases of these contests, over all their blocks."""

    @property
    def share(self) -> float:
        return len(self.cases.draw) / self.n_cases


@dataclass(frozen=True, eq=False)
class Gumbel:
    """The noise of Bradley-Terry and Plackett-Luce. `Normal` has the same methods."""

    log_draw: np.ndarray | None = None
    """Per draw, the log of Davidson's weight, if draws were fitted."""

    @property
    def has_draws(self) -> bool:
        return self.log_draw is not None

    def sd(self, items: Counts, cases: Cases) -> np.ndarray:
        """Sides by cases: the scale of the noise."""
        return np.broadcast_to(1.0, (items.matrix.shape[0], len(cases.draw)))

    def quantiles(self) -> np.ndarray:
        """Evenly spaced quantiles of the noise, at scale 1."""
        return -np.log(-np.log(_LEVELS))

    def exceeds(self, t: np.ndarray) -> np.ndarray:
        """The chance that noise of scale 1 is above each value."""
        return prediction.gumbel_tail(t.ravel()).reshape(t.shape)

    def wins(self, block: Block) -> np.ndarray:
        """Contests by sides: the mean chance of the best performance."""
        worth = block.mean - block.mean.max(axis=1, keepdims=True)
        np.exp(worth, out=worth)
        return (worth @ (1 / worth.sum(axis=1))[..., None])[..., 0] / worth.shape[2]

    def beats(self, block: Block, can_draw: bool) -> np.ndarray:
        """Contests by sides by sides: the mean chance that one beats the other outright."""
        weight = np.zeros(len(block.cases.draw))
        if can_draw and self.log_draw is not None:
            weight = np.exp(self.log_draw[block.cases.draw])
        return prediction.gumbel_beats(block.mean, weight)

    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        """One random place per side, from 0."""
        log_draw = 0.0 if self.log_draw is None else self.log_draw[draw]
        can_draw = (np.diff(starts) == 2) & self.has_draws
        return plackett_luce_places(rng, mean, log_draw, starts, can_draw)


@dataclass(frozen=True, eq=False)
class Normal:
    """Thurstone's noise. A team's variance is the sum of its members'."""

    item_sd: Pool
    """Its `draws` are the items' SDs; its population is that of their logarithms."""
    margin: np.ndarray | None = None
    """Per draw, the difference within which a contest of two is drawn, if draws were fitted."""

    @property
    def has_draws(self) -> bool:
        return self.margin is not None

    def sd(self, items: Counts, cases: Cases) -> np.ndarray:
        pool = self.item_sd
        each = np.vstack([pool.known(items, cases), np.exp(pool.new(items, cases, NOISE))])
        return np.sqrt(items.matrix @ np.square(each, out=each))

    def quantiles(self) -> np.ndarray:
        return normal_quantiles()

    def exceeds(self, t: np.ndarray) -> np.ndarray:
        return prediction.normal_cdf(-t.ravel()).reshape(t.shape)

    def wins(self, block: Block) -> np.ndarray:
        step = np.clip(np.sqrt(block.n_cases) / 50, 0.15, 1.25)
        breadth = np.clip(100 / np.sqrt(block.n_cases), 2.0, 100.0)
        most_nodes = int(np.clip(50_000 // block.n_cases, 12, 2000))
        rule = step, breadth, most_nodes
        return prediction.normal_wins(block.mean, block.sd, block.cases.number, *rule)

    def beats(self, block: Block, can_draw: bool) -> np.ndarray:
        margin = np.zeros(len(block.cases.draw))
        if can_draw and self.margin is not None:
            margin = self.margin[block.cases.draw]
        return prediction.normal_beats(block.mean, block.sd, margin)

    def places(
        self,
        rng: np.random.Generator,
        draw: int,
        mean: np.ndarray,
        sd: np.ndarray,
        starts: np.ndarray,
    ) -> np.ndarray:
        margin = 0.0 if self.margin is None else self.margin[draw]
        can_draw = (np.diff(starts) == 2) & (self.margin is not None)
        return thurstone_places(rng, mean, sd**2, margin, starts, can_draw)


type Noise = Gumbel | Normal


@dataclass(frozen=True, eq=False)
class PredictiveDraws:
    """Draws of all that sets the chances in a contest."""

    strength: Pool
    groups: tuple[Pool, ...]
    effect: np.ndarray
    """Draws by terms."""
    noise: Noise
    sharpness: np.ndarray | None = None
    """Per draw, a factor on every score."""
    stand_ins: np.ndarray | None = None
    """Per item, whether it has no finite estimate, so that its strength only stands in for one."""

    @property
    def n_draws(self) -> int:
        return len(self.effect)


def free_belief(strength: np.ndarray, effect: np.ndarray, noise: Noise) -> PredictiveDraws:
    """The belief of free strengths, whose only population is their own mean and SD.

    An infinite strength is put far beyond the finite ones, and one that is NaN at their mean.
    """
    is_finite = np.isfinite(strength)
    finite = strength[is_finite] if is_finite.any() else np.zeros(1)
    low, mean, high = finite.min() - _FAR, finite.mean(), finite.max() + _FAR
    pool = Pool.at(np.nan_to_num(strength, nan=mean, neginf=low, posinf=high), mean, finite.std())
    return PredictiveDraws(pool, (), effect[None], noise, stand_ins=~is_finite)


@cache
def normal_quantiles() -> np.ndarray:
    return np.array([NormalDist().inv_cdf(level) for level in _LEVELS.tolist()])
