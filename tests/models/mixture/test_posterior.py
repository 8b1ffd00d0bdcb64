import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats
from scipy.special import logsumexp

import bayesrank as br
from bayesrank.models.mixture import posterior as results
from bayesrank.models.mixture.verdicts import classes_at
from models.mixture import study
from models.mixture.plain import LOG_SHARPNESS

MODEL = br.PlackettLuceMixture()
PLAIN = br.PlackettLuceMixture(reversed=False, sharpness=False, tastes=1)
TEN = list("jihgfedcba")


def quick(data, model=MODEL, seed=1, **options):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        return model.fit(data, seed=seed, **{"chains": 2, "draws": 400, "cores": 1} | options)


def verdicts(fit):
    """Short chains fail the checks, so that `referees()` would name nobody."""
    return pd.Series(classes_at(fit.p_class, 0.5), fit.units()[0])


@pytest.fixture(scope="module")
def jury():
    return br.simulate.referees(
        items=10, referees=60, items_per_referee=6, rankings_per_referee=2, reversed=6, seed=1
    )


@pytest.fixture(scope="module")
def fit(jury):
    return MODEL.fit(jury.data, seed=1)


def test_it_finds_the_classes_their_shares_and_the_order(jury, fit):
    table = fit.referees()
    assert list(table) == ["p_semi", "p_reversed", "p_habit", "verdict", "contests", "agreement"]
    assert table.index.equals(jury.data.referees)
    assert (table["verdict"] != jury.truth.classes).sum() <= 3
    shares, true = fit.shares(), jury.truth.classes.value_counts(normalize=True)
    assert true[shares.index].between(shares["lower"], shares["upper"]).all()
    assert fit.strengths()["estimate"].corr(jury.truth.strengths) > 0.98
    assert fit.diagnose().ok
    assert (fit.model.tastes, fit.model.personal, fit.choices) == (1, False, ())
    assert not fit.diagnose().notes


def test_the_posterior_equals_importance_sampling_from_the_prior():
    """Small enough that the prior, the bound on the reversed and every Jacobian matter."""
    orders = np.array([[0, 1, 2]] * 4 + [[2, 1, 0]] * 2 + [[1, 0, 2]])
    priors = {"careful": 1, "reversed": 1, "sharpness_sd": 0.5, "strength_sd": 1.5}
    rng, n = np.random.default_rng(1), 100_000
    semi, fraction = rng.beta(1, 1, n), rng.beta(1, 2, n)
    share = np.column_stack([(1 - semi) * (1 - fraction), semi, (1 - semi) * fraction])
    spread = abs(rng.normal(0, 0.5, n))
    strength = abs(rng.normal(0, 1.5, (n, 1))) * rng.normal(size=(n, 3))
    node, weight = np.polynomial.hermite_e.hermegauss(7)
    node = LOG_SHARPNESS.ppf(stats.norm.cdf(node))
    scores = np.exp(np.outer(node, spread))[..., None, None] * strength[:, orders]

    def chance(scores):
        gaps = np.exp(np.minimum(scores[..., [1, 2, 2]] - scores[..., [0, 0, 1]], 200))
        given = 1 / ((1 + gaps[..., 0] + gaps[..., 1]) * (1 + gaps[..., 2]))
        return np.tensordot(weight / weight.sum(), given, 1)

    joint = share.T[..., None] * [chance(scores), np.full((n, 7), 1 / 6), chance(-scores)]
    total = joint.sum(axis=0)
    weights = total.prod(axis=1) * (share[:, 2] < share[:, 0])
    weights /= weights.sum()
    data = br.Rankings.from_orderings(orders.tolist())
    fit = quick(data, br.PlackettLuceMixture(tastes=1, priors=priors), draws=6000)
    assert fit.p_class == pytest.approx(weights @ (joint / total), abs=0.02)
    assert fit.shares()["estimate"].to_numpy() == pytest.approx(weights @ share, abs=0.015)
    assert fit.draws("sharpness_sd").mean() == pytest.approx(weights @ spread, abs=0.02)


def test_the_threshold_sets_the_verdicts(fit):
    for threshold in (0.01, 0.9):
        table = fit.referees(threshold)
        doubts = table[["p_semi", "p_reversed"]].set_axis(["semi-referee", "reversed"], axis=1)
        expected = doubts.idxmax(axis=1).where(doubts.max(axis=1) > threshold, "referee")
        assert (table["verdict"] == expected).all()
    with pytest.raises(br.BayesRankError, match="between 0 and 1"):
        fit.referees(90)


