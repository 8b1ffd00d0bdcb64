"""Loops over the segments `starts[k]:starts[k + 1]` of flat arrays."""

import numpy as np

from bayesrank.backend.kernel import kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def distinct_segments(starts: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the first of each distinct segment of int64 keys, and each segment's number."""
    n_segments = len(starts) - 1
    bits = 1
    while 1 << bits < 2 * n_segments:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    firsts, number = np.empty(n_segments, np.int64), np.empty(n_segments, np.int32)
    found = 0
    for segment in range(n_segments):
        start, size = starts[segment], starts[segment + 1] - starts[segment]
        digest = np.uint64(size)
        for at in range(start, start + size):
            digest = (digest ^ np.uint64(keys[at])) * _MIXER
            digest ^= digest >> np.uint64(29)
        slot = np.int64((digest * _MIXER) >> np.uint64(64 - bits))
        while table[slot] >= 0:
            other = firsts[table[slot]]
            same = starts[other + 1] - starts[other] == size
            for at in range(size):
                same = same and keys[starts[other] + at] == keys[start + at]
            if same:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], firsts[found] = found, segment
            found += 1
        number[segment] = table[slot]
    return firsts[:found], number


@kernel
def sort_segments(rank: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the order that sorts each segment by rank, and the places, from 0, in that order."""
    order, place = np.empty(len(rank), np.int64), np.zeros(len(rank), np.int32)
    for segment in range(len(starts) - 1):
        start, end = starts[segment], starts[segment + 1]
        for side in range(start, end):
            at = side
            while at > start and rank[order[at - 1]] > rank[side]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = side
        for at in range(start + 1, end):
            place[at] = place[at - 1] + (rank[order[at]] > rank[order[at - 1]])
    return order, place


@kernel
def pairs_within(starts: np.ndarray, place: np.ndarray, n_pairs: int) -> np.ndarray:
    """List each segment's pairs, better side first; a tied pair only if it is the whole segment."""
    pairs = np.empty((n_pairs, 2), np.int64)
    found = 0
    for segment in range(len(starts) - 1):
        start, end = starts[segment], starts[segment + 1]
        for ahead in range(start, end):
            for behind in range(ahead + 1, end):
                if place[ahead] < place[behind] or end - start == 2:
                    pairs[found, 0], pairs[found, 1] = ahead, behind
                    found += 1
    return pairs[:found]


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """The offsets of consecutive segments of these sizes."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def positions_in(starts: np.ndarray, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the flat positions that the chosen segments cover, and their new offsets."""
    sizes = starts[segments + 1] - starts[segments]
    chosen = starts_of(sizes)
    return np.arange(chosen[-1]) + np.repeat(starts[segments] - chosen[:-1], sizes), chosen
