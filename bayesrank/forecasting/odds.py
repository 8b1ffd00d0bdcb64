"""The chances that decimal odds imply, with the bookmaker's margin taken off in proportion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Rows
from bayesrank.data.labels import is_new
from bayesrank.data.missing import is_empty
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import as_in_file, name_key
from bayesrank.errors import DataError, ModelError, Option, listing
from bayesrank.numerics.contests import Contests

_DRAW_WORDS = ("draw", "tie", "d", "x")


def implied_chances(
    data: Rankings, odds: str | Sequence[str]
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Per side, the chance of a win; per contest, that of a draw; and the columns read.

    A contest that lacks a side's odds has NaN. One that lacks a draw's has zero for that.
    """
    names = _columns(data, odds)
    starts = Contests.of(data).starts
    win, sizes = 1 / _read(data, names[0]), np.diff(starts)
    if data.side is not None:
        win = np.fmax.reduceat(win, np.flatnonzero(is_new(data.side)))
    draw = np.zeros(len(sizes))
    if len(names) == 2:
        draw = np.nan_to_num(1 / _read(data, names[1])[data.starts[:-1]]) * (sizes == 2)
    total = np.add.reduceat(win, starts[:-1]) + draw
    if np.isnan(total).all():
        raise DataError(f"No contest to be forecast has {names[0]!r} for all its sides.")
    return win / total.repeat(sizes), draw / total, names


def _columns(data: Rankings, odds: str | Sequence[str]) -> tuple[str, ...]:
    known = list(data.covariates.columns)
    given = [odds] if isinstance(odds, str) or not np.iterable(odds) else list(odds)
    if not 1 <= len(given) <= 2:
        raise ModelError(
            Option.named("odds") + " takes the column of the sides' odds, and then any of a draw's."
        )
    names = tuple(as_in_file(known, name) for name in given)
    if lacking := [name for name in names if name not in known]:
        raise DataError(
            f"There is no column {lacking[0]!r} for "
            + Option.named("odds")
            + f". The columns are {listing(known, 20)}; a pair such as 'home_odds' and 'away_odds' "
            "is the one column 'odds'."
        )
    if len(names) == 2:
        return names
    stem = name_key(names[0])
    spellings = [key for word in _DRAW_WORDS for key in (stem + word, word + stem)]
    return names[0], *[name for key in spellings for name in known if name_key(name) == key][:1]


def _read(data: Rankings, name: str) -> np.ndarray:
    """Per entry; NaN where the cell is empty."""
    column, values = data.covariates[name], np.full(data.n_entries, np.nan)
    filled = ~is_empty(column)
    cells: pd.Series = column[filled].reset_index(drop=True)
    rows = Rows(lambda _: cells, data.row[filled])
    values[filled] = rows.numbers(name) if filled.any() else ()
    if (wrong := values[filled] < 1).any():
        raise DataError(
            f"Column {name!r} has {values[filled][wrong][0]:g} in {rows.where(wrong)}. Decimal "
            "odds are what a stake of 1 returns, such as 2.5, so they are at least 1. Convert "
            "probabilities and American odds, and leave unknown ones empty."
        )
    return values
