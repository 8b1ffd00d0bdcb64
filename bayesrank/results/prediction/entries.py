"""Read a frame of coming entries, and match its labels with those of a fit."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from bayesrank.data.connectivity import has_entries
from bayesrank.data.formula.columns import Rows, label
from bayesrank.data.formula.encoder import group_levels
from bayesrank.data.labels import Labels, encode, is_new, read_labels
from bayesrank.data.limits import check_contest_size
from bayesrank.data.pairs.coming import ComingMatches, coming_matches
from bayesrank.data.pairs.pairing import Pairing
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import Table, as_in_file, name_key
from bayesrank.errors import DataError, Option, listing, warn
from bayesrank.numerics.segments import starts_of
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.design import Design, Matrix
from bayesrank.terms.item_rows import ItemRows
from bayesrank.terms.term import Coded


class NewEntries(NamedTuple):
    """A frame of coming entries, as read."""

    lineups: Lineups
    labels: pd.DataFrame
    """The contest, the item and any side, indexed as the frame was."""
    new: np.ndarray
    others: pd.DataFrame
    """The frame's other columns."""
    matches: ComingMatches | None = None
    """Where the frame had a row per match: its entries are the rows above."""


def read_coming(entries: Any, data: Rankings, design: Design) -> NewEntries:
    """Read a frame with a row per entry or per match, or a list of items, with their traits."""
    entries = entries.to_frame() if isinstance(entries, Rankings) else entries
    is_list = isinstance(entries, list | tuple | np.ndarray | pd.Index | pd.Series)
    table = _table(pd.DataFrame({data.columns.item: list(entries)}) if is_list else entries)
    index = entries.index if isinstance(entries, pd.DataFrame) else pd.RangeIndex(len(table))
    table = replace(table, row=index.to_numpy())
    if matches := coming_matches(table, index, data):
        index = matches.entries.index
        table = replace(_table(matches.entries), row=index.to_numpy())
    table, names = _roles(table, data)
    read = {role: read_labels(table, name, role) for role, name in names.items()}
    contest = read.get("contest", encode(pd.Series(np.ones(len(table), int))))
    found = _positions(read["item"].names, data.items)
    items = _coded(read["item"], np.where(has_entries(data)[found], found, -1), data.n_items)
    _check_entries(table, contest, read["item"], items, "contest" in read, data)
    if "side" not in read and data.side is not None and not is_list:
        _check_no_teams(table, contest, data)

    unknown = np.zeros(len(table), bool)
    if is_list:
        groups, matrix = _with_own_traits(items, data, design)
    else:
        source = _source(table, matches.lacking if matches else None, _aliases(table, data))
        matrix, unknown = design.encoder.apply(source)
        groups = tuple(group.code_entries(source, items) for group in design.groups)
        if unknown.any():
            warn(
                f"A categorical term has a level that the fit has not seen, in "
                f"{source.where(unknown)}; it is taken as the reference level, and `new` marks "
                "it. To draw unseen levels from their population, fit the column in "
                + Option("groups")
                + "."
            )
    lineups = Lineups(*_sides(contest, read.get("side")), items, groups, matrix)
    shown = {"contest": 1} | {role: table.frame[name].array for role, name in names.items()}
    others = table.frame.drop(columns=list(names.values()))
    for coded in lineups.levels.values():
        unknown = unknown | coded.unseen
    return NewEntries(lineups, pd.DataFrame(shown, index), unknown, others, matches)


def _with_own_traits(
    items: Coded, data: Rankings, design: Design
) -> tuple[tuple[Coded | None, ...], Matrix]:
    """Named items as the leaderboard has them; an unseen one gets the average of the traits."""
    rows, position = ItemRows.of(data, design), np.minimum(items.codes, data.n_items)

    def chosen(matrix: csr_array, unseen: np.ndarray) -> csr_array:
        return vstack([matrix, csr_array(unseen[None])], format="csr")[position]

    groups = tuple(
        term.of_named(items)
        if coded is None
        else Coded(chosen(coded.matrix, np.zeros(coded.matrix.shape[1])), coded.new)
        for term, coded in zip(design.groups, rows.groups, strict=True)
    )
    entered = has_entries(data)
    return groups, chosen(rows.matrix, entered / entered.sum() @ rows.matrix)


def _table(frame: Any) -> Table:
    table = Table.from_frame(frame)
    if not len(table):
        raise DataError("There are no coming entries; give a row for each item in each contest.")
    return replace(table, frame=table.frame.rename(columns=str))


def _roles(table: Table, data: Rankings) -> tuple[Table, dict[str, str]]:
    """Find the columns of contest, item and side, by the training data's names or by these."""
    names: dict[str, str] = {}
    for role in ("contest", "item", "side"):
        trained = getattr(data.columns, role)
        wanted = [] if trained is None else [trained]
        if role not in data.covariates:
            wanted.append(role)
        found = [name for w in wanted if (name := as_in_file(table.names, w)) in table.names]
        parts = [as_in_file(table.names, part) for part in (trained or "").split(":")]
        given = [part for part in parts if part in table.names]
        has_key = len(given) == len(parts) > 1 and trained not in table.names
        if role == "contest" and given and (has_key or not found):
            # The training data's contests were told apart by several columns.
            spelt, codes = group_levels(_source(table), trained, given)
            table = replace(table, frame=table.frame.assign(**{trained: spelt[codes]}))
            names[role] = trained
        elif found:
            names[role] = found[0]
    if "item" not in names:
        raise DataError(
            f"The coming entries have no column {data.columns.item!r} for the item; their columns "
            f"are {listing(table.names, 20)}. Give a row per entry, with its contest's label in a "
            f"column {data.columns.contest!r}; or a row per match, with the sides in columns "
            f"{listing((data.columns.pairing or Pairing()).sides)}."
        )
    return table, names