def test_class_draws_average_to_the_probabilities(fit, monkeypatch):
    draws, table = fit.class_draws(seed=1), fit.referees()
    assert draws.dims == ("chain", "draw", "referee")
    for code, column in ((1, "p_semi"), (2, "p_reversed")):
        assert (draws == code).mean(("chain", "draw")).values == pytest.approx(
            table[column].to_numpy(), abs=0.03
        )
    named = [table["p_reversed"].idxmax(), table["p_semi"].idxmin()]
    assert (fit.class_draws(named, seed=1)[..., 0] == 2).mean() > 0.95
    with pytest.raises(br.BayesRankError, match="No referee is named 'nobody'"):
        fit.class_draws(["nobody"])
    monkeypatch.setattr(results, "MOST_CLASS_DRAWS", 1000)
    with pytest.raises(br.BayesRankError, match="name fewer"):
        fit.class_draws()


def test_loo_and_held_out_values_are_by_referee(jury, fit, monkeypatch):
    def values(data):
        blocks, column = fit.pointwise(data, MODEL.design(data))
        return np.hstack(list(blocks))[:, column]

    whole, loo = values(jury.data), fit.loo()
    assert list(loo.elpd_i["referee"].values) == list(jury.data.referees)
    plain = np.log(fit.n_draws) - logsumexp(-whole, axis=0)
    assert loo.elpd_i.values == pytest.approx(plain, abs=0.05)
    monkeypatch.setattr(results, "MOST_VALUES", 3 * fit.n_draws)
    assert values(jury.data.subset(jury.data.referee >= 50)) == pytest.approx(
        whole[:, 50:], abs=1e-3
    )


def test_an_item_that_the_reversed_ranked_moves_back_up():
    order = list("abcdef")
    lists = [order] * 12 + [list("bacdfe")] * 3 + [list("xbcd")] * 3 + [list("fedcbx")] * 4
    moves = quick(br.Rankings.from_orderings(lists)).rank_moves()
    assert moves["move"].idxmax() == "x"
    assert moves["rank"]["x"] <= 2 < moves["rank_trusting"]["x"]
    assert moves["move"].sum() == 0


def test_four_referees_who_agree_give_their_order_and_are_not_accused():
    fit = MODEL.fit(br.Rankings.from_ranks(pd.DataFrame([range(1, 11)] * 4, columns=TEN)), seed=1)
    assert list(fit.strengths().index) == TEN
    assert fit.referees()[["p_semi", "p_reversed", "p_habit"]].max().max() < 0.02
    assert not fit.notes


def test_no_chain_takes_the_mirror_image():
    data, truth = br.simulate.referees(semi=10, reversed=32, items_per_referee=8, seed=2)
    fit = quick(data, chains=12, draws=50, tune=150)
    leaning = fit.posterior.trace["posterior"]["strength"].values @ stats.zscore(
        truth.strengths.to_numpy()
    )
    assert ((leaning > 0).mean(axis=1) > 0.9).all()


def test_two_equal_and_opposite_halves_are_each_reversed_with_even_chance():
    fit = quick(br.Rankings.from_orderings([TEN[:5], TEN[4::-1]] * 8), draws=1500)
    assert fit.p_class[2] == pytest.approx(0.5, abs=0.1)
    assert any("opposite way" in note for note in fit.notes)


def test_it_says_when_the_classes_cannot_be_told_apart():
    close, _ = br.simulate.referees(worths=study.WORTHS["1.2^(i-1)"], seed=1)
    assert "cannot tell careful referees from random" in repr(quick(close).diagnose())
    worths = study.WORTHS["2^(i-1)"]
    clear = quick(br.simulate.referees(worths=worths, referees=400, semi=0, seed=1).data, PLAIN)
    assert not clear.notes
    assert clear.overlap / 2 == pytest.approx(study.least_wrong(worths, 50) / 100, abs=0.025)
    assert (clear.p_class[2] == 0).all()
    assert (verdicts(clear) != "referee").sum() <= 4


def test_weights_stand_for_referees_and_listed_rows_are_marked():
    ranks = pd.DataFrame(
        [[3, 1, 2, 4], [2, 1, 3, 4], [1, 2, 3, 4], [2, 4, 3, 1]], columns=[*"abcd"]
    )
    counts = [20, 6, 2, 3]
    data = br.Rankings.from_ranks(ranks.assign(n=counts), [*"abcd"], weight="n")
    copies = br.Rankings.from_ranks(ranks.loc[ranks.index.repeat(counts)].reset_index(drop=True))
    model = replace(MODEL, habit=False)
    table, copied = (quick(each, model, draws=None, chains=4).referees() for each in (data, copies))
    assert table["count"].tolist() == counts
    assert table["as_listed"].tolist() == [False, False, True, False]
    assert table["p_semi"].repeat(counts).to_numpy() == pytest.approx(copied["p_semi"], abs=0.03)


