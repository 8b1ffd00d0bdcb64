"""Whether the lines of a matrix look like rankings, or like ratings. Empty cells are NaN."""

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, ambiguity

_SAMPLE_CELLS = 200_000
_SAMPLE_ROWS = 2_000


def sample_of(n_rows: int, n_columns: int) -> np.ndarray:
    """Positions of enough rows to judge by, from all over a matrix."""
    wanted = min(n_rows, _SAMPLE_ROWS, max(20, _SAMPLE_CELLS // max(n_columns, 1)))
    return np.linspace(0, n_rows - 1, wanted).round().astype(np.intp)


def positive(numbers: np.ndarray) -> np.ndarray:
    """Without zeros and negative numbers, which may be codes for no rank."""
    return np.where(numbers > 0, numbers, np.nan)


def n_filled(lines: np.ndarray) -> np.ndarray:
    """How many numbers each line holds. Lines run along the last axis, here and below."""
    return (~np.isnan(lines)).sum(axis=-1)


def n_places(lines: np.ndarray) -> np.ndarray:
    """How many different numbers each line holds."""
    return n_filled(lines) - (np.diff(np.sort(lines), axis=-1) == 0).sum(axis=-1)


def n_tied(lines: np.ndarray) -> np.ndarray:
    """How many numbers of each line equal another."""
    ordered = np.sort(lines)
    low, high = _tie_spans(ordered)
    return (low < high).sum(axis=-1)


def _tie_spans(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted lines, the first and the last position, from 1, at which each number stands."""
    size = ordered.shape[-1]
    begins = np.ones(ordered.shape, bool)
    begins[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    positions = np.arange(1, size + 1)
    low = np.maximum.accumulate(np.where(begins, positions, 0), axis=-1)
    ends = np.where(np.roll(begins, -1, axis=-1), positions, size)
    return low, np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]


def are_places(lines: np.ndarray, any_last: bool = False, from_behind: bool = True) -> np.ndarray:
    """Which lines count from 1 without a gap: 1223, 1224, 1334 or 1, 2.5, 2.5, 4.

    With `any_last`, those behind the rest may have any number, such as 99. Without
    `from_behind`, 1334 does not count.
    """
    ordered = np.sort(lines)
    low, high = _tie_spans(ordered)
    dense = np.cumsum(low == np.arange(1, lines.shape[-1] + 1), axis=-1)
    free = np.isnan(ordered)
    if any_last:
        free |= (dense > 1) & (high == n_filled(lines)[..., None])
    numberings = dense, low, high if from_behind else low, (low + high) / 2
    return np.any([(free | (ordered == n)).all(axis=-1) for n in numberings], axis=0)


def by_group(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A line for each group of rows, numbered from 0; of very many, only the first."""
    order = np.argsort(groups, kind="stable")
    groups, sizes = groups[order], np.bincount(groups)
    within = np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]
    width = int(sizes.max())
    lines = np.full((min(len(sizes), _SAMPLE_CELLS // width + 1), width), np.nan)
    kept = groups < len(lines)
    lines[groups[kept], within[kept]] = values[order][kept]
    return lines


def are_best_and_worst(lines: np.ndarray) -> np.ndarray:
    """Which lines hold one 1 and one -1, and otherwise zeros."""
    counts = [(lines == value).sum(axis=-1) for value in (1, -1, 0)]
    return (counts[0] == 1) & (counts[1] == 1) & (sum(counts) == n_filled(lines))


def refuse_ratings(lines: np.ndarray, names: pd.Index | np.ndarray, kind: str) -> None:
    """Stars and points run the other way from ranks. `kind` and `names` say where each row is."""
    at = sample_of(*lines.shape)
    sample = lines[at]
    odd = are_best_and_worst(sample) & (n_filled(sample) > 3)
    if odd.mean() < 0.5:
        is_code = (sample < 0) & (len(np.unique(sample[sample < 0])) == 1)  # as -1 for no rank
        sample[np.isinf(sample) | is_code] = np.nan
        compares = n_filled(sample) > 1
        at, sample = at[compares], np.sort(sample[compares])
        counts_up = are_places(sample) & (n_tied(sample) == 0)
        if not len(at) or counts_up.mean() > 0.8 or not (odd := _rated(sample)).any():
            return
    cells = lines[at[odd.argmax()]]
    cells = cells[np.isfinite(cells)]
    shown = ", ".join(f"{cell:g}" for cell in cells[:8]) + (", ..." if len(cells) > 8 else "")
    name = names[at[odd.argmax()]]
    raise ambiguity(
        f"The cells look like ratings or points, not ranks: {kind} "
        f"{name if kind == 'row' else repr(str(name))} holds {shown}.",
        CandidateReading({"better": "higher"}, "a higher number is better"),
        CandidateReading({"better": "lower"}, "a lower one is"),
    )


def _rated(lines: np.ndarray) -> np.ndarray:
    """The sorted rows that show the matrix to hold ratings, if it does.

    Gaps alone show nothing, since these may be a few items of a larger field.
    """
    levels = np.unique(lines[~np.isnan(lines)])
    if levels.tolist() == [0, 1] and len(lines) > 2:  # ticks in boxes
        return (~np.isnan(lines)).sum(axis=1) > 2
    odd = ~(are_places(lines, any_last=True) | are_places(lines + 1, any_last=True))
    steps, n_empty = np.diff(lines, axis=1), np.isnan(lines).sum(axis=1)
    n_skipped = np.nanmax(lines, axis=1) - (steps > 0).sum(axis=1) - 1
    emptied = (n_skipped > 0) & (n_skipped <= n_empty) & (3 * n_empty <= lines.shape[1])
    tied = odd & (steps == 0).any(axis=1) & ~emptied
    renumbered = np.where(np.isnan(lines), np.nan, np.searchsorted(levels, lines) + 1)
    if are_places(renumbered).mean() > 0.9 or (len(levels) <= lines.shape[1] and not tied.any()):
        return np.zeros_like(odd)  # as with 10, 20, 30
    # In a larger field, two who share 4th place would be followed by the 6th at best.
    unseen_ahead = lines - _tie_spans(lines)[0]
    crowded = tied & (np.diff(unseen_ahead, axis=1) < 0).any(axis=1)
    if crowded.sum() >= max(2, len(lines) / 5):
        return crowded
    if crowded.any() and tied.sum() >= max(3, len(lines) / 4):
        return tied
    return odd & (odd.mean() > 0.5) & _are_points(lines, tied.any())


def _are_points(lines: np.ndarray, has_ties: bool) -> bool:
    """Whether the cells are measurements, or marks out of 100 and not places in such a field."""
    values = lines[~np.isnan(lines)]
    if (2 * values % 1 > 0).mean() > 0.25:
        return True
    top = values.max()
    spans = max(50, 2 * lines.shape[1]) < top <= 100 and np.median(values) > top / 3
    return bool(spans and (has_ties or not 0 < values.min() < 10 or not (values % 5).any()))
