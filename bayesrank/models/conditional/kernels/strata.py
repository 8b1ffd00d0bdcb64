"""Group the meetings of each pair of items, and keep the pairs in which both have won."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesrank.backend.kernel import kernel
from bayesrank.data.limits import check_pairs, count_pairs

LONGEST_SHORT = 12
"""The most meetings in a stratum that is worked on side by side with others of its shape."""
SHAPES = (LONGEST_SHORT + 1) ** 2


class Strata(NamedTuple):
    """A stratum is one pair's meetings. Its first item won fewer, and those wins come first."""

    first: np.ndarray
    """uint32 per meeting: the first item's entry."""
    second: np.ndarray
    copies: np.ndarray
    """float64 per meeting: how many it stands for. Empty where every count is one."""
    starts: np.ndarray
    """int64: stratum s holds the meetings `starts[s]:starts[s + 1]`."""
    wins: np.ndarray
    """int32 per stratum: how many of its meetings, counts aside, the first item won."""
    by_shape: np.ndarray
    """int32: the strata, sorted by `length * (LONGEST_SHORT + 1) + wins`, or 0 if long."""
    shape_starts: np.ndarray
    """int64: where each shape begins in `by_shape`."""


@dataclass(frozen=True)
class PairCounts:
    """How many pairs of items had a decided meeting, and what became of them.

    A weighted contest is counted once.
    """

    met_once: int
    one_sided: int
    """Met again, always with the same winner."""
    informative: int
    tied_meetings: int


