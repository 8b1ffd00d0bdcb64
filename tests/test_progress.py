import re
import threading
import time

import pytest

import bayesrank as br
from bayesrank import progress
from bayesrank.backend import sampling
from bayesrank.inference.mle import MaximumLikelihood
from tests.backend.toy_model import tilted


@pytest.fixture
def clock(monkeypatch):
    """Seconds that pass only when the test says so."""
    now = [time.monotonic()]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress.Log, "_last_line", -float("inf"))
    return now


def work(clock, steps, seconds, shown=None):
    for _ in progress.tracked(range(steps), "Folds", shown):
        clock[0] += seconds


def test_long_work_logs_a_line_now_and_then(clock, capsys):
    work(clock, 10, 4)
    assert capsys.readouterr() == ("", "Folds: 4 of 10 after 0:16\nFolds: 8 of 10 after 0:32\n")
    work(clock, 36_000, 1)
    assert 20 < capsys.readouterr().err.count("\n") < 100


def test_quick_work_and_progress_false_log_nothing(clock, capsys):
    work(clock, 10, 1)
    work(clock, 10, 100, shown=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
def test_work_without_steps_is_logged_until_it_ends(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001)
    data, before = br.simulate.racing(seed=1)[0], set(threading.enumerate())
    fit = MaximumLikelihood.fit
    monkeypatch.setattr(MaximumLikelihood, "fit", lambda *given: time.sleep(0.3) or fit(*given))
    br.BradleyTerry("x1").fit(data, "mle")
    assert "Fitting BradleyTerry: still at work after" in capsys.readouterr().err
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_sampling_logs_its_draws(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    monkeypatch.setattr(sampling, "_LOG_RATE", 1)
    run = sampling.Run(seed=1, draws=10_000, tune=200, progress=None)
    sampling.CompiledModel(tilted(), {}, 0.5).sample(run)
    out, err = capsys.readouterr()
    assert not out
    assert re.search(r"^Sampling, with tuning: [\d,]+ of 10,200 after \d+:\d\d$", err, re.M)
