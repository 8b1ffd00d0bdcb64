import pandas as pd
import pytest

import bayesrank as br

FIT = "fit --method laplace --drift date"


@pytest.fixture(scope="module")
def seasons(tmp_path_factory):
    frame = br.simulate.drifting(players=4, months=30, seed=1)[0].to_frame().astype({"item": str})
    frame.loc[(frame["date"] < "2020-07") & (frame["item"] == "p1"), "item"] = "retired"
    frame.to_csv(path := tmp_path_factory.mktemp("drift") / "seasons.csv", index=False)
    return path


def test_the_overview_is_of_the_active_today(cli, seasons):
    printed = " ".join(cli(FIT, seasons).out.split())
    assert "sd(drift per year)" in printed
    assert "as of 2022-06-01" in printed
    assert "retired" not in printed


def test_whole_tables_keep_everyone(cli, seasons):
    last = cli(f"{FIT} --table strengths --format json --save fit.nc", seasons).json()[-1]
    assert (last["item"], last["rank"], last["last_seen"]) == ("retired", None, "2020-06-01")
    assert cli("strengths fit.nc --at date=2020-03 --format json").json()[-1]["item"] == "p1"
    expected = br.load("fit.nc").history("p2")
    found = pd.DataFrame(cli("history fit.nc --only p2 --format json").json())
    assert found["estimate"].tolist() == expected["estimate"].tolist()
    top = pd.DataFrame(cli(f"{FIT} --table history --top 2 --format json", seasons).json())
    assert top["item"].nunique() == 2


def test_refusals(cli, seasons):
    assert "needs --drift" in cli("fit --table history", seasons).refusal()
    assert "--method laplace" in cli("fit --drift date --method mle", seasons).refusal()
