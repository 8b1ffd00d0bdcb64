"""From entries in any order to the fields of a `Rankings`. Every layout ends here."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.contests import ContestAttributes
from bayesrank.data.failed_formulas import refuse_failed_formulas
from bayesrank.data.labels import Labels, is_new, warn_of_lookalikes
from bayesrank.data.limits import check_contest_size
from bayesrank.data.marks import UNRANKED
from bayesrank.data.pairs.pairing import Pairing
from bayesrank.data.table import UNUSED_ITEMS, Table, check_option
from bayesrank.errors import DataError, Option, joined

Fields = dict[str, Any]
ABSENT = "entries that did not take part"
ZERO_WEIGHT = "contests of weight zero"


class NoContestError(DataError):
    """Nothing in the data compares two items; `left_out` counts what there was."""

    def __init__(self, message: str, left_out: dict[str, int] | None = None) -> None:
        super().__init__(message)
        self.left_out = left_out or {}


@dataclass(frozen=True)
class Columns:
    """What the source called its columns; `predict` looks for the same names."""

    contest: str = "contest"
    item: str = "item"
    side: str | None = None
    referee: str | None = None
    pairs: tuple[Any, ...] = ()
    """For a row per match, the fields of `pairing`, as plain values that a file can hold."""

    @property
    def referee_name(self) -> str:
        """The name by which formulas and options know the referee, even if no column gave it."""
        return self.referee or "referee"

    @property
    def pairing(self) -> Pairing | None:
        return Pairing(*self.pairs) if self.pairs else None


@dataclass(frozen=True, eq=False)
class Entries:
    """One value per entry, in any order."""

    contest: np.ndarray
    item: Labels
    rank: np.ndarray
    """Lower is better; UNRANKED is behind all."""
    source: np.ndarray
    """A position in the table."""
    side: Labels | None = None
    shown: np.ndarray | None = None
    """The position, from 0, at which the item was shown."""

    def take(self, positions: np.ndarray) -> "Entries":
        return Entries(
            self.contest[positions],
            self.item.take(positions),
            self.rank[positions],
            self.source[positions],
            None if self.side is None else self.side.take(positions),
            None if self.shown is None else self.shown[positions],
        )


def name_of(column: Hashable | None) -> str | None:
    """A column's name as `Columns` records it."""
    return None if column is None else str(column)


def assemble(
    table: Table,
    entries: Entries,
    contests: ContestAttributes,
    columns: Columns,
    used: Collection[Hashable | None],
    unranked: str = "behind",
) -> Fields:
    """Check, filter and sort entries. The table's columns not `used` become covariates."""
    check_option("unranked", unranked, ["behind", "drop"])
    check_option("repeats", table.repeats, ["error", "best"])
    refuse_failed_formulas(table, entries.item.names, "item")  # before they seem repeats
    table, entries = _distinct_entries(table, entries, contests.names)
    if entries.side is not None:
        entries = _with_sides_by_contest(table, entries, entries.side, contests.names)
    table, entries, kept = _informative(table, _in_order(entries), contests, unranked)
    first = is_new(entries.contest)
    starts = np.append(np.flatnonzero(first), len(first))
    place = np.cumsum(first | is_new(entries.rank), dtype=np.int32)
    place -= np.repeat(place[starts[:-1]], np.diff(starts))
    fields = {
        "starts": starts,
        "place": place,
        "unranked": entries.rank == UNRANKED,
        "row": table.row[entries.source],
        "covariates": covariates_of(table, used, entries.source),
        "side": None,
    }
    if entries.shown is not None:
        fields["shown"] = entries.shown
    if entries.side is not None:
        leads = is_new(entries.side.codes)
        fields["side"] = np.cumsum(leads, dtype=np.int32) - 1
        fields["sides"] = entries.side.names[entries.side.codes[leads]]
    return fields | labelled(table, entries.item, contests, kept, columns)


def covariates_of(
    table: Table, used: Collection[Hashable | None], source: np.ndarray
) -> pd.DataFrame:
    """Copy the other columns, a row per entry; a file's are typed on the rows that remain."""
    names = [name for name in table.names if name not in used]
    table.check_distinct(names)
    taken = {
        str(name): table.typed(
            pd.Series(table.frame[name].array.take(source), name=name, copy=False)
        )
        for name in names
    }
    return pd.DataFrame(taken, index=pd.RangeIndex(len(source)), copy=False)


def labelled(
    table: Table,
    item: Labels,
    contests: ContestAttributes,
    kept: np.ndarray | slice,
    columns: Columns,
) -> Fields:
    """The fields that hold labels, per-contest values and the record of reading."""
    names = contests.names[kept]
    if not len(names):
        raise no_contest(table.left_out)
    present = item.used().sorted()
    table = table.counting(UNUSED_ITEMS, len(item.names) - len(present.names))
    notes = warn_of_lookalikes(present.names, "item")
    if table.is_text and not _are_numbers(contests.names):
        notes += warn_of_lookalikes(contests.names, "contest")
    referee = Labels(np.arange(len(names), dtype=np.int32), names)
    if contests.referee is not None:
        referee = contests.referee.take(kept).used()
        notes += warn_of_lookalikes(referee.names, "referee")
    for role, labels in {"item": present.names, "contest": names, "referee": referee.names}.items():
        refuse_failed_formulas(table, labels, role)
    return {
        "items": present.names,
        "item": present.codes,
        "contests": names,
        "referees": referee.names,
        "referee": referee.codes,
        "has_referees": contests.referee is not None,
        "weight": np.ones(len(names)) if contests.weight is None else contests.weight[kept],
        "as_listed": None if contests.as_listed is None else contests.as_listed[kept],
        "columns": columns,
        "left_out": table.left_out,
        "reading": table.reading + notes,
    }


