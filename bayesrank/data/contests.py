"""What belongs to a whole contest: its label, referee and weight."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesrank.data.labels import Labels, others, read_labels
from bayesrank.data.table import Table, as_in_file
from bayesrank.errors import DataError, Option


@dataclass(frozen=True, eq=False)
class ContestAttributes:
    """One value per contest, before any is left out."""

    names: pd.Index
    referee: Labels | None = None
    weight: np.ndarray | None = None
    as_listed: np.ndarray | None = None


def referee_column(table: Table, referee: Hashable | None) -> Hashable | None:
    """The column of referees: the one asked for, or else one named `referee`."""
    return "referee" if referee is None and "referee" in table.names else referee


def contest_parts(table: Table, contest: Hashable | Sequence[Hashable]) -> list[Hashable]:
    """The columns that `contest` names: one, a list, or several joined as in "season:round"."""
    if isinstance(contest, Hashable) and contest in table.names:
        return [contest]
    parts = contest if isinstance(contest, list | tuple) else str(contest).split(":")
    return [as_in_file(table.names, part) for part in parts]


def read_contests(table: Table, parts: Sequence[Hashable]) -> Labels:
    """Each row's contest. The labels of several columns are joined, as in "2024:3"."""
    columns = [read_labels(table, name, "contest") for name in parts]
    if len(columns) == 1:
        return columns[0]
    codes = columns[0].codes
    for column in columns[1:]:
        codes = pd.factorize(codes.astype(np.int64) * len(column.names) + column.codes)[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    # Escaping keeps ("a:b", "c") apart from ("a", "b:c").
    names, *rest = (c.names.astype("str").str.replace(":", "\\:")[c.codes[first]] for c in columns)
    for part in rest:
        names = names + ":" + part
    return Labels(codes.astype(np.int32), names)


def contests_by_row(
    table: Table, referee: Hashable | None, weight: Hashable | None, names: pd.Index | None = None
) -> ContestAttributes:
    """Contests for a layout with a row each; without names, they go by row number."""
    names = table.index if names is None else names
    if names is None:
        names = pd.Index(table.row)
        names = names if names.is_unique else pd.RangeIndex(len(table))
    return ContestAttributes(
        names,
        None if referee is None else read_labels(table, referee, "referee"),
        None if weight is None else _read_weights(table, weight),
    )


def contests_by_label(
    table: Table, contest: Labels, name: str, referee: Hashable | None, weight: Hashable | None
) -> ContestAttributes:
    """Contests for the long layout, in which all of a contest's rows must agree."""
    judges = weights = None
    if referee is not None:
        by_row = read_labels(table, referee, "referee")
        remedy = (
            "A contest is one referee's ranking: to split contests by referee, pass "
            + Option(contest=f"{name}:{referee}")
            + ". If the column is not who ranked, rename it."
        )
        judges = Labels(_one_each(table, contest, by_row.codes, referee, remedy), by_row.names)
    if weight is not None:
        unweighted = "; for a covariate, leave out " + Option("weight") + "."
        remedy = "A weight counts identical contests" + unweighted
        weights = _one_each(table, contest, _read_weights(table, weight), weight, remedy)
    return ContestAttributes(contest.names, judges, weights)


def _one_each(
    table: Table, contest: Labels, values: np.ndarray, name: Hashable, remedy: str
) -> np.ndarray:
    each = np.empty(len(contest.names), values.dtype)
    each[contest.codes] = values
    differs = each[contest.codes] != values
    if differs.any():
        one = int(differs.argmax())
        other = np.argmax((contest.codes == contest.codes[one]) & (values != values[one]))
        raise DataError(
            f"Column {str(name)!r} varies inside contest {contest.name_at(one)}: see rows "
            f"{table.row[one]} and {table.row[other]}. " + remedy
        )
    return each


def _read_weights(table: Table, name: Hashable) -> np.ndarray:
    weights = table.numbers(name, "weight")
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        first = int(bad.argmax())
        cell = table.frame[name].iloc[first]
        raise DataError(
            f"Row {table.row[first]} has {'nothing' if pd.isna(cell) else repr(str(cell))} in "
            f"column {str(name)!r}{others(bad.sum())}. A weight counts identical contests, so it "
            "must be a number, zero or more."
        )
    return weights.copy()
