import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.forecasting import rolling, window
from tests.forecasting.leagues import league

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")

CASES = {
    "drift": ({}, br.BradleyTerry("scale(x) + C(tyre)", drift="week"), None),
    "draws": ({"draws": True}, br.BradleyTerry("x", groups=["car"], drift="date"), None),
    "races": ({"size": 4, "games": 4}, br.BradleyTerry("x", drift="week"), None),
    "fading": ({"size": 6, "games": 3}, br.BradleyTerry("x", fading=True), None),
    "teams": ({"team": 2}, br.BradleyTerry("x"), None),
    "point": ({"size": 3}, br.BradleyTerry("center(x) + C(tyre)"), "map"),
}


def read(frame, **options):
    return br.Rankings.from_long(frame, side="side" if "side" in frame else None, **options)


def forecasts(result):
    entries = result.entries.set_index(["contest", "item"]).sort_index()
    return entries.drop(columns="rank")


def another_future(frame, week):
    """The contests of that week keep their line-ups, and get other results. All later changes."""
    frame = frame.copy()
    now, later = frame["week"] == week, frame["week"] > week
    frame.loc[now, "rank"] = frame["rank"].max() + 1 - frame["rank"]
    frame.loc[later, "x"] = 100.0 * frame["rank"]
    frame.loc[later, ["tyre", "car"]] -= 1
    frame.loc[later, "item"] = frame["item"].str.replace("p0", "a")
    extra = league(40, 3, draws=True, team=2 if "side" in frame else 1, seed=9)
    extra = extra[extra["week"] >= week].assign(contest=extra["contest"] + 1000)
    extra["item"] = extra["item"].str.replace("p1", "b")
    # The future comes first in the file, too.
    return pd.concat([extra, frame], ignore_index=True)


@pytest.mark.parametrize("case", CASES)
def test_changing_the_future_leaves_earlier_forecasts_as_they_were(case, monkeypatch):
    monkeypatch.setattr(window, "_LEAST_CONTESTS", 50)
    monkeypatch.setattr(rolling, "_GROWTH", 0.15)
    options, model, method = CASES[case]
    frame = league(**options)
    changed = another_future(frame, 28)
    one, other = (
        br.backtest(model, read(each), 23, time="week", method=method)
        for each in (frame, changed[changed["week"] <= 29])
    )
    before, after = forecasts(one), forecasts(other)
    early = before[before["time"] <= 28]
    pd.testing.assert_frame_equal(after.loc[early.index, early.columns], early, rtol=1e-12)
    assert list(one.refits[one.refits <= 28]) == list(other.refits[other.refits <= 28])
    assert len(one.refits) > 1
    if "static_log_loss" in one.contests:
        done = one.contests.query("time < 28")["static_log_loss"]
        np.testing.assert_allclose(other.contests["static_log_loss"][done.index], done, 1e-12)
    late = before[before["time"] > 28].index.intersection(after.index)
    assert np.abs(before["p_win"][late] - after["p_win"][late]).max() > 0.05


@pytest.mark.parametrize(
    ("case", "kept"),
    [("drift", 2000), ("draws", 60), ("races", 30), ("fading", 2000), ("teams", 2000)],
)
def test_updates_are_close_to_a_whole_fit_of_the_past(case, kept, monkeypatch):
    monkeypatch.setattr(window, "_LEAST_CONTESTS", kept)
    options, model, _ = CASES[case]
    frame = league(weeks=44, **options).assign(tyre=lambda f: f["tyre"] % 3)
    result = br.backtest(model, read(frame), 39, time="week")
    assert list(result.refits) == [39, 43]

    def predicted(before):
        coming = frame[frame["week"] == 42].drop(columns="rank")
        table = model.fit(read(frame[frame["week"] < before]), "laplace").predict(coming)
        return table.set_index(["contest", "item"])["p_win"]

    whole = predicted(42)
    updated = (forecasts(result)["p_win"] - whole).dropna().abs()
    assert len(updated) == len(whole)
    assert updated.mean() < 0.02
    assert updated.mean() < (predicted(39) - whole).abs().mean() / 1.5


