from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayesrank as br
from bayesrank.comparison.effects import holm
from bayesrank.comparison.held_out import fold_of_contests
from bayesrank.comparison.refits import Refitting
from bayesrank.errors import ModelError

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


@pytest.fixture(scope="module")
def fits(posterior, thurstone, conditional, league):
    pairwise = br.BradleyTerry("x1 + x2", likelihood="pairwise").fit(league, method="mle")
    return {"c": conditional, "pairs": pairwise, "probit": thurstone, "logit": posterior}


@pytest.fixture(scope="module")
def result(fits):
    return br.compare(fits)


def failing(fit):
    trace = fit.posterior.trace.copy()
    replace(fit.posterior.convergence, r_hat=1.4).keep_in(trace)
    return replace(fit, posterior=replace(fit.posterior, trace=trace))


def test_only_exact_posteriors_are_ranked_and_the_rest_are_scored_apart(result):
    table = result.predictive
    assert set(table.index[:2]) == {"logit", "probit"}
    assert list(table["rank"][:2]) == [1, 2]
    assert table.loc[["c", "pairs"], ["rank", "elpd"]].isna().all(axis=None)
    assert (table["conditional"].notna() == table["elpd"].isna()).all()
    assert (table["conditional"].dropna() > 0).all()
    assert "'pairs', since a product over pairs is not the probability" in " ".join(result.notes)


def test_printing_shows_the_tables_and_the_verdict(result):
    for part in ("Effects", "Predictive accuracy", "Diagnostics", "elpd_diff", "r_hat", "use '"):
        assert part in repr(result)
    assert "nan" not in repr(result).lower()


def test_diagnostics_are_the_fits_own(result, posterior):
    row = result.diagnostics.loc["logit"]
    assert (row["r_hat"], row["seconds"]) == (
        posterior.posterior.convergence.r_hat,
        posterior.seconds,
    )
    assert np.isnan(result.diagnostics.loc["c", "ess"])


def test_effects_share_a_scale(result, thurstone):
    x1 = result.effects.loc["x1", "estimate"]
    assert x1["probit"] == pytest.approx(x1["logit"], rel=0.15)
    assert thurstone.effects().loc["x1", "estimate"] < 0.7 * x1["logit"]
    t = np.linspace(-6, 6, 1001)
    assert np.abs(stats.norm.cdf(t) - stats.logistic.cdf(1.702 * t)).max() < 0.01


def test_the_same_seed_gives_the_same_result(fits, result):
    again = br.compare(fits)
    pd.testing.assert_frame_equal(again.predictive, result.predictive)
    assert again.verdict == result.verdict


def test_the_simpler_of_two_close_fits_is_recommended(result):
    assert result.recommended == "logit"
    assert not result.effects["disagrees"].any()
    assert "For effects, quote 'logit'" in result.verdict


def test_a_fit_that_failed_its_checks_is_never_recommended(mixture, trusting):
    result = br.compare({"mixture": failing(mixture), "trusting": trusting}, refit=False)
    assert result.predictive.index[0] == "mixture"
    assert result.recommended == "trusting"
    assert "Do not rely on 'mixture'" in result.verdict
    assert "mend 'mixture' and compare again" in result.verdict
    assert br.compare({"only": failing(trusting)}, refit=False).recommended is None


def test_a_failed_fit_is_not_quoted_for_its_effects(posterior, conditional):
    result = br.compare({"a": failing(posterior), "c": conditional}, refit=False)
    assert "quote 'a'" not in result.verdict


def test_the_verdict_says_when_the_only_model_fits_badly(misled):
    assert "misjudges upsets" in br.compare({"a": misled}).verdict


def test_a_pairwise_posterior_is_ranked_only_on_pairs(sampled, league, posterior):
    model = br.BradleyTerry("x1 + x2", likelihood="pairwise")
    result = br.compare({"pairwise": sampled(model, league), "exact": posterior}, refit=False)
    assert list(result.predictive["scored_by"]) == ["loo", "not scored"]
    matches, _ = br.simulate.racing(players=6, contests=80, size=2, matchmaking="random", seed=1)
    assert br.compare({"a": sampled(model, matches)}, refit=False).recommended == "a"


def test_confounding_makes_an_unadjusted_fit_disagree(sampled):
    data, _ = br.simulate.racing(players=400, effects=(1, 0), confounding=0.5, seed=1)
    fits = {
        "unadjusted": sampled(br.BradleyTerry("x1 + x2", adjust=False), data),
        "conditional": br.ConditionalPairwise("x1 + x2").fit(data, method="mle"),
    }
    result = br.compare(fits, refit=False)
    ours, theirs = (fit.effects().loc["x1"] for fit in fits.values())
    row = result.effects.loc["x1", "unadjusted"]
    assert row["z"] == pytest.approx((ours["estimate"] - theirs["estimate"]) / theirs["sd"])
    assert row["disagrees"]
    assert "adjust=True" in result.verdict
    assert "For effects, quote 'conditional'" in result.verdict


