"""Variances of a point estimate: exact where that is cheap, else simulated in linear time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.backend.simd import WIDTH
from bayesrank.numerics.blocks import by_blocks
from bayesrank.numerics.cholesky import inverse_root
from bayesrank.numerics.information import Information
from bayesrank.numerics.predictor import one_hot
from bayesrank.numerics.segments import starts_of

_ALWAYS_DENSE = 300  # parameters
_MOST_DENSE = 600
_MOST_DENSE_WORK = 2e8  # numbers read to fill the matrix
_PRODUCTS_PER_SOLVE = 15
_MOST_SOLVES = 300
_LEAST_DRAWS, _MOST_DRAWS = 16, 200
_WANTED_ERROR = 0.01  # of a simulated SD, relative


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """What a point estimate's errors follow from."""

    information: Information
    middle: Information | None = None
    """For a composite likelihood, the covariance of its gradient: the sandwich's middle."""

    def sd(
        self, columns: np.ndarray, pools: np.ndarray | None = None, are_items: bool = False
    ) -> np.ndarray:
        """The SDs of some parameters, each less the mean of its pool if `pools` numbers them."""
        chosen = one_hot(np.asarray(columns), len(self.information))
        baseline = None if pools is None else Baseline.mean_of(pools)
        return self.sd_of(Targets(chosen, baseline, columns), are_items)

    def sd_of(self, targets: "Targets", are_items: bool = False) -> np.ndarray:
        """The SDs of linear functions of the parameters.

        A sandwich falls to zero where few contests carry a parameter, so the inverse information
        is its floor.
        """
        columns, size = targets.columns, len(self.information)
        if len(columns) == 0:
            return np.zeros(0)
        work = 0 if self.information.matrix else size * self.information.cost
        affordable = size <= _MOST_DENSE and work <= _MOST_DENSE_WORK
        if (affordable or size <= _ALWAYS_DENSE) and size <= _PRODUCTS_PER_SOLVE * len(columns):
            variances = self._dense_variances(targets)
        elif len(columns) <= _MOST_SOLVES:
            each = map(targets.row, range(len(columns)))
            variances = np.array([self._variance(row, self.information.solve(row)) for row in each])
        else:
            middles = [self.information, *([self.middle] if self.middle else [])]
            simulated = [self._simulated(middle, targets, are_items) for middle in middles]
            variances = np.max(simulated, axis=0)
        return np.sqrt(np.maximum(variances, 0.0))

    def draws(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draws by parameters of the estimate's error: ±H⁻¹ z, with z the gradient's noise."""
        noise, solve = (self.middle or self.information).blocks.noise, self.information.solve_block
        moves = np.empty((-(-n // (2 * WIDTH)), WIDTH, 2, len(self.information)))
        for block in moves:
            block[:, 0] = solve(noise(rng), 1e-3).T
            block[:, 1] = -block[:, 0]
        return moves.reshape(-1, len(self.information))[:n]

    def _variance(self, target: np.ndarray, solved: np.ndarray) -> float:
        return max(target @ solved, solved @ self.middle.times(solved) if self.middle else 0.0)

    def _dense_variances(self, targets: "Targets") -> np.ndarray:
        root = inverse_root(self.information.dense())
        whitened = targets.of(root)
        variances = np.einsum("ij,ij->i", whitened, whitened)
        if self.middle is None:
            return variances
        solved, middle = root @ whitened.T, self.middle
        image = (
            middle.matrix() @ solved if middle.matrix else by_blocks(middle.blocks.times, solved)
        )
        return np.maximum(variances, np.einsum("ij,ij->j", solved, image))

    def _simulated(self, middle: Information, targets: "Targets", are_items: bool) -> np.ndarray:
        """Perturb the gradient, and see how far the estimate moves.

        Most of an item's move follows from its own gradient, whose variance is known. Only the
        remainder is left to chance.
        """
        rng, known = np.random.default_rng(0), middle.diagonal[targets.columns]
        sums = np.zeros((3, len(known)))
        for count in range(WIDTH, _MOST_DRAWS + 1, WIDTH):
            push = middle.blocks.noise(rng)
            own, move = push[targets.columns], targets.of(self.information.solve_block(push, 1e-3))
            sums += [
                np.einsum("ij,ij->i", *pair) for pair in ((own, own), (own, move), (move, move))
            ]
            own_square, cross, move_square = sums / count
            if not are_items:
                slope = np.zeros(len(known))
            elif middle is self.information:
                slope = targets.self_weight / known
            else:
                slope = cross / np.maximum(own_square, 1e-300)
            remainder = move_square - 2 * slope * cross + slope**2 * own_square
            variance = slope**2 * known + remainder
            chance = np.mean(remainder / np.maximum(variance, 1e-300))
            error = chance / np.sqrt(2) if middle is self.information else np.sqrt(abs(chance))
            if count >= _LEAST_DRAWS and error <= _WANTED_ERROR * np.sqrt(count):
                break
        return variance


@dataclass(frozen=True, eq=False)
class Baseline:
    """What some rows are measured from: row r, from `weights[pool[r]] @ rows`."""

    pool: np.ndarray
    weights: csr_array
    """Pools by rows."""

    @classmethod
    def mean_of(cls, pool: np.ndarray) -> Self:
        """Each row from the mean of those with its pool's number."""
        sizes, rows = np.bincount(pool, minlength=1), np.argsort(pool, kind="stable")
        arrays = 1 / sizes[pool[rows]], rows, starts_of(sizes)
        return cls(pool, csr_array(arrays, (len(sizes), len(pool))))

    @classmethod
    def at_row(cls, size: int, row: int) -> Self:
        return cls(np.zeros(size, np.int32), one_hot(np.array([row]), size))

    def subtract(self, values: Any) -> Any:
        """Along the first axis."""
        levels = self.levels(self.weights @ values)
        is_shared = isinstance(levels, np.ndarray) and len(levels) == 1
        return values - (levels if is_shared else levels[self.pool])

    def levels(self, weighted: Any) -> Any:
        """Each pool's baseline, from `weights @ rows`."""
        return weighted

    @cached_property
    def own_weight(self) -> np.ndarray:
        """Per row, what is left of itself once its baseline is subtracted."""
        return 1 - np.bincount(self.weights.indices, self.weights.data, len(self.pool))

    def variances(self, independent: np.ndarray) -> np.ndarray:
        """The variances, after subtraction, of independent rows with these variances."""
        of_baseline = (self.weights.power(2) @ independent)[self.pool]
        return (2 * self.own_weight - 1) * independent + of_baseline


@dataclass(frozen=True, eq=False)
class Targets:
    """Linear functions of the parameters, each less its baseline."""

    matrix: csr_array
    baseline: Baseline | None
    columns: np.ndarray
    """Per target, the parameter that is its own."""

    @property
    def self_weight(self) -> np.ndarray | float:
        return 1.0 if self.baseline is None else self.baseline.own_weight

    def of(self, point: np.ndarray) -> np.ndarray:
        values = self.matrix @ point
        return values if self.baseline is None else self.baseline.subtract(values)

    def row(self, position: int) -> np.ndarray:
        chosen = np.zeros(len(self.columns))
        if self.baseline is not None:
            chosen -= self.baseline.weights[[self.baseline.pool[position]]].toarray()[0]
        chosen[position] += 1.0
        return chosen @ self.matrix
