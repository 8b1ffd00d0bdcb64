"""`laplace` against NUTS, quadrature, dense algebra and known truth."""

import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import diags_array

import bayesrank as br
from bayesrank.errors import ConvergenceWarning, LimitError
from bayesrank.inference import default_method
from bayesrank.inference.laplace import covariance, engine
from bayesrank.inference.laplace.engine import Start, approximate
from bayesrank.inference.laplace.method import problem
from bayesrank.inference.laplace.precision import DensePrecision, Precision
from bayesrank.inference.laplace.sds import SDPosterior
from bayesrank.inference.method import Settings
from bayesrank.terms.groups import Group
from models.panels.study import survey

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


def league(**settings):
    usual = {"matchmaking": "random", "effects": {"x": 0.7}, "strength_sd": 1.0, "seed": 1}
    frame = br.simulate.racing(**usual | settings)[0].to_frame()
    rng = np.random.default_rng(2)
    frame["car"], frame["kit"] = rng.integers(12, size=(2, len(frame)))
    return br.Rankings.from_long(frame, **({"side": "side"} if "side" in frame else {}))


def unequal_teams():
    frame = league(players=16, contests=150, size=2, team_size=2).to_frame()
    return br.Rankings.from_long(frame[frame.index % 12 != 0], side="side")


CASES = {
    "rankings": lambda: (league(players=20, games=8, size=(2, 6), top=4), br.BradleyTerry("x")),
    "draws": lambda: (league(players=20, games=30, size=2, ties=0.2), br.BradleyTerry("x")),
    "ties and a group": lambda: (
        league(players=20, games=10, ties=0.2),
        br.BradleyTerry("x", groups=["car"]),
    ),
    "a sparse design": lambda: (league(players=20, games=12), br.BradleyTerry("C(kit)")),
    "unequal teams": lambda: (unequal_teams(), br.BradleyTerry("x")),
}


def parts(case):
    data, model = CASES[case]()
    return problem(model, data, model.design(data))


@pytest.mark.parametrize(
    "case",
    ["rankings", *(pytest.param(case, marks=pytest.mark.slow) for case in list(CASES)[1:])],
)
def test_it_agrees_with_nuts(case):
    data, model = CASES[case]()
    ours, sampled = model.fit(data, "laplace"), model.fit(data, "nuts", seed=1, progress=False)
    assert ours.diagnose().ok
    assert ours.posterior.variables == sampled.posterior.variables
    for name in ours.posterior.variables:
        mine, theirs = ours.draws(name), sampled.draws(name)
        assert ours.idata.posterior[name].dims == sampled.idata.posterior[name].dims
        assert np.abs((mine.mean(0) - theirs.mean(0)) / theirs.std(0)).max() < 0.25, name
        assert np.median(mine.std(0) / theirs.std(0)) == pytest.approx(1, abs=0.15), name
    mine, theirs = ours.strengths(), sampled.strengths()
    assert list(mine.columns) == list(theirs.columns)
    assert np.allclose(mine["sd"] / theirs["sd"], 1, atol=0.15)
    assert (mine["rank_upper"] - theirs["rank_upper"]).abs().mean() < 1


def test_an_unbeaten_items_mean_is_that_of_quadrature_not_the_mode():
    data, model = br.Rankings.from_orderings([["a", "b"]] * 5), br.BradleyTerry()
    objective, prior = problem(model, data, model.design(data))
    lead = np.linspace(-15, 25, 4001)
    weight = stats.norm.pdf(lead, 0, 2 * np.sqrt(2)) * stats.logistic.cdf(lead) ** 5
    start = Start(np.zeros(2), np.array([2.0]))
    mean, mode = (
        -np.diff(approximate(objective, prior, start, hold_sds=True, at_mode=at_mode).mean)[0]
        for at_mode in (False, True)
    )
    assert mean == pytest.approx(np.average(lead, weights=weight), abs=0.08)
    assert mode == pytest.approx(lead[weight.argmax()], abs=0.02)
    assert mean - mode > 0.5


