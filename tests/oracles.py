"""Slow, plain answers that the fast paths are held to."""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy.special import logsumexp


def enumerated_logp(scores, place):
    """Plackett-Luce, summed over every order that the places allow."""
    scores, place = np.asarray(scores), np.asarray(place)
    blocks = [itertools.permutations(np.flatnonzero(place == p)) for p in np.unique(place)]
    orders = np.array([np.concatenate(order) for order in itertools.product(*blocks)])
    ordered = scores[orders]
    remaining = np.logaddexp.accumulate(ordered[:, ::-1], axis=1)[:, ::-1]
    return logsumexp((ordered - remaining).sum(axis=1))


def central_difference(function, point, step=1e-5):
    steps = step * np.eye(len(point))
    return np.array([function(point + h) - function(point - h) for h in steps]) / (2 * step)


@st.composite
def contests(draw, most=6, spreads=(1, 5, 40, 2000)):
    """Scores and sorted places, with ties anywhere and scores up to the absurd."""
    size = draw(st.integers(2, most))
    units = draw(st.lists(st.floats(-1, 1), min_size=size, max_size=size))
    steps = draw(st.lists(st.booleans(), min_size=size - 1, max_size=size - 1))
    return np.array(units) * draw(st.sampled_from(spreads)), np.cumsum([0, *steps])
