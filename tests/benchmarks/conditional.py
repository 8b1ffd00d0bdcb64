"""The conditional fit beside R's `clogit`, and its memory on five million contests."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.estimators.conditional_problem import pair_strata
from tests.benchmarks.harness import Result, Unavailable, public, timed

FORMULA = "x1 + x2 + x3 + x4 + x5"

CLOGIT = """
suppressMessages(library(survival))
given <- commandArgs(TRUE)
meetings <- read.csv(given[1])
formula <- as.formula(paste("won ~", given[2], "+ strata(pair)"))
seconds <- Inf
for (run in 1:3) {
  taken <- system.time(fit <- clogit(formula, meetings, method = "exact"))[["elapsed"]]
  seconds <- min(seconds, taken)
}
cat(sprintf("%.15g", c(seconds, fit$loglik[2], coef(fit), sqrt(diag(fit$var)))))
"""

AT_SCALE = """
import json, resource, sys
import bayesrank as br
data = br.simulate.racing(seed=1, **json.loads(sys.argv[1]))[0]
fit = br.ConditionalPairwise(sys.argv[2]).fit(data, method="mle")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(data.n_contests, peak, fit.seconds, *fit.effects().loc["x1", ["estimate", "sd"]])
"""


def ready_strata(data, terms):
    """R gets only the informative pairs, sorted, with their differences taken."""
    strata, _ = pair_strata(data)
    matrix = data.covariates[terms].to_numpy(float)
    return pd.DataFrame(matrix[strata.first] - matrix[strata.second], columns=terms).assign(
        won=(data.place[strata.first] < data.place[strata.second]).astype(int),
        pair=np.repeat(np.arange(len(strata.wins)), np.diff(strata.starts)),
    )


def beside_clogit(work, data, formula):
    if shutil.which("Rscript") is None:
        raise Unavailable("R is not installed")
    model = br.ConditionalPairwise(formula)
    ours, table = timed(lambda: model.fit(data, method="mle").effects(), repeats=4)
    with tempfile.TemporaryDirectory() as folder:
        script, meetings = Path(folder) / "clogit.R", Path(folder) / "meetings.csv"
        script.write_text(CLOGIT)
        ready_strata(data, list(table.index)).to_csv(meetings, index=False)
        printed = subprocess.check_output(["Rscript", script, meetings, formula], text=True)
    theirs, *answers = map(float, printed.split())
    fit = model.fit(data, method="mle")
    errors = fit.standard_errors()["inverse_information"]
    np.testing.assert_allclose(
        [fit.log_likelihood, *table["estimate"], *errors], answers, atol=1e-6
    )
    return Result(f"Conditional mle, {work}", "R clogit, ready strata", ours, theirs, target=15)


def conditional_20_000_players():
    return beside_clogit("20,000 players", br.simulate.racing(players=20_000, seed=1)[0], FORMULA)


def conditional_200_000_players():
    return beside_clogit("200,000 players", br.simulate.racing(players=200_000, seed=1)[0], FORMULA)


def conditional_f1():
    return beside_clogit("F1", br.read(public("f1_2014_2025.csv")), "grid")


def peak_memory(work, **settings):
    """The peak of a process that simulates the data and fits them."""
    command = [sys.executable, "-c", AT_SCALE, json.dumps(settings), FORMULA]
    contests, peak, seconds, estimate, sd = map(float, subprocess.check_output(command).split())
    assert contests >= 5_000_000
    assert abs(estimate - 1) < 4 * sd
    work = f"Conditional mle, 5M contests of six, {work} ({seconds:.0f} s)"
    return Result(work, "the limit", peak, 8, unit="GB", target=1)


def conditional_memory_fixed_groups():
    return peak_memory("fixed groups", players=10_000_002)


def conditional_memory_few_rematches():
    settings = {"players": 1_000_000, "contests": 5_000_000, "matchmaking": "random"}
    return peak_memory("1M players at random", **settings)


def conditional_memory_many_rematches():
    settings = {"players": 1_000, "contests": 5_000_000, "matchmaking": "random"}
    return peak_memory("1,000 players at random", **settings)


CASES = [
    conditional_20_000_players,
    conditional_200_000_players,
    conditional_f1,
    conditional_memory_fixed_groups,
    conditional_memory_few_rematches,
    conditional_memory_many_rematches,
]
