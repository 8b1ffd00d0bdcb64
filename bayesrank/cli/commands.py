"""The list of commands."""

from collections.abc import Sequence
from importlib import metadata
from typing import Annotated, Any

import typer

from bayesrank.cli import (
    backtest,
    check,
    compare,
    fit,
    leaderboard,
    next,
    plan,
    predict,
    referees,
    simulate,
)
from bayesrank.cli.declaring import add_command

_PLAIN: dict[str, Any] = {
    "no_args_is_help": True,
    "rich_markup_mode": None,  # no markup in users' text, and no renderer to import
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}

app = typer.Typer(add_completion=False, **_PLAIN)
simulators = typer.Typer(help="Write simulated rankings, whose truth is known.", **_PLAIN)
for _command in (
    fit.fit,
    referees.referees,
    referees.evidence,
    compare.compare,
    leaderboard.strengths,
    leaderboard.history,
    predict.predict,
    backtest.backtest,
    next.next,
    check.check,
    plan.plan,
):
    add_command(app, _command)
add_command(simulators, simulate.racing)
add_command(simulators, simulate.referees)
app.add_typer(simulators, name="simulate")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"bayesrank {metadata.version('bayesrank')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Covariate effects, strengths and careless referees from ranking data.

    Results go to standard output, and all else to standard error. For a command's options, run
    bayesrank COMMAND --help.
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command in this process, and give its exit status."""
    try:
        typer.main.get_command(app).main(list(arguments), prog_name="bayesrank")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0
