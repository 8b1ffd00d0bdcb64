"""What a reader can set for each rival, such as playing at home, or a car."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array

from bayesrank.data.formula.columns import label
from bayesrank.errors import BayesRankError
from bayesrank.report import words
from bayesrank.report.digest import Digest, columns_of
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.fit import Fit
from bayesrank.terms.groups import Group

_MOST_CONDITIONS, _MOST_LEVELS, _MOST_NUMBERS, _MOST_COMBINATIONS = 12, 200, 40, 2_000


class Menu(NamedTuple):
    name: str
    labels: list[str]
    usual: int
    is_shared: bool = False
    """Whether it is set once for the contest, and not for each side."""

    def data(self) -> dict[str, Any]:
        name, *labels = (words.clipped(text, 60) for text in (self.name, *self.labels))
        return {"name": name, "labels": labels, "usual": self.usual, "isShared": self.is_shared}


@dataclass
class Conditions:
    """A condition is some menus. Each combination of their choices, the last menu's changing
    fastest, is a sum of weights on some coefficients, which are numbered on from `first_row`.
    """

    first_row: int
    offered: list[dict[str, Any]] = field(default_factory=list)
    coefficients: list[Contrasts] = field(default_factory=list)

    @classmethod
    def of(cls, digest: Digest, first_row: int) -> Self:
        found = cls(first_row)
        for names in _settable(digest)[:_MOST_CONDITIONS]:
            found._add_columns(digest, sorted(names))
        for group in digest.own_groups[:_MOST_CONDITIONS]:
            if isinstance(group, Group):
                found._add_group(group)
        return found

    def _add_columns(self, digest: Digest, names: list[str]) -> None:
        data, design = digest.fit.data, digest.fit.design
        menus, values = zip(*(_menu(digest, name) for name in names), strict=True)
        if (size := math.prod(map(len, values))) > _MOST_COMBINATIONS:
            return
        others = {name for block in design.encoder.blocks for name in block.inputs} - {*names}
        frame = pd.MultiIndex.from_product(values, names=names).to_frame(index=False)
        for name in others:
            frame[name] = data.column(name).array.take(np.zeros(size, int))
        try:
            rows, is_unknown = design.encoder.encode(frame)
        except BayesRankError:  # some combinations have no value, as in log(a - b)
            return
        columns = np.concatenate(
            [np.r_[part] for block, part in design.encoder.by_block() if block.inputs <= {*names}]
        )
        columns = columns[np.unique(csr_array(rows)[:, columns].indices)]
        # In units of a typical difference, so that rounding costs the same for every term.
        effects = Contrasts({"effect": csr_array(diags_array(design.scale))[columns]})
        weights = csr_array(rows)[:, columns] @ diags_array(1 / design.scale[columns])
        self._add(list(menus), weights, effects, is_unknown)

    def _add_group(self, group: Group) -> None:
        counts = np.bincount(group.codes, minlength=len(group.levels))
        chosen = _commonest(counts)
        # A difference needs no origin, and the levels' mean is what the data tell least about.
        rows = np.eye(len(chosen)) - 1 / len(chosen)
        levels = Contrasts.of_variable(group.variable, len(counts)).weights[group.variable][chosen]
        effects = Contrasts({group.variable: csr_array(rows) @ levels})
        name, labels = words.series(group.crossed), group.levels[chosen].tolist()
        menu = Menu(name, labels, int(counts[chosen].argmax()))
        self._add([menu], eye_array(len(chosen)), effects, np.zeros(len(chosen), bool))

    def _add(
        self, menus: list[Menu], weights: Any, rows: Contrasts, is_unknown: np.ndarray
    ) -> None:
        first, weights = self.first_row + sum(map(len, self.coefficients)), weights.tolil()
        sums = [
            None if unknown else [[first + n, value] for n, value in zip(*row, strict=True)]
            for *row, unknown in zip(weights.rows, weights.data, is_unknown, strict=True)
        ]
        self.offered.append({"menus": [menu.data() for menu in menus], "weights": sums})
        self.coefficients.append(rows)


def _settable(digest: Digest) -> list[set[str]]:
    """The sets of the data's columns that terms tie together, unless their effect is by item."""
    fit: Fit = digest.fit
    design, found = fit.design, list[set[str]]()
    by_item = {*digest.item_columns, *design.roles.trait_columns}
    for group in design.groups:
        if not digest.item_columns.isdisjoint(columns_of(group)):
            by_item.update(name for name in columns_of(group) if not digest.is_shared(name))
    for block, columns in design.encoder.by_block():
        if design.roles.is_trait[columns].any():
            by_item |= block.inputs
        tied = block.inputs.union(*(names for names in found if names & block.inputs))
        found = [*(names for names in found if not names & tied), tied]
    return [names for names in found if not names & by_item]


def _menu(digest: Digest, name: str) -> tuple[Menu, Any]:
    """With the value behind each label."""
    column = digest.fit.data.column(name)
    is_number, blocks = pd.api.types.is_numeric_dtype(column), digest.fit.design.encoder.blocks
    has_levels = any(name in f.inputs for block in blocks for f in block.categorical_factors)
    codes, values = pd.factorize(column, sort=is_number)
    counts = np.bincount(codes)
    if not is_number:
        chosen = sorted(_commonest(counts), key=lambda n: label(values[n]))
        values, usual = values[chosen], int(counts[chosen].argmax())
    else:
        if has_levels:
            values = values[_commonest(counts)]
        elif len(values) > _MOST_NUMBERS:
            values = _round_values(column.to_numpy(float))
        usual = int(np.abs(np.asarray(values, float) - column.astype(float).median()).argmin())
    labels = [f"{value:.10g}" if is_number else label(value) for value in values]
    if is_number and set(values) == {0, 1}:
        labels, usual = ["no", "yes"], 0
    return Menu(name, labels, usual, digest.is_shared(name)), values


def _round_values(numbers: np.ndarray) -> np.ndarray:
    """Some twenty across the data's range, with as few digits as tell most of them apart."""
    exact = np.unique(np.quantile(numbers, np.arange(1, 20) / 20, method="nearest"))
    gap = np.median(np.diff(exact)) if len(exact) > 1 else np.ptp(numbers)
    rounded = exact.round(-math.floor(math.log10(gap))) + 0.0  # no minus zero
    # Outside the data's range a term such as a logarithm may have no value.
    return np.unique(rounded.clip(numbers.min(), numbers.max()))


def _commonest(counts: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
