"""The posterior precision A = H + R'R: a likelihood's information, and the prior's precision."""

from functools import cached_property, lru_cache

import numpy as np

from bayesrank.backend.simd import WIDTH
from bayesrank.inference.laplace.prior import GaussianPrior
from bayesrank.numerics.blocks import (
    BlockProduct,
    add_gram_product,
    blocks_of,
    conjugate_gradients,
    normal_block,
    tridiagonal_solver,
)
from bayesrank.numerics.chains import Chains
from bayesrank.numerics.cholesky import inverse_root
from bayesrank.numerics.information import Information

TOLERANCE = 0.01
_SMALL_SHARE = 0.05


class Precision:
    """Solved by conjugate gradients, in time and memory that are linear in the entries."""

    def __init__(self, information: Information, prior: GaussianPrior, sds: np.ndarray) -> None:
        self.information, self.prior, self.sds = information, prior, sds
        self.root = prior.root_at(sds)
        self.diagonal, self._beside = prior.bands(sds)
        self.diagonal[: len(information)] += information.diagonal

    def __len__(self) -> int:
        return len(self.prior)

    def times(self, block: np.ndarray) -> np.ndarray:
        total = self._padded(self.information.blocks.times(block[: len(self.information)]))
        add_gram_product(total, block, self.root.indptr, self.root.indices, self.root.data)
        return total

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """A block of Normal(0, A) columns; solving for them gives Normal(0, A⁻¹) ones."""
        from_prior = self.root.T @ normal_block(rng, len(self))
        return self._padded(self.information.blocks.noise(rng)) + from_prior

    def solve(
        self, right: np.ndarray, start: np.ndarray | None = None, tolerance: float = TOLERANCE
    ) -> np.ndarray:
        """A⁻¹ @ right, for any number of columns."""
        return self.solve_with_residual(right, start, tolerance)[0]

    def solve_with_residual(
        self, right: np.ndarray, start: np.ndarray | None = None, tolerance: float = TOLERANCE
    ) -> tuple[np.ndarray, np.ndarray]:
        starts = iter(()) if start is None else blocks_of(start)
        solved = [
            conjugate_gradients(
                self.times, self.preconditioner, block, tolerance, next(starts, None)
            )
            for block in blocks_of(right)
        ]
        solution, residual = (np.hstack(part) for part in zip(*solved, strict=True))
        return solution[:, : right.shape[1]], residual[:, : right.shape[1]]

    def deviations(self, count: int, seed: int, start: np.ndarray | None = None) -> np.ndarray:
        """Normal(0, A⁻¹) columns, which for one seed change smoothly with A."""
        rng = np.random.default_rng(seed)
        return self.solve(np.hstack([self.noise(rng) for _ in range(count // WIDTH)]), start)

    def standardised(self, move: np.ndarray) -> np.ndarray:
        """A change in the parameters, in units of about their posterior SDs."""
        result = move * np.sqrt(self.diagonal)
        if self.prior.layout.walk is not None:  # a node is held tightly by its neighbours
            chains = self.chains
            of_nodes = chains.at_nodes(move) / np.sqrt(chains.variances)
            result[: len(chains.last_variance)] = of_nodes[chains.starts[:-1]]
            result[chains.later] = of_nodes[self.prior.layout.walk.is_later]
        return result

    @cached_property
    def preconditioner(self) -> BlockProduct:
        """Inverts the prior's tridiagonal part plus H's diagonal, unless a term has better."""
        solver = tridiagonal_solver(self.diagonal, self._beside)
        for term in self.prior.layout.random:
            solver = term.preconditioner(self, solver)
        return self._with_level(solver) if self.prior_share < _SMALL_SHARE else solver

    @property
    def prior_share(self) -> float:
        """The prior's mean part in a strength's diagonal."""
        items = self.prior.layout.strengths
        return max(1 - float(np.mean(self.information.diagonal[items] / self.diagonal[items])), 0)

    @cached_property
    def chains(self) -> Chains:
        """Each item's own block of A: its strength and, if that drifts, the nodes of its walk."""
        layout, diagonal = self.prior.layout, self.information.diagonal
        starts, later, steps = np.arange(layout.strengths.stop + 1), slice(0, 0), np.empty(0)
        if (walk := layout.walk) is not None:
            starts, later = walk.starts, layout.slices[walk.variable]
            steps = self.sds[layout.random.index(walk)] ** 2 * walk.gaps
        total = diagonal[layout.strengths]
        return Chains.of(starts, later.start, total, diagonal[later], self.sds[0] ** 2, steps)

    def _with_level(self, solver: BlockProduct) -> BlockProduct:
        """Also solve for z, the strengths' common level, by adding z z' / z'Az.

        Results leave z to the prior, so it is an eigenvector far below the rest.
        """
        items, size = self.prior.layout.strengths, len(self.information)
        level = np.zeros((len(self), WIDTH))
        level[items] = 1.0
        of_results = self.information.blocks.times(level[:size])[items, 0].sum()
        of_prior = np.square(self.root @ level[:, 0]).sum()
        weights = level[items, 0] / (max(of_results, 0.0) + of_prior)

        def solve(right: np.ndarray) -> np.ndarray:
            solution = solver(right)
            solution[items] += weights @ right[items]
            return solution

        return solve

    def _padded(self, block: np.ndarray) -> np.ndarray:
        """With rows for the adjustment's slopes, which the likelihood does not involve."""
        missing = len(self) - len(block)
        return np.vstack([block, np.zeros((missing, WIDTH))]) if missing else block


class DensePrecision(Precision):
    """Solved exactly, by a Cholesky factor."""

    def solve_with_residual(
        self, right: np.ndarray, start: np.ndarray | None = None, tolerance: float = TOLERANCE
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.covariance_root @ (self.covariance_root.T @ right), np.zeros(right.shape)

    def deviations(self, count: int, seed: int, start: np.ndarray | None = None) -> np.ndarray:
        """With as many columns as parameters or more, their covariance is exact."""
        return self.covariance_root @ _even_normals(len(self), count, seed)

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """U, such that A⁻¹ = U U'."""
        size, matrix = len(self.information), self.information.dense()
        if size < len(self):
            matrix = np.pad(matrix, (0, len(self) - size))
        prior = (self.root.T @ self.root).tocoo()
        matrix[prior.row, prior.col] += prior.data
        return inverse_root(matrix)


@lru_cache(maxsize=2)
def _even_normals(size: int, count: int, seed: int) -> np.ndarray:
    """Normal rows with a mean square of 1, and orthogonal if there are enough columns."""
    normals = np.random.default_rng(seed).standard_normal((size, count))
    if count >= size:
        normals = np.linalg.qr(normals.T)[0].T
    return normals * np.sqrt(count) / np.linalg.norm(normals, axis=1, keepdims=True)
