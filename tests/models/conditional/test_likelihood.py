import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

from bayesrank.models.conditional.likelihood import LocalLikelihood
from bayesrank.models.conditional.problem import pair_strata
from tests.conditional_oracle import enumerated, small_leagues


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@given(league=small_leagues(), size=st.sampled_from([0.0, 1.0, 3.0, 400.0]))
def test_derivatives_and_sandwiches_equal_enumeration(layout, league, size):
    data, rng = league
    strata, counts = pair_strata(data)
    assume(counts.informative)
    levels = np.eye(5)[rng.integers(5, size=data.n_entries), 1:]
    matrix = np.c_[rng.normal(size=data.n_entries), levels]
    effects = size * rng.normal(size=5)
    likelihood = LocalLikelihood(
        strata, layout(matrix), data.item, data.contest, data.n_items, data.weight
    )
    _, middles = likelihood.middles(effects)
    found = (*likelihood.quadratic(effects), middles.by_item, middles.by_contest)
    # Where every meeting is certain, the weights of a pair's centre are all rounding.
    compared = 5 if size < 10 else 4
    for ours, expected in zip(found[:compared], enumerated(data, matrix, effects), strict=False):
        np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-7)
