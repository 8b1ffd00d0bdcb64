import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayesrank as br
from bayesrank.errors import LimitError
from bayesrank.simulate import racing, referees

N = 20_000


def assert_valid(data):
    """Reading the data back checks every rule of `Rankings`, and must change nothing."""
    again = br.Rankings.from_long(data.to_frame(), side=data.columns.side)
    assert list(again.items) == list(data.items)
    assert not again.left_out
    for name in ("starts", "place", "unranked", "item", "side", "referee"):
        np.testing.assert_array_equal(getattr(again, name), getattr(data, name), strict=True)


def assert_frequencies(outcomes, expected):
    counts = pd.Series(list(outcomes)).value_counts().to_dict()
    seen = [counts.get(outcome, 0) for outcome in expected]
    assert stats.chisquare(seen, len(outcomes) * np.array([*expected.values()])).pvalue > 1e-3


def plackett_luce(worths):
    return {
        order: np.prod([worths[i] / sum(worths[j] for j in order[k:]) for k, i in enumerate(order)])
        for order in itertools.permutations(range(len(worths)))
    }


def orders(data, size):
    return pd.Series(map(tuple, data.item.reshape(-1, size).tolist()))


def pair_outcomes(data):
    return np.where(data.place[1::2] == 0, -1, data.item[::2])


@given(
    players=st.integers(12, 40),
    size=st.sampled_from([2, 6, (2, 6), (3, 4)]),
    matchmaking=st.sampled_from(["fixed", "random"]),
    contests=st.sampled_from([None, 45]),
    noise=st.sampled_from(["gumbel", "normal"]),
    team_size=st.integers(1, 2),
    ties=st.sampled_from([0, 0.4]),
    top=st.sampled_from([None, 1, 3]),
    seed=st.integers(0, 99),
)
def test_any_league_is_valid(**settings):
    data, truth = racing(**settings)
    assert_valid(data)
    assert truth.strengths.index.equals(data.items)
    sizes = np.diff(data.starts) // settings["team_size"]
    assert np.min(settings["size"]) <= sizes.min() <= sizes.max() <= np.max(settings["size"])
    assert data.n_contests == (settings["contests"] or data.n_contests)


def test_the_default_is_the_thesis_design():
    data, truth = racing(seed=1)
    groups = pd.Series(map(frozenset, orders(data, 6))).value_counts()
    assert groups.tolist() == [3] * 34
    assert np.bincount(np.bincount(data.item)).tolist() == [0, 0, 0, 196, 0, 0, 4]
    assert truth.effects.to_dict() == {"x1": 1, "x2": 0, "x3": 0, "x4": 0, "x5": 0}


@pytest.mark.parametrize("simulate", [racing, referees])
def test_a_seed_fixes_the_data(simulate):
    one, same, other = (simulate(seed=seed).data.to_frame() for seed in (1, 1, 2))
    assert one.equals(same)
    assert not one.equals(other)


def test_covariates_strengths_and_confounding():
    data, truth = racing(players=12_000, confounding=0.25, seed=1)
    x = data.covariates.assign(x1=data.covariates.x1 - 0.25 * truth.strengths.to_numpy()[data.item])
    lags = np.abs(np.subtract.outer(range(5), range(5)))
    np.testing.assert_allclose(x.cov(), 0.5**lags, atol=0.03)
    assert truth.strengths.std() == pytest.approx(2, abs=0.05)


def test_orders_are_plackett_luce():
    data, _ = racing(strengths=np.log([1, 2, 5]), size=3, contests=N, effects=(), seed=1)
    assert_frequencies(orders(data, 3), plackett_luce([1, 2, 5]))


@pytest.mark.parametrize("noise", ["gumbel", "normal"])
def test_teams_win_as_their_summed_scores_say(noise):
    data, truth = racing(
        players=30, contests=N, size=2, team_size=2, matchmaking="random", strength_sd=0.5,
        effects={"boost": 0.7, "drag": -0.3}, noise=noise, log_noise_sd=0.5 * (noise == "normal"),
        seed=1,
    )  # fmt: skip
    score = truth.strengths.to_numpy()[data.item] + (data.covariates @ truth.effects).to_numpy()
    lead = score.reshape(-1, 4) @ [1, 1, -1, -1]
    if noise == "normal":
        assert stats.gmean(truth.noise) == pytest.approx(0.5**0.5)
        lead /= np.sqrt((truth.noise.to_numpy()[data.item] ** 2).reshape(-1, 4).sum(axis=1))
    chance = (stats.norm if noise == "normal" else stats.logistic).cdf(np.abs(lead))
    assert abs(((lead > 0) - chance).sum()) < 3.3 * np.sqrt((chance * (1 - chance)).sum())


def test_gumbel_draws_are_davidsons():
    data, truth = racing(strengths=np.log([1, 4]), size=2, contests=N, effects=(), ties=0.2, seed=1)
    assert truth.draw == pytest.approx(0.5)
    assert_frequencies(pair_outcomes(data), {0: 1 / 6, 1: 4 / 6, -1: 1 / 6})


