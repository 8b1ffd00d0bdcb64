"""Information matrices that are never formed: they are known by their products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from bayesrank.backend.simd import WIDTH
from bayesrank.numerics.blocks import BlockProduct, by_blocks
from bayesrank.numerics.coarse_preconditioner import CoarseGrid, Product, coarse_solver

_PATIENCE = 60  # steps; a well-mixed league needs far fewer
_DAMPING = 1e-13  # of the diagonal: keeps a direction that the data leave free from dividing by 0


class OnBlocks(NamedTuple):
    """`times` and `noise` for all the columns of a block at once."""

    times: BlockProduct
    noise: Callable[[np.random.Generator], np.ndarray]


@dataclass(frozen=True, eq=False)
class Information:
    """A positive semi-definite matrix."""

    times: Product
    noise: Callable[[np.random.Generator], np.ndarray]
    """Draws a normal vector that has this matrix as its covariance."""
    diagonal: np.ndarray
    """Exact for the items; elsewhere it only sets the scale."""
    cost: int
    """About how many numbers one product reads."""
    coarse_grid: CoarseGrid | None = None
    matrix: Callable[[], np.ndarray] | None = None
    """Forms the matrix after all, where that is much quicker than a product for each column."""
    on_blocks: OnBlocks | None = None
    """Where that is quicker than a column at a time."""

    @classmethod
    def of_root(cls, root: csr_array, coarse_grid: CoarseGrid | None = None) -> Self:
        """The matrix `root.T @ root`."""
        back = root.T
        return cls(
            lambda vector: back @ (root @ vector),
            lambda rng: back @ rng.standard_normal(root.shape[0]),
            np.asarray(root.multiply(root).sum(axis=0)),
            root.nnz,
            coarse_grid,
            lambda: (back @ root).toarray(),
        )

    def __len__(self) -> int:
        return len(self.diagonal)

    @property
    def is_long(self) -> bool:
        """Whether a slow solve has shown the items to form a long league."""
        return self.coarse_grid is not None and self.coarse_grid.is_enabled

    @property
    def blocks(self) -> OnBlocks:
        return self.on_blocks or OnBlocks(
            lambda block: np.column_stack([self.times(column) for column in block.T.copy()]),
            lambda rng: np.column_stack([self.noise(rng) for _ in range(WIDTH)]),
        )

    def dense(self) -> np.ndarray:
        return self.matrix() if self.matrix else by_blocks(self.blocks.times, np.eye(len(self)))

    def plus(self, precision: np.ndarray) -> Self:
        """With independent normal priors added."""
        return type(self)(
            lambda vector: self.times(vector) + precision * vector,
            lambda rng: self.noise(rng) + np.sqrt(precision) * rng.standard_normal(len(self)),
            self.diagonal + precision,
            self.cost,
            self.coarse_grid,
        )

    @cached_property
    def unit(self) -> np.ndarray:
        """Per parameter, its SD if all others were known; 0 if the data do not involve it."""
        known = self.diagonal > 0
        return known / np.sqrt(np.where(known, self.diagonal, 1.0))

    def solve(self, right: np.ndarray, tolerance: float = 1e-8, noise: float = 0.0) -> np.ndarray:
        """Solve by conjugate gradients, to a relative tolerance or down to the rounding `noise`.

        A singular matrix is fine, so long as `right` lies in its range.
        """
        unit, found = self.unit, None
        scaled = self._operator(lambda vector: unit * self.times(unit * vector) + _DAMPING * vector)
        attempt = partial(cg, scaled, unit * right, rtol=tolerance, atol=noise)
        if self.coarse_grid is None:
            return unit * attempt()[0]
        if not self.is_long:
            found, unfinished = attempt(maxiter=_PATIENCE)
            if not unfinished:
                return unit * found
            self.coarse_grid.enable_if_long()
        return unit * attempt(x0=found, M=self._preconditioner if self.is_long else None)[0]

    def free_direction(self, unit: np.ndarray) -> np.ndarray:
        """A random direction that the data say nothing about, in multiples of `unit`."""
        start = unit * np.random.default_rng(0).uniform(1, 2, len(self))
        rounding = 1e-14 * np.sqrt(self.diagonal @ start**2)
        return (start - self.solve(self.times(start), 1e-11, rounding)) / unit

    @cached_property
    def _preconditioner(self) -> LinearOperator:
        assert self.coarse_grid is not None
        levels = coarse_solver(self.times, self.diagonal, self.coarse_grid.of_items)
        root = np.sqrt(self.diagonal)
        return self._operator(lambda vector: vector + root * levels(root * vector))

    def _operator(self, product: Product) -> LinearOperator:
        return LinearOperator((len(self), len(self)), product, dtype=float)
