"""`build` gives an ordinary PyMC model, equal to the plain one in models/."""

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymc.blocking import DictToArrayBijection
from pymc.model.transform.conditioning import remove_value_transforms

import bayesrank as br
from bayesrank.backend import compilation
from bayesrank.terms.variables import transforms
from models.bradley_terry.plain import plain_model
from tests.oracles import central_difference

PYTHON = pytensor.compile.Mode("py", None)
SPEC = br.BradleyTerry("x1 + x2", groups=["car"])


def league(seed, players=6, **options):
    options = {"games": 4, "size": (2, 5), "ties": 0.15, "top": 3} | options
    data, _ = br.simulate.racing(players=players, matchmaking="random", seed=seed, **options)
    frame, rng = data.to_frame(), np.random.default_rng(seed)
    frame["car"] = rng.integers(3, size=len(frame))
    frame["count"] = rng.integers(1, 4, data.n_contests)[data.contest]
    return br.Rankings.from_long(frame, weight="count")


def as_fitted(spec, data):
    return spec.pymc().build(spec, data, spec.design(data), merge=True)


def value_and_gradient(model, point):
    model = remove_value_transforms(model)
    variables = sorted(model.value_vars, key=lambda variable: variable.name)
    logp = model.logp()
    outputs = pytensor.function(variables, [logp, *pt.grad(logp, variables)], mode=PYTHON)
    return np.hstack(outputs(*(point[variable.name] for variable in variables)))


@settings(max_examples=4)
@given(st.integers(0, 1000), st.sampled_from([0.5, 4.0]))
def test_value_and_gradient_equal_the_plain_model(seed, spread):
    data, rng = league(seed), np.random.default_rng(seed)
    model = SPEC.build(data)
    point = {
        rv.name: np.exp(rng.normal())
        if rv.name.endswith("sd")
        else spread * rng.normal(size=compilation.shape_of(model, rv))
        for rv in model.free_RVs
    }
    expected = value_and_gradient(plain_model(data, SPEC), point)
    for ours in model, as_fitted(SPEC, data):
        np.testing.assert_allclose(value_and_gradient(ours, point), expected, rtol=1e-8, atol=1e-7)


def test_with_fading_the_sampled_model_is_the_built_one():
    data, rng = league(1, size=(2, 6), top=None), np.random.default_rng(1)
    spec = br.BradleyTerry("x1", fading=True)
    model = spec.build(data)
    point = {rv.name: rng.random(compilation.shape_of(model, rv)) for rv in model.free_RVs}
    assert len(point["fading_step"]) == 2
    expected = value_and_gradient(model, point)
    np.testing.assert_allclose(value_and_gradient(as_fitted(spec, data), point), expected, 1e-8)


@pytest.mark.parametrize("free_level", [True, False])
@pytest.mark.parametrize("league", [None, np.array([0, 1, 0, 2, 1])])
def test_the_pooled_transform_inverts_and_has_the_right_jacobian(free_level, league):
    rng, pooled, value = np.random.default_rng(1), transforms.Pooled(), pt.dvector()
    geometry = pooled.parameters("x", np.array([0, 0.3, 5, 5, 900]), free_level, league=league)
    inputs = None, None, rng.normal(size=5), pt.as_tensor(np.float64(1.7)), *geometry
    backward = pytensor.function([value], pooled.backward(value, *inputs), mode=PYTHON)
    point = rng.normal(size=5)
    np.testing.assert_allclose(pooled.forward(backward(point), *inputs).eval(mode=PYTHON), point)
    expected = np.linalg.slogdet(central_difference(backward, point))[1]
    assert pooled.log_jac_det(value, *inputs).eval(mode=PYTHON) == pytest.approx(expected)


