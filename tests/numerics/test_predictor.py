import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.numerics.segments import distinct_segments, sort_segments, starts_of
from bayesrank.terms.design import build_design
from bayesrank.terms.scores import lay_out

segments = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=3), min_size=1, max_size=40)


@given(segments)
def test_distinct_segments_are_those_a_dict_finds(lists):
    firsts, number = distinct_segments(starts_of(np.array([*map(len, lists)])), np.hstack(lists))
    assert list(firsts[number]) == [lists.index(segment) for segment in lists]


@given(segments)
def test_segments_are_sorted_into_dense_places(lists):
    flat = np.hstack(lists).astype(float)
    order, place = sort_segments(flat, starts_of(np.array([*map(len, lists)])))
    assert list(flat[order]) == [value for one in lists for value in sorted(one)]
    assert list(place) == [sorted(set(one)).index(value) for one in lists for value in sorted(one)]


@pytest.mark.parametrize("formula", ["", "x1 + x2", "flag", "C(part) + x1"])
@pytest.mark.parametrize("team_size", [1, 2])
def test_scores_are_the_sums_of_members_and_the_gradient_is_their_transpose(formula, team_size):
    simulated, _ = br.simulate.racing(players=12, games=60, size=3, team_size=team_size, seed=1)
    rng = np.random.default_rng(1)
    frame = simulated.to_frame()
    frame = frame.assign(
        **{c: rng.integers(n, size=len(frame)) for c, n in [("flag", 2), ("part", 40), ("car", 3)]}
    )
    data = br.Rankings.from_long(frame, side="side" if team_size > 1 else None)
    design = br.BradleyTerry(formula, groups=["car"]).design(data)
    contests, predictor = lay_out(data, design)
    values, slope = rng.normal(size=predictor.n_coefficients), rng.normal(size=predictor.n_rows)
    entries = values[data.item] + values[12 + design.groups[0].codes] + design.matrix @ values[15:]
    sides = entries if data.side is None else np.bincount(data.side, entries)
    np.testing.assert_allclose(predictor.scores(values)[contests.row], sides, atol=1e-12)
    np.testing.assert_allclose(predictor.gradient(slope), predictor.matrix().T @ slope, atol=1e-12)


def total(contests, scores):
    return contests.weight @ plackett_luce(scores, 0.4, *contests.arrays)[0]


@pytest.mark.parametrize("likelihood", ["ranking", "pairwise"])
def test_merging_keeps_the_total_likelihood(likelihood):
    options = {"players": 4, "games": 200, "size": (2, 4), "matchmaking": "random", "ties": 0.2}
    data, _ = br.simulate.racing(**options, seed=1)
    contests, predictor = lay_out(data, build_design(data, ""), likelihood)
    scores = predictor.scores(np.array([0.3, -1, 2, 0]))
    assert len(contests.merged()) < len(contests) / 2
    assert total(contests.merged(), scores) == pytest.approx(total(contests, scores))


def test_the_pairwise_likelihood_is_the_product_over_untied_pairs():
    ranks, strength = [1, 2, 2, 3, None], np.array([0.5, -1, 2, 0, 1])
    data = br.Rankings.from_long(pd.DataFrame({"contest": 1, "item": list("abcde"), "rank": ranks}))
    contests, predictor = lay_out(data, build_design(data, ""), "pairwise")
    pairs = [(a, b) for a, b in itertools.combinations(range(5), 2) if ranks[a] != ranks[b]]
    expected = sum(-np.log1p(np.exp(strength[b] - strength[a])) for a, b in pairs)
    assert total(contests, predictor.scores(strength)) == pytest.approx(expected)
