import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from bayesrank.numerics.chains import Chains

FIRST_VARIANCE = 1.7


def problem(seed, lengths):
    """Chains; their dense precision in the nodes; and the map from parameters to nodes."""
    rng, starts = np.random.default_rng(seed), np.append(0, np.cumsum(lengths))
    chain = np.repeat(np.arange(len(lengths)), lengths)
    is_later = np.diff(chain, prepend=-1) == 0
    information, steps = rng.exponential(size=len(chain)), rng.lognormal(-2, 2, len(chain))
    steps[~is_later] = FIRST_VARIANCE
    differences = block_diag(*(np.eye(n) - np.eye(n, k=-1) for n in lengths))
    precision = differences.T / steps @ differences + np.diag(information)
    nodes = np.hstack([np.eye(len(lengths))[chain], np.eye(len(chain))[:, is_later]])
    total, later = np.bincount(chain, information), information[is_later]
    chains = Chains.of(starts, len(lengths), total, later, FIRST_VARIANCE, steps[is_later])
    shrinkage = 1 - np.diag(differences @ np.linalg.solve(precision, differences.T)) / steps
    return chains, precision, nodes, (shrinkage[~is_later].sum(), shrinkage[is_later].sum())


@given(st.integers(0, 1000), st.lists(st.integers(1, 5), min_size=1, max_size=4))
def test_the_smoother_equals_dense_algebra(seed, lengths):
    chains, precision, nodes, freedom = problem(seed, lengths)
    covariance, right = np.linalg.inv(precision), np.sin(np.arange(8 * len(nodes))).reshape(-1, 8)
    expected = np.linalg.solve(nodes.T @ precision @ nodes, right)
    np.testing.assert_allclose(chains.solve(right, 0 * right), expected, atol=1e-8)
    vector = right[:, 0].copy()
    np.testing.assert_allclose(chains.solve(vector, 0 * vector), expected[:, 0], atol=1e-8)
    np.testing.assert_allclose(chains.at_nodes(right), nodes @ right)
    np.testing.assert_allclose(chains.variances, covariance.diagonal(), atol=1e-8)
    np.testing.assert_allclose(chains.covariances[:-1], covariance.diagonal(1), atol=1e-8)
    assert chains.freedom(FIRST_VARIANCE) == pytest.approx(freedom, abs=1e-6)


def test_draws_have_the_posterior_s_covariance():
    chains, precision, nodes, _ = problem(1, [3, 1, 4])
    chains.draw(root := np.eye(8))
    np.testing.assert_allclose(nodes @ root @ root.T @ nodes.T, np.linalg.inv(precision), atol=1e-9)
