import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad
from scipy.special import logsumexp

import bayesrank as br
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from models.mixture.plain import LOG_SHARPNESS
from tests.oracles import central_difference, enumerated_logp

ITEMS = list("abcde")
SHARE = np.array([0.7, 0.2, 0.1, 0, 0])
CAREFUL, SEMI, REVERSED, FORWARD, BACKWARD = np.eye(5)
ONE_TASTE = np.ones(1)


def quantile(z):
    return LOG_SHARPNESS.ppf(stats.norm.cdf(z))


@st.composite
def orderings(draw):
    """Two to five items, with ties anywhere."""
    items = draw(st.permutations(ITEMS))[: draw(st.integers(2, 5))]
    steps = draw(st.lists(st.booleans(), min_size=len(items) - 1, max_size=len(items) - 1))
    place = np.cumsum([0, *steps])
    return [{i for i, p in zip(items, place, strict=True) if p == at} for at in np.unique(place)]


@st.composite
def panels(draw):
    lists = [ITEMS, *draw(st.lists(orderings(), min_size=1, max_size=6))]
    per_list = {"min_size": len(lists), "max_size": len(lists)}
    referees = draw(st.none() | st.lists(st.sampled_from("xyz"), **per_list))
    weights = draw(st.lists(st.integers(1, 3), **per_list))
    return br.Rankings.from_orderings(lists, referees, weights=weights)


def likelihood_of(data, **options):
    model = br.PlackettLuceMixture(**{"personal": False} | options)
    return PanelLikelihood.of(model, data, model.design(data), habit=data.shown is not None)


def point(likelihood, strengths, share=SHARE, taste_share=ONE_TASTE, *scalars):
    scores = likelihood.scores(np.atleast_2d(strengths), [])
    return Parameters(scores, share, taste_share, *scalars)


def evaluate(data, *parameters, **options):
    likelihood = likelihood_of(data, **options)
    at = point(likelihood, *parameters)
    return likelihood.linearised(at).evaluate(at)


def by_enumeration(data, strengths, log_draw):
    """Per referee, the log-probability of their contests."""
    panel, logp = likelihood_of(data).panel, []
    for contest, (first, end) in enumerate(itertools.pairwise(data.starts)):
        scores, place = strengths[data.item[first:end]], data.place[first:end]
        if panel.contests.can_draw[contest]:
            drawn = np.exp(log_draw) / (2 + np.exp(log_draw))
            logp.append(
                np.log1p(-drawn) + scores[0] - logsumexp(scores) if place[1] else np.log(drawn)
            )
        else:
            logp.append(enumerated_logp(scores, place))
    return panel.total(np.array(logp))


@given(panels(), st.integers(0, 99), st.integers(1, 2), st.sampled_from([1, 30]))
def test_it_equals_the_sum_over_classes_tastes_and_orders(data, seed, tastes, scale):
    """On the Gauss-Hermite nodes, which are all that a model without sharpness lays out."""
    rng = np.random.default_rng(seed)
    strengths, taste_share = scale * rng.normal(size=(tastes, 5)), rng.dirichlet(np.ones(tastes))
    by_class = [
        logsumexp(
            [
                np.log(share * camp * weight / np.sqrt(2 * np.pi))
                + by_enumeration(data, own * direction * np.exp(0.3 * quantile(node)), -0.4)
                for own, camp in zip(strengths, taste_share, strict=True)
                for node, weight in zip(*np.polynomial.hermite_e.hermegauss(n), strict=True)
            ],
            axis=0,
        )
        for share, direction, n in zip(SHARE[:3], (1, 0, -1), (4, 1, 3), strict=True)
    ]
    at = evaluate(data, strengths, SHARE, taste_share, 0.3, -0.4, sharpness=False)
    assert at.logp == pytest.approx(logsumexp(by_class, axis=0), abs=1e-6)
    assert at.kinds[:3] == pytest.approx(np.exp(by_class - at.logp), abs=1e-6)
    assert at.tastes.sum(axis=0) == pytest.approx(1 - at.kinds[1], abs=1e-9)


