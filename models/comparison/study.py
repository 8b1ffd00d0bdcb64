"""Does `compare` find the model that made the data, and does its test of effects find a bias?"""

import warnings

import bayesrank as br
from bayesrank.comparison.effects import EffectComparison
from models._command import study_command

MODELS = {
    "plackett_luce": br.BradleyTerry(),
    "thurstone": br.Thurstone(),
    "mixture": br.PlackettLuceMixture(),
}
# Both rivals can mimic Plackett-Luce closely, so it takes the most data to single out.
DRAWS = [(100, list(MODELS), 20), (1000, list(MODELS), 3), (5000, ["plackett_luce"], 1)]
FORMULA = "x1 + x2 + x3 + x4 + x5"
SAMPLING = {"chains": 2, "tune": 300, "draws": 400, "cores": 1, "progress": False}


def sampled(model, data, seed):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        return model.fit(data, seed=seed, **SAMPLING)


def simulated(truth, contests, seed):
    """Ten items in contests of six."""
    if truth == "mixture":
        careless = {"semi": contests // 5, "reversed": contests // 20}
        return br.simulate.referees(
            items=10, referees=contests, items_per_referee=6, strength_sd=1.5, seed=seed, **careless
        )[0]
    noise = {"strength_sd": 1.5}
    if truth == "thurstone":
        noise = {"strength_sd": 1.0, "noise": "normal", "log_noise_sd": 0.5}
    return br.simulate.racing(
        players=10, contests=contests, matchmaking="random", effects=(), seed=seed, **noise
    )[0]


def recovery(seed, truth, contests):
    """Where the true model stands, by leave-one-out alone."""
    data = simulated(truth, contests, seed)
    fits = {name: sampled(model, data, seed) for name, model in MODELS.items()}
    table = br.compare(fits, refit=False).predictive
    behind = -table["elpd_diff"] > 2 * table["diff_se"]
    last = table.drop(truth).index[-1]
    pair = br.compare({name: fits[name] for name in (truth, last)}, refit=False).predictive
    return {
        "first": table.index[0] == truth,
        "within_two_errors": not behind[truth],
        "separated": pair.loc[last, "elpd_diff"] < -2 * pair.loc[last, "diff_se"],
        "lead_over_last": table.loc[truth, "elpd"] - table.loc[last, "elpd"],
        "its_error": pair["diff_se"].max(),
    }


def disagreement(seed, confounding, adjust):
    """The test for the first effect, on the design of Jeon (2012)."""
    data, _ = br.simulate.racing(confounding=confounding, seed=seed)
    fits = {
        "posterior": sampled(br.BradleyTerry(FORMULA, adjust=adjust), data, seed),
        "conditional": br.ConditionalPairwise(FORMULA).fit(data, method="mle"),
    }
    tested = EffectComparison.of(fits, 0.95).table.xs("posterior", level="fit")
    return {
        "x1_alone": tested.loc["x1", "p_difference"] < 0.05,
        "x1_disagrees": tested.loc["x1", "disagrees"],
        "any_disagrees": tested["disagrees"].any(),
    }


def means(results, by):
    return results.drop(columns=["replicate", "seed"]).groupby(by, sort=False).mean().round(2)


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = br.studies.grid(confounding=[0.0, 0.5], adjust=[True, False])
        tests = run("comparison/disagreement", disagreement, cells, replicates=100, seed=1)
        print(means(tests, ["confounding", "adjust"]).to_string(), end="\n\n", flush=True)
        for contests, truths, replicates in DRAWS:
            cells = br.studies.grid(truth=truths, contests=[contests])
            found = run(f"comparison/recovery_{contests}", recovery, cells, replicates, seed=1)
            print(means(found, ["contests", "truth"]).to_string(), end="\n\n", flush=True)
