import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp

from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.numerics import elementary
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import starts_of
from tests.oracles import central_difference, contests, enumerated_logp


def evaluate(scores, places, log_draw=None):
    sizes = np.array([len(place) for place in places])
    laid_out = Contests(
        starts_of(sizes),
        np.arange(sizes.sum(), dtype=np.int32),
        np.concatenate(places).astype(np.int32),
        np.ones(len(sizes)),
        (sizes == 2) & (log_draw is not None),
        np.arange(len(sizes)),
    )
    return plackett_luce(np.concatenate(scores), log_draw or 0.0, *laid_out.arrays)


@settings(max_examples=100)
@given(st.lists(contests(), min_size=1, max_size=6))
def test_value_and_gradient_equal_enumeration(drawn):
    logp, slope, _ = evaluate(*zip(*drawn, strict=True))
    np.testing.assert_allclose(logp, [enumerated_logp(*one) for one in drawn], 1e-12, 1e-9)
    expected = [central_difference(lambda s, p=p: enumerated_logp(s, p), s) for s, p in drawn]
    np.testing.assert_allclose(slope, np.concatenate(expected), atol=1e-6)


def test_many_contests_of_mixed_sizes_equal_each_alone():
    rng = np.random.default_rng(1)
    sizes = rng.choice([2, 3, 7, 70], 1500)
    scores = [3 * rng.normal(size=size) for size in sizes]
    places = [np.cumsum(np.r_[0, rng.random(size - 1) < 0.9]) for size in sizes]
    alone = [evaluate([s], [p], 0.3) for s, p in zip(scores, places, strict=True)]
    for together, parts in zip(
        evaluate(scores, places, 0.3), zip(*alone, strict=True), strict=True
    ):
        np.testing.assert_allclose(together, np.concatenate(parts), atol=1e-10)


@given(st.floats(-3000, 3000), st.floats(-5, 5))
def test_a_pair_follows_davidson(lead, log_draw):
    def expected(point, outcome):
        weights = np.array([point[0] / 2, point[1], -point[0] / 2])
        return weights[outcome] - logsumexp(weights)

    point = np.array([lead, log_draw])
    for outcome, place in enumerate([[0, 1], [0, 0]]):
        logp, slope, draw_slope = evaluate([np.array([lead, 0])], [place], log_draw)
        assert logp[0] == pytest.approx(expected(point, outcome), abs=1e-10)
        gradient = central_difference(lambda p, outcome=outcome: expected(p, outcome), point)
        np.testing.assert_allclose([slope[0], draw_slope[0]], gradient, atol=1e-6)


@pytest.mark.parametrize(("tied", "rest"), [(3, 1), (3, 900), (40, 2), (600, 600)])
def test_a_large_tie_among_equals_is_one_choice_of_many(tied, rest):
    logp, _, _ = evaluate([np.zeros(tied + rest)], [np.repeat([0, 1], [tied, rest])])
    assert logp[0] == pytest.approx(
        gammaln(tied + 1) + gammaln(rest + 1) - gammaln(tied + rest + 1)
    )


def test_a_long_contest_does_not_underflow():
    assert evaluate([np.zeros(5000)], [np.arange(5000)])[0][0] == pytest.approx(-gammaln(5001))


@given(st.floats(-700, 700))
def test_exp_and_log_match_numpy(x):
    assert elementary.exp(x) == pytest.approx(np.exp(x), rel=1e-14, abs=0)
    assert elementary.log(np.exp(x)) == pytest.approx(np.log(np.exp(x)), rel=1e-14, abs=0)
