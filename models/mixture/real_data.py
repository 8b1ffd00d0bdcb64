"""Real panels, each fitted with default settings.

The files are kept beside the checkout, in ../shared/data.
"""

import time
import warnings

import pandas as pd

import bayesrank as br
from models._command import study_command
from tests.benchmarks.harness import public

SHOWS = ["2016-final", "2017-final", "2019-sf2"]
JUDGING = ["Bramley2018_1a", "Bramley2018_2", "Clark2018_Study2", "Davies2021_novice"]
JUDGING += ["Hunter2018", "Jones2015a_subset", "Luckett2018_icecream"]
PANELS = [*SHOWS, "anchor", "maxdiff", "StarWars", "llmfao_crowd", *JUDGING]


def read(panel):
    if panel in SHOWS:
        return br.read(public("eurovision_jurors.csv"), where={"show": panel})
    if panel in JUDGING:
        return br.read(public(f"judging/{panel}.csv"), self_comparisons="drop")
    if panel == "maxdiff":
        frame = pd.read_csv(public("maxdiff_issues.csv"))
        frame["contest"] = frame.groupby(["id", "block"]).ngroup()
        return br.Rankings.from_long(frame, item="issue", score="value", referee="id")
    return br.read(public("anchor_question.csv" if panel == "anchor" else f"as-saved/{panel}.csv"))


def fitted(seed, panel):
    data, started = read(panel), time.process_time()
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.PlackettLuceMixture().fit(data, seed=seed, progress=False)
        table = fit.referees()
    return {
        "cpu_seconds": time.process_time() - started,
        "ok": fit.diagnose().ok,
        "tastes": fit.model.tastes,
        "personal": fit.model.personal,
        "referees": len(table),
        **{
            kind: int((table["verdict"] == kind).sum())
            for kind in ("semi-referee", "reversed", "habit")
        },
        "above_0.9": int((table["p_semi"] > 0.9).sum()),
        "most_reversed": str(table.index[fit.p_class[2].argmax()]),
    }


if __name__ == "__main__":
    with study_command(__doc__) as run:
        results = run("mixture/real", fitted, br.studies.grid(panel=PANELS), 1)
        print(results.drop(columns=["replicate", "seed"]).round(1).to_string(index=False))
