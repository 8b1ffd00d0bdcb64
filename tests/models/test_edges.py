"""Items with no entry, covariates far from zero, odd labels and odd settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy.sparse import csr_array

import bayesrank as br
from bayesrank.errors import BayesRankWarning, ModelError
from bayesrank.results.prediction.draws import adjustment_spread

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.errors.BayesRankWarning")

MODEL = br.BradleyTerry("x1")
QUICK = {"seed": 1, "draws": 200, "tune": 150, "chains": 1}


@pytest.fixture(scope="module")
def frame():
    options = {"games": 8, "size": 4, "matchmaking": "random", "effects": (1,), "confounding": 0.5}
    frame = br.simulate.racing(players=30, seed=1, **options)[0].to_frame()
    return frame.assign(x1=frame["x1"] + 100)


@pytest.fixture(scope="module")
def without_p01(frame):
    data = br.Rankings.from_long(frame)
    return data.subset(np.setdiff1d(data.contest, data.contest[data.column("item") == "p01"]))


def test_an_item_with_no_entry_is_average_and_new(without_p01):
    fit = MODEL.fit(without_p01, **QUICK)
    assert abs(fit.strengths().loc["p01", "estimate"]) < 0.5
    table = fit.predict(["p01", "rookie", "p02"])
    assert table["new"].tolist() == [True, True, False]
    assert table["p_win"][0] == pytest.approx(table["p_win"][1], abs=0.03)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_an_item_with_no_entry_leaves_the_adjustment_as_it_is(without_p01, form):
    def found(data):
        design = MODEL.design(data)
        means, centre = form(design.roles.item_means), design.roles.centre
        design = replace(design, roles=replace(design.roles, item_means=means))
        return means @ np.ones(1) - centre, adjustment_spread(data, design, np.ones((1, 1)))

    lift, spread = found(without_p01)
    expected_lift, expected_spread = found(br.Rankings.from_long(without_p01.to_frame()))
    np.testing.assert_allclose(lift, [0, *expected_lift], atol=1e-9)
    np.testing.assert_allclose(spread, expected_spread, atol=1e-9)


def test_an_average_extra_member_adds_nothing_whatever_the_origin_of_a_covariate(frame):
    fit = MODEL.fit(br.Rankings.from_long(frame), "map")
    game = pd.DataFrame({"item": list("xyz"), "side": list("AAB"), "x1": frame["x1"].mean()})
    with pytest.warns(BayesRankWarning, match="unequal size"):
        assert fit.predict(game)["p_win"][0] == pytest.approx(0.5, abs=0.05)


def test_items_may_be_tuples(frame):
    labels = [(item, 2026) for item in frame["item"]]
    fit = MODEL.fit(br.Rankings.from_long(frame.assign(item=labels)), **QUICK)
    assert set(fit.strengths().index) == set(labels)
    assert not fit.predict(fit.data.to_frame().head(4))["new"].any()


def test_pytensor_set_to_single_precision_changes_nothing(frame):
    data = br.Rankings.from_long(frame)
    with pytensor.config.change_flags(floatX="float32"):
        single = MODEL.fit(data, **QUICK)
    pd.testing.assert_frame_equal(single.effects(), MODEL.fit(data, **QUICK).effects())


def test_a_group_that_could_be_taken_for_the_items_is_refused(frame):
    frame = frame.assign(driver=frame["item"], number=frame["item"].str[1:], item=frame.index % 3)
    data = br.Rankings.from_long(frame, item="driver")
    for group in ("driver", "number"):
        with pytest.raises(ModelError, match="one level for each item"):
            br.BradleyTerry(groups=[group]).fit(data)
    with pytest.raises(ModelError, match="cannot be named 'item'"):
        br.BradleyTerry(groups=["item"]).fit(data)


def test_groups_may_be_a_frame_s_columns():
    assert br.BradleyTerry(groups=pd.Index(["car", "crew"])).groups == ("car", "crew")
