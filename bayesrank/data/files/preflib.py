"""PrefLib's ordinal formats: soc, soi, toc and toi."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Fields
from bayesrank.data.files.decoding import Decoded
from bayesrank.data.labels import Labels
from bayesrank.data.layouts.orderings import assemble_orderings, flatten, what_is_omitted
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option, listing

SUFFIXES = (".soc", ".soi", ".toc", ".toi")
_CHOICE = r"[0-9]{1,15}|\{[0-9]{1,15}(?:,[0-9]{1,15})*\}"
_ORDER = re.compile(rf"([0-9]{{1,15}}):((?:{_CHOICE})(?:,(?:{_CHOICE}))*)?")


def read_preflib(decoded: Decoded, omitted: str | None = None) -> Fields:
    """Read each distinct order as a contest, weighted by its number of voters.

    In the format, what an order omits is not compared. A ballot of one name says otherwise.
    """
    facts, rows, counts, orders = {}, [], [], []
    for number, line in enumerate(decoded.text.splitlines(), 1):
        if line.startswith("#"):
            key, _, value = line[1:].partition(":")
            facts[key.strip().upper()] = value.strip()
        elif line.strip():
            count, order = _order(line, number)
            rows.append(number)
            counts.append(count)
            orders.append(order)
    stated = facts.get("NUMBER VOTERS", "")
    if stated.isdecimal() and int(stated) != sum(counts):
        raise DataError(
            f"The file states {int(stated):,} voters, but its orders add up to {sum(counts):,}. "
            "It may be cut short: fetch it again, or correct NUMBER VOTERS."
        )
    alone = sum(n for n, order in zip(counts, orders, strict=True) if sum(map(len, order)) == 1)
    if omitted is None and alone:
        raise what_is_omitted(f"Of {sum(counts):,} voters, {alone:,} list only one item.")
    omitted = omitted or "absent"
    frame = pd.DataFrame({"weight": np.array(counts, np.int64)})
    table = Table(frame, np.array(rows, np.int64)).noting(
        f"The file is in PrefLib's format ({decoded.encoding}): {sum(counts):,} voters gave "
        f"{len(orders):,} orders, each weighted by its count.",
        "Items that an order omits are taken as " + Option(omitted=omitted) + ".",
    )
    entries = flatten(orders)
    entries = replace(entries, item=_named(entries.item, facts, table.row[entries.source]))
    return assemble_orderings(table, entries, omitted, weight="weight")


def _order(line: str, number: int) -> tuple[int, list[list[int]]]:
    match = _ORDER.fullmatch(re.sub(r"\s*([,:{}])\s*", r"\1", line.strip()))
    if match is None:
        raise DataError(
            f"Line {number} is {line[:60]!r}. A PrefLib order is a count and then alternatives "
            "by number, as in '3: 1,{2,4},3'. Correct the line, or fetch the file again."
        )
    choices = re.findall(_CHOICE, match[2] or "")
    return int(match[1]), [[int(k) for k in choice.strip("{}").split(",")] for choice in choices]


def _named(numbered: Labels, facts: dict[str, str], rows: np.ndarray) -> Labels:
    """Swap alternatives' numbers for the names that the file declares, listed by anyone or not."""
    keys = (re.fullmatch("ALTERNATIVE NAME ([0-9]+)", key) for key in facts)
    declared = {int(key[1]): facts[key[0]] or key[1] for key in keys if key}
    declared = declared or {number: str(number) for number in numbered.names}
    names = pd.Index(list(declared.values()), dtype="str")
    if not names.is_unique:
        raise DataError(
            f"More than one alternative is named {listing(names[names.duplicated()])}. Give each "
            "its own name."
        )
    codes = pd.Index(list(declared)).get_indexer(numbered.names).astype(np.int32)[numbered.codes]
    if (codes < 0).any():
        at = int(codes.argmin())
        raise DataError(
            f"Line {rows[at]} lists alternative {numbered.name_at(at)}, which the file does not "
            "name. Correct the number, or add its ALTERNATIVE NAME line."
        )
    return Labels(codes, names)
