from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bayesrank.errors import LimitError
from bayesrank.models.thurstone.kernels.chain import new_table
from bayesrank.models.thurstone.kernels.grid import SIDE
from bayesrank.models.thurstone.kernels.thurstone import _orders, thurstone

SEEDS = st.integers(0, 2**32 - 1)
BLOCKS = st.lists(st.integers(1, 3), min_size=2, max_size=4).filter(lambda b: 2 < sum(b) < 8)


def one(mean, variance, place=None, margin=None):
    """One contest's logp and its derivatives in mean, variance and margin."""
    size = len(mean)
    logp, d_mean, d_variance, d_margin = thurstone(
        np.array(mean, float),
        np.array(variance, float),
        float(margin or 0),
        np.arange(size, dtype=np.int32),
        np.array(range(size) if place is None else place, np.int32),
        np.array([0, size]),
        np.array([margin is not None]),
    )
    return logp[0], d_mean, d_variance, d_margin[0]


def field(seed, size, spread=1.0):
    """Means, and variances whose sds differ by up to ten times."""
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, size), (0.25 * 10 ** rng.beta(0.5, 0.5, size)) ** 2


def places(blocks):
    return np.repeat(np.arange(len(blocks)), blocks)


def by_trapezoid(mean, variance, low, high):
    """The chain of integrals on two very fine grids, in logs, extrapolated."""

    def on_grid(nodes):
        x, step = np.linspace(low, high, nodes, retstep=True)
        below = stats.norm.logcdf(x, mean[-1], np.sqrt(variance[-1]))
        for m, v in zip(mean[-2:0:-1], variance[-2:0:-1], strict=True):
            at = below + stats.norm.logpdf(x, m, np.sqrt(v))
            cells = np.logaddexp(at[1:], at[:-1]) + np.log(step / 2)
            below = np.r_[-1e300, np.logaddexp.accumulate(cells)]
        return special.logsumexp(at + stats.norm.logsf(x, mean[0], np.sqrt(variance[0])), b=step)

    return (4 * on_grid(20_001) - on_grid(10_001)) / 3


def slopes(function, point, step=1e-7):
    shifts = np.eye(len(point)) * step
    return np.array([function(point + s) - function(point - s) for s in shifts]) / (2 * step)


def assert_gradient_is_right(mean, variance, place=None, margin=None):
    _, d_mean, d_variance, _ = one(mean, variance, place, margin)
    by_mean = slopes(lambda m: one(m, variance, place, margin)[0], mean)
    by_variance = slopes(lambda v: one(mean, v, place, margin)[0], variance)
    np.testing.assert_allclose(d_mean, by_mean, rtol=1e-4, atol=2e-4)
    np.testing.assert_allclose(d_variance, by_variance, rtol=1e-4, atol=2e-4)


@pytest.mark.parametrize("size", [3, 4, 5, 6])
@pytest.mark.parametrize("seed", range(3))
def test_matches_scipys_multivariate_normal_integral(size, seed):
    mean, variance = field(seed, size, spread=0.5)
    gaps = np.diff(np.eye(size), axis=0)
    exact = stats.multivariate_normal(
        gaps @ mean, gaps * variance @ gaps.T, abseps=1e-10, maxpts=2_000_000, seed=0
    ).logcdf(np.zeros(size - 1))
    assert one(mean, variance)[0] == pytest.approx(exact, abs=1e-3)


@given(SEEDS, st.integers(3, 8))
def test_matches_a_fine_grid_in_any_order(seed, size):
    mean, variance = field(seed, size)
    assert one(mean, variance)[0] == pytest.approx(by_trapezoid(mean, variance, -15, 15), abs=3e-4)


@given(SEEDS, st.integers(2, 5))
def test_all_orders_sum_to_one(seed, size):
    mean, variance = field(seed, size)
    logps = [one(mean[list(o)], variance[list(o)])[0] for o in permutations(range(size))]
    assert np.exp(logps).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "blocks", [[1] * 6, [1] * 30, [1] * 200, [1, 999], [1, 1, 1, 500], [40, 40], [3, 25, 1, 7, 9]]
)
def test_equal_sides_make_every_outcome_as_likely(blocks):
    size = sum(blocks)
    exact = special.gammaln(np.add(blocks, 1)).sum() - special.gammaln(size + 1)
    assert one(np.zeros(size), np.ones(size), places(blocks))[0] == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("spacing", [0.2, 1.0, 5.0])
