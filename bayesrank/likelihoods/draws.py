"""Draws of parameters and of scores, as a likelihood takes them for prediction."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.numerics import prediction

QUANTILE_LEVELS = (np.arange(2**14) + 0.5) / 2**14
PERFORMANCE, NOISE, FIRST_TERM = range(3)
"""Streams of keyed random values, which keep apart the several uses of one label."""


class Cases(NamedTuple):
    """States of the world to average over."""

    draw: np.ndarray
    """Per case, one of the fit's draws."""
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
class Population:
    """Values that are known for some levels, and Normal(mean, sd) for any others."""

    draws: np.ndarray
    """Draws by levels."""
    mean: np.ndarray
    """Per draw, as is `sd`."""
    sd: np.ndarray

    @classmethod
    def at(cls, values: np.ndarray, mean: float, sd: float) -> Self:
        """A single draw."""
        return cls(values[None], np.array([mean]), np.array([sd]))

    def take(self, draws: np.ndarray) -> Self:
        return type(self)(self.draws[draws], self.mean[draws], self.sd[draws])

    def known(self, counts: Counts, cases: Cases) -> np.ndarray:
        """Levels by cases."""
        return self.draws.T[counts.known[:, None], cases.draw]

    def new(self, counts: Counts, cases: Cases, stream: int) -> np.ndarray:
        """Levels by cases; a label has the same values wherever it occurs."""
        if not len(counts.new):
            return np.empty((0, len(cases.draw)))
        z = prediction.keyed_values(counts.new, stream, cases.number, normal_quantiles())
        return self.mean[cases.draw] + self.sd[cases.draw] * z


class Scores(NamedTuple):
    """Contests of one size, in some cases."""

    sides: np.ndarray
    """Contests by sides: positions among all sides."""
    mean: np.ndarray
    """Contests by sides by cases, as is `sd`, the scale of the noise."""
    sd: np.ndarray
    cases: Cases
    n_cases: int
    """The number of cases of these contests, over all their blocks of scores."""

    @property
    def share(self) -> float:
        return len(self.cases.draw) / self.n_cases


@cache
def normal_quantiles() -> np.ndarray:
    return np.array([NormalDist().inv_cdf(level) for level in QUANTILE_LEVELS.tolist()])
