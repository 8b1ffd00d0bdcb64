"""Turn rows into a design matrix, the same way in training and in prediction."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from bayesrank.data.formula.columns import Rows, cross
from bayesrank.data.formula.parsing import Factor, FormulaTerm, parse
from bayesrank.data.formula.values import Interpreter, Memory
from bayesrank.data.limits import check_design_cells
from bayesrank.errors import DataError, listing

type Matrix = np.ndarray | sparse.csr_array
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
        if not self.categorical_factors:
            return np.zeros(1, np.int32), np.zeros(1, bool)
        found, codes = cross([values.levels(factor) for factor in self.categorical_factors])
        known = dict.fromkeys(self.baseline, -1) | {cell: i for i, cell in enumerate(self.cells)}
        positions = np.array([known.get(cell, -1) for cell in found], np.int32)
        return positions[codes], np.array([cell not in known for cell in found], bool)[codes]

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


@dataclass(frozen=True)
class Encoder:
    """Applies a formula, as it was fitted, to other rows."""

    formula: str
    blocks: tuple[TermColumns, ...]
    memory: Memory
    origin: tuple[float, ...] = ()
    """Per term, the value that is encoded as zero; empty if that is zero for all."""

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(name for block in self.blocks for name in block.names())

    def by_block(self) -> Iterator[tuple[TermColumns, slice]]:
        """Each formula term, and where its columns are in the design matrix."""
        ends = itertools.accumulate(block.n_columns for block in self.blocks)
        for block, end in zip(self.blocks, ends, strict=True):
            yield block, slice(end - block.n_columns, end)

    def encode(self, frame: pd.DataFrame) -> tuple[Matrix, np.ndarray]:
        """The frame's design matrix, and per row whether it has a level with no known effect."""
        return self.apply(Rows.of_frame(frame))

    def apply(self, source: Rows) -> tuple[Matrix, np.ndarray]:
        """As `encode`, for rows of any origin."""
        values = Interpreter(source, self.memory)
        new = np.zeros(len(source), bool)
        per_row = sum(block.n_products for block in self.blocks)
        n_terms = sum(block.n_columns for block in self.blocks)
        is_sparse = n_terms > max(8, 4 * per_row)
        width = per_row if is_sparse else n_terms
        check_design_cells(len(source), width)
        filled = np.zeros((len(source), width))
        indices = np.zeros(filled.shape if is_sparse else 0, np.int32)
        slot = first = 0
        for block in self.blocks:
            cell, unknown = block.locate(values)
            new |= unknown
            for product in values.products(block.numeric_factors):
                if is_sparse:
                    np.copyto(filled[:, slot], product, where=cell >= 0)
                    indices[:, slot] = np.where(cell >= 0, first + cell, 0)
                else:
                    for position in range(len(block.cells)):
                        _fill(filled[:, first + position], product, cell == position)
                slot, first = slot + 1, first + len(block.cells)
        matrix = _compressed(filled, indices, n_terms) if is_sparse else filled
        if any(block.centres for block in self.blocks):
            centres = [
                block.averaged(values, block.own, block.centres)
                if block.centres
                else sparse.csr_array((len(source), block.n_columns))
                for block in self.blocks
            ]
            matrix = matrix - sparse.hstack(centres, format="csr")
        if self.origin:
            shift = sparse.csr_array(np.ones((len(source), 1))) @ sparse.csr_array([self.origin])
            matrix = matrix - shift
        return matrix, new

    def to_json(self) -> str:
        blocks = [list(vars(block).values())[1:] for block in self.blocks]
        return json.dumps({**vars(self), "blocks": blocks})

    @classmethod
    def from_json(cls, text: str) -> "Encoder":
        """Rebuild an encoder; its formula is checked as a typed one is, and nothing is run."""
        try:
            stored = json.loads(text)
            formula = stored["formula"]
            terms = zip(parse(formula), stored["blocks"], strict=True)
            return cls(
                formula,
                tuple(_stored_block(term, *fields) for term, fields in terms),
                {key: [float(x) for x in values] for key, values in stored["memory"].items()},
                tuple(map(float, stored["origin"])),
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DataError(f"The stored formula is damaged; fit again. Cause: {error}") from None


def group_levels(source: Rows, name: str, columns: Sequence[str]) -> tuple[pd.Index, np.ndarray]:
    """The levels of a column or crossing, and each row's position in them."""
    cells, codes = cross([source.levels(column) for column in columns])
    levels = pd.Index([":".join(cell) for cell in cells], dtype="str", name=name)
    if levels.has_duplicates:
        raise DataError(
            f"In group {name!r}, different combinations are all spelt "
            f"{listing(levels[levels.duplicated()], 1)}; take the colons out of those values."
        )
    return levels, codes


def _fill(column: np.ndarray, values: np.ndarray, chosen: np.ndarray) -> None:
    column[:] = values if chosen.all() else np.where(chosen, values, 0.0)


def _compressed(filled: np.ndarray, indices: np.ndarray, n_terms: int) -> sparse.csr_array:
    n_rows, per_row = filled.shape
    starts = np.arange(n_rows + 1, dtype=np.int32 if filled.size < 2**31 else np.int64) * per_row
    matrix = sparse.csr_array((filled.ravel(), indices.ravel(), starts), (n_rows, n_terms))
    matrix.eliminate_zeros()
    return matrix


def _stored_block(
    term: FormulaTerm,
    categorical: list,
    contrasted: list,
    cells: list,
    baseline: list,
    own: Sequence = (),
    centres: Sequence = (),
) -> TermColumns:
    if not len(term) == len(categorical) == len(contrasted) or any(
        len(cell) != sum(categorical) for cell in cells + baseline
    ):
        raise ValueError("its levels do not match its terms.")
    block = TermColumns(
        term,
        tuple(map(bool, categorical)),
        tuple(map(bool, contrasted)),
        tuple(tuple(map(str, cell)) for cell in cells),
        tuple(tuple(map(str, cell)) for cell in baseline),
        tuple(map(bool, own)),
        tuple(map(float, centres)),
    )
    if (len(own), len(centres)) not in ((0, 0), (len(term), block.n_columns)):
        raise ValueError("its centres do not match its terms.")
    return block
