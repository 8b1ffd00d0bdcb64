import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import logsumexp
from scipy.stats import norm

import bayesrank as br
from bayesrank.models.mixture.kernels.mixture import mixture, mixture_gradient
from bayesrank.models.mixture.kernels.panel import Panel, sharpness_nodes
from bayesrank.terms.scores import lay_out
from tests.oracles import central_difference, enumerated_logp

ITEMS = list("abcde")
SHARE = np.array([0.7, 0.2, 0.1])
ONE_TASTE = np.ones(1)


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


def laid_out(data):
    contests, predictor = lay_out(data, br.PlackettLuceMixture().design(data))
    return Panel.of(data, contests), predictor


def evaluate(data, strengths, share=SHARE, taste_share=ONE_TASTE, spread=0.0, log_draw=0.0):
    panel, predictor = laid_out(data)
    scores = np.array([predictor.scores(own) for own in np.atleast_2d(strengths)])
    nodes = sharpness_nodes(True)
    return mixture(scores, share, taste_share, spread, log_draw, nodes, *panel.arrays)


def by_enumeration(data, strengths, factor, log_draw):
    """Per referee, the log-probability of their contests with the strengths times a factor."""
    panel, logp = laid_out(data)[0], []
    for contest, (first, end) in enumerate(itertools.pairwise(data.starts)):
        scores, place = factor * strengths[data.item[first:end]], data.place[first:end]
        if panel.contests.can_draw[contest]:
            outcomes = [*scores, log_draw + scores.mean()]
            logp.append(outcomes[0 if place[1] else 2] - logsumexp(outcomes))
        else:
            logp.append(enumerated_logp(scores, place))
    repeats = data.weight if data.has_referees else 1
    return np.bincount(data.referee, repeats * np.array(logp))


@given(panels(), st.integers(0, 99), st.integers(1, 2), st.sampled_from([1, 30]))
def test_it_equals_the_sum_over_classes_tastes_and_orders(data, seed, tastes, scale):
    rng = np.random.default_rng(seed)
    strengths, taste_share = scale * rng.normal(size=(tastes, 5)), rng.dirichlet(np.ones(tastes))
    by_class = [
        logsumexp(
            [
                np.log(share * camp * weight)
                + by_enumeration(data, own, direction * np.exp(0.3 * node), -0.4)
                for own, camp in zip(strengths, taste_share, strict=True)
                for node, weight in sharpness_nodes(True).T
            ],
            axis=0,
        )
        for share, direction in zip(SHARE, (1, 0, -1), strict=True)
    ]
    logp, classes, camps, *_ = evaluate(data, strengths, SHARE, taste_share, 0.3, -0.4)
    assert logp == pytest.approx(logsumexp(by_class, axis=0), abs=1e-7)
    assert classes == pytest.approx(np.exp(by_class - logp), abs=1e-7)
    assert camps.sum(axis=0) == pytest.approx(1 - classes[1])


@given(panels(), st.integers(0, 99), st.integers(2, 3))
def test_the_gradient_equals_finite_differences(data, seed, classes):
    rng, (panel, predictor) = np.random.default_rng(seed), laid_out(data)
    cotangent, contests = rng.normal(size=len(panel)), panel.contests

    def outputs(point):
        scores, share, camps, rest = np.split(point, np.cumsum([2 * predictor.n_rows, classes, 2]))
        leading = scores.reshape(2, -1), share, camps
        return leading, mixture(*leading, *rest, sharpness_nodes(True), *panel.arrays)

    point = np.append(rng.normal(size=2 * predictor.n_rows), rng.uniform(0.2, 0.8, classes + 4))
    leading, (_, *parts) = outputs(point)
    layout = panel.referee, contests.row, contests.starts, contests.weight
    gradient = np.hstack(
        list(map(np.ravel, mixture_gradient(cotangent, *parts, *leading, *layout)))
    )
    expected = central_difference(lambda at: cotangent @ outputs(at)[1][0], point)
    assert gradient == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("ordering", "chance"),
    [
        (list("abcde"), 1 / 120),
        (["a", "b", {"c", "d", "e"}], 1 / 20),
        ([{"a", "b"}, "c", {"d", "e"}], 4 / 120),
    ],
)
def test_a_semi_referee_gives_the_outcome_seen_its_uniform_chance(ordering, chance):
    logp, classes, *_ = evaluate(br.Rankings.from_orderings([ordering]), np.arange(5.0))
    assert np.exp(logp) * classes[1] / SHARE[1] == pytest.approx([chance])


def test_five_nodes_integrate_the_sharpness_of_a_short_ranking():
    data, strengths = br.Rankings.from_orderings([list("edcab")]), math.log(2) * np.arange(5)
    exact, _ = quad(
        lambda z: norm.pdf(z) * np.exp(by_enumeration(data, strengths, np.exp(0.25 * z), 0)[0]),
        -8,
        8,
    )
    logp, classes, *_ = evaluate(data, strengths, spread=0.25)
    assert np.exp(logp) * classes[0] / SHARE[0] == pytest.approx([exact], rel=1e-3)


def test_a_weight_counts_referees_unless_referees_are_named():
    lists, strengths = [list("abcde"), list("ecd")], np.arange(5.0)

    def total(lists, referees=None, weights=None):
        data = br.Rankings.from_orderings(lists, referees, weights=weights)
        return laid_out(data)[0].count @ evaluate(data, strengths)[0]

    copies = [lists[0], *[lists[1]] * 3]
    assert total(lists, weights=[1, 3]) == pytest.approx(total(copies))
    assert total(lists, ["x", "y"], [1, 3]) == pytest.approx(total(copies, list("xyyy")))
    assert abs(total(copies) - total(copies, list("xyyy"))) > 0.01


@given(panels())
def test_merging_identical_referees_changes_nothing(data):
    twice = data.subset(np.tile(np.arange(data.n_contests), 2))
    panel, predictor = laid_out(twice)
    merged, position = panel.merged()
    fixed = (
        predictor.scores(np.arange(5.0))[None],
        SHARE,
        ONE_TASTE,
        0.2,
        0.0,
        sharpness_nodes(True),
    )
    assert mixture(*fixed, *merged.arrays)[0][position] == pytest.approx(
        mixture(*fixed, *panel.arrays)[0]
    )
    assert merged.count.sum() == panel.count.sum()
    assert len(merged) <= data.n_contests
