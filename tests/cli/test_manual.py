import re
import shlex
from pathlib import Path

import pytest
import typer

from bayesrank.cli.commands import app

PAGE = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")


def options_of(*commands):
    return [option for command in commands for option in command.params if "--" in option.opts[0]]


def test_the_page_names_every_option_and_no_other():
    program = typer.main.get_command(app)
    commands = dict(program.commands)
    simulators = commands.pop("simulate").commands.values()
    named = set(re.findall(r"--[a-z][a-z-]*", PAGE)) - {"--help"}
    spellings = [{*o.opts, *o.secondary_opts} for o in options_of(program, *commands.values())]
    assert [flags for flags in spellings if not flags & named] == []
    assert named <= set().union(*spellings, *(option.opts for option in options_of(*simulators)))


@pytest.mark.examples
def test_the_tour_runs(cli):
    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        status, _, err = cli("", *shlex.split(line)[1:])
        assert status == 0, (line, err)
    assert Path("league.html").exists()
