"""`laplace`, from data to the leaderboard: beside our own NUTS and evalica, and at scale."""

import numpy as np

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, peak_memory, public, timed
from tests.benchmarks.point_fits import million_votes, peer


def beside_nuts(work, data, model):
    model.fit(data, "nuts", chains=1, draws=4, tune=10)  # compiles
    ours, table = timed(lambda: model.fit(data, "laplace").strengths())
    theirs, exact = timed(lambda: model.fit(data, "nuts", seed=1).strengths(), repeats=1)
    assert ((table["estimate"] - exact["estimate"]).abs() / exact["sd"]).quantile(0.95) < 0.2
    return Result(f"laplace and strengths, {work}", "our NUTS", ours, theirs, target=20)


def players_2004():
    return beside_nuts("2,004 players", shapes.racing(2004), br.BradleyTerry(shapes.FORMULA))


def football():
    return beside_nuts("football", br.read(public("football.csv")), br.BradleyTerry("home"))


def leaderboard(frame):
    return br.BradleyTerry().fit(br.Rankings.from_pairs(frame), "laplace").strengths()


def votes():
    evalica = peer("evalica")
    for n_items in (100, 1000, 3000):
        frame, winners = million_votes(n_items)
        ours, table = timed(lambda frame=frame: leaderboard(frame))
        theirs, found = timed(lambda f=frame, w=winners: evalica.bradley_terry(f["a"], f["b"], w))
        assert np.corrcoef(table["estimate"], np.log(found.scores[table.index]))[0, 1] > 0.999
        work = f"laplace and strengths, 1M labelled pairs of {n_items:,} items"
        yield Result(work, "evalica's point fit", ours, theirs, target=5)


def players_100000():
    data, truth = br.simulate.racing(
        players=100_000, matchmaking="random", strength_sd=1.0, seed=23
    )
    fit = br.BradleyTerry(shapes.FORMULA).fit(data)
    table = fit.strengths()
    true = (truth.strengths - truth.strengths.mean())[table.index]
    assert fit.method == "laplace"
    assert fit.diagnose().ok, fit.diagnose()
    assert 0.94 < true.between(table["lower"], table["upper"]).mean() < 0.96
    work = "Default fit and strengths, 100,000 players"
    return Result(work, "the limit", peak_memory(), 1, "GB", target=1)


CASES = [players_2004, football, votes, players_100000]
