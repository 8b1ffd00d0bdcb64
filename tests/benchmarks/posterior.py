"""The Bradley-Terry posterior beside the same model written by hand in PyMC, both on nutpie."""

import sys
from functools import partial

import pandas as pd

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import (
    Result,
    assert_same_posterior,
    least_ess,
    public,
    sampled_by_hand,
    timed,
    timed_command,
)

MEASURED = ["effect", "strength_sd", "constructor_group_sd", "log_draw"]
PEER = "PyMC by hand, the better of centred and not, its sampling alone"


def side_by_side(work, frame, spec, read=br.Rankings.from_long, runs=2, peer_runs=1, draws=1000):
    """Ours is a default fit, from the frame to its tables. Neither side counts compilation.

    Each rate is the total ESS over the total seconds. ESS is taken two chains at a time on both
    sides, since the least of several estimates depends on their noise.
    """
    import nutpie

    from models.bradley_terry.plain import plain_model

    def ours(seed):
        fit = spec.fit(read(frame), seed=seed, progress=False)
        fit.effects(), fit.strengths()
        return fit

    def by_hand(compiled, seed):
        options = {"save_warmup": False, "seed": seed}
        return sampled_by_hand(compiled, chains=2, draws=draws, tune=400, **options)

    def rate(sample, runs, posterior_of):
        ess = seconds = 0.0
        for seed in range(1, runs + 1):
            taken, answer = timed(partial(sample, seed), 1)
            posterior, seconds = posterior_of(answer), seconds + taken
            for first in range(0, posterior.sizes["chain"], 2):
                ess += least_ess(posterior.isel(chain=[first, first + 1]), MEASURED)
        return ess / seconds, posterior

    data = read(frame)
    spec.fit(data, chains=1, draws=8, tune=10, progress=False).strengths()
    speed, mine = rate(ours, runs, lambda fit: fit.idata.posterior)
    peers = []
    for centred in True, False:
        compiled = nutpie.compile_pymc_model(plain_model(data, spec, centred))
        peers.append(rate(partial(by_hand, compiled), peer_runs, lambda trace: trace.posterior))
    their_speed, theirs = max(peers, key=lambda peer: peer[0])
    tolerance = max(0.5, 5 / least_ess(theirs, MEASURED) ** 0.5)  # the peer may mix slowly
    assert_same_posterior(mine, theirs, [name for name in MEASURED if name in mine], tolerance)
    return Result(work, PEER, speed, their_speed, "ESS/s", 8)


def league(players, **options):
    data, _ = br.simulate.racing(players=players, games=8, matchmaking="random", seed=11)
    work = f"{players:,} players, 8 games of 6"
    return side_by_side(work, data.to_frame(), br.BradleyTerry(shapes.FORMULA), **options)


def players_2004():
    return league(2004)


def players_20000():
    return league(20000, runs=1, draws=500)


def of_shape(shape):
    data, formula = shape(600)
    return side_by_side(shape.__name__.replace("_", " "), data.to_frame(), br.BradleyTerry(formula))


def f1():
    spec = br.BradleyTerry("grid", groups=["constructor"], fading=False)  # the peer has no fading
    return side_by_side("F1", pd.read_csv(public("f1_2014_2025.csv")), spec, runs=3, peer_runs=2)


def football():
    frame, spec = pd.read_csv(public("football.csv")), br.BradleyTerry("home")
    return side_by_side("football", frame, spec, br.Rankings.from_pairs, runs=1, draws=500)


OURS = """
import bayesrank as br
data, _ = br.simulate.racing(players=30, games=10, matchmaking="random", seed=1)
data = br.Rankings.from_long(data.to_frame())
print(br.BradleyTerry("x1 + x2").fit(data, seed=1).effects()["estimate"].iloc[0])
"""
BY_HAND = """
import arviz as az, pymc as pm, bayesrank as br
from models.bradley_terry.plain import plain_model
data, _ = br.simulate.racing(players=30, games=10, matchmaking="random", seed=1)
data = br.Rankings.from_long(data.to_frame())
model = plain_model(data, br.BradleyTerry("x1 + x2"))
trace = pm.sample(model=model, chains=4, random_seed=1, progressbar=False)
print(az.summary(trace, var_names=["effect"], round_to="none")["mean"].iloc[0])
"""


def small_from_process_start():
    (ours, mean), (theirs, their_mean) = (
        timed_command([sys.executable, "-c", program], 2) for program in (OURS, BY_HAND)
    )
    assert abs(float(mean) - float(their_mean)) < 0.03
    return Result("30 players, process start to table", "a PyMC script", ours, theirs, target=1)


def small_second_fit():
    import arviz as az
    import pymc as pm

    from models.bradley_terry.plain import plain_model

    spec = br.BradleyTerry("x1 + x2")
    frames = [
        br.simulate.racing(players=30, games=10, matchmaking="random", seed=n)[0].to_frame()
        for n in range(2)
    ]
    mine, other = (map(br.Rankings.from_long, frames) for _ in range(2))

    def by_hand():
        model = plain_model(next(other), spec)
        trace = pm.sample(model=model, chains=4, random_seed=1, progressbar=False)
        return az.summary(trace, var_names=["effect"], round_to="none")

    ours, table = timed(lambda: spec.fit(next(mine), seed=1).effects(), len(frames))
    theirs, their_table = timed(by_hand, len(frames))
    assert (abs(table["estimate"] - their_table["mean"].to_numpy()) < 0.25 * table["sd"]).all()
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
