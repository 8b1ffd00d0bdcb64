"""The examples in the manual and in the docstrings run, and give what they show."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest

from bayesrank.cli import run

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("models/*/*.md")),
]
DOCUMENTED = [path for path in sorted(ROOT.glob("bayesrank/**/*.py")) if ">>>" in path.read_text()]
NUMBER = re.compile(r"(?<![\w.])[-+]?\d[\d,]*(?:\.\d+)?")
SLACK = {0: 1, 1: 0.5, 2: 0.02, 3: 0.02, 4: 0.002}  # by the decimals shown


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def name(path):
    return str(path.relative_to(ROOT))


def is_like(shown, printed):
    """The same words, and numbers near enough for another machine's rounding and random draws."""
    words, numbers = [], []
    for line in shown, printed:
        words.append(NUMBER.sub("#", line).split())
        numbers.append([each.replace(",", "") for each in NUMBER.findall(line)])
    return words[0] == words[1] and all(
        abs(float(a) - float(b)) <= SLACK[len(a.partition(".")[2])]
        for a, b in zip(*numbers, strict=True)
    )


def test_shown_lines_are_told_from_others():
    assert is_like("1  Ada  1.677  1-3", "   1 Ada 1.680 1-3")
    assert not is_like("1  Ada  1.677  1-3", "1  Ben  1.677  1-3")
    assert not is_like("1  Ada  1.677  1-3", "1  Ada  1.500  1-3")
    assert not is_like("Ada  1247", "Ada  1230")


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "docs" / "make_examples.py"), run_name="__main__")


@pytest.mark.examples
@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples_run(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, name(page), "exec"), namespace)


def session(page):
    """Each command of a page, with the lines of output that are shown below it."""
    scripts = [block for block in blocks(page, "sh") if block.startswith("bayesrank ")]
    steps = [(line, []) for block in scripts for line in block.splitlines()]
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        steps.append((command, [line for line in shown if line != "..."]))
    return steps


@pytest.mark.examples
@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize("page", [page for page in PAGES if session(page)], ids=name)
def test_commands_print_what_is_shown(page, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    for command, shown in session(page):
        program, *words = shlex.split(command)
        if program == "head":
            assert Path(words[1]).read_text().splitlines()[: -int(words[0])] == shown
            continue
        status, (out, err) = run(words), capsys.readouterr()
        assert (program, status) == ("bayesrank", 0), err
        for line in shown:
            assert any(is_like(line, each) for each in out.splitlines()), (
                f"{command}\n{line}\n{out}"
            )


@pytest.mark.examples
@pytest.mark.parametrize("path", DOCUMENTED, ids=name)
def test_docstring_examples_give_what_they_show(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    )
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed
