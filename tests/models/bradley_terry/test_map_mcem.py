import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit, logsumexp

import bayesrank as br
from bayesrank.errors import ConvergenceWarning, DataError, ModelError
from tests.oracles import central_difference

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


@pytest.fixture(scope="module")
def karts():
    """Races of four, in karts whose effects have an SD of 0.8."""
    rng = np.random.default_rng(1)
    frame = br.simulate.racing(players=16, games=25, size=4, matchmaking="random", seed=1)[
        0
    ].to_frame()
    kart, player = rng.integers(12, size=len(frame)), frame["item"].factorize()[0]
    mean = rng.normal(size=16)[player] + rng.normal(0, 0.8, 12)[kart] + frame["x1"]
    frame = frame.drop(columns="rank").assign(kart=kart, score=mean + rng.gumbel(size=len(frame)))
    return br.Rankings.from_long(frame, score="score")


@pytest.mark.filterwarnings("ignore:`find_MAP`:FutureWarning")
@pytest.mark.parametrize("likelihood", ["ranking", "pairwise"])
def test_map_is_the_mode_of_the_pymc_model(karts, likelihood):
    priors = {"variance_shape": 2.0, "variance_scale": 0.5}
    model = br.BradleyTerry("x1 + x2", ["kart"], likelihood, priors=priors)
    fit = model.fit(karts, method="map")
    with pm.Model():
        sd = pt.sqrt(pm.InverseGamma("variance", 2.0, 0.5, shape=3, initval=np.ones(3)))
        strength = pm.Normal("strength", 0, sd[0], shape=16)
        kart = pm.Normal("kart", 0, sd[1], shape=12)
        effect = pm.Normal("effect", 0, sd[2] / fit.design.scale)
        scores = strength[karts.item] + kart[fit.design.groups[0].codes]
        scores = (scores + karts.covariates[["x1", "x2"]].to_numpy() @ effect).reshape((-1, 4))
        if likelihood == "ranking":
            logp = scores - pt.log(pt.exp(scores) @ np.tri(4))
        else:
            ahead, behind = np.triu_indices(4, 1)
            logp = -pt.softplus(scores[:, behind] - scores[:, ahead])
        pm.Potential("results", logp.sum())
        mode = pm.find_MAP(progressbar=False, tol=1e-13, compile_kwargs={"mode": "FAST_COMPILE"})
    expected = np.concatenate([mode["strength"], mode["kart"], mode["effect"]])
    np.testing.assert_allclose(fit.coefficients, expected, atol=1e-4)
    np.testing.assert_allclose(fit.population()["estimate"] ** 2, mode["variance"][:2], atol=1e-4)
    levels = fit.strengths(of="kart").loc[fit.design.groups[0].levels]
    np.testing.assert_allclose(levels["estimate"], mode["kart"], atol=1e-4)
    assert list(fit.effects().index) == ["x1", "x2", "sd(kart)"]


def test_map_is_finite_where_mle_is_not_and_has_no_log_likelihood():
    fit = br.BradleyTerry().fit(br.Rankings.from_orderings([list("abcdefghij")] * 4), method="map")
    assert list(fit.strengths().index) == list("abcdefghij")
    assert np.isfinite(fit.strengths().to_numpy()).all()
    with pytest.raises(ModelError, match='method="mle"'):
        _ = fit.log_likelihood


def test_map_says_when_it_has_collapsed_despite_many_games():
    data, _ = br.simulate.racing(players=600, games=20, strength_sd=0.3, seed=1)
    with pytest.warns(ConvergenceWarning, match="towards zero"):
        fit = br.BradleyTerry().fit(data, method="map")
    assert fit.population()["estimate"].iloc[0] < 0.15


def test_pooled_strengths_learn_what_one_more_team_member_is_worth():
    rng, rows = np.random.default_rng(1), []
    strength = rng.normal(1.0, 0.5, 30)
    for contest in range(600):
        players = rng.choice(30, 3, replace=False)
        lead = strength[players] @ [1, 1, -1] + rng.logistic()
        rows += [(contest, p, n == 2, lead * (n < 2)) for n, p in enumerate(players)]
    frame = pd.DataFrame(rows, columns=["contest", "item", "team", "score"])
    data = br.Rankings.from_long(frame, score="score", side="team")
    for method in ("mle", "map"):
        fit = br.BradleyTerry().fit(data, method=method)
        assert fit.coefficients.mean() == pytest.approx(strength.mean(), abs=0.25)
        assert fit.strengths()["estimate"].mean() == pytest.approx(0, abs=1e-9)


def test_mcem_maximises_the_likelihood_integrated_by_quadrature():
    data, _ = br.simulate.racing(players=400, size=2, games=6, strength_sd=1, seed=1)
    fit = br.BradleyTerry("x1").fit(data, method="mcem", seed=1)
    winner, loser = data.item.reshape(-1, 2).T
    lead = -np.diff(data.covariates["x1"].to_numpy().reshape(-1, 2))
    _, pair = np.unique(np.minimum(winner, loser), return_inverse=True)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def minus_marginal(point):
        gap = np.sign(loser - winner)[:, None] * np.sqrt(2) * np.exp(point[1]) * nodes
        by_pair = np.eye(200)[pair].T @ log_expit(gap + point[0] * lead)
        return -logsumexp(by_pair, b=weights, axis=1).sum()

    best = minimize(minus_marginal, [0.0, 0.0]).x
    hessian = central_difference(
        lambda at: central_difference(minus_marginal, at, 1e-3), best, 1e-3
    )
    errors = np.sqrt(np.linalg.inv(hessian).diagonal())
    effect, spread = fit.effects().iloc[0], fit.population().iloc[0]
    assert (np.abs([effect["estimate"], np.log(spread["estimate"])] - best) < 0.25 * errors).all()
    np.testing.assert_allclose([effect["sd"], spread["sd"] / spread["estimate"]], errors, rtol=0.15)
    assert fit.diagnose().ok


def test_mcem_with_groups_is_repeatable_and_near_map_where_games_are_many(karts):
    model = br.BradleyTerry("x1", groups=["kart"])
    first, second = (model.fit(karts, method="mcem", seed=2, draws=300) for _ in range(2))
    pd.testing.assert_frame_equal(first.effects(), second.effects())
    assert first.effects().loc["sd(kart)", "lower"] < 0.8 < first.effects().loc["sd(kart)", "upper"]
    mode = model.fit(karts, method="map")
    for of in ("item", "kart"):
        ours, theirs = first.strengths(of), mode.strengths(of)
        assert ((ours["estimate"] - theirs["estimate"]).abs() / ours["sd"]).max() < 1
        assert (ours["sd"] / theirs["sd"]).mean() == pytest.approx(1, abs=0.15)


def test_mcem_names_a_term_that_separates(karts):
    data = br.Rankings.from_long(karts.to_frame().assign(odd=lambda frame: frame.index == 0))
    with pytest.raises(DataError, match="No finite estimate exists for 'odd'"):
        br.BradleyTerry("x1 + odd").fit(data, method="mcem")


@pytest.mark.parametrize("orders", [[["a", "b"]], [list("abcd")] * 4], ids=["flat", "unbounded"])
def test_mcem_says_when_the_sd_of_strengths_is_open(orders):
    with pytest.warns(ConvergenceWarning, match="do not settle the SD of the strengths"):
        br.BradleyTerry().fit(br.Rankings.from_orderings(orders), "mcem", seed=1, draws=200)
