"""`bayesrank next`."""

from pathlib import Path
from typing import Annotated

import typer

import bayesrank as br
from bayesrank.cli import messages, options, output
from bayesrank.cli.options import option


def next(
    *,
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="A file that --save wrote.")],
    count: Annotated[int, option(None, "N", "How many contests to choose.", min=1)] = 50,
    size: Annotated[int, option(None, "N", "How many items each one has.", min=2)] = 2,
    top: Annotated[
        int | None, option(None, "K", "Aim at who is in the best K, not at all strengths.", min=1)
    ] = None,
    seed: options.Seed = None,
    format: options.Format = "table",
) -> None:
    """Choose the comparisons that would tell most, from a saved posterior.

    Example: bayesrank next essays.nc --count 50 --format csv
    """
    fit = br.load(saved)
    table = fit.next_contests(count, size, top, seed)
    messages.note(fit.title)
    output.whole_table(table.set_index(["contest", "item"]), format)
    for problem in fit.diagnose().problems:
        messages.warning(problem)
