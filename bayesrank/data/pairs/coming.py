"""Coming matches, a row each: to a row per entry for the model, and its answer back."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.labels import others, read_labels
from bayesrank.data.pairs.covariates import Paired, entry_covariates, paired_columns
from bayesrank.data.pairs.finding import Proposal, is_usual, proposals
from bayesrank.data.pairs.names import key_of
from bayesrank.data.pairs.pairing import Pairing
from bayesrank.data.pairs.sides import Sides
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import Table, as_in_file
from bayesrank.errors import DataError, listing


class ComingMatches(NamedTuple):
    """A table with a row per match, and the same as entries."""

    sides: pd.DataFrame
    """The two sides' columns, as given."""
    words: tuple[str, str]
    entries: pd.DataFrame
    """Two rows for each match, first side first, which both have its index."""
    lacking: dict[str, str]
    """For each covariate that the table does not give, where it was expected."""

    def answer(self, chances: pd.DataFrame) -> pd.DataFrame:
        """From the entries' chances, a row per match."""
        wins = [name for name in chances if name.startswith("p_win")]
        first, second = (
            {name.replace("win", word): chances[name].to_numpy()[side::2] for name in wins}
            for side, word in enumerate(self.words)
        )
        draw = {"p_draw": chances["p_draw"].to_numpy()[::2]} if "p_draw" in chances else {}
        new = chances["new"].to_numpy().reshape(-1, 2).any(axis=1)
        return self.sides.assign(**first, **draw, **second, new=new)


def coming_matches(table: Table, index: pd.Index, data: Rankings) -> ComingMatches | None:
    """Read a table as matches; None if it has a column of items, or no two sides."""
    item = data.columns.item, "item"
    if any(as_in_file(table.names, n) in table.names and n not in data.covariates for n in item):
        return None
    fitted = data.columns.pairing
    if (sides := _sides(table, fitted or Pairing(), data.items)) is None:
        return None
    _check_sides(table, sides)
    names = [name for name in table.names if name not in sides.columns]
    table.check_distinct(names)
    paired = paired_columns(names, sides)
    lacking: dict[str, str] = {}
    indicators: tuple[str, ...] = ()
    if fitted is not None:
        paired, lacking = _as_fitted(names, paired, sides, fitted)
        indicators = fitted.indicators if sides.is_ordered else ()
        for name in fitted.indicators[len(indicators) :]:
            lacking[name] = f"It marks a side, so give the sides as {listing(fitted.sides)}."

    # A column of the whole match cannot stand in for one that differs by side.
    taken = {key_of(name) for name in (*paired, *lacking, *indicators, "side")}
    unused = [*sides.columns, *(name for name in names if key_of(name) in taken)]
    entries = entry_covariates(table, unused, paired, indicators, np.zeros(len(table), bool))
    both = pd.concat([table.frame[name] for name in sides.columns], ignore_index=True)
    order = np.arange(len(both)).reshape(2, -1).T.ravel()
    entries[data.columns.item] = both.array.take(order)
    entries[data.columns.contest] = np.repeat(np.arange(1, len(table) + 1), 2)
    given = table.frame[list(sides.columns)].set_axis(index)
    return ComingMatches(given, sides.words, entries.set_axis(index.repeat(2)), lacking)


def _sides(table: Table, fitted: Pairing, items: pd.Index) -> Sides | None:
    """The fitted columns; or else, of those named as sides, the ones that hold most known items."""
    a, b = (as_in_file(table.names, name) for name in fitted.sides)
    if a in table.names and b in table.names:
        return Sides(a, b)
    known = items.astype("str")

    def share_known(sides: Sides) -> float:
        cells = table.frame[list(sides.columns)].head(1_000).astype("str")
        return float(cells.isin(known).to_numpy().mean())

    def may_be_sides(proposal: Proposal) -> bool:
        are_numbers = pd.api.types.is_numeric_dtype(table.frame[proposal.sides.a])
        are_labels = proposal.is_id or not are_numbers
        return is_usual(proposal) or (are_labels and share_known(proposal.sides) > 0.5)

    if not (found := list(filter(may_be_sides, proposals(table.names)))):
        return None
    sides = max(found, key=lambda p: (share_known(p.sides), -p.tier, not p.is_id)).sides
    is_turned = sides.words == fitted.words[::-1]
    return replace(sides, a=sides.b, b=sides.a) if is_turned else sides


def _check_sides(table: Table, sides: Sides) -> None:
    first, second = (read_labels(table, name, role) for role, name in sides.roles.items())
    same = second.names.astype(object).get_indexer(first.names.astype(object))[first.codes]
    if (itself := same == second.codes).any():
        at = int(itself.argmax())
        raise DataError(
            f"In row {table.row[at]}, item {first.name_at(at)} meets itself"
            f"{others(itself.sum())}. Correct or remove the row."
        )


def _as_fitted(
    names: list[Hashable], found: Paired, sides: Sides, fitted: Pairing
) -> tuple[Paired, dict[str, str]]:
    """The columns of each fitted covariate. Zeros fill in only for a side that had none then."""
    by_key = {key_of(name): columns for name, columns in found.items()}
    same_sides = list(map(key_of, sides.columns)) == list(map(key_of, fitted.sides))
    paired: Paired = {}
    lacking = {}
    for covariate, *before in fitted.paired:
        first, second = (name and as_in_file(names, name) for name in before)
        now = by_key.get(key_of(covariate), (None, None))
        if all(column is not None or not had for column, had in zip(now, before, strict=True)):
            paired[covariate] = now
        elif same_sides and all(name is None or name in names for name in (first, second)):
            paired[covariate] = first, second
        else:
            lacking[covariate] = _expected(covariate, before, sides, same_sides)
    return paired, lacking


def _expected(covariate: str, before: list[str | None], sides: Sides, same_sides: bool) -> str:
    renamed = [f"{side}_{covariate}" for side in sides.columns]
    names = [old if same_sides else new for old, new in zip(before, renamed, strict=True) if old]
    return f"In a row per match, give it as {listing(names)}."