@pytest.mark.parametrize(("levels", "spread"), [(3, 1.0), (40, 0.02), (500, 1.0)])
def test_the_sds_posterior_is_exact_for_balanced_normal_data(levels, spread):
    seen = np.random.default_rng(0).normal(0, np.hypot(spread, 0.5), levels)
    shrunk = 0.7**2 / (0.7**2 + 0.5**2)
    ours = SDPosterior(0.7, np.sum((shrunk * seen / 0.7) ** 2), levels * shrunk, shrunk, 2.5)
    sd = np.linspace(1e-4, 12, 6000)
    logp = stats.norm.logpdf(seen[:, None], 0, np.hypot(sd, 0.5)).sum(axis=0) - (sd / 2.5) ** 2 / 2
    cumulative = np.cumsum(np.exp(logp - logp.max()))
    levels = np.array([0.1, 0.5, 0.9])
    expected = np.interp(levels, cumulative / cumulative[-1], sd)
    assert 0.7 * np.exp(ours.quantiles(levels)) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("case", CASES)
def test_the_quick_means_and_products_are_those_of_one_point_at_a_time(case):
    objective, _ = parts(case)
    rng, size = np.random.default_rng(0), len(objective.unit)
    point, deviations = rng.normal(size=size), rng.normal(0, 0.3, (size, 64))

    def columns(information):
        return np.array([information.times(axis) for axis in np.eye(size)])

    gradient, information = objective.averaged(point, deviations)
    assert gradient == pytest.approx(objective.mean_gradient(point, deviations), abs=1e-7)
    points = np.vstack([point + deviations.T, point - deviations.T])
    expected = np.mean([columns(objective.information(each)) for each in points], axis=0)
    matrix, at_point = columns(information), columns(objective.information(point))
    assert np.linalg.norm(matrix - expected) < 0.5 * np.linalg.norm(at_point - expected)
    assert information.dense() == pytest.approx(matrix, abs=1e-9)
    block = deviations[:, :8].copy()
    assert information.blocks.times(block) == pytest.approx(matrix @ block, abs=1e-9)
    noise = np.hstack([information.blocks.noise(rng) for _ in range(500)])
    scale = np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    assert np.abs((noise @ noise.T / noise.shape[1] - matrix) / scale).max() < 0.12


@dataclass(frozen=True, eq=False)
class Walk(Group):
    def precision(self):
        count = len(self.levels)
        steps = diags_array([1.0, -1.0], offsets=[0, -1], shape=(count, count))
        return (steps.T @ steps).tocsr()


def test_a_term_may_have_a_tridiagonal_precision():
    data, model = CASES["ties and a group"]()
    design = model.design(data)
    walk = Walk(**{name: getattr(design.groups[0], name) for name in Group.__match_args__})
    objective, prior = problem(model, data, replace(design, groups=(walk,)))
    sds, part = np.array([1.3, 0.4]), prior.terms[1]
    root = prior.root_at(sds)
    expected = walk.precision().toarray() / 0.4**2
    assert (root.T @ root).toarray()[part, part] == pytest.approx(expected)
    arguments = objective.information(objective.start()), prior, sds
    right = np.random.default_rng(0).normal(size=(len(prior), 11))
    solved = Precision(*arguments).solve(right, tolerance=1e-9)
    assert solved == pytest.approx(DensePrecision(*arguments).solve(right), abs=1e-6)


@pytest.fixture(scope="module")
def crowd():
    model = br.BradleyTerry("x", groups=["item:car"])
    frame = league(players=150, games=12, size=4).to_frame()
    data = br.Rankings.from_long(frame.assign(car=frame["car"] % 4))
    return model, data, model.fit(data, "laplace")


@pytest.mark.parametrize("options", [{}, {"reference": "p001"}, {"at": {"car": 2}}])
def test_random_variances_agree_with_exact_ones(crowd, options, monkeypatch):
    model, data, exact = crowd
    monkeypatch.setattr(covariance, "_MOST_DENSE", 0)
    simulated = model.fit(data, "laplace")
    assert exact.posterior.covariance.is_exact
    assert not simulated.posterior.covariance.is_exact
    ratio = (simulated.strengths(**options)["sd"] / exact.strengths(**options)["sd"]).dropna()
    assert ratio.median() == pytest.approx(1, abs=0.08 if "reference" in options else 0.02)
    assert ratio.std() < 0.04
    assert simulated.effects()["sd"].iloc[0] == pytest.approx(exact.effects()["sd"].iloc[0], 0.01)
    drawn = simulated.draws("strength")
    assert drawn.mean(axis=0) == pytest.approx(exact.mean("strength"), abs=1e-4)
    assert np.median(drawn.std(0) / exact.draws("strength").std(0)) == pytest.approx(1, abs=0.03)