def _are_numbers(labels: pd.Index) -> bool:
    """Digits have no case or spacing, and this is far quicker to see than lookalikes."""
    return labels.dtype != "str" or bool(labels.str.isdecimal().all())


def no_contest(left_out: dict[str, int]) -> NoContestError:
    """The error for data of which nothing remains."""
    counts = joined("; ", (reason + f": {count:,}" for reason, count in left_out.items()))
    return NoContestError(
        "No contest is left that compares two items. "
        + ("Left out were " + counts + ". " if counts else "There are no rows. ")
        + "Check the layout, and which columns hold the contest, the item and the rank.",
        left_out,
    )


def _distinct_entries(table: Table, entries: Entries, contests: pd.Index) -> tuple[Table, Entries]:
    """Refuse a contest that is too large. One that holds an item twice goes by `table.repeats`."""
    if not len(entries.contest):
        return table, entries
    sizes = np.bincount(entries.contest)
    check_contest_size(int(sizes.max()), contests[sizes.argmax()])
    n_items = len(entries.item.names)
    keys = entries.contest.astype(np.int64)
    keys *= n_items
    keys += entries.item.codes
    if table.repeats == "best":
        order = np.lexsort((entries.rank, keys))
        best = np.sort(order[is_new(keys[order])])
        table = table.counting("worse results of an item in one contest", len(keys) - len(best))
        return table, entries.take(best)
    keys.sort()
    repeated = ~is_new(keys)
    if repeated.any():
        contest, item = divmod(int(keys[repeated.argmax()]), n_items)
        twins = (entries.contest == contest) & (entries.item.codes == item)
        one, other = table.row[entries.source[twins][:2]]
        where = f"row {one}" if one == other else f"rows {one} and {other}"
        raise DataError(
            f"Item {str(entries.item.names[item])!r} is in contest {str(contests[contest])!r} "
            f"more than once ({where}). Remove the repeat, or keep its best result with "
            + Option(repeats="best")
            + "; if these are different contests or items, give each its own label."
        )
    return table, entries


def _with_sides_by_contest(
    table: Table, entries: Entries, side: Labels, contests: pd.Index
) -> Entries:
    """Give each side of each contest its own code, and refuse team-mates whose ranks differ."""
    codes, keys = pd.factorize(entries.contest.astype(np.int64) * len(side.names) + side.codes)
    rank = np.empty(len(keys))
    rank[codes] = entries.rank
    differs = rank[codes] != entries.rank
    if differs.any():
        one = int(differs.argmax())
        other = np.argmax((codes == codes[one]) & (entries.rank != entries.rank[one]))
        rows = table.row[entries.source[[one, int(other)]]]
        raise DataError(
            f"Side {side.name_at(one)} has different ranks in contest "
            f"{str(contests[entries.contest[one]])!r} (rows {rows[0]} and {rows[1]}). Team-mates "
            "share one rank; if they are ranked apart, leave "
            + Option("side")
            + " out, and give the fit that column in "
            + Option("groups")
            + "."
        )
    return replace(entries, side=Labels(codes, side.names[keys % len(side.names)]))


def _in_order(entries: Entries) -> Entries:
    """Sort by contest, rank and side; other ties keep the source's order."""
    if entries.side is not None:
        entries = entries.take(np.argsort(entries.side.codes, kind="stable"))
    contest, rank = entries.contest, entries.rank
    if (contest[1:] >= contest[:-1]).all() and (
        is_new(contest)[1:] | (rank[1:] >= rank[:-1])
    ).all():
        return entries
    keys, levels = pd.factorize(rank, sort=True)
    keys += contest.astype(np.int64) * len(levels)
    return entries.take(np.argsort(keys, kind="stable"))


def _informative(
    table: Table, entries: Entries, contests: ContestAttributes, unranked: str
) -> tuple[Table, Entries, np.ndarray]:
    """Leave out, and count, what compares nothing. Also say which contests are kept."""
    n_contests = len(contests.names)
    ranked = entries.rank != UNRANKED
    anyone_ranked = np.zeros(n_contests, bool)
    anyone_ranked[entries.contest[ranked]] = True
    if unranked == "drop" and not ranked.all():
        table = table.counting("unranked entries, by " + Option(unranked="drop"), (~ranked).sum())
        entries = entries.take(ranked)
    leads = entries.contest
    if entries.side is not None:
        leads = leads[is_new(entries.side.codes)]
    one = "contests of one item" if entries.side is None else "contests of one side"
    faults = {
        "contests in which nobody is ranked": ~anyone_ranked,
        one: np.bincount(leads, minlength=n_contests) < 2,
    }
    if contests.weight is not None:
        faults[ZERO_WEIGHT] = contests.weight == 0
    kept = np.ones(n_contests, bool)
    weight = np.ones(n_contests) if contests.weight is None else contests.weight
    for reason, fault in faults.items():
        table = table.counting_contests(reason, weight[kept & fault])
        kept &= ~fault
    return table, entries if kept.all() else entries.take(kept[entries.contest]), kept
