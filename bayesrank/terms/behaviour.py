"""How each factor of a formula behaves in the data, which decides the roles of its terms."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
_LEAST_ASSOCIATION = 0.5  # item means that repeat the results correlate at least so much with them


class Kind(Enum):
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

    kinds: dict[str, Kind]
    """By the name of each factor, and of each column that a factor uses."""
    timeline: Timeline
    order: np.ndarray | None = None
    """Per contest, a time that runs forwards, where feedback from results has shown one."""
    clock: np.ndarray | None = None
    """Per entry, a number that moves alike for all, as age does."""

    @classmethod
    def of(cls, data: Rankings, encoder: Encoder, values: Interpreter, matrix: Matrix) -> Self:
        factors = _factors(encoder, values)
        kinds, changing = {}, {}
        for name, (factor, is_categorical) in factors.items():
            column = values.levels(factor).codes if is_categorical else values.numbers(factor)
            if is_constant_for_items(data, column):
                kinds[name] = Kind.STEADY
            elif not _differs_among_rivals(data, column):
                kinds[name] = Kind.SHARED
            else:
                changing[name] = column
        found = cls(kinds, Timeline(data))
        if changing:
            found = found._tested(changing, matrix)
        for name, (factor, _) in factors.items():
            inputs = {found.kinds[column] for column in factor.inputs}
            if Kind.EARNED in inputs or inputs == {Kind.STEADY}:
                is_earned = Kind.EARNED in {*inputs, found.kinds[name]}
                found.kinds[name] = Kind.EARNED if is_earned else Kind.STEADY
        return found

    @property
    def is_shuffled(self) -> bool:
        """Whether something follows results, and yet nothing tells which contest came last."""
        has_order = self.order is not None or self.clock is not None
        return Kind.EARNED in self.kinds.values() and not has_order and self.timeline.dates is None

    def last_entries(self) -> np.ndarray:
        """Per item, its latest entry; its last in the source, if nothing says otherwise."""
        if self.clock is not None and self.order is None and self.timeline.dates is None:
            return highest_entries(self.timeline.data, self.clock)
        return self.timeline.last_entries(self.order)

    def _tested(self, columns: dict[str, np.ndarray], matrix: Matrix) -> Self:
        timeline, kinds, clock = self.timeline, dict(self.kinds), None
        histories = Histories.of(timeline.data)
        histories = histories.first(timeline.rows if timeline.dates is None else timeline.dates)
        parts = [_as_numbers(column[histories.entries]) for column in columns.values()]
        owner = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        numbers = np.hstack(parts)
        squares, freedom = histories.sums_of_squares(numbers)
        orders, clocks = timeline.orders(), []
        for position, (name, column) in enumerate(columns.items()):
            sums = squares[:, owner == position].sum(axis=1)
            total, in_items, in_contests, in_both = zip(sums, freedom, strict=True)
            is_steady = is_small_share(*in_items, *total) or is_small_share(*in_both, *in_contests)
            kinds[name] = Kind.STEADY if is_steady else Kind.GIVEN
            if is_steady and column.dtype.kind == "f" and is_small_share(*in_both, *in_items):
                clocks.append(position)
                clock = column if clock is None else clock

        luck = histories.luck(matrix)
        bounded = np.column_stack([_without_tails(column) for column in numbers.T])
        z = np.array([histories.feedback(bounded, luck, order) for order in orders])
        association = histories.association(bounded)
        is_earned = z.any(axis=0)
        for at in np.flatnonzero(~is_earned & (abs(association) > _LEAST_ASSOCIATION)):
            is_earned[at] = histories.repeats_results(numbers[:, at], luck)
        is_earned &= ~np.isin(owner, clocks)
        kinds |= {
            name: Kind.EARNED for at, name in enumerate(columns) if is_earned[owner == at].any()
        }
        order = None
        if (z := z * is_earned).any():
            # Good results move it the way that good items differ, if time runs forwards.
            best, at = np.unravel_index(abs(z).argmax(), z.shape)
            order = orders[best] * (1.0 if z[best, at] * association[at] >= 0 else -1.0)
        return replace(self, kinds=kinds, order=order, clock=clock)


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


def _as_numbers(column: np.ndarray) -> np.ndarray:
    """A number less its first value and over its range, or indicators of the commonest levels."""
    if column.dtype.kind == "f":
        return ((column - column[0]) / (np.ptp(column) or 1.0))[:, None]
    commonest = np.argsort(-np.bincount(column), kind="stable")[:_LEVELS_TESTED]
    return (column[:, None] == commonest).astype(np.float64)


def _without_tails(column: np.ndarray) -> np.ndarray:
    """Linear in the middle and logarithmic outside, so that a long tail hides nothing."""
    some = np.sort(column[:: 1 + len(column) // 1000])
    low, middle, high = some[[len(some) // 10, len(some) // 2, -1 - len(some) // 10]]
    reach = min(middle - low, high - middle) * 2
    return np.arcsinh((column - middle) / reach) if reach else column
