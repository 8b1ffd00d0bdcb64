"""What ArviZ and PyMC make of a fit."""

import copy
from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.cli import output
from bayesrank.errors import BayesRankWarning
from bayesrank.results.loo import copies_of
from bayesrank.results.posterior_fit import StrengthPosterior
from tests.results.saved_fits import SAVED

ORDERS = ["abc", "acb", "bac", "bca", "cab", "cba"]
COUNTS = np.array([400, 200, 150, 100, 60, 40])
WITH_STRENGTHS = ["bradley-terry", "thurstone", "mixture"]


def saved(name):
    return br.load(SAVED / "format-1" / f"{name}_posterior_nuts.nc")


def ballots(counts, weighted=True):
    rows = np.arange(6) if weighted else np.repeat(np.arange(6), counts)
    data = br.Rankings.from_orderings([list(ORDERS[row]) for row in rows])
    return replace(data, weight=np.array(counts, float)) if weighted else data


def on(fit, data):
    """The same draws with other data, so that no Monte Carlo error comes between two results."""
    return replace(fit, data=data, design=fit.model.design(data))


@pytest.fixture(scope="module")
def fits():
    """Two posteriors for the ballots: one from these counts, and one from rather different ones."""
    model, options = br.BradleyTerry(), {"seed": 1, "chains": 2}
    other = model.fit(ballots([300, 260, 150, 80, 100, 60]), **options)
    return {"own": model.fit(ballots(COUNTS), **options), "other": other}


def compared(fits, data, **options):
    results = {name: on(fit, data).loo() for name, fit in fits.items()}
    return az.compare(results, round_to="none", **options)


@pytest.mark.parametrize("method", ["stacking", "bb-pseudo-bma"])
def test_six_weighted_rows_compare_as_950_rows_do(fits, method):
    weighted = compared(fits, ballots(COUNTS), method=method)
    pd.testing.assert_frame_equal(weighted, compared(fits, ballots(COUNTS, False), method=method))
    assert 1 < weighted.loc["other", "dse"] < 10


def test_so_do_a_preflib_file_and_a_mixture(tmp_path):
    mixture = saved("mixture")
    orders = np.random.default_rng(1).permuted(np.tile(np.arange(5), (6, 1)), axis=1)
    names = mixture.data.items
    lines = [f"# ALTERNATIVE NAME {n + 1}: {name}" for n, name in enumerate(names)]
    lines += [f"{n}: {','.join(map(str, row + 1))}" for n, row in zip(COUNTS, orders, strict=True)]
    (tmp_path / "poll.soc").write_text("\n".join(lines))
    data = br.read(tmp_path / "poll.soc")
    rows = data.subset(np.repeat(np.arange(6), COUNTS))
    weighted, repeated = (
        on(mixture, each).loo() for each in (data, replace(rows, weight=np.ones(950)))
    )
    assert weighted.n_data_points == 950
    np.testing.assert_allclose(weighted.elpd_i, repeated.elpd_i)
    assert (weighted.elpd, weighted.se) == pytest.approx((repeated.elpd, repeated.se))


def test_fractional_weights_keep_the_totals_and_nearly_the_errors(fits):
    weight = COUNTS / 30
    table = compared(fits, ballots(weight))
    own, other = (on(fit, ballots([1] * 6)).loo().elpd_i.values for fit in fits.values())
    gaps = other - own
    error = np.sqrt(weight @ (gaps - np.average(gaps, weights=weight)) ** 2)
    assert table.loc["other", "elpd_diff"] == pytest.approx(weight @ gaps)
    assert table.loc["other", "dse"] == pytest.approx(error, rel=0.1)


@given(st.lists(st.floats(1e-6, 1e3), min_size=1))
def test_copies_add_up_to_their_weights(weight):
    np.testing.assert_allclose(np.bincount(*copies_of(np.array(weight))), weight)


def test_vast_counts_give_totals_and_no_wrong_comparison(fits):
    vast = on(fits["own"], ballots(COUNTS * 10**9))
    with pytest.warns(BayesRankWarning, match="950,000,000,000.*bayesrank.compare"):
        loo = vast.loo()
    assert loo.elpd == pytest.approx(fits["own"].loo().elpd * 1e9)
    assert "elpd_loo" in repr(loo)
    with pytest.raises(ValueError, match="pointwise"):
        az.compare({"a": loo, "b": loo})
    assert "log_likelihood" not in vast.idata.children


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("name", [*WITH_STRENGTHS, "weighted"])
def test_loo_of_the_trace_is_the_fits_own(name, fits):
    fit = fits["own"] if name == "weighted" else saved(name)
    theirs, ours = az.loo(fit.idata, pointwise=True, reff=1), fit.loo()
    np.testing.assert_allclose(theirs.elpd_i, ours.elpd_i)
    assert theirs.elpd_i.dims == ours.elpd_i.dims
    assert theirs.se == pytest.approx(ours.se, rel=0.02)


