"""Orderings: the items of each contest, listed best first."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Columns, Entries, Fields, assemble, name_of
from bayesrank.data.contests import contests_by_row, referee_column
from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import Labels, encode, warn_of_lookalikes, without_padding
from bayesrank.data.layouts.joined_orders import as_text, separator_in, split_orders
from bayesrank.data.layouts.picking import Pick
from bayesrank.data.layouts.ties import split_typed_ties, tuples_are_ties
from bayesrank.data.layouts.wide import OMITTED, row_names, split_columns
from bayesrank.data.limits import check_filled_entries
from bayesrank.data.marks import UNRANKED
from bayesrank.data.table import Table, check_option
from bayesrank.errors import DataError, Option, listing

_NO_CHOICE = ("-", "--", "–", "—", "N/A", "n/a")  # NA and None can be names
_TIES = (set, frozenset, list, np.ndarray)


def read_lists(
    orderings: Iterable[Iterable[Any]],
    referees: Iterable[Hashable] | None,
    omitted: str,
    weights: Iterable[float] | None,
    repeats: str = "error",
) -> Fields:
    """Read Python lists; see `Rankings.from_orderings`."""
    if hasattr(orderings, "columns") or not np.iterable(orderings):
        # A frame would be read column by column.
        raise DataError(
            f"Expected a list of orderings, not {type(orderings).__name__}. For a frame with an "
            "ordering in each row, pass frame.to_numpy()."
        )
    orderings = list(orderings)
    given = {"referee": referees, "weight": weights}
    columns = {name: list(values) for name, values in given.items() if values is not None}
    for name, values in columns.items():
        if len(values) != len(orderings):
            raise DataError(
                f"There are {len(orderings):,} orderings and {len(values):,} {name}s. "
                "Give one for each."
            )
    table = Table.from_frame(pd.DataFrame(columns, index=pd.RangeIndex(len(orderings))), repeats)
    weight = None if weights is None else "weight"
    texts = pd.Series([o for o in orderings if isinstance(o, str)], dtype="str")
    are_joined = len(texts) == len(orderings) and separator_in(texts)
    entries = listed_items(table, texts.to_frame()) if are_joined else flatten(orderings)
    table, entries = split_typed_ties(table, entries)
    return assemble_orderings(table, entries, omitted, weight=weight)


def flatten(orderings: list[Any]) -> Entries:
    """An entry for each item of each ordering, where a set or an inner sequence is a tie."""
    names: list[Any] = []
    ranks: list[int] = []
    sizes = []
    for number, ordering in enumerate(orderings):
        if isinstance(ordering, str | set | frozenset | Mapping) or not np.iterable(ordering):
            raise DataError(
                f"Ordering {number} is {ordering!r}. Each must be a list of items, best first, "
                "as in [['a', 'b', 'c'], ['b', {'a', 'c'}]]."
            )
        before = len(names)
        for rank, choice in enumerate(ordering):
            tied = sorted(choice, key=str) if isinstance(choice, _TIES) else [choice]
            names += tied
            ranks += [rank] * len(tied)
        sizes.append(len(names) - before)
    contest = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    order = np.array(ranks, np.float64)
    if tuples_are_ties(names):
        ties = [sorted(name, key=str) if isinstance(name, tuple) else [name] for name in names]
        names = [name for tie in ties for name in tie]
        sizes = [len(tie) for tie in ties]
        contest, order = contest.repeat(sizes), order.repeat(sizes)
    item = encode(pd.Series(names, name="orderings"))
    if (missing := item.codes < 0).any():
        raise DataError(f"Ordering {contest[missing.argmax()]} holds a missing value. Remove it.")
    return Entries(contest, item, order, source=contest)


def read_choices(
    table: Table,
    items: Pick | None = None,
    referee: Hashable | None = None,
    omitted: str | None = None,
    weight: Hashable | None = None,
    contest: Hashable | None = None,
) -> Fields:
    """Read a row per contest, whose cells name the first choice, the second and so on."""
    used = {referee_column(table, referee), weight, contest}
    table, cells = split_columns(table, items, "items", used, least=1)
    n_places = cells.shape[1] if cells.shape[1] > 1 else 0
    table, entries = split_typed_ties(table, listed_items(table, cells), n_places)
    item, sizes = entries.item, np.bincount(entries.contest, minlength=len(table))
    short = (sizes > 0) & (sizes < len(item.names))
    if omitted is None and short.any():
        warn_of_lookalikes(item.names, "item")  # a misspelt item makes every list seem short
        raise what_is_omitted(
            f"Row {table.row[short.argmax()]} lists {sizes[short.argmax()]} of the "
            f"{len(item.names):,} items, which are {listing(item.names, 12)}."
        )
    return assemble_orderings(table, entries, omitted or "absent", referee, weight, contest)


def what_is_omitted(doubt: str) -> DataError:
    """The question that short lists raise."""
    return ambiguity(
        doubt,
        CandidateReading(
            {"omitted": "absent"}, "the others were not compared, as with assigned papers"
        ),
        CandidateReading(
            {"omitted": "behind"}, "they were passed over, as with a list of favourites"
        ),
    )


def listed_items(table: Table, cells: pd.DataFrame) -> Entries:
    """An entry for each item that a row names, in several cells or one; its rank is from 0."""
    if cells.shape[1] == 1:
        text = as_text(cells.iloc[:, 0])
        if (separator := separator_in(text)) is None:
            raise DataError(
                f"Column {str(cells.columns[0])!r} does not list several items in each cell, as in "
                "'a;b;c'. Pick all the columns that name them with " + Option("items") + "."
            )
        row, item, position = split_orders(text, separator)
        return Entries(row, without_padding(item), position.astype(float), source=row)
    stacked = pd.concat([cells[name] for name in cells], ignore_index=True)
    item = encode(stacked.mask(stacked.isin(_NO_CHOICE)) if table.is_text else stacked)
    item = without_padding(item) if table.is_text else item
    codes = item.codes.reshape(cells.shape, order="F")
    row, column = np.nonzero(codes >= 0)
    return Entries(row, Labels(codes[row, column], item.names), column.astype(float), source=row)


def assemble_orderings(
    table: Table,
    entries: Entries,
    omitted: str,
    referee: Hashable | None = None,
    weight: Hashable | None = None,
    contest: Hashable | None = None,
) -> Fields:
    """Finish reading orderings, of which the table has a row each."""
    check_option("omitted", omitted, OMITTED)
    if omitted == "behind":
        entries = _with_the_rest_behind(entries, len(table))
    referee = referee_column(table, referee)
    contests = contests_by_row(table, referee, weight, row_names(table, contest))
    columns = Columns(name_of(contest) or "contest", referee=name_of(referee))
    return assemble(table, entries, contests, columns, {referee, weight, contest})


def _with_the_rest_behind(entries: Entries, n_contests: int) -> Entries:
    codes, names = entries.item
    check_filled_entries(n_contests, len(names))
    omitted = np.ones((n_contests, len(names)), bool)
    omitted[entries.contest, codes] = False
    row, column = (positions.astype(np.int32) for positions in np.nonzero(omitted))
    contest = np.concatenate([entries.contest, row])
    return replace(
        entries,
        contest=contest,
        item=Labels(np.concatenate([codes, column]), names),
        rank=np.concatenate([entries.rank, np.full(len(row), UNRANKED)]),
        source=contest,
    )
