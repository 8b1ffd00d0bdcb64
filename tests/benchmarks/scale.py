"""Ten times the data through each public call."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, timed
from tests.benchmarks.shapes import FORMULA


def league(players, games):
    return br.simulate.racing(players=players, games=games, matchmaking="random", seed=5)


def cost(work, repeats=1):
    """Seconds, and the peak of traced memory in MB; tracing slows a call, so it is made twice."""
    seconds, _ = timed(work, repeats)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def tenfold(work, small, large):
    """Set each cost of the large data against 15 times that of the small."""
    for name in small:
        for unit, few, many in zip(("s", "MB"), small[name], large[name], strict=False):
            yield Result(f"{name}: {work}", "15 times that of a tenth", many, 15 * few, unit, 1)


def posterior_costs(players, folder):
    data, _ = league(players, 6)
    frame, path = data.to_frame(), folder / "league.csv"
    frame.to_csv(path, index=False)
    options = {"seed": 1, "chains": 2, "draws": 250}
    fits = {
        "adjusted": br.BradleyTerry(FORMULA).fit(data, **options),
        "unadjusted": br.BradleyTerry(FORMULA, adjust=False).fit(data, **options),
    }
    fit = fits["adjusted"]
    calls = {
        "read": lambda: br.read(path),
        "strengths": fit.strengths,
        "predict": lambda: fit.predict(frame, top=3),
        "compare, refit=False": lambda: br.compare(fits, refit=False),
        "compare": lambda: br.compare(fits),
        "report": fit.report,
        "save": lambda: fit.save(folder / "fit.nc"),
        "load": lambda: br.load(folder / "fit.nc"),
    }
    return {name: cost(work) for name, work in calls.items()}


def posterior_calls():
    with tempfile.TemporaryDirectory() as folder:
        _, small, large = (posterior_costs(players, Path(folder)) for players in (60, 300, 3000))
    return tenfold("3,000 players", small, large)


def leaderboard(frame, model, method=None, **options):
    return model.fit(br.Rankings.from_long(frame), method, **options).strengths()


def point_costs(data, formula):
    ranking, pairwise = br.BradleyTerry(formula), br.BradleyTerry(formula, likelihood="pairwise")
    frame = data.to_frame()
    calls = {
        "mle and strengths": partial(leaderboard, frame, ranking, "mle"),
        "pairwise mle": lambda: pairwise.fit(br.Rankings.from_long(frame), "mle").effects(),
        "pairwise map": lambda: pairwise.fit(br.Rankings.from_long(frame), "map").effects(),
    }
    return {name: cost(work, 2) for name, work in calls.items()}


def point_calls(shape):
    small, large = (point_costs(*shape(players)) for players in (3000, 30_000))
    return tenfold(f"30,000 players, {shape.__name__.replace('_', ' ')}", small, large)


def lopsided_costs(frame, folder):
    """The methods that sample are timed once, and their memory is not Python's to trace."""
    model, read = br.BradleyTerry("x1"), partial(br.Rankings.from_long, frame)
    fit = model.fit(read(), "laplace")
    calls = {
        "check": lambda: str(read().summary()),
        "mle": partial(leaderboard, frame, br.BradleyTerry(), "mle"),  # x1 may have no maximum
        **{name: partial(leaderboard, frame, model, name) for name in ("map", "laplace")},
        "conditional mle": lambda: br.ConditionalPairwise("x1").fit(read(), "mle").effects(),
        "reliability": fit.reliability,
        "predict": lambda: fit.predict(frame),
        "save": lambda: fit.save(folder / "fit.nc"),
    }
    costs = {name: cost(work, 2) for name, work in calls.items()}
    for name, method in ("mcem", "mcem"), ("default fit", None):
        costs[name] = timed(partial(leaderboard, frame, model, method, seed=1), 1)[:1]
    return costs


def lopsided(work, shape, size):
    with tempfile.TemporaryDirectory() as folder:
        sizes = size // 50, size // 10, size  # the first compiles
        _, small, large = (lopsided_costs(shape(n), Path(folder)) for n in sizes)
    return tenfold(work, small, large)


def long_contest():
    return lopsided("a contest of 5,000", shapes.long_contest, 5000)


def busy_referee():
    return lopsided("a referee of 20,000 pairs", shapes.busy_referee, 20_000)


def drift_costs(players):
    data, _ = br.simulate.drifting(players=players, effects=(0.5,), seed=5)
    frame, model = data.to_frame(), br.BradleyTerry("x1", drift="date")
    fit, middle = model.fit(data, "laplace"), frame["date"].quantile(0.8)
    context = {"at": {"date": middle}, "reference": data.items[0], "scale": "elo"}
    calls = {
        "laplace with drift": partial(leaderboard, frame, model, "laplace"),
        "strengths in a context": lambda: fit.strengths(**context),
        "history": fit.history,
        "backtest": lambda: br.backtest(model, br.Rankings.from_long(frame), middle).contests,
    }
    return {name: cost(work) for name, work in calls.items()}


def drift_calls():
    _, small, large = map(drift_costs, (20, 200, 2000))
    return tenfold("2,000 players", small, large)


def next_contests():
    """A round for everyone, of pairs and of contests of six."""
    frame, model = shapes.racing(10_000, 10, size=2, effects=()).to_frame(), br.BradleyTerry()
    fitting, fit = timed(lambda: model.fit(br.Rankings.from_long(frame), "laplace"))
    for size, top in (2, None), (2, 100), (6, None):
        seconds, table = timed(partial(fit.next_contests, 10_000 // size, size, top, seed=1))
        assert (table.groupby("contest")["item"].nunique() == size).all()
        work = f"next_contests({10_000 // size:,}, size={size}, top={top}), 10,000 items"
        yield Result(work, "the fit by laplace", seconds, fitting, target=1)


CASES = [
    posterior_calls,
    *shapes.each(point_calls, shapes.equal_sizes, shapes.ties, shapes.few_games, shapes.ladder),
    long_contest,
    busy_referee,
    drift_calls,
    next_contests,
]
