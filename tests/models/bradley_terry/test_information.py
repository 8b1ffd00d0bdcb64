from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.inference.joint_mode import pooled_objective
from bayesrank.numerics import variances
from bayesrank.numerics.blocks import by_blocks
from bayesrank.terms.scores import lay_out
from tests.oracles import central_difference

SHAPES = {
    "strict": ({}, 1e-7),
    "top two": ({"top": 2}, 1e-7),
    "pairs": ({"size": 2}, 1e-7),
    "draws": ({"size": 2, "ties": 0.3}, 1e-7),
    "teams": ({"size": (2, 4), "team_size": 2}, 1e-7),
    "ties": ({"size": (2, 6), "ties": 0.3}, 0.02),
    "long ties": ({"size": 12, "ties": 0.7}, 0.02),
}


def likelihood_of(seed, name="ranking", **settings):
    data, _ = br.simulate.racing(players=14, games=6, matchmaking="random", seed=seed, **settings)
    model = br.BradleyTerry("x1 + x2", likelihood=name)
    return pooled_objective(model, data, model.design(data))


def dense(information):
    return np.array([information.times(axis) for axis in np.eye(len(information))])


@given(st.sampled_from(list(SHAPES)), st.sampled_from(["ranking", "pairwise"]), st.integers(0, 999))
def test_the_information_is_minus_the_hessian(shape, name, seed):
    settings, tolerance = SHAPES[shape]
    likelihood = likelihood_of(seed, name, **settings)
    point = np.random.default_rng(seed).normal(size=len(likelihood.unit))
    information = likelihood.information(point)
    hessian = central_difference(lambda at: likelihood.evaluate(at)[1], point)
    error = (dense(information) + hessian) * np.outer(information.unit, information.unit)
    assert np.abs(error).max() < tolerance
    np.testing.assert_allclose(information.diagonal, dense(information).diagonal())
    for matrix in information.dense(), by_blocks(information.blocks.times, np.eye(len(point))):
        np.testing.assert_allclose(matrix, dense(information), atol=1e-9)


@pytest.mark.parametrize("spread", [30, 3000])
def test_extreme_scores_leave_the_information_finite_and_positive(spread):
    likelihood = likelihood_of(1, size=(2, 8), ties=0.5)
    point = spread * np.random.default_rng(1).normal(size=len(likelihood.unit))
    point[-1] = 0.0
    assert np.linalg.eigvalsh(dense(likelihood.information(point))).min() > -1e-9


@pytest.mark.parametrize("size", [2, (2, 6)])
def test_noise_has_the_information_as_its_covariance(size):
    likelihood = likelihood_of(2, size=size, ties=0.4)
    rng = np.random.default_rng(2)
    information = likelihood.information(rng.normal(size=len(likelihood.unit)))
    for noise, count in (information.noise, 6000), (information.blocks.noise, 750):
        covariance = np.cov(np.column_stack([noise(rng) for _ in range(count)]))
        error = (covariance - dense(information)) * np.outer(information.unit, information.unit)
        assert np.abs(error).max() < 0.08


@given(st.sampled_from([0.0, 0.3]), st.integers(0, 999))
def test_means_over_merged_pairs_are_those_of_the_pairs_one_by_one(ties, seed):
    data, _ = br.simulate.racing(players=6, games=40, size=2, ties=ties, effects=(), seed=seed)
    model, rng = br.BradleyTerry(), np.random.default_rng(seed)
    merged = pooled_objective(model, data, model.design(data))
    whole = replace(merged, contests=lay_out(data, model.design(data))[0])
    assert len(merged.contests) < len(whole.contests)
    point, deviations = rng.normal(size=len(merged.unit)), rng.normal(size=(len(merged.unit), 16))
    points = np.vstack([point + deviations.T, point - deviations.T])
    gradient, information = merged.averaged(point, deviations)
    expected = np.mean([whole.information(each).dense() for each in points], axis=0)
    np.testing.assert_allclose(gradient, whole.mean_gradient(point, deviations), atol=1e-7)
    np.testing.assert_allclose(information.dense(), expected, atol=1e-7)


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
@pytest.mark.parametrize("name", ["ranking", "pairwise"])
@pytest.mark.parametrize("matchmaking", ["fixed", "random"])
def test_simulated_sds_of_strengths_match_the_exact_ones(monkeypatch, name, matchmaking):
    data, _ = br.simulate.racing(players=420, games=6, matchmaking=matchmaking, seed=3)
    model = br.BradleyTerry("x1", likelihood=name)
    exact = model.fit(data, method="mle").strengths()["sd"]
    monkeypatch.setattr(variances, "_MOST_DENSE", 0)
    ratio = (model.fit(data, method="mle").strengths()["sd"] / exact).dropna()
    assert abs(ratio.mean() - 1) < 0.01
    assert 0 < ratio.std() < 0.03
