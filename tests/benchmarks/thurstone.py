"""The Thurstone posterior beside a hand-written PyMC model."""

import warnings

import numpy as np
import pymc as pm

import bayesrank as br
from models.thurstone.plain import plain_model
from models.thurstone.study import league
from tests.benchmarks.harness import Result, assert_same_posterior, least_ess, public

NAMES = ["strength", "noise", "strength_sd", "noise_sd"]
SAMPLING = {"chains": 2, "tune": 400, "draws": 1000}


def compare(work, data, peer="PyMC with latent scores"):
    """The least ESS per second of sampling, over strengths, noise and the SD of each."""
    with warnings.catch_warnings(action="ignore"):
        ours = br.Thurstone().fit(data, seed=1, progress=False, **SAMPLING).idata
        theirs = pm.sample(
            model=plain_model(data),
            nuts_sampler="nutpie",
            var_names=NAMES,
            random_seed=1,
            progressbar=False,
            **SAMPLING,
        )
    posteriors = [trace["posterior"].to_dataset() for trace in (ours, theirs)]
    for posterior in posteriors:
        posterior["strength"] = posterior["strength"] - posterior["strength"].mean("item")
    assert_same_posterior(*posteriors, NAMES, tolerance=0.5)  # the latent model mixes slowly
    speeds = [least_ess(each, NAMES) / each.attrs["sampling_time"] for each in posteriors]
    return Result(work, peer, *speeds, unit="ESS/s", target=3)


def simulated():
    return compare("Thurstone posterior, 400 contests of 6", league(seed=1).data)


def pairs():
    data, _ = br.simulate.racing(
        players=100, contests=10_000, size=2, matchmaking="random", effects=(), strength_sd=0.7,
        noise="normal", log_noise_sd=0.5, seed=1,
    )  # fmt: skip
    return compare("Thurstone posterior, 10,000 pairs", data, "PyMC with the closed form")


def unequal_sizes():
    """The first 2 to 12 to sign up, of 60 players, take part in each contest."""
    rng = np.random.default_rng(1)
    strength, noise = rng.normal(0, 0.7, 60), np.sqrt(0.5) * rng.lognormal(0, 0.5, 60)
    fields = [rng.permutation(60)[:size] for size in rng.integers(2, 13, 300)]
    orders = [field[np.argsort(-rng.normal(strength[field], noise[field]))] for field in fields]
    data = br.Rankings.from_orderings([order.tolist() for order in orders])
    return compare("Thurstone posterior, 300 contests of 2 to 12", data)


def formula_one():
    data = br.read(public("f1_2014_2025.csv"), where={"season": list(range(2021, 2026))})
    return compare("Thurstone posterior, F1 2021-2025", data)


CASES = [simulated, pairs, unequal_sizes, formula_one]
