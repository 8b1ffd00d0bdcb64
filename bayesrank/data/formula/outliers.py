"""Cells that lie far beyond all the others in their column, such as a 9999 among heights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.parsing import Factor
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import entry_weights
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, warn

# A gap is a cell's distance from the median, over that of the farthest ordinary cell.
_OUTLYING_GAP = 3.0
_WILD_GAPS = 8.0, 200.0  # from the lightest tail to the heaviest
_MOST_SHARE, _TAIL, _LEAST_TAIL = 0.02, 30, 8
_CLEAR_Z = 3.0


@dataclass(frozen=True, eq=False)
class Outliers:
    """A factor's outlying entries. They set no scale, mean or role."""

    factor: Factor
    entries: np.ndarray
    stand_in: int
    """The farthest ordinary entry."""
    is_wild: bool
    """Whether the gap is also beyond what a tail as heavy as this column's would give."""

    @classmethod
    def of(cls, factor: Factor, column: np.ndarray) -> Self | None:
        some = np.sort(column[:: 1 + len(column) // 2000])
        middle = some[len(some) // 2]
        ordinary = np.sort(abs(some - middle))[-2 - int(2 * _MOST_SHARE * len(some))]
        if max(column.max() - middle, middle - column.min()) <= _OUTLYING_GAP * ordinary:
            return None
        distance, most = abs(column - middle), max(int(_MOST_SHARE * len(column)), 1)
        (away,) = np.nonzero(distance > 1e-9 * abs(middle))
        if len(away) <= _LEAST_TAIL:
            return None
        if len(away) > most + _TAIL:
            away = away[np.argpartition(-distance[away], most + _TAIL)[: most + _TAIL]]
        away = away[np.argsort(-distance[away], kind="stable")]
        logs = np.log(distance[away])
        gaps = -np.diff(logs)[: min(most, len(away) - _LEAST_TAIL)]
        if not len(wide := np.flatnonzero(gaps > np.log(_OUTLYING_GAP))):
            return None
        count = wide[-1] + 1
        tail = logs[count : count + _TAIL]
        heaviness = (tail[:-1] - tail[-1]).mean()  # Hill's estimate: the mean of the top log gap
        is_wild = gaps.max() > np.clip(10 * heaviness, *np.log(_WILD_GAPS))
        return cls(factor, away[:count], int(away[count]), bool(is_wild))

    def check(self, data: Rankings, traits: Collection[str]) -> None:
        """Refuse a wild cell, unless its contest went just as the other rows would have it.

        Then its contest is certain, and says nothing more. Otherwise it alone would force the
        effect to zero; and a trait's wild value would be its item's place on the leaderboard.
        """
        if not self.is_wild:
            return
        source = Rows.of_rankings(data)
        column = Interpreter(source, {}).numbers(self.factor)
        is_wild = np.isin(np.arange(data.n_entries), self.entries)
        found = (
            f"{self.factor.name!r} is {column[self.entries[data.row[self.entries].argmin()]]:.10g} "
            f"in {source.where(is_wild)}, and from {column[~is_wild].min():.4g} to "
            f"{column[~is_wild].max():.4g} in the rest."
        )
        if self.factor.inputs.isdisjoint(traits) and _agree(data, column, is_wild):
            warn(f"{found} The result there is as the others predict, so it changes little.")
            return
        raise DataError(
            f"{found} A value so far out would decide the effect alone. Correct the cell, or "
            "empty it if it stands for a missing value. If it is right, use a scale on which it "
            "is ordinary, such as the column's log."
        )


def find_outliers(values: Interpreter, blocks: Sequence[TermColumns]) -> list[Outliers]:
    factors = {factor.name: factor for block in blocks for factor in block.numeric_factors}
    found = (Outliers.of(factor, values.numbers(factor)) for factor in factors.values())
    return [outliers for outliers in found if outliers is not None]


def tamed(source: Rows, found: Sequence[Outliers]) -> Rows:
    """The rows, with each outlier's cells replaced by those of the farthest ordinary row."""

    def column(name: str) -> pd.Series:
        positions = None
        for outliers in (each for each in found if name in each.factor.inputs):
            positions = np.arange(len(source)) if positions is None else positions
            positions[outliers.entries] = outliers.stand_in
        whole = source.column(name)
        return whole if positions is None else whole.take(positions).set_axis(whole.index)

    return replace(source, column=column)


def _agree(data: Rankings, column: np.ndarray, is_wild: np.ndarray) -> bool:
    """Whether the other contests show a clear effect, and each wild entry is at that end alone."""
    contest, sizes = data.contest, np.diff(data.starts)
    n_wild = np.bincount(contest, is_wild)

    def leads(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(contest, values) / sizes)[contest]

    lead = leads(column)
    products = -lead * leads(data.place) * (n_wild == 0)[contest]
    by_contest = np.bincount(contest, products)
    total = entry_weights(data) @ products
    if total**2 <= _CLEAR_Z**2 * (data.weight @ by_contest**2) or n_wild.max() > 1:
        return False
    (entries,) = np.nonzero(is_wild)
    first, last = data.starts[contest[entries]], data.starts[contest[entries] + 1] - 1
    end, beside = np.where(lead[entries] * total > 0, [first, first + 1], [last, last - 1])
    return bool(((entries == end) & (data.place[end] != data.place[beside])).all())
