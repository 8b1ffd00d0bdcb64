"""`read`: from a file, as it was saved, to `Rankings`."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bayesrank.data.assembly import Fields
from bayesrank.data.files.decoding import ASSUMED, decode
from bayesrank.data.files.grid import Grid
from bayesrank.data.files.header import choose_header, likely_header, refuse_short_rows, table_below
from bayesrank.data.files.matrices import COUNT_NAMES
from bayesrank.data.files.preflib import read_preflib
from bayesrank.data.files.recognition import LAYOUTS, Options, Plan, named_layout, plan
from bayesrank.data.files.sources import (
    format_of,
    grids_of,
    only_table,
    read_bytes,
    read_parquet,
    selected,
)
from bayesrank.data.labels import encode, without_padding
from bayesrank.data.layouts.long import read_long
from bayesrank.data.layouts.orderings import read_choices
from bayesrank.data.layouts.pairs import read_pairs
from bayesrank.data.layouts.wide import read_ranks, read_sheet
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import Table, as_in_file, check_option, name_key
from bayesrank.errors import DataError, listing, warn

_READERS: dict[str, Callable[..., Fields]] = {
    "long": read_long,
    "pairs": read_pairs,
    "ranks": read_ranks,
    "sheet": read_sheet,
    "orderings": read_choices,
}


def read(
    path: str | Path,
    layout: str | None = None,
    header: int | None = None,
    where: Mapping[str, Any] | None = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Rankings:
    """Read rankings from a CSV, TSV, xlsx, Parquet or PrefLib file.

    The layout, the header and usual column names are recognised, and ``data.summary()`` says how
    the file was read. Where a file is ambiguous, the error names the option that settles it.

    Parameters
    ----------
    path : str or Path
    layout : {"long", "pairs", "ranks", "sheet", "orderings"}, optional
        A row per entry; a row per match; a row per contest and a column per item; a row per item
        and a column per contest; or a row per contest, whose cells name the choices in order.
    header : int or False, optional
        The row that holds the names, counted from 1 as in a spreadsheet; False if there is none.
    where : dict, optional
        Keep the rows in which a column holds a value, or one of a list of values.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    encoding, separator, decimal : str, optional
        As in ``"cp1250"``, ``";"`` and ``","``.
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
    raw = read_bytes(path)
    kind = format_of(path, raw)
    if kind == "preflib":
        given = options | ({"where": where} if where else {})
        fields = _call(read_preflib, "a PrefLib file", decode(raw, encoding), given)
    elif kind == "parquet":
        fields = _follow(plan(selected(read_parquet(raw), where), layout, options))
    else:
        grids = grids_of(raw, kind, sheet, encoding, separator)
        del raw  # a large file's bytes are not needed again
        planner = partial(_plan_grid, layout, header, where, decimal, options)
        fields = _read_grid(only_table(grids, planner), planner, header, options)
    return Rankings(**fields | {"reading": fields["reading"] + _warn_of_encoding(fields)})


def read_frame(
    path: str | Path,
    header: int | None = None,
    where: Mapping[str, Any] | None = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    labels: Collection[str] = (),
) -> pd.DataFrame:
    """Read a file of entries that have no results yet, indexed by the file's row numbers.

    Columns named in `labels` stay text and take that spelling; the others are typed as by `read`.
    """
    raw = read_bytes(path)
    kind = format_of(path, raw)
    if kind == "parquet":
        table = read_parquet(raw)
    else:
        grid = only_table(grids_of(raw, kind, sheet, encoding, separator), _first_row_of_table)
        table = _entries_table(grid, header, decimal, labels)
    table = selected(table, where)
    table.check_distinct(table.names)
    renamed = {as_in_file(table.names, name): name for name in labels}
    columns = {
        renamed.get(name, name): _as_labels(table, column)
        if name in renamed
        else table.typed(column)
        for name, column in table.frame.items()
    }
    return pd.DataFrame(columns).set_axis(table.row)


def _first_row_of_table(grid: Grid) -> int:
    return likely_header(grid, lambda _: False)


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


def _plan_grid(
    layout: str | None,
    header: int | None,
    where: Mapping[str, Any] | None,
    decimal: str | None,
    options: Options,
    grid: Grid,
) -> Plan:
    row = choose_header(grid, header, partial(_is_recognised, options))
    table, short = table_below(grid, row, decimal)
    if not len(table):
        raise DataError(f"There are no rows below the header in row {row}. Check the export.")
    planned = plan(selected(table, where), layout, options)
    if planned.layout != "orderings":  # a short list of choices simply ends early
        refuse_short_rows(short)
    return planned


def _is_recognised(options: Options, names: list[str]) -> bool:
    return named_layout(names, options) is not None


def _read_grid(
    grid: Grid, planner: Callable[[Grid], Plan], header: int | None, options: Options
) -> Fields:
    """Read a grid; if that fails with a header other than the likely one, say so too."""
    try:
        return _follow(planner(grid))
    except DataError as error:
        if not header or "pass header=" in str(error):
            raise
        likely = likely_header(grid, partial(_is_recognised, options))
        if likely == choose_header(grid, header, partial(_is_recognised, options)):
            raise
        raise type(error)(
            f"{error} The names seem to be in row {likely}, and header= counts from 1: try "
            f"header={likely}."
        ) from None


def _follow(planned: Plan) -> Fields:
    table, layout, options = planned
    fields = _call(_READERS[layout], f"the {layout} layout", table, options)
    if "weight" not in options and layout != "sheet":
        fields["reading"] += _note_unused_counts(fields["covariates"])
    return fields


def _call(reader: Callable[..., Fields], what: str, source: object, options: Options) -> Fields:
    valid = list(inspect.signature(reader).parameters)[1:]
    if unknown := [name for name in options if name not in valid]:
        raise DataError(
            f"Option {listing(unknown)} does not apply to {what}, which takes "
            f"{listing(valid, len(valid))}. Leave it out, or pass another layout=."
        )
    return reader(source, **options)


def _note_unused_counts(covariates: pd.DataFrame) -> tuple[str, ...]:
    return tuple(
        f"Column {name!r} is a covariate. If it counts identical contests, pass weight={name!r}."
        for name in covariates
        if name_key(name) in COUNT_NAMES
    )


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
        'If they look wrong, name its encoding, as in encoding="cp1250".'
    )
    warn(sentence)
    return (sentence,)