def test_the_gradient_passes_through_the_levels_of_several_leagues():
    model = br.BradleyTerry("x1").build(br.simulate.racing(players=12, size=4, seed=1)[0])
    start = DictToArrayBijection.map(model.initial_point())
    both = model.logp_dlogp_function(ravel_inputs=True, mode=PYTHON)
    both.set_extra_values({})
    point = np.random.default_rng(1).normal(size=len(start.data))
    expected = central_difference(lambda at: both(at)[0], point)
    np.testing.assert_allclose(both(point)[1], expected, atol=1e-5)


@pytest.fixture(scope="module")
def pairs():
    return br.simulate.racing(
        players=5, games=40, size=2, matchmaking="random", ties=0.2, effects=(), seed=1
    )[0]


@pytest.mark.filterwarnings(
    "error:The following trace variables",
    "ignore::UserWarning:arviz_stats",
    "ignore:Numba will use object mode",
)
@pytest.mark.slow
def test_pymc_samples_it_and_adds_the_likelihood_and_predictions(pairs):
    fit = br.BradleyTerry().fit(pairs, seed=1)
    with br.BradleyTerry().build(pairs):
        trace = pm.sample(nuts_sampler="nutpie", chains=2, random_seed=1, progressbar=False)
        pm.compute_log_likelihood(trace, progressbar=False)
        predicted = pm.sample_posterior_predictive(trace, random_seed=1, progressbar=False)
    assert list(trace.posterior["item"].values) == list(pairs.items)
    assert float(trace.posterior["log_draw"].mean()) == pytest.approx(
        fit.mean("log_draw"), abs=0.05
    )

    theirs, ours = az.loo(trace, pointwise=True), fit.loo()
    np.testing.assert_allclose(ours.elpd_i, theirs.elpd_i, rtol=0.05, atol=0.02)
    assert (ours.elpd, ours.se) == pytest.approx((theirs.elpd, theirs.se), abs=0.5)
    places = predicted.posterior_predictive["place"].values.reshape(-1, 2)
    seen = (pairs.place[1::2] == 0).mean()
    assert (places.sum(axis=1) == 0).mean() == pytest.approx(seen, abs=0.02)


def test_the_logp_of_another_outcome_is_that_outcome_s(pairs):
    model = br.BradleyTerry().build(pairs)
    given_values = {model["strength"]: np.linspace(-1, 1, 5), model["log_draw"]: np.float64(0.1)}
    place = pytensor.graph.graph_replace(
        model["place"], {k: pt.as_tensor(v) for k, v in given_values.items()}
    )
    outcomes = [np.tile(one, pairs.n_contests) for one in ([0, 1], [1, 0], [0, 0])]
    chances = [np.exp(pm.logp(place, outcome).eval(mode=PYTHON)) for outcome in outcomes]
    np.testing.assert_allclose(sum(chances), 1)


@pytest.mark.slow
def test_numpyro_samples_it_through_the_same_kernel(pairs):
    pytest.importorskip("numpyro")
    model = br.BradleyTerry().build(pairs)
    options = {"draws": 200, "tune": 150, "chains": 1, "random_seed": 1, "progressbar": False}
    trace = pm.sample(
        model=model, nuts_sampler="numpyro", compute_convergence_checks=False, **options
    )
    found = trace.posterior["strength"].mean(("chain", "draw")).to_series()
    expected = br.BradleyTerry().fit(pairs, seed=1).strengths()["estimate"]
    np.testing.assert_allclose((found - found.mean())[expected.index], expected, atol=0.15)


def test_one_compilation_serves_data_of_any_size_but_not_other_priors():
    def code(spec, data):
        return compilation.compile_model(as_fitted(spec, data), np.zeros).compiled_logp_func

    def structure(spec):
        return compilation._structure(as_fitted(spec, small))[1]

    small, large = (br.simulate.racing(players=players, seed=1)[0] for players in (12, 600))
    assert code(br.BradleyTerry("x1"), small) is code(br.BradleyTerry("x1 + x3"), large)
    assert structure(br.BradleyTerry()) != structure(br.BradleyTerry(priors={"strength_sd": 1}))
