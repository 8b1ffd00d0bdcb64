"""No message names an option in plain text, which the command line could not reword."""

import ast
import re
from pathlib import Path

import pytest
import typer

from bayesrank.cli.commands import app

PACKAGE = Path(__file__).parents[2] / "bayesrank"
PROGRAM = typer.main.get_command(app)
COMMANDS = [*PROGRAM.commands.values(), *PROGRAM.commands["simulate"].commands.values()]
NAMES = "|".join({parameter.name for command in COMMANDS for parameter in command.params})
MENTION = re.compile(
    rf"(?<![\w('-])(?<!, )(?:{NAMES})=(?!=)|(?<=, )(?:{NAMES})=(?![^(]*\))|`(?:{NAMES})`"
    r"|\b(?:[Uu]se|[Ff]it|[Tt]ry) (?:BradleyTerry|Thurstone|ConditionalPairwise|PlackettLuceMix)"
)
SUBJECT = re.compile(rf"(?:{NAMES}) (?:is|must) ")
# The report is one page for both interfaces, and the command line's own words are flags already.
SOURCES = [p for p in PACKAGE.rglob("*.py") if not {"report", "cli"} & set(p.parent.parts[-2:])]


def calls(node, *names):
    function = getattr(node, "func", None)
    return getattr(function, "id", getattr(function, "attr", None)) in names


def has_option(node):
    return any(calls(part, "Option", "Either", "named") for part in ast.walk(node))


def faults(source):
    """The lines with an option in plain text, or with an `Option` that is flattened to text."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    passed_over = {id(node) for node in docstrings} | {
        id(part) for node in nodes if calls(node, "Either") for part in ast.walk(node)
    }
    holders = {
        ast.unparse(node.targets[0])
        for node in nodes
        if isinstance(node, ast.Assign) and node.col_offset == 0 and has_option(node.value)
    }
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if id(node) not in passed_over and MENTION.search(node.value):
                yield node.lineno
        elif isinstance(node, ast.FormattedValue) or calls(node, "join", "format"):
            if has_option(node) or ast.unparse(getattr(node, "value", node)) in holders:
                yield node.lineno
        elif isinstance(node, ast.JoinedStr):
            pairs = zip(node.values, node.values[1:], strict=False)
            if id(node) not in passed_over and any(is_named_by_variable(*pair) for pair in pairs):
                yield node.lineno
        elif isinstance(node, ast.Raise) and node.exc is not None:
            texts = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
            if any(SUBJECT.match(str(text.value)) for text in texts):
                yield node.lineno


def is_named_by_variable(value, text):
    name = getattr(getattr(value, "value", None), "id", None)
    return name in ("option", "role") and str(getattr(text, "value", "")).startswith("=")


@pytest.mark.parametrize(
    ("source", "is_fault"),
    [
        ("warn('Pass header=3.')", True),
        ("warn(f'Pass {option}=3.')", True),
        ("warn('Move it to `groups`.')", True),
        ("warn('Use BradleyTerry.')", True),
        ("raise ModelError(f'seed is {seed}.')", True),
        ("warn(f'Pass {Option(header=3)}.')", True),
        ("warn(' or '.join(Option(rank=n) for n in names))", True),
        ("USE = 'Use ' + Option(seed=1)\nwarn(f'{USE}.')", True),
        ("warn('Pass ' + Option(header=3))", False),
        ("warn('Write C(x, reference=1).')", False),
    ],
)
def test_faults_are_found(source, is_fault):
    assert any(faults(source)) == is_fault


def test_no_option_is_left_as_plain_text():
    found = [
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in SOURCES
        for line in faults(path.read_text(encoding="utf-8"))
    ]
    assert not found, "Join an errors.Option to the message with + in:\n" + "\n".join(found)
