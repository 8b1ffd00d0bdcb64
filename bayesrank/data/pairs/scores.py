"""Results from the two sides' scores, and where those contradict a named winner."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, Options, ambiguity
from bayesrank.data.labels import others
from bayesrank.data.numbers import is_blank
from bayesrank.data.pairs.columns import (
    ScoreNames,
    score_names,
)
from bayesrank.data.pairs.match_results import MatchResults
from bayesrank.data.pairs.names import GROUNDS
from bayesrank.data.pairs.outcomes import (
    DRAW,
    EMPTY,
    UNKNOWN,
    A,
    Matches,
    OutcomeColumn,
    OutcomeReading,
)
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option, listing


class Scores(NamedTuple):
    names: tuple[Hashable, Hashable]
    result: np.ndarray
    """UNKNOWN where a score is no number."""
    are_sure: bool
    """They can be nothing but the match's own scores."""

    @property
    def options(self) -> Options:
        return {"score": list(self.names)}


def contradicted_rows(reading: OutcomeReading, scores: Scores) -> np.ndarray:
    """The rows that the scores contradict. A winner named after level scores won a tie-break."""
    against = (reading.result != scores.result) & (reading.result <= A) & (scores.result <= A)
    return against & (scores.result != DRAW) if reading.by_name else against


def is_contradicted(reading: OutcomeReading, scores: Scores) -> bool:
    """Ratings or standings point to the winner only more often than not."""
    against = contradicted_rows(reading, scores)
    if scores.are_sure or not against.any():
        return bool(against.any())
    return bool(against.sum() <= max(1, 0.05 * len(against)) or against.mean() >= 0.95)


def contradiction(matches: Matches, name: Hashable, reading: OutcomeReading, scores: Scores) -> str:
    against = contradicted_rows(reading, scores)
    at = int(against.argmax())
    return (
        f"The result and the scores contradict each other in row {matches.table.row[at]}"
        f"{others(against.sum())}: column {str(name)!r} gives "
        f"{matches.verdict(at, reading.result[at])}, and columns {listing(scores.names)} give "
        f"{matches.verdict(at, scores.result[at])}."
    )


def scores_in(table: Table, names: tuple[Hashable, Hashable], higher_wins: bool) -> Scores:
    first, second = (table.numbers(name, "score") for name in names)
    margin = first - second if higher_wins else second - first
    known = np.isfinite(margin)
    result = np.where(known, np.sign(margin), UNKNOWN).astype(np.int8)
    return Scores(names, result, are_halves(first[:1000]) and are_halves(second[:1000]))


def are_halves(values: np.ndarray) -> bool:
    doubled = 2 * values[np.isfinite(values)]
    return bool((doubled == np.rint(doubled)).all())


def named_scores(matches: Matches, higher_wins: bool, asking: bool) -> Scores | None:
    """The scores that the names propose. Where that is not clear: an error if asking, or None."""
    table, found = matches.table, []
    for named in score_names(table.names, matches.sides):
        scores = scores_in(table, named.twins.columns, higher_wins)
        are_numbers = (scores.result != UNKNOWN).any() or any(
            np.isfinite(table.numbers(name, "score")).any() for name in scores.names
        )
        if are_numbers and is_placed(matches, named, "score", asking):
            standings = named.may_be_standings and not matches.sides.is_of(GROUNDS)
            found.append(scores._replace(are_sure=scores.are_sure and not standings))
    if all((scores.result == found[0].result).all() for scores in found):
        return found[0] if found else None
    if not asking:
        return None
    raise ambiguity(
        "Several pairs of columns could hold the scores, and they disagree.",
        *(CandidateReading(scores.options) for scores in found),
    )


def is_placed(matches: Matches, named: ScoreNames, option: str, asking: bool) -> bool:
    """Whether it is clear which of two columns belongs to which side."""
    sides, names = matches.sides, list(named.twins.columns)
    unclear = named.by_position and sides.are_turned_in(matches.table)
    if unclear and asking:
        raise ambiguity(
            f"Column {str(names[0])!r} could belong to either side.",
            CandidateReading({option: names}, f"it belongs to {str(sides.a)!r}"),
            CandidateReading({option: names[::-1]}, f"to {str(sides.b)!r}"),
        )
    return not unclear


def from_scores(matches: Matches, scores: Scores) -> MatchResults:
    table, result = matches.table, scores.result
    if (unknown := result == UNKNOWN).any():
        marked = [OutcomeColumn(matches, name) for name in scores.names]
        for column in marked:
            blank = is_blank(table.frame[column.name].astype("str"))
            meaning = np.where(blank, column.marked.get("", EMPTY), column.draws())
            said = np.isin(column.words, list(column.marked))[column.cells.codes] | blank
            result = np.where(unknown & said & (meaning != EMPTY), meaning, result)
        if (unknown := result == UNKNOWN).any():
            at = int(unknown.argmax())
            name = next(n for n in scores.names if not np.isfinite(table.numbers(n, "score")[at]))
            cell = table.frame[name].iloc[at]
            raise DataError(
                f"Row {table.row[at]} has no number in column {str(name)!r}"
                f"{others(unknown.sum())}. Fill in the score, or leave out matches that were not "
                "played with " + Option(marks={"" if pd.isna(cell) else str(cell): "absent"}) + "."
            )
    return MatchResults(result.astype(np.int8, copy=False), scores.names)
