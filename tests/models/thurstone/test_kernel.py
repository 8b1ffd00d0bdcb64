from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from bayesrank.errors import LimitError
from bayesrank.models.thurstone.kernels.thurstone import thurstone
from bayesrank.numerics.segments import positions_in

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
        False,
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
    "blocks",
    [
        [1] * 6,
        [1] * 30,
        [1] * 200,
        [1, 999],
        [1, 9999],
        [1] * 10 + [4990],
        [1, 1, 1, 500],
        [40, 40],
        [3, 25, 1, 7, 9],
    ],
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
    contests = row, place.astype(np.int32), starts, sizes == 2
    together = thurstone(mean, variance, 0.3, *contests, False)
    mean, variance = mean[row], variance[row]
    alone = [
        one(mean[a:b], variance[a:b], place[a:b], 0.3 if b - a == 2 else None)
        for a, b in pairwise(starts)
    ]
    for result, parts in zip(together, zip(*alone, strict=True), strict=True):
        np.testing.assert_allclose(result, np.hstack(parts), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("blocks", [[1] * 202, [1, 10_000]])
def test_a_contest_past_the_limit_is_refused(blocks):
    with pytest.raises(LimitError, match="up to 10,000 sides, of which 200"):
        one(np.zeros(sum(blocks)), np.ones(sum(blocks)), places(blocks))


def test_a_contest_with_no_grid_ignores_the_windows_of_the_one_before():
    variance = np.r_[np.ones(30), np.full(4, np.inf)]
    place = np.r_[0:30, 0:4].astype(np.int32)
    contests = np.arange(34, dtype=np.int32), place, np.array([0, 30, 34]), np.zeros(2, bool)
    assert thurstone(np.zeros(34), variance, 0.0, *contests, False)[0][1] == -np.inf


@pytest.mark.parametrize("ranked", [1, 3])
@pytest.mark.parametrize(("spread", "log_noise_sd"), [(0, 0), (1, 0.1), (0.3, 0.5)])
def test_a_few_ahead_of_thousands(ranked, spread, log_noise_sd):
    rng = np.random.default_rng(ranked)
    mean, sd = rng.normal(0, spread, 5000), rng.lognormal(0, log_noise_sd, 5000)
    if ranked == 3:  # a likely outcome; else, an upset
        order = np.argsort(-rng.normal(mean, sd))
        mean, sd = mean[order], sd[order]
    x, step = np.linspace(0, 30, 1201, retstep=True)
    z = (x - mean[:, None]) / sd[:, None]
    below = np.exp(special.log_ndtr(z[ranked:]).sum(axis=0))
    for i in range(ranked - 1, -1, -1):
        below = integrate.cumulative_simpson(
            below * stats.norm.pdf(z[i]) / sd[i], dx=step, initial=0
        )
    logp, d_mean, d_variance, _ = one(mean, sd**2, np.minimum(np.arange(5000), ranked))
    assert logp == pytest.approx(np.log(below[-1]), abs=1e-3)
    assert mean @ d_mean + 2 * sd**2 @ d_variance == pytest.approx(0, abs=0.01)  # the scale is free


def played(seed, size, last, spread=1.0, log_noise_sd=0.5, surprise=1.0, count=11):
    """The kernel's arguments for some contests, in which luck is `surprise` times as modelled."""
    rng = np.random.default_rng(seed)
    mean, sd = rng.normal(0, spread, (count, size)), rng.lognormal(0, log_noise_sd, (count, size))
    order = np.argsort(-rng.normal(mean, surprise * sd)) + size * np.arange(count)[:, None]
    row, place = order.ravel(), np.tile(np.minimum(np.arange(size), size - last), count)
    contests = row.astype(np.int32), place.astype(np.int32), size * np.arange(count + 1)
    return mean.ravel(), sd.ravel() ** 2, 0.0, *contests, np.zeros(count, bool)


@pytest.mark.parametrize("size", [3, 6, 12])
def test_the_quick_rule_matches_a_fine_grid(size):
    mean, variance, _, row, *_ = arguments = played(size, size, 1, count=5)
    quick, fine = (thurstone(*arguments, rule)[0] for rule in (True, False))
    exact = [by_trapezoid(mean[at], variance[at], -15, 15) for at in row.reshape(-1, size)]
    np.testing.assert_allclose(quick, exact, atol=3e-4)
    assert (quick != fine).all()


@given(
    SEEDS, st.integers(3, 70), st.floats(0, 1), st.floats(0, 5), st.floats(0, 1.2), st.floats(0, 9)
)
def test_the_quick_rule_agrees_with_the_fine_or_gives_way(
    seed, size, unranked, spread, noise, surprise
):
    arguments = played(seed, size, 1 + int(unranked * (size - 2)), spread, noise, surprise)
    quick, fine = (thurstone(*arguments, rule) for rule in (True, False))
    variance = arguments[1][arguments[3]]
    for ours, theirs, unit in zip(quick, fine, (5, variance**0.5, variance), strict=False):
        np.testing.assert_allclose(ours * unit, theirs * unit, rtol=1e-4, atol=0.01)


def test_the_quick_rule_takes_nearly_all_ordinary_contests_among_others():
    parts = [played(1, *shape, count=300) for shape in [(6, 1), (2, 1), (6, 3), (6, 5), (9, 1)]]
    mean, variance = (np.concatenate([part[at][part[3]] for part in parts]) for at in (0, 1))
    place, sizes = np.concatenate([part[4] for part in parts]), np.repeat([6, 2, 6, 6, 9], 300)
    order = np.random.default_rng(0).permutation(1500)
    row, starts = positions_in(np.r_[0, np.cumsum(sizes)], order)
    mean[3], variance[8] = np.nan, np.inf
    arguments = mean, variance, 0.0, row.astype(np.int32), place[row], starts, np.zeros(1500, bool)
    quick, fine = (thurstone(*arguments, rule)[0] for rule in (True, False))
    np.testing.assert_allclose(quick, fine, atol=1e-3)
    taken = np.bincount(order // 300, quick != fine) / 300
    np.testing.assert_allclose(taken, [1, 0, 1, 0, 1], atol=0.03)
