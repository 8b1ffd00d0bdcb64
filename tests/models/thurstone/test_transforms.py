import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bayesrank.models.thurstone.transforms import Guide, guided
from bayesrank.terms.variables.transforms import SoftPositive

LEAGUE = np.array([0, 0, 0, 1, 1, 0], np.int32)
SEEDS = st.integers(0, 2**32 - 1)


def log_determinant(function, point):
    shifts = 1e-5 * np.eye(len(point))
    return np.linalg.slogdet([(function(point + s) - function(point - s)) / 2e-5 for s in shifts])[
        1
    ]


@pytest.fixture(scope="module", params=[True, False], ids=["free level", "held level"])
def change(request):
    """From sampled values to strengths, back again, and the log density; under a random guide."""
    rng = np.random.default_rng(1)
    guide = Guide(rng.lognormal(size=6), *rng.normal(size=(2, 6)), 0.7, 1.0)
    noise, mean, usual, sd = *pt.dvectors(2), *pt.dscalars(2)
    with pm.Model(coords={"item": range(6)}) as model:
        geometry = rng.lognormal(1, 2, 6), request.param, 2 / usual**2, LEAGUE
        strength = guided(guide, noise, usual, "s", "item", pd.RangeIndex(6), mean, sd, *geometry)
    transform, inputs = model.rvs_to_transforms[strength], strength.owner.inputs
    (value,) = model.value_vars
    there = transform.backward(value, *inputs)
    outputs = there, transform.forward(there, *inputs), model.logp()
    return pytensor.function([value, noise, mean, usual, sd], outputs, mode="FAST_COMPILE")


@given(SEEDS)
def test_any_guide_leaves_the_strengths_normal(change, seed):
    rng = np.random.default_rng(seed)
    point, mean = rng.normal(size=(2, 6))
    given_values = rng.lognormal(size=6), mean, *rng.lognormal(0, 0.5, 2)
    strengths, back, logp = change(point, *given_values)
    volume = log_determinant(lambda each: change(each, *given_values)[0], point)
    np.testing.assert_allclose(back, point, atol=1e-8)
    assert logp == pytest.approx(
        stats.norm.logpdf(strengths, mean, given_values[-1]).sum() + volume
    )


def test_a_softened_half_normal_keeps_its_distribution():
    with pm.Model() as model:
        sd = pm.HalfNormal("sd", 0.7, default_transform=SoftPositive(2))
    (value,) = model.value_vars
    there = SoftPositive(2).backward(value, *sd.owner.inputs)
    outputs = there, SoftPositive(2).forward(there, *sd.owner.inputs), model.logp()
    change = pytensor.function([value], outputs, mode="FAST_COMPILE")
    points = np.linspace(-20, 12, 321)
    values, back, logp = np.transpose([change(point) for point in points])
    np.testing.assert_allclose(back, points, atol=1e-9)
    below = np.cumsum(np.exp(logp)) - np.exp(logp) / 2
    np.testing.assert_allclose(0.1 * below, stats.halfnorm.cdf(values, scale=0.7), atol=1e-3)


def test_a_guide_finds_the_centre_and_the_slope_through_any_level():
    rng = np.random.default_rng(0)
    centre, rise = np.array([1.0, -1, 0, 2, -2, 0]), np.array([1.0, 0, 0, 0, 0, -1])
    noise = rng.lognormal(0, 0.5, (4000, 6))
    spread = np.hypot(1, noise)
    strength = (
        centre + rise * (spread - spread.mean(axis=0)) + rng.normal(size=(4000, 2))[:, LEAGUE]
    )
    information = np.array([1.0, 1e3, 1e3, 1e3, 1e3, 1.0])
    guide = Guide.of_draws(strength, noise, 1.0, information, LEAGUE)
    np.testing.assert_allclose(guide.strength, centre, atol=0.1)
    np.testing.assert_allclose(guide.slope, 0.6 * rise, atol=0.05)
