"""What the sampler does about poor chains, given chains that are made to order."""

import numpy as np
import pymc as pm
import pytest

from bayesrank.inference import sampler
from bayesrank.inference.convergence import Convergence
from bayesrank.inference.method import Settings


@pytest.fixture
def sample(monkeypatch):
    """Run n has its first chain `apart[n]` from the rest. Gives each run's options too."""

    def run_with(apart, diverges=False, retry_depth=0, **settings):
        runs, rng = [], np.random.default_rng(1)

        class MadeToOrder:
            size = 100

            def __init__(self, *_):
                pass

            def sample(self, run):
                values = rng.normal(size=(run.chains, run.draws))
                values[0] += apart[len(runs)]
                runs.append(run)
                return {"x": values}, {
                    "logp": values,
                    "diverging": (values > 2) & diverges,
                    "n_steps": np.full(values.shape, 2 ** (run.fixed_depth or 3) - 1),
                    "maxdepth_reached": np.full(values.shape, bool(run.fixed_depth)),
                }

        monkeypatch.setattr(sampler, "CompiledModel", MadeToOrder)
        with pm.Model() as model:
            pm.Normal("x")
        trace = sampler.sample(model, Settings(seed=1, **settings), retry_depth=retry_depth)
        return trace, runs, " ".join(Convergence.of_trace(trace).problems())

    return run_with


def test_a_near_miss_is_kept_and_joined_to_a_second_run(sample):
    trace, runs, problems = sample([0.38, 0.0])
    assert [run.draws for run in runs] == [1000, 1000]
    assert runs[0].seed != runs[1].seed
    assert trace["posterior"]["draw"].values.tolist() == list(range(2000))
    assert trace["sample_stats"]["diverging"].shape == (4, 2000)
    assert not problems


def test_chains_that_keep_apart_are_run_longer_and_then_reported(sample):
    _, runs, problems = sample([0.38, 1, 1, 1])
    assert [run.draws for run in runs] == [1000, 1000, 2000, 4000]
    assert [run.exact_normal_trajectory for run in runs] == [True, True, False, False]
    assert "The chains disagree about x" in problems
    assert "repeated twice already" in problems


@pytest.mark.parametrize(
    ("retry_depth", "diverges", "depths"),
    [(5, False, [0, 5, 5]), (5, True, [0, 7, 7]), (2, False, [0, 0, 0])],
)
def test_longer_runs_have_deeper_trees_if_the_first_were_shallow(
    sample, retry_depth, diverges, depths
):
    trace, runs, _ = sample([1, 1, 1], diverges, retry_depth)
    assert [run.fixed_depth for run in runs] == depths
    assert not trace["sample_stats"]["maxdepth_reached"].any()


def test_divergences_bring_smaller_steps(sample):
    _, runs, problems = sample([0, 0, 0], diverges=True)
    assert [run.target_accept for run in runs] == [0.8, 0.95, 0.99]
    assert "the choice is yours" in problems


def test_a_warning_says_which_option_stopped_the_retry(sample):
    _, runs, problems = sample([1], diverges=True, draws=500, tune=100)
    assert len(runs) == 1
    assert "since draws was set" in problems
    assert "since tune was set" in problems


def test_or_that_memory_did(sample, monkeypatch):
    monkeypatch.setattr(sampler, "_MOST_RETRY_VALUES", 1000)
    _, runs, problems = sample([1])
    assert len(runs) == 1
    assert "memory" in problems
