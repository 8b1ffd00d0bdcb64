"""Ten times the data through each public call, and a posterior for 100,000 players."""

import tempfile
import tracemalloc
from pathlib import Path

import bayesrank as br
from tests.benchmarks.harness import Result, peak_memory, timed

FORMULA = "x1 + x2 + x3 + x4 + x5"


def league(players, games):
    return br.simulate.racing(players=players, games=games, matchmaking="random", seed=5)


def cost(work):
    """Seconds, and the peak of traced memory in MB; tracing slows a call, so it is made twice."""
    seconds, _ = timed(work, 1)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def costs(players, folder):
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
        "report": fit.report,
    }
    return {name: cost(work) for name, work in calls.items()}


def tenfold():
    with tempfile.TemporaryDirectory() as folder:
        _, small, large = (costs(players, Path(folder)) for players in (60, 500, 5000))
    for name in small:
        for unit, few, many in zip(("s", "MB"), small[name], large[name], strict=True):
            work = f"{name}: 5,000 players"
            yield Result(work, "15 times its cost at 500", many, 15 * few, unit, target=1)


def posterior_of_100000():
    data, truth = league(100_000, 3)
    fit = br.BradleyTerry(FORMULA).fit(data, seed=1)
    table = fit.strengths()
    true = (truth.strengths - truth.strengths.mean())[table.index]
    assert fit.diagnose().ok, fit.diagnose()
    assert 0.93 < true.between(table["lower"], table["upper"]).mean() < 0.97
    work = "Default fit and strengths, 100,000 players"
    return Result(work, "the limit", peak_memory(), 8, "GB", target=1)


CASES = [tenfold, posterior_of_100000]
