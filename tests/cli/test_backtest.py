from pathlib import Path

import numpy as np

import bayesrank as br
from tests.forecasting.leagues import league


def test_backtest_prints_what_python_gives(cli):
    league(weeks=20).assign(odds=1.9).to_csv("games.csv", index=False)
    words = "backtest games.csv --start 2023-05-08 --odds odds --formula x"
    shown = cli(f"{words} --drift date --report page.html --title Form")
    assert shown.status == 0, shown.err
    assert all(part in shown.out for part in ("static model", "the odds", "Calibration"))
    opening = Path("page.html").read_text("utf-8").partition("<nav")[0]
    assert all(part in opening for part in ("<h1>Form</h1>", "strengths never change", "the odds"))
    assert "log loss" not in opening
    result = br.backtest(
        br.BradleyTerry("x"), br.read("games.csv"), "2023-05-08", "date", "odds", "map"
    )
    words += " --time date --method map"
    table = cli(f"{words} --format csv").csv()
    np.testing.assert_allclose(table["log_loss"], result.contests["log_loss"])
    np.testing.assert_allclose(table["odds_log_loss"], np.log(2))
    assert cli(f"{words} --format json").json()[0]["time"].startswith("2023-05-08")
    assert "--time date" in cli("backtest games.csv --start 2023-05-08").refusal()


def test_fit_updates_a_saved_fit_in_place(cli):
    frame = league(size=4)
    for name, rows in {"old": frame["week"] < 20, "new": frame["week"] >= 20}.items():
        frame[rows].to_csv(f"{name}.csv", index=False)
    assert cli("fit old.csv --formula x --method map --save fit.nc").status == 0
    table = cli("fit new.csv --update fit.nc --save fit.nc --format csv").csv()
    fresh = br.BradleyTerry("x").fit(br.Rankings.from_long(frame), "map")
    np.testing.assert_allclose(table["estimate"], fresh.effects()["estimate"], rtol=1e-6)
    assert br.load("fit.nc").data.n_contests == 240
    assert "Leave out --drift" in cli("fit new.csv --update fit.nc --drift date").refusal()
