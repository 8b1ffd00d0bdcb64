"""Contexts, references, scales and leagues, against a logistic regression and closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bayesrank as br
from bayesrank.errors import BayesRankWarning, ModelError

ITEMS = list("abcdef")
STRENGTH = np.linspace(1.5, -1.5, 6)
ON_CLAY = np.array([-1.5, 0, 0, 0, 0, 3.5])


def matches(n=3000, draw=0.0, on_clay=0.0, seed=1):
    """Simulated pairs, with Davidson's draws."""
    rng = np.random.default_rng(seed)
    a, b = np.array([rng.choice(6, 2, replace=False) for _ in range(n)]).T
    clay = rng.random(n) < 0.5
    lead = STRENGTH[a] - STRENGTH[b] + clay * on_clay * (ON_CLAY[a] - ON_CLAY[b])
    worths = np.column_stack([np.exp(lead / 2), np.exp(-lead / 2), np.full(n, draw)])
    pick = (worths.cumsum(axis=1) < rng.random((n, 1)) * worths.sum(axis=1)[:, None]).sum(axis=1)
    names, surface = np.array(ITEMS), np.where(clay, "clay", "grass")
    outcome = np.array(["a", "b", "draw"])[pick]
    columns = {"a": "team " + names[a], "b": "team " + names[b], "outcome": outcome}
    return pd.DataFrame(columns | {"surface": surface})


def logistic_fit(frame):
    """Strengths against team a, and their covariance; a draw is half a win."""
    names = [f"team {name}" for name in ITEMS[1:]]
    x = (frame[["a"]].to_numpy() == names) * 1.0 - (frame[["b"]].to_numpy() == names)
    y = frame["outcome"].map({"a": 1, "b": 0, "draw": 0.5}).to_numpy()
    found = optimize.root(lambda w: x.T @ (y - special.expit(x @ w)), np.zeros(5), tol=1e-12).x
    p = special.expit(x @ found)
    return pd.Series(found, names), np.linalg.inv(x.T * (p * (1 - p)) @ x)


def fitted(frame, method="mle", **options):
    return br.BradleyTerry(**options).fit(br.Rankings.from_pairs(frame), method, seed=1)


@pytest.mark.parametrize(("method", "tolerance"), [("mle", 1e-5), ("nuts", 0.06)])
def test_differences_from_a_reference_have_the_joint_errors(method, tolerance):
    frame = matches()
    expected, covariance = logistic_fit(frame)
    table = fitted(frame, method).strengths(reference="team a")
    others, sd = table.loc[expected.index], np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(others["estimate"], expected, rtol=tolerance)
    np.testing.assert_allclose(others["sd"], sd, rtol=tolerance)
    np.testing.assert_allclose(others["p_better"], stats.norm.cdf(expected / sd), atol=0.01)
    assert table.loc["team a", ["estimate", "sd", "p_better"]].tolist() == [0, 0, 0.5]


@pytest.mark.parametrize("draw", [0.0, 1.4])
def test_the_elo_scale_is_that_of_a_fit_in_which_a_draw_is_half_a_win(draw):
    frame = matches(draw=draw)
    fit, expected = fitted(frame), logistic_fit(frame)[0] * 400 / math.log(10)
    table = fit.strengths(reference="team a", scale="elo")
    np.testing.assert_allclose(
        table["estimate"][expected.index], expected, atol=8 if draw else 1e-3
    )
    assert fit.strengths(scale="elo")["estimate"].mean() == pytest.approx(1000)


def test_the_elo_scale_of_an_arena(public_data):
    data = br.read(public_data / "as-saved" / "llmfao_crowd.csv")
    first, second = data.item[::2], data.item[1::2]
    score = np.where(data.place[1::2] == 0, 0.5, 1.0)

    def excess(w):
        miss = score - special.expit(w[first] - w[second])
        return np.bincount(first, miss, len(w)) - np.bincount(second, miss, len(w)) - w.sum()

    expected = optimize.root(excess, np.zeros(data.n_items)).x.std(ddof=1) * 400 / math.log(10)
    table = br.BradleyTerry().fit(data, "mle").strengths(scale="elo")
    assert table["estimate"].std() == pytest.approx(expected, rel=0.03)
    widened = br.BradleyTerry(personal=["prompt"]).fit(data, "laplace").strengths(scale="elo")
    assert widened["estimate"].std() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("method", ["map", pytest.param("nuts", marks=pytest.mark.slow)])
