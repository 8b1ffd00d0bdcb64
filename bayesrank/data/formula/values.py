"""Interpret a factor's checked syntax tree on columns."""

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Levels, Rows
from bayesrank.data.formula.parsing import FUNCTIONS, OPERATORS, Factor
from bayesrank.errors import DataError, ModelError, listing

type Memory = dict[str, list[float]]
"""What `center`, `scale` and `poly` learnt from the training data."""


@dataclass(frozen=True)
class Interpreter:
    """Gives factors their values on a source's rows."""

    source: Rows
    memory: Memory

    def levels(self, factor: Factor) -> Levels:
        if isinstance(factor.tree, ast.Name):
            return self.source.levels(factor.tree.id)
        (values,) = self._columns(factor)
        if isinstance(factor.tree, ast.Compare):
            values = values.astype(bool)
        return Levels.of(*pd.factorize(values))

    def numbers(self, factor: Factor) -> np.ndarray:
        """A numeric factor's values, inside any `poly`."""
        if isinstance(factor.tree, ast.Name):
            return self.source.numbers(factor.tree.id)
        with np.errstate(all="ignore"):
            return self._finite(factor.name, self._value(factor.tree))

    def products(
        self, factors: Sequence[Factor], used: Sequence[bool] | None = None
    ) -> Iterator[np.ndarray]:
        """Each product of one column from every numeric factor; ones if there is no factor.

        A factor that is not `used` counts as one.
        """
        ones = np.broadcast_to(1.0, len(self.source))
        if not factors:
            yield ones
            return
        name = ":".join(factor.name for factor in factors)
        choices = [
            self._columns(factor) if used is None or used[at] else [ones] * (factor.degree or 1)
            for at, factor in enumerate(factors)
        ]
        for columns in itertools.product(*choices):
            with np.errstate(all="ignore"):
                product = reduce(np.multiply, columns)
            yield product if len(columns) == 1 else self._finite(name, product)

    def _columns(self, factor: Factor) -> list[np.ndarray]:
        values = self.numbers(factor)
        if factor.degree is None:
            return [values]
        with np.errstate(all="ignore"):
            columns = self._polynomials(factor.name, values, factor.degree)
        return [self._finite(factor.name, column) for column in columns]

    def _finite(self, name: str, values: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(values, len(self.source))
        if not np.isfinite(values).all():
            raise DataError(
                f"{name!r} is not a finite number in {self.source.where(~np.isfinite(values))}, "
                "as happens with the log of zero or a division by zero. Correct the cell, or "
                "choose another transform, such as log1p."
            )
        return values

    def _value(self, tree: ast.expr) -> np.ndarray:
        match tree:
            case ast.Name(name):
                return self.source.numbers(name)
            case ast.Constant(number):
                return np.asarray(number, np.float64)
            case ast.Compare(ast.Name(name), [test], [ast.Constant(str() as level)]):
                return (self._is_level(name, level) == isinstance(test, ast.Eq)).astype(np.float64)
            case ast.Compare(left, [test], [right]):
                sides = self._checked(left), self._checked(right)
                return OPERATORS[type(test)](*sides).astype(np.float64)
            case ast.BinOp(left, operator, right):
                return OPERATORS[type(operator)](self._value(left), self._value(right))
            case ast.UnaryOp(sign, inner):
                return OPERATORS[type(sign)](self._value(inner))
        assert isinstance(tree, ast.Call)  # parsing lets nothing else through
        return self._call(ast.unparse(tree.func).removeprefix("np."), tree.args[0])

    def _checked(self, tree: ast.expr) -> np.ndarray:
        """For steps that would hide a bad cell, or spread it to every row."""
        return self._finite(ast.unparse(tree), self._value(tree))

    def _call(self, function: str, inner: ast.expr) -> np.ndarray:
        if function == "I":
            return self._value(inner)
        if function in FUNCTIONS:
            return FUNCTIONS[function](self._value(inner))
        values = self._checked(inner)
        mean, sd = self._learnt(ast.unparse(inner), lambda weight: _moments(values, weight))
        return (values - mean) / (sd if function == "scale" else 1.0)

    def _is_level(self, name: str, level: str) -> np.ndarray:
        levels = self.source.levels(name)
        if self.source.weight is not None and level not in levels.labels:
            raise ModelError(
                f"The formula compares column {name!r} with {level!r}, which it never holds; "
                f"its values are {listing(levels.labels)}."
            )
        return np.array([held == level for held in levels.labels], bool)[levels.codes]

    def _polynomials(self, name: str, values: np.ndarray, degree: int) -> list[np.ndarray]:
        """Polynomials that are orthonormal on the training data, as R's `poly` gives."""
        mean, sd = self._learnt(name, lambda weight: _moments(values, weight))
        x = (values - mean) / sd
        first = self._learnt(f"{name}[0]", lambda weight: [weight.sum() ** -0.5])[0]
        columns, norm = [np.zeros_like(x), np.full_like(x, first)], 0.0
        for power in range(1, degree + 1):
            raised = x * columns[-1] - norm * columns[-2]
            shift, norm = self._recurrence(f"{name}[{power}]", raised, columns[-1])
            if norm < 1e-7:
                raise DataError(
                    f"{name!r} needs more than {degree} distinct values; lower the degree."
                )
            columns.append((raised - shift * columns[-1]) / norm)
        return columns[2:]

    def _recurrence(self, key: str, raised: np.ndarray, last: np.ndarray) -> list[float]:
        def learn(weight: np.ndarray) -> list[float]:
            shift = weight @ (raised * last)
            return [shift, np.sqrt(weight @ (raised - shift * last) ** 2)]

        return self._learnt(key, learn)

    def _learnt(self, key: str, learn: Callable[[np.ndarray], list[float]]) -> list[float]:
        if key not in self.memory:
            if self.source.weight is None:
                raise DataError(f"The stored formula is damaged, at {key!r}; fit again.")
            self.memory[key] = [float(value) for value in learn(self.source.weight())]
        return self.memory[key]


def _moments(values: np.ndarray, weight: np.ndarray) -> list[float]:
    """The mean and SD, as if each row were there `weight` times."""
    total = weight.sum()
    mean = weight @ values / total
    variance = weight @ (values - mean) ** 2 / (total - 1 if total > 1 else total)
    return [mean, np.sqrt(variance) or 1.0]
