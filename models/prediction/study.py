"""Are predictions calibrated on simulated held-out contests, and are team members told apart?"""

import warnings

import numpy as np
import pandas as pd

import bayesrank as br
from models._command import study_command

EDGES = [0, 0.02, 0.1, 0.25, 0.5, 0.75, 1]
PLAYERS, UNSEEN, HELD_OUT = 40, 6, 300
SAMPLING = {"chains": 2, "draws": 500, "cores": 1}
DOUBLES = {"size": 2, "team_size": 2, "ties": 0.2}
SETTINGS = {
    "BradleyTerry": (br.BradleyTerry("x"), "nuts", {}),
    "BradleyTerry, mle": (br.BradleyTerry("x"), "mle", {}),
    "Thurstone": (br.Thurstone("x"), "nuts", {"noise": "normal", "log_noise_sd": 0.4}),
    "2 v 2, 60 games": (br.BradleyTerry("x"), "nuts", DOUBLES),
    "2 v 2, 300 games": (br.BradleyTerry("x"), "nuts", DOUBLES | {"n_fitted": 300}),
}
THIN = [{"sd": sd} for sd in (0.5, 1.0, 2.0)]


def held_out(seed, n_fitted=60, **options):
    """The first contests that some players are not in, and later contests among all players."""
    league = {"players": PLAYERS, "matchmaking": "random", "strength_sd": 1, "effects": {"x": 0.5}}
    data, _ = br.simulate.racing(contests=5 * n_fitted + HELD_OUT, seed=seed, **league | options)
    frame = data.to_frame().assign(number=data.contest)
    has_unseen = np.bincount(data.contest, data.item < UNSEEN) > 0
    early = np.flatnonzero(~has_unseen[:-HELD_OUT])[:n_fitted]
    side = None if data.side is None else "side"
    fitted = br.Rankings.from_long(frame[frame["number"].isin(early)], side=side)
    return fitted, frame[frame["number"] >= data.n_contests - HELD_OUT]


def chances_and_results(fit, later):
    """A row per entry and event, with its chance and whether it happened."""
    predicted = fit.predict(later, top=3)
    is_draw = later.groupby("contest")["rank"].transform("max") == 1
    events = {"p_win": (later["rank"] == 1) & ~is_draw}
    events |= {"p_draw": is_draw} if "p_draw" in predicted else {"p_top": later["rank"] <= 3}
    events["p_win, unseen items"] = events["p_win"][predicted["new"]]
    return pd.concat(
        pd.DataFrame({"event": event, "chance": predicted[event.split(",")[0]], "happened": seen})
        .dropna()
        .astype({"happened": float})
        for event, seen in events.items()
    )


def calibration(seed, setting):
    model, method, options = SETTINGS[setting]
    fitted, later = held_out(seed, **options)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        rows = chances_and_results(model.fit(fitted, method, seed=seed, **SAMPLING), later)
    rows["bin"] = np.searchsorted(EDGES[1:-1], rows["chance"])
    sums = rows.assign(entries=1).groupby(["event", "bin"]).sum()
    return sums.reset_index().to_dict("records")


def calibration_table(replicates):
    """Entries of one replicate share a fit, so errors are between replicates; tiny bins go."""

    def summary(rows):
        entries, excess = rows["entries"].sum(), rows["happened"] - rows["chance"]
        residual = excess - rows["entries"] * excess.sum() / entries
        sums = {"predicted": rows["chance"].sum(), "observed": rows["happened"].sum()}
        sums["error"] = np.sqrt((residual**2).sum())
        return pd.Series({"entries": entries} | {k: v / entries for k, v in sums.items()})

    bins = replicates.groupby(["setting", "event", "bin"])
    table = bins.apply(summary)
    table = table[table["entries"] >= 100].astype({"entries": int})
    table["error"] = table["error"].where(bins.size() >= 10)  # too few replicates give none
    table = table.rename(lambda k: f"{EDGES[k]} to {EDGES[k + 1]}", level="bin")
    return table.assign(z=(table["observed"] - table["predicted"]) / table["error"])


def thin(seed, sd):
    """The same 60 games of 2 v 2, under the default prior on the SD and under a wide one."""
    fitted, later = held_out(seed, **DOUBLES, strength_sd=sd)
    found = []
    for prior, priors in ("default", None), ("HalfNormal(2.5)", {"strength_sd": 2.5}):
        with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
            fit = br.BradleyTerry("x", priors=priors).fit(fitted, seed=seed, **SAMPLING)
        rows = chances_and_results(fit, later)
        wins, draws = (rows[rows["event"] == event] for event in ("p_win", "p_draw"))
        logs = np.log(pd.concat([wins, draws]).query("happened == 1")["chance"])
        sure = wins[wins["chance"] > EDGES[-2]]
        sums = {"chance": sure["chance"].sum(), "happened": sure["happened"].sum()}
        found.append({"prior": prior, "entries": len(sure), "log loss": -logs.mean()} | sums)
    return found


def thin_table(replicates):
    by = replicates.rename(columns={"sd": "setting", "prior": "event"}).assign(bin=len(EDGES) - 2)
    loss = by.groupby(["setting", "event"])["log loss"].mean()
    return calibration_table(by).droplevel("bin").join(loss).rename_axis(["sd", "prior"])


def doubles(seed, model, games):
    """Forty players in games of 2 v 2, with partners drawn afresh for each."""
    noise = "normal" if model == "Thurstone" else "gumbel"
    data, truth = br.simulate.racing(
        players=PLAYERS,
        contests=games,
        size=2,
        team_size=2,
        matchmaking="random",
        effects=(),
        strength_sd=1,
        noise=noise,
        seed=seed,
    )
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = getattr(br, model)().fit(data, seed=seed, **SAMPLING)
    table, true = fit.strengths().loc[data.items], truth.strengths - truth.strengths.mean()
    return {
        "correlation": table["estimate"].corr(true),
        "slope": np.polyfit(table["estimate"], true, 1)[0],
        "coverage": true.between(table["lower"], table["upper"]).mean(),
    }


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = [{"setting": name} for name in SETTINGS]
        found = run("prediction/calibration", calibration, cells, replicates=30, seed=1)
        print(calibration_table(found).to_string(float_format="{:.3f}".format), end="\n\n")
        found = run("prediction/thin", thin, THIN, replicates=30, seed=1)
        print(thin_table(found).to_string(float_format="{:.3f}".format), end="\n\n")
        cells = br.studies.grid(model=["BradleyTerry", "Thurstone"], games=[600])
        found = run("prediction/doubles", doubles, cells, replicates=20, seed=2)
        measures = found.groupby(["model", "games"])[["correlation", "slope", "coverage"]]
        print(measures.agg(["mean", "sem"]).to_string(float_format="{:.3f}".format))
