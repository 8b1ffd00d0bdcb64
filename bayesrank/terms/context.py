"""The context of a leaderboard: values for some columns, as in ``{"surface": "Clay"}``."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import Rows, label
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import as_in_file
from bayesrank.errors import ModelError, Option, listing

if TYPE_CHECKING:
    from bayesrank.terms.walk import Walk


class Context:
    """A row per item, with the values given and the latest of the item's own."""

    time: float
    """Where strengths drift, the time on their clock."""

    def __init__(
        self,
        data: Rankings,
        at: Mapping[str, Any] | None,
        last_entry: np.ndarray,
        traits: Collection[str],
        walk: "Walk | None" = None,
    ) -> None:
        if not isinstance(at, Mapping | None):
            example = Option(at={"surface": "Clay"})
            raise ModelError(Option.named("at") + f" is {at!r}; give values, as in " + example)
        self._data, self._last_entry = data, last_entry
        self._traits = set(map(self._spelt, traits))
        given = {self._spelt(name): value for name, value in (at or {}).items()}
        self._values = {n: _single(v, data.column(n)) for n, v in given.items()}
        self._unused = set(self._values)
        self.rows = Rows(self._column, data.items)
        if walk is not None:
            self._unused.discard(walk.name)
            self.time = walk.time_of(self._values.get(walk.name))
            self._last_entry = walk.entry[walk.last_nodes(self.time)]

    def value(self, name: str) -> Any:
        """The value given for a column, or None. Asking counts as using it."""
        self._unused.discard(self._spelt(name))
        return self._typed(self._spelt(name)) if self._spelt(name) in self._values else None

    def settles(self, names: Collection[str]) -> bool:
        """Whether it sets one of a term's columns, and each of the others is set or the item's."""
        names = set(map(self._spelt, names))
        if names.isdisjoint(self._values) or not all(map(self._is_own, names - {*self._values})):
            return False
        self._unused -= names
        return True

    def refuse_level(self, names: Collection[str]) -> NoReturn:
        """For a term that has none of the rows' levels."""
        said = [
            f"{name!r} is {label(self._typed(name))!r}, and the data have "
            f"{listing(map(label, self._data.column(name).unique()))}"
            for name in self._values
            if name in map(self._spelt, names)
        ]
        raise ModelError(f"The fit knows nothing of this context: {'; '.join(said)}.")

    def check_all_used(self) -> None:
        for name in sorted(self._unused):
            raise ModelError(
                f"Nothing in this model makes the leaderboard depend on {name!r} alone. Fit it "
                "with " + Option(groups=[f"{self._data.columns.item}:{name}"]) + "."
            )

    def _spelt(self, name: str) -> str:
        data = self._data
        if name == "referee" and data.has_referees and name not in data.covariates:
            return data.columns.referee or name
        return as_in_file(data.column_names, name)

    def _typed(self, name: str) -> Any:
        return _typed(self._values[name], self._data.column(name))

    def _is_own(self, name: str) -> bool:
        if name in self._traits:
            return True
        codes = pd.factorize(self._data.column(name))[0]
        return bool((codes[self._last_entry][self._data.item] == codes).all())

    def _column(self, name: str) -> pd.Series:
        name, data = self._spelt(name), self._data
        if name in self._values:
            return pd.Series([self._typed(name)] * data.n_items)
        if name == data.columns.item:
            return pd.Series(data.items)
        return data.column(name).take(self._last_entry).reset_index(drop=True)


def _single(value: Any, column: pd.Series) -> Any:
    if np.ndim(value) or value is None:
        raise ModelError(f"The context gives {column.name!r} as {value!r}; give it one value.")
    return value


def _typed(value: Any, column: pd.Series) -> Any:
    """A value of the column's own type; the command line gives all as text."""
    if not pd.api.types.is_numeric_dtype(column):
        return value
    try:
        number = float({"true": 1, "false": 0}.get(str(value).lower(), value))
    except (TypeError, ValueError):
        raise ModelError(f"The column {column.name!r} holds numbers, not {value!r}.") from None
    return bool(number) if pd.api.types.is_bool_dtype(column) else number
