from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesrank as br
from bayesrank.comparison import schedule
from bayesrank.comparison.sensitivity import log_densities
from bayesrank.errors import ModelError

CHECKS = [br.upset_rates, br.pair_calibration]


@pytest.mark.parametrize("name", ["posterior", "thurstone", "mixture"])
def test_a_suitable_model_passes_and_its_replays_follow_its_chances(name, request):
    fit = request.getfixturevalue(name)
    rates, table = (check(fit) for check in CHECKS)
    pairs = sum(size * (size - 1) / 2 for size in np.diff(fit.data.starts))
    assert rates["pairs"].sum() == pytest.approx(pairs)
    assert min(rates["p_value"].min(), table["p_value"].min()) > 0.01
    np.testing.assert_allclose(table["expected"], table["predicted"], atol=0.02)
    pd.testing.assert_frame_equal(rates, br.upset_rates(fit))


def test_careless_referees_show_as_upsets_at_wide_gaps(misled):
    widest = br.upset_rates(misled).iloc[-1]
    assert widest["observed"] > widest["upper"]
    assert widest["p_value"] < 0.01


def test_few_games_per_player_raise_no_false_alarm(sampled):
    data, _ = br.simulate.racing(players=900, effects=(), strength_sd=1, seed=1)
    fit = sampled(br.BradleyTerry(), data)
    rates = br.upset_rates(fit, bins=1).iloc[0]
    assert rates["lower"] < rates["observed"] < rates["upper"]
    # Favourites picked by the estimates, which saw these results, lose far too seldom.
    estimate = fit.draws("strength").mean(axis=0)[data.item].reshape(-1, 6)
    ahead, behind = np.triu_indices(6, 1)
    assert (estimate[:, ahead] < estimate[:, behind]).mean() < rates["lower"] - 0.03


@pytest.mark.parametrize(
    "design",
    [{"top": 2}, {"size": 2, "ties": 0.3, "contests": 900}, {"team_size": 2}, {"size": 40}],
    ids=str,
)
def test_top_lists_draws_teams_and_large_contests_pass(sampled, design):
    settings = {"players": 40, "contests": 100, "matchmaking": "random", "effects": ()} | design
    fit = sampled(br.BradleyTerry(), br.simulate.racing(**settings, seed=1)[0])
    assert br.upset_rates(fit, bins=4)["p_value"].min() > 0.01


def test_a_weight_is_replayed_as_that_many_contests(trusting, jury, monkeypatch):
    heavy = replace(trusting, data=replace(jury, weight=np.full(jury.n_contests, 5.0)))
    assert br.upset_rates(heavy)["pairs"].sum() == pytest.approx(5 * 240 * 10)
    monkeypatch.setattr(schedule, "MOST_PAIRS", 3000)
    assert br.upset_rates(heavy)["pairs"].sum() == pytest.approx(3000, rel=0.2)


@pytest.mark.parametrize("check", [*CHECKS, br.prior_sensitivity])
def test_a_point_fit_is_refused(check, conditional):
    with pytest.raises(ModelError, match="needs a posterior"):
        check(conditional)


@pytest.mark.parametrize("name", ["posterior", "thurstone", "mixture"])
def test_power_scaling_uses_the_model_s_own_densities(name, request):
    fit = request.getfixturevalue(name)
    model = fit.model.build(fit.data)
    prior, likelihood = log_densities(fit, model, [model["strength_sd"]])
    blocks, column = fit.pointwise(fit.data, fit.design)
    np.testing.assert_allclose(likelihood, np.hstack(list(blocks))[:, column].sum(axis=1))
    expected = stats.expon() if name == "posterior" else stats.halfnorm(scale=2.5)
    np.testing.assert_allclose(prior, expected.logpdf(fit.draws("strength_sd")))


@pytest.mark.filterwarnings("error::FutureWarning")
def test_a_prior_that_fights_the_data_is_flagged(sampled, league, posterior):
    usual = br.prior_sensitivity(posterior)
    assert not usual.index.str.startswith("strength[").any()
    assert usual.loc["effect[x1]", "prior"] < 0.05
    narrow = sampled(br.BradleyTerry("x1 + x2", priors={"effect": 0.1}), league)
    assert "conflict" in br.prior_sensitivity(narrow).loc["effect[x1]", "diagnosis"]


def test_the_conditional_posterior_has_a_sensitivity(sampled, league):
    table = br.prior_sensitivity(sampled(br.ConditionalPairwise("x1 + x2"), league))
    assert table.loc["effect[x1]", "prior"] < 0.05 < table.loc["effect[x1]", "likelihood"]
