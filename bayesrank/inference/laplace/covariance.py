"""The covariance A⁻¹ of the parameters given the SDs, in a form that is linear in their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.backend.simd import WIDTH
from bayesrank.inference.laplace.long_walks import WalkPrecision
from bayesrank.inference.laplace.precision import DensePrecision, Precision

_WANTED_ERROR = 0.025  # of a typical SD, relative
_LONG, _LONG_TOLERANCE = 400_000, 0.005  # the costlier a walk's solves, the looser they are
_MOST_DENSE = 1100  # parameters
_MOST_DENSE_WORK = 1e8  # numbers read, times columns
_MOST_SOLVED = 400  # effects and the like, whose variances take a solve each
_MOST_VALUES = 13_000_000
_MOST_WORK = 20_000_000  # numbers read, times columns
_LEAST_COLUMNS, _FAIR_COLUMNS, _MOST_COLUMNS = 32, 104, 200


@dataclass(frozen=True, eq=False)
class Covariance:
    """About `root @ root.T`."""

    root: np.ndarray
    """Parameters by columns: square and exact, or float32 random columns over √columns."""
    own: np.ndarray
    """For a random root, nodes by its first columns: the part that each item's own right side
    explains. An item has one node, unless its strength drifts."""
    own_variance: np.ndarray
    """Per node, the known variance of that part."""
    solved: np.ndarray
    """For a random root, the exact variances of the last parameters."""
    starts: np.ndarray | None = None
    """Where strengths drift, each item's first node, and then the number of nodes."""
    own_covariance: np.ndarray | None = None
    """Likewise, per node, the covariance of its own part with the next node's."""

    @classmethod
    def of(
        cls,
        precision: Precision,
        rng: np.random.Generator,
        columns: int | None,
        remainders: np.ndarray | None = None,
    ) -> Self:
        """`columns` is for a random root; by default, as many as memory allows.

        An earlier fit's `remainders` spare a long walk its solves.
        """
        size, information, prior = len(precision), precision.information, precision.prior
        work = 0 if information.matrix else size * information.cost
        if size <= _MOST_COLUMNS or (size <= _MOST_DENSE and work <= _MOST_DENSE_WORK):
            root = DensePrecision(information, prior, precision.sds).covariance_root
            return cls(root, np.empty((0, size), np.float32), np.empty(0), np.empty(0))
        affordable = min(_MOST_VALUES // size, max(_MOST_WORK // information.cost, _FAIR_COLUMNS))
        columns = columns or int(np.clip(affordable, _LEAST_COLUMNS, _MOST_COLUMNS))
        columns = -(-columns // WIDTH) * WIDTH
        if remainders is not None and isinstance(precision, WalkPrecision):
            root, own = _around(remainders[:, :columns], precision, rng, columns)
        else:
            root, own = _random_root(precision, rng, columns)
        fixed = np.arange(prior.n_random, size)
        solved = _variances(precision, fixed if len(fixed) <= _MOST_SOLVED else fixed[:0])
        chains = precision.chains
        of_walk = () if prior.layout.walk is None else (chains.starts, chains.covariances)
        return cls(root, own, chains.variances, solved, *of_walk)

    @property
    def is_exact(self) -> bool:
        return len(self.own) == 0

    def on_nodes(self, strength: csr_array, drift: csr_array | None) -> csr_array:
        """Weights on the strengths and on the walk's levels, as weights on the nodes."""
        if self.starts is None:
            return strength
        firsts, shape = self.starts[:-1], (strength.shape[0], len(self.own))
        weights = csr_array((strength.data, firsts[strength.indices], strength.indptr), shape)
        if drift is None:
            return weights
        item = np.searchsorted(firsts - np.arange(len(firsts)), drift.indices, "right") - 1
        later = csr_array((drift.data, drift.indices + item + 1, drift.indptr), shape)
        return weights + later - csr_array((drift.data, firsts[item], drift.indptr), shape)

    def of_own_parts(self, weights: csr_array) -> np.ndarray:
        """The variances of rows that each weigh one node, or two neighbours."""
        variances = weights.power(2) @ self.own_variance
        if self.own_covariance is not None:
            variances += 2 * (weights[:, :-1] * weights[:, 1:]) @ self.own_covariance[:-1]
        return variances


def _random_root(
    precision: Precision, rng: np.random.Generator, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """The root, and the own parts of the columns that were solved for.

    A long walk's solves are costly. Once they have shown what the own parts leave out, the other
    columns are fresh own parts plus the same remainders.
    """
    chains, layout, tolerance = precision.chains, precision.prior.layout, _tolerance(precision)
    if isinstance(precision, WalkPrecision):
        tolerance = max(tolerance, _LONG_TOLERANCE * min(len(precision) / _LONG, 1.0))
    root, own, unexplained = np.empty((len(precision), columns), np.float32), [], []
    for first in range(0, columns, WIDTH):
        right = precision.noise(rng) / np.sqrt(columns)
        root[:, first : first + WIDTH] = solved = precision.solve(right, None, tolerance)
        explained = chains.solve(right, np.zeros(right.shape))
        own.append(chains.at_nodes(explained).astype(np.float32))
        if isinstance(precision, WalkPrecision) and len(layout.random) == 2:
            solved -= explained
            squares = columns * np.square(chains.at_nodes(solved)).mean(axis=1)
            unexplained.append(np.mean(squares / (squares + chains.variances)))
            if np.mean(unexplained) <= _WANTED_ERROR * np.sqrt(2 * (first + WIDTH)):
                for later in range(first + WIDTH, columns, WIDTH):
                    fresh = precision.chain_deviations(rng)
                    fresh /= np.sqrt(columns)
                    np.add(fresh, solved, out=root[:, later : later + WIDTH], casting="same_kind")
                break
    return root, np.hstack(own)


def _around(
    remainders: np.ndarray, precision: WalkPrecision, rng: np.random.Generator, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `_random_root`, from fresh own parts and remainders that are known."""
    root, own = np.empty((len(precision), columns), np.float32), []
    for first in range(0, columns, WIDTH):
        fresh, at = precision.chain_deviations(rng), first % remainders.shape[1]
        if at == first:
            own.append((precision.chains.at_nodes(fresh) / np.sqrt(columns)).astype(np.float32))
        fresh += remainders[:, at : at + WIDTH]
        np.divide(fresh, np.sqrt(columns), out=root[:, first : first + WIDTH], casting="same_kind")
    return root, np.hstack(own)


def _tolerance(precision: Precision) -> float:
    """Fine enough for a direction that only the prior holds, such as one small league's level.

    With A scaled to a unit diagonal, its eigenvalue λ is the prior's part of that diagonal. It then
    has a norm of √λ in a right side whose whole norm is √size.
    """
    return float(np.clip(np.sqrt(precision.prior_share / len(precision)) / 2, 1e-6, 0.02))


def _variances(precision: Precision, parameters: np.ndarray) -> np.ndarray:
    variances = np.empty(len(parameters))
    for first in range(0, len(parameters), WIDTH):
        chosen = parameters[first : first + WIDTH]
        axes = np.zeros((len(precision), len(chosen)))
        axes[chosen, np.arange(len(chosen))] = 1.0
        variances[first : first + WIDTH] = precision.solve(axes, None, 1e-3)[chosen].diagonal()
    return variances
