"""Each way of fitting a walk, against a slower one."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy.stats import norm

import bayesrank as br
from bayesrank.inference.laplace import long_walks
from models.drift.plain import plain_model

MODEL = br.BradleyTerry(drift="date")


def logp(model, point):
    model = remove_value_transforms(model)
    mode = pytensor.compile.Mode("py", None)
    function = pytensor.function(model.value_vars, pt.as_tensor(model.logp()), mode=mode)
    return function(*(point[variable.name] for variable in model.value_vars))


def test_the_density_is_the_plain_model_s():
    data, _ = br.simulate.drifting(players=5, months=6, games=1, size=(2, 3), seed=1)
    data = data.subset(np.arange(data.n_contests) % 3 > 0)  # so that items miss dates
    walk, rng = MODEL.design(data).walk, np.random.default_rng(1)
    steps = rng.normal(size=(len(walk.moments), 5))
    point = {"strength_sd": 1.3, "drift_sd": 0.8, "strength": rng.normal(size=5), "step": steps}
    moves = np.cumsum(steps * np.sqrt(np.diff(walk.moments, prepend=0))[:, None], axis=0)
    at_nodes = moves[np.searchsorted(walk.moments, walk.times), walk.item]
    point["drift_step"] = np.diff(at_nodes, prepend=0)[walk.is_later] / np.sqrt(walk.gaps)
    ours = logp(MODEL.build(data), point) - norm.logpdf(point["drift_step"]).sum()
    assert ours == pytest.approx(logp(plain_model(data), point) - norm.logpdf(steps).sum())


def assert_alike(fit, exact, gap, width):
    ours, theirs = fit.history(), exact.history()
    sd = (theirs["upper"] - theirs["lower"]) / 3.92
    assert ((ours["estimate"] - theirs["estimate"]) / sd).abs().quantile(0.95) < gap
    ratio = (ours["upper"] - ours["lower"]) / 3.92 / sd
    assert 1 - width < ratio.quantile(0.05) < ratio.quantile(0.95) < 1 + width
    ours, theirs = fit.effects(), exact.effects()
    assert ((ours["estimate"] - theirs["estimate"]) / theirs["sd"]).abs().max() < 0.6


@pytest.mark.slow
def test_laplace_agrees_with_nuts():
    data, _ = br.simulate.drifting(players=6, months=18, games=4, seed=2)
    exact = MODEL.fit(data, seed=1, cores=1)  # a set length would forbid a retry
    assert exact.method == "nuts"
    assert exact.diagnose().ok
    # Six players leave the speed open; the means are then about 0.2 SD off, and widths a tenth.
    assert_alike(MODEL.fit(data, "laplace"), exact, 0.3, 0.2)


@pytest.mark.parametrize("options", [{}, {"team_size": 2, "effects": (0.5,), "ties": 0.2}])
def test_the_search_for_long_walks_agrees_with_the_usual_one(options, monkeypatch, tmp_path):
    data, truth = br.simulate.drifting(players=200, months=12, seed=3, **options)
    model = br.BradleyTerry("+".join(truth.effects.index), drift="date")
    exact = model.fit(data, "laplace")
    monkeypatch.setattr(long_walks, "LEAST_NODES", 0)
    fit = model.fit(data, "laplace")
    assert_alike(fit, exact, 0.15, 0.1)
    ours, theirs = (each.strengths().sort_index() for each in (fit, exact))
    assert (ours["rank_upper"] - theirs["rank_upper"]).abs().mean() < 5
    fit.save(tmp_path / "fit.nc")
    assert br.load(tmp_path / "fit.nc").strengths().equals(fit.strengths())


def test_intervals_cover_a_long_walk():
    data, truth = br.simulate.drifting(players=1000, games=2, seed=4)
    table = MODEL.fit(data).strengths()
    true = truth.strengths.iloc[-1][table.index]
    assert 0.92 < (true - true.mean()).between(table["lower"], table["upper"]).mean() < 0.98
