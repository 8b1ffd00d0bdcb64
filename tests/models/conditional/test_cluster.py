import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.errors import DataError, ModelError

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
ClusterLikelihood = pytest.importorskip("bayesrank.models.conditional.cluster").ClusterLikelihood

READING = {"contest": "race", "item": "driver", "weight": "copies"}


@pytest.fixture(scope="module")
def log():
    """Shuffled rows, with ties, unranked and absent entries, weights, and a level that is rare."""
    data, _ = br.simulate.racing(
        players=40, contests=400, size=(2, 7), matchmaking="random", ties=0.1, seed=1
    )
    frame, rng = data.to_frame(), np.random.default_rng(1)
    number = pd.factorize(frame["contest"])[0]
    frame["copies"] = 1 + (number % 7 == 0)
    frame["tyre"] = rng.choice(["soft", "hard", "wet"], len(frame), p=[0.6, 0.39, 0.01])
    frame["kart"] = rng.integers(15, size=len(frame))
    marks = rng.choice(["DNF", "DNS"], len(frame))
    frame["rank"] = frame["rank"].astype(str).where(rng.random(len(frame)) > 0.05, marks)
    frame = frame.rename(columns={"contest": "race", "item": "driver"})
    return frame.sample(frac=1, random_state=1).reset_index(drop=True)


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    cluster = distributed.LocalCluster(n_workers=2, processes=True, **options)
    with cluster, distributed.Client(cluster) as client:
        yield client


def assert_same(model, log, fit):
    data = br.Rankings.from_long(log, **READING)
    expected = model.fit(data, "mle")
    for table in ("effects", "standard_errors", "covariance"):
        ours, theirs = getattr(fit, table)(), getattr(expected, table)()
        pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=1e-8)
    assert fit.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-8, rel=0)
    assert (fit.pairs, fit.n_contests) == (expected.pairs, data.n_contests)
    assert fit.left_out == {
        why: n for why, n in data.left_out.items() if not why.startswith("items")
    }


@pytest.mark.slow
def test_two_workers_equal_memory_though_one_is_lost(log, client, monkeypatch):
    middles, lost = ClusterLikelihood.middles, []

    def lose_a_worker_first(likelihood, effects):
        worker, keys = max(client.has_what().items(), key=lambda held: len(held[1]))
        lost.extend(keys)
        client.restart_workers([worker])
        return middles(likelihood, effects)

    model, frame = br.ConditionalPairwise("x1 + x2 + tyre"), dd.from_pandas(log, npartitions=4)
    model.fit(br.Rankings.from_long(log, **READING), "mle")  # compiles once, for all the workers
    monkeypatch.setattr(ClusterLikelihood, "middles", lose_a_worker_first)
    assert_same(model, log, model.fit(frame, method="mle", **READING))
    assert any(str(key).startswith("pairs") for key in lost)


def test_sparse_designs_and_the_constraint(log):
    model = br.ConditionalPairwise("log(X1 + 9) + C(kart)", nonnegative=True)
    fit = model.fit(dd.from_pandas(log, npartitions=3), method="mle", **READING)
    assert_same(model, log, fit)
    assert "did not take part" in repr(fit)


def test_partitions_that_hold_nothing_of_use():
    frame = br.simulate.racing(players=4, size=4, games=6, effects=(0.3,), seed=1)[0].to_frame()
    alone = pd.DataFrame({"contest": range(100, 108), "item": "z", "rank": 1, "x1": 0.0})
    frame = pd.concat([frame, alone], ignore_index=True).astype({"contest": str, "item": str})
    log = frame.rename(columns={"contest": "race", "item": "driver"}).assign(copies=1)
    model = br.ConditionalPairwise("x1")
    fit = model.fit(dd.from_pandas(log, npartitions=12), method="mle", **READING)
    assert_same(model, log, fit)


@pytest.mark.parametrize(
    ("formula", "options", "error", "message"),
    [
        ("x1", READING, ModelError, "With a Dask DataFrame, method is 'nuts'"),
        ("x1", {"method": "mle"}, DataError, "no column 'contest', 'item'"),
        ("scale(x1)", {"method": "mle", **READING}, ModelError, "learns from the whole column"),
        ("x1", {"method": "mle", **READING, "item": "kart"}, DataError, "more than once"),
    ],
)
def test_refusals(log, formula, options, error, message):
    with pytest.raises(error, match=message):
        br.ConditionalPairwise(formula).fit(dd.from_pandas(log, npartitions=2), **options)
