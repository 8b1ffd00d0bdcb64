import arviz as az
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesrank.inference.convergence import Convergence

TROUBLES = {
    "a chain apart": lambda x: x + np.array([[0.6], [0], [0], [0]]),
    "a chain too narrow": lambda x: x * np.array([[0.4], [1], [1], [1]]),
    "a slow walk": lambda x: np.repeat(x[:, :25], 20, axis=1),
}


def trace_of(values, divergences=0):
    diverging = np.arange(values[..., 0].size).reshape(values.shape[:2]) < divergences
    return az.from_dict({"posterior": {"x": values}, "sample_stats": {"diverging": diverging}})


@pytest.mark.parametrize("trouble", TROUBLES)
def test_one_bad_value_among_thousands_is_found_with_arviz_s_figures(trouble):
    values = np.random.default_rng(1).normal(size=(4, 500, 3000))
    values[..., 1234] = TROUBLES[trouble](values[..., 1234])
    checks = Convergence.measure(trace_of(values))
    assert not checks.ok
    assert checks.r_hat == pytest.approx(az.rhat(values[..., 1234]))
    assert "x[1234]" in checks.problems()[0]


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(8, 200), st.sampled_from([0, 1, 9]))
def test_the_figures_are_arviz_s_with_repeated_draws_too(seed, chains, draws, decimals):
    values = np.random.default_rng(seed).normal(0, 3, (chains, draws)).cumsum(1).round(decimals)
    checks = Convergence.measure(trace_of(values[..., None]))
    np.testing.assert_allclose([checks.r_hat, checks.ess], [az.rhat(values), az.ess(values)])


def test_healthy_chains_pass_and_one_divergence_does_not():
    values = np.random.default_rng(1).normal(size=(4, 1000, 100))
    assert Convergence.measure(trace_of(values)).ok
    assert "diverged in 1 " in Convergence.measure(trace_of(values, 1)).problems()[0]


def test_a_single_drifting_chain_fails():
    values = np.random.default_rng(1).normal(size=(1, 1000, 2)) + np.linspace(0, 2, 1000)[:, None]
    assert Convergence.measure(trace_of(values)).r_hat > 1.05
