import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special

import bayesrank as br
from bayesrank.errors import BayesRankWarning, DataError, LimitError, ModelError
from bayesrank.results.prediction import tables as predict
from bayesrank.results.prediction.draws import adjustment_spread
from tests.results.saved_fits import SAVED

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.errors.ConvergenceWarning")

WITH_STRENGTHS = [p for p in sorted(SAVED.glob("*/*.nc")) if "conditional" not in p.name]


def saved(name):
    return br.load(SAVED / "format-1" / f"{name}.nc")


@pytest.fixture(scope="module")
def fit():
    """Eight players, a number `x`, a category `tyre`, a group `car`, and draws."""
    return saved("bradley-terry_posterior_nuts")


@pytest.fixture
def race():
    columns = {"item": ["p1", "p2", "p3", "p4"], "x": [0.0, 1.0, -1.0, 0.5]}
    columns |= {"tyre": ["soft", "hard", "soft", "hard"], "car": ["red", "red", "blue", "green"]}
    return pd.DataFrame(columns, index=[12, 7, 9, 30])


def round_robin(items):
    """An mle in which earlier items are stronger."""
    return br.BradleyTerry().fit(
        br.Rankings.from_orderings([items] * 30 + [items[::-1]] * 9), "mle"
    )


def test_p_win_is_the_posterior_mean_of_the_softmax(fit, race):
    draws = fit.idata["posterior"].to_dataset().stack(sample=["chain", "draw"])
    slope, tyre = draws["effect"].values
    level = "soft" if "soft" in fit.design.effect_names[1] else "hard"
    scores = draws["strength"].sel(item=list(race["item"])).values
    scores += draws["car_group_effect"].sel(car_level=list(race["car"])).values
    scores += np.outer(race["x"], slope) + np.outer(race["tyre"] == level, tyre)
    table = fit.predict(race, top=2)
    np.testing.assert_allclose(table["p_win"], special.softmax(scores, axis=0).mean(axis=1))
    assert list(table) == ["contest", "item", "p_win", "p_draw", "expected_rank", "p_top", "new"]
    assert table.index.equals(race.index)
    assert not table["new"].any()
    assert "p_top" not in fit.predict(race)


@pytest.mark.parametrize("path", WITH_STRENGTHS, ids=lambda path: path.stem)
def test_every_kind_of_fit_predicts_and_simulates_alike(path):
    fit = br.load(path)
    frame = fit.data.to_frame().head(fit.data.starts[6])
    frame["item"] = frame["item"].replace(frame["item"].iloc[0], "unseen")
    table = fit.predict(frame, top=2)
    assert table["new"].equals(frame["item"] == "unseen")
    sides = table.drop_duplicates(["contest", "side" if "side" in table else "item"])
    by_contest = sides.groupby("contest")
    size, drawn = by_contest.size(), by_contest["p_draw"].first() if "p_draw" in table else 0
    np.testing.assert_allclose(by_contest["p_win"].sum() + drawn, 1)
    np.testing.assert_allclose(by_contest["expected_rank"].sum(), size * (size + 1) / 2)
    np.testing.assert_allclose(by_contest["p_top"].sum(), 2)
    places = fit.rank_probabilities(frame)
    np.testing.assert_allclose(places @ places.columns, table["expected_rank"], atol=0.04)

    copies = pd.concat([frame.assign(contest=frame["contest"] + 1000 * k) for k in range(12)])
    copies = copies.drop(columns="referee", errors="ignore")
    played = pd.concat(fit.simulate(copies, seed=seed).to_frame() for seed in range(70))
    played["contest"] %= 1000
    first = (played["rank"] == 1).groupby([played["contest"], played["item"]]).mean()
    expected = table.set_index(["contest", "item"])
    gap = first - expected["p_win"] - expected.get("p_draw", 0)
    assert gap.abs().mean(skipna=False) < 0.04


def test_a_contest_depends_on_neither_row_order_nor_the_other_contests(fit, race):
    race.loc[7, ["item", "car"]] = "rookie", "prototype"
    alone = fit.predict(race, top=2).drop(columns="contest")
    other = race.assign(contest="b", item=["zed", "p5", "rookie", "p6"]).set_axis(range(4))
    mixed = pd.concat([other, race.assign(contest="a")]).sample(frac=1, random_state=1)
    together = fit.predict(mixed, top=2).drop(columns="contest")
    pd.testing.assert_frame_equal(together.loc[race.index], alone, rtol=1e-9)


