"""Coming matches, a row each, give the chances that the same entries give a row each."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesrank as br
from bayesrank.cli import run
from bayesrank.errors import DataError

TEAMS = np.array(["007", "7", "Elk", "Fox"])
COMING = pd.DataFrame(
    {
        "away_team": ["7", "Elk", "Yak"],
        "home_team": ["007", "Fox", "Elk"],
        "neutral": [False, True, False],
        "home_rest": [3, 7, 5],
        "away_rest": [6, 2, 5],
    },
    index=["sat", "sun", "sun"],
)
ENTRIES = pd.DataFrame(
    {
        "contest": [1, 1, 2, 2, 3, 3],
        "item": ["007", "7", "Fox", "Elk", "Elk", "Yak"],
        "home": [1, 0] * 3,
        "neutral": [False, False, True, True, False, False],
        "rest": [3, 6, 7, 2, 5, 5],
    }
)


@pytest.fixture(scope="module")
def matches():
    """Simulated: the home ground is worth 1 unless neutral, and a day of rest 0.2."""
    rng, n = np.random.default_rng(1), 4_000
    home = rng.integers(4, size=n)
    away = (home + rng.integers(1, 4, n)) % 4
    neutral, rest = rng.random(n) < 0.3, rng.integers(2, 8, (2, n))
    lead = 0.3 * (home - away) + ~neutral + 0.2 * (rest[0] - rest[1])
    chances = np.stack([lead / 2, -lead / 2, np.full(n, -0.5)]) + rng.gumbel(size=(3, n))
    return pd.DataFrame(
        {
            "home_team": TEAMS[home],
            "away_team": TEAMS[away],
            "result": np.array(["H", "A", "D"])[chances.argmax(axis=0)],
            "neutral": neutral,
            "home_rest": rest[0],
            "away_rest": rest[1],
        }
    )


@pytest.fixture(scope="module")
def fit(matches):
    model = br.BradleyTerry("home:I(neutral == 0) + rest")
    return model.fit(br.Rankings.from_pairs(matches), method="mle")


def test_the_home_ground_is_measured(fit):
    effects = fit.effects().sort_values("estimate")
    assert (np.abs(effects["estimate"] - [0.2, 1]) < 4 * effects["sd"]).all()


def test_matches_get_their_entries_chances(fit):
    answer, long = fit.predict(COMING), fit.predict(ENTRIES)
    assert list(answer) == ["home_team", "away_team", "p_home", "p_draw", "p_away", "new"]
    assert answer.index.equals(COMING.index)
    np.testing.assert_allclose(answer[["p_home", "p_away"]].to_numpy().ravel(), long["p_win"])
    np.testing.assert_allclose(answer[["p_home", "p_draw", "p_away"]].sum(axis=1), 1)
    assert list(answer["new"]) == [False, False, True]


@pytest.mark.parametrize(
    "names",
    [
        ["Away Team", "HomeTeam", "Neutral", "HOME_REST", "away rest"],
        ["visitor", "host", "neutral", "rest_host", "rest_visitor"],
        ["b", "a", "neutral", "a_rest", "b_rest"],
    ],
)
def test_the_sides_may_have_other_names(fit, names):
    answer = fit.predict(pl.from_pandas(COMING.set_axis(names, axis=1)))
    np.testing.assert_allclose(answer.iloc[:, 2], fit.predict(COMING)["p_home"])


def test_a_result_in_the_frame_plays_no_part(fit, matches):
    played = matches.head(20)
    pd.testing.assert_frame_equal(fit.predict(played), fit.predict(played.drop(columns="result")))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (COMING.drop(columns="away_rest"), "'rest'.*'home_rest', 'away_rest'"),
        (COMING.drop(columns=["home_rest", "away_rest"]).assign(rest=1), "'home_rest'"),
        (COMING.drop(columns="neutral"), "'neutral'"),
        (COMING.assign(home_rest=[3, None, 5]), "empty in row sun"),
        (COMING.assign(home_team="7"), "row sat, item '7' meets itself"),
        (COMING.drop(columns="away_team"), "sides in columns 'home_team', 'away_team'"),
        (COMING.set_axis(["loser", "winner", "neutral", "w_rest", "l_rest"], axis=1), "'home'"),
    ],
)
def test_what_is_lacking_is_named(fit, frame, message):
    with pytest.raises(DataError, match=message):
        fit.predict(frame)


def test_a_fit_to_winners_and_losers_predicts_two_players():
    played = pd.DataFrame(
        {"winner_id": [1, 1, 1, 2], "loser_id": [2, 2, 2, 1], "winner_name": "n", "note": "x"}
    )
    fit = br.BradleyTerry().fit(br.Rankings.from_pairs(played), method="mle")
    coming = {"player1_name": ["Ben"], "player2_name": ["Ada"], "player1_id": 2, "player2_id": 1}
    answer = fit.predict(pd.DataFrame(coming))
    assert list(answer) == ["player1_id", "player2_id", "p_a", "p_b", "new"]
    assert answer["p_a"][0] == pytest.approx(0.25, abs=1e-4)


def test_the_command_answers_from_a_saved_fit(fit, tmp_path, capsys):
    fit.save(tmp_path / "fit.nc")
    assert br.load(tmp_path / "fit.nc").data.columns == fit.data.columns
    COMING.head(1).to_csv(tmp_path / "next.csv", index=False)
    assert (
        run(["predict", *(str(tmp_path / n) for n in ("fit.nc", "next.csv")), "--format=csv"]) == 0
    )
    header, row = (line.split(",") for line in capsys.readouterr().out.splitlines())
    assert (header[:3], row[:2]) == (["home_team", "away_team", "p_home"], ["007", "7"])
    assert float(row[2]) == pytest.approx(fit.predict(COMING)["p_home"].iloc[0])
