"""The options that choose a leaderboard, `bayesrank strengths` and `bayesrank history`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bayesrank as br
from bayesrank.cli import messages, options, output, overview
from bayesrank.cli.options import option
from bayesrank.cli.parsing import assignments, given

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings

_option = partial(option, "The leaderboard")


@dataclass(frozen=True)
class Leaderboard:
    """The options of `Fit.strengths`."""

    at: Annotated[
        list[str] | None,
        _option("COLUMN=VALUE", "Rank in this context, such as surface=Clay or date=2015-06."),
    ] = None
    reference: Annotated[
        str | None, _option("ITEM", "Give differences from this item, and the chance of each.")
    ] = None
    scale: Annotated[str | None, _option("elo", "Give Elo points, with a draw as half a win.")] = (
        None
    )
    min_contests: Annotated[
        int | None, _option("N", "Rank only items with N contests or more.", min=0)
    ] = None

    def options(self) -> dict[str, Any]:
        return given(
            vars(self) | {"at": dict(assignments("--at", "COLUMN=VALUE", self.at)) or None}
        )

    def check(self, data: "Rankings", of: str | None = None) -> None:
        """Refuse a slip before a long fit, not after it."""
        from bayesrank.results.leaderboard import check_scale, position_of

        check_scale(self.scale)
        for name in self.options().get("at", ()):
            if name != "referee" or not data.has_referees:
                data.column(name)
        if self.reference is not None and of in (None, "item", data.columns.item):
            position_of(self.reference, data.items)


def strengths(
    *,
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="A file that --save wrote.")],
    of: Annotated[str, option(None, "GROUP", "Rank a group's levels, not items.")] = "item",
    top: Annotated[int | None, option(None, "N", "Show only the best N.", min=1)] = None,
    prob: options.Prob = 0.95,
    format: options.Format = "table",
    leaderboard: Leaderboard,
) -> None:
    """Give a leaderboard from a saved fit, in any context and on any scale.

    Example: bayesrank strengths tennis.nc --at surface=Clay --top 20
    """
    fit = br.load(saved)
    table = fit.strengths(of, prob, **leaderboard.options())
    messages.note(fit.title)
    if format == "table":
        overview.leaderboard(table.iloc[:top], top or len(table), prob, "Strengths")
        if of in ("item", fit.data.columns.item) and "at" not in leaderboard.options():
            overview.reliability(fit)  # it is that of the items' overall leaderboard
    else:
        output.whole_table(table.iloc[:top], format)
    for problem in fit.diagnose().problems:
        messages.warning(problem)


def history(
    *,
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="A fit with --drift, from --save.")],
    items: Annotated[
        list[str] | None, option(None, "ITEM", "Give only this item. Repeatable.", "--only")
    ] = None,
    scale: Annotated[str | None, option(None, "elo", "Give Elo points.")] = None,
    prob: options.Prob = 0.95,
    format: options.Format = "table",
) -> None:
    """Give each item's strength at each time that it played, from a saved fit.

    Example: bayesrank history football.nc --only Spain --only Brazil --format csv
    """
    output.whole_table(br.load(saved).history(items or None, prob, scale=scale), format)
