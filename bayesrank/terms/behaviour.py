"""How each factor of a formula behaves in the data, which decides the roles of its terms."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Self

import numpy as np
import pandas as pd

from bayesrank.data.formula.encoder import Encoder, Matrix
from bayesrank.data.formula.parsing import Factor
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import is_constant_for_items, is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.terms.histories import Histories, is_small_share
from bayesrank.terms.timeline import Timeline, highest_entries

_LEVELS_TESTED = 6  # the commonest
_FOR_VARIANCES, _FOR_SCREENING, _FOR_FEEDBACK = 3_000, 5_000, 100_000  # entries in a sample
_SUSPECT_Z, _CLEAR_Z, _LEAST_CORRELATION = 2.5, 4.0, 0.06
_LEAST_ASSOCIATION = 0.5  # item means that repeat the results correlate at least so much with them


class FactorKind(Enum):
    SHARED = auto()
    """The same for all in each contest, as the surface or the referee's age."""
    GIVEN = auto()
    """It changes for an item, from outside."""
    STEADY = auto()
    """Constant for an item, or nearly, or it moves alike for all."""
    EARNED = auto()
    """Earlier results change it."""


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What the data show."""

    kinds: dict[str, FactorKind]
    """By the name of each factor, and of each column that a factor uses."""
    timeline: Timeline
    order: np.ndarray | None = None
    """Per contest, a time that runs forwards, where feedback from results has shown one."""
    clocks: dict[str, np.ndarray] = field(default_factory=dict)
    """The numbers that move alike for all, as age does."""

    @classmethod
    def of(cls, data: Rankings, encoder: Encoder, values: Interpreter, matrix: Matrix) -> Self:
        factors = _factors(encoder, values)
        kinds, changing = {}, {}
        for name, (factor, is_categorical) in factors.items():
            column = values.levels(factor).codes if is_categorical else values.numbers(factor)
            if is_constant_for_items(data, column):
                kinds[name] = FactorKind.STEADY
            elif not _differs_among_rivals(data, column):
                kinds[name] = FactorKind.SHARED
            else:
                changing[name] = column
        found = cls(kinds, Timeline(data))
        if changing:
            found = found._with_steadiness(changing)
            if suspects := found._suspects(changing):
                found = found._with_feedback(suspects, matrix)
        for name, (factor, _) in factors.items():
            inputs = {found.kinds[column] for column in factor.inputs}
            if FactorKind.EARNED in inputs or inputs == {FactorKind.STEADY}:
                is_earned = FactorKind.EARNED in {*inputs, found.kinds[name]}
                found.kinds[name] = FactorKind.EARNED if is_earned else FactorKind.STEADY
        return found

    @property
    def is_shuffled(self) -> bool:
        """Whether something follows results, and yet nothing tells which contest came last."""
        has_order = self.order is not None or bool(self.clocks)
        return (
            FactorKind.EARNED in self.kinds.values()
            and not has_order
            and self.timeline.dates is None
        )

    def last_entries(self) -> np.ndarray:
        """Per item, its latest entry; its last in the source, if nothing says otherwise."""
        if self.clocks and self.order is None and self.timeline.dates is None:
            return highest_entries(self.timeline.data, next(iter(self.clocks.values())))
        return self.timeline.last_entries(self.order)

    def _sample(self, size: int, with_rivals: bool = True) -> Histories:
        timeline = self.timeline
        order = timeline.rows if timeline.dates is None else timeline.dates
        return Histories.of(timeline.data, size, order, with_rivals)

    def _with_steadiness(self, columns: dict[str, np.ndarray]) -> Self:
        """Steady: the items, or items and contests together, explain nearly all its variance."""
        histories, kinds, clocks = self._sample(_FOR_VARIANCES), dict(self.kinds), {}
        numbers, owner = _as_numbers(columns, histories)
        squares, freedom = histories.sums_of_squares(numbers)
        for name, column in columns.items():
            sums = squares[:, owner == name].sum(axis=1)
            total, in_items, in_contests, in_both = zip(sums, freedom, strict=True)
            is_steady = is_small_share(*in_items, *total) or is_small_share(*in_both, *in_contests)
            kinds[name] = FactorKind.STEADY if is_steady else FactorKind.GIVEN
            if is_steady and column.dtype.kind == "f" and is_small_share(*in_both, *in_items):
                clocks[name] = column
        return replace(self, kinds=kinds, clocks=clocks)

    def _suspects(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """A quick and lenient form of `_with_feedback`, which clears most conditions."""
        histories = self._sample(_FOR_SCREENING, with_rivals=False)
        numbers, owner = _as_numbers(columns, histories)
        numbers, luck = _without_tails(numbers), histories.within_items(histories.results)
        is_suspect = abs(histories.association(numbers)) > _LEAST_ASSOCIATION
        for order in self.timeline.orders:
            is_suspect |= abs(histories.feedback(numbers, luck, order)[0]) > _SUSPECT_Z
        return {name: columns[name] for name in owner[is_suspect] if name not in self.clocks}

    def _with_feedback(self, columns: dict[str, np.ndarray], matrix: Matrix) -> Self:
        """Earned: results move it in some order of play, or its values repeat the results."""
        histories, orders = self._sample(_FOR_FEEDBACK), self.timeline.orders
        numbers, owner = _as_numbers(columns, histories)
        bounded, luck = _without_tails(numbers), histories.luck(matrix)
        z, correlation = np.stack([histories.feedback(bounded, luck, order) for order in orders], 1)
        z *= (abs(z) > _CLEAR_Z) & (abs(correlation) > _LEAST_CORRELATION)
        is_earned, association = z.any(axis=0), histories.association(bounded)
        for at in np.flatnonzero(~is_earned & (abs(association) > _LEAST_ASSOCIATION)):
            is_earned[at] = histories.repeats_results(numbers[:, at], luck)
        order = None
        if z.any():
            # Good results move it the way that good items differ, if time runs forwards.
            best, at = np.unravel_index(abs(z).argmax(), z.shape)
            order = orders[best] * (1.0 if z[best, at] * association[at] >= 0 else -1.0)
        kinds = self.kinds | dict.fromkeys(owner[is_earned], FactorKind.EARNED)
        return replace(self, kinds=kinds, order=order)


def _factors(encoder: Encoder, values: Interpreter) -> dict[str, tuple[Factor, bool]]:
    """The columns that the formula uses, and then its other factors; and which have levels."""
    used: Sequence[tuple[Factor, bool]] = [
        pair
        for block in encoder.blocks
        for pair in zip(block.factors, block.categorical, strict=True)
    ]
    with_levels = {
        name
        for factor, has_levels in used
        if has_levels and isinstance(factor.tree, ast.Name)
        for name in factor.inputs
    }
    found = {}
    for name in dict.fromkeys(name for factor, _ in used for name in sorted(factor.inputs)):
        is_text = not pd.api.types.is_numeric_dtype(values.source.column(name))
        found[name] = Factor(name, ast.Name(name)), is_text or name in with_levels
    return found | {factor.name: (factor, has_levels) for factor, has_levels in used}


def _differs_among_rivals(data: Rankings, column: np.ndarray) -> bool:
    first = column[: data.starts[1]]  # one contest usually settles it
    return bool((first != first[0]).any() or is_mixed(data, column).any())


def _as_numbers(columns: dict[str, np.ndarray], sample: Histories) -> tuple[np.ndarray, np.ndarray]:
    """The sample's entries by columns of no unit; and the name that each comes from.

    A column of levels gives indicators of its commonest.
    """
    parts, owner = [], []
    for name, whole in columns.items():
        column = whole[sample.entries]
        if column.dtype.kind == "f":
            found = [(column - column[0]) / (np.ptp(column) or 1.0)]
        else:
            commonest = np.argsort(-np.bincount(column), kind="stable")[:_LEVELS_TESTED]
            found = [(column == level) * 1.0 for level in commonest]
        parts += found
        owner += [name] * len(found)
    return np.column_stack(parts), np.array(owner, object)


def _without_tails(numbers: np.ndarray) -> np.ndarray:
    """Skewed columns are made logarithmic far from their middle, so that a tail hides nothing."""
    some = np.sort(numbers[:: 1 + len(numbers) // 500], axis=0)
    low, middle, high = some[[len(some) // 10, len(some) // 2, -1 - len(some) // 10]]
    reach = 2 * np.minimum(middle - low, high - middle)
    skewed = (reach > 0) & (some[-1] - some[0] > 4 * reach)
    numbers = numbers.copy()
    numbers[:, skewed] = np.arcsinh((numbers[:, skewed] - middle[skewed]) / reach[skewed])
    return numbers