def test_long_rankings_with_large_ties_equal_the_plain_kernel():
    rng = np.random.default_rng(1)
    order = rng.permutation(90).tolist()
    data = br.Rankings.from_orderings([[*order[:40], set(order[40:48]), *order[48:]], order])
    strengths, contests = 3 * rng.normal(size=90), likelihood_of(data).panel.contests
    plain = plackett_luce(strengths, 0.0, *contests.arrays)
    at = evaluate(data, strengths, CAREFUL, sharpness=False)
    assert at.logp == pytest.approx(plain[0])
    assert at.by_score[0] == pytest.approx(plain[1], abs=1e-7)


@given(panels(), st.integers(0, 99), st.booleans())
def test_the_gradient_equals_finite_differences(data, seed, personal):
    rng = np.random.default_rng(seed)
    data = replace(data, shown=data.item)
    likelihood = likelihood_of(data, personal=personal)
    cotangent, n = rng.normal(size=len(likelihood.panel)), likelihood.predictor.n_rows

    def parameters(values):
        scores, share, camps, rest = np.split(values, np.cumsum([2 * n, 5, 2]))
        return Parameters(scores.reshape(2, -1), share, camps, *rest)

    values = np.append(rng.normal(size=2 * n), rng.uniform(0.2, 0.8, 10))
    at = parameters(values)
    likelihood = likelihood.linearised(at)
    gradient = np.hstack(
        [*map(np.ravel, likelihood.gradient(at, likelihood.evaluate(at), cotangent))]
    )
    expected = central_difference(
        lambda moved: cotangent @ likelihood.evaluate(parameters(moved)).logp, values
    )
    assert gradient == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("ordering", "chance"),
    [
        (list("abcde"), 1 / 120),
        (["a", "b", {"c", "d", "e"}], 1 / 20),
        ([{"a", "b"}, "c", {"d", "e"}], 4 / 120),
    ],
)
def test_a_semi_referee_gives_the_outcome_seen_its_uniform_chance(ordering, chance):
    at = evaluate(br.Rankings.from_orderings([ordering]), np.arange(5.0), SEMI)
    assert np.exp(at.logp) == pytest.approx([chance])


def played(rng, strengths, contests, size):
    """Rankings by one referee for each row of strengths."""
    referee = np.arange(len(strengths)).repeat(contests)
    items = rng.random((len(referee), strengths.shape[1])).argsort(axis=1)[:, :size]
    order = (-strengths[referee[:, None], items] - rng.gumbel(size=items.shape)).argsort(axis=1)
    return br.Rankings.from_orderings(np.take_along_axis(items, order, 1).tolist(), referee)


@pytest.mark.parametrize(
    ("contests", "size"), [(1, 5), (3, 2), (1, 26), (30, 2), (300, 2), (3000, 2)]
)
@pytest.mark.parametrize("spread", [0.1, 0.5, 1.0])
def test_sharpness_is_integrated_for_any_number_of_contests(contests, size, spread):
    rng, z = np.random.default_rng(1), np.linspace(-9, 2.5, 500)
    strengths, sharpness = rng.normal(0, 1.5, 26), np.exp(spread * quantile(np.linspace(-2, 2, 9)))
    data = played(rng, np.outer(sharpness, strengths), contests, size)
    strengths, panel = strengths[data.items.to_numpy(int)], likelihood_of(data).panel
    on_grid = [
        panel.total(plackett_luce(f * strengths, 0.0, *panel.contests.arrays)[0])
        for f in np.exp(spread * z)
    ]
    exact = logsumexp(on_grid, axis=0, b=(LOG_SHARPNESS.pdf(z) * (z[1] - z[0]))[:, None])
    ours = evaluate(data, strengths, CAREFUL, ONE_TASTE, spread).logp
    mirrored = evaluate(data, -strengths, REVERSED, ONE_TASTE, spread).logp
    assert ours == pytest.approx(exact, abs=0.15 * spread, rel=1e-3)
    assert mirrored[:7] == pytest.approx(exact[:7], abs=0.4 * spread)  # their top node is lower