def test_effects_that_answer_different_questions_are_not_tested(league, posterior):
    frame = league.to_frame()
    rescaled = br.Rankings.from_long(frame.assign(x1=10 * frame["x1"]))
    cars = br.Rankings.from_long(frame.assign(car=np.arange(len(frame)) % 7))
    grouped = br.BradleyTerry("x1 + x2", groups=["car"]).fit(cars, method="map")
    for fit, formula, data, reason in [
        (posterior, "x1", league, "only one of them allows for 'x2'"),
        (posterior, "x1 + x2", rescaled, "different values of 'x1'"),
        (grouped, "x1 + x2", league, "holds 'car' fixed"),
    ]:
        other = br.ConditionalPairwise(formula).fit(data, method="mle")
        result = br.compare({"a": fit, "c": other}, refit=False)
        assert result.effects["z"].isna().all()
        assert reason in " ".join(result.notes)


@given(st.lists(st.floats(0, 0.2) | st.just(np.nan), max_size=8))
def test_holm_rejects_where_every_set_of_tests_that_holds_it_fails_bonferroni(p_values):
    tested = [p for p in p_values if not np.isnan(p)]

    def rejects(p):
        sets = ([q for q in tested if q >= least] for least in tested if least <= p)
        return not np.isnan(p) and all(min(s) * len(s) < 0.05 for s in sets)

    assert list(holm(np.array(p_values))) == [rejects(p) for p in p_values]


def test_held_out_score_matches_refits_by_hand(league, conditional):
    fold, expected = fold_of_contests(league, Refitting(3, 0, False)), 0.0
    for number in range(3):
        refit = conditional.model.fit(league.subset(fold != number), method="mle")
        rest, null = league.subset(fold == number), replace(refit, estimates=np.zeros(2))
        expected += refit.held_out_log_likelihood(rest) - null.held_out_log_likelihood(rest)
    table = br.compare({"c": conditional}, folds=3).predictive
    assert table.loc["c", "conditional"] == pytest.approx(expected, rel=1e-6)


def test_held_out_rematches_expose_biased_point_fits():
    data, _ = br.simulate.racing(players=1200, effects=(1,), seed=1)
    fits = {method: br.BradleyTerry("x1").fit(data, method=method) for method in ("mle", "map")}
    result = br.compare(fits | {"c": br.ConditionalPairwise("x1").fit(data, method="mle")})
    assert result.predictive.index[0] == "c"
    assert result.predictive["conditional"].notna().all()
    assert result.effects.loc["x1", "disagrees"].to_dict() == {"mle": True, "map": True, "c": False}
    assert result.recommended is None


def test_the_short_refit_of_mcem_finds_the_same_effects(league):
    fit = br.BradleyTerry("x1 + x2").fit(league, method="mcem", seed=1)
    full, short = fit.effects(), Refitting(10, 0, False).refit(fit, league, fit.design, 0).effects()
    assert (abs(short["estimate"] - full["estimate"]) < 0.3 * full["sd"]).all()


def test_a_fixed_group_stays_in_one_fold_and_one_line_up_is_split():
    data, _ = br.simulate.racing(players=120, seed=1)
    fold = fold_of_contests(data, Refitting(5, 0, False))
    assert (pd.Series(fold[data.contest]).groupby(data.item).nunique() == 1).all()
    data, _ = br.simulate.racing(players=6, games=20, seed=1)
    assert list(np.bincount(fold_of_contests(data, Refitting(5, 0, False)))) == [4] * 5


def test_teams_have_no_held_out_score_and_it_says_why():
    data, _ = br.simulate.racing(
        players=12, games=30, size=2, team_size=2, matchmaking="random", seed=1
    )
    result = br.compare({"a": br.BradleyTerry("x1").fit(data, method="map")})
    assert "cannot take teams" in " ".join(result.notes)


def test_fits_of_different_data_are_refused(league, conditional):
    for contests, cause in [
        (np.arange(50), "one has 60 contests, the other 50"),
        (np.arange(60)[::-1], "the order of the contests"),
    ]:
        other = conditional.model.fit(league.subset(contests), method="mle")
        with pytest.raises(ModelError, match=f"'a' and 'b' are fits of different data.*{cause}"):
            br.compare({"a": conditional, "b": other})


def test_bad_arguments_are_refused(conditional):
    for fits, options, message in [
        ([conditional], {}, "by name"),
        ({}, {}, "by name"),
        ({1: conditional}, {}, "with text"),
        ({"a": conditional.model}, {}, "not a fit"),
        ({"a": replace(conditional, data=None)}, {}, "on a cluster"),
        ({"a": conditional}, {"folds": 1}, "folds is 1"),
        ({"a": conditional}, {"seed": -1}, "seed is -1"),
        ({"a": conditional}, {"prob": 95}, "prob is 95"),
        ({"a": conditional}, {"refit": "no"}, "refit is 'no'"),
    ]:
        with pytest.raises(ModelError, match=message):
            br.compare(fits, **options)
