"""Each term is a condition, which is adjusted for, or a trait, which is part of the item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from bayesrank.data.formula.encoder import Encoder, Matrix
from bayesrank.data.formula.variation import within_items
from bayesrank.data.rankings import Rankings


@dataclass(frozen=True, eq=False)
class Roles:
    """The role of each term, and the items' own values that follow from it."""

    is_trait: np.ndarray
    """bool per term."""
    follows_results: np.ndarray
    """bool per term: earlier results change its later values."""
    adjusted: np.ndarray
    """The positions of the terms on which the strengths' prior mean is regressed."""
    item_means: Matrix
    """Items by adjusted terms. The prior mean of the strengths is `(item_means - centre) @ γ`."""
    centre: np.ndarray
    latest: Matrix
    """Items by terms: each item's latest value of a trait, and zero for a condition."""
    last_entry: np.ndarray
    """Per item, the position of its latest entry."""

    @classmethod
    def of(
        cls, data: Rankings, encoder: Encoder, matrix: Matrix, given: Mapping[str, str] | None
    ) -> Self:
        none = np.zeros(matrix.shape[1], bool)
        adjusted = np.flatnonzero(within_items(data, matrix))
        weight = np.repeat(data.weight, np.diff(data.starts))
        entries = np.bincount(data.item, weight, data.n_items)
        shape = (data.n_items, data.n_entries)
        pointers = np.arange(data.n_entries + 1)
        averaging = sparse.csc_array((weight / entries[data.item], data.item, pointers), shape)
        means = averaging @ matrix[:, adjusted]
        means = sparse.csr_array(means) if sparse.issparse(means) else means
        centre = means.T @ (entries / entries.sum())
        if not entries.all():
            means = means + sparse.csr_array((entries == 0)[:, None] * 1.0) @ sparse.csr_array(
                centre[None]
            )
        latest = sparse.csr_array((data.n_items, matrix.shape[1]))
        last_entry = np.zeros(data.n_items, np.int64)
        last_entry[data.item] = np.arange(data.n_entries)
        return cls(none, none, adjusted, means, centre, latest, last_entry)

    @property
    def names(self) -> np.ndarray:
        return np.where(self.is_trait, "trait", "condition")
