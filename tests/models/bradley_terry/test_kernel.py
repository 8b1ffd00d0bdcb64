import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import gammaln, logsumexp

from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.kernels.total import total_logp
from bayesrank.models.bradley_terry.tiling import Tiling
from bayesrank.numerics import elementary
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, one_hot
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


@given(st.integers(0, 999), st.sampled_from([1, 20, 900]), st.sampled_from([0.0, 0.1, 0.6]))
def test_the_tiled_total_is_the_sum_over_contests(seed, count, tied):
    rng = np.random.default_rng(seed)
    sizes, n_steps, n_rows = rng.choice([2, 2, 3, 4, 7, 40], count), rng.integers(1, 4), 50
    place = np.concatenate([np.cumsum(np.r_[0, rng.random(n - 1) >= tied]) for n in sizes])
    step, row = np.repeat(rng.integers(n_steps, size=count), sizes), rng.choice(n_rows, len(place))
    can_draw, weight = (sizes == 2) & (rng.random(count) < 0.7), rng.random(count)
    arrays = (row * n_steps + step).astype(np.int32), place.astype(np.int32), weight, can_draw
    laid_out = Contests(starts_of(sizes), *arrays, np.arange(count))
    columns = [one_hot(rng.integers(5, size=n_rows), 5) for _ in range(rng.integers(1, 3))]
    columns += [sparse.random_array((n_rows, 3), density=d, rng=rng) for d in (0.1, 0.7)]
    predictor = Predictor.of([*columns, rng.normal(size=(n_rows, rng.integers(3)))])
    values = rng.choice([1, 300]) * rng.normal(size=predictor.n_coefficients)
    log_factors = rng.normal(size=n_steps)

    scores = np.outer(predictor.scores(values), np.exp(log_factors)).ravel()
    logp, slope, draw_slope = plackett_luce(scores, 0.3, *laid_out.arrays)
    slope *= np.repeat(weight, sizes)
    gradient = predictor.gradient(np.bincount(row, slope * np.exp(log_factors)[step], n_rows))
    in_factors = np.bincount(step, slope * scores[laid_out.row], n_steps)
    found = total_logp(values, 0.3, log_factors, *Tiling.of(laid_out, predictor, n_steps))
    expected = weight @ logp, gradient, weight @ draw_slope, in_factors
    np.testing.assert_allclose(np.hstack(found), np.hstack(expected), 1e-9, 1e-7)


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
