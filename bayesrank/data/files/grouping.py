"""Which rows of a long file make one contest."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from bayesrank.data.labels import read_labels
from bayesrank.data.marks import sampled_ranks
from bayesrank.data.table import Table, name_key
from bayesrank.errors import DataError

_DITTO = ('"', "''", "”", "〃", "ditto", "Ditto")
_OCCASIONS = (
    *("date", "day", "week", "year", "season", "event", "round", "tournament", "competition"),
    *("meeting", "venue", "course", "session", "show", "division", "category", "class"),
)
_SAMPLE_ROWS = 5_000


def filled_down(table: Table, name: Hashable) -> Table:
    """Where each label is written only once, as merged cells are saved, repeat it downwards."""
    if not table.is_text or table.names.count(name) != 1:
        return table
    column = table.frame[name]
    written = column.notna() & ~column.isin(_DITTO)
    if written.all():
        return table
    column = column.where(written)
    if written.iloc[0] and column[written].is_unique:
        column = column.ffill()
        table = table.noting(f"Each label in column {name!r} also holds for the rows below it.")
    frame = table.frame.copy(deep=False)
    frame[name] = column
    return replace(table, frame=frame)


def crossing(table: Table, names: list[Hashable]) -> Table:
    """Add a column whose labels join those of several, as a season and a round make a race."""
    columns = [read_labels(table, name, "contest") for name in names]
    # Escaping keeps ("a:b", "c") apart from ("a", "b:c").
    escaped = (c.names.astype("str").str.replace(":", "\\:")[c.codes] for c in columns)
    joined = next(escaped)
    for part in escaped:
        joined = joined + ":" + part
    return replace(table, frame=table.frame.assign(**{":".join(map(str, names)): joined}))


def refuse_reused_labels(table: Table, contest: Hashable, rank: Hashable | None) -> None:
    """Race 1 of Monday and race 1 of Tuesday must not become one contest."""
    sample = table.frame.head(_SAMPLE_ROWS).loc[:, ~table.frame.columns.duplicated()]
    for name in sample:
        if name == contest or name_key(name) not in _OCCASIONS:
            continue
        keys = [sample[contest], sample[name]]
        whole = sample.groupby(keys).size() > 1
        if len(whole) <= sample[contest].nunique():
            continue
        if rank in sample:
            ranks = pd.Series(sampled_ranks(sample[rank].astype("str"), None)[0])
            whole &= ranks.groupby(keys).min() <= 1
        if whole.mean() > 0.8:
            raise DataError(
                f"Labels in column {contest!r} seem to be used again for each {name!r}. Pass "
                f"contest='{name}:{contest}' if those are different contests, or "
                f"contest={contest!r} if they are one."
            )
