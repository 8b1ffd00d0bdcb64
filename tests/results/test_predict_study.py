"""Small versions of the study in models/prediction."""

import pandas as pd
import pytest

import bayesrank as br
from models.prediction import study


def test_win_chances_are_calibrated_on_held_out_contests():
    rows = pd.DataFrame(
        row for seed in range(16) for row in study.calibration(seed, "BradleyTerry")
    )
    sums = rows.groupby(["event", "bin"]).sum().query("entries > 1000")
    assert len(sums) >= 8
    assert ((sums["happened"] - sums["chance"]) / sums["entries"]).abs().max() < 0.035


def test_strengths_are_recovered_from_doubles():
    found = study.doubles(1, "BradleyTerry", games=1000)
    assert found["correlation"] > 0.9
    assert found["slope"] == pytest.approx(1, abs=0.2)
    assert found["coverage"] > 0.8


def test_formula_one_is_predicted_as_well_as_by_the_peers(public_data):
    pytest.importorskip("choix")
    pytest.importorskip("openskill")
    from models.prediction import peers

    models = {"plain": br.BradleyTerry(), "grid": br.BradleyTerry("grid")}
    gain = peers.score_table(*peers.formula_one(public_data), models)["gain"]
    assert gain["plain"] > -0.05
    assert gain["grid"] > 0
