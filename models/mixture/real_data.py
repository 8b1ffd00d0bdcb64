"""Eurovision jurors and an anchor question, each fitted from ten seeds with default settings.

The files are kept beside the checkout, in ../shared/data.
"""

import warnings

import pandas as pd

import bayesrank as br
from models._command import study_command
from tests.benchmarks.harness import public

SHOWS = ["2016-final", "2017-final", "2019-sf2"]


def fitted(data, seed, tastes=1):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.PlackettLuceMixture(tastes=tastes).fit(data, seed=seed, progress=False)
    checks = {"r_hat": fit.posterior.convergence.r_hat, "ok": fit.diagnose().ok}
    return fit, checks | {"accused_agree": any("agree with each" in note for note in fit.notes)}


def eurovision(seed, show, tastes):
    fit, checks = fitted(
        br.read(public("eurovision_jurors.csv"), where={"show": show}), seed, tastes
    )
    table = fit.referees()
    return checks | {
        "jurors": len(table),
        "above_0.9": int((table["p_semi"] > 0.9).sum()),
        "most_reversed": table["p_reversed"].idxmax(),
        "p_reversed": table["p_reversed"].max(),
    }


def anchor(seed):
    fit, checks = fitted(br.read(public("anchor_question.csv")), seed)
    frame = pd.read_csv(public("anchor_question.csv"))
    backward = (frame["rank"] + frame["true_rank"] == 5).groupby(frame["referee"]).all()
    return checks | {
        "reversals": int(backward.sum()),
        "called_reversed": int((fit.referees()["verdict"][backward] == "reversed").sum()),
        "order": " > ".join(fit.strengths().index),
    }


def show_range(results, by):
    ranges = results.drop(columns=["replicate", "seed"]).groupby(by).agg(["min", "max"])
    print(ranges.round(3).T.to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    with study_command(__doc__) as run:
        show_range(run("mixture/anchor", anchor, [{}], 10), "reversals")
        cells = br.studies.grid(show=SHOWS, tastes=[1])
        show_range(run("mixture/eurovision", eurovision, cells, 10), "show")
        cells = [{"show": "2019-sf2", "tastes": 2}]
        show_range(run("mixture/eurovision", eurovision, cells, 2), "show")
