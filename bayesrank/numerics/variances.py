"""Variances of a point estimate: exact where that is cheap, else simulated in linear time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.numerics.information import Information
from bayesrank.numerics.predictor import one_hot

_ALWAYS_DENSE = 300  # parameters
_MOST_DENSE = 600
_MOST_DENSE_WORK = 2e8  # numbers read to fill the matrix
_PRODUCTS_PER_SOLVE = 15
_MOST_SOLVES = 300
_LEAST_DRAWS, _MOST_DRAWS = 10, 200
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
            variances = self._dense_variances(targets.rows())
        elif len(columns) <= _MOST_SOLVES:
            each = map(targets.row, range(len(columns)))
            variances = [self._variance(row, self.information.solve(row)) for row in each]
        else:
            middles = [self.information, *([self.middle] if self.middle else [])]
            simulated = [self._simulated(middle, targets, are_items) for middle in middles]
            variances = np.max(simulated, axis=0).tolist()
        return np.sqrt(np.maximum(variances, 0.0))

    def draws(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draws by parameters of the estimate's error: H⁻¹ z, with z the gradient's noise."""
        middle = self.middle or self.information
        return np.array([self.information.solve(middle.noise(rng), 1e-4) for _ in range(n)])

    def _variance(self, target: np.ndarray, solved: np.ndarray) -> float:
        return max(target @ solved, solved @ self.middle.times(solved) if self.middle else 0.0)

    def _dense_variances(self, rows: np.ndarray) -> list[float]:
        solved = self._dense_solve(rows)
        if not (self.information.matrix and self.middle and self.middle.matrix):
            return list(map(self._variance, rows, solved))
        sandwich = (solved @ self.middle.matrix() * solved).sum(axis=1)
        return np.maximum((rows * solved).sum(axis=1), sandwich).tolist()

    def _dense_solve(self, rows: np.ndarray) -> np.ndarray:
        unit = self.information.unit
        matrix = unit[:, None] * self.information.dense() * unit
        matrix[np.diag_indices_from(matrix)] += 1e-12  # the level of the strengths is free
        return np.ascontiguousarray(np.linalg.solve(matrix, (rows * unit).T).T) * unit

    def _simulated(self, middle: Information, targets: "Targets", are_items: bool) -> np.ndarray:
        """Perturb the gradient, and see how far the estimate moves.

        Most of an item's move follows from its own gradient, whose variance is known. Only the
        remainder is left to chance.
        """
        rng, known = np.random.default_rng(0), middle.diagonal[targets.columns]
        sums = np.zeros((3, len(known)))
        for count in range(1, _MOST_DRAWS + 1):
            push = middle.noise(rng)
            own, move = push[targets.columns], targets.of(self.information.solve(push, 1e-3))
            sums += own * own, own * move, move * move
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
        sizes, rows = np.bincount(pool, minlength=1), np.arange(len(pool))
        return cls(pool, csr_array((1 / sizes[pool], (pool, rows)), (len(sizes), len(pool))))

    @classmethod
    def at_row(cls, size: int, row: int) -> Self:
        return cls(np.zeros(size, np.int32), one_hot(np.array([row]), size))

    def subtract(self, values: Any) -> Any:
        """Along the first axis."""
        return values - self.levels(self.weights @ values)[self.pool]

    def levels(self, weighted: Any) -> Any:
        """Each pool's baseline, from `weights @ rows`."""
        return weighted

    @cached_property
    def own_weight(self) -> np.ndarray:
        """Per row, what is left of itself once its baseline is subtracted."""
        return 1 - self.weights.sum(axis=0)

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

    def rows(self) -> np.ndarray:
        rows = self.matrix.toarray()
        return rows if self.baseline is None else self.baseline.subtract(rows)
