from itertools import permutations

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from arviz_stats import mcse
from scipy import stats

import bayesrank as br
from bayesrank.errors import LimitError, ModelError
from models.thurstone.plain import plain_model
from models.thurstone.study import league, posterior_replicate

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.errors.ConvergenceWarning")

QUICK = {"seed": 1, "chains": 2, "draws": 400, "tune": 250, "cores": 1}


def strengths(data, **options):
    return br.Thurstone(**options).fit(data, **QUICK).strengths()


def one_contest(ranks):
    frame = pd.DataFrame({"contest": 1, "item": list("abcde")[: len(ranks)], "rank": ranks})
    return br.Rankings.from_long(frame)


@pytest.fixture(scope="module")
def uneven():
    data, truth = league(seed=2, log_noise_sd=0.6, players=10, contests=120)
    return br.Thurstone().fit(data, **QUICK), truth


@pytest.fixture(scope="module")
def teams():
    """Games of 2 v 2 with draws and a covariate, under equal noise."""
    data, truth = br.simulate.racing(
        players=12, contests=900, size=2, team_size=2, matchmaking="random", effects=(0.5,),
        strength_sd=0.8, noise="normal", ties=0.25, seed=1,
    )  # fmt: skip
    return br.Thurstone("x1", adjust=False, heterogeneous=False).fit(data, **QUICK), truth


def test_tells_the_erratic_from_the_steady(uneven):
    fit, truth = uneven
    table = fit.strengths()
    assert np.log(table["noise"]).corr(np.log(truth.noise)) > 0.8
    assert table["estimate"].corr(truth.strengths) > 0.95
    assert fit.heterogeneity().differs
    assert "Items differ in noise" in repr(fit)
    assert fit.posterior.convergence.divergences < 8  # under 1%; with tune given, none is retried


def test_location_and_scale_are_fixed(uneven):
    table = uneven[0].strengths()
    assert table["estimate"].mean() == pytest.approx(0, abs=1e-9)
    assert stats.gmean(table["noise"]) == pytest.approx(np.sqrt(0.5))
    np.testing.assert_allclose(stats.gmean(uneven[0].draws("noise"), axis=1), np.sqrt(0.5))


def test_intervals_cover_and_equal_noise_shows_no_difference():
    found = pd.DataFrame(
        [posterior_replicate(seed, sd, 15, 100) for seed, sd in enumerate([0.5, 0])]
    )
    assert found[["strength_coverage", "noise_coverage"]].mean().min() > 0.8
    assert found["differs"].tolist() == [True, False]


def test_a_wide_prior_alone_shows_no_difference():
    fit = br.Thurstone(priors={"noise_sd": 3.0}).fit(one_contest([1, 2]), **QUICK)
    found = fit.heterogeneity(prob=0.8)
    assert found.lower > 0.1
    assert not found.differs


@pytest.mark.slow
def test_equals_the_model_with_latent_scores():
    data, _ = br.simulate.racing(
        players=4, contests=25, size=4, top=2, effects=(), strength_sd=0.7, noise="normal",
        log_noise_sd=0.5, seed=3,
    )  # fmt: skip
    settings = {"chains": 2, "cores": 1, "draws": 2000}
    ours = br.Thurstone().fit(data, seed=1, **settings).idata["posterior"].to_dataset()
    ours["strength"] = ours["strength"] - ours["strength"].mean("item")
    theirs = pm.sample(model=plain_model(data), random_seed=1, progressbar=False, **settings)
    for name in "strength", "noise", "strength_sd", "noise_sd":
        both = ours[name], theirs["posterior"][name]
        for prob in 0.2, 0.5, 0.8:
            a, b = (each.quantile(prob, ("chain", "draw")) for each in both)
            error = np.hypot(*(mcse(each, method="quantile", prob=prob) for each in both))
            assert (error / ours[name].std(("chain", "draw"))).min() < 0.2, name
            assert (abs(a - b) < 5 * error).all(), name


