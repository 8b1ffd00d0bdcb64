import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesrank.numerics.walks import Walks


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(0, 99))
@settings(deadline=None, derandomize=True, max_examples=30)
def test_walks_agree_with_dense_algebra(items, seed):
    size = len(items)
    earlier = [[k for k in range(n) if items[k] == item] for n, item in enumerate(items)]
    parent = np.array([max(nodes, default=-1) for nodes in earlier])
    step, information, right = np.random.default_rng(seed).exponential(size=(3, size)) + 0.01
    differences = np.eye(size) - np.eye(size + 1, size)[parent]
    prior, walks = differences.T @ (differences / step[:, None]), Walks(parent, step)
    covariance, variance = np.linalg.inv(prior + np.diag(information)), walks.filtered(information)

    np.testing.assert_allclose(walks.times(right), prior @ right, atol=1e-9)
    np.testing.assert_allclose(walks.solve(right, variance), covariance @ right)
    last = np.setdiff1d(np.arange(size), parent)
    np.testing.assert_allclose(variance[last], covariance.diagonal()[last])
