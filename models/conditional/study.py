"""Coverage of the conditional model's intervals, and the simulations of Jeon (2012, section 5.2).

All data are simulated, with effects (1, 0, 0, 0, 0) and strengths of SD 2.
"""

import numpy as np

import bayesrank as br
from bayesrank.studies import grid
from models._command import study_command

Z = 1.959964
MODEL = br.ConditionalPairwise("x1 + x2 + x3 + x4 + x5")
DESIGNS = {
    "504 players in sixes, 3 games each": {"players": 504},
    "8 players, 300 games of 5": {"players": 8, "contests": 300, "size": 5},
    "30 players, 100 games of 20": {"players": 30, "contests": 100, "size": 20},
    "300 players, 1,500 games of 6": {"players": 300, "contests": 1500, "size": 6},
}


def league(seed, design):
    settings = DESIGNS[design]
    matchmaking = "random" if "contests" in settings else "fixed"
    return br.simulate.racing(seed=seed, matchmaking=matchmaking, **settings)


def coverage(seed, design):
    """Per term, whether the 95% interval from each standard error holds the truth."""
    data, truth = league(seed, design)
    fit = MODEL.fit(data, method="mle")
    errors = fit.standard_errors().assign(reported=fit.effects()["sd"])
    covers = errors.ge((fit.effects()["estimate"] - truth.effects).abs() / Z, axis=0)
    return covers.reset_index().to_dict("records")


def posterior(seed, design):
    """Per term, the posterior's SD over the standard error, and whether its interval covers."""
    data, truth = league(seed, design)
    fit = MODEL.fit(data, seed=seed, chains=2, progress=False)
    sampled = fit.effects()
    table = sampled[[]].assign(
        ratio=sampled["sd"] / MODEL.fit(data, method="mle").effects()["sd"],
        covers=truth.effects.between(sampled["lower"], sampled["upper"]),
        ok=fit.diagnose().ok,
    )
    return table.reset_index().to_dict("records")


def rare_level(seed, design, entries):
    """Whether the interval covers for a level of no effect that a few entries have."""
    frame = league(seed, design)[0].to_frame()
    chosen = np.random.default_rng([seed, 1]).choice(len(frame), entries, replace=False)
    data = br.Rankings.from_long(frame.assign(rare=frame.index.isin(chosen)))
    try:
        fit = br.ConditionalPairwise("x1 + rare").fit(data, method="mle")
    except br.BayesRankError:
        return {"finite": False, "sandwiches": np.nan, "reported": np.nan}
    errors, reach = fit.standard_errors().iloc[1], abs(fit.effects()["estimate"].iloc[1]) / Z
    sandwiches = errors[["by_item", "by_contest"]].max()
    return {
        "finite": True,
        "sandwiches": float(sandwiches > reach),
        "reported": float(errors.max() > reach),
    }


def accuracy(seed, players, confounding):
    data, _ = br.simulate.racing(players=players, confounding=confounding, seed=seed)
    row = MODEL.fit(data, method="mle").effects().loc["x1"]
    return {"error": row["estimate"] - 1, "covers": bool(row["lower"] < 1 < row["upper"])}


def main():
    designs = grid(design=list(DESIGNS))
    with study_command(__doc__) as run:
        table = run("conditional/coverage", coverage, designs, replicates=1000, seed=1)
        errors = ["inverse_information", "by_item", "by_contest", "reported"]
        shares = table.groupby(["design", "term"], sort=False)[errors].mean()
        print("Coverage of 95% intervals", shares.round(3).to_string(), sep="\n")

        cells = grid(design=list(DESIGNS)[1:3], entries=[3, 10, 30, 60])
        table = run("conditional/rare_level", rare_level, cells, replicates=400, seed=1)
        shares = table.groupby(["design", "entries"])[["finite", "sandwiches", "reported"]].mean()
        print("\nCoverage for a rare level", shares.round(3).to_string(), sep="\n")

        cells = grid(players=[200, 2000, 20000], confounding=[0, 0.25])
        table = run("conditional/accuracy", accuracy, cells, replicates=200, seed=1)
        summary = table.groupby(["players", "confounding"]).agg(
            bias=("error", "mean"),
            sd=("error", "std"),
            mse=("error", lambda error: np.mean(error**2)),
            covers=("covers", "mean"),
        )
        print("\nThe estimate of x1's effect", summary.round(4).to_string(), sep="\n")

        table = run("conditional/posterior", posterior, designs, replicates=4, seed=1)
        summary = table.groupby("design", sort=False).agg(
            least=("ratio", "min"),
            mean=("ratio", "mean"),
            most=("ratio", "max"),
            covers=("covers", "mean"),
            ok=("ok", "mean"),
        )
        print("\nPosterior SD over the standard error", summary.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
