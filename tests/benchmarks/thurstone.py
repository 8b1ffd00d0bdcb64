"""The Thurstone posterior beside a hand-written PyMC model, and beside Bradley-Terry."""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pymc as pm

import bayesrank as br
from models.thurstone.plain import plain_model
from models.thurstone.study import league
from tests.benchmarks.harness import (
    Result,
    assert_same_posterior,
    least_ess,
    public,
    timed,
    timed_command,
)

NAMES = ["strength", "noise", "strength_sd", "noise_sd"]
SAMPLING = {"chains": 2, "tune": 400, "draws": 1000}
UNEQUAL = {"matchmaking": "random", "effects": (), "strength_sd": 1.0, "noise": "normal"}
LEAGUES = {
    "480 players, 12 games of 6": {"players": 480, "games": 12},
    "the same, with unequal noise": {"players": 480, "games": 12, "log_noise_sd": 0.5} | UNEQUAL,
    "200 players, 30 games of 4": {"players": 200, "games": 30, "size": 4, "log_noise_sd": 0.3}
    | UNEQUAL,
}


def ranked(model, frame, seed, **options):
    fit = model.fit(br.Rankings.from_long(frame), seed=seed, progress=False, **options)
    fit.strengths()
    return fit


def compare(work, data, peer="PyMC with latent scores"):
    """The least ESS per second, over strengths, noise and the SD of each.

    Ours is timed from the frame to its table; the peer, in its sampling alone.
    """
    with warnings.catch_warnings(action="ignore"):
        seconds, fit = timed(partial(ranked, br.Thurstone(), data.to_frame(), 1, **SAMPLING), 2)
        ours = fit.idata
        theirs = pm.sample(
            model=plain_model(fit.data),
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
    times = seconds, posteriors[1].attrs["sampling_time"]
    speeds = [least_ess(each, NAMES) / taken for each, taken in zip(posteriors, times, strict=True)]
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


def beside_bradley_terry():
    """Default fits, from the frame to `strengths()`: the mean over three leagues of each shape."""
    for work, shape in LEAGUES.items():
        frames = [br.simulate.racing(**shape, seed=seed)[0].to_frame() for seed in (1, 2, 3)]
        seconds = []
        for model in br.Thurstone(), br.BradleyTerry():
            # Each twice: one league may get fading and another not, and each form compiles.
            runs = [
                timed(partial(ranked, model, frame, seed), 2) for seed, frame in enumerate(frames)
            ]
            seconds.append(np.mean([taken for taken, _ in runs]))
            if isinstance(model, br.Thurstone):
                assert all(fit.diagnose().ok for _, fit in runs)
                draws = "/".join(f"{fit.n_draws:,}" for _, fit in runs)  # more show a longer run
        yield Result(f"{work} ({draws} draws)", "our BradleyTerry", *seconds, target=1 / 15)


def compare_command():
    """From process start to the verdict, beside the default fit of the same file."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "league.csv")
        br.simulate.racing(players=480, games=12, seed=1)[0].to_frame().to_csv(file, index=False)
        seconds = [
            timed_command([sys.executable, "-m", "bayesrank", verb, file, "--seed", "1"], 2)[0]
            for verb in ("compare", "fit")
        ]
    return Result("bayesrank compare, 480 players, 12 games of 6", "bayesrank fit", *seconds)


CASES = [simulated, pairs, unequal_sizes, formula_one, beside_bradley_terry, compare_command]
