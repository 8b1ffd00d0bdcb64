"""Which columns are contests, where each row of a matrix is an item."""

from collections.abc import Hashable

import numpy as np

from bayesrank.data.layouts.extra_columns import (
    RankColumns,
    Verdict,
    are_measured,
    by_range,
    counts_rows,
    only_codes,
    selection_of,
)
from bayesrank.data.layouts.likeness import are_places, n_filled, n_places, positive
from bayesrank.data.sample import Sample
from bayesrank.data.table import name_key
from bayesrank.data.usual_names import ColumnKind, kind_of, names_a_contest

_SUMMARIES = (
    *(("best", np.nanmin), ("worst", np.nanmax), ("median", np.nanmedian)),
    *(("mean", np.nanmean), ("av", np.nanmean)),
)


def contest_columns(sample: Sample, columns: list[int], item: int, are_ranks: bool) -> RankColumns:
    """Of these columns, those that are contests, where each row is an item named in `item`."""
    numbers = sample.cells.numbers.T
    lines = positive(numbers)
    kinds = {k: kind_of(sample.names[k]) for k in columns}
    sizes = n_filled(lines)
    valid = are_places(lines) & ((n_places(lines) > 1) | ~(numbers <= 0).any(axis=1)) & (sizes > 0)
    if (shared_last := valid & ~are_places(lines, from_behind=False)).sum() == 1:
        valid &= ~shared_last  # no other column numbers its ties so
    for k in columns:  # a result that was struck out leaves a gap
        if not kinds[k] and not valid[k] and 1 < sizes[k] == n_places(lines[k]):
            valid[k] = np.nanmax(lines[k]) <= len(sample) and not are_measured(lines[k])
    filled = [k for k in columns if sizes[k] or not only_codes(numbers[k])]
    plain = [k for k in filled if valid[k] or not kinds[k]]
    plain = [k for k in plain if kinds[k] in (None, ColumnKind.SUMMARY)]
    has_zeros = (numbers[[k for k in plain if valid[k]]] <= 0).any()
    first, *_, last = [k for k in plain if valid[k]] * 2 or [0, 0]
    are_numbered = all(names_a_contest(sample.names[k]) for k in plain if valid[k])

    def is_unlike(k: int) -> bool:
        if _is_no_ranking(numbers[k]) or ((numbers[k] <= 0).any() and not has_zeros):
            return True
        return (are_numbered or not first < k < last) and _n_slips(lines[k]) > 1

    named = [k for k in plain if names_a_contest(sample.names[k])]
    unlike = [k for k in plain if not valid[k] and k not in named and is_unlike(k)]
    likely = [k for k in plain if k not in unlike]
    many_gaps = sum(not _is_no_ranking(numbers[k]) for k in unlike) > max(2, len(likely) / 4)
    if not are_ranks or not likely or valid[likely].mean() < 0.5 or many_gaps:
        return by_range(sample, columns, "contests")
    tie_share = 1 - n_places(lines) / np.maximum(sizes, 1)
    verdicts: dict[int, Verdict] = {}
    for k in columns:
        others = [j for j in likely if j != k]
        ties_alone = len(others) > 1 and tie_share[k] >= 0.25 + 2 * tie_share[others].max()
        if kinds[k] and k not in plain:
            verdicts[k] = "extra"
        elif k in unlike:
            sure = valid[others].all() and len(others) > 1 and not _has_codes(numbers[k])
            sure = sure or are_measured(numbers[k])
            verdicts[k] = "extra" if sure else "doubt"
        elif not sizes[k] or names_a_contest(sample.names[k]):
            verdicts[k] = "ranks"
        elif k < item < columns[-1]:  # the names part it from the results
            verdicts[k] = "extra" if counts_rows(lines[k]) or not valid[k] else "doubt"
        elif kinds[k]:
            sums_up = len(others) > 1 and _sums_up(sample.names[k], lines[k], lines[others])
            verdicts[k] = "doubt" if ties_alone or sums_up else "ranks"
        elif valid[k]:
            verdicts[k] = (
                "doubt" if ties_alone and tie_share[k] >= 0.5 and sizes[k] > 3 else "ranks"
            )
        else:  # a competitor who is not listed leaves a gap
            has_gap = tie_share[k] == 0 and sizes[k] > 5 and np.nanmax(lines[k]) <= len(sample) + 1
            verdicts[k] = "ranks" if has_gap or valid[others].mean() < 0.6 else "doubt"
    return selection_of(sample, verdicts, "contests")


def _is_no_ranking(line: np.ndarray) -> bool:
    """Whether a column's numbers are measured, or mostly well past the last place."""
    return are_measured(line) or bool(np.nanmedian(line) > 1.5 * len(line) + 1)


def _n_slips(line: np.ndarray) -> int:
    """How many places a column skips, beyond those that its ties account for."""
    ordered = np.sort(line[~np.isnan(line)])
    steps, is_step = np.diff(ordered, prepend=0), np.diff(ordered, prepend=0) > 0
    before = np.diff(np.flatnonzero(is_step), prepend=-1)  # how many shared the previous place
    return int(np.minimum(steps[is_step] - 1, np.abs(steps[is_step] - before)).sum())


def _has_codes(line: np.ndarray) -> bool:
    """Whether a column would be a ranking, but for one code such as -1 or 99."""
    is_code = (line <= 0) | (line > len(line))
    rest = np.where(is_code, np.nan, line)
    return bool(len(np.unique(line[is_code])) == 1 and n_places(rest) > 1 and are_places(rest))


def _sums_up(name: Hashable, line: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column is what its name says of the others: their best, their mean or such."""
    key, ranked = name_key(name), ~np.isnan(line) & (n_filled(others.T) > 0)
    line, others = line[ranked], others[:, ranked]
    if key.startswith(("total", "sum")):  # it may give the place that the total earns
        in_order = np.diff(np.nansum(others, axis=0)[np.argsort(line)]) >= 0
        return len(line) > 3 and bool(in_order.all())
    return any(key.startswith(word) and (line == f(others, axis=0)).all() for word, f in _SUMMARIES)