def build_strata(
    starts: np.ndarray, item: np.ndarray, place: np.ndarray, weight: np.ndarray, n_items: int
) -> tuple[Strata, PairCounts]:
    """Find the strata in contests laid out as in `Rankings`, in time linear in the meetings.

    A contest that holds most of the meetings is searched only for pairs that also met elsewhere.
    """
    check_pairs(starts)
    meetings, sizes = count_pairs(starts), np.diff(starts)
    in_vast, vast_meetings, vast_decided = np.full(n_items, -1), 0, 0
    if len(sizes) and sizes.max() * (sizes.max() - 1) > 1.5 * meetings:
        vast = np.arange(*starts[sizes.argmax() :][:2])
        in_vast[item[vast]], tied = vast, np.bincount(place[vast])
        vast_meetings = len(vast) * (len(vast) - 1) // 2
        vast_decided = vast_meetings - int(tied @ (tied - 1)) // 2
    # Room for the most there can be: pages that are never written take no memory.
    room = 2 * (meetings - vast_meetings) if vast_meetings else meetings
    first, second = np.empty(room, np.uint32), np.empty(room, np.uint32)
    bounds, wins = np.zeros(room // 2 + 1, np.int64), np.empty(room // 2, np.int32)
    starts, item, place = map(read_only, (starts, item, place))
    entries = _entries_by_item(starts, item, n_items)
    kept, met, met_once, decided, rematches = _collect(
        starts, place, item, in_vast, *entries, first, second, bounds, wins
    )
    del entries
    bounds, wins = bounds[: kept + 1], wins[:kept]
    first, second = first[: bounds[-1]], second[: bounds[-1]]
    count = np.empty(0) if np.all(weight == 1) else np.repeat(weight, sizes)[first]
    strata = Strata(first, second, count, bounds, wins, *_sort_by_shape(bounds, wins, count))
    only_there = vast_decided - rematches
    tied_meetings = meetings - decided - vast_decided
    return strata, PairCounts(met_once + only_there, met - met_once - kept, kept, tied_meetings)


def renumbered(strata: Strata, n_entries: int) -> tuple[np.ndarray, Strata]:
    """The entries that the strata use, and the strata in terms of those alone."""
    used = np.zeros(n_entries, bool)
    used[strata.first] = used[strata.second] = True
    position = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    compact = strata._replace(first=position[strata.first], second=position[strata.second])
    return np.flatnonzero(used), compact


def read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles again for each mix of writable and read-only arguments."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _entries_by_item(
    starts: np.ndarray, item: np.ndarray, n_items: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Each entry's item, renumbered by first appearance so that neighbours stay near in memory.

    Then each item's (entry, contest) rows, where they begin, and the most rivals that one meets.
    """
    number, relabelled = np.full(n_items, n_items, np.uint32), np.empty(len(item), np.uint32)
    begins, rivals, seen = np.zeros(n_items + 2, np.int64), np.zeros(n_items, np.int64), 0
    for contest in range(len(starts) - 1):
        for entry in range(np.uint64(starts[contest]), np.uint64(starts[contest + 1])):
            own = np.uint32(min(number[item[entry]], seen))
            number[item[entry]] = relabelled[entry] = own
            seen += own == seen
            begins[own + 2] += 1
            rivals[own] += starts[contest + 1] - starts[contest]
    most = 0
    for label in range(n_items):
        begins[label + 2] += begins[label + 1]
        most = max(most, rivals[label])
    entries, cursor = np.empty((len(item), 2), np.uint32), begins[1:]
    for contest in range(len(starts) - 1):
        for entry in range(np.uint64(starts[contest]), np.uint64(starts[contest + 1])):
            row = np.uint64(cursor[relabelled[entry]])
            entries[row, 0], entries[row, 1] = entry, contest
            cursor[relabelled[entry]] += 1
    return relabelled, entries, begins, most


@kernel
def _collect(
    starts: np.ndarray,
    place: np.ndarray,
    label: np.ndarray,
    in_vast: np.ndarray,
    item: np.ndarray,
    entries: np.ndarray,
    begins: np.ndarray,
    most: int,
    first: np.ndarray,
    second: np.ndarray,
    bounds: np.ndarray,
    wins: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Item by item, tally the meetings with later items, then write out the mixed records.

    `in_vast` is each item's entry in the vast contest or -1, by `label`: its number in the data.
    """
    n_items = len(begins) - 2
    found = np.empty((most + 1, 4), np.uint32)  # own entry, rival's entry, rival, won
    rivals = np.empty(n_items + 1, np.uint32)
    paired_with = np.full(n_items, -1, np.int32)
    tally = np.zeros((n_items, 2), np.int32)  # losses, wins
    cursor = np.empty((n_items, 3), np.int32)  # next loss, next win, whether the rival is first
    kept = met = met_once = decided = rematches = 0
    for own in range(n_items):
        # Rows are written whether wanted or not, since such branches cannot be predicted.
        n_found, n_rivals, own_vast = 0, 0, -1
        for row in range(np.uint64(begins[own]), np.uint64(begins[own + 1])):
            entry, contest = entries[row, 0], entries[row, 1]
            if entry == in_vast[label[entry]]:
                own_vast = entry
                continue
            own_place = place[entry]
            for other in range(np.uint64(starts[contest]), np.uint64(starts[contest + 1])):
                rival, rival_place, slot = item[other], place[other], np.uint64(n_found)
                found[slot, 0], found[slot, 1] = entry, other
                found[slot, 2], found[slot, 3] = rival, own_place < rival_place
                n_found += (rival > own) & (own_place != rival_place)
        for meeting in range(n_found):
            rival = found[meeting, 2]
            rivals[np.uint64(n_rivals)] = rival
            n_rivals += tally[rival, 0] + tally[rival, 1] == 0
            tally[rival, found[meeting, 3]] += 1
        met, decided, kept_before = met + n_rivals, decided + n_found, kept

        for meeting in range(n_found if own_vast >= 0 else 0):
            rival, theirs = found[meeting, 2], in_vast[label[found[meeting, 1]]]
            if theirs >= 0 and place[own_vast] != place[theirs] and paired_with[rival] != own:
                is_ahead, paired_with[rival] = place[own_vast] < place[theirs], own
                found[n_found, 0], found[n_found, 1] = own_vast, theirs
                found[n_found, 2], found[n_found, 3] = rival, is_ahead
                tally[rival, np.int64(is_ahead)] += 1
                n_found, rematches = n_found + 1, rematches + 1

        for index in range(n_rivals):
            rival = rivals[index]
            lost, won = tally[rival, 0], tally[rival, 1]
            tally[rival, 0] = tally[rival, 1] = 0
            met_once += lost + won == 1
            cursor[rival, 2] = -1
            if min(lost, won) > 0:
                start, swap = bounds[kept], won > lost
                cursor[rival, 0] = start if swap else start + won
                cursor[rival, 1] = start + lost if swap else start
                cursor[rival, 2] = swap
                wins[kept], bounds[kept + 1] = min(lost, won), start + lost + won
                kept += 1

        for meeting in range(n_found if kept > kept_before else 0):
            rival, won = found[meeting, 2], found[meeting, 3]
            swap = cursor[rival, 2]
            if swap >= 0:
                slot = np.uint64(cursor[rival, won])
                first[slot], second[slot] = found[meeting, swap], found[meeting, 1 - swap]
                cursor[rival, won] += 1
    return kept, met, met_once, decided, rematches


@kernel
def _sort_by_shape(
    starts: np.ndarray, wins: np.ndarray, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    shapes = np.empty(len(wins), np.uint8)
    begins = np.zeros(SHAPES + 2, np.int64)
    for stratum in range(len(wins)):
        length = starts[stratum + 1] - starts[stratum]
        short = length <= LONGEST_SHORT
        if len(count):
            for meeting in range(starts[stratum], starts[stratum + 1]):
                short &= count[meeting] == 1
        shapes[stratum] = length * (LONGEST_SHORT + 1) + wins[stratum] if short else 0
        begins[shapes[stratum] + 2] += 1
    for shape in range(SHAPES):
        begins[shape + 2] += begins[shape + 1]
    by_shape = np.empty(len(wins), np.int32)
    for stratum in range(len(wins)):
        by_shape[begins[shapes[stratum] + 1]] = stratum
        begins[shapes[stratum] + 1] += 1
    return by_shape, begins[:-1]
