"""Point fits beside choix and evalica, and as the players grow tenfold."""

import importlib
import tracemalloc

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks.harness import Result, Unavailable, public, timed


def peer(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Unavailable(f"{name} is not installed") from None


def mle(data):
    return br.BradleyTerry().fit(data, method="mle")


def beside_choix(work, data):
    """I-LSR is choix's fastest way to the maximum. Each side starts from its own form of data."""
    choix, orders = peer("choix"), np.split(data.item, data.starts[1:-1])
    orders = [o.tolist() for o, n in zip(orders, data.weight, strict=True) for _ in range(int(n))]
    ours, fit = timed(lambda: mle(data))
    theirs, strengths = timed(lambda: choix.ilsr_rankings(data.n_items, orders))
    assert np.allclose(fit.coefficients, strengths - strengths.mean(), atol=1e-4)
    return Result(work, "choix.ilsr_rankings", ours, theirs, target=20)


def sushi():
    return beside_choix("mle, sushi", br.read(public("as-saved/sushi.soc")))


def many_items():
    data, _ = br.simulate.racing(
        players=2000, contests=6700, matchmaking="random", effects=(), strength_sd=1, seed=1
    )
    return beside_choix("mle, 2,000 items in 6,700 contests of 6", data)


def labelled_pairs():
    evalica = peer("evalica")
    for n_items in (100, 1000, 3000):
        rng = np.random.default_rng(n_items)
        strength, names = rng.normal(size=n_items), np.array([f"p{n}" for n in range(n_items)])
        a = rng.integers(n_items, size=10**6)
        b = (a + rng.integers(1, n_items, size=len(a))) % n_items
        won = strength[a] - strength[b] > rng.logistic(size=len(a))
        frame = pd.DataFrame({"a": names[a], "b": names[b], "outcome": np.where(won, "a", "b")})
        winners = [evalica.Winner.X if first else evalica.Winner.Y for first in won]
        ours, fit = timed(lambda frame=frame: mle(br.Rankings.from_pairs(frame)))
        theirs, found = timed(lambda f=frame, w=winners: evalica.bradley_terry(f["a"], f["b"], w))
        strengths = np.log(found.scores[fit.data.items].to_numpy())
        assert np.allclose(fit.coefficients, strengths - strengths.mean(), atol=1e-3)
        yield Result(
            f"mle, 1M labelled pairs of {n_items:,} items", "evalica", ours, theirs, target=5
        )


def cost(players, matchmaking, method):
    """The seconds and the peak megabytes of a pairwise fit on the thesis's design."""
    data, _ = br.simulate.racing(players=players, matchmaking=matchmaking, seed=1)
    model = br.BradleyTerry("x1 + x2 + x3 + x4 + x5", likelihood="pairwise")
    seconds, _ = timed(lambda: model.fit(data, method=method))
    tracemalloc.start()
    model.fit(data, method=method)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, peak


def ten_times_the_players():
    for matchmaking in ("fixed", "random"):
        for method in ("mle", "map"):
            small, large = (cost(players, matchmaking, method) for players in (2000, 20000))
            work = f"{method}, 20,000 players, {matchmaking} groups"
            for unit, ours, base in zip(("s", "MB"), large, small, strict=True):
                yield Result(work, "15 times that of 2,000 players", ours, 15 * base, unit, 1)


CASES = [sushi, many_items, labelled_pairs, ten_times_the_players]
