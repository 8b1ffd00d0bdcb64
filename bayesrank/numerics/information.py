"""Information matrices that are never formed: they are known by their products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.backend.simd import WIDTH
from bayesrank.numerics.blocks import (
    BlockProduct,
    by_blocks,
    conjugate_gradients,
    dots,
    normal_block,
)
from bayesrank.numerics.coarse_preconditioner import CoarseGrid, Product, coarse_solver
from bayesrank.numerics.linear import add_multiple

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
            OnBlocks(
                lambda block: back @ (root @ block),
                lambda rng: back @ normal_block(rng, root.shape[0]),
            ),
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
        blocks, column, matrix = self.blocks, precision[:, None], self.matrix
        return type(self)(
            lambda vector: self.times(vector) + precision * vector,
            lambda rng: self.noise(rng) + np.sqrt(precision) * rng.standard_normal(len(self)),
            self.diagonal + precision,
            self.cost,
            self.coarse_grid,
            matrix and (lambda: matrix() + np.diag(precision)),
            OnBlocks(
                lambda block: blocks.times(block) + column * block,
                lambda rng: blocks.noise(rng) + np.sqrt(column) * normal_block(rng, len(self)),
            ),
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
        unit, found, most = self.unit, None, 10 * len(self)
        right = unit * right
        wanted = max(tolerance * np.linalg.norm(right), noise)
        attempt = partial(solve_iteratively, self._scaled_times, right, wanted)
        if self.coarse_grid is None:
            return unit * attempt(most)[0]
        if not self.is_long:
            found, is_finished = attempt(_PATIENCE)
            if is_finished:
                return unit * found
            self.coarse_grid.enable_if_long()
        return unit * attempt(most, found, self._preconditioner if self.is_long else None)[0]

    def solve_block(self, right: np.ndarray, tolerance: float) -> np.ndarray:
        """`solve` for each column of a block, to a tolerance well above rounding."""
        inverse, damping = self.unit[:, None] ** 2, _DAMPING * self.diagonal[:, None]
        times, found = self.blocks.times, None
        attempt = partial(
            conjugate_gradients,
            lambda block: times(block) + damping * block,
            partial(np.multiply, inverse),
            right,
            tolerance,
        )
        if self.coarse_grid is not None and not self.is_long:
            found, left = attempt(None, _PATIENCE)
            if (dots(left, inverse * left) <= tolerance**2 * dots(right, inverse * right)).all():
                return found
            self.coarse_grid.enable_if_long()
        if self.is_long:
            return np.column_stack([self.solve(column, tolerance) for column in right.T])
        return attempt(found)[0]

    def free_direction(self, unit: np.ndarray) -> np.ndarray:
        """A random direction that the data say nothing about, in multiples of `unit`."""
        start = unit * np.random.default_rng(0).uniform(1, 2, len(self))
        rounding = 1e-14 * np.sqrt(self.diagonal @ start**2)
        return (start - self.solve(self.times(start), 1e-11, rounding)) / unit

    def _scaled_times(self, vector: np.ndarray) -> np.ndarray:
        image = self.unit * self.times(self.unit * vector)
        add_multiple(image, _DAMPING, vector)
        return image

    @cached_property
    def _preconditioner(self) -> Product:
        assert self.coarse_grid is not None
        levels = coarse_solver(self.times, self.diagonal, self.coarse_grid.of_items)
        root = np.sqrt(self.diagonal)
        return lambda vector: vector + root * levels(root * vector)


def solve_iteratively(
    times: Product,
    right: np.ndarray,
    wanted: float,
    most_steps: int,
    start: np.ndarray | None = None,
    precondition: Product | None = None,
) -> tuple[np.ndarray, bool]:
    """Conjugate gradients: the solution, and whether its residual is no longer than `wanted`.

    On a few hundred parameters, much of the time of SciPy's goes on checks and wrappers.
    """
    solution = np.zeros(len(right)) if start is None else start
    residual = right.copy() if start is None else right - times(start)
    direction, last = np.zeros(len(right)), 1.0
    for _ in range(most_steps):
        if not (squares := residual @ residual) > wanted**2:
            return solution, True
        steepest = precondition(residual) if precondition else residual
        size = residual @ steepest if precondition else squares
        direction = steepest + size / last * direction
        image, last = times(direction), size
        length = size / (direction @ image)
        add_multiple(solution, length, direction)
        add_multiple(residual, -length, image)
    return solution, False
