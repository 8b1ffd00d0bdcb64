"""Peak memory at the largest sizes. These cases take minutes each."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import bayesrank as br
from tests.benchmarks.harness import Result, peak_memory
from tests.benchmarks.scale import league
from tests.benchmarks.shapes import FORMULA

AT_SCALE = """
import json, resource, sys
import bayesrank as br
data = br.simulate.racing(seed=1, **json.loads(sys.argv[1]))[0]
fit = br.ConditionalPairwise(sys.argv[2]).fit(data, method="mle")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(data.n_contests, peak, fit.seconds, *fit.effects().loc["x1", ["estimate", "sd"]])
"""


def five_million(work, **settings):
    """The peak of a process that simulates the data and fits them."""
    command = [sys.executable, "-c", AT_SCALE, json.dumps(settings), FORMULA]
    contests, peak, seconds, estimate, sd = map(float, subprocess.check_output(command).split())
    assert contests >= 5_000_000
    assert abs(estimate - 1) < 4 * sd
    work = f"Conditional mle, 5M contests of six, {work} ({seconds:.0f} s)"
    return Result(work, "the limit", peak, 8, unit="GB", target=1)


def five_million_fixed_groups():
    return five_million("fixed groups", players=10_000_002)


def five_million_few_rematches():
    settings = {"players": 1_000_000, "contests": 5_000_000, "matchmaking": "random"}
    return five_million("1M players at random", **settings)


def five_million_many_rematches():
    settings = {"players": 1_000, "contests": 5_000_000, "matchmaking": "random"}
    return five_million("1,000 players at random", **settings)


def nuts_of_100000():
    data, truth = league(100_000, 3)
    fit = br.BradleyTerry(FORMULA).fit(data, "nuts", seed=1)
    table = fit.strengths()
    true = (truth.strengths - truth.strengths.mean())[table.index]
    assert fit.diagnose().ok, fit.diagnose()
    assert 0.93 < true.between(table["lower"], table["upper"]).mean() < 0.97
    with tempfile.TemporaryDirectory() as folder:
        fit.save(Path(folder, "fit.nc"))
    work = "NUTS, strengths and save, 100,000 players"
    return Result(work, "the limit", peak_memory(), 8, "GB", target=1)


CASES = [
    five_million_fixed_groups,
    five_million_few_rematches,
    five_million_many_rematches,
    nuts_of_100000,
]
