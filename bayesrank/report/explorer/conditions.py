"""What a reader can set for each rival, such as playing at home, or a car."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from bayesrank.data.formula.columns import label
from bayesrank.report import words
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.fit import Fit
from bayesrank.terms.groups import Group

_MOST_CONDITIONS, _MOST_LEVELS, _MOST_NUMBERS = 12, 200, 40


@dataclass
class Conditions:
    """Each choice is a sum of weights on some coefficients, numbered on from `first_row`."""

    first_row: int
    offered: list[dict[str, Any]] = field(default_factory=list)
    coefficients: list[Contrasts] = field(default_factory=list)

    @classmethod
    def of(cls, fit: Fit, first_row: int) -> Self:
        found = cls(first_row)
        for name, columns in list(_standing_alone(fit).items())[:_MOST_CONDITIONS]:
            found._add_column(fit, name, columns)
        for group in fit.design.listed_groups[:_MOST_CONDITIONS]:
            if isinstance(group, Group) and {"item", fit.data.columns.item}.isdisjoint(
                group.crossed
            ):
                found._add_group(group)
        return found

    def _add_column(self, fit: Fit, name: str, columns: np.ndarray) -> None:
        design, column = fit.design, fit.data.column(name)
        codes, values = pd.factorize(column, sort=pd.api.types.is_numeric_dtype(column))
        counts = np.bincount(codes)
        chosen, usual = _commonest(counts), int(counts.argmax())
        labels = [label(value) for value in values]
        if pd.api.types.is_numeric_dtype(column):
            shares = counts.cumsum() / counts.sum()
            usual = int(np.searchsorted(shares, 0.5))
            if len(values) > _MOST_NUMBERS:
                chosen = np.union1d(np.searchsorted(shares, np.arange(1, 20) / 20), [usual])
                labels = [f"{value:,.6g}" for value in values]
            if set(values) == {0, 1}:
                labels, usual = ["no", "yes"], 0
        else:
            chosen = chosen[np.argsort([labels[n] for n in chosen])]
        entry = np.zeros(len(values), int)
        entry[codes] = np.arange(len(codes))
        rows = csr_array(design.matrix[entry[[usual, *chosen]]])[:, columns].toarray()
        changes = rows[1:] - rows[0]
        columns, changes = columns[changes.any(axis=0)], changes[:, changes.any(axis=0)]
        # In units of a typical difference, so that rounding costs the same for every term.
        effects = Contrasts({"effect": csr_array(diags_array(design.scale))[columns]})
        weights = changes / design.scale[columns]
        self._add(name, [labels[n] for n in chosen], chosen == usual, weights, effects)

    def _add_group(self, group: Group) -> None:
        counts = np.bincount(group.codes, minlength=len(group.levels))
        chosen = _commonest(counts)
        # A difference needs no origin, and the levels' mean is what the data tell least about.
        rows = np.eye(len(chosen)) - 1 / len(chosen)
        levels = Contrasts.of_variable(group.variable, len(counts)).weights[group.variable][chosen]
        effects = Contrasts({group.variable: csr_array(rows) @ levels})
        labels = group.levels[chosen].tolist()
        self._add(group.name, labels, chosen == counts.argmax(), np.eye(len(chosen)), effects)

    def _add(
        self, name: str, labels: list[str], is_usual: np.ndarray, weights: Any, rows: Contrasts
    ) -> None:
        first = self.first_row + sum(map(len, self.coefficients))
        choices = [
            {
                "label": words.clipped(text, 60),
                "weights": [[first + int(n), float(row[n])] for n in np.flatnonzero(row)],
            }
            for text, row in zip(labels, weights, strict=True)
        ]
        usual = int(is_usual.argmax())
        self.offered.append({"name": words.clipped(name, 60), "usual": usual, "choices": choices})
        self.coefficients.append(rows)


def _standing_alone(fit: Fit) -> dict[str, np.ndarray]:
    """The data's columns that are conditions and are crossed with none, and their effects."""
    design, tied = fit.design, set()
    found: dict[str, list[int]] = {}
    for block, columns in design.encoder.by_block():
        if len(block.inputs) > 1 or design.roles.is_trait[columns].any():
            tied |= block.inputs
        for name in block.inputs:
            found[name] = [*found.get(name, []), *range(columns.start, columns.stop)]
    return {name: np.array(columns) for name, columns in found.items() if name not in tied}


def _commonest(counts: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
