"""From a row per match to a row per entry: what both sides share, and what is each one's own."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from bayesrank.data.pairs.names import LETTERS, Markers, key_of, stems_by_word, words_of
from bayesrank.data.pairs.pairing import Pairing
from bayesrank.data.pairs.sides import Sides
from bayesrank.data.table import Table

type Paired = dict[str, tuple[Hashable | None, Hashable | None]]
"""For each covariate, its column for either side."""


def paired_columns(names: Sequence[Hashable], sides: Sides) -> Paired:
    """The columns that are named for a side, by the covariate that they become.

    A column for one side alone gives the other zeros. Beside a winner and a loser that would give
    the result away, so there it stays a column of the match.
    """
    found: list[tuple[str, tuple[Hashable | None, Hashable | None]]] = [
        (twins.stem, twins.columns) for twins in sides.twins(names)
    ]
    taken = {name for _, columns in found for name in columns}
    for name in (name for name in names if name not in taken) if sides.is_ordered else ():
        if alone := _one_sided(str(name), sides):
            found.append((alone[1], (name, None) if alone[0] == 0 else (None, name)))
            taken.add(name)
    shared = {str(name) for name in names if name not in taken}
    paired: Paired = {}
    for covariate, columns in found:
        while covariate in shared or covariate in paired:
            covariate = f"own_{covariate}"
        paired[covariate] = columns
    return paired


def _one_sided(name: str, sides: Sides) -> tuple[int, str] | None:
    """The side and the stem. Without a twin, a bare number or an initial is too little to go by."""
    words = words_of(name)
    for markers in sides.markers:
        for side, spellings in enumerate(markers):
            for marker in spellings:
                if not _is_telling("".join(marker), markers, sides):
                    continue
                at_an_end = marker in (words[: len(marker)], words[-len(marker) :])
                for stem in stems_by_word(name, marker) if at_an_end else ():
                    if key_of(stem) and not key_of(stem).isdecimal():
                        return side, stem
    return None


def _is_telling(marker: str, markers: Markers, sides: Sides) -> bool:
    if marker in map(key_of, sides.columns) or markers in (LETTERS, LETTERS.turned()):
        return True
    is_word = len(marker) > 1 and not marker.isdecimal()
    # Beside `home_team`, `host_city` is the match's.
    return is_word and (markers != sides.family or any(marker in key_of(n) for n in sides.columns))


def indicator_names(sides: Sides, taken: Iterable[object]) -> tuple[str, ...]:
    """`home` and `away` or the like; `first` for sides that have only letters or numbers."""
    if not sides.is_ordered:
        return ()
    taken, names = {key_of(name) for name in taken}, []
    for name in ("first",) if sides.words == ("a", "b") else sides.words:
        while key_of(name) in taken:
            name += "_side"
        names.append(name)
    return tuple(names)


def pairing_of(
    table: Table, sides: Sides, used: Collection[Hashable | None]
) -> tuple[Pairing, Paired]:
    """What the columns that have no role become."""
    names = [name for name in table.names if name not in used]
    table.check_distinct(names)
    paired = paired_columns(names, sides)
    kept = [name for name in table.names if name not in sides.columns]
    record = tuple(
        (covariate, None if first is None else str(first), None if second is None else str(second))
        for covariate, (first, second) in paired.items()
    )
    indicators = indicator_names(sides, [*kept, *paired])
    return Pairing((str(sides.a), str(sides.b)), sides.words, indicators, record), paired


def interleaved(first: np.ndarray, second: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    """Integer values of the two sides, entry by entry; the second comes first where swapped."""
    shift = (second - first) * swapped  # arithmetic, since a branch on who won is mispredicted
    both = np.empty(2 * len(first), first.dtype)
    np.add(first, shift, out=both[::2])
    np.subtract(second, shift, out=both[1::2])
    return both


def entry_covariates(
    table: Table,
    used: Collection[Hashable | None],
    paired: Paired,
    indicators: Sequence[str],
    swapped: np.ndarray,
) -> pd.DataFrame:
    """Two rows for each of the table's: shared columns, paired ones, and the indicators."""
    used = {*used, *(name for columns in paired.values() for name in columns)}
    columns = {
        str(name): table.typed(table.frame[name]).array.repeat(2)
        for name in table.names
        if name not in used
    }
    if paired:
        rows = np.arange(len(table))
        order = interleaved(rows, rows + len(table), swapped)
        for name, pair in paired.items():
            columns[name] = _both_sides(table, pair).array.take(order)
    for name, is_second in zip(indicators, (False, True), strict=False):
        columns[name] = positions_shown(swapped == is_second, np.int8)
    return pd.DataFrame(columns, index=pd.RangeIndex(2 * len(table)), copy=False)


def positions_shown(swapped: np.ndarray, dtype: type = np.int32) -> np.ndarray:
    """Per entry, 0 for the first side and 1 for the second."""
    both: np.ndarray = np.empty(2 * len(swapped), dtype)
    both[::2], both[1::2] = swapped, ~swapped
    return both


def _both_sides(table: Table, columns: tuple[Hashable | None, Hashable | None]) -> pd.Series:
    """The first side's values and then the second's; a side with no column gets zeros."""
    names = [name for name in columns if name is not None]
    given = pd.concat([table.frame[name] for name in names], ignore_index=True)
    given = table.typed(given.rename(names[0]))
    if len(names) == 2:
        return given
    if pd.api.types.is_bool_dtype(given):
        given = given.astype(np.float64)
    zeros = pd.Series(0 if pd.api.types.is_numeric_dtype(given) else "0", given.index)
    return pd.concat([zeros, given] if columns[0] is None else [given, zeros], ignore_index=True)