def test_traces_go_straight_to_compare_and_to_a_file(fits, tmp_path):
    data = ballots(COUNTS)
    traces = {name: on(fit, data).idata.isel(chain=[0]) for name, fit in fits.items()}
    table = az.compare(traces, round_to="none")
    np.testing.assert_allclose(table["dse"], compared(fits, data)["dse"], rtol=0.1)
    traces["own"].to_netcdf(tmp_path / "trace.nc")
    with az.from_netcdf(tmp_path / "trace.nc") as trace:
        assert az.loo(trace).elpd == pytest.approx(table.loc["own", "elpd"])


def test_log_likelihoods_are_computed_only_when_read(fits, monkeypatch):
    monkeypatch.setattr(StrengthPosterior, "pointwise", lambda *_: 1 / 0)
    trace = copy.deepcopy(fits["own"].idata).isel(draw=slice(100))
    assert "log_likelihood" in repr(trace)
    az.summary(trace)
    with pytest.raises(ZeroDivisionError):
        az.loo(trace)


def test_a_product_over_pairs_has_no_log_likelihoods(fits):
    trace = replace(fits["own"], model=br.BradleyTerry(likelihood="pairwise")).idata
    assert "log_likelihood" not in trace.children
    assert trace["observed_data"]["place"].size == 6 * 3 * 2


@pytest.mark.parametrize("name", [*WITH_STRENGTHS, "conditional", "new"])
def test_diagnose_checks_the_tree_depth(name, fits):
    fit = fits["own"] if name == "new" else saved(name)
    statistics = fit.posterior.trace["sample_stats"]
    statistics["maxdepth_reached"].values[0, :3] = True
    _, found = az.diagnose(fit.idata, show_diagnostics=False, return_diagnostics=True)
    statistics["maxdepth_reached"].values[0, :3] = False
    assert found["treedepth"]["n_max"] >= 3
    assert {"divergent", "bfmi", "ess", "rhat"} <= set(found)


def test_an_sd_has_no_chance_of_being_positive(capsys, monkeypatch):
    fit = saved("bradley-terry")
    assert fit.effects()["p_positive"].isna().to_dict() == {
        "center(x)": False,
        "C(tyre)[T.soft]": False,
        "sd(car)": True,
    }
    monkeypatch.setenv("COLUMNS", "120")
    output.section("Effects", fit.effects())
    assert capsys.readouterr().out.split("sd(car)")[1].split()[4:] == ["-", "group"]
    row = fit.report().split("P(helps)")[1].split("</table>")[0]
    assert row.count("%</td>") == 2


@pytest.mark.filterwarnings("error::pymc.exceptions.ImplicitFreezeWarning")
@pytest.mark.parametrize("name", WITH_STRENGTHS)
def test_predictive_draws_of_the_built_model_are_outcomes(name):
    fit = saved(name)
    trace, options = fit.idata, {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
    seen = trace["observed_data"]["place"]
    model = fit.model.build(fit.data)
    pm.sample_posterior_predictive(
        trace, model, random_seed=1, extend_inferencedata=True, **options
    )
    drawn = trace["posterior_predictive"]["place"]
    assert drawn.dims[2:] == seen.dims
    np.testing.assert_array_equal(trace["observed_data"]["place"], seen)
    starts = model["contests_starts"].get_value()
    contests = np.split(drawn.values.reshape(fit.n_draws, -1), starts[1:-1], axis=1)
    assert all(set(row) == set(range(row.max() + 1)) for each in contests for row in each)
    # Sides are listed best first, so a fitted model puts the first ahead more often than not.
    assert np.mean([np.sign(each[:, -1] - each[:, 0]).mean() for each in contests]) > 0.03


@pytest.mark.filterwarnings(
    "error::pymc.exceptions.ImplicitFreezeWarning", "ignore:Numba will use object mode"
)
def test_compiled_predictive_draws_have_the_posteriors_chances(fits):
    fit = fits["own"]
    drawn = pm.sample_posterior_predictive(
        fit.idata, fit.model.build(fit.data), random_seed=1, progressbar=False
    )
    of_abc = drawn["posterior_predictive"]["place"].values.reshape(fit.n_draws, -1)[:, :3]
    worth = np.exp(fit.draws("strength"))
    wins = (worth / worth.sum(axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose((of_abc == 0).mean(axis=0), wins, atol=0.045)


def test_a_gaussian_posterior_has_log_likelihoods_too():
    fit = br.BradleyTerry().fit(ballots(COUNTS // 10), "laplace", seed=1)
    assert az.loo(fit.idata, reff=1).elpd == pytest.approx(fit.loo().elpd)
