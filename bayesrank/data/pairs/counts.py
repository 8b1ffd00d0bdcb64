"""Results from columns that count each side's wins."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import others
from bayesrank.data.pairs.columns import (
    count_names,
    draw_names,
)
from bayesrank.data.pairs.match_results import MatchResults, no_result
from bayesrank.data.pairs.outcomes import (
    B,
    Matches,
    OutcomeColumn,
)
from bayesrank.data.pairs.scores import (
    Scores,
    are_halves,
    is_placed,
)
from bayesrank.data.table import Table
from bayesrank.errors import DataError


def _count_column(table: Table, name: Hashable) -> np.ndarray:
    column = table.column(name, "wins")
    if table.is_text and str(column.iloc[0]).strip().lower() in ("true", "false"):
        column = table.typed(column)
    is_flag = pd.api.types.is_bool_dtype(column)
    return column.to_numpy(np.float64, na_value=np.nan) if is_flag else table.numbers(name, "wins")


def named_counts(matches: Matches) -> list[Hashable]:
    """The columns that count wins and any draws; chances and odds of a win are no counts."""
    table = matches.table
    for named in count_names(table.names, matches.sides) if len(table) else ():
        values = np.concatenate([_count_column(table, name) for name in named.twins.columns])
        if np.isfinite(values).any() and are_halves(values):
            return [*named.twins.columns, *draw_names(table.names)[:1]]
    return []


def from_counts(table: Table, names: list[Hashable]) -> MatchResults:
    counts = np.zeros((len(table), 3))
    for k, name in enumerate(names):
        counts[:, k] = _count_column(table, name)
        if (bad := ~(np.isfinite(counts[:, k]) & (counts[:, k] >= 0))).any():
            raise DataError(
                f"Row {table.row[bad.argmax()]} has no count in column {str(name)!r}"
                f"{others(bad.sum())}. Give a number, zero or more, on every row."
            )
    return MatchResults(counts, tuple(names))


def from_share_won(matches: Matches, wins: Hashable, total: Hashable) -> MatchResults:
    """One side's wins out of so many matches; the other side won those that were not drawn."""
    table = matches.table
    names = [wins, total, *draw_names(table.names)[:1]]
    counts, subject = from_counts(table, names).values, OutcomeColumn(matches, wins).subject
    is_flag = counts[:, 0].max() <= 1 < counts[:, 1].max()
    counts[:, 1] -= counts[:, 0] + counts[:, 2]
    if is_flag or (counts < 0).any() or (not subject and matches.sides.are_turned_in(table)):
        raise no_result(matches, [wins] if is_flag else [])
    return MatchResults(
        counts[:, [1, 0, 2]] if subject == B else counts, tuple(names), {"wins": names}
    )


def from_counts_or_scores(
    matches: Matches, names: list[Hashable], scores: Scores | None
) -> MatchResults:
    table = matches.table
    for named in count_names(table.names, matches.sides):
        is_placed(matches, named, "wins", asking=True)
    results = from_counts(table, names)._replace(found={"wins": names})
    counts = results.values
    are_flags = np.isin(counts, (0, 1)).all() and counts.sum(axis=1).max() == 1
    if scores is not None:
        if are_flags and (counts[:, 0] - counts[:, 1] == scores.result).all():
            used = (*names, *scores.names)
            return MatchResults(scores.result, used, scores.options)
        raise ambiguity(
            "The table has both scores and counts of wins.",
            CandidateReading(scores.options, "each row is one match"),
            CandidateReading({"wins": names}, "each row counts a pair's wins"),
        )
    if are_flags and len(names) == 2 and (neither := counts.sum(axis=1) == 0).any():
        raise ambiguity(
            f"Neither side has a win in row {table.row[neither.argmax()]}{others(neither.sum())}.",
            CandidateReading({"score": names}, "that is a draw"),
            CandidateReading({"wins": names}, "the two never met"),
        )
    return results
