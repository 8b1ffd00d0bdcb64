"""Ten times the data through each public call, and a posterior for 100,000 players."""

import tempfile
import tracemalloc
from pathlib import Path

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, peak_memory, timed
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
        for unit, few, many in zip(("s", "MB"), small[name], large[name], strict=True):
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


def point_costs(data, formula):
    ranking, pairwise = br.BradleyTerry(formula), br.BradleyTerry(formula, likelihood="pairwise")
    calls = {
        "mle and strengths": lambda: ranking.fit(data, "mle").strengths(),
        "pairwise mle": lambda: pairwise.fit(data, "mle"),
        "pairwise map": lambda: pairwise.fit(data, "map"),
    }
    return {name: cost(work, 3) for name, work in calls.items()}


def point_calls(shape):
    small, large = (point_costs(*shape(players)) for players in (3000, 30_000))
    return tenfold(f"30,000 players, {shape.__name__.replace('_', ' ')}", small, large)


def posterior_of_100000():
    data, truth = league(100_000, 3)
    fit = br.BradleyTerry(FORMULA).fit(data, "nuts", seed=1)
    table = fit.strengths()
    true = (truth.strengths - truth.strengths.mean())[table.index]
    assert fit.diagnose().ok, fit.diagnose()
    assert 0.93 < true.between(table["lower"], table["upper"]).mean() < 0.97
    with tempfile.TemporaryDirectory() as folder:
        fit.save(Path(folder, "fit.nc"))
    work = "NUTS, strengths and save, 100,000 players"
    return Result(work, "the limit", peak_memory(), 8, "GB", target=1)


CASES = [
    posterior_calls,
    *shapes.each(point_calls, shapes.equal_sizes, shapes.ties, shapes.few_games, shapes.ladder),
    posterior_of_100000,
]
