import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, nnls
from scipy.special import expit, log_expit

from bayesrank.numerics.newton import maximise
from bayesrank.numerics.quadratic import DenseObjective, Quadratic


def logistic(signed_rows):
    rows = np.array(signed_rows, float)

    def objective(point):
        margin = rows @ point
        spread = expit(margin) * expit(-margin)
        return Quadratic(log_expit(margin).sum(), expit(-margin) @ rows, rows.T * spread @ rows)

    return objective


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_nonnegative_least_squares(seed, n_terms):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(30, n_terms)) + 2 * rng.normal(size=(30, 1))
    target = 3 * rng.normal(size=30)

    def objective(point):
        error = target - rows @ point
        return Quadratic(-error @ error / 2, error @ rows, rows.T @ rows)

    found = maximise(
        DenseObjective(objective, np.ones(n_terms)), np.zeros(n_terms), nonnegative=True
    )
    expected = nnls(rows, target)[0]
    np.testing.assert_allclose(found.point, expected, atol=1e-9)
    assert list(found.point == 0) == list(expected == 0)


def test_a_start_far_out_is_damped():
    found = maximise(
        DenseObjective(logistic([[1]] * 3 + [[-1]]), np.ones(1)), np.array([30.0]), may_escape=True
    )
    assert found.escape is None
    assert found.point == pytest.approx(np.log(3))


def test_an_asymptote_gives_its_direction():
    objective = logistic([[1, 0], [1, 0], [-1, 0], [1, 1], [-1, 1]])
    found = maximise(DenseObjective(objective, np.ones(2)), np.zeros(2), may_escape=True)
    assert found.escape[1] > 1000 * abs(found.escape[0])


@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e9])
def test_an_outlier_is_not_taken_for_an_asymptote(outlier):
    objective = logistic([[1], [2], [-1], [outlier]])
    found = maximise(
        DenseObjective(objective, np.array([1 / outlier])), np.zeros(1), may_escape=True
    )
    assert found.escape is None
    assert found.point == pytest.approx(brentq(lambda x: objective([x]).gradient[0], 0.1, 2))
