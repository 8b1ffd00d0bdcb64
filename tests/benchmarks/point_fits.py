"""Point fits beside choix, evalica, and R's `coxph`."""

import importlib

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, Unavailable, public, timed
from tests.benchmarks.rlang import numbered, survival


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
    ours, table = timed(lambda: mle(data).strengths())
    theirs, strengths = timed(lambda: choix.ilsr_rankings(data.n_items, orders))
    assert np.allclose(table["estimate"][data.items], strengths - strengths.mean(), atol=1e-4)
    return Result(work, "choix.ilsr_rankings", ours, theirs, target=20)


def sushi():
    return beside_choix("mle, sushi", br.read(public("as-saved/sushi.soc")))


def many_items():
    data, _ = br.simulate.racing(
        players=2000, contests=6700, matchmaking="random", effects=(), strength_sd=1, seed=1
    )
    return beside_choix("mle, 2,000 items in 6,700 contests of 6", data)


def million_votes(n_items):
    """A frame of pairs, and its outcomes as evalica takes them."""
    rng = np.random.default_rng(n_items)
    strength, names = rng.normal(size=n_items), np.array([f"p{n}" for n in range(n_items)])
    a = rng.integers(n_items, size=10**6)
    b = (a + rng.integers(1, n_items, size=len(a))) % n_items
    won = strength[a] - strength[b] > rng.logistic(size=len(a))
    frame = pd.DataFrame({"a": names[a], "b": names[b], "outcome": np.where(won, "a", "b")})
    winner = peer("evalica").Winner
    return frame, [winner.X if first else winner.Y for first in won]


def labelled_pairs():
    evalica = peer("evalica")
    for n_items in (100, 1000, 3000):
        frame, winners = million_votes(n_items)
        ours, fit = timed(lambda frame=frame: mle(br.Rankings.from_pairs(frame)))
        theirs, found = timed(lambda f=frame, w=winners: evalica.bradley_terry(f["a"], f["b"], w))
        strengths = np.log(found.scores[fit.data.items].to_numpy())
        assert np.allclose(fit.coefficients, strengths - strengths.mean(), atol=1e-3)
        yield Result(
            f"mle, 1M labelled pairs of {n_items:,} items", "evalica", ours, theirs, target=5
        )


def unequal_rankings():
    data = shapes.racing(1000, 30, size=(2, 12), effects=())
    return beside_choix("mle, 1,000 items in contests of 2 to 12", data)


def few_items():
    data = shapes.racing(12, 5000, effects=())
    return beside_choix("mle, 12 items in 10,000 contests of 6", data)


def beside_coxph(shape):
    """Plackett-Luce with covariates is Cox's model, with a stratum for each contest."""
    data, formula = shape(100, games=100)
    model = br.BradleyTerry(formula)
    ours, fit = timed(lambda: model.fit(data, method="mle"))
    columns, terms = numbered(fit.design.matrix)
    last = np.repeat(data.place[data.starts[1:] - 1], np.diff(data.starts))
    rows = pd.DataFrame(columns).assign(
        time=data.place + 1, picked=(data.place < last) * 1, item=data.item, contest=data.contest
    )
    call = f"coxph(Surv(time, picked) ~ {terms} + factor(item) + strata(contest), rows)"
    theirs, maximum, *answers = survival(call, rows)
    expected = np.column_stack(answers)[: len(columns)]
    np.testing.assert_allclose(fit.effects()[["estimate", "sd"]], expected, atol=1e-5)
    np.testing.assert_allclose(fit.log_likelihood, maximum)
    work = f"mle with covariates, {shape.__name__.replace('_', ' ')}"
    return Result(work, "R coxph", ours, theirs, target=5)


CASES = [
    sushi,
    many_items,
    unequal_rankings,
    few_items,
    labelled_pairs,
    *shapes.each(beside_coxph, shapes.unequal_sizes, shapes.pairs, shapes.many_levels),
]