def test_normal_draws_lie_within_a_margin():
    data, truth = racing(
        strengths=[0, 1], size=2, contests=N, effects=(), ties=0.2, noise="normal", seed=1
    )
    assert 2 * stats.norm.cdf(truth.draw) - 1 == pytest.approx(0.2)
    upset, win = stats.norm.cdf([-1 - truth.draw, 1 - truth.draw])
    assert_frequencies(pair_outcomes(data), {0: upset, 1: win, -1: 1 - upset - win})


def test_ties_and_top_lists():
    tied = racing(contests=N, ties=0.3, effects=(), seed=1).data.place.reshape(-1, 6)
    assert (np.diff(tied) == 0).mean() == pytest.approx(0.3, abs=0.01)
    data, _ = racing(top=2, seed=1)
    assert (data.place.reshape(-1, 6) == [0, 1, 2, 2, 2, 2]).all()
    assert (data.unranked == (data.place == 2)).all()


@pytest.mark.parametrize("length", [{"contests": N}, {"games": 6000}])
def test_random_matchmaking_favours_no_line_up(length):
    data, _ = racing(players=5, size=3, matchmaking="random", effects=(), seed=1, **length)
    expected = {frozenset(trio): 0.1 for trio in itertools.combinations(range(5), 3)}
    assert_frequencies([*map(frozenset, orders(data, 3))], expected)


def test_named_strengths_keep_their_names():
    data, truth = racing(strengths={"Zoe": 30, "Al": 0}, size=2, effects=(), seed=1)
    assert truth.strengths.to_dict() == {"Al": 0, "Zoe": 30}
    assert list(data.column("item")[:2]) == ["Zoe", "Al"]


def test_each_class_of_referee_ranks_by_its_own_law():
    data, truth = referees(
        worths=[1, 2, 5], items_per_referee=3, referees=9000, rankings_per_referee=2,
        semi=3000, reversed=2000, seed=1,
    )  # fmt: skip
    assert truth.classes.value_counts().tolist() == [4000, 3000, 2000]
    classes = truth.classes[data.referees[data.referee]].to_numpy()
    laws = {"referee": [1, 2, 5], "semi-referee": [1, 1, 1], "reversed": [1, 1 / 2, 1 / 5]}
    for name, worths in laws.items():
        assert_frequencies(orders(data, 3)[classes == name], plackett_luce(worths))


def test_referees_follow_their_own_taste_and_sharpness():
    data, truth = referees(
        items=4, items_per_referee=4, referees=4, rankings_per_referee=8000, strength_sd=0.5,
        semi=0, tastes=(3, 1), sharpness_sd=0.5, seed=1,
    )  # fmt: skip
    assert truth.taste.value_counts().to_dict() == {0: 3, 1: 1}
    for position, name in enumerate(data.referees):
        strengths = truth.taste_strengths[truth.taste[name]].to_numpy() * truth.sharpness[name]
        own = orders(data, 4)[data.referee == position]
        assert_frequencies(own, plackett_luce(np.exp(strengths)))


@pytest.mark.parametrize("top", [None, 2])
def test_every_paper_of_a_conference_is_read_evenly(top):
    data, truth = referees(items=124, referees=136, strength_sd=1, top=top, seed=1)
    assert_valid(data)
    assert set(np.bincount(data.item)) == {5, 6}
    assert truth.strengths.index.equals(data.items)
    assert truth.classes.index.equals(data.referees)


@pytest.mark.parametrize(
    ("simulate", "settings", "message"),
    [
        (racing, {"players": 4}, "contest of 6 needs more than 4 players"),
        (racing, {"games": 0}, "games is 0"),
        (racing, {"size": 1}, "size is 1"),
        (racing, {"size": (5, 3)}, "largest size is 3"),
        (racing, {"contests": 5}, "too few for each of 200"),
        (racing, {"matchmaking": "swiss"}, "'fixed', 'random'"),
        (racing, {"log_noise_sd": 0.3}, 'noise="normal"'),
        (racing, {"strength_sd": np.nan}, "strength_sd is nan"),
        (racing, {"ties": 1}, "at least 0 and below 1"),
        (racing, {"effects": ["big"]}, "effects must be"),
        (racing, {"effects": {"rank": 1}}, "rename that effect"),
        (racing, {"players": 9, "strengths": [1, 2]}, "2 strengths are given"),
        (racing, {"seed": -1}, "seed is -1"),
        (referees, {"items": 4}, "there are 4 items"),
        (referees, {"items": 600}, "too few for each of 600"),
        (referees, {"semi": 90, "reversed": 20}, "add up to 110"),
        (referees, {"worths": [1, 0]}, "must be positive"),
        (referees, {"worths": [1, 2], "strength_sd": 1}, "only one of"),
        (referees, {"tastes": 0}, "tastes is 0"),
    ],
)
def test_bad_settings_are_explained(simulate, settings, message):
    with pytest.raises(br.BayesRankError, match=message):
        simulate(**settings)


def test_a_vast_request_is_refused():
    with pytest.raises(LimitError):
        racing(contests=10**12)
