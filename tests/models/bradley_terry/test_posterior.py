"""The posterior, against known truth and on small inputs with known right answers."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.errors import ConvergenceWarning
from models.bradley_terry import study


def one_contest(ranks):
    items = list("ABCDEFGHIJ"[: len(ranks)])
    data = br.Rankings.from_long(pd.DataFrame({"contest": 1, "item": items, "rank": ranks}))
    fit = br.BradleyTerry().fit(data, seed=1)
    assert fit.diagnose().ok
    return fit.strengths().loc[items]


@pytest.mark.parametrize(
    "ranks", [[1, 2], [1, None, None], [1, 2, 2, 2, 2], [0, 0, 1, 2, 3], [1, 1, 3, 4, 4, 4, 4, 8]]
)
def test_one_contest_gives_its_order_with_ties_equal(ranks):
    table = one_contest(ranks)
    assert np.isfinite(table[["lower", "upper"]]).all(axis=None)
    blocks = table["estimate"].groupby(pd.Series(ranks, table.index, float).fillna(99))
    assert (blocks.max() - blocks.min()).max() < 0.25
    assert (np.diff(blocks.mean()) < 0).all()


@pytest.mark.slow
def test_one_long_race_converges_though_it_hardly_shows_the_spread():
    data, truth = br.simulate.racing(
        players=120, games=1, size=120, effects=(1.0,), strength_sd=1, seed=1
    )
    fit = br.BradleyTerry("x1", fading=False).fit(data, seed=1)
    assert fit.diagnose().ok
    assert fit.effects().loc["x1", "lower"] < truth.effects["x1"] < fit.effects().loc["x1", "upper"]


def test_four_referees_who_agree_give_their_order():
    order = list("jcafhbdige")
    fit = br.BradleyTerry().fit(br.Rankings.from_orderings([order] * 4), seed=1)
    assert list(fit.strengths().index) == order


def test_leagues_that_never_meet_are_said_not_to_compare():
    data = br.Rankings.from_orderings([["a", "b"], ["b", "a"], ["c", "d"], ["d", "c"]])
    fit = br.BradleyTerry().fit(data, seed=1)
    assert "cannot be compared" in str(fit)
    with pytest.warns(br.BayesRankWarning, match="cannot be compared"):
        league = fit.strengths()["league"]
    assert league["a"] == league["b"] != league["c"] == league["d"]


def test_odd_labels_are_shown_as_typed():
    labels = ["NA", "None", "007", "7", "Räikkönen", "=1+1", "<b>"]
    fit = br.BradleyTerry().fit(br.Rankings.from_orderings([labels] * 3), seed=1)
    assert list(fit.strengths().index) == labels


def test_a_weight_counts_identical_contests():
    frame = pd.DataFrame(
        {"a": ["x", "y", "y"], "b": ["y", "z", "x"], "outcome": "a", "n": [30, 9, 12]}
    )
    weighted = br.BradleyTerry().fit(br.Rankings.from_pairs(frame, weight="n"), seed=1)
    repeated = br.BradleyTerry().fit(
        br.Rankings.from_pairs(frame.loc[frame.index.repeat(frame["n"])]), seed=1
    )
    pd.testing.assert_frame_equal(weighted.strengths(), repeated.strengths())
    assert (weighted.loo().elpd, weighted.loo().se) == pytest.approx(
        (repeated.loo().elpd, repeated.loo().se)
    )


@pytest.fixture(scope="module")
def race():
    data, truth = br.simulate.racing(
        players=60, games=25, size=(3, 8), matchmaking="random", seed=2
    )
    return data, truth, br.BradleyTerry("x1 + x2").fit(data, seed=1)


def test_effects_and_strengths_are_recovered(race):
    _, truth, fit = race
    effects, strengths = fit.effects(), fit.strengths()
    assert list(effects.columns) == ["estimate", "sd", "lower", "upper", "p_positive", "role"]
    assert (abs(effects["estimate"] - truth.effects[effects.index]) < 3 * effects["sd"]).all()
    true = (truth.strengths - truth.strengths.mean())[strengths.index]
    assert true.between(strengths["lower"], strengths["upper"]).mean() > 0.85
    assert (
        true.rank(ascending=False).between(strengths["rank_lower"], strengths["rank_upper"]).mean()
        > 0.85
    )
    assert strengths["estimate"].mean() == pytest.approx(0, abs=1e-12)
    assert list(strengths["rank"]) == list(range(1, 61))


def test_the_seed_decides_the_draws_and_a_unit_changes_only_its_effect(race):
    data, _, fit = race
    again = fit.model.fit(data, seed=1, cores=1)
    pd.testing.assert_frame_equal(again.effects(), fit.effects())
    frame = data.to_frame().assign(x1=lambda f: 5000 * f["x1"] + 1e6)
    rescaled = fit.model.fit(br.Rankings.from_long(frame), seed=1).effects()
    np.testing.assert_allclose(
        rescaled["estimate"] * [5000, 1], fit.effects()["estimate"], atol=0.01
    )


def test_a_fit_cannot_be_changed(race):
    fit = race[2]
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.method = "mle"
    trace = fit.idata
    trace["posterior"]["extra"] = trace["posterior"]["strength_sd"]
    assert not fit.has("extra")
    assert fit.idata.posterior.attrs["sampling_time"] > 0


def test_a_short_run_warns_in_plain_words(race):
    with pytest.warns(ConvergenceWarning, match="since draws was set"):
        fit = race[2].model.fit(race[0], seed=1, draws=15, tune=20)
    assert not fit.diagnose().ok


def test_the_pairwise_posterior_is_narrower_and_says_so(race):
    data, _, fit = race
    with pytest.warns(br.BayesRankWarning, match="too narrow"):
        pairwise = br.BradleyTerry("x1 + x2", likelihood="pairwise").fit(data, seed=1)
    assert pairwise.effects()["sd"]["x2"] < 0.9 * fit.effects()["sd"]["x2"]
    with pytest.raises(br.BayesRankError, match="not the probability"):
        pairwise.loo()


def test_group_effects_are_told_from_strengths():
    rng = np.random.default_rng(3)
    skill, car = rng.normal(size=12), np.array([-1.5, -0.5, 0.5, 1.5])
    item = np.concatenate([rng.permutation(12)[:5] for _ in range(300)])
    driven = np.where(rng.random(1500) < 0.6, item % 4, rng.integers(4, size=1500))
    frame = pd.DataFrame({"contest": np.arange(1500) // 5, "item": item, "car/model": driven})
    frame["points"] = skill[item] + car[driven] + rng.gumbel(size=1500)
    fit = br.BradleyTerry(groups=["car/model"]).fit(
        br.Rankings.from_long(frame, score="points"), seed=1
    )
    np.testing.assert_allclose(fit.strengths(of="car/model")["estimate"], car[::-1], atol=0.25)
    np.testing.assert_allclose(
        fit.strengths()["estimate"].sort_index(), skill - skill.mean(), atol=0.5
    )
    assert list(fit.effects().index) == ["sd(car/model)"]


def test_the_adjustment_removes_the_bias_of_parts_that_follow_skill():
    rows = [cell | study.replicate(seed, **cell) for cell in study.CELLS[1:] for seed in range(6)]
    adjusted, unadjusted = study.summarise(pd.DataFrame(rows))["bias"]
    assert abs(adjusted) < 0.2 < unadjusted


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: br.BradleyTerry(likelihood="exact"), "'ranking', 'pairwise'"),
        (lambda data: br.BradleyTerry(priors={"sigma": 1}), "strength_sd"),
        (lambda data: br.BradleyTerry(priors={"effect": -1}), "positive"),
        (lambda data: br.BradleyTerry().fit(data, method="vi"), "'nuts'"),
        (lambda data: br.BradleyTerry().fit(data, draws=0), "draws is 0"),
        (lambda data: br.BradleyTerry().fit(data.to_frame()), "from_long"),
    ],
)
def test_a_bad_option_is_named_with_the_valid_ones(race, call, message):
    with pytest.raises(br.BayesRankError, match=message):
        call(race[0])


def test_a_fit_says_what_it_lacks(race):
    for call, message in [
        (lambda f: f.strengths(of="car"), "'item'"),
        (lambda f: f.effects(prob=95), "between 0 and 1"),
        (lambda f: f.log_likelihood, "mle"),
    ]:
        with pytest.raises(br.BayesRankError, match=message):
            call(race[2])


@pytest.mark.parametrize(
    ("file", "model"),
    [
        ("f1_2014_2025.csv", br.BradleyTerry("grid", groups=["constructor"])),
        ("football.csv", br.BradleyTerry("home")),
        ("kart_league.csv", br.BradleyTerry("C(kart)")),
        ("nascar_2002.csv", br.BradleyTerry()),
    ],
    ids=["f1", "football", "kart", "nascar"],
)
@pytest.mark.slow
def test_default_fits_of_public_data_converge(public_data, file, model):
    fit = model.fit(br.read(public_data / file), seed=1)
    assert fit.posterior.convergence.r_hat <= 1.01
    assert fit.posterior.convergence.divergences == 0
    assert (fit.effects()[["lower", "upper"]].abs() < 5).all(axis=None)
