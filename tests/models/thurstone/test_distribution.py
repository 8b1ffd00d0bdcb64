from itertools import permutations

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats

from bayesrank.distributions import ThurstoneRanking
from bayesrank.errors import DataError

MU, SIGMA = np.array([0.4, 0.0, -0.3]), np.array([0.3, 1.5, 0.7])
ORDERS = np.array(list(permutations([1, 2, 3])))


@pytest.fixture(scope="module")
def logp():
    """The logp of each row of ranks, and the gradients of a weighted sum of them."""
    ranks, mu, sigma = pt.lmatrix(), pt.dvector(), pt.dvector()
    values = pm.logp(ThurstoneRanking.dist(mu, sigma), ranks)
    gradients = pt.grad((values * pt.arange(1, ranks.shape[0] + 1)).sum(), [mu, sigma])
    return pytensor.function([ranks, mu, sigma], [values, *gradients])


def test_draws_follow_the_logp(logp):
    drawn = pm.draw(ThurstoneRanking.dist(MU, SIGMA, size=20_000), random_seed=1)
    shares = (drawn[:, None] == ORDERS).all(axis=2).mean(axis=0)
    np.testing.assert_allclose(shares, np.exp(logp(ORDERS, MU, SIGMA)[0]), atol=0.01)


def test_a_pair_is_a_probit(logp):
    wins = stats.norm.cdf(0.4 / np.hypot(0.3, 1.5))
    found = logp([[1, 2], [7, 3]], MU[:2], SIGMA[:2])[0]
    np.testing.assert_allclose(np.exp(found), [wins, 1 - wins])


def test_a_shared_rank_sums_over_its_orders(logp):
    tied, one, other = np.exp(logp([[2, 1, 2], [2, 1, 3], [3, 1, 2]], MU, SIGMA)[0])
    assert tied == pytest.approx(one + other, rel=1e-3)


def test_gradients_weigh_each_contest(logp):
    def total(point):
        return logp(ORDERS, point[:3], point[3:])[0] @ np.arange(1, 7)

    point = np.r_[MU, SIGMA]
    expected = [(total(point + step) - total(point - step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    np.testing.assert_allclose(np.concatenate(logp(ORDERS, MU, SIGMA)[1:]), expected, atol=1e-3)


def test_a_negative_sigma_is_refused(logp):
    with pytest.raises(pm.logprob.utils.ParameterValueError, match="sigma > 0"):
        logp(ORDERS, MU, -SIGMA)


def test_observed_in_a_model_with_the_default_noise():
    with pm.Model() as model:
        strength = pm.Normal("strength", shape=2)
        rank = ThurstoneRanking("rank", strength, observed=[[1, 2], [2, 1], [1, 2]])
    found = model.compile_logp(rank, sum=False)({"strength": [1.0, 0.0]})[0]
    np.testing.assert_allclose(found, stats.norm.logcdf([1, -1, 1]), rtol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, 1.5])
def test_an_empty_or_fractional_rank_is_refused(bad):
    with pm.Model(), pytest.raises(DataError, match="whole number"):
        ThurstoneRanking("rank", MU, SIGMA, observed=[[1, bad, 3]])


def test_shapes_that_disagree_are_refused(logp):
    with pytest.raises((AssertionError, ValueError)):
        logp(ORDERS, MU, SIGMA[:2])
