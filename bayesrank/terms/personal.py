"""Personal deviations: in the contests of one referee, or prompt, item i scores λ_i + u_ri."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.encoder import group_levels
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, Option
from bayesrank.terms.groups import Group
from bayesrank.terms.term import Coded


@dataclass(frozen=True, eq=False)
class Personal(Group):
    """`crossed` is the column of items, and then that of referees or prompts."""

    sd_prior = "personal_sd"
    role = "personal"

    def code(self, rows: Rows) -> Coded:
        """Rows that name no referee are those of a new one."""
        try:
            rows.column(self.crossed[1])
        except DataError:
            items = rows.levels(self.crossed[0])
            return self._of_anyone(items.labels, items.codes)
        return super().code(rows)

    def of_named(self, items: Coded) -> Coded:
        """Shares of preference are averages over people, not the choices of an average one."""
        return self._of_anyone(items.codes.astype(str), np.arange(len(items.codes)))

    def _of_anyone(self, labels: Any, codes: np.ndarray) -> Coded:
        coded = Coded.of_labels(labels, codes, np.full(len(labels), -1), len(self.levels))
        return coded._replace(unseen=False, is_averaged=True)


def personal_columns(data: Rankings, personal: bool | str | Sequence[str]) -> tuple[str, ...]:
    """The columns that an option `personal` names; True stands for the referees."""
    if personal is True:
        if not data.has_referees:
            raise ModelError(
                Option(personal=True)
                + " needs to know who gave each ranking. Read the data with "
                + Option("referee")
                + "."
            )
        return (data.columns.referee_name,)
    return () if personal in (False, "auto") else tuple(personal)


def build_personal(data: Rankings, columns: Sequence[str]) -> tuple[Personal, ...]:
    rows, terms = Rows(data.column, data.row), []
    for column in columns:
        if is_mixed(data, pd.factorize(data.column(column))[0]).any():
            raise ModelError(
                f"The column {column!r} differs within a contest, so it is no referee or prompt. "
                "For an effect of each item at each of its levels, use "
                + Option(groups=[f"{data.columns.item}:{column}"])
                + "."
            )
        crossed = data.columns.item, column
        name = ":".join(crossed)
        terms.append(Personal(name, *group_levels(rows, name, crossed), crossed, "_personal"))
    return tuple(terms)
