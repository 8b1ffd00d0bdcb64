"""Simulated walks: do the intervals of past and present strengths cover the truth?

And where strengths do not move, what does allowing for drift cost a forecast of the next month?
Where they do, what does a fit without drift get right?
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import bayesrank as br
from bayesrank.studies import grid
from models._command import study_command

DESIGNS = {
    "league": {"players": 12, "months": 36, "games": 3},
    "races": {"players": 16, "months": 24, "games": 1, "size": 8},
    "tour": {"players": 1000, "months": 36, "games": 2},
    "doubles": {"players": 1000, "months": 36, "games": 2, "team_size": 2},
}
RIVALS, EFFECT = 20, 0.5


def fitted(model, data, method, seed):
    sampling = {"chains": 2, "draws": 500, "tune": 300, "cores": 1} if method == "nuts" else {}
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        return model.fit(data, method, seed=seed, progress=False, **sampling)


def coverage(seed, design, method, drift_sd=0.5):
    data, truth = br.simulate.drifting(**DESIGNS[design], drift_sd=drift_sd, seed=seed)
    fit = fitted(br.BradleyTerry(drift="date"), data, method, seed)
    true = truth.strengths.sub(truth.strengths.mean(axis=1), axis=0)
    past, present, sd = fit.history(), fit.strengths(), fit.effects().iloc[0]
    then = true.stack().loc[list(zip(past["time"], past["item"], strict=True))].to_numpy()
    return {
        "past": np.mean((past["lower"] <= then) & (then <= past["upper"])),
        "present": true.iloc[-1][present.index].between(present["lower"], present["upper"]).mean(),
        "sd": sd["estimate"],
        "sd_covered": sd["lower"] <= drift_sd <= sd["upper"],
    }


def cost(seed, design, method):
    """The expected log loss of pairs a month on, with drift less without, where there is none."""
    data, truth = br.simulate.drifting(**DESIGNS[design], drift_sd=0.0, seed=seed)
    true = truth.strengths.iloc[-1, :RIVALS]
    date = truth.strengths.index[-1] + pd.DateOffset(months=1)
    lineup, losses = pd.DataFrame({"item": true.index, "side": true.index, "date": date}), []
    chance = expit(true.to_numpy()[:, None] - true.to_numpy())
    for drift in ("date", None):
        forecast = fitted(br.BradleyTerry(drift=drift), data, method, seed).head_to_head(lineup)
        losses.append(-2 * np.nanmean(chance * np.log(forecast.to_numpy())))
    return {"loss": losses[0] - losses[1]}


def static(seed, design, method, drift_sd):
    """A fit without drift, against the average strengths of the period and the last ones."""
    data, truth = br.simulate.drifting(
        **DESIGNS[design], drift_sd=drift_sd, effects={"x": EFFECT}, seed=seed
    )
    fit = fitted(br.BradleyTerry("x"), data, method, seed)
    table = fit.strengths()
    true = truth.strengths.sub(truth.strengths.mean(axis=1), axis=0)[table.index]
    return {
        "average": true.mean().between(table["lower"], table["upper"]).mean(),
        "present": true.iloc[-1].between(table["lower"], table["upper"]).mean(),
        "bias": fit.effects().loc["x", "estimate"] - EFFECT,
    }


def summarise(results, columns):
    cells = results.astype(dict.fromkeys(columns, float)).groupby(["design", "method"], sort=False)
    table = cells[columns].agg(["mean", "sem"])
    table["replicates", ""] = cells.size()
    return table.to_string(float_format="{:.4f}".format)


if __name__ == "__main__":
    with study_command(__doc__) as run:
        small = grid(design=["league", "races"], method=["laplace", "nuts"])
        large = grid(design=["tour", "doubles"], method=["laplace"])
        covered = [
            run("drift/small", coverage, small, 100),
            run("drift/large", coverage, large, 10),
        ]
        print(summarise(pd.concat(covered), ["past", "present", "sd", "sd_covered"]))
        lost = [run("drift/still", cost, small, 100), run("drift/still-large", cost, large, 10)]
        print(summarise(pd.concat(lost), ["loss"]))
        for drift_sd in 0.5, 1.0:
            cells = grid(design=["league", "races"], method=["laplace"], drift_sd=[drift_sd])
            found = run("drift/static", static, cells, 100)
            print(f"Without drift, at τ = {drift_sd}")
            print(summarise(found, ["average", "present", "bias"]))
