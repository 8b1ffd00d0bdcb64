"""Finding the sets of columns whose rows are rankings."""

from itertools import combinations

import numpy as np

from bayesrank.data.layouts.likeness import are_places, n_filled, n_places

MOST_ROWS = 0.9
"""The share of rows that must be rankings; people make slips."""

_ALL_SETS_UP_TO = 10
_LONGEST_RUN = 30
_MOST_TRIMMED = 4
_SCREENING_ROWS = 10
_JUDGING_ROWS = 200
_MOST_CELLS = 2_000_000

Block = tuple[int, ...]


def are_rankings(lines: np.ndarray) -> np.ndarray:
    """Whether the lines along the first axis, but for a few, count places from 1."""
    sizes = n_filled(lines)
    n_ranked = (sizes > 0).sum(axis=0)
    n_valid = (are_places(lines) & (sizes > 0)).sum(axis=0)
    return (n_valid >= MOST_ROWS * n_ranked) & (sizes > 1).any(axis=0)


def rank_blocks(places: np.ndarray) -> dict[Block, int]:
    """The sets of columns whose rows are rankings, each with its places less its ties.

    That score is highest for the columns that are needed: one that only ever shares a place
    lowers it. Among many columns, only runs of neighbours and nearly full sets are tried.
    """
    rows = places[n_filled(places) > 0]
    if not len(rows):
        return {}
    screening, judging = (rows[:: -(-len(rows) // n)] for n in (_SCREENING_ROWS, _JUDGING_ROWS))
    found: dict[Block, int] = {}
    is_sparse = np.isnan(judging).mean() > 0.8  # a few of many items, not a survey's questions
    for sets in _sets_by_size(places.shape[1], 0 if is_sparse else _LONGEST_RUN):
        sets = sets[(~are_places(screening[:, sets])).mean(axis=0) <= 0.35]
        for batch in np.array_split(sets, sets.size * len(judging) // _MOST_CELLS + 1):
            if len(batch):
                lines = judging[:, batch]
                valid = are_rankings(lines)
                scores = (2 * n_places(lines) - n_filled(lines)).sum(axis=0)[valid]
                found |= zip(map(tuple, batch[valid].tolist()), scores.tolist(), strict=True)
    return found


def _sets_by_size(width: int, longest_run: int) -> list[np.ndarray]:
    """Sets of positions to try; each array has a row for each set of one size."""
    if width <= _ALL_SETS_UP_TO:
        return [np.array(list(combinations(range(width), k))) for k in range(2, width + 1)]
    sizes = [k for k in range(2, width + 1) if k <= longest_run or k >= width - _MOST_TRIMMED]
    sets = [np.arange(width - size + 1)[:, None] + np.arange(size) for size in sizes]
    if width <= 2 * _LONGEST_RUN:
        sets.append(np.array(list(combinations(range(width), width - 1))))
    return sets
