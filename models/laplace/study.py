"""How near `laplace` comes to NUTS, and its bias and coverage on the design of Jeon (2012)."""

import warnings
from pathlib import Path

import pandas as pd

import bayesrank as br
from models._command import FOLDER, study_command

DATA = Path(__file__).parents[3] / "shared" / "data"
FORMULA = "x1 + x2 + x3 + x4 + x5"


def public(name, formula="", groups=()):
    return lambda: (br.read(DATA / name), br.BradleyTerry(formula, groups, fading=False))


def simulated(formula="", **settings):
    settings = {"matchmaking": "random"} | settings
    return lambda: (br.simulate.racing(**settings)[0], br.BradleyTerry(formula))


def written(*orders):
    return lambda: (br.Rankings.from_orderings(list(map(list, orders))), br.BradleyTerry())


CASES = {
    "Formula One": public("f1_2014_2025.csv", "grid", ["constructor"]),
    "football": public("football.csv", "home"),
    "sushi": public("as-saved/sushi.soc"),
    "llmfao": public("as-saved/llmfao_crowd.csv"),
    "Bramley2018_1a": public("judging/Bramley2018_1a.csv"),
    "Jones2015a_subset": public("judging/Jones2015a_subset.csv"),
    "Davies2021_novice": public("judging/Davies2021_novice.csv"),
    "thesis": simulated(FORMULA, matchmaking="fixed", seed=1),
    "three pairs each": simulated("x1", players=600, games=3, size=2, seed=2),
    "60 games of 2 v 2": simulated(
        players=24, contests=60, size=2, team_size=2, strength_sd=1.0, seed=3
    ),
    "five equal orders": written(*["abcdef"] * 5),
    "two orders of three": written("abc", "acb"),
}


def estimates(fit):
    """The items, and then the effects and the groups' SDs."""
    table = pd.concat([fit.strengths(), fit.effects()])[["estimate", "sd"]]
    return table.set_axis(table.index.map(str))


def beside_nuts(name):
    """NUTS is run once, and its table kept."""
    data, model = CASES[name]()
    kept = FOLDER / "laplace" / f"{name}.csv"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        estimates(model.fit(data, "nuts", seed=1, progress=False)).to_csv(kept, index_label="name")
    exact = pd.read_csv(kept, index_col="name", dtype={"name": str}, keep_default_na=False)
    fit = model.fit(data, "laplace")
    ours = estimates(fit)
    error = (ours["estimate"] - exact["estimate"]).abs() / exact["sd"]
    return {
        "within_0.2_sd": (error < 0.2).mean(),
        "largest_error": error.max(),
        "median_sd_ratio": (ours["sd"] / exact["sd"]).median(),
        "checks_pass": fit.diagnose().ok,
    } | vars(fit.posterior.accuracy)


def replicate(seed):
    data, truth = br.simulate.racing(seed=seed)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.BradleyTerry(FORMULA).fit(data, "laplace")
    found, true = fit.effects().loc["x1"], truth.effects["x1"]
    return {
        "bias": found["estimate"] - true,
        "coverage": float(found["lower"] <= true <= found["upper"]),
        "checks_pass": float(fit.diagnose().ok),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", br.BayesRankWarning)
    with study_command(__doc__) as run:
        results = run("laplace/coverage", replicate, [{}], replicates=200, seed=1)
    print(results[["bias", "coverage", "checks_pass"]].agg(["mean", "sem"]).round(3))
    rows = {}
    for name in CASES:
        try:
            rows[name] = beside_nuts(name)
        except br.DataError as error:  # the public data sets are kept beside the checkout
            print(f"{name} is skipped. {error}")
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())
