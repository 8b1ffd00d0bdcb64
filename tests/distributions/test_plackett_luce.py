import itertools

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from scipy.stats import chisquare

from bayesrank.distributions import PlackettLuce
from models.bradley_terry import plain
from tests.oracles import contests, enumerated_logp

PYTHON = pytensor.compile.Mode("py", None)


@pytest.fixture(scope="module")
def compiled():
    scores, ranks = pt.dvector(), pt.lvector()
    logp = pm.logp(PlackettLuce.dist(scores), ranks)
    return pytensor.function([scores, ranks], [logp, pt.grad(logp, scores)], mode="NUMBA")


@given(contests(spreads=(1, 5, 15)))
def test_the_op_equals_the_plain_graph_in_any_column_order(compiled, contest):
    scores, place = contest
    variable = pt.dvector()
    logp = plain.tied_logp(variable, place) + 0 * variable.sum()
    expected = pytensor.function([variable], [logp, pt.grad(logp, variable)], mode=PYTHON)(scores)
    shuffle = np.random.default_rng(len(scores)).permutation(len(scores))
    value, gradient = compiled(scores[shuffle], 3 * place[shuffle] + 1)
    assert value == pytest.approx(expected[0], abs=1e-8)
    np.testing.assert_allclose(gradient, expected[1][shuffle], atol=1e-8)


def test_scores_broadcast_against_a_table_of_ranks():
    scores, ranks = np.array([0.2, -1.0, 1.5]), np.array([[1, 2, 3], [2, 2, 1], [2, 1, 1]])
    logp = pm.logp(PlackettLuce.dist(scores), ranks).eval(mode=PYTHON)
    np.testing.assert_allclose(logp, [enumerated_logp(scores, row) for row in ranks])


def test_draws_follow_the_log_probability():
    scores = np.array([0.2, -1.0, 1.0])
    draws = pm.draw(PlackettLuce.dist(scores, size=6000), random_seed=1, mode=PYTHON)
    orders = list(itertools.permutations([1, 2, 3]))
    counts = [(draws == order).all(axis=1).sum() for order in orders]
    expected = [6000 * np.exp(enumerated_logp(scores, order)) for order in orders]
    assert chisquare(counts, expected).pvalue > 0.001
