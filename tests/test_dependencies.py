import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported():
    for path in (ROOT / "bayesrank").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_package_that_is_imported_is_declared():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {plain(requirement) for listed in lists for requirement in listed}
    names = {name.partition(".")[0] for name in imported()} - sys.stdlib_module_names
    homes = packages_distributions()
    missing = {name for name in names if declared.isdisjoint(map(plain, homes.get(name, [name])))}
    assert missing == {"bayesrank"}
