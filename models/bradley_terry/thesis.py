"""Simulations 1 to 6 of Jeon (2012, section 5.2), and its section 5.3 on simulated races.

Prints the tables of thesis.md, and draws its figures into figures/, both beside this file.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

import bayesrank as br
from bayesrank.studies import grid
from models._command import study_command
from models.bradley_terry import thesis_races

FIGURES = Path(__file__).parent / "figures"
FORMULA = "x1 + x2 + x3 + x4 + x5"
VAGUE = {"variance_shape": 0.01, "variance_scale": 0.01}
METHODS = {
    "conditional": (br.ConditionalPairwise(FORMULA), "mle"),
    "pairwise map": (br.BradleyTerry(FORMULA, likelihood="pairwise"), "map"),
    "pairwise mle": (br.BradleyTerry(FORMULA, likelihood="pairwise"), "mle"),
    "pairwise map, vague": (br.BradleyTerry(FORMULA, likelihood="pairwise", priors=VAGUE), "map"),
    "ranking map": (br.BradleyTerry(FORMULA), "map"),
    "ranking mle": (br.BradleyTerry(FORMULA), "mle"),
    "mcem": (br.BradleyTerry(FORMULA), "mcem"),
    "posterior": (br.BradleyTerry(FORMULA), "nuts"),
}
THESIS = ["conditional", "pairwise map", "pairwise mle"]
SAMPLED = {"mcem": 30, "posterior": 100}  # replicates; these take a second or more a fit


def errors(seed, method, players=200, games=3, effect=1.0):
    """Per term, one fit's error and whether its interval covers; NaN if no estimate exists."""
    effects = (effect, 0, 0, 0, 0)
    data, truth = br.simulate.racing(players=players, games=games, effects=effects, seed=seed)
    model, how = METHODS[method]
    try:
        with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
            table = model.fit(data, method=how, seed=seed, progress=False).effects()
    except br.DataError:
        return [{"term": term, "error": np.nan, "covers": np.nan} for term in truth.effects.index]
    covers = truth.effects.between(table["lower"], table["upper"]).astype(float)
    found = pd.DataFrame({"error": table["estimate"] - truth.effects, "covers": covers})
    return found.rename_axis("term").reset_index().to_dict("records")


def standardised(seed, players):
    """The conditional estimate's error in x1, over the thesis's standard error and over ours."""
    data, _ = br.simulate.racing(players=players, seed=seed)
    fit = br.ConditionalPairwise(FORMULA).fit(data, method="mle")
    estimate, sd = fit.effects().loc["x1", ["estimate", "sd"]]
    published = fit.standard_errors().loc["x1", "inverse_information"]
    return {"inverse information": (estimate - 1) / published, "corrected": (estimate - 1) / sd}


def agreement(seed, players):
    """The effects and the SD of strengths, by mcem and from the unadjusted posterior."""
    data, _ = br.simulate.racing(players=players, seed=seed)
    model = br.BradleyTerry(FORMULA, adjust=False)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        em, posterior = (
            model.fit(data, how, seed=seed, progress=False) for how in ("mcem", "nuts")
        )
    sampled, spread = posterior.effects()[["estimate", "sd"]], posterior.draws("strength_sd")
    sampled.loc["sd(strength)"] = spread.mean(), spread.std()
    table = pd.concat([em.effects(), em.population()])[["estimate", "sd"]].add_prefix("mcem ")
    return table.join(sampled.add_prefix("posterior ")).reset_index().to_dict("records")


def summary(table, by):
    return table.groupby(by, sort=False).agg(
        fits=("error", "count"),
        bias=("error", "mean"),
        sd=("error", "std"),
        mse=("error", lambda error: (error**2).mean()),
        covers=("covers", "mean"),
    )


