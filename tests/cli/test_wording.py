"""Messages carry their options as data, and each interface words them."""

import pickle
import shlex
from pathlib import Path

import pytest
import typer

from bayesrank.cli.commands import app
from bayesrank.cli.wording import Wording
from bayesrank.errors import DataError, Either, Option, joined, message_of

PROGRAM = typer.main.get_command(app)


def worded(message, command="fit"):
    return Wording.of(PROGRAM.commands[command], PROGRAM)(message)


@pytest.mark.parametrize(
    ("option", "python", "command_line"),
    [
        (Option(header=3), "header=3", "--header 3"),
        (Option(header=False), "header=False", "--no-header"),
        (Option("rank"), "rank=", "--rank"),
        (Option.named("outcome_is"), "outcome_is", "--outcome-is"),
        (Option(rank="$(x)"), 'rank="$(x)"', "--rank '$(x)'"),
        (Option(marks={"W V": "absent"}), 'marks={"W V": "absent"}', "--mark 'W V=absent'"),
        (Option(items=["a", "b"]), 'items=["a", "b"]', "--items a,b"),
        (Option(groups=["a", "b"]), 'groups=["a", "b"]', "--group a --group b"),
        (Option(model="Thurstone"), "Thurstone", "--model thurstone"),
        (Option(model="PlackettLuceMixture"), "PlackettLuceMixture", "bayesrank referees"),
        (Option(tastes=2), "tastes=2", "bayesrank referees --tastes 2"),
        (Option(progress=False), "progress=False", "progress=False (in Python)"),
        (Either(python="fit.effects()", command_line="a table"), "fit.effects()", "a table"),
    ],
)
def test_each_interface_has_its_own_words(option, python, command_line):
    error = pickle.loads(pickle.dumps(DataError(joined(" ", ["Pass", option]) + ".")))
    assert str(error) == f"Pass {python}."
    assert worded(message_of(error)) == f"Pass {command_line}."


def test_a_flag_that_the_command_lacks_comes_with_its_own():
    assert worded(Option(method="nuts"), "predict") == "bayesrank fit --method nuts"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("race,driver,place\n1,a,1\n1,b,2\n1,a,3\n", "--contest race"),
        ("winner,loser,date\na,b,01/02/2024\nb,a,02/03/2024\n", "--where date>2024-01"),
        ("winner,loser,Prize money\na,b,1\nb,a,to come\n", "--where 'Prize money>0'"),
    ],
)
def test_the_flag_that_a_refusal_proposes_can_be_typed(cli, text, first):
    Path("r.csv").write_text(text)
    refusal = cli("check r.csv", *shlex.split(first)).refusal()
    flag, value = shlex.split(refusal[refusal.index(" --") :].rstrip(".\n").replace(";", ""))[:2]
    assert cli("check r.csv", *shlex.split(first), flag, value).status == 0


def test_users_text_is_never_reworded():
    assert worded("No item rank=1; use Thurstone or " + Option(rank="x")) == (
        "No item rank=1; use Thurstone or --rank x"
    )


def test_advice_from_deep_in_a_fit_and_from_a_saved_one_is_in_flags(cli):
    Path("r.csv").write_text("winner,loser\na,b\nb,c\n")
    assert "use --method nuts" in cli("fit r.csv --method mle").refusal()
    Path("r.csv").write_text("winner,loser\na,b\nb,a\n")
    assert " --method nuts" in cli("fit r.csv --method mle --save r.nc").err
    assert "bayesrank fit --method nuts" in cli("predict r.nc r.csv").err
