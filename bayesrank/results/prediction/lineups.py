"""Coming contests: who is in which, in the codes of a fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.predictor import one_hot
from bayesrank.terms.design import Design, Matrix
from bayesrank.terms.term import Coded


@dataclass(frozen=True, eq=False)
class Lineups:
    """Contests of sides, and sides of entries. Entries stay in the order given."""

    starts: np.ndarray
    """Contest k holds the sides `starts[k]:starts[k + 1]`."""
    side: np.ndarray
    """Per entry, its side."""
    items: Coded
    groups: tuple[Coded | None, ...]
    """None for a group that is held equal."""
    matrix: Matrix
    """Entries by the formula's terms."""

    @classmethod
    def of_data(cls, data: Rankings, design: Design) -> Self:
        side = np.arange(data.n_entries) if data.side is None else data.side
        items, *groups = (Coded(term.columns()) for term in design.layout.random)
        starts = np.append(side[data.starts[:-1]], side[-1] + 1)
        return cls(starts, side, items, tuple(groups), design.matrix)

    @cached_property
    def levels(self) -> dict[int, Coded]:
        """The random terms that count, by their position; the items are first."""
        return {n: each for n, each in enumerate((self.items, *self.groups)) if each is not None}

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
    def counts(self) -> dict[int, csr_array]:
        """Sides by levels, for each of `levels`."""
        return {n: self.members @ coded.matrix for n, coded in self.levels.items()}

    @cached_property
    def terms(self) -> Matrix:
        """Sides by terms."""
        return self.members @ self.matrix

    @cached_property
    def keys(self) -> np.ndarray:
        """Per side, a hash of its members that the order of rows does not change."""
        items = self.items
        each = np.append(pd.util.hash_array(np.arange(items.n_known)), items.new)
        keys = np.zeros(self.n_sides, np.uint64)
        np.add.at(keys, self.side, each[items.codes])
        return keys

    @property
    def is_random(self) -> np.ndarray:
        """Per entry, whether part of its score is drawn from a term's population."""
        found = np.zeros(len(self.side), bool)
        for coded in self.levels.values():
            if len(coded.new):
                found |= np.diff(coded.matrix[:, coded.n_known :].indptr) > 0
        return found
