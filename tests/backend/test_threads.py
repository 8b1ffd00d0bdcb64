import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from bayesrank.backend.threads import ignoring, warnings_left_as_found

# In a new process, so that the threads also race to import everything.
PROGRAM = """
import logging, sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
import bayesrank as br

def work(task):
    method, seed = task
    together.wait()
    data, _ = br.simulate.racing(players=8, games=40, matchmaking="random", seed=seed)
    fit = br.BradleyTerry("I(2 * x1)").fit(data, method, seed=1)
    assert "</html>" in fit.report()
    return fit.effects()["estimate"].iloc[0]

def state():
    import matplotlib, pytensor
    loggers = logging.root.manager.loggerDict.values()
    return (
        list(warnings.filters), warnings.showwarning, warnings._showwarnmsg_impl,
        dict.copy(matplotlib.rcParams), pytensor.config.floatX,
        [log for log in loggers if getattr(log, "disabled", 0) or getattr(log, "filters", 0)],
    )

tasks = [("nuts", 1), ("nuts", 2), ("mle", 1)]
together = threading.Barrier(len(tasks))
with ThreadPoolExecutor(len(tasks)) as pool:
    first = list(pool.map(work, tasks))
    import matplotlib, pytensor
    assert matplotlib.rcParams["svg.hashsalt"] is None
    matplotlib.rcParams["font.size"], pytensor.config.floatX = 13, "float32"
    before = state()
    assert list(pool.map(work, tasks)) == first
assert state() == before
assert abs(first[0] - first[2]) < 0.1 and first[0] != first[1]
"""


@pytest.mark.slow
def test_fits_and_reports_from_threads_leave_the_process_as_it_was():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_one_threads_silence_hides_no_warning_of_another():
    with pytest.warns(UserWarning, match="heard") as heard, ignoring(UserWarning):  # noqa: PT031
        warnings.warn("hidden", stacklevel=1)
        with ThreadPoolExecutor() as pool:
            pool.submit(warnings.warn, "heard").result()
    assert [str(warning.message) for warning in heard] == ["heard"]


def test_overlapping_catches_in_other_libraries_do_not_swallow_later_warnings():
    entered, ended = threading.Event(), threading.Event()

    def later():
        with warnings_left_as_found(), warnings.catch_warnings():
            entered.set()
            ended.wait()

    with warnings.catch_warnings(record=True, action="always") as heard:
        with warnings_left_as_found(), warnings.catch_warnings(record=True, action="ignore"):
            (thread := threading.Thread(target=later)).start()
            entered.wait()
        ended.set()
        thread.join()
        warnings.warn("afterwards", stacklevel=1)
    assert len(heard) == 1