@pytest.mark.parametrize(("contests", "size", "sd"), [(13, 4, 1.7), (30, 2, 0.8), (2, 8, 1.0)])
def test_personal_deviations_are_integrated_as_by_monte_carlo(contests, size, sd):
    rng = np.random.default_rng(1)
    strengths = rng.normal(size=8)
    data = played(rng, strengths + rng.normal(0, sd, (30, 8)), contests, size)
    own = strengths + rng.normal(0, sd, (30_000, 8))
    worth, exact = np.exp(own).T.astype(np.float32), []
    for orders in data.item.reshape(30, contests, size):
        picked = worth[orders[:, ::-1]]
        logp = np.log(picked / picked.cumsum(axis=1)).sum(axis=(0, 1))
        exact.append(logsumexp(logp) - np.log(len(logp)))
    ours = evaluate(data, strengths, CAREFUL, ONE_TASTE, 0.0, 0.0, sd, personal=True).logp
    without = evaluate(data, strengths, CAREFUL).logp
    assert np.sqrt(np.mean((ours - exact) ** 2)) < 0.35 * np.sqrt(np.mean((without - exact) ** 2))
    assert abs(np.mean(ours - exact)) < 1


def test_the_filter_gives_a_probability_over_all_of_a_referee_s_outcomes():
    lineups = ["abc", "ab", "bc", "acd"]
    outcomes = list(itertools.product(*map(itertools.permutations, lineups)))
    referees = np.arange(len(outcomes)).repeat(len(lineups))
    data = br.Rankings.from_orderings(
        [list(order) for each in outcomes for order in each], referees
    )
    at = evaluate(
        data, np.array([1.0, 0, -1, 0.5]), CAREFUL, ONE_TASTE, 0.0, 0.0, 1.5, personal=True
    )
    assert np.exp(at.logp).sum() == pytest.approx(1, abs=0.005)


def test_habit_is_a_beta_mixture_of_copying_and_chance():
    frame = pd.DataFrame(
        {"a": "x", "b": ["y", "z"] * 5, "outcome": [1] * 8 + [0] * 2, "referee": 1}
    )
    data = br.Rankings.from_pairs(frame)
    for kind, copied in ((FORWARD, 8), (BACKWARD, 2)):
        exact, _ = quad(
            lambda p, n=copied: 9 * p**8 * ((1 + p) / 2) ** n * ((1 - p) / 2) ** (10 - n), 0, 1
        )
        assert np.exp(evaluate(data, np.arange(3.0), kind).logp) == pytest.approx([exact])


def test_a_weight_counts_referees_unless_referees_are_named():
    lists, strengths = [list("abcde"), list("ecd")], np.arange(5.0)

    def total(lists, referees=None, weights=None):
        data = br.Rankings.from_orderings(lists, referees, weights=weights)
        return likelihood_of(data).panel.count @ evaluate(data, strengths).logp

    copies = [lists[0], *[lists[1]] * 3]
    assert total(lists, weights=[1, 3]) == pytest.approx(total(copies))
    assert total(lists, ["x", "y"], [1, 3]) == pytest.approx(total(copies, list("xyyy")))
    assert abs(total(copies) - total(copies, list("xyyy"))) > 0.01


@given(panels(), st.integers(0, 99))
def test_merging_identical_referees_changes_nothing(data, seed):
    twice = data.subset(np.tile(np.arange(data.n_contests), 2))
    shown = np.random.default_rng(seed).permutation(twice.n_entries).astype(np.int32)
    likelihood = likelihood_of(replace(twice, shown=shown))
    merged, position = likelihood.merged()
    at = point(likelihood, np.arange(5.0), np.full(5, 0.2), ONE_TASTE, 0.2)
    assert merged.evaluate(at).logp[position] == pytest.approx(likelihood.evaluate(at).logp)
    assert merged.panel.count.sum() == likelihood.panel.count.sum()
