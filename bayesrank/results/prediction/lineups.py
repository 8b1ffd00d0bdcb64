"""Coming contests: who is in which, in the codes of a fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.predictor import one_hot
from bayesrank.terms.design import Design, Matrix


class Coded(NamedTuple):
    """Per entry, an item or a group's level. New ones are numbered on from the fit's."""

    codes: np.ndarray
    n_known: int
    new: np.ndarray
    """uint64 per new level: a hash of its label."""

    @property
    def is_new(self) -> np.ndarray:
        return self.codes >= self.n_known


@dataclass(frozen=True, eq=False)
class Lineups:
    """Contests of sides, and sides of entries. Entries stay in the order given."""

    starts: np.ndarray
    """Contest k holds the sides `starts[k]:starts[k + 1]`."""
    side: np.ndarray
    """Per entry, its side."""
    levels: tuple[Coded, ...]
    """The items, then each group; only the items where all else is taken as equal."""
    matrix: Matrix | None
    """Entries by terms; None where all else is taken as equal."""

    @classmethod
    def of_data(cls, data: Rankings, design: Design) -> Self:
        side = np.arange(data.n_entries) if data.side is None else data.side
        none = np.empty(0, np.uint64)
        groups = (Coded(group.codes, len(group.levels), none) for group in design.groups)
        levels = (Coded(data.item, data.n_items, none), *groups)
        return cls(np.append(side[data.starts[:-1]], side[-1] + 1), side, levels, design.matrix)

    @property
    def n_sides(self) -> int:
        return int(self.starts[-1])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def contest(self) -> np.ndarray:
        """Per entry, its contest."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)[self.side]

    @cached_property
    def members(self) -> csr_array:
        """Sides by entries."""
        return one_hot(self.side, self.n_sides).T.tocsr()

    @cached_property
    def counts(self) -> list[csr_array]:
        """Sides by levels, for the items and for each group."""
        return [self.members @ one_hot(c.codes, c.n_known + len(c.new)) for c in self.levels]

    @cached_property
    def terms(self) -> Matrix | None:
        """Sides by terms."""
        return None if self.matrix is None else self.members @ self.matrix

    @cached_property
    def keys(self) -> np.ndarray:
        """Per side, a hash of its members that the order of rows does not change."""
        items = self.levels[0]
        each = np.append(pd.util.hash_array(np.arange(items.n_known)), items.new)
        keys = np.zeros(self.n_sides, np.uint64)
        np.add.at(keys, self.side, each[items.codes])
        return keys

    @property
    def is_new(self) -> np.ndarray:
        """Per entry, whether its item or one of its group levels is drawn from the population."""
        return np.any([coded.is_new for coded in self.levels], axis=0)
