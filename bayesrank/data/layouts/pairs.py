"""The pairs layout: a row per match, or per pair with its wins counted."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.assembly import ZERO_WEIGHT, Columns, Fields, labelled, name_of
from bayesrank.data.contests import ContestAttributes, contests_by_row, referee_column
from bayesrank.data.labels import Labels, others
from bayesrank.data.marks import Marks
from bayesrank.data.pairs.covariates import (
    entry_covariates,
    interleaved,
    pairing_of,
    positions_shown,
)
from bayesrank.data.pairs.finding import find_sides
from bayesrank.data.pairs.names import key_of
from bayesrank.data.pairs.outcomes import ABSENT, DRAW, A, B, Matches
from bayesrank.data.pairs.pairing import Pairing
from bayesrank.data.pairs.results import holds_labels, read_results
from bayesrank.data.table import Table, check_option
from bayesrank.errors import DataError, Option, listing

_COUNTS = ("count", "counts", "freq", "frequency")
_WEIGHTS = ("weight", "weights", "n")
_PARTS = {
    "a": "the first side",
    "b": "the second side",
    "winner": "the winner",
    "loser": "the loser",
    "outcome": "the outcome",
    "score": "the scores",
    "wins": "the counts",
    "weight": "the count",
}


def read_pairs(
    table: Table,
    a: Hashable | None = None,
    b: Hashable | None = None,
    outcome: Hashable | None = None,
    referee: Hashable | None = None,
    weight: Hashable | None = None,
    winner: Hashable | None = None,
    loser: Hashable | None = None,
    score: Sequence[Hashable] | None = None,
    outcome_is: str | None = None,
    wins: Sequence[Hashable] | None = None,
    marks: Marks = None,
    better: str | None = None,
    self_comparisons: str = "error",
) -> Fields:
    """Read a row per match; see `Rankings.from_pairs`."""
    check_option("outcome_is", outcome_is or "code", ["code", "name"])
    check_option("better", better or "higher", ["higher", "lower"])
    check_option("self_comparisons", self_comparisons, ["error", "drop"])
    referee = referee_column(table, referee)
    may_count, weight = weight is None, None if weight is False else weight
    if weight is not None:
        table = table.without(table.numbers(weight, "weight") == 0, ZERO_WEIGHT)
    sides = find_sides(table, a, b, winner, loser, outcome, marks)
    matches = _between_two(Matches.of(table, sides, marks, outcome_is), self_comparisons)
    if winner is not None and not sides.decided:
        outcome = winner
    results = read_results(matches, outcome, score, wins, better != "lower")
    found = ({} if sides.given else sides.roles) | results.found
    used = {*sides.columns, *results.used, referee, weight}

    if results.values.ndim == 2:
        matches, result, contests = _one_row_each(matches, results.values, referee, weight)
    else:
        absent = results.values == ABSENT
        matches = matches.without(absent, "matches that were not played")
        result = results.values[~absent] if absent.any() else results.values
        if may_count and (weight := _count_column(matches, result, used, referee)) is not None:
            found, used = found | {"weight": weight}, used | {weight}
            unseen = matches.table.numbers(weight, "weight") == 0
            matches, result = matches.without(unseen, ZERO_WEIGHT), result[~unseen]
        contests = contests_by_row(matches.table, referee, weight)

    table = matches.table.noting(*results.notes)
    pairing, paired = pairing_of(table, sides, used)
    if table.reading or any(role != name for role, name in found.items()):
        table = table.noting(*_described(found, pairing), *_first_win(matches, result))
    swapped = result == B
    place = np.zeros(2 * len(table), np.int32)
    place[1::2] = result != DRAW
    item = Labels(
        interleaved(matches.first.codes, matches.second.codes, swapped), matches.first.names
    )
    columns = Columns(referee=name_of(referee), pairs=tuple(pairing))
    return labelled(table, item, contests, slice(None), columns) | {
        "starts": np.arange(0, len(place) + 1, 2),
        "place": place,
        "unranked": np.zeros(len(place), bool),
        "side": None,
        "shown": positions_shown(swapped) if sides.is_ordered else None,
        "row": np.repeat(table.row, 2),
        "covariates": entry_covariates(table, used, paired, pairing.indicators, swapped),
    }


def _between_two(matches: Matches, self_comparisons: str) -> Matches:
    same = matches.first.codes == matches.second.codes
    if same.any() and self_comparisons == "error":
        at = int(same.argmax())
        raise DataError(
            f"In row {matches.table.row[at]}, item {matches.first.name_at(at)} meets itself"
            f"{others(same.sum())}. Correct the row, or leave such rows out with "
            + Option(self_comparisons="drop")
            + "."
        )
    return matches.without(same, "comparisons of an item with itself")


def _one_row_each(
    matches: Matches, counts: np.ndarray, referee: Hashable | None, weight: Hashable | None
) -> tuple[Matches, np.ndarray, ContestAttributes]:
    """A weighted contest for each of a row's counts that is not zero."""
    never = ~counts.any(axis=1)
    matches, counts = matches.without(never, "pairs that never met"), counts[~never]
    rows, kind = np.nonzero(counts)
    table = matches.table
    if len(rows) > len(table):
        frame = table.frame.take(rows).reset_index(drop=True)
        table = replace(table, frame=frame, row=table.row[rows], index=None)
        first, second = matches.first.take(rows), matches.second.take(rows)
        matches = replace(matches, table=table, first=first, second=second)
    contests = contests_by_row(table, referee, weight)
    weights = counts[rows, kind] * (1 if contests.weight is None else contests.weight)
    return matches, np.array([A, B, DRAW], np.int8)[kind], replace(contests, weight=weights)


