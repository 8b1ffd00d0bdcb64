"""`laplace`, up to the leaderboard: beside our own NUTS and evalica, and at scale."""

from functools import partial

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, peak_memory, public, timed
from tests.benchmarks.point_fits import beside_evalica


def beside_nuts(work, read, model):
    model.fit(read(), "nuts", chains=1, draws=4, tune=10)  # compiles
    ours, table = timed(lambda: model.fit(read(), "laplace").strengths())
    theirs, exact = timed(lambda: model.fit(read(), "nuts", seed=1).strengths(), repeats=1)
    assert ((table["estimate"] - exact["estimate"]).abs() / exact["sd"]).quantile(0.95) < 0.2
    return Result(f"laplace and strengths, {work}", "our NUTS", ours, theirs, target=20)


def players_2004():
    read = partial(br.Rankings.from_long, shapes.racing(2004).to_frame())
    return beside_nuts("2,004 players", read, br.BradleyTerry(shapes.FORMULA))


def football():
    read = partial(br.read, public("football.csv"))
    return beside_nuts("football", read, br.BradleyTerry("home"))


def votes():
    for n_items, draws in (100, 0), (1000, 0), (3000, 0), (1000, 0.7):
        yield from beside_evalica("laplace", n_items, draws)


def ties():
    """What ties cost, in contests of six."""

    def seconds(shape):
        frame, model = shape(2004)[0].to_frame(), br.BradleyTerry(shapes.FORMULA)
        return timed(lambda: model.fit(br.Rankings.from_long(frame), "laplace").strengths())[0]

    work = "laplace and strengths, 2,004 players, one neighbour in seven tied"
    return Result(work, "the same with no ties", seconds(shapes.ties), seconds(shapes.equal_sizes))


def players_100000():
    data, truth = br.simulate.racing(
        players=100_000, matchmaking="random", strength_sd=1.0, seed=23
    )
    fit = br.BradleyTerry(shapes.FORMULA).fit(br.Rankings.from_long(data.to_frame()))
    table = fit.strengths()
    true = (truth.strengths - truth.strengths.mean())[table.index]
    assert fit.method == "laplace"
    assert fit.diagnose().ok, fit.diagnose()
    assert 0.94 < true.between(table["lower"], table["upper"]).mean() < 0.96
    work = "Default fit and strengths, 100,000 players"
    return Result(work, "the limit", peak_memory(), 1, "GB", target=1)


CASES = [players_2004, football, votes, ties, players_100000]
