import subprocess
import sys
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import bayesrank as br
from bayesrank.errors import DataError, ModelError
from bayesrank.inference.mle import lay_out_finite
from bayesrank.models.thurstone.objective import PairwiseProbit
from bayesrank.numerics import variances
from models.thurstone.study import beside_the_thesis, pairwise_replicate

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.errors.BayesRankWarning")


def mle(data, formula="", **options):
    return br.Thurstone(formula, likelihood="pairwise", **options).fit(data, method="mle")


def league(seed, **options):
    settings = {"strengths": np.linspace(1, -1, 6), "contests": 600, "effects": (0.5,)}
    settings |= {"size": (2, 5), "matchmaking": "random", "noise": "normal", "log_noise_sd": 0.3}
    return br.simulate.racing(seed=seed, **settings | options)


def matches(*counts):
    return br.Rankings.from_orderings([list(order) for order, n in counts for _ in range(n)])


def plain_loss(data):
    """Minus the pairwise log-likelihood of (strengths, log noise, effect, margin), from SciPy."""
    listed = [pair for ends in pairwise(data.starts) for pair in combinations(range(*ends), 2)]
    a, b = np.transpose(listed)
    is_pair = np.diff(data.starts)[data.contest[a]] == 2
    tied, x = data.place[a] == data.place[b], data.covariates["x1"].to_numpy()

    def loss(point):
        strength, log_noise, (effect, margin) = np.split(point, [6, 12])
        score = strength[data.item] + effect * x
        variance = 0.5 * np.exp(2 * (log_noise - log_noise.mean()))[data.item]
        lead = stats.norm(score[a] - score[b], np.sqrt(variance[a] + variance[b]))
        draws = (lead.cdf(margin) - lead.cdf(-margin))[tied & is_pair]
        return -lead.logsf(margin * is_pair)[~tied].sum() - np.log(draws).sum()

    return loss


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy's search tries negative margins
def test_is_the_maximum_of_the_plain_likelihood():
    data, _ = league(1, ties=0.2)
    found = optimize.minimize(plain_loss(data), np.r_[np.zeros(13), 0.3], method="SLSQP", tol=1e-9)
    strength, log_noise, (effect, margin) = np.split(found.x, [6, 12])
    fit = mle(data, "x1")
    table = fit.strengths().loc[data.items]
    assert fit.log_likelihood == pytest.approx(-found.fun, abs=1e-4)
    np.testing.assert_allclose(table["estimate"], strength - strength.mean(), atol=1e-3)
    np.testing.assert_allclose(
        table["noise"], np.sqrt(0.5) * np.exp(log_noise - log_noise.mean()), atol=1e-3
    )
    assert [fit.effects().loc["x1", "estimate"], fit.own["margin"]] == pytest.approx(
        [effect, margin], 1e-3
    )


def test_two_items_give_the_probit_of_their_share():
    table = mle(matches(("ab", 30), ("ba", 10)), heterogeneous=False).strengths()
    lead = stats.norm.ppf(0.75)
    assert table.loc["a", "estimate"] == pytest.approx(lead / 2)
    sd = np.sqrt(0.75 * 0.25 / 40) / stats.norm.pdf(lead)
    assert table.loc["a", "sd"] == pytest.approx(sd / 2, rel=1e-4)


@pytest.mark.parametrize("team_size", [1, 2])
def test_newtons_information_is_the_curvature(team_size):
    data, _ = league(2, size=(2, 3), ties=0.3, team_size=team_size, contests=100)
    design = br.Thurstone("x1").design(data)
    part, predictor = lay_out_finite(data, design)
    likelihood = PairwiseProbit.of(part.contests, predictor, design)
    point, step = np.random.default_rng(0).normal(0, 0.5, (2, 8))
    ahead, behind = (likelihood.evaluate(point + h * step)[1] for h in (1e-6, -1e-6))
    expected = (behind - ahead) / 2e-6
    expected[-1] += likelihood.evaluate(point)[1][-1] * step[-1]  # the log's own bend, 0 at a peak
    np.testing.assert_allclose(likelihood.information(point).times(step), expected, rtol=1e-4)


def test_sandwich_intervals_cover():
    rows = []
    for seed in range(40):
        data, truth = league(seed, size=6)
        fit = mle(data, "x1")
        found, effect = fit.strengths().loc[data.items], fit.effects().loc["x1"]
        rows.append(
            [
                truth.strengths.between(found["lower"], found["upper"]).mean(),
                truth.noise.between(found["noise_lower"], found["noise_upper"]).mean(),
                effect["lower"] < 0.5 < effect["upper"],
            ]
        )
    strength, noise, effect = np.mean(rows, axis=0)
    assert 0.9 < strength < 0.995
    assert 0.9 < noise < 0.995
    assert effect >= stats.binom.ppf(0.001, 40, 0.95) / 40


