"""Linear functions of a fit's coefficients, such as the rows of a leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from bayesrank.numerics.variances import Baseline
from bayesrank.terms.design import Design
from bayesrank.terms.item_rows import ItemRows


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Row r is Σ weights[v][r] @ variable v, less its baseline, plus any unseen levels' effects."""

    weights: Mapping[str, csr_array]
    """By variable: rows by that variable's values. The first has each row's own coefficient."""
    baseline: Baseline | None = None
    unseen: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By the variable that is a term's SD: each row's multiple of a fresh draw from that term."""

    @classmethod
    def of_variable(cls, name: str, size: int) -> Self:
        return cls({name: eye_array(size, format="csr")})

    @classmethod
    def of_items(cls, design: Design, rows: ItemRows, strength: str = "strength") -> Self:
        weights, unseen = {strength: eye_array(rows.matrix.shape[0], format="csr")}, {}
        for term, coded in zip(design.groups, rows.groups, strict=True):
            if coded is None:
                continue
            weights[term.variable] = coded.matrix[:, : coded.n_known]
            if len(coded.new):
                squares = coded.matrix[:, coded.n_known :].power(2).sum(axis=1)
                unseen[term.sd_variable] = np.sqrt(squares)
        if rows.matrix.nnz:
            weights["effect"] = rows.matrix
        return cls(weights, None, unseen)

    def __len__(self) -> int:
        return next(iter(self.weights.values())).shape[0]

    @property
    def is_plain(self) -> bool:
        """Whether each row is one coefficient, apart from its baseline."""
        return len(self.weights) == 1

    def measured_from(self, baseline: Baseline | None) -> Self:
        return replace(self, baseline=baseline)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Some rows, without the baseline."""
        weights = {name: matrix[rows] for name, matrix in self.weights.items()}
        return type(self)(weights, None, {name: each[rows] for name, each in self.unseen.items()})
