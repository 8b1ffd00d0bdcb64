"""The columns of one formula term."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bayesrank.data.formula.columns import cross
from bayesrank.data.formula.parsing import Factor, FormulaTerm
from bayesrank.data.formula.values import Interpreter

type Cell = tuple[str, ...]


@dataclass(frozen=True)
class TermColumns:
    """The columns of one formula term: each product of its numeric factors, in each cell.

    A cell is a combination of levels of the categorical factors; with none, there is one cell.
    """

    factors: FormulaTerm
    categorical: tuple[bool, ...]
    contrasted: tuple[bool, ...]
    """Per factor: its levels are measured from a reference level."""
    cells: tuple[Cell, ...]
    baseline: tuple[Cell, ...]
    """The cells that are known and have no column, because effects are measured from them."""
    own: tuple[bool, ...] = ()
    """Per factor, whether it is constant for an item; empty unless the term is centred."""
    centres: tuple[float, ...] = ()
    """Per column, the mean of the other factors, at which the term is zero."""
    shares: tuple[float, ...] = ()
    """Where items miss contexts: per cell and then per baseline cell, its context's share."""
    anchors: tuple[Cell, ...] = ()
    """The items whose average links those contexts."""

    @property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @property
    def numeric_factors(self) -> list[Factor]:
        return [f for f, kind in zip(self.factors, self.categorical, strict=True) if not kind]

    @property
    def categorical_factors(self) -> list[Factor]:
        return list(itertools.compress(self.factors, self.categorical))

    @property
    def inputs(self) -> set[str]:
        """The names of the data's columns that it uses."""
        return {name for factor in self.factors for name in factor.inputs}

    @property
    def n_products(self) -> int:
        return math.prod(factor.degree or 1 for factor in self.numeric_factors)

    @property
    def n_columns(self) -> int:
        return self.n_products * len(self.cells)

    def names(self) -> Iterator[str]:
        powers = itertools.product(*(range(1, (f.degree or 1) + 1) for f in self.numeric_factors))
        for power, cell in itertools.product(powers, self.cells):
            yield ":".join(self._parts(iter(power), iter(cell)))

    def _parts(self, powers: Iterator[int], levels: Iterator[str]) -> Iterator[str]:
        for factor, kind, contrasted in zip(
            self.factors, self.categorical, self.contrasted, strict=True
        ):
            if kind:
                yield f"{factor.name}[{'T.' if contrasted else ''}{next(levels)}]"
            else:
                power = next(powers)
                yield f"{factor.name}[{power}]" if factor.degree else factor.name

    def locate(self, values: Interpreter) -> tuple[np.ndarray, np.ndarray]:
        """Per row, a position in `cells` or -1, and whether the cell is unknown."""
        positions = self._positions(values)
        return np.where(positions < len(self.cells), positions, -1), positions < 0

    def _positions(self, values: Interpreter) -> np.ndarray:
        """Per row, a position in `cells + baseline`, or -1."""
        if not self.categorical_factors:
            return np.zeros(1, np.int32)
        found, codes = cross([values.levels(factor) for factor in self.categorical_factors])
        known = {cell: at for at, cell in enumerate(self.cells + self.baseline)}
        return np.array([known.get(cell, -1) for cell in found], np.int32)[codes]

    def among_levels(self, chosen: Sequence[bool]) -> list[bool]:
        """Of a flag per factor, those of the categorical factors."""
        return list(itertools.compress(chosen, self.categorical))

    def among_numbers(self, chosen: Sequence[bool]) -> list[bool]:
        return [flag for flag, kind in zip(chosen, self.categorical, strict=True) if not kind]

    def part(self, cell: Cell, chosen: Sequence[bool]) -> Cell:
        """A cell's levels of some factors."""
        return tuple(itertools.compress(cell, self.among_levels(chosen)))

    def side(self, values: Interpreter, chosen: Sequence[bool]) -> tuple[list[Cell], np.ndarray]:
        """The combinations of some factors' levels that occur, and each row's."""
        factors = list(itertools.compress(self.categorical_factors, self.among_levels(chosen)))
        if not factors:
            return [()], np.zeros(len(values.source), np.int32)
        return cross([values.levels(factor) for factor in factors])

    def origin(self, values: Interpreter) -> sparse.csr_array:
        """What centring takes from each row."""
        if not self.centres:
            return sparse.csr_array((len(values.source), self.n_columns))
        origin = self.averaged(values, self.own, self.centres)
        return origin + self._context_effects()[self._positions(values)] if self.anchors else origin

    def _context_effects(self) -> sparse.csr_array:
        """Known cells, and one unknown, by columns: the part that is common to a context.

        Each column is fitted by `item + context` over the anchors. Without its context effects,
        an item that was in one context only is compared with the anchors' average there, and
        not with whichever item is the reference.
        """
        known, shares = self.cells + self.baseline, np.array(self.shares)
        items = [self.part(cell, self.own) for cell in known]
        contexts = [self.part(cell, [not is_own for is_own in self.own]) for cell in known]
        of_item, in_context = _indicators(items), _indicators(contexts)
        averaging = (of_item * (shares / (of_item @ (shares @ of_item)))[:, None]).T
        centred = sparse.csr_array(in_context - of_item @ (averaging @ in_context))
        anchors = set(self.anchors)
        weighted = sparse.csc_array(centred.T * (shares * [item in anchors for item in items]))
        inverse = np.linalg.pinv((weighted @ centred).toarray(), 1e-10, hermitian=True)
        effects = centred @ (sparse.csr_array(inverse) @ weighted[:, : len(self.cells)])
        return sparse.vstack([effects, sparse.csr_array((1, len(self.cells)))], format="csr")

    def averaged(
        self, values: Interpreter, own: Sequence[bool], means: Sequence[float]
    ) -> sparse.csr_array:
        """The term's columns, with the `own` factors as they are and the others at their means.

        A row of an unknown cell is zero.
        """
        found, codes = self.side(values, own)
        position, n_cells = {cell: at for at, cell in enumerate(found)}, len(self.cells)
        owner = [position.get(self.part(cell, own), len(found)) for cell in self.cells]
        by_owner = sparse.csr_array(
            (np.ones(n_cells), (owner, np.arange(n_cells))), (len(found) + 1, n_cells)
        )
        rows = by_owner[np.where(self.locate(values)[1], len(found), codes)]
        products = values.products(self.numeric_factors, self.among_numbers(own))
        pairs = zip(products, np.reshape(means, (-1, n_cells)), strict=True)
        return sparse.hstack([rows * x[:, None] * mean for x, mean in pairs], format="csr")


def _indicators(parts: list[Cell]) -> sparse.csr_array:
    number = {part: at for at, part in enumerate(dict.fromkeys(parts))}
    codes = [number[part] for part in parts]
    return sparse.csr_array((np.ones(len(parts)), codes, np.arange(len(parts) + 1)))
