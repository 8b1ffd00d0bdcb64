"""Simulation-based calibration: is the truth's rank among the posterior's draws uniform?"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from arviz_stats.base import array_stats
from pytensor.compile import Mode

import bayesrank as br
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.results.prediction.replays import with_places
from models._command import study_command

# The model that draws the data must be the one that is fitted, so nothing is left to a test.
ROLES = {"x1": "condition"}
MODELS = {
    "bradley_terry": br.BradleyTerry("x1", roles=ROLES, fading=False),
    "thurstone": br.Thurstone("x1", roles=ROLES),
    "mixture": br.PlackettLuceMixture("x1", tastes=1, personal=False, roles=ROLES),
    "pairwise": br.BradleyTerry("x1", likelihood="pairwise", roles=ROLES, fading=False),
}
SAMPLING = {"chains": 2, "tune": 300, "draws": 300, "cores": 1, "progress": False}
THINNING = 6
LEVEL = 0.05


def from_the_prior(spec, seed, items, contests):
    """Draw parameters and then results from the PyMC model itself; contests are of six."""
    schedule, _ = br.simulate.racing(
        players=items, contests=contests, matchmaking="random", effects=(0.0,), seed=seed
    )
    if spec.likelihood == "pairwise":  # a product over pairs cannot generate a ranking
        spec = replace(spec, likelihood="ranking")
    model = spec.build(schedule)
    variables = [*model.free_RVs, *model.deterministics, model["place"]]
    *values, place = pm.draw(variables, random_seed=seed + 1, mode=Mode("py", None))
    truth = {variable.name: value for variable, value in zip(variables, values, strict=False)}
    return with_places(schedule, place), truth


def at_the_truth(fit, truth):
    """The fit, with the truth as its only draw."""
    posterior = fit.posterior.trace["posterior"]
    values = {name: (posterior[name].dims, value[None, None]) for name, value in truth.items()}
    statistics = fit.posterior.trace["sample_stats"].to_dataset().isel(chain=[0], draw=[0])
    groups = {"posterior": xr.Dataset(values), "sample_stats": statistics}
    return replace(fit, posterior=SampledPosterior(xr.DataTree.from_dict(groups)))


def quantities(fit):
    """Draws of every top-level parameter, of one item's, and of the log-likelihood."""
    strength = fit.draws("strength")
    blocks, column = fit.pointwise(fit.data, fit.design)
    found = {
        "log_likelihood": np.hstack(list(blocks))[:, column].sum(axis=1),
        "strength": strength[:, 0] - strength.mean(axis=1),
    }
    scalars = ("strength_sd", "noise_sd", "semi_share", "reversed_fraction", "sharpness_sd")
    found |= {name: fit.draws(name) for name in scalars if fit.has(name)}
    vectors = ("effect", "adjustment", "noise")
    return found | {name: fit.draws(name)[:, 0] for name in vectors if fit.has(name)}


def replicate(seed, model, items=8, contests=30):
    """For each quantity, where the truth falls among the draws, from 0 to 1."""
    data, truth = from_the_prior(MODELS[model], seed, items, contests)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = MODELS[model].fit(data, seed=seed, **SAMPLING)
    true, rng = quantities(at_the_truth(fit, truth)), np.random.default_rng([seed, 1])
    rows = []
    for name, draws in quantities(fit).items():
        below = draws[::THINNING] < true[name]
        position = (below.sum() + rng.random()) / (len(below) + 1)
        rows.append(
            {"quantity": name, "position": position, "r_hat": fit.posterior.convergence.r_hat}
        )
    return rows


def uniformity(results):
    """Per quantity, ArviZ's test of uniformity, and how often the central 90% held the truth."""
    positions = results.groupby(["model", "quantity"], sort=False)["position"]
    return positions.agg(
        p_value=lambda values: float(array_stats.uniformity_test(values.to_numpy())[0]),
        covered=lambda values: values.between(0.05, 0.95).mean(),
    )


def verdicts(table):
    """A model passes unless a quantity fails at Bonferroni's level."""
    by_model = table.groupby("model", sort=False)
    least, count = by_model["p_value"].min(), by_model.size()
    return pd.DataFrame({"quantities": count, "least_p": least, "passes": least * count > LEVEL})


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = br.studies.grid(model=list(MODELS))
        results = run("calibration/ranks", replicate, cells, replicates=100, seed=1)
        # The mixture fails above, where its truths are themselves an unusual draw from the prior.
        again = run("calibration/again", replicate, [{"model": "mixture"}], replicates=500, seed=2)
    results = pd.concat([results, again.assign(model="mixture, again")])
    table = uniformity(results)
    print(table.to_string(float_format="{:.2g}".format), end="\n\n")
    print(verdicts(table).assign(worst_r_hat=results.groupby("model")["r_hat"].max()))
