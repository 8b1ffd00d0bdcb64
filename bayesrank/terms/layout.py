"""Where each term's coefficients lie in one vector."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import sparray

from bayesrank.terms.term import Covariates, RandomTerm, Term
from bayesrank.terms.walk import Walk


@dataclass(frozen=True, eq=False)
class Layout:
    """The strengths, any other random terms, and the effects. A likelihood's own come after."""

    random: tuple[RandomTerm, ...]
    covariates: Covariates

    @property
    def terms(self) -> tuple[Term, ...]:
        return *self.random, self.covariates

    @cached_property
    def slices(self) -> Mapping[str, slice]:
        """By the name of each term's variable."""
        ends = np.cumsum([len(term.levels) for term in self.terms]).tolist()
        pairs = zip(self.terms, ends, strict=True)
        return {term.variable: slice(end - len(term.levels), end) for term, end in pairs}

    @property
    def strengths(self) -> slice:
        return self.slices["strength"]

    @property
    def walk(self) -> Walk | None:
        return next((term for term in self.random if isinstance(term, Walk)), None)

    @property
    def effects(self) -> slice:
        return self.slices["effect"]

    @property
    def size(self) -> int:
        return self.effects.stop

    @property
    def random_sizes(self) -> tuple[int, ...]:
        return tuple(len(term.levels) for term in self.random)

    def split[T: (np.ndarray, sparray)](self, values: T) -> dict[str, T]:
        """Cut the last axis by variable; what lies past the coefficients is left out."""
        return {name: values[..., part] for name, part in self.slices.items()}


def positions(part: slice) -> np.ndarray:
    return np.arange(part.start, part.stop)
