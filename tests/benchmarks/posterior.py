"""The Bradley-Terry posterior beside the same model written by hand in PyMC, both on nutpie."""

import sys
import time
from functools import partial

import numpy as np

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import (
    Result,
    assert_same_posterior,
    least_ess,
    public,
    timed,
    timed_command,
)

MEASURED = ["effect", "strength_sd", "constructor_group_sd", "log_draw"]
PEER = "PyMC, the better of centred and non-centred"


def side_by_side(work, data, spec, draws=1000, runs=1):
    """Each side's rate is its total ESS over its total seconds, in some runs of two chains."""
    import arviz as az
    import nutpie

    from models.bradley_terry.plain import plain_model

    def ours(**options):
        fit = spec.fit(data, **options)
        return fit.idata.posterior, fit.idata.posterior.sampling_time, fit.seconds

    def by_hand(compiled, **options):
        started = time.perf_counter()
        draws = nutpie.sample(compiled, progress_bar=False, save_warmup=False, **options).posterior
        sampled = time.perf_counter()
        checked = draws.to_dataset()[[name for name in draws if not name.endswith("_z")]]
        az.rhat(checked), az.ess(checked)
        return draws, sampled - started, time.perf_counter() - started

    def rates(sample):
        ess, seconds = 0.0, np.zeros(2)
        for seed in range(1, runs + 1):
            posterior, *taken = sample(chains=2, draws=draws, tune=400, seed=seed)
            ess, seconds = ess + least_ess(posterior, MEASURED), seconds + taken
        return *(ess / seconds), posterior

    spec.fit(data, chains=1, draws=4, tune=10)
    sampling, whole, mine = rates(ours)
    forms = (nutpie.compile_pymc_model(plain_model(data, spec, form)) for form in (True, False))
    peers = [rates(partial(by_hand, compiled)) for compiled in forms]
    their_sampling, _, theirs = max(peers, key=lambda peer: peer[0])
    tolerance = max(0.5, 5 / least_ess(theirs, MEASURED) ** 0.5)  # the peer may mix slowly
    assert_same_posterior(mine, theirs, [name for name in MEASURED if name in mine], tolerance)
    yield Result(f"Sampling: {work}", PEER, sampling, their_sampling, "ESS/s", 4)
    their_whole = max(peer[1] for peer in peers)
    yield Result(f"Whole fit: {work}", "the same, with its checks", whole, their_whole, "ESS/s", 2)


def league(players, **options):
    return br.simulate.racing(players=players, games=8, matchmaking="random", seed=11, **options)[0]


def players_2004():
    return side_by_side(
        "2,004 players, 8 games of 6", league(2004), br.BradleyTerry(shapes.FORMULA), runs=3
    )


def players_20000():
    return side_by_side(
        "20,000 players, 8 games of 6", league(20000), br.BradleyTerry(shapes.FORMULA), 500
    )


def of_shape(shape):
    data, formula = shape(600)
    return side_by_side(shape.__name__.replace("_", " "), data, br.BradleyTerry(formula))


def f1():
    spec = br.BradleyTerry("grid", groups=["constructor"], fading=False)
    return side_by_side("F1", br.read(public("f1_2014_2025.csv")), spec, runs=6)


def football():
    return side_by_side("football", br.read(public("football.csv")), br.BradleyTerry("home"), 500)


OURS = """
import bayesrank as br
data, _ = br.simulate.racing(players=30, games=10, matchmaking="random", seed=1)
print(br.BradleyTerry("x1 + x2").fit(data, seed=1).effects()["estimate"].iloc[0])
"""
BY_HAND = """
import arviz as az, pymc as pm, bayesrank as br
from models.bradley_terry.plain import plain_model
data, _ = br.simulate.racing(players=30, games=10, matchmaking="random", seed=1)
model = plain_model(data, br.BradleyTerry("x1 + x2"))
trace = pm.sample(model=model, chains=4, random_seed=1, progressbar=False)
print(az.summary(trace, var_names=["effect"], round_to="none")["mean"].iloc[0])
"""


def small_from_process_start():
    (ours, mean), (theirs, their_mean) = (
        timed_command([sys.executable, "-c", program]) for program in (OURS, BY_HAND)
    )
    assert abs(float(mean) - float(their_mean)) < 0.03
    return Result("30 players, process start to table", "a PyMC script", ours, theirs, target=1)


def small_second_fit():
    import pymc as pm

    from models.bradley_terry.plain import plain_model

    spec = br.BradleyTerry("x1 + x2")
    sets = [
        br.simulate.racing(players=30, games=10, matchmaking="random", seed=n)[0] for n in range(3)
    ]
    mine, other = iter(sets), iter(sets)
    options = {"chains": 4, "random_seed": 1, "progressbar": False}
    ours, fit = timed(lambda: spec.fit(next(mine), seed=1))
    theirs, trace = timed(lambda: pm.sample(model=plain_model(next(other), spec), **options))
    assert_same_posterior(fit.idata.posterior, trace.posterior, ["effect", "strength_sd"])
    return Result(
        "30 players, a second fit in one process", "a fresh pm.sample", ours, theirs, target=4
    )


CASES = [
    players_2004,
    players_20000,
    f1,
    football,
    small_from_process_start,
    small_second_fit,
    *shapes.each(
        of_shape,
        *(shapes.unequal_sizes, shapes.pairs, shapes.draws, shapes.ties, shapes.many_levels),
        *(shapes.few_games, shapes.many_games, shapes.attributes),
    ),
]
