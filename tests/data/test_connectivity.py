"""Components, against the transitive closure of every pair."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesrank import Rankings
from bayesrank.data import connectivity

side_ranks = st.lists(st.none() | st.integers(1, 3), min_size=3, max_size=3)
line_ups = st.dictionaries(st.integers(0, 7), st.integers(0, 3), min_size=2, max_size=4)


def closure(links):
    reach = links | np.eye(len(links), dtype=bool)
    for k in range(len(reach)):
        reach |= reach[:, [k]] & reach[[k]]
    return reach


@settings(max_examples=120)
@given(st.lists(st.tuples(line_ups, side_ranks), max_size=6), st.booleans())
def test_components_equal_brute_force(contests, teams):
    rows = [(-1, 0, 0, 1), (-1, 1, 1, 2)]
    for k, (line_up, ranks) in enumerate(contests):
        rows += [(k, item, side, [1, *ranks][side]) for item, side in line_up.items()]
    frame = pd.DataFrame(rows, columns=["contest", "item", "team", "rank"])
    data = Rankings.from_long(frame, side="team" if teams else None)
    side = data.side if teams else np.arange(data.n_entries)
    met, beat = np.zeros((2, data.n_items, data.n_items), bool)
    for start, end in itertools.pairwise(data.starts):
        drawn = len(set(side[start:end])) == 2 and not data.place[start:end].any()
        for i, j in itertools.permutations(range(start, end), 2):
            met[data.item[i], data.item[j]] = True
            beat[data.item[i], data.item[j]] |= drawn or data.place[i] < data.place[j]
    league, strong = connectivity.leagues(data), connectivity.strong_components(data)
    assert ((league[:, None] == league) == closure(met)).all()
    assert ((strong[:, None] == strong) == (closure(beat) & closure(beat).T)).all()
    assert (np.diff(np.bincount(strong)) <= 0).all()
    unbeaten, winless = connectivity.unbeaten_and_winless(data)
    assert (unbeaten == ~beat.any(axis=0)).all()
    assert (winless == ~beat.any(axis=1)).all()


def test_large_ties_need_no_edge_per_pair():
    n = 50_000
    ranks = np.arange(2 * n) // n
    frame = pd.DataFrame({"contest": 1, "item": np.arange(2 * n), "rank": ranks})
    both_ways = pd.concat([frame, frame.assign(contest=2, rank=1 - ranks)])
    assert not connectivity.strong_components(Rankings.from_long(both_ways)).any()


@pytest.mark.parametrize("seed", range(5))
def test_a_long_log_with_rare_items_has_the_components_of_its_table_of_wins(seed):
    rng = np.random.default_rng(seed)
    often = 0.7 ** np.arange(30)
    a, b = rng.choice(30, (2, 20_000), p=often / often.sum())
    frame = pd.DataFrame({"winner": a, "loser": b})[a != b]
    data = Rankings.from_pairs(frame, winner="winner", loser="loser")
    wins = np.eye(data.n_items)
    wins[data.item[::2], data.item[1::2]] = 1
    reaches = np.linalg.matrix_power(wins, data.n_items) > 0
    labels = connectivity.strong_components(data)
    assert ((labels[:, None] == labels) == (reaches & reaches.T)).all()
