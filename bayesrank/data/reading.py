"""`read`: from files, as they were saved, to `Rankings`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bayesrank.data.assembly import Fields, NoContestError, no_contest
from bayesrank.data.combining import combined
from bayesrank.data.dates import with_iso_dates
from bayesrank.data.files.decoding import ASSUMED, decode
from bayesrank.data.files.grid import Grid
from bayesrank.data.files.header import choose_header, likely_header, refuse_short_rows, table_below
from bayesrank.data.files.implied import with_file_as_contest, with_labels_on_every_row
from bayesrank.data.files.interpreting import CellOptions, call
from bayesrank.data.files.opening import File, Source, open_files
from bayesrank.data.files.preflib import read_preflib
from bayesrank.data.files.recognition import LAYOUTS
from bayesrank.data.files.sources import Cells, cells_of, is_preflib
from bayesrank.data.files.spreadsheet import UNCALCULATED
from bayesrank.data.labels import encode, without_padding
from bayesrank.data.rankings import Rankings
from bayesrank.data.selection import Selection, Where
from bayesrank.data.table import UNUSED_ITEMS, Table, as_in_file, check_option
from bayesrank.errors import DataError, Option, listing, message_of, warn


def read(
    path: Source | Iterable[Source],
    layout: str | None = None,
    header: int | None = None,
    where: Where = None,
    *,
    sheet: str | int | None = None,
    member: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: str = "error",
    repeats: str = "error",
    **options: Any,
) -> Rankings:
    """Read rankings from CSV, TSV, xlsx, JSON, JSON Lines, Parquet or PrefLib files.

    The layout, the header and usual column names are recognised, and ``data.summary()`` says how
    the file was read. Where a file is ambiguous, the error names the option that settles it.

    Parameters
    ----------
    path : str, Path, open file, or a list of them
        ``"-"`` is standard input. A file may be packed with gzip or zip. Several files are read
        as one: they share items and referees, and never a contest.
    layout : {"long", "pairs", "ranks", "sheet", "orderings"}, optional
        A row per entry; a row per match; a row per contest and a column per item; a row per item
        and a column per contest; or a row per contest, whose cells name the choices in order.
    header : int or False, optional
        The row that holds the names, counted from 1 as in a spreadsheet; False if there is none.
    where : str, list of str or dict, optional
        The rows to keep, as in ``["show=final", "date>=2023-06"]`` or ``{"season": [2023, 2024]}``.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1; or a list in a JSON file, by its key.
    member : str, optional
        The files to read from a zip archive, as in ``"2024.csv"`` or ``"*.csv"``.
    encoding, separator, decimal : str, optional
        As in ``"cp1250"``, ``";"`` and ``","``.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year in dates such as 01/02/24.
    missing : {"error", "drop"}
        With "drop", a model leaves out and counts the contests in which a column that it uses is
        empty.
    repeats : {"error", "best"}
        With "best", an item that is in a contest twice keeps its better result.
    **options
        Those of `Rankings.from_long`, `Rankings.from_pairs` and `Rankings.from_ranks`. A sheet
        takes ``item=`` for its column of names and ``contests=`` to pick its columns. In the long
        layout, ``contest="season:round"`` joins columns.

    Examples
    --------
    >>> data = read("results.csv", contest="race", item="driver", rank="place")  # doctest: +SKIP
    """
    options = {name: value for name, value in options.items() if value is not None}
    if layout is not None:
        check_option("layout", layout, LAYOUTS)
    check_option("missing", missing, ["error", "drop"])
    check_option("repeats", repeats, ["error", "best"])
    files, selection = open_files(path, member), Selection(where, dates)
    is_alone = len(files) == 1

    def prepare(name: str, table: Table) -> Table:
        if not is_alone:
            table = with_file_as_contest(table, options, name)
        if tested := selection.columns(table):
            table = with_labels_on_every_row(table, options, tested)
        table = selection.apply(with_iso_dates(table, dates))
        if is_alone:
            selection.check()
        if not len(table):
            raise no_contest(table.left_out)
        return replace(table, repeats=repeats, as_read=table if table.is_text else None)

    def read_next(name: str) -> Rankings:
        if is_preflib(files[0]):
            given = options | ({"where": where} if where else {})
            given |= {"repeats": repeats} if repeats != "error" else {}
            fields = call(read_preflib, "a PrefLib file", decode(files.pop(0).raw, encoding), given)
        else:  # taking the file off the list frees its bytes
            meaning = CellOptions(layout, header, decimal, options, partial(prepare, name))
            cells = cells_of(files.pop(0), meaning.plan, sheet, encoding, separator)
            with _blaming_formulas(cells):
                fields = meaning.read(cells)
            if selection.last is not None:
                fields["left_out"] |= selection.last.left_out(fields["columns"], options)
        fields["reading"] += _warn_of_encoding(fields)
        return Rankings(**fields, missing=missing, sources=(Path(name).name,))

    if is_alone:
        return read_next(files[0].name)
    return _read_several(_short_names(files), read_next, selection, options)


def _short_names(files: list[File]) -> list[str]:
    """With only the folders that tell them apart, since fits and reports are passed on."""
    paths = [Path(file.name).parts for file in files]
    for depth in range(1, max(map(len, paths)) + 1):
        names = [Path(*parts[-depth:]).as_posix() for parts in paths]
        if len(set(names)) == len(names):
            return names
    return [f"{parts[-1]} {number}" for number, parts in enumerate(paths, 1)]


def _read_several(
    names: list[str],
    read_next: Callable[[str], Rankings],
    selection: Selection,
    options: dict[str, Any],
) -> Rankings:
    parts, left_out, notes, emptied = {}, Counter[str](), [], []
    for name in names:
        try:
            with _naming(name):
                parts[name] = read_next(name)
        except NoContestError as error:
            left_out.update(error.left_out)
            emptied.append(selection.last)
            notes.append(f"{name!r}: No contest is left of this file.")
    selection.check()
    if not parts:
        raise no_contest(dict(left_out))
    data = combined(parts, "file")
    left_out.update(data.left_out)
    for selected in filter(None, emptied):
        left_out.update(selected.left_out(data.columns, options))
    if n_unused := left_out.pop(UNUSED_ITEMS, 0):  # another file may hold them
        left_out[UNUSED_ITEMS + " of their own file"] = n_unused
    shared = "Items and referees" if data.has_referees else "Items"
    sentence = (
        f"The files {listing(names)} were read as one. {shared} are matched by name, and "
        f"contests are kept apart. The covariate {data.covariates.columns[-1]!r} holds each "
        "entry's file."
    )
    return replace(data, left_out=dict(left_out), reading=(sentence, *data.reading, *notes))


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        error.args = (f"In {file!r}: " + message_of(error),)
        raise


@contextmanager
def _blaming_formulas(cells: Cells) -> Iterator[None]:
    """A column of formulas that were never calculated looks like no column of results."""
    try:
        yield
    except DataError as error:
        for sentence in (sentence for sentence in cells.reading if UNCALCULATED in sentence):
            error.args = (message_of(error) + " " + sentence,)
        raise


def read_frame(
    path: Source,
    header: int | None = None,
    where: Where = None,
    *,
    sheet: str | int | None = None,
    member: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    labels: Collection[str] = (),
) -> pd.DataFrame:
    """Read a file of entries that have no results yet, indexed by the file's row numbers.

    Columns named in `labels` stay text and take that spelling; the others are typed as by `read`.
    """
    file, *more = open_files(path, member)
    if more:
        raise DataError(f"Coming entries are read from one file, not from {len(more) + 1}.")
    cells = cells_of(file, _find_table, sheet, encoding, separator)
    table = cells if isinstance(cells, Table) else _entries_table(cells, header, decimal, labels)
    selection = Selection(where, dates)
    table = selection.apply(with_iso_dates(table, dates))
    selection.check()
    table.check_distinct(table.names)
    renamed = {as_in_file(table.names, name): name for name in labels}
    columns = {
        renamed.get(name, name): _as_labels(table, column)
        if name in renamed
        else table.typed(column)
        for name, column in table.frame.items()
    }
    return pd.DataFrame(columns).set_axis(table.row)


def _find_table(cells: Cells) -> None:
    if isinstance(cells, Grid):
        likely_header(cells, lambda _: False)
    elif not cells.names or (len(cells) == 1 and cells.row[0] == 1):  # a wrapper round a list
        raise DataError("There is no table.")


def _entries_table(
    grid: Grid, header: int | None, decimal: str | None, labels: Collection[str]
) -> Table:
    if grid.cells.shape[1] == 1:  # a plain list of items is a line-up
        row = int(grid.cells[0].notna().argmax()) + 1 if header is None else int(header)
    else:
        row = choose_header(grid, header, lambda names: bool(set(names) & set(labels)))
    table, short = table_below(grid, row, decimal)
    refuse_short_rows(short)
    return table


def _as_labels(table: Table, column: pd.Series) -> pd.Series:
    if not table.is_text:
        return column
    codes, names = without_padding(encode(column))
    return pd.Series(names.array.take(codes, allow_fill=True))


def _warn_of_encoding(fields: Fields) -> tuple[str, ...]:
    """Show the names whose spelling rests on an assumed encoding."""
    if not any(ASSUMED in sentence for sentence in fields["reading"]):
        return ()
    names = fields["items"].astype("str").append(fields["referees"].astype("str"))
    if not len(accented := names[~names.str.isascii()]):
        return ()
    sentence = (
        f"The file is not Unicode, and as Windows-1252 it has names like "
        f"{listing(accented, 3)}. "
        "If they look wrong, name its encoding, as in " + Option(encoding="cp1250") + "."
    )
    warn(sentence)
    return (sentence,)
