from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

import bayesrank as br
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.thurstone.likelihood import NormalLikelihood
from bayesrank.results.chances import chance_table
from bayesrank.terms.design import build_design
from tests.specimens import fitted, quiet, races


def effects_of(value):
    return pd.DataFrame({"estimate": value, "lower": value - 0.1, "upper": value + 0.1}, ["x1"])


@pytest.mark.parametrize(
    ("kind", "link"),
    [("posterior", expit), ("mle", expit), ("conditional", expit), ("thurstone", norm.cdf)],
)
def test_each_model_has_its_own_link(kind, link):
    effects, chances = fitted(kind).effects(0.8), fitted(kind).win_chances(0.8)
    expected = link(effects[["estimate", "lower", "upper"]].mul(chances["step"], axis=0))
    np.testing.assert_allclose(chances[["chance", "lower", "upper"]], expected)
    np.testing.assert_allclose(chances["change"], chances["chance"] - 0.5)


def test_a_fit_without_a_formula_has_an_empty_table():
    assert fitted("iterative").win_chances().empty


@pytest.mark.parametrize(("members", "margin"), [(1, 0.8), (3, 0.0)])
def test_normal_noise_matches_played_matches(members, margin):
    data, _ = br.simulate.racing(players=12, size=2, team_size=members, games=10, seed=1)
    noise = NormalLikelihood(None, np.array([margin]))
    row = chance_table(effects_of(0.5), build_design(data, "x1"), *noise.typical(members)).iloc[0]
    luck = np.random.default_rng(1).normal(0, 0.5**0.5, (200_000, 2 * members)).sum(axis=1)
    lead = 0.5 * row["step"] + luck
    assert row["chance"] == pytest.approx((lead[abs(lead) > margin] > 0).mean(), abs=0.005)


def test_steps_are_round_and_are_named():
    frame, rng = races().to_frame(), np.random.default_rng(1)
    frame = frame.assign(
        mass=frame["x1"] * 4000,
        booster=(frame["x2"] > 0).astype(int),
        wheels=np.where(frame["x3"] > 0, 7, 4),
        stops=rng.choice(3, len(frame), p=[0.9, 0.08, 0.02]),
        tyre=rng.choice(["hard", "soft"], len(frame), p=[0.7, 0.3]),
    )
    model = br.BradleyTerry("mass + booster + wheels + stops + C(tyre)")
    chances = quiet(model.fit, br.Rankings.from_long(frame), method="mle").win_chances()
    assert dict(zip(chances["contrast"], chances["step"], strict=True)) == {
        "mass higher by 5,000": 5000,
        "booster = 1 rather than 0": 1,
        "wheels = 7 rather than 4": 3,
        "stops higher by 1": 1,
        "tyre = soft rather than hard": 1,
    }


def test_many_levels_each_name_their_reference():
    frame = races().to_frame()
    data = br.Rankings.from_long(frame.assign(car=[f"c{n % 13:02}" for n in range(len(frame))]))
    chances = br.ConditionalPairwise("C(car)").fit(data, method="mle").win_chances()
    assert chances["contrast"].tolist() == [f"car = c{n:02} rather than c00" for n in range(1, 13)]
    assert (chances["step"] == 1).all()


@given(st.integers(-9, 9), st.floats(-3, 3))
def test_the_units_of_a_number_do_not_change_its_chance(power, effect):
    design, unit = build_design(races(), "x1"), 10.0**power
    scaled = replace(design, matrix=design.matrix * unit, scale=design.scale * unit)
    before = chance_table(effects_of(effect), design, GumbelLikelihood(), 1.0)
    after = chance_table(effects_of(effect) / unit, scaled, GumbelLikelihood(), 1.0)
    np.testing.assert_allclose(after["chance"], before["chance"])
