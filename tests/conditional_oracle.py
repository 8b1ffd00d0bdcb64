"""The conditional likelihood and its sandwiches, by enumeration, and inputs to try them on."""

import itertools
from collections import defaultdict

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy.special import logsumexp

import bayesrank as br


def meetings_by_pair(data):
    """Per pair: (entry, entry, first won, contest), with each copy of a contest on its own."""
    pairs = defaultdict(list)
    for contest in range(data.n_contests):
        entries = sorted(range(*data.starts[contest : contest + 2]), key=data.item.__getitem__)
        for copy in range(int(data.weight[contest])):
            for a, b in itertools.combinations(entries, 2):
                if data.place[a] != data.place[b]:
                    won = data.place[a] < data.place[b]
                    pairs[data.item[a], data.item[b]].append((a, b, won, (contest, copy)))
    return pairs


def enumerated(data, matrix, effects):
    """Value, gradient, information, and the middles by item and by contest."""
    n_terms = len(effects)
    value, gradient, (information, pair_squares, squares) = 0.0, 0, np.zeros((3, n_terms, n_terms))
    by_item, by_contest = defaultdict(float), defaultdict(float)
    for pair, meetings in meetings_by_pair(data).items():
        a, b, won, contests = zip(*meetings, strict=True)
        d, won = matrix[list(a)] - matrix[list(b)], np.array(won, float)
        chosen = itertools.combinations(range(len(d)), int(won.sum()))
        outcomes = np.array([np.isin(range(len(d)), wins) for wins in chosen], float)
        log_weights = outcomes @ d @ effects
        chance = np.exp(log_weights - logsumexp(log_weights))
        probability = chance @ outcomes
        score, centred = (won - probability) @ d, (outcomes - probability) @ d
        value += won @ d @ effects - logsumexp(log_weights)
        gradient = gradient + score
        information += centred.T @ (chance[:, None] * centred)
        pair_squares += np.outer(score, score)
        for item in pair:
            by_item[item] += score
        spread = np.maximum(probability * (1 - probability), 1e-300)
        rows = (won - probability)[:, None] * (d - spread @ d / spread.sum())
        squares += rows.T @ rows
        for contest, row in zip(contests, rows, strict=True):
            by_contest[contest] += row
    items, contests = (sum(np.outer(u, u) for u in by.values()) for by in (by_item, by_contest))
    return value, gradient, information, items - pair_squares, contests - squares + information


@st.composite
def small_leagues(draw, weights=True):
    """Rankings with ties and unranked entries, whose strata are short, long and weighted."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_items, n_contests = draw(st.integers(2, 5)), draw(st.sampled_from([2, 3, 5, 9, 12, 14]))
    heavy = weights and n_contests < 9 and draw(st.booleans())
    rows = []
    for contest in range(n_contests):
        size, weight = rng.integers(2, n_items + 1), rng.integers(1, 4) if heavy else 1
        ranks = rng.integers(1, 3 * size, size).astype(float)
        ranks[1:][rng.random(size - 1) < 0.15] = np.nan
        items = rng.choice(n_items, size, replace=False)
        rows += [(contest, item, rank, weight) for item, rank in zip(items, ranks, strict=True)]
    frame = pd.DataFrame(rows, columns=["contest", "item", "rank", "weight"])
    return br.Rankings.from_long(frame, weight="weight"), rng
