"""Each command from process start to end, on a small file and on one ten times the size."""

import io
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, timed_command

MODEL = ["--formula", shapes.FORMULA]


def run(*arguments, repeats=2):
    return timed_command([sys.executable, "-m", "bayesrank", *map(str, arguments)], repeats)


def checked(expected, column, *arguments, tolerance=1e-8, repeats=2):
    """The seconds of a command, whose table must be that of the same call in Python."""
    seconds, printed = run(*arguments, "--format", "csv", repeats=repeats)
    found = pd.read_csv(io.StringIO(printed))[column]
    np.testing.assert_allclose(found, expected[column], atol=tolerance)
    return seconds


def point_costs(players, folder):
    league, coming, jury, saved = (folder / name for name in ("l.csv", "c.csv", "j.csv", "f.nc"))
    data = shapes.racing(players, 12)
    data.to_frame().to_csv(league, index=False)
    data.subset(np.arange(data.n_contests // 10)).to_frame().to_csv(coming, index=False)
    votes, _ = br.simulate.referees(items=players // 50, referees=players, strength_sd=1.5, seed=23)
    votes.to_frame().to_csv(jury, index=False)
    fit = br.BradleyTerry(shapes.FORMULA).fit(br.read(league), "mle")
    conditional = br.ConditionalPairwise(shapes.FORMULA).fit(data, "mle")
    verdicts = br.PlackettLuceMixture().fit(votes, "iterative").referees()
    mle = ["fit", league, *MODEL, "--method", "mle"]
    return {
        "simulate": run("simulate", "racing", "--players", players, "--games", 12)[0],
        "check": run("check", league)[0],
        "fit, mle": checked(fit.effects(), "estimate", *mle),
        "fit, conditional": checked(conditional.effects(), "sd", *mle, "--model", "conditional"),
        "fit, with --save and --report": run(*mle, "--save", saved, "--report", folder / "f.html")[
            0
        ],
        "predict": checked(fit.predict(pd.read_csv(coming)), "p_win", "predict", saved, coming),
        "referees, iterative": checked(
            verdicts, "log_ratio", "referees", jury, "--method", "iterative", tolerance=1e-5
        ),
    }


def posterior_costs(players, folder):
    league, jury = folder / "league.csv", folder / "jury.csv"
    data = shapes.racing(players, 12)
    data.to_frame().to_csv(league, index=False)
    votes, _ = br.simulate.referees(items=players // 5, referees=players, strength_sd=1.5, seed=23)
    votes.to_frame().to_csv(jury, index=False)
    effects = br.BradleyTerry(shapes.FORMULA).fit(data, seed=1).effects()
    verdicts = br.PlackettLuceMixture().fit(votes, seed=1).referees()
    return {
        "fit": checked(effects, "estimate", "fit", league, *MODEL, "--seed", 2, tolerance=0.02),
        "referees": checked(verdicts, "p_semi", "referees", jury, "--seed", 2, tolerance=0.05),
        "compare": run("compare", league, *MODEL, "--seed", 2, repeats=1 + (players < 100))[0],
    }


def lopsided_costs(shape, size, folder):
    path, saved = folder / "contests.csv", folder / "fit.nc"
    shape(size).to_csv(path, index=False)
    fit = ["fit", path, "--formula", "x1", "--method"]
    commands = {
        "check": ["check", path],
        "fit, mle": ["fit", path, "--method", "mle"],  # x1 may have no maximum
        "fit, conditional": [*fit, "mle", "--model", "conditional"],
        "fit, laplace, with --save": [*fit, "laplace", "--save", saved],
        "predict": ["predict", saved, path],
        "next": ["next", saved, "--count", 50],
    }
    return {name: run(*command)[0] for name, command in commands.items()}


def tenfold(costs, size, unit="players"):
    with tempfile.TemporaryDirectory() as folder:
        small, large = (costs(n, Path(folder)) for n in (size, 10 * size))
    for name, seconds in large.items():
        work = f"bayesrank {name}: {10 * size:,} {unit}"
        yield Result(work, f"15 times its cost at {size:,}", seconds, 15 * small[name], target=1)


def point_commands():
    return tenfold(point_costs, 5000)


def sampling_commands():
    return tenfold(posterior_costs, 50)


def long_contest():
    return tenfold(partial(lopsided_costs, shapes.long_contest), 500, "entries in a contest")


def busy_referee():
    return tenfold(partial(lopsided_costs, shapes.busy_referee), 2000, "pairs by a referee")


CASES = [point_commands, sampling_commands, long_contest, busy_referee]