@pytest.mark.slow
def test_two_tastes_with_covariates_and_draws_clear_the_minority():
    data, truth = br.simulate.referees(
        referees=40,
        items_per_referee=2,
        rankings_per_referee=30,
        semi=4,
        tastes=(0.7, 0.3),
        effects=[0.6],
        ties=0.15,
        seed=3,
    )
    fit = quick(data, br.PlackettLuceMixture("x1", sharpness=False, tastes=2))
    assert (verdicts(fit) != truth.classes).sum() <= 2
    assert (fit.p_taste.argmax(axis=0) == truth.taste)[truth.classes == "referee"].mean() > 0.9
    assert fit.posterior.convergence.r_hat < 1.03
    assert fit.tastes()["estimate"].to_numpy() == pytest.approx([0.7, 0.3], abs=0.1)
    assert fit.effects()["estimate"]["x1"] == pytest.approx(0.6, abs=0.2)
    assert np.exp(fit.likelihood.log_draw.mean()) == pytest.approx(2 * 0.15 / 0.85, rel=0.3)
    for camp in (0, 1):
        assert fit.strengths(taste=camp + 1)["estimate"].corr(truth.taste_strengths[camp]) > 0.9
    with pytest.raises(br.BayesRankError, match="camps 1 to 2"):
        fit.strengths(taste=3)


def test_a_fit_held_to_one_taste_says_that_the_accused_agree():
    data, _ = br.simulate.referees(items_per_referee=8, semi=0, tastes=(0.8, 0.2), seed=1)
    assert any("agree with each other" in note for note in quick(data, PLAIN).notes)


def test_p_semi_is_calibrated_on_a_few_panels_from_the_prior():
    rows = [row for seed in range(12) for row in study.calibration(seed)]
    table = study.calibration_table(pd.DataFrame(rows)).loc["semi-referee"]
    assert (abs(table["observed"] - table["expected"]) < 3.5 * table["se"]).all()
    assert table["observed"].iloc[-1] > 0.8 > 0.15 > table["observed"].iloc[0]


def test_the_plan_rises_with_the_length_and_nears_the_best_possible():
    worths = study.WORTHS["2^(i-1)"]
    plan = br.plan_referees(None, 100, [3, 5], worths=worths, model=PLAIN, replicates=6, seed=1)
    assert plan["detection"][3] < plan["detection"][5]
    assert plan["found"].to_numpy() == pytest.approx(20 * plan["detection"].to_numpy())
    wrong = plan["missed"][5] + plan["falsely_accused"][5]
    assert wrong == pytest.approx(study.least_wrong(worths, 20), abs=4)
    with pytest.raises(br.BayesRankError, match="items_per_referee is 9"):
        br.plan_referees(8, 100, [3, 9])


def test_the_printed_priors_follow_the_classes():
    assert "who reverse" in repr(MODEL)
    assert "who reverse" not in repr(PLAIN)
    assert "Beta(3, 4)" in repr(replace(PLAIN, priors={"semi": 3}))


@pytest.mark.parametrize(
    "options", [{"tastes": 0}, {"tastes": 1.5}, {"reversed": "auto"}, {"personal": "yes"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(br.BayesRankError, match=f"{next(iter(options))} is"):
        br.PlackettLuceMixture(**options)


def test_teams_are_refused():
    with pytest.raises(br.BayesRankError, match="between teams"):
        MODEL.fit(br.simulate.racing(team_size=2, seed=1).data)


def test_the_juror_who_ranked_backwards_in_2016(public_data):
    data = br.read(public_data / "eurovision_jurors.csv", where={"show": "2016-final"})
    fit = quick(data, draws=100, tune=100)
    assert data.referees[fit.p_class[2].argmax()] == "2016-DK-D"
    assert (fit.p_class[1] > 0.9).mean() <= 0.03


def test_jurors_who_follow_the_panel_only_loosely_in_2017_are_not_called_random(public_data):
    data = br.read(public_data / "eurovision_jurors.csv", where={"show": "2017-final"})
    assert (quick(data, draws=100, tune=100).p_class[1] > 0.9).mean() <= 0.03


def test_the_reversals_of_the_anchor_question(public_data):
    fit = quick(br.read(public_data / "anchor_question.csv"))
    frame = pd.read_csv(public_data / "anchor_question.csv")
    backward = (frame["rank"] + frame["true_rank"] == 5).groupby(frame["referee"]).all()
    assert (verdicts(fit)[backward] == "reversed").all()
    assert list(fit.strengths().index) == list(frame.sort_values("true_rank")["item"].unique())


def test_pymc_computes_the_same_log_likelihood_from_the_built_model(jury, fit):
    few = fit.idata.sel(chain=[0], draw=[0, 1])
    options = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
    theirs = pm.compute_log_likelihood(few, model=MODEL.build(jury.data), **options)
    blocks, column = fit.pointwise(jury.data, fit.design)
    ours = np.hstack(list(blocks))[:2, column]
    assert theirs["log_likelihood"]["place"].values[0] == pytest.approx(ours)
