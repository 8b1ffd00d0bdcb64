"""From a formula and groups to the arrays that a model needs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.formula.coding import RankingsCensus, code_terms
from bayesrank.data.formula.columns import Source
from bayesrank.data.formula.encoder import Block, Encoder, Matrix, group_levels
from bayesrank.data.formula.parsing import parse
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import (
    Variation,
    collinear,
    is_mixed,
    within_contests,
    within_items,
)
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, listing, warn

__all__ = ["Design", "Encoder", "Group", "Matrix", "build_design", "estimable", "item_means"]


@dataclass(frozen=True, eq=False)
class Group:
    """A column, or a crossing of columns, whose levels get a random effect."""

    name: str
    levels: pd.Index
    codes: np.ndarray
    """int32 per entry: a position in `levels`."""


@dataclass(frozen=True, eq=False)
class Design:
    """A formula and groups, applied to the entries of some rankings."""

    effect_names: tuple[str, ...]
    matrix: Matrix
    """Entries by terms, in the data's own units; sparse where it is mostly zeros."""
    scale: np.ndarray
    """Per term, a typical difference in it: an effect times its scale has no unit."""
    varies_within_item: np.ndarray
    groups: tuple[Group, ...]
    encoder: Encoder

    @property
    def references(self) -> dict[str, str]:
        """For each categorical term that stands alone, the level that effects are measured from."""
        return {
            block.factors[0].name: block.baseline[0][0]
            for block in self.encoder.blocks
            if block.categorical == (True,) and len(block.baseline) == 1
        }

    def subset(self, entries: np.ndarray) -> "Design":
        """The design of some entries, with the terms, scales and levels of the whole."""
        groups = tuple(replace(group, codes=group.codes[entries]) for group in self.groups)
        return replace(self, matrix=self.matrix[entries], groups=groups)


def build_design(data: Rankings, formula: str, groups: Sequence[str] = ()) -> Design:
    """Apply a formula and groups to the data, and check that each can affect an order.

    Parameters
    ----------
    data
        The rankings.
    formula
        The right side of a formula, such as ``"grid + C(tyre)"``; it may be empty.
    groups
        Columns, or crossings such as ``"constructor:season"``.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, _ = br.simulate.racing(seed=1)
    >>> build_design(data, "x1 * x2").effect_names
    ('x1', 'x2', 'x1:x2')
    """
    source = Source(data.column, data.row, lambda: _entry_weights(data))
    values = Interpreter(source, {})
    crossings = _crossings(data, [groups] if isinstance(groups, str) else groups)
    built = tuple(_group(data, source, name, columns) for name, columns in crossings.items())
    blocks = code_terms(RankingsCensus(data, values), parse(formula))
    encoder = Encoder(formula, blocks, values.memory, crossings)
    matrix, _ = encoder.apply(source)
    if not blocks:
        return Design((), matrix, np.ones(0), np.ones(0, bool), built, encoder)
    variation = within_contests(data, matrix)
    if (reduced := estimable(encoder, variation)) is not encoder:
        encoder, (matrix, _) = reduced, reduced.apply(source)
        variation = within_contests(data, matrix)
    if has_unequal_sides(data):
        encoder = replace(encoder, origin=_average_entry(data, matrix))
        matrix, _ = encoder.apply(source)
        variation = within_contests(data, matrix)
    scale = np.concatenate([_scales(data, values, *p) for p in _by_block(encoder, variation.sd)])
    return Design(encoder.terms, matrix, scale, within_items(data, matrix), built, encoder)


def item_means(data: Rankings, design: Design) -> Matrix:
    """Each item's mean of each term, by contest weight; zero for an item with no entry."""
    weight = _entry_weights(data)
    weight /= np.bincount(data.item, weight, data.n_items)[data.item]
    shape = (data.n_items, data.n_entries)
    averaging = sparse.csc_array((weight, data.item, np.arange(data.n_entries + 1)), shape)
    means = averaging @ design.matrix
    return sparse.csr_array(means) if sparse.issparse(means) else means


def _average_entry(data: Rankings, matrix: Matrix) -> tuple[float, ...]:
    """The origin of the terms where sides differ in size, since there it does not cancel.

    A term that is mostly zeros is near enough to its mean already, and stays sparse.
    """
    weight = _entry_weights(data)
    share = weight / weight.sum()
    return tuple(np.where((matrix != 0).T @ share > 0.5, matrix.T @ share, 0.0).tolist())


