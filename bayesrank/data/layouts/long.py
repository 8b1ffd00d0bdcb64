"""The long layout: a row per entry."""

from collections.abc import Hashable

import numpy as np

from bayesrank.data.assembly import ABSENT, Columns, Entries, Fields, assemble, name_of
from bayesrank.data.contests import contests_by_label, referee_column
from bayesrank.data.labels import read_labels
from bayesrank.data.marks import UNRANKED, Marks, read_results
from bayesrank.data.sentinels import check_sentinels
from bayesrank.data.table import Table
from bayesrank.errors import DataError


def read_long(
    table: Table,
    contest: Hashable = "contest",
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
        raise DataError("Both rank= and score= were given. Pass only the one that sets the order.")
    referee = referee_column(table, referee)
    if contest == "contest" and contest not in table.names and referee is not None:
        contest = referee
    result, option = (rank, "rank") if score is None else (score, "score")
    if not all(isinstance(name, Hashable) for name in (contest, item, result)):
        raise DataError(f"contest=, item= and {option}= each take the name of one column.")
    if len({contest, item, result}) < 3:
        raise DataError(f"contest=, item= and {option}= must name three different columns.")
    cells = table.column(result, option)
    ranks, absent = read_results(table, cells, marks, [result], higher_first=score is not None)
    if absent.any():
        table, ranks = table.without(absent, ABSENT), ranks[~absent]
    if (empty := np.isnan(ranks)).any():
        ranks = np.where(empty, UNRANKED, ranks)
    contests = read_labels(table, contest, "contest")
    entries = Entries(
        contest=contests.codes,
        item=read_labels(table, item, "item"),
        rank=ranks,
        source=np.arange(len(table), dtype=np.int32),
        side=None if side is None else read_labels(table, side, "side"),
    )
    if score is None:
        table = check_sentinels(table, entries, marks, is_wide=False)
    return assemble(
        table,
        entries,
        contests_by_label(table, contests, referee, weight),
        Columns(str(contest), str(item), name_of(side), name_of(referee)),
        used={contest, item, result, referee, weight, side},
        unranked=unranked,
    )
