from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.cli import run

COMING = pd.DataFrame(
    {"item": ["p01", "p02", "rookie"], "x1": [0.5, 0.0, -1.0], "car": ["007", "7", "007"]}
)


@pytest.fixture(scope="module")
def saved(league, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "fit.nc"
    words = ["fit", str(league), "--method", "map", "--formula", "x1 + C(car)", "--save", str(path)]
    assert run(words) == 0
    return path


@pytest.fixture
def predict(cli, saved, capsys):
    capsys.readouterr()
    COMING.to_csv("next.csv", index=False)
    return lambda words="": cli(f"predict {words}", saved, "next.csv")


def test_chances_are_those_of_the_saved_fit(predict, saved):
    expected = br.load(saved).predict(COMING, top=2)
    assert predict("--top 2 --format json").json() == expected.to_dict("records")
    assert expected["new"].tolist() == [False, False, True]
    assert f"{expected['p_win'][0]:.3f}" in predict().out


def test_places_and_head_to_head(predict, saved):
    fit = br.load(saved)
    places = predict("--table places --format csv").csv().set_index("item")
    np.testing.assert_array_equal(places, fit.rank_probabilities(COMING))
    assert list(places.index) == list(COMING["item"])
    pd.testing.assert_frame_equal(
        predict("--table head-to-head --format csv").csv(),
        fit.head_to_head(COMING),
        check_names=False,
    )


def test_a_fault_in_the_coming_entries_is_named_by_its_row(predict):
    Path("next.csv").write_text("item,x1,car\np01,1,GT\np02,,GT\n")
    assert "row 3" in predict().refusal()
    Path("next.csv").write_text("item,car\np01,GT\np02,GT\n")
    assert "'x1'" in predict().refusal()


def test_a_plain_list_is_one_contest(cli, league):
    cli("fit --method map --save fit.nc", league)
    Path("next.csv").write_text("p01\np02\np03\n")
    chances = cli("predict fit.nc next.csv --no-header --format json").json()
    assert chances == br.load("fit.nc").predict(["p01", "p02", "p03"]).to_dict("records")


def test_a_fit_that_cannot_predict_is_refused(cli, league):
    assert cli("predict missing.nc", league).refusal()
    assert cli("predict", league, league).refusal()
    cli("fit --model conditional --method mle --formula x1 --save fit.nc", league)
    assert "no strengths" in cli("predict fit.nc", league).refusal()