def test_a_small_league_apart_keeps_the_uncertainty_of_its_level():
    frame = league(players=1500, games=40, effects=()).to_frame()[["contest", "item", "rank"]]
    games = np.repeat(np.arange(200), 2)
    apart = {"contest": games + 10**6, "item": ["a", "b", "b", "a"] * 100, "rank": [1, 2] * 200}
    data = br.Rankings.from_long(pd.concat([frame, pd.DataFrame(apart)]).astype({"contest": str}))
    fit = br.BradleyTerry().fit(data, "laplace")
    level = fit.mean("strength_sd") / np.sqrt(2)
    assert fit.strengths().loc["a", "sd"] == pytest.approx(level, rel=0.2)


def test_more_draws_than_memory_holds_are_refused():
    with pytest.raises(LimitError, match="draws=10000000000000 needs more memory"):
        br.BradleyTerry().fit(league(players=8), "laplace", draws=10**13)


def test_a_warm_start_ends_sooner_at_the_same_place(crowd):
    model, data, fit = crowd
    objective, prior = problem(model, data, fit.design)
    cold = approximate(objective, prior)
    warm = approximate(objective, prior, cold.start)
    assert warm.steps < cold.steps
    assert warm.mean == pytest.approx(cold.mean, abs=0.02)
    held = Start(cold.mean, 2 * cold.sds)
    assert approximate(objective, prior, held, hold_sds=True).sds == pytest.approx(held.sds)


def test_few_games_leave_the_effect_and_the_sd_unbiased():
    data, _ = br.simulate.racing(players=6000, effects=(1.0,), seed=3)
    fit = br.BradleyTerry("x1").fit(data, "laplace")
    assert fit.mean("effect")[0] == pytest.approx(1, abs=0.06)
    assert fit.mean("strength_sd") == pytest.approx(2, abs=0.11)


def test_a_unit_or_one_wild_cell_does_not_move_the_effect():
    frame = league(players=30, games=12).to_frame()
    wild = frame["x"].mask(frame.index == frame["rank"].idxmin(), 1e5)
    plain, rescaled, spoilt = (
        br.BradleyTerry("x", adjust=False).fit(br.Rankings.from_long(each), "laplace")
        for each in (frame, frame.assign(x=1e6 * frame["x"] + 1e9), frame.assign(x=wild))
    )
    assert 1e6 * rescaled.mean("effect") == pytest.approx(plain.mean("effect"), rel=1e-3)
    assert spoilt.mean("effect") == pytest.approx(plain.mean("effect"), abs=0.05)


@pytest.mark.parametrize(
    ("orders", "cause"),
    [(["abcdef"] * 5, "one-sided"), (["abc", "acb"], "leave open how far apart")],
)
def test_it_says_where_it_cannot_be_trusted(orders, cause):
    wide = br.BradleyTerry(priors={"strength_sd": 2.5})
    with pytest.warns(ConvergenceWarning, match=f'{cause}.*method="nuts"'):
        fit = wide.fit(br.Rankings.from_orderings(list(map(list, orders))), "laplace")
    assert not fit.diagnose().ok


def test_an_unfinished_search_is_a_problem(monkeypatch):
    monkeypatch.setattr(engine, "_MOST_STEPS", 2)
    data, model = CASES["rankings"]()
    assert "did not converge" in model.fit(data, "laplace").diagnose().problems[0]