def test_a_method_without_updates_gives_the_forecasts_of_its_fits():
    frame, model = league(size=3), br.BradleyTerry("x")
    result = br.backtest(model, read(frame), 28, time="week", method="map")
    for week in 28, 29:
        coming = frame[frame["week"] == week]
        chances = model.fit(read(frame[frame["week"] < week]), "map").predict(coming)["p_win"]
        expected = -np.log(chances[coming["rank"] == 1])
        np.testing.assert_allclose(result.contests.query("time == @week")["log_loss"], expected)
    assert result.log_loss == pytest.approx(result.contests["log_loss"].mean())
    assert "before each of the 2 times" in repr(result)


def test_a_window_can_have_more_steps_of_fading_than_its_fit():
    large = league(size=7, games=1, seed=1).query("week >= 28")
    frame = pd.concat([league(size=3), large.assign(contest=large["contest"] + 1000)])
    result = br.backtest(br.BradleyTerry("x", fading=True), read(frame), 28, "week")
    np.testing.assert_allclose(result.entries.groupby("contest")["p_win"].sum(), 1)
    assert result.gains.loc["guessing", "gain"] > 0


def test_a_widening_is_decided_on_the_past():
    rng, rows = np.random.default_rng(0), []
    for referee in range(16):
        taste = np.linspace(0, 1, 5) + (0 if referee < 4 else 2) * rng.normal(size=5)
        for _ in range(6):
            rank = np.argsort(np.argsort(-taste - rng.gumbel(size=5)))
            columns = {"contest": len(rows), "item": list("abcde"), "rank": rank + 1}
            rows.append(pd.DataFrame(columns | {"referee": referee, "day": referee // 4}))
    frame = pd.concat(rows, ignore_index=True).query("day < 3")
    chosen, plain = (
        br.backtest(br.BradleyTerry(personal=option, fading=False), read(frame), 1, "day").contests
        for option in ("auto", False)
    )
    same = np.isclose(chosen["p"], plain["p"], rtol=1e-9)
    np.testing.assert_array_equal(same, chosen["time"] == 1)


def matches(**columns):
    """Sixty between two sides, whose last four end in a win, a draw, a loss and a win."""
    frame = {"day": range(60), "home": "x", "away": "y", "outcome": ["a", "draw", "b", "a"] * 15}
    return pd.DataFrame(frame | columns)


def quick(frame, start=56, **options):
    data = br.Rankings.from_pairs(frame, weight="n" if "n" in frame else None)
    return br.backtest(br.BradleyTerry(), data, start, "day", method="map", **options)


def test_odds_lose_their_margin_and_a_draw_has_its_own():
    result = quick(matches(home_odds=1.8, away_odds=3.6, draw_odds=3.6), odds="odds")
    np.testing.assert_allclose(result.contests["odds_log_loss"], -np.log([0.5, 0.25, 0.25, 0.5]))
    gains = result.contests["odds_log_loss"] - result.contests["log_loss"]
    assert result.gains.loc["odds", "gain"] == pytest.approx(gains.mean())
    assert result.gains.loc["odds", "se"] == pytest.approx(gains.std() / 2)


def test_without_odds_for_a_draw_both_are_scored_on_decided_contests():
    frame = matches(home_odds=[1.4] * 59 + [np.nan], away_odds=2.8)
    result = quick(frame, odds="odds")
    theirs = -np.log([2 / 3, np.nan, 1 / 3, np.nan])
    np.testing.assert_allclose(result.contests["odds_log_loss"], theirs)
    chances = result.entries["p_win"].to_numpy().reshape(-1, 2)
    mine = -np.log(chances[:, 0] / chances.sum(axis=1))
    assert result.gains.loc["odds", "gain"] == pytest.approx(np.nanmean(theirs - mine))
    assert "not complete for 1 contest" in repr(result)


def test_a_weight_counts_as_that_many_contests():
    frame = matches(n=[1, 2, 3] * 20)
    one, other = quick(frame), quick(frame.loc[frame.index.repeat(frame.pop("n"))].reset_index())
    assert one.log_loss == pytest.approx(other.log_loss)
    pd.testing.assert_frame_equal(one.gains, other.gains)
    pd.testing.assert_frame_equal(one.calibration, other.calibration)
    assert one.title == other.title
    assert "forecasts on 9 contests" in one.report()


def test_a_fit_of_a_tally_is_headed_by_its_contests_not_its_rows():
    data = br.Rankings.from_pairs(matches(n=[1, 2, 3] * 20), weight="n")
    assert br.BradleyTerry().fit(data, "mle").title.endswith("2 items in 120 contests")


def test_the_first_draw_is_not_foreseen_and_the_next_is():
    frame = matches(outcome=["a", "b", "a"] * 19 + ["draw", "a", "draw"])
    result = br.backtest(br.BradleyTerry(), br.Rankings.from_pairs(frame), 56, "day")
    assert list(result.entries["p_draw"][::2] > 0) == [False, False, True, True]
    halves = -np.log(result.entries["p_win"][2:4]).mean()
    assert result.contests["log_loss"].iloc[1] == pytest.approx(halves)
    assert result.contests["p"].iloc[3] == pytest.approx(result.entries["p_draw"].iloc[-1])


def test_calibration_counts_each_forecast_once():
    result = quick(matches(), start=40)
    table = result.calibration
    assert table["forecasts"].sum() == 3 * 20
    assert table["forecasts"] @ table["predicted"] == pytest.approx(20)
    assert table["forecasts"] @ table["observed"] == pytest.approx(20)


def test_dates_are_read_as_a_whole_and_incomplete_contests_can_be_dropped():
    frame = league(weeks=27).sample(frac=1, random_state=1)
    frame["date"] = frame["date"].dt.strftime("%d/%m/%Y")  # the last could be 7 March
    frame.loc[frame["contest"].isin([3, 215]), "x"] = np.nan
    result = br.backtest(br.BradleyTerry("x", drift="date"), read(frame, missing="drop"), "2023-07")
    assert list(result.contests["time"]) == [pd.Timestamp("2023-07-03")] * 7
    assert "2 of 216 contests had an empty 'x'" in repr(result)


def test_the_report_keeps_names_as_text(tmp_path):
    result = quick(matches(home="<b>x</b>"))
    page = result.report(tmp_path / "page.html")
    assert page == (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert f"{result.log_loss:.4f}" in page
    dots = br.plots.calibration(result).axes[0].collections[-1].get_offsets()
    np.testing.assert_allclose(dots, result.calibration[["predicted", "observed"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "needs the column of dates"),
        ({"time": "week"}, "no column 'week'"),
        ({"start": 0}, "nothing earlier to learn from: 'day' runs from 0 to 59"),
        ({"start": 60}, "nothing later"),
        ({"start": "May"}, "holds numbers"),
        ({"method": "elo"}, "laplace"),
        ({"odds": "home_odds"}, "the one column 'odds'"),
        ({"odds": "odds"}, "has -150 in row"),
        ({"model": br.ConditionalPairwise("odds")}, "no strengths"),
        ({"model": br.BradleyTerry(drift="day"), "start": 1}, "before 1 cannot be fitted"),
        ({"model": br.BradleyTerry(drift="back")}, "different orders"),
    ],
)
def test_bad_input_is_refused(options, message):
    data = br.Rankings.from_pairs(matches(home_odds=-150, away_odds=130, back=range(60, 0, -1)))
    with pytest.raises(br.BayesRankError, match=message):
        br.backtest(**{"model": br.BradleyTerry(), "start": 56, "time": "day"} | options, data=data)
