"""Ties in orderings that could pass for the name of one item: `a=b`, and tuples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Entries
from bayesrank.data.labels import encode
from bayesrank.data.table import Table
from bayesrank.errors import DataError, listing


def tuples_are_ties(names: list[Any]) -> bool:
    """Tuples are labels, as in (driver, season), only if all items are tuples of one length."""
    is_tuple = {issubclass(kind, tuple) for kind in set(map(type, names))}
    if is_tuple != {True}:
        return True in is_tuple
    if len(set(map(len, names))) > 1:
        return True
    seen_at: dict[str, int] = {}
    for name in names:
        for position, part in enumerate(name):
            if isinstance(part, str) and seen_at.setdefault(part, position) != position:
                raise DataError(
                    f"{name!r} could be a tie or the label of one item. Write a tie as a set, as "
                    "in {'a', 'b'}, and a label as text."
                )
    return False


def split_typed_ties(table: Table, entries: Entries, n_places: int = 0) -> tuple[Table, Entries]:
    """Read `a=b` as a tie, unless it is a name such as `E=mc2` or `k=3`."""
    codes, names = entries.item
    if names.dtype != "str" or not (joined := names.str.contains("=", regex=False)).any():
        return table, entries
    alone = set(names[~joined])
    parted = {
        code: [part.strip() for part in names[code].split("=")]
        for code in np.flatnonzero(joined).tolist()
    }
    for code, parts in parted.items():
        if any(parts) and not all(parts) and alone.issuperset(filter(None, parts)):
            raise DataError(
                f"Row {table.row[entries.source[np.argmax(codes == code)]]} has {names[code]!r}, "
                "which does not say with whom the item ties. Put tied items in one cell, as in "
                "'a=b'; if it is another item, rename it."
            )
    known = alone.union(*(parts for parts in parted.values() if not alone.isdisjoint(parts)))
    ties = {
        code: parts
        for code, parts in parted.items()
        if all(parts) and (not known.isdisjoint(parts) or len(names) < n_places)
    }
    if ties:  # the file writes ties so, and items that are always tied have no other sign
        ties = {code: parts for code, parts in parted.items() if code in ties or _are_words(parts)}
    # Names that share a part, as with k and k=2, would put an item in a contest twice.
    split, origin = _split(entries, ties)
    keys = split.contest.astype(np.int64) * len(split.item.names) + split.item.codes
    clashing = set(codes[origin[pd.Index(keys).duplicated(keep=False)]].tolist())
    ties = {k: parts for k, parts in ties.items() if k not in clashing or alone.issuperset(parts)}
    for read_as, labels in ("ties", names[list(ties)]), ("names", names.delete(list(ties))):
        if shown := [label for label in labels if "=" in label]:
            table = table.noting(f"These were read as {read_as}: {listing(shown, 3)}.")
    return table, _split(entries, ties)[0]


def _are_words(parts: list[str]) -> bool:
    return all(len(part) > 1 and part[0].isalpha() for part in parts)


def _split(entries: Entries, ties: dict[int, list[str]]) -> tuple[Entries, np.ndarray]:
    """An entry for each member of the labels that are ties, and the entry that it came from."""
    codes, names = entries.item
    members = [ties.get(code, [name]) for code, name in enumerate(names)]
    sizes = np.array([len(parts) for parts in members])
    flat = encode(pd.Series([part for parts in members for part in parts], dtype="str"))
    origin = np.repeat(np.arange(len(codes)), sizes[codes])
    within = np.arange(len(origin)) - np.searchsorted(origin, origin)
    item = flat.take((np.cumsum(sizes) - sizes)[codes[origin]] + within)
    return replace(entries.take(origin), item=item), origin
