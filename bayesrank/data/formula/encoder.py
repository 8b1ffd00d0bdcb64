"""Turn rows into a design matrix, the same way in training and in prediction."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from bayesrank.data.formula.columns import Rows, cross
from bayesrank.data.formula.parsing import FormulaTerm, parse
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.formula.values import Interpreter, Memory
from bayesrank.data.limits import check_design_cells
from bayesrank.errors import DataError, listing

type Matrix = np.ndarray | sparse.csr_array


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
            matrix = matrix - sparse.hstack([b.origin(values) for b in self.blocks], format="csr")
        if self.origin:
            shift = sparse.csr_array(np.ones((len(source), 1))) @ sparse.csr_array([self.origin])
            matrix = matrix - shift
        if isinstance(matrix, sparse.csr_array):
            matrix.sort_indices()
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
    shares: Sequence = (),
    anchors: Sequence = (),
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
        tuple(map(float, shares)),
        tuple(tuple(map(str, cell)) for cell in anchors),
    )
    sizes = (len(term), block.n_columns, len(cells + baseline) if anchors else 0)
    if (len(own), len(centres), len(shares)) not in ((0, 0, 0), sizes):
        raise ValueError("its centres do not match its terms.")
    return block
