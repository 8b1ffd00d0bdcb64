import numpy as np
import pytest
from scipy.stats import truncnorm

import bayesrank as br
from bayesrank.models.conditional.estimate import sandwich_correction
from bayesrank.models.conditional.problem import local_problem
from models.conditional import plain


@pytest.fixture(scope="module")
def crowded():
    """Contests of 20, in which the pairs are far from independent."""
    return br.simulate.racing(players=20, size=20, games=40, effects=(1, -0.05), seed=3)[0]


def test_the_posterior_is_as_wide_as_the_sandwich(crowded):
    model = br.ConditionalPairwise("x1 + x2")
    fit, point = model.fit(crowded, seed=1, chains=2), model.fit(crowded, "mle")
    sampled, expected = fit.effects(), point.effects()
    assert (expected["sd"] > 1.5 * point.standard_errors()["inverse_information"]).all()
    np.testing.assert_allclose(sampled["sd"], expected["sd"], rtol=0.1)
    assert ((sampled["estimate"] - expected["estimate"]).abs() < 0.2 * expected["sd"]).all()
    np.testing.assert_allclose(fit.covariance(), point.covariance(), rtol=0.25)
    assert fit.diagnose().ok
    assert fit.idata["posterior"]["effect"].dims == ("chain", "draw", "term")


def test_a_nonnegative_posterior_is_the_free_one_cut_at_zero(crowded):
    data = br.Rankings.from_long(crowded.to_frame().eval("z = 1000 * (x2 - 0.5 * x1)"))
    fit = br.ConditionalPairwise("z", nonnegative=True).fit(data, seed=1, chains=2)
    mean, sd = br.ConditionalPairwise("z").fit(data, "mle").effects().iloc[0, :2]
    expected = truncnorm(-mean / sd, np.inf, mean, sd)
    assert fit.draws("effect").min() >= 0
    assert fit.effects().loc["z", "estimate"] == pytest.approx(expected.mean(), rel=0.15)
    assert fit.diagnose().ok


def test_separation_gives_a_finite_posterior_and_a_silent_level_its_prior():
    frame = br.simulate.racing(players=60, seed=1)[0].to_frame()
    kart = np.where(frame["rank"] == 1, "rocket", "plain")
    kart = np.where(frame["item"] == frame["item"][5], "own", kart)
    data = br.Rankings.from_long(frame.assign(kart=kart))
    with pytest.warns(br.BayesRankWarning, match=r"T\.own.*only repeats the prior"):
        fit = br.ConditionalPairwise("x1 + kart").fit(data, seed=1, chains=2)
    table = fit.effects()
    assert 0 < table.loc["kart[T.rocket]", "lower"] < table.loc["kart[T.rocket]", "upper"] < 8
    assert table.loc["kart[T.own]", "sd"] == pytest.approx(1, abs=0.1)
    assert fit.diagnose().ok


def test_build_equals_the_plain_model():
    data, _ = br.simulate.racing(players=30, games=4, ties=0.2, seed=1)
    spec = br.ConditionalPairwise("x1 + x2")
    design = spec.design(data)
    sd = spec.prior.effect_sd(design)
    correction = sandwich_correction(local_problem(data, design), sd)
    slow = plain.build(data, ["x1", "x2"], sd, correction.centre, correction.squeeze)
    fast = spec.build(data)
    ours = fast.compile_fn(
        [fast.logp(), *fast.replace_rvs_by_values([fast["effect"]])], mode="FAST_COMPILE"
    )
    theirs = slow.compile_logp(mode="FAST_COMPILE")
    for along in np.random.default_rng(1).normal(size=(3, 2)):
        logp, effect = ours({"rotated_effect": along})
        assert logp == pytest.approx(theirs({"effect": effect}) + np.log(sd).sum())