def test_weights_of_millions_give_the_truth_and_a_smooth_likelihood():
    """Weights would magnify the quick rule's rounding, until the sampler could not move."""
    mean, noise = np.array([0.5, 0.1, -0.6]), np.sqrt(0.5) * np.exp([0.3, -0.2, -0.1])
    gaps, rows = np.diff(np.eye(3), axis=0), []
    for k, order in enumerate(map(list, permutations(range(3)))):
        differences = stats.multivariate_normal(
            gaps @ mean[order], gaps * noise[order] ** 2 @ gaps.T
        )
        rows += [(k, i, rank, 1e7 * differences.cdf([0, 0])) for rank, i in enumerate(order)]
    frame = pd.DataFrame(rows, columns=["contest", "item", "rank", "weight"])
    fit = br.Thurstone().fit(br.Rankings.from_long(frame, weight="weight"), **QUICK)
    table = fit.strengths().sort_index()
    assert (abs(table["estimate"] - mean) < table["sd"]).all()
    np.testing.assert_allclose(table["noise"], noise, rtol=1e-3)
    assert fit.idata["sample_stats"]["n_steps"].mean() < 30


def test_loo_scores_each_contest_against_chance(uneven):
    loo = uneven[0].loo()
    assert len(loo.elpd_i) == 120
    assert -np.log(720) + 1 < loo.elpd / 120 < 0


def test_pointwise_likelihood_of_teams_and_draws(teams):
    fit, _ = teams
    data = fit.data
    blocks, column = fit.pointwise(data, fit.design)
    scores = fit.draws("strength")[0][data.item] + fit.draws("effect")[0] * data.covariates["x1"]
    lead = stats.norm(scores.to_numpy().reshape(-1, 4) @ [1, 1, -1, -1], np.sqrt(4 * 0.5))
    margin, drawn = fit.likelihood.margin[0], data.place[3::4] == 0
    expected = np.where(drawn, lead.cdf(margin) - lead.cdf(-margin), lead.sf(margin))
    np.testing.assert_allclose(np.exp(np.hstack(list(blocks))[0, column]), expected)


def test_recovers_players_effect_and_margin_from_teams(teams):
    fit, truth = teams
    assert fit.strengths()["estimate"].corr(truth.strengths) > 0.95
    assert abs(fit.effects().loc["x1", "estimate"] - 0.5) < 3 * fit.effects().loc["x1", "sd"]
    assert abs(fit.likelihood.margin.mean() - truth.draw) < 3 * fit.likelihood.margin.std()


def test_case_v_has_one_noise(teams):
    noise = teams[0].strengths()[["noise", "noise_lower", "noise_upper"]]
    np.testing.assert_allclose(noise, np.sqrt(0.5))
    with pytest.raises(ModelError, match="heterogeneous=True"):
        teams[0].heterogeneity()


def test_predictive_draws_have_the_datas_share_of_draws(teams):
    fit, _ = teams
    model, trace = fit.model.build(fit.data), fit.idata.isel(draw=slice(20))
    drawn = pm.sample_posterior_predictive(trace, model, random_seed=1, progressbar=False)
    places = drawn["posterior_predictive"]["place"].values.reshape(-1, 2)
    assert (places.sum(axis=1) == 0).mean() == pytest.approx(
        (fit.data.place[3::4] == 0).mean(), abs=0.03
    )


@pytest.mark.parametrize(
    ("ranks", "above", "below"),
    [
        ([1, None, None], "a", "bc"),
        ([1, 2, 2, 2, 2], "a", "bcde"),
        ([0, 0, 1, 2, 3], "ab", "c"),
        ([1, 2], "a", "b"),
    ],
)
def test_one_contest(ranks, above, below):
    table = br.Thurstone().fit(one_contest(ranks), seed=1).strengths()
    high, low = table["estimate"][list(above)], table["estimate"][list(below)]
    assert high.min() > low.max()
    assert max(np.ptp(high), np.ptp(low)) < 0.25 * table["sd"].mean()


def test_four_referees_who_agree_give_their_order():
    order = list("jcaeibdhgf")
    assert strengths(br.Rankings.from_orderings([order] * 4)).index.tolist() == order


def test_a_pairwise_posterior_says_that_it_is_too_narrow(uneven):
    with pytest.warns(br.BayesRankWarning, match="too narrow"):
        table = strengths(uneven[0].data, likelihood="pairwise")
    assert table["estimate"].corr(uneven[0].strengths()["estimate"]) > 0.98


def test_a_vast_contest_is_refused_by_name():
    frame = pd.DataFrame({"contest": "marathon", "item": range(300), "rank": range(300)})
    with pytest.raises(LimitError, match=r"'marathon' has 300 sides.*BradleyTerry"):
        br.Thurstone().fit(br.Rankings.from_long(frame))


def test_prints_the_priors_that_it_uses():
    assert "SD of log noise" in repr(br.Thurstone())
    assert "SD of log noise" not in repr(br.Thurstone(heterogeneous=False))