def show(title, table):
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def new_axes(x_label, y_label):
    axes = Figure(figsize=(5.5, 3.4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(axes, name):
    FIGURES.mkdir(exist_ok=True)
    axes.figure.savefig(FIGURES / f"thesis-{name}.png", dpi=110)


def draw_bias(table, setting, label, name):
    """Show x1's bias against a setting, with bars of two Monte Carlo standard errors."""
    first = summary(table[table["term"] == "x1"], ["method", setting])
    show(f"Figure {name}: the effect of x1", first)
    axes = new_axes(label, "bias in ψ1")
    axes.axhline(0, color="grey", linewidth=0.8)
    for method, rows in first.reset_index().sort_values(setting).groupby("method"):
        reach = 2 * rows["sd"] / np.sqrt(rows["fits"])
        axes.errorbar(rows[setting], rows["bias"], reach, marker="o", markersize=4, label=method)
    axes.legend(frameon=False)
    save(axes, name.replace(".", "-"))


def consistency(run):
    cells = grid(method=["conditional"], players=[50, 100, 250, 500, 1000])
    table = run("thesis/consistency", errors, cells, 200, seed=1).query("term == 'x1'").dropna()
    show("Figure 5.1: the conditional estimate of x1's effect", summary(table, "players"))
    axes = new_axes("players", "conditional estimate of ψ1")
    estimates = (1 + table["error"]).groupby(table["players"]).agg(list)
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.boxplot(list(estimates), tick_labels=estimates.index, flierprops={"markersize": 3})
    save(axes, "5-1")


def normality(run):
    table = run("thesis/normality", standardised, grid(players=[500, 1000, 2000]), 1000, seed=2)
    distance = table.set_index("players")[["inverse information", "corrected"]].abs()
    shares = {
        prob: (distance < norm.ppf((1 + prob) / 2)).groupby("players").mean().unstack()
        for prob in (0.9, 0.95, 0.99)
    }
    show("Table 5.1: coverage for x1", pd.DataFrame(shares))


def accuracy(run):
    cells = grid(method=[name for name in METHODS if name not in SAMPLED])
    tables = [run("thesis/accuracy", errors, cells, 200, seed=3)]
    for method, replicates in SAMPLED.items():
        tables += [
            run(f"thesis/accuracy_{method}", errors, [{"method": method}], replicates, seed=3)
        ]
    show("Table 5.2", summary(pd.concat(tables), ["method", "term"]))


def bias_by_effect(run):
    effects = [0.0, 0.5, 1.0, 1.5, 2.0]
    tables = [run("thesis/effect", errors, grid(method=THESIS, effect=effects), 200, seed=4)]
    cells = grid(method=["posterior"], effect=effects[::2])
    tables += [run("thesis/effect_posterior", errors, cells, 10, seed=4)]
    draw_bias(pd.concat(tables), "effect", "true ψ1", "5.2")


def bias_by_players(run):
    designs = [{"players": 600 // games, "games": games} for games in (6, 5, 4, 3)]
    cells = [design | {"method": method} for method in THESIS for design in designs]
    tables = [run("thesis/players", errors, cells, 200, seed=5)]
    cells = [design | {"method": "posterior"} for design in designs[::3]]
    tables += [run("thesis/players_posterior", errors, cells, 10, seed=5)]
    draw_bias(pd.concat(tables), "players", "players, in about 100 games", "5.3")


def large(run):
    tables = [run("thesis/large", errors, grid(method=THESIS[:1], players=[20000]), 200, seed=6)]
    tables += [
        run("thesis/large_free", errors, grid(method=THESIS[1:], players=[20000]), 10, seed=6)
    ]
    show("Table 5.3", summary(pd.concat(tables), ["method", "term"]))
    table = run("thesis/mcem", agreement, grid(players=[2000]), 1, seed=6)
    show("mcem beside the posterior", table.set_index("term").filter(regex="mcem|posterior"))


def main():
    with study_command(__doc__) as run:
        for simulation in (
            consistency,
            normality,
            accuracy,
            bias_by_effect,
            bias_by_players,
            large,
        ):
            simulation(run)
    thesis_races.main()


if __name__ == "__main__":
    main()
