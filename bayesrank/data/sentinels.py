"""Numbers such as -1 and 0 that stand for "no rank", and would be read as the winner's."""

from typing import NamedTuple

import numpy as np

from bayesrank.data.assembly import Entries
from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import others
from bayesrank.data.marks import UNRANKED, Marks, numbers_kept
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option, warn

_USUAL_CODES = (-1, -9, -99, -999, -9999)
_MOST_CODES = 3  # surveys tell "skipped" from "refused" and "not asked"


class _Rest(NamedTuple):
    """Per contest, the ranks that are not under suspicion."""

    size: np.ndarray
    least: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, entries: Entries, suspect: np.ndarray) -> "_Rest":
        n_contests = int(entries.contest.max()) + 1
        kept = ~suspect & (entries.rank != UNRANKED)
        contest, rank = entries.contest[kept], entries.rank[kept]
        least, most = np.full(n_contests, np.inf), np.zeros(n_contests)
        np.minimum.at(least, contest, rank)
        np.maximum.at(most, contest, rank)
        return cls(np.bincount(contest, minlength=n_contests), least, most)

    def count_from(self, first: int) -> np.ndarray:
        return (self.least == first) & (self.most < self.size + first)


def check_sentinels(table: Table, entries: Entries, marks: Marks, is_wide: bool) -> Table:
    """Refuse a negative rank or a 0 where the other ranks show that it is probably a code."""
    if entries.rank.min(initial=1) > 0 or any(number <= 0 for number in numbers_kept(marks)):
        return table
    negative, zero = entries.rank < 0, entries.rank == 0
    if negative.any():
        if _are_codes(entries, negative):
            raise _ambiguous(table, entries, negative)
        return table
    zeros = np.bincount(entries.contest[zero], minlength=int(entries.contest.max()) + 1)
    if not zeros.all():  # a contest in which nobody is ranked shows nothing
        zeros = zeros[np.bincount(entries.contest, entries.rank != UNRANKED) > 0]
    if zeros.all() and not is_wide:  # ranks that count from 0
        return table
    # People who fill in a grid write 0 for "not shown"; only programs count from it.
    if (is_wide and table.is_text) or (
        not (zeros == 1).all() and _zero_is_a_code(entries, zero, is_wide)
    ):
        raise _ambiguous(table, entries, zero)
    if (zeros == 1).all() and not _Rest.of(entries, zero).count_from(1).all():
        return table
    return table.noting(_warn_of_zeros()) if is_wide or table.is_text else table


def _are_codes(entries: Entries, negative: np.ndarray) -> bool:
    """Negated points, strokes under par and centred ranks are negative too, and are no codes."""
    codes = np.unique(entries.rank[negative])
    rest = _Rest.of(entries, negative)
    if len(codes) > _MOST_CODES or (codes % 1).any() or not rest.most.any():
        return False
    ranked = rest.size > 0
    adjoin_zero = codes[0] == -len(codes) and rest.least.min() == 0
    everywhere = np.bincount(entries.contest[negative], minlength=len(ranked))[ranked].all()
    if adjoin_zero and (everywhere or len(codes) > 1):
        return False
    are_places = (rest.count_from(0) | rest.count_from(1))[ranked].mean() > 0.8
    return bool(are_places or (len(codes) == 1 and codes[0] in _USUAL_CODES))


def _zero_is_a_code(entries: Entries, zero: np.ndarray, is_wide: bool) -> bool:
    """Ranks from 0 lack a 0 only where rows were removed, which leaves gaps elsewhere too."""
    rest = _Rest.of(entries, zero)
    zeros = np.bincount(entries.contest[zero], minlength=len(rest.size))
    from_one = rest.count_from(1) & (rest.most > 1)
    with_gaps = (rest.size > 0) & ~rest.count_from(1)
    whole = from_one & (zeros == 0)
    is_longest = rest.most[whole].max(initial=0) > rest.most[zeros > 0].max()
    if whole.sum() > (2 * with_gaps.sum() if is_longest else 2 + 5 * with_gaps.sum()):
        return True
    # A matrix may have a 0 for each item left out; first place is not the only one ever shared.
    only_zeros_tie = from_one & (rest.most == rest.size) & (zeros > 1)
    return bool(is_wide and only_zeros_tie.sum() > max(2, len(zeros) / 2))


def _ambiguous(table: Table, entries: Entries, suspect: np.ndarray) -> DataError:
    first = int(suspect.argmax())
    code = int(entries.rank[first])
    return ambiguity(
        f"Row {table.row[entries.source[first]]} gives {entries.item.name_at(first)} a rank of "
        f"{code}{others(suspect.sum())}. That would beat 1, but may be a code for no rank.",
        CandidateReading(
            {"marks": {code: "unranked"}}, "it took part and is behind all who are ranked"
        ),
        CandidateReading({"marks": {code: "absent"}}, "it was not shown or did not take part"),
        CandidateReading({"marks": {code: "rank"}}, "it does beat 1"),
    )


def _warn_of_zeros() -> str:
    sentence = (
        "A rank of 0 was read as better than 1. If it means that the item was not ranked, pass "
        + Option(marks={0: "absent"})
        + " or "
        + Option(marks={0: "unranked"})
        + "."
    )
    warn(sentence)
    return sentence