def _aliases(table: Table, data: Rankings) -> dict[str, str]:
    """The columns of item and referee may go by the fitted data's names or by these words."""
    aliases = {}
    for role in ("item", "referee"):
        if (trained := getattr(data.columns, role)) and role not in data.covariates:
            for wanted, other in (trained, role), (role, trained):
                found = as_in_file(table.names, other)
                if found in table.names and as_in_file(table.names, wanted) not in table.names:
                    aliases[wanted] = found
    return aliases


def _source(
    table: Table, lacking: dict[str, str] | None = None, aliases: dict[str, str] | None = None
) -> Rows:
    """`lacking` says, of covariates that coming matches do not give, how to give them."""
    exact, remedies = Rows.of_frame(table.frame).column, lacking or {}

    def column(name: str) -> pd.Series:
        if remedy := remedies.get(as_in_file(list(remedies), name)):
            raise DataError(f"The model uses {name!r}, which the coming matches lack. " + remedy)
        return exact((aliases or {}).get(name) or as_in_file(table.names, name))

    return Rows(column, table.row)


def _spelling(name: object) -> str:
    """A label as a file would hold it: 7, 7.0 and "7" are alike, and "007" is not."""
    return unicodedata.normalize("NFC", label(name).strip())


def _coded(labels: Labels, positions: np.ndarray, n_known: int) -> Coded:
    """`positions` places each distinct label among the fit's, or is -1."""
    spelt = np.empty(len(positions), object)
    spelt[positions < 0] = [_spelling(name) for name in labels.names[positions < 0]]
    return Coded.of_labels(spelt, labels.codes, positions, n_known)


def _positions(names: pd.Index, items: pd.Index) -> np.ndarray:
    """Each name's position among the items, or -1. An exact match goes before one by spelling."""
    positions = items.astype(object).get_indexer(names.astype(object))
    if (unmatched := np.flatnonzero(positions < 0)).size:
        by_spelling = {_spelling(item): at for at, item in enumerate(items)}
        positions[unmatched] = [by_spelling.get(_spelling(name), -1) for name in names[unmatched]]
        _warn_of_lookalikes(names[positions < 0], items)
    return positions


def _warn_of_lookalikes(unseen: pd.Index, items: Iterable[object]) -> None:
    def outline(name: object) -> str:
        return name_key(_spelling(name).removesuffix(".0")).lstrip("0")

    known = {outline(item): item for item in items} if len(unseen) else {}
    if twins := [name for name in unseen if outline(name) in known]:
        more = f" (the first of {len(twins):,} such cases)" if len(twins) > 1 else ""
        warn(
            f"The item {str(twins[0])!r} is taken as new, though the fit knows "
            f"{str(known[outline(twins[0])])!r}{more}. If they are one, spell them alike."
        )


def _check_entries(
    table: Table, contest: Labels, item: Labels, items: Coded, has_contests: bool, data: Rankings
) -> None:
    sizes = np.bincount(contest.codes)
    check_contest_size(int(sizes.max()), contest.names[sizes.argmax()])
    keys = contest.codes.astype(np.int64) << 32 | items.codes
    repeated = pd.Index(keys).duplicated()
    if repeated.any():
        other = int(repeated.argmax())
        rows = f"rows {table.row[np.argmax(keys == keys[other])]} and {table.row[other]}"
        where = f"contest {contest.name_at(other)}" if has_contests else "the line-up"
        raise DataError(
            f"Item {item.name_at(other)} is in {where} more than once ({rows}). Remove the repeat; "
            f"if these are different contests, tell them apart in column {data.columns.contest!r}."
        )


def _check_no_teams(table: Table, contest: Labels, data: Rankings) -> None:
    """Two entries can only be rivals; more could be teams whose column was forgotten."""
    if np.bincount(contest.codes).max() > 2:
        raise DataError(
            f"The fit is of teams, but the coming entries have no column {data.columns.side!r} "
            f"for the side; their columns are {listing(table.names, 20)}. Add it; where each plays "
            "alone, give each entry a side of its own."
        )


def _sides(contest: Labels, side: Labels | None) -> tuple[np.ndarray, np.ndarray]:
    """Number the sides contest by contest; give the contests' starts, and each entry's side."""
    within = np.arange(len(contest.codes)) if side is None else side.codes
    keys = contest.codes.astype(np.int64) << 32 | within
    order = np.argsort(keys, kind="stable")
    leads = is_new(keys[order])
    number = np.empty(len(keys), np.int64)
    number[order] = np.cumsum(leads) - 1
    return starts_of(np.bincount(contest.codes[order][leads])), number
