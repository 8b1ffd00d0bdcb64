"""`bayesrank predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import bayesrank as br
from bayesrank.cli import messages, options, output
from bayesrank.cli.options import Source, option
from bayesrank.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd

    from bayesrank.data.rankings import Rankings
    from bayesrank.results.fit import Fit


def predict(
    *,
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="A file that --save wrote.")],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A row per coming entry or match, under the fitted file's column names. Entries "
            "without a column for the contest are one contest.",
        ),
    ],
    top: Annotated[
        int | None, option(None, "N", "Add the chance of finishing in the first N.", min=1)
    ] = None,
    table: Annotated[
        Literal["chances", "places", "head-to-head"],
        option(
            None,
            "NAME",
            "chances (of winning), places (the chance of each place, up to --top), or "
            "head-to-head (that each row beats each column, in one contest).",
        ),
    ] = "chances",
    format: options.Format = "table",
    source: Source,
) -> None:
    """Give each entry's chances in coming contests, from a saved fit.

    Example: bayesrank predict league.nc next_race.csv --top 3
    """
    if top and table == "head-to-head":
        raise ModelError("--top does not apply to --table head-to-head. Leave it out.")
    fit = br.load(saved)
    fit.predictive_draws()  # a fit with no strengths says so before the file can be blamed
    entries = br.read_frame(file, labels=_label_columns(fit.data), **source.options())
    if source.no_header and len(entries.columns) == 1:
        entries = entries.set_axis([fit.data.columns.item], axis="columns")
    messages.note(fit.title)
    output.whole_table(_table(fit, entries, table, top), format)
    for problem in fit.diagnose().problems:
        messages.warning(problem)


def _label_columns(data: "Rankings") -> list[str]:
    """The columns that were text in the fitted data, so that 007 is not read as 7."""
    roles = [name for name in ("contest", "item", "side") if name not in data.covariates]
    texts = [name for name, column in data.covariates.items() if column.dtype.kind == "O"]
    named = data.columns.contest, data.columns.item, data.columns.side, data.columns.referee
    if (pairing := data.columns.pairing) is not None:
        own = [name for covariate, *both in pairing.paired if covariate in texts for name in both]
        return [*roles, *filter(None, [*named, *pairing.sides, *own]), *texts]
    return [*roles, *filter(None, named), *texts]


def _table(fit: "Fit", entries: "pd.DataFrame", table: str, top: int | None) -> "pd.DataFrame":
    if table == "head-to-head":
        return fit.head_to_head(entries)
    chances = fit.predict(entries, top if table == "chances" else None)
    if "p_win" not in chances:  # a row per match, led by its sides
        if table == "places":
            raise ModelError("A match's places are its chances. Leave out --table places.")
        return chances.set_index(list(chances.columns[:2]))
    keys = [name for name in ("contest", "item", "side") if name in chances]
    if table == "places":
        places = fit.rank_probabilities(entries, top)
        chances = chances[keys].join(places.drop(columns=keys, errors="ignore"))
    return chances.set_index(keys)
