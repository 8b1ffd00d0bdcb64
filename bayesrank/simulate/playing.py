"""Play contests: from line-ups, strengths and noise to `Rankings`."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Columns, Rankings
from bayesrank.errors import check_count
from bayesrank.simulate.settings import check_number

_CHUNK = 2**16  # entries played at a time, which bounds the temporaries


class Simulated[Truth](NamedTuple):
    """Simulated rankings, and what produced them."""

    data: Rankings
    truth: Truth


class PlayedEntries(NamedTuple):
    """Entries in finishing order, contest by contest."""

    item: np.ndarray
    place: np.ndarray
    unranked: np.ndarray
    covariates: np.ndarray
    """Terms by entries."""


@dataclass(frozen=True)
class Rules:
    """How scores arise, and how much of their order is seen."""

    strengths: np.ndarray
    """Tastes by items."""
    effects: pd.Series
    correlation: float = 0.0
    confounding: float = 0.0
    noise: np.ndarray | None = None
    """Per item, the SD of Normal noise; without it the noise is Gumbel."""
    team_size: int = 1
    ties: float = 0.0
    top: int | None = None

    def __post_init__(self) -> None:
        check_number("correlation", self.correlation, -1, 1)
        check_number("confounding", self.confounding)
        check_number("ties", self.ties, 0, 1)
        if self.top is not None:
            check_count("top", self.top, 1)

    @property
    def draw(self) -> float:
        """Davidson's δ, or the Normal margin, at which two equal sides draw as `ties` asks."""
        if self.noise is None:
            return 2 * self.ties / (1 - self.ties)
        return NormalDist().inv_cdf((1 + self.ties) / 2) * self.team_size**0.5

    def play(
        self,
        rng: np.random.Generator,
        lineup: np.ndarray,
        taste: np.ndarray | int = 0,
        sharpness: np.ndarray | float = 1.0,
    ) -> PlayedEntries:
        """Play each row of a line-up, by one row of `strengths` and with scores multiplied."""
        total, low = np.count_nonzero(lineup >= 0), 0
        whole = PlayedEntries(
            np.empty(total, np.int32),
            np.empty(total, np.int32),
            np.empty(total, bool),
            np.empty((len(self.effects), total)),
        )
        taste, sharpness = (np.broadcast_to(each, len(lineup)) for each in (taste, sharpness))
        step = max(1, _CHUNK // lineup.shape[1])
        for rows in (slice(first, first + step) for first in range(0, len(lineup), step)):
            part = self._play(rng, lineup[rows], taste[rows, None], sharpness[rows, None])
            for target, values in zip(whole, part, strict=True):
                target[..., low : low + len(part.item)] = values
            low += len(part.item)
        return whole

    def _play(
        self, rng: np.random.Generator, lineup: np.ndarray, taste: np.ndarray, sharpness: np.ndarray
    ) -> PlayedEntries:
        strength = self.strengths[taste, lineup]
        covariates = self._covariates(rng, strength.ravel())
        helped = (self.effects.to_numpy() @ covariates).reshape(lineup.shape)
        mean = sharpness * self._by_side(strength + helped)
        present = lineup[:, :: self.team_size] >= 0
        score = mean + self._noise(rng, lineup)
        order = np.argsort(np.where(present, -score, np.inf), axis=1)  # padding stays last
        place, unranked = self._places(self._tied(rng, mean, score, present))
        sides = (order + order.shape[1] * np.arange(len(order))[:, None])[present]
        entries = (sides[:, None] * self.team_size + np.arange(self.team_size)).ravel()
        return PlayedEntries(
            lineup.ravel()[entries],
            place[present].repeat(self.team_size),
            unranked[present].repeat(self.team_size),
            covariates.take(entries, axis=1),
        )

    def _by_side(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values), -1, self.team_size).sum(axis=2)

    def _covariates(self, rng: np.random.Generator, strength: np.ndarray) -> np.ndarray:
        covariates = rng.standard_normal((len(self.effects), len(strength)))
        for term in range(1, len(covariates)):
            covariates[term] *= np.sqrt(1 - self.correlation**2)
            covariates[term] += self.correlation * covariates[term - 1]
        covariates[:1] += self.confounding * strength
        return covariates

    def _noise(self, rng: np.random.Generator, lineup: np.ndarray) -> np.ndarray:
        if self.noise is None:
            return -np.log(rng.standard_exponential(lineup[:, :: self.team_size].shape))
        return self._by_side(self.noise[lineup] * rng.standard_normal(lineup.shape))

    def _tied(
        self, rng: np.random.Generator, mean: np.ndarray, score: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        """Per finishing position, whether it ties with the one before."""
        tied = np.zeros(mean.shape, bool)
        if not self.ties:
            return tied
        chance = rng.random(tied[:, 1:].shape)
        tied[:, 1:] = chance < self.ties
        if self.noise is None:
            root_odds = np.exp(-np.abs(mean[:, 0] - mean[:, 1]) / 2)
            drawn = (
                chance[:, 0] * (1 + root_odds**2 + self.draw * root_odds) < self.draw * root_odds
            )
        else:
            drawn = np.abs(score[:, 0] - score[:, 1]) < self.draw
        tied[:, 1] = np.where(present.sum(axis=1) == 2, drawn, tied[:, 1])
        return tied

    def _places(self, tied: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = np.cumsum(~tied, axis=1, dtype=np.int32) - 1
        if self.top is None or self.top >= place.shape[1]:
            return place, np.zeros(place.shape, bool)
        last = place[:, self.top - 1, None]
        return np.minimum(place, last + 1), place > last

    def rankings(
        self,
        entries: PlayedEntries,
        sizes: np.ndarray,
        items: pd.Index,
        referees: pd.Index | None = None,
    ) -> Rankings:
        """Label played entries; any referees gave equal runs of the contests."""
        contests = pd.RangeIndex(1, len(sizes) + 1)
        judges = contests if referees is None else referees
        is_teams = self.team_size > 1
        n_entries = len(entries.item)
        return Rankings(
            items=items,
            contests=contests,
            referees=judges,
            starts=np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]),
            weight=np.ones(len(sizes)),
            referee=np.arange(len(judges), dtype=np.int32).repeat(len(sizes) // len(judges)),
            item=entries.item,
            place=entries.place,
            unranked=entries.unranked,
            side=np.arange(n_entries, dtype=np.int32) // self.team_size if is_teams else None,
            covariates=pd.DataFrame(
                entries.covariates.T, columns=[*self.effects.index], copy=False
            ),
            row=np.arange(n_entries, dtype=np.int32),
            columns=Columns(
                side="side" if is_teams else None, referee=None if referees is None else "referee"
            ),
            has_referees=referees is not None,
        )
