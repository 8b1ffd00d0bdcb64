"""Layouts whose cells are ranks: a row per contest (`ranks`) or a row per item (`sheet`)."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesrank.data.assembly import ABSENT, Columns, Entries, Fields, assemble, name_of
from bayesrank.data.contests import ContestAttributes, contests_by_row, referee_column
from bayesrank.data.labels import Labels, is_new, read_labels
from bayesrank.data.layouts.item_columns import item_columns
from bayesrank.data.layouts.likeness import refuse_ratings
from bayesrank.data.layouts.picking import Pick, pick_columns
from bayesrank.data.layouts.totals import refuse_totals
from bayesrank.data.limits import check_filled_entries
from bayesrank.data.marks import UNRANKED, Marks, read_results
from bayesrank.data.questions import without_question
from bayesrank.data.sample import Sample
from bayesrank.data.sentinels import check_sentinels
from bayesrank.data.table import Table, check_option
from bayesrank.data.usual_names import kind_of
from bayesrank.errors import DataError, Option, listing

OMITTED = ("absent", "behind")


def read_ranks(
    table: Table,
    items: Pick | None = None,
    referee: Hashable | None = None,
    omitted: str = "absent",
    weight: Hashable | None = None,
    contest: Hashable | None = None,
    unranked: str = "behind",
    marks: Marks = None,
    better: str | None = None,
) -> Fields:
    """Read a row per contest and a column per item; see `Rankings.from_ranks`."""
    if not table.is_text:  # a file's rows are checked before its layout is known
        refuse_totals(table)
    referee = referee_column(table, referee)
    contest = "contest" if contest is None and "contest" in table.names else contest
    used = {referee, weight, contest}
    if items is None:
        table, items = _likely_items(table, used, marks, better)
        table, cells = _split_at(table, items, "items", used, 2)
    else:
        table, cells = split_columns(table, items, "items", used)
    if better is None and all(kind.kind == "m" for kind in cells.dtypes):
        better = "lower"
    table, ranks = _read_cells(table, cells, omitted, marks, better)
    row, column = _filled(ranks)
    names = pd.Index(without_question(cells.columns), tupleize_cols=False)
    entries = Entries(row, Labels(column, names), ranks[row, column], source=row, shown=column)
    if better is None:
        refuse_ratings(ranks, table.row, "row")
    if better != "higher":
        table = check_sentinels(table, entries, marks, is_wide=better is None)
    contests = contests_by_row(table, referee, weight, row_names(table, contest))
    contests = replace(contests, as_listed=_as_listed(entries, len(table)))
    columns = Columns(name_of(contest) or "contest", referee=name_of(referee))
    return assemble(table, entries, contests, columns, used, unranked)


def _likely_items(
    table: Table, used: set[Hashable], marks: Marks, better: str | None
) -> tuple[Table, list[int]]:
    """A frame's columns that have no other use, but for those whose cells show them to be extra."""
    free = [k for k, name in enumerate(table.names) if name not in used]
    if len(free) < 3 or not len(table):
        return table, free
    sample = Sample.spread(table, marks)
    has_results = sample.cells.is_result.any(axis=0) | ~sample.cells.is_filled.any(axis=0)
    numeric = [k for k in free if has_results[k]]
    are_ranks = better is None and not sample.cells.is_time.any()
    positions = item_columns(sample, numeric, are_ranks).settled()
    # In a few rows, a column of text may be an item with nothing but unknown marks.
    positions += [
        k for k in free if not (has_results[k] or len(table) > 2 or kind_of(table.names[k]))
    ]
    if len(positions) < 2:
        return table, free
    if extra := [table.names[k] for k in free if k not in positions]:
        table = table.noting(
            f"These columns hold no ranks, and are covariates: {listing(extra)}. If one says who "
            "ranked, pass it as " + Option("referee") + "; if it is an item, list it in "
            + Option("items") + "."
        )  # fmt: skip
    return table, sorted(positions)