def test_names_an_item_whose_noise_reaches_a_bound():
    data, _ = league(1, size=6, contests=200, effects=(), log_noise_sd=0)
    frame = data.to_frame()
    # It beats the strong as often as the weak, and only infinite noise explains that.
    wild = pd.DataFrame({"contest": range(1, 201), "item": "wild", "rank": [0, 9] * 100})
    with pytest.warns(br.BayesRankWarning, match="reached a bound.*Upper bound: 'wild'"):
        table = mle(br.Rankings.from_long(pd.concat([frame, wild]))).strengths()
    assert table.loc["wild", "noise"] == pytest.approx(10 * np.sqrt(0.5), rel=0.01)
    assert table["noise_upper"].isna().tolist() == (table.index == "wild").tolist()
    assert stats.gmean(table["noise"]) == pytest.approx(np.sqrt(0.5))


def test_names_items_with_no_finite_strength_or_no_noise_of_their_own():
    frame = league(1, size=6, contests=300, effects=())[0].to_frame()
    results = [("star", "p1"), ("star", "p2"), ("guest", "p3"), ("guest", "p3"), ("p3", "guest")]
    extra = [
        {"contest": 1000 + k, "item": item, "rank": rank}
        for k, order in enumerate(results)
        for rank, item in enumerate(order, 1)
    ]
    with pytest.warns(br.BayesRankWarning) as caught:
        table = mle(br.Rankings.from_long(pd.concat([frame, pd.DataFrame(extra)]))).strengths()
    said = " ".join(str(warning.message) for warning in caught)
    assert "Unbeaten: 'star'" in said
    assert "noise from strength for 'guest';" in said
    assert table.loc["star", "estimate"] == np.inf
    assert set(table.index[table["noise"].isna()]) == {"star", "guest"}
    assert table["sd"].drop("star").max() < 2


def test_an_item_between_two_great_upsets_has_a_finite_strength():
    ladder = [(a + b, 400) for a, b in pairwise("abcdef")] + [
        (b + a, 2) for a, b in pairwise("abcdef")
    ]
    fit = mle(matches(*ladder, ("xa", 1), ("fx", 1)), heterogeneous=False)
    assert not any("converge" in problem for problem in fit.diagnose().problems)
    assert fit.strengths().loc["x", "estimate"] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (matches(("ab", 1)), "No finite estimate exists"),
        (matches(("ab", 30), ("ba", 10)), "too few different pairs.*heterogeneous=False"),
    ],
)
def test_says_when_there_is_no_estimate(data, message):
    with pytest.raises(DataError, match=message):
        mle(data)


def test_the_ranking_likelihood_points_to_the_pairwise_one():
    with pytest.raises(ModelError, match='likelihood="pairwise"'):
        br.Thurstone().fit(league(1)[0], method="mle")


def test_weights_count_as_copies():
    data, _ = league(3, contests=300)
    copies = br.Rankings.from_long(
        pd.concat(
            [
                data.to_frame().assign(contest=lambda f, n=n: f["contest"].astype(int) + n)
                for n in (0, 1000)
            ]
        )
    )
    doubled = mle(replace(data, weight=2 * data.weight), "x1").strengths()
    pd.testing.assert_frame_equal(doubled, mle(copies, "x1").strengths(), atol=1e-3)


def test_predicts_and_survives_saving(tmp_path):
    fit = mle(league(1)[0].subset(np.arange(500)))
    fit.save(tmp_path / "fit.nc")
    loaded, table = br.load(tmp_path / "fit.nc"), fit.strengths()
    pd.testing.assert_frame_equal(loaded.strengths(), table)
    a, b = table.loc["p1"], table.loc["p4"]
    wins = stats.norm.cdf((a["estimate"] - b["estimate"]) / np.hypot(a["noise"], b["noise"]))
    assert loaded.predict(["p1", "p4"])["p_win"].iloc[0] == pytest.approx(wins, abs=1e-3)


def test_a_cell_of_the_thesiss_table():
    rows = [row for seed in range(100) for row in pairwise_replicate(seed, "normal", 50)]
    table = beside_the_thesis(pd.DataFrame(rows).assign(noise="normal", contests=50))
    assert table[["mse_z", "bias_z"]].abs().max(axis=None) < 3


def test_needs_no_pymc():
    script = (
        "import sys, bayesrank as br\n"
        "data, _ = br.simulate.racing(players=6, games=200, noise='normal', seed=1)\n"
        "br.Thurstone(likelihood='pairwise').fit(data, method='mle').strengths()\n"
        "sys.exit(bool({'pymc', 'pytensor', 'arviz', 'xarray'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("size", [2, 4])
def test_errors_are_the_same_from_the_matrix_its_products_and_simulation(size, monkeypatch):
    data = league(3, size=size, contests=4000, effects=())[0]
    fit = br.Thurstone(likelihood="pairwise").fit(data, method="mle")
    formed, columns = fit.uncertainty(), len(fit.point) - 1 - np.arange(len(fit.own["varied"]))
    unformed = replace(formed, information=replace(formed.information, matrix=None))
    exact = unformed.sd(columns)
    np.testing.assert_allclose(formed.sd(columns), exact, rtol=1e-6)
    for limit in "_ALWAYS_DENSE", "_MOST_DENSE", "_MOST_SOLVES":
        monkeypatch.setattr(variances, limit, 0)
    # 200 draws give an SD to a twentieth, at worst.
    np.testing.assert_allclose(formed.sd(columns, are_items=True), exact, rtol=0.25)
