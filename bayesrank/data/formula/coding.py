"""Choose the columns of each term: its levels and their reference."""

import ast
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from bayesrank.data.formula.columns import cross, label
from bayesrank.data.formula.parsing import Factor, FormulaTerm
from bayesrank.data.formula.term_columns import Cell, TermColumns
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, listing


class Tally(NamedTuple):
    """The sorted combinations of levels that occur."""

    cells: list[Cell]
    counts: np.ndarray
    """Entries per cell, by contest weight."""
    meets: np.ndarray
    """Per cell, whether it ever shares a contest with another."""

    def commonest(self) -> Cell:
        """The commonest cell among those that meet another; the first if there are two."""
        counts = self.counts * self.meets if self.meets.any() else self.counts
        return self.cells[np.argmax(counts >= counts.max() * (1 - 1e-12))]


class Census(Protocol):
    """All that coding asks of the data; the answers can be pooled over parts of it."""

    def is_categorical(self, factor: Factor) -> bool: ...

    def varies(self, factor: Factor) -> bool:
        """Whether the entries of any contest differ in a factor."""

    def cells(self, factors: Sequence[Factor]) -> Tally: ...


@dataclass(frozen=True)
class RankingsCensus:
    """The census of rankings in memory."""

    data: Rankings
    values: Interpreter

    def is_categorical(self, factor: Factor) -> bool:
        if isinstance(factor.tree, ast.Name) and not (factor.categorical or factor.degree):
            return self.values.source.holds_text(factor.tree.id)
        return factor.categorical

    def varies(self, factor: Factor) -> bool:
        if self.is_categorical(factor):
            return bool(is_mixed(self.data, self.values.levels(factor).codes).any())
        return bool(is_mixed(self.data, next(self.values.products([factor]))).any())

    def cells(self, factors: Sequence[Factor]) -> Tally:
        cells, codes = cross([self.values.levels(factor) for factor in factors])
        sizes = np.diff(self.data.starts)
        counts = np.bincount(codes, np.repeat(self.data.weight, sizes))
        meets = np.bincount(codes, np.repeat(is_mixed(self.data, codes), sizes)) > 0
        return Tally(cells, counts, meets)


def code_terms(census: Census, terms: Sequence[FormulaTerm]) -> tuple[TermColumns, ...]:
    """Learn each term's columns from the training data."""
    blocks: list[TermColumns] = []
    for term in terms:
        blocks.append(_block(census, term, blocks))
    return tuple(blocks)


def _block(census: Census, term: FormulaTerm, earlier: list[TermColumns]) -> TermColumns:
    categorical = tuple(map(census.is_categorical, term))
    factors = list(itertools.compress(term, categorical))
    if not factors:
        return TermColumns(term, categorical, categorical, ((),), ())
    contrasted = [
        factor
        for factor in factors
        if is_spanned(census, [other for other in term if other is not factor], earlier)
    ]
    references = [reference_level(census, f) if f in contrasted else None for f in factors]
    tally = census.cells(factors)
    baseline = {cell for cell in tally.cells if any(map(operator.eq, cell, references))}
    if not baseline and is_spanned(census, [f for f in term if f not in factors], earlier):
        baseline = {tally.commonest()}
    kept = tuple(cell for cell in tally.cells if cell not in baseline)
    flags = tuple(factor in contrasted for factor in term)
    return TermColumns(term, categorical, flags, kept, tuple(sorted(baseline)))


def is_spanned(census: Census, factors: list[Factor], earlier: list[TermColumns]) -> bool:
    """Whether the model has these factors' term already, so levels need a reference.

    This is R's rule, with one addition: what is constant in each contest cancels, as the
    intercept does.
    """
    names = {factor.name for factor in factors}
    return any(
        {f.name for f in block.numeric_factors} <= names <= {f.name for f in block.factors}
        for block in earlier
    ) or not any(map(census.varies, factors))


def reference_level(census: Census, factor: Factor) -> str:
    tally = census.cells([factor])
    if factor.reference is None:
        return tally.commonest()[0]
    if (label(factor.reference),) not in tally.cells:
        raise ModelError(
            f"In {factor.name!r}, the reference {factor.reference!r} is not a level; "
            f"choose one of {listing(level for (level,) in tally.cells)}."
        )
    return label(factor.reference)
