"""What the benchmarks share: timing, peak memory, and the record of one comparison.

A benchmark module lists its cases in `CASES`: functions that take no argument, run ours and the
peer on the same data, assert that the answers agree, and return or yield `Result`s. Ours
is timed through public calls, from a frame or a file to the table that a user reads, with threads
as a user has them.
"""

import importlib
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.linalg  # noqa: F401  (loads its BLAS, so that the limit on threads reaches it)
from threadpoolctl import threadpool_limits

DATA = Path(__file__).parents[3] / "shared" / "data"


class Unavailable(Exception):
    """A peer or a public data set is not on this machine; the case is reported as skipped."""


@dataclass(frozen=True)
class Result:
    work: str
    peer: str
    ours: float
    theirs: float
    unit: str = "s"
    target: float | None = None

    @property
    def ratio(self):
        """How many times better ours is."""
        return self.ours / self.theirs if self.unit == "ESS/s" else self.theirs / self.ours


def measure(case):
    """Run a case, and give its results and the peak memory of this process, in GB."""
    warnings.simplefilter("ignore")
    results = case()
    results = [results] if isinstance(results, Result) else list(results)
    return results, peak_memory()


def peak_memory():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def peer(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Unavailable(f"{name} is not installed") from None


def public(name):
    if not (DATA / name).exists():
        raise Unavailable(f"{name} is not in ../shared/data")
    return DATA / name


def timed(work: Callable, repeats=3):
    """Give the least time of several calls, and the answer. Repeats leave out compilation."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return min(times), answer


def timed_peer(work: Callable):
    """As `timed`, for work that compiles nothing: one call is enough if it takes over a second."""
    seconds, answer = timed(work, 1)
    return min(seconds, timed(work, 2)[0]) if seconds < 1 else seconds, answer


def sampled_by_hand(compiled, **options):
    """With one BLAS thread, as in `pm.sample`; more would fight the chains for cores."""
    import nutpie

    with threadpool_limits(1):
        return nutpie.sample(compiled, progress_bar=False, **options)


def timed_command(command, repeats=3):
    """Give the least time of a process from start to end, and what it printed."""
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, check=True), repeats)
    return seconds, done.stdout.decode()


def least_ess(posterior, names):
    """The least bulk effective sample size over the variables named."""
    from arviz_stats import ess

    return min(float(ess(posterior[name]).min()) for name in names if name in posterior)


def assert_same_posterior(ours, theirs, names, tolerance=0.25):
    """Check that posterior means agree to a fraction of the posterior SD."""
    for name in names:
        a, b = ours[name], theirs[name]
        gap = a.mean(("chain", "draw")).values - b.mean(("chain", "draw")).values
        assert np.all(np.abs(gap) <= tolerance * a.std(("chain", "draw")).values), (name, gap)
