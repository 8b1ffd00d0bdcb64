"""What a long file leaves unwritten: labels given once per contest, or a contest per file."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from bayesrank.data.decision import Options
from bayesrank.data.files.grouping import filled_down
from bayesrank.data.labels import encode, is_new
from bayesrank.data.table import Table, as_in_file
from bayesrank.data.usual_names import usual_columns


def with_labels_on_every_row(table: Table, options: Options, tested: Iterable[Hashable]) -> Table:
    """Fill contests' labels downwards, so that none is lost with a row that is left out.

    So too a `tested` column, such as a date, that is written on just each contest's first row.
    """
    if not _is_long(table, options):
        return table
    groups = [*_columns(table, options, "contest"), *_columns(table, options, "referee")]
    for name in groups:
        table = filled_down(table, name)
    for name in tested if groups else ():
        if table.names.count(name) == 1:
            written = table.frame[name].notna().to_numpy()
            opens = is_new(encode(table.frame[groups[0]]).codes)
            if (written == opens).all() and not opens.all():
                table = _with_column(table, name, table.frame[name].ffill())
                table = table.noting(f"Each contest's {name!r} is the one on its first row.")
    return table


def with_file_as_contest(table: Table, options: Options, file: str) -> Table:
    """Add a column `file` if an option names it, or `contest` if the file is one order."""
    if "file" in (options.get("contest"), options.get("referee")):
        return table if "file" in table.names else _with_column(table, "file", file)
    is_grouped = any(o in options or _columns(table, options, o) for o in ("contest", "referee"))
    if is_grouped or not _is_long(table, options):
        return table
    ranks = _columns(table, options, "rank")
    # A second winner would be a sign of several contests, under a column of unusual name.
    if not ranks or (table.numbers(ranks[0], "rank") == 1).sum() > 1:
        return table
    return _with_column(table, "contest", file).noting("Each file is one contest.")


def _columns(table: Table, options: Options, option: str) -> list[Hashable]:
    if option not in options:
        return usual_columns(table.names, option)[:1]
    name = as_in_file(table.names, options[option])
    return [name] if name in table.names else []


def _is_long(table: Table, options: Options) -> bool:
    has_result = _columns(table, options, "rank") or _columns(table, options, "score")
    return bool(has_result and _columns(table, options, "item"))


def _with_column(table: Table, name: Hashable, values: object) -> Table:
    frame, places = table.frame.copy(deep=False), table.places
    if places is not None and name not in table.names:
        places = (*places, max(places) + 1)
    frame[name] = values
    return replace(table, frame=frame, places=places)