def test_polars_and_repeated_index_labels(fit, race):
    expected = fit.predict(race).reset_index(drop=True)
    pd.testing.assert_frame_equal(fit.predict(pl.from_pandas(race)), expected)
    repeated = fit.predict(race.set_axis(["a"] * 4))
    pd.testing.assert_frame_equal(repeated, expected.set_axis(["a"] * 4))


def test_an_unseen_level_is_flagged_and_is_one_draw_wherever_it_recurs(fit, race):
    shared = fit.predict(race.assign(car="prototype"))
    assert shared["new"].all()
    np.testing.assert_allclose(shared["p_win"], fit.predict(race.assign(car="red"))["p_win"])
    with pytest.warns(BayesRankWarning, match="row 9.*reference level"):
        table = fit.predict(race.assign(tyre=["soft", "hard", "wet", "soft"]))
    assert table["new"].tolist() == [False, False, True, False]


def test_an_unseen_item_varies_by_the_adjustment_too(fit):
    means, centre = fit.design.roles.item_means, fit.design.roles.centre
    lifts = fit.draws("adjustment") @ (means - centre).T
    spread = adjustment_spread(fit.data, fit.design, fit.draws("adjustment"))
    np.testing.assert_allclose(spread, [lifts.mean(axis=1), lifts.var(axis=1)], atol=1e-12)
    variance = fit.draws("strength_sd") ** 2 + lifts.var(axis=1)
    np.testing.assert_allclose(fit.predictive_draws().strength.sd ** 2, variance)


def test_labels_match_between_files_and_frames():
    numbers = round_robin([7, 8, 9])
    expected = numbers.predict([7, 8])["p_win"]
    for items in (["7", "8"], [7.0, 8.0], [" 7", 8]):
        pd.testing.assert_series_equal(numbers.predict(items)["p_win"], expected)
    text = round_robin(["007", "7", "NA"])
    assert text.predict([7, "007", "NA"])["p_win"].argsort().tolist() == [2, 0, 1]
    with pytest.warns(BayesRankWarning, match="'na' is taken as new, though the fit knows 'NA'"):
        assert text.predict(["7", "na"])["new"].tolist() == [False, True]
    with pytest.raises(DataError, match="more than once"):
        numbers.predict([7, "7"])


def test_the_training_data_name_the_columns(tmp_path):
    rows = [
        (2020 + k % 2, k, name, (k % 3 > 0) ^ (name == "a")) for k in range(60) for name in "ab"
    ]
    frame = pd.DataFrame(rows, columns=["season", "round", "driver", "place"]).astype(
        {"place": int}
    )
    frame.assign(place=frame["place"] + 1).to_csv(tmp_path / "races.csv", index=False)
    data = br.read(tmp_path / "races.csv", contest="season:round", item="driver", rank="place")
    coming = pd.DataFrame({"Season": [1, 1, 2, 2], "round": 1, "Driver": list("abba")})
    fit = br.BradleyTerry().fit(data, "mle")
    table = fit.predict(coming)
    pd.testing.assert_frame_equal(fit.predict(coming.assign(contest="Cup")), table)
    assert fit.predict(coming.drop(columns="round").assign(contest=[7, 7, 8, 8]))["contest"][0] == 7
    assert table["contest"].tolist() == ["1:1", "1:1", "2:1", "2:1"]
    np.testing.assert_allclose(table["p_win"], np.array([2, 1, 1, 2]) / 3, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="item"), "no column 'item'"),
        (lambda f: f.drop(columns="x"), "column 'x'"),
        (lambda f: f.drop(columns="car"), "column 'car'"),
        (lambda f: f.assign(x=[0, 1, None, 2]), "'x' is empty in row 9"),
        (lambda f: f.assign(x=[0, "fast", 1, 2]), "'x' mixes.*row 7"),
        (lambda f: f.assign(x=[0, 1e300, 1, 2]), "row 7 are far too large"),
        (lambda f: f.assign(car=["red", "", "red", "red"]), "'car' is empty in row 7"),
        (lambda f: f.assign(item=["p1", None, "p3", "p4"]), "Row 7 .* column 'item'"),
        (lambda f: f.assign(contest=[1, 1, 1, None]), "Row 30 .* column 'contest'"),
        (lambda f: f.assign(item=["p1", "p2", "p1", "p4"]), "'p1'.*rows 12 and 9"),
        (lambda f: f.iloc[:0], "no coming entries"),
        (lambda f: "races.csv", "DataFrame"),
    ],
)
def test_bad_frames_name_the_row_and_column(fit, race, change, message):
    with pytest.raises(DataError, match=message):
        fit.predict(change(race))