def _entry_weights(data: Rankings) -> np.ndarray:
    return np.repeat(data.weight, np.diff(data.starts))


def _by_block(encoder: Encoder, per_term: np.ndarray) -> Iterator[tuple[Block, np.ndarray]]:
    ends = np.cumsum([block.n_columns for block in encoder.blocks])
    return zip(encoder.blocks, np.split(per_term, ends[:-1]), strict=True)


def estimable(encoder: Encoder, variation: Variation) -> Encoder:
    """Drop levels that never differ within a contest, and refuse what else has no estimate.

    The same encoder comes back if nothing is dropped.
    """
    terms, sd = np.array(encoder.terms, dtype=object), variation.sd
    if not np.isfinite(sd).all():
        vast = listing(terms[~np.isfinite(sd)])
        raise DataError(f"The values of {vast} are too large to square; rescale them.")
    blocks = tuple(_without_idle_cells(*part) for part in _by_block(encoder, sd))
    for block in blocks:
        if not block.cells:
            raise _cannot_matter(block)
    reduced = replace(encoder, blocks=blocks)
    names = set(reduced.terms)
    kept = np.array([term in names for term in terms])
    if len(dependent := collinear(variation.gram[kept][:, kept])):
        raise DataError(
            f"The terms {listing(terms[kept][dependent])} are collinear: within contests, one "
            "follows from the others, so their effects cannot be told apart. Remove a term, merge "
            "levels that meet only each other, or move a categorical column to `groups`. If these "
            "are powers or products of a column far from zero, wrap that column in center()."
        )
    if kept.all():
        return encoder
    warn(
        f"No effect is estimated for {listing(terms[~kept])}: such a level is the same for all "
        "sides in each contest, so no order says anything about it."
    )
    return reduced


def _scales(data: Rankings, values: Interpreter, block: Block, sd: np.ndarray) -> np.ndarray:
    """A scale per column, given the columns' SDs within contests.

    Levels share the scale of the numbers that they multiply, or a rare level would get a vast
    prior.
    """
    if not block.numeric_factors:
        return np.ones(block.n_columns)
    scales = [
        _gap(product) or (_spread(data, product) if block.categorical_factors else sd[position])
        for position, product in enumerate(values.products(block.numeric_factors))
    ]
    return np.repeat(scales, len(block.cells))


def _gap(values: np.ndarray) -> float:
    """The distance between a column's values if it has just two, as an indicator has; else 0."""
    if len(np.unique(values[:64])) > 2:
        return 0.0
    low, high = values.min(), values.max()
    return float(high - low) if ((values == low) | (values == high)).all() else 0.0


def _spread(data: Rankings, values: np.ndarray) -> float:
    if within := within_contests(data, values[:, None]).sd[0]:
        return within
    return float(np.sqrt(np.cov(values, aweights=_entry_weights(data), ddof=0))) or abs(values[0])


def _without_idle_cells(block: Block, sd: np.ndarray) -> Block:
    varies = (sd > 0).reshape(block.n_products, len(block.cells)).all(axis=0)
    return replace(block, cells=tuple(itertools.compress(block.cells, varies)))


def _cannot_matter(block: Block) -> DataError:
    name = ":".join(factor.name for factor in block.factors)
    return DataError(
        f"The term {name!r} is the same for all sides in each contest, so it cannot matter: it "
        "moves every score alike, and the order stays as it is. Remove it, or cross it with a "
        f"column that differs within contests, as in 'x:{name}'."
    )


def _crossings(data: Rankings, groups: Sequence[str]) -> dict[str, tuple[str, ...]]:
    crossings: dict[str, tuple[str, ...]] = {}
    for name in groups:
        if not isinstance(name, str):
            raise ModelError(f"A group is {name!r}; name a column, or a crossing such as 'a:b'.")
        is_column = name in data.covariates.columns
        columns = (name,) if is_column else tuple(part.strip(" `") for part in name.split(":"))
        if set(columns) in map(set, crossings.values()):
            raise ModelError(f"The group {name!r} is given twice; give it once.")
        crossings[name] = columns
    return crossings


def _group(data: Rankings, source: Source, name: str, columns: tuple[str, ...]) -> Group:
    group = Group(name, *group_levels(source, name, columns))
    if not is_mixed(data, group.codes).any():
        raise DataError(
            f"The group {name!r} is the same for all in each contest, so it cannot matter: its "
            "effect moves every score alike. Remove it, or cross it with a column that differs "
            f"within contests, as in '{data.columns.item}:{name}'."
        )
    return group
