from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import bayesrank as br
from bayesrank.models.thurstone.curvature import Curvature
from bayesrank.models.thurstone.transforms import Guide, guided, guided_log_noise
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.variables.transforms import SoftPositive

LEAGUE = np.array([0, 0, 0, 1, 1, 0], np.int32)
UNCOMPILED = pytensor.compile.Mode("py", None)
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
    guide = Guide(rng.lognormal(size=6), *rng.normal(size=(2, 6)), 0.7, 1.0, *np.ones((2, 6)))
    noise, mean, usual, sd = *pt.dvectors(2), *pt.dscalars(2)
    with pm.Model(coords={"item": range(6)}) as model:
        geometry = rng.lognormal(1, 2, 6), request.param, 2 / usual**2, LEAGUE
        strength = guided(guide, noise, usual, "s", "item", pd.RangeIndex(6), mean, sd, *geometry)
    transform, inputs = model.rvs_to_transforms[strength], strength.owner.inputs
    (value,) = model.value_vars
    there = transform.backward(value, *inputs)
    outputs = there, transform.forward(there, *inputs), model.logp()
    return pytensor.function([value, noise, mean, usual, sd], outputs, mode=UNCOMPILED)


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
    change = pytensor.function([value], outputs, mode=UNCOMPILED)
    points = np.linspace(-20, 12, 321)
    values, back, logp = np.transpose([change(point) for point in points])
    np.testing.assert_allclose(back, points, atol=1e-9)
    below = np.cumsum(np.exp(logp)) - np.exp(logp) / 2
    np.testing.assert_allclose(0.1 * below, stats.halfnorm.cdf(values, scale=0.7), atol=1e-3)


def test_a_right_guide_frees_the_sd_of_log_noise_from_the_items():
    """With a quadratic likelihood, the sampled values are standard normal at every SD."""
    pull, information, sd = np.array([3.0, -1, -2, 0]), np.full(4, 4.0), pt.dscalar()
    guide = replace(Guide.blind(information), noise_information=information, noise_pull=pull)
    with pm.Model(coords={"item": range(4)}) as model:
        log_noise = guided_log_noise(guide, sd)
        centred = log_noise - log_noise.mean()
        pm.Potential("data", (pull * centred - information * centred**2 / 2).sum())
    logp = pytensor.function([*model.value_vars, sd], model.logp(), mode=UNCOMPILED)
    point = np.array([0.5, -1.5, 2.0, -1.0])
    for value in 0.01, 0.3, 2.0:
        assert logp(point, value) - logp(0 * point, value) == pytest.approx(-point @ point / 2)


def test_curvature_equals_the_differences_of_a_probit():
    data, truth = br.simulate.racing(
        players=8, contests=300, size=2, matchmaking="random", effects=(), strength_sd=0.7,
        noise="normal", log_noise_sd=0.4, seed=1,
    )  # fmt: skip
    strength, noise = np.array(truth.strengths), np.array(truth.noise)
    teams = Predictor(sparse.csr_array(np.eye(8)), np.empty((0, 8)))
    contests = replace(Contests.of(data), row=data.item.astype(np.int32))
    found = Curvature.of(contests, teams, [(strength, noise, 0.0)] * 2000)
    (winner, loser), step = data.item.reshape(-1, 2).T, 1e-3
    for item, own in enumerate(np.eye(8)):
        grid = np.empty((3, 3))  # by strength, then by log noise
        for a, b in np.ndindex(3, 3):
            mean, sd = strength + (a - 1) * step * own, noise * np.exp((b - 1) * step * own)
            lead = (mean[winner] - mean[loser]) / np.hypot(sd[winner], sd[loser])
            grid[a, b] = stats.norm.logcdf(lead).sum()
        by_strength, by_noise = np.gradient(grid, step)
        assert found.noise_score[item] == pytest.approx(by_noise[1, 1], abs=1e-3)
        second = [-np.diff(each, 2)[0] / step**2 for each in (grid[:, 1], grid[1])]
        assert found.strength_information[item] == pytest.approx(second[0], rel=1e-4)
        assert found.noise_information[item] == pytest.approx(second[1], rel=0.1)
        cross = -np.gradient(by_strength[1], step)[1]
        assert found.cross_information[item] == pytest.approx(cross, rel=0.1, abs=0.8)


def test_a_guide_centres_little_known_items_where_the_trial_found_them():
    """At the posterior's centre, the likelihood's slope in a log noise balances the prior's."""
    log_noise, information, sd = (
        np.array([0.9, 0.1, -0.4, -0.6]),
        np.array([300, 50, 0.2, 0.1]),
        0.8,
    )
    curvature = Curvature(log_noise / sd**2, information, np.zeros(4), np.ones(4))
    guide = Guide.of_draws(np.zeros((1, 4)), log_noise[None], np.ones(1), np.ones(1), curvature)
    np.testing.assert_allclose(guide.noise_pull / (sd**-2 + guide.noise_information), log_noise)