def test_a_context_gives_the_leaderboard_of_its_own_matches(method):
    frame = matches(on_clay=1.0)
    fit = fitted(frame, method, groups=["item:surface"])
    for surface, leader in {"clay": "team f", "grass": "team a"}.items():
        expected, covariance = logistic_fit(frame[frame["surface"] == surface])
        table = fit.strengths(at={"Surface": surface}, reference="team a")
        assert table.index[0] == leader
        np.testing.assert_allclose(table["estimate"][expected.index], expected, atol=0.15)
        sd = np.sqrt(covariance.diagonal())
        np.testing.assert_allclose(table["sd"][expected.index], sd, rtol=0.1)


@pytest.mark.parametrize("method", ["map", "nuts"])
def test_an_item_never_seen_in_a_context_has_the_groups_spread(method):
    frame = matches(on_clay=1.0)
    frame = frame[~((frame["surface"] == "clay") & (frame[["a", "b"]] == "team c").any(axis=1))]
    fit = fitted(frame, method, groups=["item:surface"])
    table = fit.strengths(at={"surface": "clay"}, reference="team b")
    spread = fit.effects().loc["sd(item:surface)", "estimate"]
    assert table.loc["team c", "sd"] > spread > 3 * table.loc["team d", "sd"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"surface": "ice"}}, "'ice'.*'(clay|grass)'"),
        ({"at": {"surface": ["clay"]}}, "one value"),
        ({"at": "clay"}, "give values"),
        ({"at": {"contest": 1}}, "depend on 'contest'"),
        ({"reference": "team aa"}, "'team a'"),
        ({"scale": "glicko"}, "'elo'"),
        ({"min_contests": 10**6}, "the most that any has"),
        ({"min_contests": -1}, "whole number"),
    ],
)
def test_a_view_that_cannot_be_given_says_why(options, message):
    with pytest.raises(ModelError, match=message):
        fitted(matches(600), "map", groups=["item:surface"]).strengths(**options)


@pytest.mark.parametrize("method", ["mle", "nuts"])
def test_stray_items_cost_nobody_else_their_ranks(method):
    strays = pd.DataFrame({"a": list("xxyyzz"), "b": list("yyzzxx"), "outcome": list("aaabaa")})
    frame = pd.concat([matches().drop(columns="surface"), strays], ignore_index=True)
    with pytest.warns(BayesRankWarning, match="2 leagues"):  # noqa: PT031
        fit = fitted(frame, method)
        table, few = fit.strengths(), fit.strengths(min_contests=5)
    assert table.index[:6].tolist() == [f"team {name}" for name in ITEMS]
    assert table["rank"][:7].tolist() == [1, 2, 3, 4, 5, 6, 1]
    assert (
        table["contests"].to_dict() == pd.concat([frame["a"], frame["b"]]).value_counts().to_dict()
    )
    assert few["estimate"].equals(table["estimate"][:6])
    if method == "nuts":
        assert table["rank_lower"][:6].tolist() == table["rank_upper"][:6].tolist()
        assert fit.rank_probabilities().loc["team a", 1] > 0.99


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(BayesRankWarning, match="too few games") as caught:
        fitted(matches(40))
    assert {warning.filename for warning in caught} == {__file__}


def test_a_few_strays_leave_the_report_its_leader():
    data, _ = br.simulate.racing(players=20, games=40, matchmaking="random", effects=(), seed=1)
    strays = pd.DataFrame({"contest": [-1, -1, -2, -2], "item": list("xyyx"), "rank": [1, 2] * 2})
    frame = pd.concat([data.to_frame(), strays], ignore_index=True)
    page = br.BradleyTerry().fit(br.Rankings.from_long(frame), "laplace").report()
    assert "strongest" in page.partition("<h2")[0]
    assert "leaves aside 2 items" in page
    assert "How sure is the order?" in page


@pytest.mark.parametrize("method", ["mle", "nuts"])
def test_intervals_of_chances_follow_from_those_of_the_difference(method):
    frame = matches()
    fit, (expected, covariance) = fitted(frame, method), logistic_fit(frame)
    ends = special.expit(expected["team c"] + np.array([-1.96, 1.96]) * covariance[1, 1] ** 0.5)
    pairs = fit.head_to_head(["team a", "team b", "team c"], prob=0.95)
    assert len(pairs) == 6
    np.testing.assert_allclose(pairs.loc[("team c", "team a"), ["lower", "upper"]], ends, atol=0.01)
    match = fit.predict(["team c", "team a"], prob=0.95).iloc[0]
    np.testing.assert_allclose(match[["p_win_lower", "p_win_upper"]].tolist(), ends, atol=0.01)
    shares = fit.predict(["team a", "team b", "team c"], prob=0.95)
    assert (
        (shares["p_win_lower"] < shares["p_win"]) & (shares["p_win"] < shares["p_win_upper"])
    ).all()
