import itertools

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from scipy.stats import chisquare

from bayesrank.distributions import PlackettLuce
from bayesrank.errors import DataError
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
    logp = plain.ranking_logp(variable[None], place[None])[0]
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


@pytest.mark.parametrize("bad", [np.nan, np.inf, 2.7])
def test_a_rank_that_is_not_whole_is_refused(bad):
    with pm.Model(), pytest.raises(DataError, match=rf"hold {bad} at \[1, 2\]"):
        PlackettLuce("rank", np.zeros(3), observed=[[1, 2, 3], [1, 2, bad]])


def test_whole_ranks_are_taken_in_any_container():
    ranks = np.array([[1.0, 2, 3], [2, 2, 1]])
    with pm.Model() as model:
        for n, observed in enumerate([ranks, pd.DataFrame(ranks), pm.Data("ranks", ranks)]):
            PlackettLuce(f"rank_{n}", np.zeros(3), observed=observed)
    assert model.logp().eval(mode=PYTHON) == pytest.approx(3 * np.log(1 / 6 / 3))


def test_scores_that_stop_matching_the_ranks_are_refused():
    with pm.Model() as model:
        scores = pm.Normal("strength", shape=3)[pm.Data("entrants", [[0, 1, 2]] * 3)]
        PlackettLuce("rank", scores, observed=pm.Data("ranks", [[1, 2, 3]] * 3))
    functions, point = (model.compile_logp(), model.compile_dlogp()), {"strength": np.arange(3.0)}
    for function, n_contests in itertools.product(functions, (2, 5)):
        model.set_data("entrants", [[0, 1, 2]] * n_contests)
        with pytest.raises((AssertionError, ValueError), match=r"shape|broadcast"):
            function(point)
    model.set_data("ranks", [[1, 2, 3]] * 5)
    assert all(np.isfinite(function(point)).all() for function in functions)
