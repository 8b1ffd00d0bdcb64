"""From a file's cells to the fields of a `Rankings`: find the header, plan, and follow the plan."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from bayesrank.data.assembly import Fields
from bayesrank.data.decision import Options
from bayesrank.data.files.grid import Grid
from bayesrank.data.files.header import choose_header, likely_header, refuse_short_rows, table_below
from bayesrank.data.files.recognition import Plan, named_layout, plan
from bayesrank.data.layouts.best_worst import read_best_worst
from bayesrank.data.layouts.long import read_long
from bayesrank.data.layouts.orderings import read_choices
from bayesrank.data.layouts.pairs import read_pairs
from bayesrank.data.layouts.wide import read_ranks, read_sheet
from bayesrank.data.layouts.wins import read_wins
from bayesrank.data.table import Table, name_key
from bayesrank.data.usual_names import COUNT_NAMES
from bayesrank.errors import DataError, Option, joined, message_of

_READERS: dict[str, Callable[..., Fields]] = {
    "long": read_long,
    "pairs": read_pairs,
    "ranks": read_ranks,
    "sheet": read_sheet,
    "orderings": read_choices,
    "best-worst": read_best_worst,
    "wins": read_wins,
}


@dataclass(frozen=True)
class CellOptions:
    """The options of `read` that say what a file's cells mean."""

    layout: str | None
    header: int | None
    decimal: str | None
    options: Options
    prepare: Callable[[Table], Table]
    """Applies `where` and the like, once the columns have names."""

    def plan(self, cells: Grid | Table) -> Plan:
        """Find the table in the cells, and its layout."""
        if isinstance(cells, Table):
            return plan(self.prepare(cells), self.layout, self.options, header=1)
        row = choose_header(cells, self.header, self._is_recognised)
        table, short = table_below(cells, row, self.decimal)
        if not len(table):
            raise DataError(f"There are no rows below the header in row {row}. Check the export.")
        planned = plan(self.prepare(table), self.layout, self.options, self.header)
        if planned.layout != "orderings":  # a short list of choices simply ends early
            refuse_short_rows(short)
        return planned

    def read(self, cells: Grid | Table) -> Fields:
        """Read the cells; if that fails with a header other than the likely one, say so too."""
        try:
            return follow(self.plan(cells))
        except DataError as error:
            if isinstance(cells, Table) or not self.header or _names_header(error):
                raise
            likely = likely_header(cells, self._is_recognised)
            if likely == choose_header(cells, self.header, self._is_recognised):
                raise
            raise type(error)(
                message_of(error)
                + f" The names seem to be in row {likely}, and rows count from 1: try "
                + Option(header=likely)
                + "."
            ) from None

    def _is_recognised(self, names: list[str]) -> bool:
        return named_layout(names, self.options) is not None


def _names_header(error: DataError) -> bool:
    return any("header" in remedy for remedy in error.remedies)


def follow(planned: Plan) -> Fields:
    """Read a table as planned."""
    table, layout, options = planned
    fields = call(_READERS[layout], f"the {layout} layout", table, options)
    if "weight" not in options and layout != "sheet":
        fields["reading"] += _note_unused_counts(fields["covariates"])
    return fields


def call(reader: Callable[..., Fields], what: str, source: object, options: Options) -> Fields:
    """Call a layout's reader, and refuse the options that it does not take."""
    valid = list(inspect.signature(reader).parameters)[1:]
    if unknown := [name for name in options if name not in valid]:
        raise DataError(
            "Option "
            + joined(", ", map(Option.named, unknown))
            + f" does not apply to {what}, which takes "
            + joined(", ", map(Option.named, valid))
            + ". Leave it out"
            + (", or pass another " + Option("layout") + "." if isinstance(source, Table) else ".")
        )
    return reader(source, **options)


def _note_unused_counts(covariates: pd.DataFrame) -> tuple[str, ...]:
    return tuple(
        f"Column {name!r} is a covariate. If it counts identical contests, pass "
        + Option(weight=name)
        + "."
        for name in covariates
        if name_key(name) in COUNT_NAMES
    )