@pytest.mark.parametrize("top", [0, -1, 1.5, "3", True])
def test_top_is_a_count(fit, race, top):
    with pytest.raises(ModelError, match="top is"):
        fit.predict(race, top=top)


def test_the_conditional_model_says_why_it_cannot_predict(race):
    conditional = saved("conditional_estimate_mle")
    with pytest.raises(ModelError, match="no strengths"):
        conditional.predict(race)
    with pytest.raises(ModelError, match="no strengths"):
        conditional.model.simulate(conditional.data)


def test_head_to_head_is_the_prediction_for_each_pair(fit, race):
    matrix, pair = fit.head_to_head(race), fit.predict(race.iloc[[1, 3]])
    np.testing.assert_allclose([matrix.loc["p2", "p4"], matrix.loc["p4", "p2"]], pair["p_win"])
    assert np.isnan(np.diag(matrix)).all()
    assert fit.head_to_head().index.tolist() == fit.strengths().index.tolist()
    with pytest.raises(DataError, match="one line-up"):
        fit.head_to_head(race.assign(contest=[1, 1, 2, 2]))
    with pytest.raises(LimitError, match="Name fewer"):
        fit.head_to_head(list(range(100, 101 + predict.MOST_HEAD_TO_HEAD)))


def test_leaderboard_ranks_are_those_of_the_draws(fit):
    table, strength = fit.rank_probabilities(), fit.draws("strength")
    assert table.index.tolist() == fit.strengths().index.tolist()
    ranks = pd.DataFrame(strength, columns=fit.data.items).rank(axis=1, ascending=False)
    for rank in table:
        np.testing.assert_allclose(table[rank], (ranks == rank).mean()[table.index])
    pd.testing.assert_frame_equal(fit.rank_probabilities(top=2), table.iloc[:, :2])
    with pytest.raises(ModelError, match="posterior"):
        saved("bradley-terry_estimate_map").rank_probabilities()


def test_an_item_that_has_won_everything():
    rng = np.random.default_rng(1)
    data = br.Rankings.from_orderings([[0, *rng.permutation(9) + 1] for _ in range(200)])
    table = br.BradleyTerry().fit(data, seed=1, draws=300, chains=2).predict(data.items)
    assert table["p_win"].iloc[0] > 0.9
    assert table["p_win"].sum() == pytest.approx(1)
    with pytest.warns(BayesRankWarning, match="No finite estimate"):
        mle = br.BradleyTerry().fit(data, "mle")
    with pytest.warns(BayesRankWarning, match="No finite estimate exists for '0'"):
        assert mle.predict([0, 1, "unseen"])["p_win"].between(0, 1, "neither").all()


def test_leagues_that_never_meet_are_warned_of():
    data = br.Rankings.from_orderings([list(pair) for pair in ("ab", "ba", "cd", "dc")] * 20)
    with pytest.warns(BayesRankWarning):
        fit = br.BradleyTerry().fit(data, "mle")
    with pytest.warns(BayesRankWarning, match="'a', 'c' are in leagues that never meet"):
        fit.predict(["a", "c"])


def test_a_team_adds_its_members_means_and_variances():
    fit = saved("thurstone_posterior_nuts")
    game = pd.DataFrame({"item": ["p1", "p3", "p2", "p4"], "side": list("ABAB"), "x": [1, 0, 1, 0]})
    sign = np.array([1, 1, -1, -1])
    lead = fit.draws("strength")[:, :4] @ sign + 2 * fit.draws("effect")[:, 0]
    sd = np.sqrt((fit.draws("noise")[:, :4] ** 2).sum(axis=1))
    exact = [special.ndtr((side * lead - fit.draws("margin")) / sd).mean() for side in (1, -1)]
    np.testing.assert_allclose(fit.predict(game)["p_win"], exact * 2)
    assert fit.head_to_head(game).loc["A", "B"] == pytest.approx(exact[0])
    with pytest.raises(DataError, match="no column 'side'"):
        fit.predict(game.drop(columns="side"))
    with pytest.warns(BayesRankWarning, match="unequal size"):
        fit.predict(game.head(3))


