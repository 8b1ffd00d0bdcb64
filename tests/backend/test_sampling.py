import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.distributions.transforms import Interval
from pytensor.link.numba import cache as pytensor_cache

import bayesrank
from bayesrank.backend import compilation
from bayesrank.backend.op import shared
from bayesrank.errors import BayesRankWarning
from bayesrank.terms.variables.transforms import Standardised
from tests.backend.toy_model import draws_of, tilted

pytestmark = pytest.mark.filterwarnings("error::bayesrank.BayesRankWarning")


def assert_right(draws):
    assert (draws.mean(), draws.std()) == pytest.approx((3, 1), abs=0.1)


def test_pytensors_cache_may_be_full_or_truncated(tmp_path, monkeypatch, full_disk):
    monkeypatch.setattr(pytensor_cache, "NUMBA_CACHE_PATH", tmp_path)

    def sample_anew():
        monkeypatch.setattr(compilation, "_compiled", {})
        assert_right(draws_of(tilted()))
        return {path: path.stat().st_size for path in tmp_path.iterdir()}

    with full_disk():
        assert not sample_anew()
    sizes = sample_anew()
    for path, size in sizes.items():
        os.truncate(path, size // 2)
    mended = sample_anew()
    assert mended.keys() == sizes.keys() != set()
    assert all(mended[path] > 0.6 * size for path, size in sizes.items())


def test_nothing_needs_a_writable_install_or_home(tmp_path):
    """A file stands where each folder would go, which stops root too."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(bayesrank.__file__).parent, tmp_path / "bayesrank", ignore=ignored)
    shutil.copy(Path(__file__).with_name("toy_model.py"), tmp_path)
    for source in list(tmp_path.rglob("*.py")):
        source.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "temporary").mkdir()
    program = "import bayesrank, toy_model as toy; print(toy.draws_of(toy.tilted()).mean())"
    done = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", program],
        cwd=tmp_path,
        env={"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(3, abs=0.1)
    assert not list((tmp_path / "temporary").glob("bayesrank*"))


@pytest.mark.parametrize("broken", ["import", "trace"])
def test_nutpies_own_compiler_serves_where_private_interfaces_fail(monkeypatch, broken):
    if broken == "import":
        for module in "cache", "compilation", "symbols":
            monkeypatch.setitem(sys.modules, f"bayesrank.backend.{module}", None)
    else:
        monkeypatch.setattr("bayesrank.backend.sampling._column", None)
    with (model := tilted()):  # as in our models, one variable's transform depends on another
        pm.Normal("y", 0, pt.exp(model["x"]), default_transform=Standardised())
    with pytest.warns(BayesRankWarning, match="nutpie's own compiler"):
        assert_right(draws_of(model))


def half_normal(transform, scale=1.0):
    with pm.Model() as model:
        pm.HalfNormal("x", shared(scale, "scale"), default_transform=transform)
    return model


def test_code_is_shared_by_data_but_not_by_transforms_of_other_parameters():
    def key(upper, scale=1.0):
        return compilation._structure(half_normal(Interval(0, upper), scale))[1]

    assert key(5) == key(5, scale=2.0)
    assert key(5) != key(2)


def test_only_a_huge_model_changes_the_allocator(monkeypatch):
    calls = []
    monkeypatch.setattr(compilation, "keep_scratch_memory", lambda: calls.append(size))
    for size in 100_000, 2_000_000:
        with (model := tilted()):
            pm.Potential("data", shared(np.zeros(size), "zeros")[0])
        compilation.compile_model(model, np.zeros)
    assert calls == [2_000_000]
