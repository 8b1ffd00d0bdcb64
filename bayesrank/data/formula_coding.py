"""Choose the columns of each term: its levels, their reference, and a scale for priors."""

import ast
import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesrank.data.formula import Factor, Term
from bayesrank.data.formula_columns import cross, label
from bayesrank.data.formula_encoder import Block
from bayesrank.data.formula_values import Interpreter
from bayesrank.data.formula_variation import is_mixed, within_contests
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, listing


@dataclass(frozen=True)
class Coder:
    """Learns a formula's coding from the training data."""

    data: Rankings
    values: Interpreter

    def blocks(self, terms: Sequence[Term]) -> tuple[Block, ...]:
        blocks: list[Block] = []
        for term in terms:
            blocks.append(self._block(term, blocks))
        return tuple(blocks)

    def scales(self, block: Block, sd: np.ndarray) -> np.ndarray:
        """A scale per column, given the columns' SDs within contests.

        Levels share the scale of the numbers that they multiply, or a rare level would get a
        vast prior.
        """
        if not block.numeric_factors:
            return np.ones(block.n_columns)
        scales = [
            _gap(product) or (self._spread(product) if block.categorical_factors else sd[position])
            for position, product in enumerate(self.values.products(block.numeric_factors))
        ]
        return np.repeat(scales, len(block.cells))

    def _spread(self, values: np.ndarray) -> float:
        if within := within_contests(self.data, values[:, None]).sd[0]:
            return within
        weight = np.repeat(self.data.weight, np.diff(self.data.starts))
        return float(np.sqrt(np.cov(values, aweights=weight, ddof=0))) or abs(values[0])

    def _block(self, term: Term, earlier: list[Block]) -> Block:
        categorical = tuple(map(self._is_categorical, term))
        if not any(categorical):
            return Block(term, categorical, categorical, ((),), ())
        contrasted = tuple(
            kind and self._is_spanned([other for other in term if other is not factor], earlier)
            for factor, kind in zip(term, categorical, strict=True)
        )
        factors = [factor for factor, kind in zip(term, categorical, strict=True) if kind]
        cells, codes = cross([self.values.levels(factor) for factor in factors])
        references = [
            self._reference(factor) if is_contrasted else None
            for factor, kind, is_contrasted in zip(term, categorical, contrasted, strict=True)
            if kind
        ]
        baseline = {cell for cell in cells if any(map(operator.eq, cell, references))}
        numeric = [factor for factor, kind in zip(term, categorical, strict=True) if not kind]
        if not baseline and self._is_spanned(numeric, earlier):
            baseline = {cells[self._commonest(codes)]}
        kept = tuple(cell for cell in cells if cell not in baseline)
        return Block(term, categorical, contrasted, kept, tuple(sorted(baseline)))

    def _is_categorical(self, factor: Factor) -> bool:
        if isinstance(factor.tree, ast.Name) and not (factor.categorical or factor.degree):
            return self.values.source.holds_text(factor.tree.id)
        return factor.categorical

    def _is_spanned(self, factors: list[Factor], earlier: list[Block]) -> bool:
        """Whether the model has these factors' term already, so levels need a reference.

        This is R's rule, with one addition: what is constant in each contest cancels, as the
        intercept does.
        """
        names = {factor.name for factor in factors}
        return any(
            {f.name for f in block.numeric_factors} <= names <= {f.name for f in block.factors}
            for block in earlier
        ) or not any(map(self._varies, factors))

    def _varies(self, factor: Factor) -> bool:
        if self._is_categorical(factor):
            return bool(is_mixed(self.data, self.values.levels(factor).codes).any())
        return bool(is_mixed(self.data, next(self.values.products([factor]))).any())

    def _reference(self, factor: Factor) -> str:
        levels = self.values.levels(factor)
        if factor.reference is None:
            return levels.labels[self._commonest(levels.codes)]
        if label(factor.reference) not in levels.labels:
            raise ModelError(
                f"In {factor.name!r}, the reference {factor.reference!r} is not a level; "
                f"choose one of {listing(levels.labels)}."
            )
        return label(factor.reference)

    def _commonest(self, codes: np.ndarray) -> int:
        """The commonest level, among those that ever meet another; the first if there are two."""
        sizes = np.diff(self.data.starts)
        counts = np.bincount(codes, np.repeat(self.data.weight, sizes))
        meets = np.bincount(codes, np.repeat(is_mixed(self.data, codes), sizes)) > 0
        if meets.any():
            counts *= meets
        return int(np.argmax(counts >= counts.max() * (1 - 1e-12)))


def _gap(values: np.ndarray) -> float:
    """The distance between a column's values if it has just two, as an indicator has; else 0."""
    if len(np.unique(values[:64])) > 2:
        return 0.0
    low, high = values.min(), values.max()
    return float(high - low) if ((values == low) | (values == high)).all() else 0.0