def test_unequal_teams_tell_what_an_unseen_member_is_worth():
    rng = np.random.default_rng(1)
    strength, rows = rng.normal(1.5, 0.3, 12), []
    for contest in range(500):
        one, other = np.split(rng.permutation(12)[: rng.integers(3, 5)], [2])
        wins = strength[one].sum() - strength[other].sum() > rng.logistic()
        rows += [(contest, item, "A", 2 - wins) for item in one]
        rows += [(contest, item, "B", 1 + wins) for item in other]
    frame = pd.DataFrame(rows, columns=["contest", "item", "team", "rank"])
    data = br.Rankings.from_long(frame, side="team")
    game = pd.DataFrame({"item": ["x", "y", "z"], "team": ["A", "A", "B"]})
    for method, options in {"nuts": {"draws": 300, "chains": 2}, "map": {}, "mle": {}}.items():
        table = br.BradleyTerry().fit(data, method, seed=1, **options).predict(game)
        assert table["p_win"].iloc[0] == pytest.approx(special.expit(strength.mean()), abs=0.08)


def test_replicates_keep_the_pattern_of_ties_and_follow_the_predictions(fit):
    data, places = fit.data, fit.simulate_places(2000, seed=1)
    assert np.array_equal(places[:5], fit.simulate_places(2000, seed=1)[:5])
    size = np.diff(data.starts)[data.contest]
    for row in places[:20]:
        in_order = row[np.lexsort((row, data.contest))]
        assert np.array_equal(in_order[size > 2], data.place[size > 2])
    table = fit.predict(data.to_frame())[size == 2]
    first = (places[:, size == 2] == 0).mean(axis=0)
    np.testing.assert_allclose(first, table["p_win"] + table["p_draw"], atol=0.05)


@pytest.mark.parametrize("path", WITH_STRENGTHS, ids=lambda path: path.stem)
def test_a_replay_is_valid_data_with_the_same_entries(path):
    fit = br.load(path)
    replay, side = fit.simulate(seed=1), None if fit.data.side is None else "side"
    assert replay.fingerprint != fit.data.fingerprint
    weight = "weight" if (replay.weight != 1).any() else None
    again = br.Rankings.from_long(replay.to_frame(), side=side, weight=weight)
    assert again.fingerprint == replay.fingerprint
    before, after = (
        data.to_frame().drop(columns="rank").set_index(["contest", "item"]).sort_index()
        for data in (fit.data, replay)
    )
    pd.testing.assert_frame_equal(after, before)


def test_weights_are_played_as_copies_and_the_unranked_stay_as_many():
    ranks = pd.DataFrame({"a": [1, None, None], "b": [None, 1, None], "c": [None, None, 1]})
    data = br.Rankings.from_ranks(ranks.assign(n=[200, 100, 100]), omitted="behind", weight="n")
    replay = br.BradleyTerry().fit(data, "mle").simulate(seed=1)
    assert (replay.n_contests, replay.unranked.sum()) == (400, 800)
    np.testing.assert_allclose(
        np.bincount(replay.item[replay.place == 0]), [200, 100, 100], atol=35
    )


def test_prior_rankings_show_what_the_priors_imply():
    data = br.Rankings.from_orderings([list("abc")] * 100)

    def agreement(strength_sd, seed):
        model = br.BradleyTerry(likelihood="pairwise", priors={"strength_sd": strength_sd})
        return np.bincount(model.simulate(data, seed).item[::3]).max() / 100

    assert max(agreement(0.01, seed) for seed in range(3)) < 0.5
    assert min(agreement(1e6, seed) for seed in range(3)) > 0.9


@pytest.mark.parametrize("name", ["thurstone_posterior_nuts", "mixture_posterior_nuts"])
def test_prior_rankings_are_repeatable(name):
    fit = saved(name)
    one, same, other = (fit.model.simulate(fit.data, seed).fingerprint for seed in (1, 1, 2))
    assert one == same != other
