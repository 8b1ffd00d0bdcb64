import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nchypergeom_fisher

import bayesrank as br
from bayesrank.data.limits import count_pairs
from bayesrank.models.conditional.kernels.conditional import log_likelihood
from bayesrank.models.conditional.problem import pair_strata
from tests.conditional_oracle import enumerated, meetings_by_pair, small_leagues


def duel(won, weight=1):
    frame = pd.DataFrame({"a": "A", "b": "B", "outcome": np.where(won, "a", "b"), "n": weight})
    return br.Rankings.from_pairs(frame, weight="n")


def duel_likelihood(won, differences, weight=1):
    data = duel(won, weight)
    scores = np.zeros(data.n_entries)
    scores[data.item == 0] = differences
    value, slope = log_likelihood(scores, *pair_strata(data)[0])
    return value, slope[data.item == 0]


def log_recursion(differences, wins):
    totals = np.r_[0.0, np.full(wins, -np.inf)]
    for difference in differences:
        totals[1:] = np.logaddexp(totals[1:], totals[:-1] + difference)
    return totals[-1]


@st.composite
def with_a_vast_contest(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    contests = [rng.permutation(np.arange(1, 25)), *(rng.permutation(5)[:3] for _ in range(6))]
    contests = [contests[at] for at in rng.permutation(7)]
    entries = [(n, item, rng.integers(6)) for n, items in enumerate(contests) for item in items]
    return br.Rankings.from_long(pd.DataFrame(entries, columns=["contest", "item", "rank"])), rng


@given(small_leagues(weights=False) | with_a_vast_contest())
def test_strata_hold_the_meetings_of_each_mixed_pair(league):
    data, _ = league
    strata, counts = pair_strata(data)
    pairs = meetings_by_pair(data).values()
    mixed = [meetings for meetings in pairs if len({won for _, _, won, _ in meetings}) == 2]
    expected = {frozenset(frozenset(meeting[:2]) for meeting in meetings) for meetings in mixed}
    found = set()
    for start, end, wins in zip(strata.starts, strata.starts[1:], strata.wins, strict=False):
        first, second = strata.first[start:end], strata.second[start:end]
        assert len(set(data.item[first])) == 1
        assert list(data.place[first] < data.place[second]) == list(np.arange(end - start) < wins)
        found.add(frozenset(map(frozenset, zip(first, second, strict=True))))
    assert found == expected
    assert counts.informative == len(mixed)
    assert counts.met_once == sum(len(meetings) == 1 for meetings in pairs)
    assert counts.met_once + counts.one_sided + counts.informative == len(pairs)
    assert counts.tied_meetings == count_pairs(data.starts) - sum(map(len, pairs))


@given(small_leagues(), st.sampled_from([0.0, 1.0, 30.0, 500.0, 1e5]))
def test_equals_enumeration(league, spread):
    data, rng = league
    scores = spread * rng.normal(size=data.n_entries)
    value, slope = log_likelihood(scores, *pair_strata(data)[0])
    expected, gradient, *_ = enumerated(data, np.eye(data.n_entries), scores)
    assert value == pytest.approx(expected, rel=1e-11, abs=1e-9)
    np.testing.assert_allclose(slope, gradient, atol=1e-9)


@pytest.mark.parametrize(
    ("length", "share", "spread"),
    [
        (40, 0.5, 0),
        (75, 0.5, 0.1),
        (230, 0.1, 2),
        (5000, 0.5, 1),
        (5000, 0.002, 4),
        (5000, 0.7, 3000),
    ],
)
def test_a_long_stratum_equals_the_recursion_in_logs(length, share, spread):
    rng = np.random.default_rng(length)
    won, differences = rng.random(length) < share, spread * rng.normal(size=length) + 4000
    value, slope = duel_likelihood(won, differences)
    differences -= 4000
    total = log_recursion(differences, won.sum())
    assert value == pytest.approx(differences[won].sum() - total, rel=1e-11)
    for meeting in (0, 1, np.abs(slope).argmin()):
        without = log_recursion(np.delete(differences, meeting), won.sum() - 1)
        probability = np.exp(differences[meeting] + without - total)
        assert slope[meeting] == pytest.approx(won[meeting] - probability, abs=1e-7)


def test_large_weights_give_fishers_noncentral_hypergeometric_mean():
    counts = [60_000, 40_000, 45_000, 55_000]
    _, slope = duel_likelihood([True, False, True, False], [0.3, 0.3, 0, 0], counts)
    mean = nchypergeom_fisher(200_000, 100_000, 105_000, np.exp(0.3)).mean()
    assert slope[:2].sum() == pytest.approx(60_000 - mean, rel=1e-6)


@pytest.mark.parametrize("length", [3, 50])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_score_that_is_not_finite_gives_no_finite_value(length, bad):
    differences = np.r_[0.0, bad, np.ones(length - 2)]
    value, _ = duel_likelihood(np.arange(length) % 2 == 0, differences)
    assert not np.isfinite(value)
