import io
import json
from typing import NamedTuple

import pandas as pd
import pytest

import bayesrank as br
from bayesrank.cli import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    def csv(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), index_col=0)

    def refusal(self):
        """The one message of a command that ended on bad input."""
        assert (self.status, self.out) == (2, ""), self.err
        assert self.err.count("Error: ") == 1
        assert "Traceback" not in self.err
        return self.err.partition("Error: ")[2]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in an empty folder: words in one string, or paths and spaced words apart."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def command(words, *more):
        status = run([*words.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return command


@pytest.fixture(scope="session")
def league(tmp_path_factory):
    """A file of 12 players in 60 races, with a numeric covariate, a car, and a season."""
    data, _ = br.simulate.racing(
        players=12, contests=60, size=5, matchmaking="random", effects=(1, 0), strength_sd=1, seed=1
    )
    frame = data.to_frame()
    frame["car"] = [["007", "7", "GT"][row % 3] for row in range(len(frame))]
    frame["season"] = 2020 + frame["contest"].astype(int) % 3
    path = tmp_path_factory.mktemp("league") / "league.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def jury(tmp_path_factory):
    """A file of 30 referees with three long rankings each, and their true classes."""
    data, truth = br.simulate.referees(
        referees=30, items_per_referee=8, rankings_per_referee=3, semi=4, reversed=2, seed=1
    )
    path = tmp_path_factory.mktemp("jury") / "jury.csv"
    data.to_frame().to_csv(path, index=False)
    return path, truth.classes
