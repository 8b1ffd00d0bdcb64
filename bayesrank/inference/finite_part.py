"""What is left to fit once strengths that have no finite estimate have gone to infinity.

In that limit, a result between items of different strongly connected components is certain.
Each contest falls apart into one contest per component, whatever the likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array

from bayesrank.data import connectivity
from bayesrank.data.labels import is_new
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import starts_of


@dataclass(frozen=True, eq=False)
class FinitePart:
    """The contests that still depend on the parameters, and what becomes of each item."""

    contests: Contests
    limit: np.ndarray
    """Per item: 0 if its strength is finite beside the main body of its league, else plus or
    minus infinity, or NaN if the results leave it open."""
    league: np.ndarray


def finite_part(data: Rankings, contests: Contests) -> FinitePart:
    """Cut the data's contests, as `lay_out` gives them for the ranking likelihood.

    With teams, only unbeaten and winless items are found here; see `main_bodies` for the rest.
    """
    if data.side is not None:
        return _without_extreme_members(data, contests)
    component = connectivity.strong_components(data)
    if not component.any():
        return FinitePart(contests, np.zeros(data.n_items), component)
    league = connectivity.leagues(data)
    is_main = main_bodies(component, league)
    return FinitePart(_split(contests, component[data.item]), _limits(data, is_main), league)


def main_bodies(component: np.ndarray, league: np.ndarray) -> np.ndarray:
    """Which items are in their league's largest component, if that has two or more."""
    size = np.bincount(component)[component]
    order = np.lexsort((component, -size, league))
    largest = component[order[is_new(league[order])]]
    return np.isin(component, largest) & (size > 1)


def _limits(data: Rankings, is_main: np.ndarray) -> np.ndarray:
    """Infinite for items that a chain of wins puts above or below a main body."""
    opens = is_new(np.repeat(np.arange(data.n_contests), np.diff(data.starts))) | is_new(data.place)
    level = data.n_items + np.cumsum(opens)  # a node after each place; node n_items is the start
    drawn = np.repeat(connectivity.draws(data), np.diff(data.starts))
    beaten, n_nodes = data.place > 0, level[-1] + 1
    node = np.where(is_main, data.n_items, np.arange(data.n_items))
    entered = node[data.item]
    heads = np.concatenate([entered, level[beaten] - 1, level[drawn]])
    tails = np.concatenate([level, entered[beaten], entered[drawn]])
    wins = csr_array((np.ones(len(heads), bool), (heads, tails)), (n_nodes, n_nodes))
    limit = np.full(n_nodes, np.nan)
    for graph, value in ((wins, -np.inf), (wins.T, np.inf)):
        limit[csgraph.breadth_first_order(graph, data.n_items, return_predecessors=False)] = value
    limit[data.n_items] = 0.0
    return limit[node]


def _without_extreme_members(data: Rankings, contests: Contests) -> FinitePart:
    """Take out each side with an unbeaten or a winless member, until there is none."""
    assert data.side is not None
    firsts, limit = contests.starts[:-1], np.zeros(data.n_items)
    place, sizes = contests.place, contests.sizes
    drawn = np.repeat(connectivity.draws(data), sizes)
    kept = np.ones(len(place), bool)
    while True:
        best = np.repeat(np.minimum.reduceat(np.where(kept, place, len(place)), firsts), sizes)
        worst = np.repeat(np.maximum.reduceat(np.where(kept, place, -1), firsts), sizes)
        lost, won = (
            np.bincount(data.item, (kept & (drawn | happened))[data.side], data.n_items) > 0
            for happened in (place > best, place < worst)
        )
        extreme = lost != won
        if not extreme.any():
            break
        # An item that is extreme only once others have gone may owe that to its team-mates.
        limit[extreme] = np.where(won[extreme], np.inf, -np.inf) if kept.all() else np.nan
        kept[data.side[extreme[data.item]]] = False
    limit[(limit == 0) & ~won] = np.nan
    label = np.where(kept, 0, place + 1)
    return FinitePart(_split(contests, label), limit, connectivity.leagues(data))


def _split(contests: Contests, label: np.ndarray) -> Contests:
    """A contest for each label within a contest, if its sides hold an order or a draw."""
    within = np.repeat(np.arange(len(contests)), contests.sizes)
    order = np.argsort(within << 32 | label, kind="stable")
    opens = is_new(within) | is_new(label[order])
    firsts = np.flatnonzero(opens)
    sizes, origin = np.diff(firsts, append=len(order)), within[firsts]
    level = np.cumsum(opens | is_new(contests.place[order]), dtype=np.int32)
    place = level - np.repeat(level[firsts], sizes)
    can_draw = contests.can_draw[origin] & (sizes == 2)
    telling = can_draw | (place[firsts + sizes - 1] > 0)
    sides, origin = np.repeat(telling, sizes), origin[telling]
    return Contests(
        starts_of(sizes[telling]),
        contests.row[order[sides]],
        place[sides],
        contests.weight[origin],
        can_draw[telling],
        contests.source[origin],
    )
