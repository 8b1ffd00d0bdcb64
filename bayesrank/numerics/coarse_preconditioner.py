"""A preconditioner for long thin leagues, such as ladders in which only neighbours meet.

There, conjugate gradients need as many steps as the league is long. This is a coarse-grid
correction: items are aggregated into layers by their graph distance from one end, and the system
for the layers, which is tridiagonal, is solved directly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.sparse import block_array, csgraph, csr_array

from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor

type Product = Callable[[np.ndarray], np.ndarray]

_LEAST_LENGTH = 15
_DAMPING = 1e-8  # of a layer's diagonal: a league's level is free, and rounding must not move it


@dataclass(eq=False)
class CoarseGrid:
    """The layers of one likelihood's items, found when a solve first turns out slow."""

    contests: Contests
    predictor: Predictor
    n_items: int
    is_enabled: bool = False

    def enable_if_long(self) -> None:
        """Use the layers from now on, if some league is long enough for them to help."""
        self.is_enabled = self._numbering[1] >= _LEAST_LENGTH

    @property
    def of_items(self) -> np.ndarray:
        """Numbers such that two items who meet differ by at most one."""
        return self._numbering[0]

    @cached_property
    def _numbering(self) -> tuple[np.ndarray, int]:
        return _numbered(self.contests, self.predictor, self.n_items)


def _numbered(contests: Contests, predictor: Predictor, n_items: int) -> tuple[np.ndarray, int]:
    """Each item's layer, and the number of layers in the longest league."""
    shape = len(contests), predictor.n_rows
    sides = csr_array((np.ones(len(contests.row)), contests.row, contests.starts), shape)
    entered = sides @ predictor.sparse[:, :n_items]
    graph = block_array([[None, entered.T], [entered, None]], format="csr")
    league = csgraph.connected_components(graph, directed=False)[1][:n_items]
    depth = np.zeros(n_items)
    for _ in range(2):  # the item furthest from any other is at an end
        ends = _deepest(league, depth)
        depth = csgraph.dijkstra(graph, indices=ends, unweighted=True, min_only=True)[:n_items] // 2
    lengths = depth[_deepest(league, depth)] + 1
    firsts = (np.cumsum(lengths) - lengths)[np.unique(league, return_inverse=True)[1]]
    return (firsts + depth).astype(int), int(lengths.max())


def coarse_solver(times: Product, diagonal: np.ndarray, layer: np.ndarray) -> Product:
    """Z (Z'AZ)⁻¹ Z', for the matrix A of `times` and the layers' indicators Z.

    Z'AZ is tridiagonal, so three products reveal it.
    """
    number, own = np.arange(layer.max() + 1), np.bincount(layer, diagonal[: len(layer)])

    def spread(levels: np.ndarray) -> np.ndarray:
        return np.append(levels[layer], np.zeros(len(diagonal) - len(layer)))

    def gather(values: np.ndarray) -> np.ndarray:
        return np.bincount(layer, values[: len(layer)])

    probes = np.array([gather(times(spread(number % 3 == turn))) for turn in range(3)])
    within = probes[number % 3, number] + np.where(own > 0, _DAMPING * own, 1.0)
    *factor, _ = dpttrf(within, probes[number[:-1] % 3, number[1:]])
    return lambda right: spread(dpttrs(*factor, gather(right))[0])


def _deepest(league: np.ndarray, depth: np.ndarray) -> np.ndarray:
    order = np.lexsort((-depth, league))
    return order[np.unique(league[order], return_index=True)[1]]
