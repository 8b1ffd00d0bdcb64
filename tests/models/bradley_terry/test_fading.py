"""Fading, against enumeration, the plain PyMC model, and known truth."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import bayesrank as br
from bayesrank.comparison.effects import EffectComparison
from bayesrank.errors import ModelError
from bayesrank.inference.laplace.method import Laplace, problem
from bayesrank.inference.method import Settings
from bayesrank.inference.widening import widened
from bayesrank.models.bradley_terry.fading import widening
from bayesrank.models.bradley_terry.fading.likelihood import FadingLikelihood
from bayesrank.numerics.contests import Contests
from bayesrank.terms.scores import lay_out
from models.fading import real_data
from models.fading.plain import plain_model
from models.fading.study import DESIGNS, EFFECT, races
from tests.models.bradley_terry.test_pymc_model import PYTHON, league, value_and_gradient
from tests.oracles import central_difference

TRUE = (0.6, 0.3)
FORCED = br.BradleyTerry("x1", fading=True)


def order_chances(scores, factors):
    """Every order, best first, and draws by orders of their chances."""
    orders = np.array(list(itertools.permutations(range(scores.shape[1]))))
    chances = np.ones((len(scores), len(orders)))
    for ahead in range(scores.shape[1] - 1):
        factor = factors[:, (ahead >= 1) + (ahead >= 4), None, None]
        chances *= softmax(factor * scores[:, orders[:, ahead:]], axis=2)[..., 0]
    return orders, chances


def chances_of(orders, place, scores, factors):
    n, size = orders.shape
    row, place = orders.ravel().astype(np.int32), np.tile(place, n).astype(np.int32)
    starts = np.arange(n + 1) * size
    contests = Contests(starts, row, place, np.ones(n), np.zeros(n, bool), np.arange(n))
    return np.exp(FadingLikelihood(None, factors).logp(contests, None, scores)[0])


@settings(max_examples=30)
@given(st.lists(st.booleans(), min_size=2, max_size=5), st.integers(0, 1000))
def test_outcomes_with_the_same_ties_sum_to_one(breaks, seed):
    rng, place = np.random.default_rng(seed), np.cumsum([0, *breaks])
    scores, factors = rng.normal(0, 2, (1, len(place))), np.array([[1, *rng.uniform(0.1, 2, 2)]])
    orders, _ = order_chances(scores, factors)
    orders = orders[((np.diff(orders) > 0) | breaks).all(axis=1)]
    assert chances_of(orders, place, scores, factors).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "place", [range(7), [0, 1, 1, 1, 2, 2, 3], [0, 1, 2, 3, 3, 3, 3], [0, 1, 1, 1, 1, 1, 1]]
)
def test_an_outcome_has_the_chance_of_the_orders_that_give_it(place):
    scores, factors = np.random.default_rng(1).normal(size=(1, 7)), np.array([[1, *TRUE]])
    orders, chances = order_chances(scores, factors)
    agrees = (np.array(place)[orders] == place).all(axis=1)
    assert chances_of(orders[:1], place, scores, factors) == pytest.approx(chances[0, agrees].sum())


@pytest.mark.slow
def test_the_density_equals_the_plain_model_for_the_data_and_for_other_outcomes():
    data, rng = (
        league(3, players=7, games=3, size=(2, 7), top=None, ties=0.2),
        np.random.default_rng(0),
    )
    model = FORCED.build(data)
    point = {"strength": rng.normal(size=7), "fading_step": np.array([-0.4, 0.7])}
    point |= {"effect": [0.3], "adjustment": [0.2], "strength_sd": 0.8, "log_draw": -0.5}
    expected = value_and_gradient(plain_model(data, FORCED), point)
    np.testing.assert_allclose(value_and_gradient(model, point), expected, rtol=1e-8, atol=1e-7)
    place = pm.do(model, {rv: point[rv.name] for rv in model.free_RVs})["place"]
    assert pm.draw(place, random_seed=1, mode=PYTHON).shape == data.place.shape
    assert np.isfinite(pm.logp(place, data.place[::-1].copy()).eval(mode=PYTHON)).all()


def test_the_objective_has_the_right_slope_with_unequal_teams_draws_and_weights():
    frame = league(1, players=16, games=12, size=(2, 7), top=None, team_size=2).to_frame()
    frame = frame.drop(index=frame.index[::7]).assign(
        count=lambda f: 1 + pd.factorize(f["contest"])[0] % 3
    )
    data = br.Rankings.from_long(frame, side="side", weight="count")
    objective, _ = problem(FORCED, data, FORCED.design(data))
    point = np.random.default_rng(0).normal(0, 0.5, len(objective.unit))
    assert list(objective.own_parameters(point)) == ["strength_mean", "fading_step", "log_draw"]
    expected = central_difference(lambda at: objective.evaluate(at)[0], point)
    np.testing.assert_allclose(objective.evaluate(point)[1], expected, rtol=1e-5, atol=1e-5)


@pytest.fixture(scope="module")
def fit():
    data, _ = races(1, TRUE, players=12, contests=500, size=10)
    return br.BradleyTerry("x").fit(data, "laplace", draws=400)


def test_fading_is_found_and_measured(fit):
    assert fit.model.fading is True
    assert "noisier" in fit.choices[0]
    assert fit.diagnose().ok
    table, effect = fit.fading(), fit.effects().loc["x"]
    assert list(table.index) == ["1", "2-4", "5+"]
    assert (abs(table["estimate"] - [1, *TRUE]) <= 3 * table["sd"]).all()
    assert table["sd"].max() < 0.1
    assert abs(effect["estimate"] - EFFECT) < 3 * effect["sd"]
    assert effect["scale"] == "winning"


def test_chances_and_replays_equal_those_by_enumeration(fit):
    coming = pd.DataFrame({"contest": 1, "item": fit.data.items[:6], "x": np.linspace(-3, 3, 6)})
    scores = fit.draws("strength")[:, :6] + fit.draws("effect") * coming["x"].to_numpy()
    orders, chances = order_chances(scores, fit.likelihood.factors)
    exact = np.einsum("o,opi->ip", chances.mean(axis=0), np.eye(6)[orders])
    for top in 2, 5:
        found = fit.predict(coming, top=top)
        np.testing.assert_allclose(found["p_top"], exact[:, :top].sum(axis=1), atol=0.025)
    np.testing.assert_allclose(found["p_win"], exact[:, 0], rtol=1e-6)
    np.testing.assert_allclose(found["expected_rank"], exact @ np.arange(1, 7), atol=0.08)
    n, rng = 20_000, np.random.default_rng(0)
    place = fit.likelihood.places(rng, 0, np.tile(scores[0], n), None, 6 * np.arange(n + 1))
    first_draw = np.einsum("o,opi->ip", chances[0], np.eye(6)[orders])
    np.testing.assert_allclose(np.eye(6)[place.reshape(n, 6)].mean(axis=0), first_draw, atol=0.015)


def test_checks_and_comparisons_follow(fit):
    plain = replace(fit.model, fading=False).fit(fit.data, "laplace", draws=400)
    assert fit.loo().elpd > plain.loo().elpd + 20
    calibration = br.pair_calibration(fit, bins=3)
    assert (calibration["observed"] - calibration["expected"]).abs().max() < 0.02
    assert (calibration["observed"] - calibration["predicted"]).abs().max() < 0.03
    fits = {"fading": fit, "conditional": br.ConditionalPairwise("x").fit(fit.data, "mle")}
    row = EffectComparison.of(fits, 0.95).table.loc["x", "fading"]
    assert abs(row["z"]) < 2
    assert row["scale"] < 0.7


def test_a_saved_fit_and_the_report_keep_it(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = br.load(tmp_path / "fit.nc")
    assert loaded.model == fit.model
    pd.testing.assert_frame_equal(loaded.fading(), fit.fading())
    fit.report(tmp_path / "fit.html")
    assert "Later places are noisier" in (tmp_path / "fit.html").read_text()


def test_the_plain_model_stays_where_nothing_fades_and_for_point_estimates(fit):
    data, _ = races(2, (1, 1), players=12, contests=500, size=10)
    plain = br.BradleyTerry("x").fit(data, "laplace", draws=100)
    assert plain.model.fading is False
    assert not plain.choices
    assert "scale" not in plain.effects()
    assert plain.fading()["estimate"].tolist() == [1]
    assert br.BradleyTerry("x").fit(fit.data, "mle").model.fading is False


@pytest.mark.parametrize(("factors", "fades"), [(TRUE, True), ((1, 1), False)])
def test_it_is_tested_for_beside_personal_deviations(factors, fades):
    data, _ = races(1, factors, **DESIGNS["jury"])
    model = widened(br.BradleyTerry("x"), data, Laplace(), Settings()).model
    assert (model.personal, model.fading) == (True, fades)


def test_the_bootstrap_takes_off_the_bias_that_personal_deviations_give_the_score_test():
    data, _ = races(1, (1, 1), **DESIGNS["best-worst"])
    model = br.BradleyTerry("x", personal=True, fading=False)
    design = model.design(data)
    seen = widening.score_test(data, design, *lay_out(data, design))
    replays = itertools.islice(widening._replayed_log_factors(model, data, design), 8)
    assert np.mean(list(replays), axis=0)[1] < -0.05
    assert not widening.bootstrap_test(seen, model, data, design).matters(0.05)


def test_each_steps_information_equals_that_by_enumeration():
    data, _ = races(1, TRUE, players=12, contests=30, size=8)
    model = br.BradleyTerry("x", fading=True)
    objective, _ = problem(model, data, model.design(data))
    point, n = np.zeros(len(objective.unit)), objective.ratios.start
    point[objective.ratios] = np.log([0.6, 0.5])
    products = objective._step_products(point, np.eye(n))
    rows, lineups = objective.plain.predictor.matrix().toarray(), objective.plain.contests.row
    exact = np.zeros((3, n, n))
    for lineup in lineups.reshape(30, 8):
        for place in range(7):  # at equal scores, a pick's information is its rivals' covariance
            step = (place > 0) + (place > 3)
            exact[step] += (1, *TRUE)[step] ** 2 * np.cov(rows[lineup[place:]].T, bias=True)
    np.testing.assert_allclose(products, exact[:, *np.triu_indices(n, 1)], atol=0.02)


def test_the_study_of_public_data_finds_fading_in_races_and_a_jury_but_not_in_potatoes(public_data):
    race, jury, potatoes = (
        real_data.fitted(public_data, 1, name)
        for name in ("Formula One, grid", "2019-sf2", "potatoes")
    )
    assert [race["2-4"], race["5+"]] == pytest.approx([0.63, 0.13], abs=0.03)
    assert race["log loss"] < race["plain log loss"] - 0.5
    assert jury["loo gain"] > 2 * jury["error"]
    assert not potatoes["fading"]


def test_pairs_have_nothing_to_fade():
    data, _ = br.simulate.racing(players=8, games=20, size=2, matchmaking="random", seed=1)
    forced, plain = (replace(FORCED, fading=on).fit(data, "laplace") for on in (True, False))
    pd.testing.assert_frame_equal(forced.effects(), plain.effects())


def test_what_cannot_fade_is_refused(fit):
    for method in "mle", "map", "mcem":
        with pytest.raises(ModelError, match="cannot learn how much later places fade"):
            fit.model.fit(fit.data, method)
    with pytest.raises(ModelError, match="needs the places"):
        br.BradleyTerry(fading=True, likelihood="pairwise")
    with pytest.raises(ModelError, match="True or False"):
        br.BradleyTerry(fading="yes")
