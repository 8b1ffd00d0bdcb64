"""From a formula and groups to the arrays that a model needs."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.formula.coding import RankingsCensus, code_terms
from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.crossings import centred, with_crossings
from bayesrank.data.formula.encoder import Encoder, Matrix
from bayesrank.data.formula.outliers import find_outliers, tamed
from bayesrank.data.formula.parsing import parse
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import (
    Variation,
    collinear,
    entry_weights,
    within_contests,
    within_items,
)
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, Option, listing, warn
from bayesrank.terms.layout import Layout
from bayesrank.terms.roles import Roles
from bayesrank.terms.term import Covariates, RandomTerm, Strengths
from bayesrank.terms.walk import Walk

__all__ = ["Design", "Encoder", "Matrix", "build_design", "estimable"]

_CROSSING_SCALE = 0.4  # a difference between differences is larger than one level's effect


@dataclass(frozen=True, eq=False)
class Design:
    """A formula and groups, applied to the entries of some rankings."""

    effect_names: tuple[str, ...]
    matrix: Matrix
    """Entries by terms, in the data's own units; sparse where it is mostly zeros."""
    scale: np.ndarray
    """Per term, a typical difference in it: an effect times its scale has no unit."""
    varies_within_item: np.ndarray
    strengths: Strengths
    groups: tuple[RandomTerm, ...]
    """The random terms besides the strengths."""
    encoder: Encoder
    roles: Roles

    @cached_property
    def layout(self) -> Layout:
        covariates = Covariates("effects", pd.Index(self.effect_names, dtype=str), self.matrix)
        return Layout((self.strengths, *self.groups), covariates)

    @property
    def walk(self) -> Walk | None:
        """The term by which the strengths drift, if they do."""
        return self.layout.walk

    @property
    def listed_groups(self) -> tuple[RandomTerm, ...]:
        """The random terms whose levels `strengths(of=)` ranks."""
        return tuple(term for term in self.groups if term.role == "group")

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
        groups = tuple(group.subset(entries) for group in self.groups)
        return replace(
            self,
            matrix=self.matrix[entries],
            strengths=self.strengths.subset(entries),
            groups=groups,
        )


def build_design(
    data: Rankings,
    formula: str,
    groups: Sequence[RandomTerm] = (),
    roles: Mapping[str, str] | None = None,
    has_strengths: bool = True,
) -> Design:
    """Apply a formula to the data, and check that each term can affect an order.

    Parameters
    ----------
    data
        The rankings.
    formula
        The right side of a formula, such as ``"grid + C(tyre)"``; it may be empty.
    groups
        The random terms besides the strengths.
    roles
        Roles that the user has set, by term or column.
    has_strengths
        False for a model that has no leaderboard, and so no use for the items' own values.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, _ = br.simulate.racing(seed=1)
    >>> build_design(data, "x1 * x2").effect_names
    ('x1', 'x2', 'x1:x2')
    """
    source = Rows.of_rankings(data)
    census = RankingsCensus(data, Interpreter(source, {}))
    blocks = with_crossings(census, code_terms(census, parse(formula)))
    # All that is learnt from the columns is learnt with their outliers pulled in.
    outliers = find_outliers(census.values, blocks)
    values = Interpreter(tamed(source, outliers), {}) if outliers else census.values
    encoder = Encoder(formula, blocks, values.memory)
    matrix, _ = encoder.apply(values.source)
    scale, varies = np.ones(0), np.ones(0, bool)
    if blocks:
        encoder, matrix, sd = _identified(data, values, encoder, matrix)
        scale = np.concatenate([_scales(data, values, *pair) for pair in _by_block(encoder, sd)])
        varies = within_items(data, matrix)
    found = Roles.of(data, encoder, values.source, matrix, varies, roles, has_strengths)
    for each in outliers:
        each.check(data, found.trait_columns)
    if outliers:
        matrix, _ = encoder.apply(source)
    strengths = Strengths("item", data.items, data.item)
    return Design(encoder.terms, matrix, scale, varies, strengths, tuple(groups), encoder, found)


def _identified(
    data: Rankings, values: Interpreter, encoder: Encoder, matrix: Matrix
) -> tuple[Encoder, Matrix, np.ndarray]:
    """The columns that can be estimated, each from its origin; and their SDs within contests."""
    variation = within_contests(data, matrix)
    final = estimable(encoder, variation)
    if any(block.own for block in final.blocks):
        census = RankingsCensus(data, values)
        final = replace(final, blocks=tuple(centred(census, block) for block in final.blocks))
    if final is not encoder:
        matrix, _ = final.apply(values.source)
    if has_unequal_sides(data):
        final = replace(final, origin=_average_entry(data, matrix))
        matrix, _ = final.apply(values.source)
    return final, matrix, (variation if final is encoder else within_contests(data, matrix)).sd


def _average_entry(data: Rankings, matrix: Matrix) -> tuple[float, ...]:
    """The origin of the terms where sides differ in size, since there it does not cancel.

    A term that is mostly zeros is near enough to its mean already, and stays sparse.
    """
    weight = entry_weights(data)
    share = weight / weight.sum()
    return tuple(np.where((matrix != 0).T @ share > 0.5, matrix.T @ share, 0.0).tolist())


def _by_block(encoder: Encoder, per_term: np.ndarray) -> Iterator[tuple[TermColumns, np.ndarray]]:
    return ((block, per_term[columns]) for block, columns in encoder.by_block())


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
            "levels that meet only each other, or move a categorical column to "
            + Option("groups")
            + ". If these "
            "are powers or products of a column far from zero, wrap that column in center()."
        )
    if kept.all():
        return encoder
    warn(
        f"No effect is estimated for {listing(terms[~kept])}: such a level is the same for all "
        "sides in each contest, so no order says anything about it."
    )
    return reduced


def _scales(data: Rankings, values: Interpreter, block: TermColumns, sd: np.ndarray) -> np.ndarray:
    """A scale per column, given the columns' SDs within contests.

    Levels share the scale of the numbers that they multiply, or a rare level would get a vast
    prior.
    """
    if not block.numeric_factors:
        return np.full(block.n_columns, _CROSSING_SCALE if block.own else 1.0)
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
    return float(np.sqrt(np.cov(values, aweights=entry_weights(data), ddof=0))) or abs(values[0])


def _without_idle_cells(block: TermColumns, sd: np.ndarray) -> TermColumns:
    varies = (sd > 0).reshape(block.n_products, len(block.cells)).all(axis=0)
    return replace(block, cells=tuple(itertools.compress(block.cells, varies)))


def _cannot_matter(block: TermColumns) -> DataError:
    name = block.name
    return DataError(
        f"The term {name!r} is the same for all sides in each contest, so it cannot matter: it "
        "moves every score alike, and the order stays as it is. Remove it, or cross it with a "
        f"column that differs within contests, as in 'x:{name}'."
    )
