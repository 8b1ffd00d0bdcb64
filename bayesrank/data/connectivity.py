"""Which items can be compared with which, in time linear in the entries."""

from typing import TYPE_CHECKING

import numpy as np
import scipy  # loads its sparse graphs on first use, which reading a file does not need

from bayesrank.data.kept import kept_with_data
from bayesrank.data.labels import is_new

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings

_AMPLE_LINKS = 30  # per item: so many nearly always join all that can be joined


def leagues(data: "Rankings") -> np.ndarray:
    """Label each item with its league: the items that some chain of contests links it to.

    Leagues are numbered from 0, largest first. Strengths in different leagues cannot be compared.
    """
    return _leagues(data).copy()


@kept_with_data
def _leagues(data: "Rankings") -> np.ndarray:
    item, size = data.item, data.n_items
    if stride := data.n_contests // (_AMPLE_LINKS * size):
        firsts = data.starts[:-1:stride]
        if not (found := _components(item[firsts], item[firsts + 1], size, size, "weak")).any():
            return found
    together = ~_leads(data)[1:]
    return _components(item[:-1][together], item[1:][together], size, size, "weak")


def strong_components(data: "Rankings") -> np.ndarray:
    """Label each item with its strongly connected component of the graph of who beat whom.

    Components are numbered from 0, largest first. A draw between two sides links both ways; a
    tie inside a larger contest, or among the unranked, links neither way. With more than one
    component, maximum-likelihood strengths are not finite.
    """
    return _strong_components(data).copy()


@kept_with_data
def _strong_components(data: "Rankings") -> np.ndarray:
    item, size = data.item, data.n_items
    if stride := data.n_contests // (_AMPLE_LINKS * size):
        firsts = data.starts[:-1:stride]
        firsts = firsts[data.place[firsts + 1] > 0]
        if not (found := _components(item[firsts], item[firsts + 1], size, size, "strong")).any():
            return found
    leads = _leads(data)
    opens = leads | is_new(data.place)
    if opens.all():
        follows = ~leads[1:]
        return _components(
            item[:-1][follows], item[1:][follows], data.n_items, data.n_items, "strong"
        )
    # A node between each place and the next spares an edge for every pair across two ties.
    # A draw's node leads back into the same place.
    level = np.cumsum(opens, dtype=np.int32) - 1
    node = data.n_items + level
    drawn = np.repeat(draws(data), np.diff(data.starts))
    beaten = data.place > 0
    heads = np.concatenate([item, node[beaten] - 1, node[drawn]])
    tails = np.concatenate([node, item[beaten], item[drawn]])
    return _components(heads, tails, int(node[-1]) + 1, data.n_items, "strong")


def has_entries(data: "Rankings") -> np.ndarray:
    """Per item, whether it is in any contest; a subset of contests keeps all the items."""
    return np.bincount(data.item, minlength=data.n_items) > 0


def sides_per_contest(data: "Rankings") -> np.ndarray:
    """Count each contest's sides; without teams, every entry is a side."""
    if data.side is None:
        return np.diff(data.starts)
    return data.side[data.starts[1:] - 1] - data.side[data.starts[:-1]] + 1


def has_unequal_sides(data: "Rankings") -> bool:
    """Whether some contest sets teams of different sizes against each other.

    Only then does the level of the strengths matter: it is what one more member is worth.
    """
    if data.side is None:
        return False
    members = np.bincount(data.side)[data.side]
    return bool((members != np.repeat(members[data.starts[:-1]], np.diff(data.starts))).any())


def draws(data: "Rankings") -> np.ndarray:
    """Which contests are a draw between two sides."""
    return (sides_per_contest(data) == 2) & (data.place[data.starts[1:] - 1] == 0)


def unbeaten_and_winless(data: "Rankings") -> tuple[np.ndarray, np.ndarray]:
    """Which items were never behind anyone, and which never ahead. A draw counts as both."""
    sizes = np.diff(data.starts)
    drawn = np.repeat(draws(data), sizes)
    last = np.repeat(data.place[data.starts[1:] - 1], sizes)
    entered, lost, won = np.zeros((3, data.n_items), bool)
    entered[data.item] = True
    lost[data.item[drawn | (data.place > 0)]] = True
    won[data.item[drawn | (data.place < last)]] = True
    return entered & ~lost, entered & ~won


def _leads(data: "Rankings") -> np.ndarray:
    leads = np.zeros(data.n_entries, bool)
    leads[data.starts[:-1]] = True
    return leads


def _components(
    heads: np.ndarray, tails: np.ndarray, n_nodes: int, n_items: int, connection: str
) -> np.ndarray:
    labels = _labels(heads, tails, n_nodes, connection)[:n_items]
    if (labels == labels[0]).all():
        return np.zeros(n_items, np.int32)
    _, first, labels, sizes = np.unique(labels, True, True, True)
    return np.argsort(np.lexsort((first, -sizes))).astype(np.int32)[labels]


def _labels(heads: np.ndarray, tails: np.ndarray, n_nodes: int, connection: str) -> np.ndarray:
    """Where edges are many, a sample links most nodes, and only edges between its parts matter."""
    parts = np.arange(n_nodes, dtype=np.int32)
    if (stride := len(heads) // (_AMPLE_LINKS * n_nodes)) > 3:
        parts = _labels(heads[::stride], tails[::stride], n_nodes, connection)
        if not parts.any():
            return parts
        heads, tails = parts[heads], parts[tails]
        between = heads != tails
        heads, tails = heads[between], tails[between]
    graph = scipy.sparse.csr_array((np.ones(len(heads), bool), (heads, tails)), (n_nodes, n_nodes))
    return scipy.sparse.csgraph.connected_components(graph, connection=connection)[1][parts]
