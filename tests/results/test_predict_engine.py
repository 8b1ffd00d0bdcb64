"""The engine's chances against enumeration and quadrature, on beliefs made by hand."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from bayesrank.likelihoods.draws import Population
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.mixture.prediction import of_careful_referee
from bayesrank.models.mixture.sharpness import sharpness_levels
from bayesrank.models.thurstone.likelihood import NormalLikelihood
from bayesrank.numerics.predictor import one_hot
from bayesrank.numerics.segments import starts_of
from bayesrank.results.prediction import chances as engine
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.intervals import win_intervals
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.term import Coded


def pool(draws, mean=0.0, sd=1.0):
    draws = np.atleast_2d(np.asarray(draws, float))
    return Population(draws, np.full(len(draws), mean), np.full(len(draws), sd))


def predictive_of(strength, noise=None, **population):
    strength = pool(strength, **population)
    return PredictiveDraws(
        strength, (), np.empty((len(strength.draws), 0)), noise or GumbelLikelihood()
    )


def lineup(n_known, n_new=0):
    n = n_known + n_new
    items = Coded(one_hot(np.arange(n), n), np.arange(n_new, dtype=np.uint64) * 977)
    return Lineups(np.array([0, n]), np.arange(n), items, (), np.empty((n, 0)))


def enumerated_places(strength):
    chances = np.zeros((len(strength), len(strength)))
    for order in map(list, itertools.permutations(range(len(strength)))):
        worth = np.exp(np.asarray(strength)[order])
        chances[order, range(len(order))] += np.prod(worth / worth[::-1].cumsum()[::-1])
    return chances


def normal_wins(mean, sd):
    t = np.linspace(min(mean - 9 * sd), max(mean + 9 * sd), 20_001)[:, None]
    below = special.log_ndtr((t - mean) / sd)
    density = np.exp(stats.norm.logpdf(t, mean, sd) + below.sum(axis=1, keepdims=True) - below)
    return integrate.trapezoid(density, t, axis=0)


strengths = st.lists(st.floats(-4, 4), min_size=1, max_size=5)


@given(strengths, st.integers(1, 6))
def test_gumbel_chances_match_enumeration(strength, top):
    predictive, contest, exact = (
        predictive_of(strength),
        lineup(len(strength)),
        enumerated_places(strength),
    )
    win, draw, rank = engine.outcomes(predictive, contest)
    np.testing.assert_allclose(win, exact[:, 0], rtol=1e-10)
    np.testing.assert_allclose(rank, exact @ np.arange(1, len(strength) + 1), rtol=1e-10)
    assert not draw.any()
    in_top = engine.top_chances(predictive, contest, top, win)
    np.testing.assert_allclose(in_top, exact[:, :top].sum(axis=1), atol=0.012)
    assert in_top.sum() == pytest.approx(min(top, len(strength)), abs=1e-9)
    assert ((win <= in_top) & (in_top <= 1)).all()
    places = engine.place_chances(predictive, contest, len(strength))
    np.testing.assert_allclose(places, exact, atol=0.02)
    np.testing.assert_allclose([places.sum(axis=0), places.sum(axis=1)], 1)


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(0.2, 2)), min_size=2, max_size=8))
def test_normal_chances_match_quadrature(sides):
    mean, sd = np.array(sides).T
    win, _, rank = engine.outcomes(
        predictive_of(mean, NormalLikelihood(pool(sd))), lineup(len(mean))
    )
    np.testing.assert_allclose(win, normal_wins(mean, sd), rtol=1e-4, atol=1e-7)
    behind = special.ndtr((mean - mean[:, None]) / np.hypot(sd, sd[:, None]))
    np.testing.assert_allclose(rank, 0.5 + behind.sum(axis=1), rtol=1e-9)


@pytest.mark.parametrize("size", [4, 40])
def test_the_coarse_rule_for_many_draws_is_accurate_on_average(size):
    rng = np.random.default_rng(1)
    means = rng.normal(size=size) + rng.normal(0, 0.4, (8, size))
    sds = np.geomspace(0.2, 2, size) * rng.lognormal(0, 0.2, (8, size))
    draws = rng.permutation(4000) % 8
    win, _, _ = engine.outcomes(
        predictive_of(means[draws], NormalLikelihood(pool(sds[draws]))), lineup(size)
    )
    exact = np.mean([normal_wins(*draw) for draw in zip(means, sds, strict=True)], axis=0)
    np.testing.assert_allclose(win, exact, atol=0.002)


@pytest.mark.parametrize("n_draws", [30, 400, 4000])
@pytest.mark.parametrize("size", [3, 12, 300])
def test_the_rule_follows_a_lone_leader_and_a_level_that_moves(size, n_draws):
    rng = np.random.default_rng(size)
    mean, sd = np.append(3.0, rng.normal(0, 0.5, size - 1)), rng.lognormal(0, 0.4, size)
    predictive = predictive_of(
        mean + rng.normal(0, 9, (n_draws, 1)), NormalLikelihood(pool([sd] * n_draws))
    )
    win, _, _ = engine.outcomes(predictive, lineup(size))
    np.testing.assert_allclose(win, normal_wins(mean, sd), atol=1e-3)


@given(st.integers(0, 2**32 - 1), st.integers(2, 50), st.data())
def test_a_side_must_beat_the_last_of_its_rivals_to_be_placed(seed, size, data):
    top = data.draw(st.integers(1, size - 1))
    performance = np.random.default_rng(seed).normal(size=(2, size, 9))
    rivals = [np.sort(np.delete(performance, side, 1), 1)[:, -top] for side in range(size)]
    np.testing.assert_array_equal(engine._bars(performance, top), np.stack(rivals, 1))


def test_the_tail_of_gumbel_noise_is_precise_far_out():
    t = np.linspace(-8, 300, 2000)
    np.testing.assert_allclose(GumbelLikelihood().exceeds(t), stats.gumbel_r.sf(t), rtol=1e-9)


def test_normal_top_places_match_plain_simulation():
    mean, sd = np.array([1.0, 0.5, 0, 0, -1]), np.array([0.3, 1.5, 0.7, 0.2, 2])
    ranks = (-np.random.default_rng(1).normal(mean, sd, (200_000, 5))).argsort().argsort()
    predictive = predictive_of(mean, NormalLikelihood(pool(sd)))
    win, _, _ = engine.outcomes(predictive, lineup(5))
    in_top = engine.top_chances(predictive, lineup(5), 3, win)
    np.testing.assert_allclose(in_top, (ranks < 3).mean(axis=0), atol=0.012)


def test_draws_follow_davidson_and_the_margin():
    win, draw, rank = engine.outcomes(
        predictive_of(np.log([4, 1]), GumbelLikelihood(np.log([1.5]))), lineup(2)
    )
    np.testing.assert_allclose([*win, *draw], np.array([4, 1, 3, 3]) / 8)
    assert rank[0] == pytest.approx(4 / 8 + 1.5 * 3 / 8 + 2 / 8)
    noise = NormalLikelihood(pool([0.6, 0.8]), np.array([0.3]))
    win, draw, _ = engine.outcomes(predictive_of([0.5, 0], noise), lineup(2))
    np.testing.assert_allclose(win, special.ndtr([0.2, -0.8]))
    np.testing.assert_allclose(draw, 1 - win.sum())


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("family", ["gumbel", "normal"])
def test_a_hopeless_side_keeps_a_chance(family, size):
    noise = GumbelLikelihood() if family == "gumbel" else NormalLikelihood(pool(np.ones(size)))
    win, _, rank = engine.outcomes(predictive_of([0, -5000, -9000][:size], noise), lineup(size))
    assert (win > 0).all()
    assert win.sum() == pytest.approx(1)
    np.testing.assert_allclose(rank, np.arange(1, size + 1))


def test_an_unseen_item_is_integrated_over_the_population():
    z, weight = np.polynomial.hermite_e.hermegauss(40)
    weight /= weight.sum()
    win, _, _ = engine.outcomes(predictive_of([1.0], mean=-0.5, sd=2), lineup(1, 1))
    assert win[1] == pytest.approx(weight @ special.expit(2 * z - 1.5), abs=0.01)
    noise = NormalLikelihood(pool([0.5], mean=0.2, sd=0.6))
    win, _, _ = engine.outcomes(predictive_of([1.0], noise, sd=0), lineup(1, 1))
    exact = weight @ special.ndtr(-1 / np.hypot(0.5, np.exp(0.2 + 0.6 * z)))
    assert win[1] == pytest.approx(exact, abs=0.005)


def test_a_careful_referee_is_of_any_camp_and_sharpness():
    camps = [np.tile([1.5, 0.0], (4000, 1)), np.tile([0.0, 1.0], (4000, 1))]
    nodes, shares = sharpness_levels(), np.tile([0.7, 0.3], (4000, 1))
    predictive = of_careful_referee(
        predictive_of(camps[0]), camps, shares, np.full(4000, 0.5), np.zeros(4000)
    )
    exact = [0.7, 0.3] @ special.expit(np.outer([1.5, -1], np.exp(0.5 * nodes[0]))) @ nodes[1]
    assert engine.outcomes(predictive, lineup(2))[0][0] == pytest.approx(exact, abs=0.002)


def test_the_interval_of_a_panels_share_is_not_that_of_one_referee():
    first = 0.7 + 0.03 * np.random.default_rng(1).normal(size=4000)
    camps = [np.tile([1.5, 0.0], (4000, 1)), np.tile([0.0, 1.0], (4000, 1))]
    shares, zeros = np.column_stack([first, 1 - first]), np.zeros(4000)
    predictive = of_careful_referee(predictive_of(camps[0]), camps, shares, zeros, zeros)
    exact = shares @ special.expit([1.5, -1])
    estimate = np.array([exact.mean(), 1 - exact.mean()])
    ends = win_intervals(predictive, lineup(2), estimate, 0.95)[:, 0]
    np.testing.assert_allclose(ends, np.quantile(exact, [0.025, 0.975]), atol=0.006)


def test_a_large_lineup_is_simulated_accurately_in_bounded_memory():
    strength = np.random.default_rng(1).normal(size=2000)
    predictive = predictive_of(np.broadcast_to(strength, (4000, 2000)))
    engine.outcomes(predictive_of(strength[:60]), lineup(60))  # compilation is not to be measured
    tracemalloc.start()
    win, _, rank = engine.outcomes(predictive, lineup(2000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 2000 * 8
    np.testing.assert_allclose(win, special.softmax(strength))
    exact = 0.5 + special.expit(strength - strength[:, None]).sum(axis=1)
    assert np.abs(rank - exact).max() < 0.012 * 2000


def test_contests_of_mixed_sizes_do_not_affect_each_other():
    rng = np.random.default_rng(1)
    predictive, sizes = predictive_of(rng.normal(size=(1000, 9))), rng.integers(1, 8, 400)
    codes = np.concatenate([rng.permutation(9)[:size] for size in sizes]).astype(np.int32)
    starts = starts_of(sizes)
    items = Coded(one_hot(codes, 9))
    win, _, _ = engine.outcomes(
        predictive, Lineups(starts, np.arange(len(codes)), items, (), np.empty((len(codes), 0)))
    )
    for first, end in itertools.pairwise(starts):
        exact = special.softmax(predictive.strength.draws[:, codes[first:end]], axis=1).mean(axis=0)
        np.testing.assert_allclose(win[first:end], exact)
