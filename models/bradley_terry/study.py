"""Bias and coverage of the default posterior on the simulated design of Jeon (2012)."""

import warnings

import pandas as pd

import bayesrank as br
from models._command import study_command

FORMULA = "x1 + x2 + x3 + x4 + x5"
CELLS = [
    {"confounding": 0.0, "adjust": True},
    {"confounding": 0.25, "adjust": True},
    {"confounding": 0.25, "adjust": False},
]


def replicate(seed, confounding, adjust):
    data, truth = br.simulate.racing(confounding=confounding, seed=seed)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.BradleyTerry(FORMULA, adjust=adjust).fit(data, seed=seed, cores=1, progress=False)
    found, true = fit.effects().loc["x1"], truth.effects["x1"]
    return {
        "error": found["estimate"] - true,
        "covered": bool(found["lower"] <= true <= found["upper"]),
        "ok": fit.diagnose().ok,
    }


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    return results.groupby(list(CELLS[0]), sort=False).agg(
        replicates=("error", "size"),
        bias=("error", "mean"),
        sd=("error", "std"),
        coverage=("covered", "mean"),
        checks_pass=("ok", "mean"),
    )


if __name__ == "__main__":
    with study_command(__doc__) as run:
        results = run("bradley_terry/coverage", replicate, CELLS, replicates=200, seed=1)
    print(summarise(results).round(3))
