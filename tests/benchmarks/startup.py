"""The command line from process start to end, beside `python -c "import pymc"`."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks.harness import Result, timed

PEER = 'python -c "import pymc"'
ROUNDS = 4
# What a point fit cannot do without, at its fastest: no garbage is collected, even at the end.
NEEDED = ["pandas", "numba", "scipy.sparse.csgraph", "typer, pydantic.fields"]
IMPORTS = "import gc, os; gc.disable(); import {}; os._exit(0)"


def least_times(commands, folder):
    """Take turns, so that all meet the same load; the first round fills the caches."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}

    def run(arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, check=True, env=environment).stdout

    printed = [run(command).decode() for command in commands]
    rounds = [[timed(lambda c=c: run(c), 1)[0] for c in commands] for _ in range(ROUNDS)]
    return np.min(rounds, axis=0), printed


def start_up():
    data, _ = br.simulate.racing(
        players=20, contests=100, matchmaking="random", strength_sd=1, seed=1
    )
    models = {
        "bradley-terry": br.BradleyTerry("x1 + x2"),
        "conditional": br.ConditionalPairwise("x1 + x2"),
    }
    with tempfile.TemporaryDirectory() as folder:
        data.to_frame().to_csv(path := Path(folder, "league.csv"), index=False)
        fit = ["-m", "bayesrank", "fit", str(path), "--formula", "x1 + x2", "--method", "mle"]
        commands = [["-c", "import pymc"], ["-m", "bayesrank", "--help"]]
        commands += [[*fit, "--format", "csv", "--model", name] for name in models]
        libraries = [", ".join(NEEDED[: n + 1]) for n in range(len(NEEDED))]
        commands += [["-c", IMPORTS.format(names)] for names in libraries]
        (theirs, helping, *rest), (_, usage, *tables) = least_times(commands, folder)

    assert "simulate" in usage
    yield Result("bayesrank --help", PEER, helping, theirs, target=5)
    for (name, model), seconds, table in zip(models.items(), rest, tables, strict=False):
        expected = model.fit(data, "mle").effects()["estimate"]
        assert np.allclose(pd.read_csv(io.StringIO(table))["estimate"], expected)
        yield Result(f"bayesrank fit, {name} mle, 600 rows", PEER, seconds, theirs, target=1.5)
    for names, seconds in zip(libraries, rest[len(models) :], strict=True):
        yield Result(f"import {names}", PEER, seconds, theirs)


CASES = [start_up]
