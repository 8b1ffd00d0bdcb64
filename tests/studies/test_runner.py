import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

from bayesrank.errors import ModelError
from bayesrank.studies import grid, run_study
from bayesrank.studies.identity import fingerprint
from models import _command

CELLS = grid(mean=[0, 100], size=[(2, 3)])
REPLICATE = """
import numpy as np

def replicate(seed, mean, size):
    return [{"k": k, "value": np.random.default_rng([seed, k]).normal(mean)} for k in range(2)]
"""


@pytest.fixture
def importable(tmp_path, monkeypatch):
    """A replicate function that other processes can import."""
    (tmp_path / "small_study.py").write_text(REPLICATE)
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("small_study").replicate


def logged(seed, log, fail_at=None, **_):
    """Notes each call in a file, and fails while that file has `fail_at` lines."""
    with open(log, "a+") as file:
        file.write(f"{seed}\n")
        file.seek(0)
        if len(file.readlines()) == fail_at:
            raise ZeroDivisionError
    return {"value": np.random.default_rng(seed).normal(), "count": np.int64(1), "gap": np.nan}


@pytest.fixture
def study(tmp_path):
    """Runs a stored study, and gives its table and how many replicates ran."""
    log = tmp_path / "log"
    log.touch()

    def run(cells=CELLS, replicates=3, fail_at=None, **options):
        before = len(log.read_text().split())
        replicate = partial(logged, log=log, fail_at=fail_at)
        table = run_study(replicate, cells, replicates, folder=tmp_path / "kept", **options)
        return table, len(log.read_text().split()) - before

    return run


def test_the_table_has_a_row_per_result(importable):
    table = run_study(importable, CELLS, 3, progress=True)
    assert list(table) == ["mean", "size", "replicate", "seed", "k", "value"]
    assert table.replicate.tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert table.seed.nunique() == 6
    assert table.value[11] == np.random.default_rng([table.seed[11], 1]).normal(100)


def test_a_seed_depends_only_on_the_study_the_cell_and_the_number(importable):
    whole = run_study(importable, CELLS, 5, seed=1)
    alone = run_study(importable, [{"size": [2, 3], "mean": np.int64(100)}], 2, seed=1)
    assert alone.seed.tolist() == whole.query("mean == 100 and replicate < 2").seed.tolist()
    assert not set(whole.seed) & set(run_study(importable, CELLS, 5, seed=2).seed)


def test_only_missing_replicates_run(study):
    first, ran = study()
    again, ran_again = study()
    assert (ran, ran_again) == (6, 0)
    pd.testing.assert_frame_equal(first, again)
    assert study(replicates=4)[1] == 2
    assert len(study(replicates=2)[0]) == 4
    assert study(grid(mean=[0, 1], size=[(2, 3)]))[1] == 3
    assert study(seed=5)[1] == 6
    assert study(fresh=True)[1] == 6


def test_a_write_that_was_cut_short_costs_one_replicate(study, tmp_path):
    whole, _ = study()
    path = next((tmp_path / "kept").iterdir())
    path.write_bytes(path.read_bytes()[:-9])
    resumed, ran = study()
    pd.testing.assert_frame_equal(resumed, whole)
    assert (ran, study()[1]) == (1, 0)


@pytest.mark.parametrize("threads", [False, True])
def test_a_failure_names_its_replicate_and_keeps_the_finished(study, threads):
    with ThreadPoolExecutor(1) as pool, pytest.raises(ZeroDivisionError, match="replicate 2 of"):
        study(fail_at=5, executor=pool if threads else None, in_flight=1)
    assert study(fail_at=5)[1] == 2


def test_the_fingerprint_follows_what_the_function_uses():
    def of(source):
        module = {"__name__": "study"}
        exec(source, module)
        return fingerprint(module["replicate"])

    source = "N = 5\ndef helper(): return N + 1\ndef replicate(seed, k=2): return helper()\n"
    assert of(source) == of("\n\ndef table(): pass\n" + source)
    for old, new in [("5", "6"), ("+", "-"), ("k=2", "k=3"), ("return helper", "return -helper")]:
        assert of(source) != of(source.replace(old, new))


def test_work_in_flight_is_bounded():
    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(super().submit(*arguments))
            held.append(sum(not future.done() for future in futures))
            return futures[-1]

    futures, held = [], []
    with Counting(2) as pool:
        slow = lambda seed: {"woken": threading.Event().wait(0.01)}  # noqa: E731
        assert len(run_study(slow, [{}], 20, executor=pool, in_flight=4)) == 20
    assert 1 < max(held) <= 4


@pytest.mark.parametrize(
    "pool",
    [
        ThreadPoolExecutor,
        partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn")),
    ],
    ids=["threads", "processes"],
)
def test_a_pool_gives_the_same_table(importable, pool):
    with pool(2) as executor:
        table = run_study(importable, CELLS, 6, executor=executor)
    pd.testing.assert_frame_equal(table, run_study(importable, CELLS, 6))


def test_dask_gives_the_same_table(importable):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        table = run_study(importable, CELLS, 6, executor=client.get_executor())
    pd.testing.assert_frame_equal(table, run_study(importable, CELLS, 6))


@pytest.mark.parametrize(
    ("cells", "result", "message"),
    [
        ([], {}, "no cells"),
        ({"n": 1}, {}, "list of dicts"),
        ([{"n": 1}, {"n": 1}], {}, "given twice"),
        ([{"seed": 1}], {}, "sets 'seed' itself"),
        ([{"model": object()}], {}, "cannot be stored"),
        ([{"n": 1}], {"n": 2}, "already has the columns 'n'"),
        ([{}], 3.5, "return a dict"),
        ([{}], {"table": pd.Series([1])}, "one value is a Series"),
    ],
)
def test_bad_cells_and_results_are_explained(cells, result, message):
    with pytest.raises(ModelError, match=message):
        run_study(lambda seed, **cell: result, cells, 1)


def test_the_command_line_overrides_the_count_and_stores(importable, tmp_path, monkeypatch):
    monkeypatch.setattr(_command, "FOLDER", tmp_path)
    with _command.study_command("A study.", ["--replicates", "2"]) as run:
        assert run("small", importable, CELLS, replicates=500).replicate.max() == 1
    assert len(list((tmp_path / "small").iterdir())) == 2
    with pytest.raises(SystemExit), _command.study_command("A study.", ["--workers", "0"]):
        pass
