"""Simulated leagues of unlike shapes, each with its formula, for every benchmark to draw on."""

from functools import partial

import numpy as np
import pandas as pd

import bayesrank as br

FORMULA = "x1 + x2 + x3 + x4 + x5"


def racing(players, games=8, **settings):
    settings = {"matchmaking": "random", "strength_sd": 1.0, "seed": 23} | settings
    return br.simulate.racing(players=players, games=games, **settings)[0]


def equal_sizes(players):
    return racing(players), FORMULA


def unequal_sizes(players, games=8):
    return racing(players, games, size=(2, 12), top=8), FORMULA


def pairs(players, games=20):
    return racing(players, games, size=2), FORMULA


def draws(players):
    return racing(players, 20, size=2, ties=0.25), FORMULA


def ties(players, games=8):
    """One neighbour in seven is tied with the next."""
    return racing(players, games, ties=1 / 7), FORMULA


def many_levels(players, games=8):
    """A categorical term of 100 levels, none of which has an effect."""
    frame = racing(players, games).to_frame()
    kit = np.random.default_rng(23).integers(100, size=len(frame))
    return br.Rankings.from_long(frame.assign(kit=kit)), "x1 + C(kit)"


def few_games(players):
    """The thesis's design: fixed groups of six play three times."""
    return racing(players, 3, matchmaking="fixed", strength_sd=2.0), FORMULA


def many_games(players):
    """A twentieth of the players, with twenty times the games."""
    return racing(players // 20, 160), FORMULA


def attributes(players):
    """Many games, with a term that is fixed for a player and one that nearly is."""
    data, rng = many_games(players)[0], np.random.default_rng(24)  # 23 would repeat the strengths
    height, born = rng.normal(180, 8, data.n_items), rng.uniform(18, 35, data.n_items)
    age = born[data.item] + rng.uniform(0, 1, data.n_entries)
    frame = data.to_frame().assign(height=height[data.item], age=age)
    return br.Rankings.from_long(frame), "x1 + height + age"


def ladder(players):
    """Pairs, in which each player meets only the next three."""
    rng = np.random.default_rng(23)
    a = np.repeat(np.arange(players - 3), 24)
    b, x = a + rng.integers(1, 4, len(a)), rng.normal(size=len(a))
    strength = rng.normal(0, 0.5, players)
    won = strength[a] - strength[b] + x > rng.logistic(size=len(a))
    frame = pd.DataFrame({"a": a, "b": b, "a_x1": x, "outcome": np.where(won, "a", "b")})
    return br.Rankings.from_pairs(frame), "x1"


def long_contest(entries):
    """A frame: one race of all the players, and a tenth as many rematches of two of them."""
    rng = np.random.default_rng(23)
    rivals = rng.choice(entries, (entries // 20, 2), replace=False)
    item = np.append(np.arange(entries), np.tile(rivals.ravel(), 2))
    contest = np.append(np.zeros(entries, int), 1 + np.arange(len(item) - entries) // 2)
    return _played(rng, contest, item).assign(referee=contest % 2)


def busy_referee(n_pairs):
    """A frame: one referee compares so many pairs of 100 items, and 30 others 20 each."""
    rng = np.random.default_rng(23)
    referee = np.append(np.zeros(n_pairs, int), 1 + np.arange(600) // 20)
    a = rng.integers(100, size=len(referee))
    item = np.column_stack([a, (a + rng.integers(1, 100, len(a))) % 100]).ravel()
    return _played(rng, np.arange(len(a)).repeat(2), item).assign(referee=referee.repeat(2))


def _played(rng, contest, item):
    x1 = rng.normal(size=len(item))
    score = rng.normal(size=item.max() + 1)[item] + x1 + rng.gumbel(size=len(item))
    frame = pd.DataFrame({"contest": contest, "item": np.char.add("p", item.astype(str)), "x1": x1})
    return frame.assign(rank=pd.Series(-score).groupby(contest).rank().astype(int))


def million_votes(n_items, draws=0.0):
    """A frame of pairs. `draws` is Davidson's weight."""
    rng = np.random.default_rng(n_items)
    strength, names = rng.normal(size=n_items), np.array([f"p{n}" for n in range(n_items)])
    a = rng.integers(n_items, size=10**6)
    b = (a + rng.integers(1, n_items, size=len(a))) % n_items
    odds = np.exp((strength[a] - strength[b]) / 2)
    chance = rng.uniform(0, odds + 1 / odds + draws)
    outcome = np.select([chance < odds, chance < odds + 1 / odds], ["a", "b"], "draw")
    return pd.DataFrame({"a": names[a], "b": names[b], "outcome": outcome})


def each(run, *shapes):
    """A case for each shape, named after it."""
    cases = [partial(run, shape) for shape in shapes]
    for case, shape in zip(cases, shapes, strict=True):
        case.__name__ = shape.__name__
    return cases
