import numpy as np
import pytest

import bayesrank as br
from bayesrank.backend import sampling
from bayesrank.errors import LimitError
from bayesrank.inference import memory


@pytest.fixture
def data(monkeypatch):
    """Nothing here gets as far as compiling or sampling."""
    monkeypatch.setattr(sampling.CompiledModel, "__init__", None)
    monkeypatch.setattr(sampling.nutpie, "sample", None)
    return br.simulate.racing(players=12, games=20, matchmaking="random", seed=1)[0]


@pytest.mark.parametrize("count", [10**12, np.int64(2**62), 10**400], ids=["big", "int64", "vast"])
@pytest.mark.parametrize("option", ["draws", "tune", "chains"])
@pytest.mark.parametrize(
    "model", [br.BradleyTerry, br.Thurstone, br.PlackettLuceMixture, br.ConditionalPairwise]
)
def test_a_run_past_memory_is_refused(data, model, option, count):
    with pytest.raises(LimitError, match=f"{option}={count}.* GB"):
        model("x1").fit(data, "nuts", **{option: count})


@pytest.mark.parametrize("option", ["draws", "tune"])
def test_so_is_mcem(data, option):
    with pytest.raises(LimitError, match=f"{option}={10**12}"):
        br.BradleyTerry("x1").fit(data, "mcem", **{option: 10**12})


def test_the_limit_follows_the_size_of_the_model(data, monkeypatch):
    monkeypatch.setattr(memory, "memory", lambda: 10**9)
    assert not memory.lacking(1, 10**6, 400, 4)
    with pytest.raises(LimitError, match=r"limit here is 1\.0 GB"):
        br.BradleyTerry("x1").fit(data, "nuts", draws=10**6)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    assert not memory.lacking(1000, 1000, 400, 4)
    limit.write_text("30000000\n")  # the draws alone take 32 MB
    assert memory.lacking(1000, 1000, 400, 4)
