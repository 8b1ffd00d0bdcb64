"""A term of the score: an entry scores the sum over terms of `columns @ coefficients`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.encoder import Matrix
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.blocks import BlockProduct
from bayesrank.numerics.predictor import one_hot
from bayesrank.terms.context import Context

_NO_KEYS = np.empty(0, np.uint64)


class Coded(NamedTuple):
    """Rows in a random term's columns, and then in a column for each level that the fit lacks.

    The coefficient of such a level is drawn from the term's population.
    """

    matrix: csr_array
    new: np.ndarray = _NO_KEYS
    """uint64 per new level: a hash of its label, which sets its random values."""
    unseen: np.ndarray | bool = False
    """Per row, whether to tell the user that it holds something unseen."""
    is_averaged: bool = False
    """Whether the new levels are those of anyone at all, so that a chance is their average."""

    @classmethod
    def of_labels(cls, labels: Any, codes: np.ndarray, positions: np.ndarray, n_known: int) -> Self:
        """Row r has `labels[codes[r]]`; `positions` places each label among the fit's, or is -1."""
        is_new = positions < 0
        number, distinct = pd.factorize(np.asarray(labels, object)[is_new])
        positions = positions.astype(np.int32)
        positions[is_new] = n_known + number
        matrix = one_hot(positions[codes], n_known + len(distinct))
        return cls(matrix, pd.util.hash_array(distinct), is_new[codes])

    @property
    def n_known(self) -> int:
        return self.matrix.shape[1] - len(self.new)

    @property
    def codes(self) -> np.ndarray:
        """Each row's level, for a term in which a row has just one."""
        return self.matrix.indices


@dataclass(frozen=True, eq=False)
class Term:
    """Coefficients, one for each level, and the entries that they add to."""

    name: str
    levels: pd.Index

    @property
    def variable(self) -> str:
        """The coefficients' name in a PyMC model and in a posterior."""
        raise NotImplementedError

    def columns(self) -> Matrix:
        """Entries by levels."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Covariates(Term):
    """The formula's columns, whose effects have normal priors of known SD."""

    matrix: Matrix

    variable = "effect"

    def columns(self) -> Matrix:
        return self.matrix


@dataclass(frozen=True, eq=False)
class RandomTerm(Term):
    """Coefficients ~ Normal(0, sd² `precision()`⁻¹), with the SD learnt from the data.

    By default they are independent, and an entry has one level. A subclass gives `code`.
    """

    codes: np.ndarray
    """int32 per entry: a position in `levels`."""

    sd_prior: ClassVar[str] = "group_sd"
    """The field of `Priors` that is the scale of the half-normal prior on the SD."""
    role: ClassVar[str] = "group"
    """In `effects()`. Only a group's levels have a table of their own."""
    may_nest: ClassVar[bool] = False
    """Whether it is plain indicators, whose levels may lie within another term's."""

    @property
    def stem(self) -> str:
        """The name, without the characters that PyMC or netCDF refuse."""
        return "".join(letter if letter.isalnum() else "_" for letter in self.name).strip("_")

    # The suffixes keep clear of the library's own names.
    @property
    def variable(self) -> str:
        return f"{self.stem}_group_effect"

    @property
    def sd_variable(self) -> str:
        return f"{self.stem}_group_sd"

    @property
    def dim(self) -> str:
        return f"{self.stem}_level"

    @property
    def sd_label(self) -> str:
        """The SD's row in `effects()`."""
        return f"sd({self.name})"

    def sd_scale(self, priors: Any) -> float:
        """The scale of the half-normal prior on the SD."""
        return getattr(priors, self.sd_prior)

    def columns(self) -> csr_array:
        return one_hot(self.codes, len(self.levels))

    def precision(self) -> csr_array:
        """The prior precision of the coefficients where the SD is 1."""
        return eye_array(len(self.levels), format="csr")

    def add_variable(self, sd: Any, information: np.ndarray, independent: Callable[[], Any]) -> Any:
        """Add the coefficients to the current PyMC model.

        `independent()` adds Normal(0, sd) ones in the form that samples fastest. `information`
        is roughly the Fisher information in each.
        """
        return independent()

    def preconditioner(self, precision: Any, usual: BlockProduct) -> BlockProduct:
        """Roughly the inverse of `laplace`'s `Precision`; it sets only the speed.

        `usual` inverts the prior's tridiagonal part plus the information's diagonal.
        """
        return usual

    def subset(self, entries: np.ndarray) -> Self:
        """The term for some entries, with the levels of the whole."""
        return replace(self, codes=self.codes[entries])

    def changes_for_an_item(self, data: Rankings) -> bool:
        one_level = np.zeros(data.n_items, self.codes.dtype)
        one_level[data.item] = self.codes
        return bool((one_level[data.item] != self.codes).any())

    def code(self, rows: Rows) -> Coded:
        """Code entries that the fit has not seen."""
        raise NotImplementedError

    def code_entries(self, rows: Rows, items: Coded) -> Coded:
        """`code`, for a term that also needs to know each row's item."""
        return self.code(rows)

    def in_leaderboard(self, context: Context) -> Coded | None:
        """What the term adds to each item in a leaderboard; None if it is held equal."""
        return None

    def of_named(self, items: Coded) -> Coded | None:
        """What a term that the leaderboard holds equal adds where items meet by name alone."""
        return None


@dataclass(frozen=True, eq=False)
class Strengths(RandomTerm):
    """One coefficient per item. New rows are coded where their items are read."""

    variable = "strength"
    sd_variable = "strength_sd"
    dim = "item"
    sd_prior = "strength_sd"
    may_nest = True