def read_sheet(
    table: Table,
    item: Hashable | None = None,
    contests: Pick | None = None,
    omitted: str = "absent",
    unranked: str = "behind",
    marks: Marks = None,
    better: str | None = None,
) -> Fields:
    """Read a row per item and a column per contest. Other columns are covariates."""
    item = table.names[0] if item is None else item
    items = read_labels(table, item, "item")
    table, cells = split_columns(table, contests, "contests", {item}, least=1)
    table, ranks = _read_cells(table, cells, omitted, marks, better)
    column, row = _filled(ranks.T)
    entries = Entries(column, items.take(row), ranks[row, column], source=row)
    if better is None:
        refuse_ratings(ranks.T, cells.columns, "column")
    if better != "higher":
        table = check_sentinels(table, entries, marks, is_wide=better is None)
    columns = Columns(item=str(item))
    return assemble(table, entries, ContestAttributes(cells.columns), columns, {item}, unranked)


def row_names(table: Table, contest: Hashable | None) -> pd.Index | None:
    """The contests' labels, where a column holds one for each row."""
    if contest is None:
        return None
    labels = read_labels(table, contest, "contest")
    if len(labels.names) < len(table):
        at = int(pd.Index(labels.codes).duplicated().argmax())
        raise DataError(
            f"Row {table.row[at]} repeats contest {labels.name_at(at)}. In this layout each row "
            "is a contest: give it its own label, or pass the column as " + Option("referee") + "."
        )
    return labels.names


def split_columns(
    table: Table, pick: Pick | None, option: str, used: set[Hashable], least: int = 2
) -> tuple[Table, pd.DataFrame]:
    """Take the picked columns out of the table; by default, all that have no other use."""
    if pick is None:
        positions = [k for k, name in enumerate(table.names) if name not in used]
    else:
        positions = pick_columns(table, pick, option)
    return _split_at(table, positions, option, used, least)


def _split_at(
    table: Table, positions: list[int], option: str, used: set[Hashable], least: int
) -> tuple[Table, pd.DataFrame]:
    if len(positions) < least:
        raise DataError(f"Too few columns hold {option}. Pick them with " + Option(option) + ".")
    cells = table.frame.iloc[:, positions]
    replace(table, frame=cells).check_distinct(cells.columns)
    rest = table.frame.iloc[:, np.setdiff1d(np.arange(len(table.names)), positions)]
    repeated = rest.columns.duplicated(keep=False) & ~rest.columns.isin(list(used))
    if repeated.any():
        names = listing(rest.columns[repeated].unique(), 3)
        table = table.noting(f"Columns that share a name are not kept as covariates: {names}.")
    return replace(table, frame=rest.loc[:, ~repeated]), cells.rename_axis(columns=None)


def _read_cells(
    table: Table, cells: pd.DataFrame, omitted: str, marks: Marks, better: str | None
) -> tuple[Table, np.ndarray]:
    """A matrix of ranks, with NaN for an item that is not in a contest."""
    check_option("omitted", omitted, OMITTED)
    if better is not None:
        check_option("better", better, ["higher", "lower"])
        table = table.noting(f"A {better} number is better.")
    if omitted == "behind":
        check_filled_entries(*cells.shape)
    if all(kind.kind == "m" for kind in cells.dtypes):
        stacked = pd.concat([cells[name] for name in cells], ignore_index=True)
    elif all(pd.api.types.is_numeric_dtype(kind) for kind in set(cells.dtypes)):
        stacked = pd.Series(cells.to_numpy(np.float64, na_value=np.nan).ravel("F"))
    else:
        stacked = pd.concat([cells[name].astype("str") for name in cells], ignore_index=True)
    ranks, absent = read_results(table, stacked, marks, list(cells.columns), better == "higher")
    if omitted == "behind":
        ranks = np.where(np.isnan(ranks) & ~absent, UNRANKED, ranks)
    return table.counting(ABSENT, absent.sum()), ranks.reshape(cells.shape, order="F")


def _filled(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row, column = np.nonzero(~np.isnan(ranks))
    return row.astype(np.int32), column.astype(np.int32)


def _as_listed(entries: Entries, n_contests: int) -> np.ndarray:
    """Which rankings just follow the columns from left to right."""
    rank = entries.rank
    follows = is_new(entries.contest)
    follows[1:] |= (rank[1:] > rank[:-1]) | (rank[1:] == UNRANKED)
    return np.bincount(entries.contest[~follows], minlength=n_contests) == 0
