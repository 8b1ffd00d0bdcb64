import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.errors import ModelError
from bayesrank.models.conditional.op import ConditionalPairwiseLogp
from bayesrank.models.conditional.problem import pair_strata
from bayesrank.ops import conditional_pairwise_logp
from models.conditional import plain
from tests.conditional_oracle import enumerated, small_leagues


def with_gradient(inputs, value, mode):
    return pytensor.function(inputs, [value, pt.grad(value, inputs[0])], mode=mode)


@pytest.fixture(scope="module")
def fast():
    inputs = [kind() for kind in ConditionalPairwiseLogp.itypes]
    return with_gradient(inputs, ConditionalPairwiseLogp()(*inputs)[0], "NUMBA")


@pytest.fixture(scope="module")
def slow():
    inputs = [pt.dvector(), *(pt.lmatrix() for _ in range(4))]
    return with_gradient(inputs, plain.log_likelihood(*inputs), "FAST_COMPILE")


@given(league=small_leagues(weights=False), spread=st.sampled_from([1.0, 30.0, 2000.0]))
def test_the_op_equals_the_plain_model(fast, slow, league, spread):
    data, rng = league
    strata, counts = pair_strata(data)
    assume(counts.informative)
    scores = spread * rng.normal(size=data.n_entries)
    for ours, expected in zip(
        fast(scores, *strata), slow(scores, *plain.meetings(data)), strict=True
    ):
        np.testing.assert_allclose(ours, expected, rtol=1e-9, atol=1e-8)


def test_the_public_function_takes_a_score_per_entry():
    data, _ = br.simulate.racing(players=12, seed=1)
    matrix, effects = data.covariates[["x1", "x2"]].to_numpy(), pt.dvector()
    logp = conditional_pairwise_logp(matrix @ effects, data)
    value, gradient = with_gradient([effects], 3 * logp, "FAST_COMPILE")([0.5, -1])
    expected = enumerated(data, matrix, np.array([0.5, -1]))
    assert value == pytest.approx(3 * expected[0])
    np.testing.assert_allclose(gradient, 3 * expected[1])


def test_scores_of_the_wrong_length_are_refused():
    data, _ = br.simulate.racing(players=12, seed=1)
    with pytest.raises(ModelError, match="each of the 36 entries"):
        conditional_pairwise_logp(np.zeros(12), data)
    scores = pt.dvector()
    function = pytensor.function([scores], conditional_pairwise_logp(scores, data))
    with pytest.raises(ValueError, match="one score for each"):
        function(np.zeros(12))
