"""Whether the rows of a matrix look like rankings, or like ratings. Empty cells are NaN."""

import numpy as np
import pandas as pd

from bayesrank.errors import DataError

_SAMPLE_CELLS = 100_000
_SAMPLE_ROWS = 2_000


def sample_of(n_rows: int, n_columns: int) -> np.ndarray:
    """Positions of enough rows to judge by, from all over a matrix."""
    wanted = min(n_rows, _SAMPLE_ROWS, max(20, _SAMPLE_CELLS // max(n_columns, 1)))
    return np.linspace(0, n_rows - 1, wanted).round().astype(np.intp)


def comparing(lines: np.ndarray) -> np.ndarray:
    """The rows that hold two numbers or more, each sorted."""
    return np.sort(lines[(~np.isnan(lines)).sum(axis=1) > 1], axis=1)


def share_complete(lines: np.ndarray) -> float:
    """The share of rows that count 1, 2, 3 and so on, without a tie or a gap."""
    lines = comparing(lines)
    counts = np.isnan(lines) | (lines == np.arange(1, lines.shape[1] + 1))
    return float(counts.all(axis=1).mean()) if len(lines) else 0.0


def are_places(lines: np.ndarray, any_last: bool = False) -> np.ndarray:
    """Which rows count from 1 or 0 without a gap, however their ties are numbered.

    With `any_last`, those behind the rest may have any number, such as 99.
    """
    frame = pd.DataFrame(lines)
    dense, low, high = (frame.rank(axis=1, method=m).to_numpy() for m in ("dense", "min", "max"))
    free = np.isnan(lines)
    if any_last:
        free |= (dense > 1) & (high == (~free).sum(axis=1, keepdims=True))
    numberings = dense, low, high, (low + high) / 2
    fits = [(free | (lines + shift == n)).all(axis=1) for n in numberings for shift in (0, 1)]
    return np.any(fits, axis=0)


def refuse_ratings(lines: np.ndarray, names: pd.Index | np.ndarray, kind: str) -> None:
    """Stars and points run the other way from ranks. `kind` and `names` say where each row is."""
    at = sample_of(*lines.shape)
    sample = lines[at]
    is_code = (sample < 0) & (len(np.unique(sample[sample < 0])) == 1)  # as -1 for no rank
    sample[np.isinf(sample) | is_code] = np.nan
    at, sample = at[(~np.isnan(sample)).sum(axis=1) > 1], comparing(sample)
    if not len(at) or share_complete(sample) > 0.8 or not (odd := _rated(sample)).any():
        return
    cells = lines[at[odd.argmax()]]
    cells = cells[np.isfinite(cells)]
    shown = ", ".join(f"{cell:g}" for cell in cells[:8]) + ", ..." * (len(cells) > 8)
    name = names[at[odd.argmax()]]
    raise DataError(
        f"The cells look like ratings or points, not ranks: {kind} "
        f"{name if kind == 'row' else repr(str(name))} holds {shown}. Pass "
        'better="higher" if a higher number is better, or better="lower" if a lower one is.'
    )


def _rated(lines: np.ndarray) -> np.ndarray:
    """The sorted rows that show the matrix to hold ratings, if it does.

    Gaps alone show nothing, since these may be a few items of a larger field.
    """
    levels = np.unique(lines[~np.isnan(lines)])
    if levels.tolist() == [0, 1] and len(lines) > 2:  # ticks in boxes
        return (~np.isnan(lines)).sum(axis=1) > 2
    odd = ~are_places(lines, any_last=True)
    steps, n_empty = np.diff(lines, axis=1), np.isnan(lines).sum(axis=1)
    n_skipped = np.nanmax(lines, axis=1) - (steps > 0).sum(axis=1) - 1
    emptied = (n_skipped > 0) & (n_skipped <= n_empty) & (3 * n_empty <= lines.shape[1])
    tied = odd & (steps == 0).any(axis=1) & ~emptied
    renumbered = np.where(np.isnan(lines), np.nan, np.searchsorted(levels, lines) + 1)
    if are_places(renumbered).mean() > 0.9 or (len(levels) <= lines.shape[1] and not tied.any()):
        return np.zeros_like(odd)  # as with 10, 20, 30
    # In a larger field, two who share 4th place would be followed by the 6th at best.
    unseen_ahead = lines - pd.DataFrame(lines).rank(axis=1, method="min").to_numpy()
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
