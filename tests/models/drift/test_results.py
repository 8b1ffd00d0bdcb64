"""What a fit with drift answers."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bayesrank as br
from bayesrank.errors import ModelError

MODEL = br.BradleyTerry(drift="date")
INTERVAL = ["estimate", "lower", "upper"]


@pytest.fixture(scope="module")
def frame():
    """Four years. "old" wins all its games and stops after one; "young" plays only the last."""
    data, _ = br.simulate.drifting(players=6, months=48, seed=1)
    frame = data.to_frame().astype({"item": str})
    frame.loc[
        (frame["date"] < "2021") & (frame["contest"] % 6 == 0) & (frame["rank"] == 1), "item"
    ] = "old"
    frame.loc[(frame["date"] >= "2023") & (frame["item"] == "p6"), "item"] = "young"
    return frame


@pytest.fixture(scope="module")
def fit(frame):
    return MODEL.fit(br.Rankings.from_long(frame), "laplace")


def test_the_long_absent_come_last_and_hold_no_rank(fit):
    table = fit.strengths()
    assert table.index[-1] == "old"
    assert table.loc["old", "estimate"] > table["estimate"].median()
    assert table.loc["old", ["rank", "rank_lower", "rank_upper"]].isna().all()
    assert table.loc["old", "last_seen"] == pd.Timestamp("2020-12-01")
    active = table[table["active"]]
    assert active["rank"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert active["estimate"].mean() == pytest.approx(0, abs=1e-9)
    assert set(fit.rank_probabilities().index) == set(fit.head_to_head()) == set(active.index)


def test_a_past_leaderboard_is_of_those_who_played_then(fit, frame):
    table = fit.strengths(at={"date": "2020"})
    assert (table.index[0], table.index[-1]) == ("old", "young")
    assert table.loc["young", "contests"] == 0
    assert pd.isna(table.loc["young", "last_seen"])
    assert table["contests"].sum() == (frame["date"] < "2021").sum()


@pytest.mark.parametrize("date", ["2020-01-01", "2021-06-01", "2022-03-01", "2023-12-01"])
def test_the_history_is_the_leaderboard_of_each_date(fit, date):
    then = fit.history().set_index(["time", "item"]).loc[pd.Timestamp(date)]
    table = fit.strengths(at={"date": date})
    np.testing.assert_allclose(then["estimate"], table.loc[then.index, "estimate"], atol=1e-9)
    # The leaderboard also counts how far the absent may have moved the average.
    np.testing.assert_allclose(then, table.loc[then.index, INTERVAL], atol=0.03)


def test_the_average_does_not_jump_as_the_first_players_appear():
    first = pd.DataFrame({"winner": [*"ab"] * 10, "loser": [*"ba"] * 10, "date": "2020-01-01"})
    weaker = pd.DataFrame({"winner": [*"abab"] * 10, "loser": [*"cddc"] * 10, "date": "2020-01-08"})
    frame = pd.concat([first, weaker, first.assign(date="2023-01-01")], ignore_index=True)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = MODEL.fit(br.Rankings.from_pairs(frame), "laplace")
    path = fit.history("a")["estimate"]
    assert path[0] == pytest.approx(path[1], abs=0.05)
    table = fit.strengths(at={"date": "2020-01-01"})
    assert table.loc["a", "estimate"] == pytest.approx(path[0])
    assert table["active"].tolist() == [True, True, False, False]


def test_the_history_of_some_items(fit, frame):
    table = fit.history(["young", "old"])
    assert table["item"].unique().tolist() == ["young", "old"]
    assert len(fit.history("old")) == frame.loc[frame["item"] == "old", "date"].nunique()
    assert fit.history(scale="elo")["estimate"].mean() == pytest.approx(1000, abs=50)
    with pytest.raises(ModelError, match="'yong'; name one such as 'young'"):
        fit.history("yong")
    with pytest.raises(ModelError, match="drift="):
        br.BradleyTerry().fit(fit.data, "map").history()


def test_time_away_adds_the_variance_of_the_walk(fit):
    now, later = (
        fit.strengths(at={"date": d}, reference="p1") for d in ("2023-12-01", "2027-12-01")
    )
    added = later.loc["p2", "sd"] ** 2 - now.loc["p2", "sd"] ** 2
    assert added == pytest.approx(2 * 4 * np.mean(fit.draws("drift_sd") ** 2))

    row = (
        later.loc[later.index[later["active"]].drop("p1")].sort_values("estimate", key=abs).iloc[-1]
    )
    coming = pd.DataFrame({"item": [row.name, "p1"]})
    expected = expit(np.random.default_rng(0).normal(row["estimate"], row["sd"], 200_000)).mean()
    chance = fit.predict(coming.assign(date="1 December 2027"))["p_win"]
    assert chance[0] == pytest.approx(expected, abs=0.015)
    today = fit.predict(coming.assign(date="2023-12-01"))["p_win"]
    assert abs(today[0] - 0.5) > abs(chance[0] - 0.5) + 0.02
    for undated in (coming, [row.name, "p1"]):
        np.testing.assert_allclose(fit.predict(undated)["p_win"], today, atol=0.005)


def test_the_unit_of_time_changes_nothing(frame):
    days = (frame["date"] - frame["date"].min()).dt.days
    by_day, by_hour = (
        MODEL.fit(br.Rankings.from_long(frame.assign(date=times)), "laplace")
        for times in (days, days * 24)
    )
    pd.testing.assert_frame_equal(
        by_day.strengths()[INTERVAL], by_hour.strengths()[INTERVAL], atol=1e-3
    )
    assert by_day.mean("drift_sd") == pytest.approx(by_hour.mean("drift_sd") * 24**0.5, rel=1e-3)


def test_age_is_taken_at_the_time_of_the_leaderboard(frame):
    born = frame["item"].map(lambda name: 1990 + sum(map(ord, name)) % 9)
    aged = frame.assign(age=frame["date"].dt.year + frame["date"].dt.month / 12 - born)
    model = br.BradleyTerry("center(age) + I(center(age) ** 2)", drift="date")
    fit = model.fit(br.Rankings.from_long(aged), "laplace")
    assert fit.effects()["role"].tolist() == ["trait", "trait", "drift"]
    pair = aged[aged["date"] == "2021-03-01"].drop_duplicates("item").iloc[:2]
    first, second = pair["item"]
    lead = fit.strengths(at={"date": "2021-03-01"}, reference=second).loc[first]
    expected = expit(np.random.default_rng(0).normal(lead["estimate"], lead["sd"], 200_000)).mean()
    assert fit.predict(pair.assign(contest=1))["p_win"].iloc[0] == pytest.approx(
        expected, abs=0.005
    )
    then = fit.history().set_index(["time", "item"]).loc[pd.Timestamp("2021-03-01"), "estimate"]
    assert then[first] - then[second] == pytest.approx(lead["estimate"])


def test_the_rest_of_a_fit_works(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(br.load(tmp_path / "fit.nc").history(), fit.history())
    assert fit.simulate(seed=1).n_entries == fit.data.n_entries
    static = br.BradleyTerry().fit(fit.data, "laplace")
    assert fit.loo().elpd > static.loo().elpd
    assert "drifting" in repr(br.compare({"drifting": fit, "static": static}))
    page = fit.report()
    assert "Strength over time" in page
    assert "as of 2023-12-01" in page
    assert ">p1<" in page
    assert ">old<" not in page
    with pytest.raises(ModelError, match="of is 'date'"):
        fit.strengths("date")


def test_football_is_not_led_by_teams_that_have_stopped(public_data):
    fit = br.BradleyTerry("home", drift="date").fit(br.read(public_data / "football.csv"))
    with pytest.warns(br.BayesRankWarning, match="leagues"):
        table = fit.strengths()
    assert fit.method == "laplace"
    assert fit.diagnose().ok
    assert {"Spain", "Argentina", "France"} <= set(table.index[:5])
    assert not table.loc[table["last_seen"] < "2020", "active"].any()
