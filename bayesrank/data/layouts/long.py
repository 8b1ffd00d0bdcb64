"""The long layout: a row per entry."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesrank.data.assembly import ABSENT, Columns, Entries, Fields, assemble, name_of
from bayesrank.data.contests import (
    contest_parts,
    contests_by_label,
    read_contests,
    referee_column,
)
from bayesrank.data.labels import Labels, read_labels
from bayesrank.data.marks import UNRANKED, Marks, read_results
from bayesrank.data.sentinels import check_sentinels
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option


def read_long(
    table: Table,
    contest: Hashable | Sequence[Hashable] = "contest",
    item: Hashable = "item",
    rank: Hashable = "rank",
    referee: Hashable | None = None,
    weight: Hashable | None = None,
    side: Hashable | None = None,
    unranked: str = "behind",
    marks: Marks = None,
    score: Hashable | None = None,
) -> Fields:
    """Read a row per entry; see `Rankings.from_long`."""
    if score is not None and rank not in ("rank", None):
        raise DataError(
            "Both " + Option("rank") + " and " + Option("score")
            + " were given. Pass only the one that sets the order."
        )  # fmt: skip
    parts, referee = contest_and_referee(table, contest, referee)
    result, option = (rank, "rank") if score is None else (score, "score")
    subject = Option("contest") + ", " + Option("item") + " and " + Option(option)
    if not isinstance(item, Hashable) or not isinstance(result, Hashable):
        raise DataError(subject + " each take the name of one column.")
    if item == result or item in parts or result in parts:
        raise DataError(subject + " must name different columns.")
    cells = table.column(result, option)
    ranks, absent = read_results(table, cells, marks, [result], higher_first=score is not None)
    if absent.any():
        table, ranks = table.without(absent, ABSENT), ranks[~absent]
    if (empty := np.isnan(ranks)).any():
        ranks = np.where(empty, UNRANKED, ranks)
    side = None if side is False else side
    entries, contests = long_entries(table, parts, item, side)
    entries = replace(entries, rank=ranks)
    if score is None:
        table = check_sentinels(table, entries, marks, is_wide=False)
    return assemble_long(
        table, entries, contests, parts, item, [result], referee, weight, side, unranked
    )


def contest_and_referee(
    table: Table, contest: Hashable | Sequence[Hashable], referee: Hashable | None
) -> tuple[list[Hashable], Hashable | None]:
    """The columns of the contest and of the referee, who is the contest if there is no other."""
    referee = referee_column(table, referee)
    if contest == "contest" and contest not in table.names and referee is not None:
        contest = referee
    return contest_parts(table, contest), referee


def long_entries(
    table: Table, parts: list[Hashable], item: Hashable, side: Hashable | None = None
) -> tuple[Entries, pd.Index]:
    """An entry for each row, as yet without ranks; and the contests' labels."""
    contests = read_contests(table, parts)
    entries = Entries(
        contest=contests.codes,
        item=read_labels(table, item, "item"),
        rank=np.empty(0),
        source=np.arange(len(table), dtype=np.int32),
        side=None if side is None else read_labels(table, side, "side"),
    )
    return entries, contests.names


def assemble_long(
    table: Table,
    entries: Entries,
    contests: pd.Index,
    parts: list[Hashable],
    item: Hashable,
    results: list[Hashable],
    referee: Hashable | None,
    weight: Hashable | None,
    side: Hashable | None = None,
    unranked: str = "behind",
) -> Fields:
    """Finish reading a row per entry. Columns that are joined into a contest stay covariates."""
    name = ":".join(map(str, parts))
    return assemble(
        table,
        entries,
        contests_by_label(table, Labels(entries.contest, contests), name, referee, weight),
        Columns(name, str(item), name_of(side), name_of(referee)),
        used={*(parts if len(parts) == 1 else ()), item, *results, referee, weight, side},
        unranked=unranked,
    )