def test_a_complete_upset_among_thirty(spacing):
    mean, variance = spacing * (np.arange(30) - 14.3), np.linspace(0.4, 0.7, 30)
    centre = np.average(mean, weights=1 / variance)
    reach = 1 + 0.3 / spacing
    exact = by_trapezoid(mean, variance, centre - reach, centre + reach)
    assert one(mean, variance)[0] == pytest.approx(exact, abs=1e-3)
    assert_gradient_is_right(mean, variance)


@given(SEEDS, BLOCKS)
def test_ties_sum_over_their_inner_orders(seed, blocks):
    mean, variance = field(seed, sum(blocks))
    inner = [permutations(range(a, b)) for a, b in pairwise(np.cumsum([0, *blocks]))]
    orders = [np.concatenate(parts) for parts in product(*inner)]
    exact = special.logsumexp([one(mean[o], variance[o])[0] for o in orders])
    assert one(mean, variance, places(blocks))[0] == pytest.approx(exact, abs=1e-3)


@given(SEEDS, BLOCKS)
def test_gradient_with_ties_anywhere(seed, blocks):
    assert_gradient_is_right(*field(seed, sum(blocks)), places(blocks))


@given(SEEDS, st.floats(0.01, 2))
def test_a_pair_wins_beyond_the_margin_and_draws_within_it(seed, margin):
    mean, variance = field(seed, 2)
    lead = stats.norm(mean[0] - mean[1], np.sqrt(variance.sum()))
    win, draw = (one(mean, variance, place, margin)[0] for place in ([0, 1], [0, 0]))
    loss = one(mean[::-1], variance[::-1], [0, 1], margin)[0]
    assert win == pytest.approx(lead.logsf(margin), abs=1e-10)
    assert np.exp([win, draw, loss]).sum() == pytest.approx(1, abs=1e-10)
    for place in [0, 1], [0, 0]:
        assert_gradient_is_right(mean, variance, place, margin)
        ahead, behind = (one(mean, variance, place, margin + s)[0] for s in (1e-6, -1e-6))
        by_margin = (ahead - behind) / 2e-6
        assert one(mean, variance, place, margin)[3] == pytest.approx(by_margin, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("size", [2, 5])
def test_one_tied_block_says_nothing(size):
    logp, d_mean, d_variance, _ = one(*field(0, size), place=[0] * size)
    assert (logp, abs(d_mean).max(), abs(d_variance).max()) == (0, 0, 0)


@given(SEEDS, BLOCKS)
def test_wild_parameters_stay_finite(seed, blocks):
    rng = np.random.default_rng(seed)
    size = sum(blocks)
    results = one(rng.normal(0, 30, size), np.exp(rng.normal(0, 6, size)), places(blocks))
    assert all(np.isfinite(result).all() for result in results)
    assert results[0] < 1e-3


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_mean_that_is_not_finite_has_no_probability(bad):
    assert not np.isfinite(one([0.0, bad, 1.0, 2.0], np.ones(4))[0])


def test_contests_do_not_affect_each_other():
    rng = np.random.default_rng(0)
    sizes = rng.choice([2, 2, 2, 3, 9], 700)
    starts = np.r_[0, np.cumsum(sizes)]
    mean, variance = field(1, starts[-1])
    place = np.concatenate([np.cumsum(np.r_[0, rng.random(n - 1) < 0.8]) for n in sizes])
    row = rng.permutation(len(place)).astype(np.int32)
    together = thurstone(mean, variance, 0.3, row, place.astype(np.int32), starts, sizes == 2)
    mean, variance = mean[row], variance[row]
    alone = [
        one(mean[a:b], variance[a:b], place[a:b], 0.3 if b - a == 2 else None)
        for a, b in pairwise(starts)
    ]
    for result, parts in zip(together, zip(*alone, strict=True), strict=True):
        np.testing.assert_allclose(result, np.hstack(parts), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("blocks", [[1] * 202, [1, 2000]])
def test_a_contest_past_the_limit_is_refused(blocks):
    with pytest.raises(LimitError, match="up to 2,000 sides, of which 200"):
        one(np.zeros(sum(blocks)), np.ones(sum(blocks)), places(blocks))


def test_a_contest_with_no_grid_ignores_what_was_in_the_working_space():
    sides = np.zeros(4, SIDE)
    sides["begin"], sides["end"] = 2**40, 2**41  # followed, these would end the process
    results = np.zeros(1), np.zeros(4), np.zeros(4), np.zeros(1)
    contest = np.array([0, 4]), np.arange(4, dtype=np.int32)
    _orders(np.zeros(4), np.full(4, np.inf), *contest, sides, new_table(4), results)
    assert results[0][0] == -np.inf