def test_it_offers_what_a_sampled_fit_does(tmp_path):
    data, model = CASES["draws"]()
    fit = model.fit(data, "laplace", draws=500)
    pd.testing.assert_frame_equal(
        fit.strengths(), model.fit(data, "laplace", draws=500).strengths()
    )
    assert fit.idata.posterior.sizes["draw"] == 500
    assert fit.simulate(seed=1).n_entries == data.n_entries
    assert "Gaussian approximation" in fit.report()
    assert br.prior_sensitivity(fit).loc["effect[x]", "prior"] < 0.05
    plain = br.BradleyTerry().fit(data, "laplace")
    assert br.compare({"plain": plain, "with x": fit}, seed=1).predictive.index[0] == "with x"
    large = br.BradleyTerry("x").fit(league(players=1200), "laplace")
    for each in fit, large:
        each.save(tmp_path / "fit.nc")
        loaded, contest = br.load(tmp_path / "fit.nc"), each.data.to_frame().head(2)
        pd.testing.assert_frame_equal(loaded.strengths(), each.strengths())
        pd.testing.assert_frame_equal(loaded.predict(contest), each.predict(contest))


def test_it_is_the_default_only_past_the_rule_of_size(monkeypatch):
    data, model = league(players=5, games=400, size=2), br.BradleyTerry("x")
    assert model.default_method(data) == ("nuts", ())
    monkeypatch.setattr(default_method, "MOST_WORK", 1000)
    fit = model.fit(data)
    assert fit.method == "laplace"
    assert "2,000 entries" in fit.diagnose().choices[0]
    assert br.BradleyTerry().default_method(data)[0] == "nuts"  # there are 20 distinct results
    assert model.method_for(data, None, Settings(chains=2))[0] == "nuts"
    monkeypatch.setattr(default_method, "MOST_COEFFICIENTS", 10)
    assert "17 strengths" in br.BradleyTerry(groups=["car"]).default_method(data)[1][0]


def test_the_rule_of_size_counts_what_a_widening_adds(monkeypatch):
    data, _ = survey(np.random.default_rng(1), people=40)
    monkeypatch.setattr(default_method, "MOST_COEFFICIENTS", 100)
    assert br.BradleyTerry().default_method(data)[0] == "nuts"  # 13 strengths
    fit = br.BradleyTerry().fit(data)
    assert (fit.model.personal, fit.method) == (True, "laplace")


def test_the_command_line_follows_the_rule_and_loads_no_sampler(tmp_path):
    league(players=10, games=12).to_frame().to_csv(tmp_path / "games.csv", index=False)
    script = f"""
import runpy, sys
import bayesrank.inference.default_method as rule
rule.MOST_COEFFICIENTS = 5
from bayesrank.cli import models
diagnose = models.diagnose
def last(fit):
    diagnose(fit)
    print(sorted({{"pymc", "pytensor", "xarray", "arviz_stats"}} & set(sys.modules)), flush=True)
models.diagnose = last
sys.argv = ["bayesrank", "fit", {str(tmp_path / "games.csv")!r}]
runpy.run_module("bayesrank", run_name="__main__")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "by laplace" in done.stdout
    assert done.stdout.endswith("[]\n")
    assert "--method nuts" in " ".join(done.stderr.split())


def test_one_long_contest_does_not_pass_as_telling_the_sd():
    """Any one order is as likely under every SD, so the true posterior of the SD is its prior."""
    data = br.Rankings.from_orderings([list(range(1000))])
    with pytest.warns(ConvergenceWarning, match="leave open how far apart"):
        br.BradleyTerry().fit(data, "laplace")


def seen_twice(seed, personal_sd, items=176, judges=10):
    """Each judge sees each item in two pairs."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=items) + rng.normal(0, personal_sd, (judges, items))
    pairs = rng.random((2 * judges, items)).argsort().reshape(-1, 2)
    judge = np.arange(judges).repeat(items)
    order = (-own[judge[:, None], pairs] - rng.gumbel(size=pairs.shape)).argsort()
    frame = pd.DataFrame(np.take_along_axis(pairs, order, 1), columns=["winner", "loser"])
    return br.Rankings.from_pairs(frame.assign(judge=judge), referee="judge")


@pytest.mark.parametrize("seed", range(4))
def test_an_sd_that_the_search_reaches_slowly_does_not_depend_on_the_start(seed):
    model, data = br.BradleyTerry(personal=True), seen_twice(seed, personal_sd=1.1)
    objective, prior = problem(model, data, model.design(data))
    cold = approximate(objective, prior)
    from_above = approximate(objective, prior, Start(cold.mean, 1.5 * cold.sds))
    assert cold.sds == pytest.approx(from_above.sds, rel=0.04)
