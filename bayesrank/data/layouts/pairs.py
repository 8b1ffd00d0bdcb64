"""The pairs layout: a row per match."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayesrank.data.assembly import ZERO_WEIGHT, Columns, Fields, covariates_of, labelled, name_of
from bayesrank.data.contests import contests_by_row, referee_column
from bayesrank.data.labels import Labels, others, pooled, read_labels
from bayesrank.data.layouts.outcomes import (
    DRAW,
    A,
    B,
    outcomes_from_scores,
    read_outcomes,
    wins_but_for_draws,
)
from bayesrank.data.table import Table
from bayesrank.errors import DataError


def read_pairs(
    table: Table,
    a: Hashable = "a",
    b: Hashable = "b",
    outcome: Hashable | None = "outcome",
    referee: Hashable | None = None,
    weight: Hashable | None = None,
    winner: Hashable | None = None,
    loser: Hashable | None = None,
    score: Sequence[Hashable] | None = None,
    outcome_is: str | None = None,
) -> Fields:
    """Read a row per match; see `Rankings.from_pairs`."""
    if loser is not None:
        a, b, outcome = "winner" if winner is None else winner, loser, None
    elif winner is not None:
        outcome = winner
    referee = referee_column(table, referee)
    if weight is not None:
        table = table.without(table.numbers(weight, "weight") == 0, ZERO_WEIGHT)
    first, second = _read_sides(table, a, b, ("a", "b") if loser is None else ("winner", "loser"))
    used = {a, b, referee, weight}
    if score is not None:
        result = outcomes_from_scores(table, score)
        used |= set(score)
    elif outcome is not None:
        result = read_outcomes(table, outcome, (first, second), (a, b), outcome_is)
        used.add(outcome)
    else:
        result = wins_but_for_draws(table)
    if table.reading:
        table = table.noting(*_first_win(table, first, second, result))
    swapped = result == B
    place = np.zeros(2 * len(table), np.int32)
    place[1::2] = result != DRAW
    item = Labels(_winner_first(first.codes, second.codes, swapped), first.names)
    contests = contests_by_row(table, referee, weight)
    return labelled(table, item, contests, slice(None), Columns(referee=name_of(referee))) | {
        "starts": np.arange(0, len(place) + 1, 2),
        "place": place,
        "unranked": np.zeros(len(place), bool),
        "side": None,
        "row": np.repeat(table.row, 2),
        "covariates": _covariates(table, used, (a, b), swapped),
    }


def _read_sides(
    table: Table, a: Hashable, b: Hashable, options: tuple[str, str]
) -> tuple[Labels, Labels]:
    codes, names = pooled(read_labels(table, a, options[0]), read_labels(table, b, options[1]))
    first, second = Labels(codes[0], names), Labels(codes[1], names)
    if (same := first.codes == second.codes).any():
        at = int(same.argmax())
        raise DataError(
            f"In row {table.row[at]}, item {first.name_at(at)} meets itself{others(same.sum())}. "
            "An item cannot be in a contest twice: correct or remove the row."
        )
    return first, second


def _first_win(table: Table, first: Labels, second: Labels, result: np.ndarray) -> list[str]:
    """Spell one result out, so that a reader can see whether the codes were read as meant."""
    sentences = []
    for at in np.flatnonzero(result != DRAW)[:1]:
        won, lost = (first, second) if result[at] == A else (second, first)
        sentences.append(f"In row {table.row[at]}, {won.name_at(at)} beat {lost.name_at(at)}.")
    return sentences


def _winner_first(first: np.ndarray, second: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    """Interleave integer values of the two sides, in order of finish."""
    shift = (second - first) * swapped  # arithmetic, since a branch on who won is mispredicted
    both = np.empty(2 * len(first), first.dtype)
    np.add(first, shift, out=both[::2])
    np.subtract(second, shift, out=both[1::2])
    return both


def _sided_columns(
    names: list[Hashable], headings: tuple[Hashable, Hashable]
) -> dict[str, dict[int, Hashable]]:
    """For each covariate x, its column for either side: `a_x`, or `home_x` beside `home`."""
    found: dict[str, dict[int, Hashable]] = {}
    spellings: dict[str, str] = {}
    for name in names:
        for side, letter in enumerate("ab"):
            prefixes = (letter, str(headings[side]).lower())
            lead = next(
                (p for p in prefixes if str(name).lower().startswith((f"{p}_", f"{p} "))), ""
            )
            if lead and (covariate := str(name)[len(lead) + 1 :]):
                covariate = spellings.setdefault(covariate.casefold(), covariate)
                found.setdefault(covariate, {}).setdefault(side, name)
                break
    return found


def _covariates(
    table: Table, used: set[Hashable], headings: tuple[Hashable, Hashable], swapped: np.ndarray
) -> pd.DataFrame:
    names = [name for name in table.names if name not in used]
    if not names:
        return pd.DataFrame(index=pd.RangeIndex(2 * len(table)))
    table.check_distinct(names)
    sided = _sided_columns(names, headings)
    rows = np.arange(len(table))
    used = used | {name for columns in sided.values() for name in columns.values()}
    covariates = covariates_of(table, used, np.repeat(rows, 2))
    order = _winner_first(rows, rows + len(table), swapped)
    for covariate, columns in sided.items():
        if covariate in covariates:
            raise DataError(
                f"Column {str(next(iter(columns.values())))!r} would become the covariate "
                f"{covariate!r}, which is also a column of its own. Rename one of them."
            )
        covariates[covariate] = _both_sides(table, columns).array.take(order)
    return covariates


def _both_sides(table: Table, columns: dict[int, Hashable]) -> pd.Series:
    """The first side's values and then the second's; a side with no column gets zeros."""
    given = table.typed(
        pd.concat([table.frame[columns[k]] for k in sorted(columns)], ignore_index=True)
    )
    if len(columns) == 2:
        return given
    if pd.api.types.is_bool_dtype(given):
        given = given.astype(np.float64)
    zeros = pd.Series(0 if pd.api.types.is_numeric_dtype(given) else "0", given.index)
    return pd.concat([given, zeros] if 0 in columns else [zeros, given], ignore_index=True)