def _count_column(
    matches: Matches, result: np.ndarray, used: set[Hashable], referee: Hashable | None
) -> Hashable | None:
    """A column named as a count, if the rows are a tally.

    In a tally a pair has one row for each outcome, so pairs recur and whole rows do not. Single
    matches, which may have a weight class or a crowd's count, differ in other columns or repeat.
    """
    table = matches.table
    rest = [name for name in table.names if name not in used]
    named = [name for name in rest if key_of(name) in _COUNTS + _WEIGHTS]
    if len(named) != 1 or not all(holds_labels(table, name) for name in rest):
        return None
    counts = table.numbers(named[0], "weight")
    if not ((counts >= 0) & (counts == np.rint(counts))).all():
        return None
    sides = np.stack([matches.first.codes, matches.second.codes])
    shared = [table.frame[name] for name in (*rest, referee) if name not in (named[0], None)]
    rows = pd.DataFrame(dict(enumerate([*sides, result, *shared])))
    if rows.head(1_000).duplicated().any() or rows.duplicated().any():
        return None
    if key_of(named[0]) in _COUNTS and len(rest) == 1:  # there is nothing else that it could count
        return named[0]
    pair = sides if matches.sides.is_ordered else np.sort(sides, axis=0)
    recur = pd.DataFrame(dict(enumerate([*pair, *shared]))).duplicated(keep=False)
    return named[0] if recur.mean() > 0.5 else None


def _described(found: dict[str, Any], pairing: Pairing) -> list[str]:
    sentences: list[str] = []
    if found:
        named = [f"{_PARTS[role]} in {listing(np.ravel([name]))}" for role, name in found.items()]
        sentences.append(f"Found by name and cells: {'; '.join(named)}.")
    if "weight" in found:
        sentences.append(
            f"Each pair has a row for each outcome, so column {str(found['weight'])!r} counts "
            "matches. If it is a covariate, pass " + Option(weight=False) + "."
        )
    if both := [name for name, *columns in pairing.paired if None not in columns]:
        sentences.append(f"Each side has its own {listing(both, 20)}.")
    for name, first, second in pairing.paired:
        if first is None or second is None:
            sentences.append(f"Column {first or second!r} is {name!r}, and 0 for the other side.")
    if pairing.first is not None:
        sentences.append(
            f"In a formula, {pairing.first!r} is 1 for the side in {pairing.sides[0]!r}."
        )
    return sentences


def _first_win(matches: Matches, result: np.ndarray) -> list[str]:
    """Spell one result out, so that a reader can see whether the codes were read as meant."""
    if not result.any():
        return []
    at = int(np.argmax(result != DRAW))
    won, lost = (matches.first, matches.second)[:: result[at]]
    return [f"In row {matches.table.row[at]}, {won.name_at(at)} beat {lost.name_at(at)}."]
