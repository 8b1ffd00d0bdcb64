"""Which rows of a long file make one contest."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import is_new
from bayesrank.data.layouts.likeness import are_places, by_group, n_filled, n_tied, positive
from bayesrank.data.sample import Sample
from bayesrank.data.table import Table, name_key
from bayesrank.data.usual_names import names_a_person, usual_columns
from bayesrank.errors import DataError, Option

_DITTO = ('"', "''", "”", "〃", "ditto", "Ditto")
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}")
_MOST_COLUMNS = 12
_MOST_CONTESTS = 0.8


def filled_down(table: Table, name: Hashable) -> Table:
    """Where each label is written only once, as merged cells are saved, repeat it downwards."""
    if not table.is_text or table.names.count(name) != 1:
        return table
    column = table.frame[name]
    written = column.notna() & ~column.isin(_DITTO)
    if written.all():
        return table
    column = column.where(written)
    if written.iloc[0] and column[written].is_unique:
        column = column.ffill()
        table = table.noting(f"Each label in column {name!r} also holds for the rows below it.")
    frame = table.frame.copy(deep=False)
    frame[name] = column
    return replace(table, frame=frame)


def joined_name(sample: Sample, columns: Sequence[int]) -> Hashable:
    """The value of `contest` that names these columns."""
    names = [sample.names[k] for k in columns]
    return names[0] if len(names) == 1 else ":".join(map(str, names))


def repeats(sample: Sample, column: int) -> bool:
    """Whether some rows share a label, or leave it empty below the first."""
    return bool(
        sample.groups([column]).max() + 1 < len(sample) or (sample.labels[:, column] < 0).any()
    )


def are_distinct(sample: Sample, groups: np.ndarray, column: int) -> bool:
    """Whether no group has a label of a column twice."""
    keys = groups * (sample.labels.size + 1) + sample.labels[:, column]
    return len(np.unique(keys)) == len(keys)


def hold_places(groups: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether nearly every group has two ranks or more, which count from 1."""
    lines = by_group(groups, positive(ranks))
    have_winners = (lines < 2).any(axis=1) & (n_filled(lines) > 1)
    return bool((are_places(lines) & have_winners).mean() >= _MOST_CONTESTS)


def groupings(
    sample: Sample, taken: Sequence[int], fits: Callable[[np.ndarray], bool]
) -> list[list[int]]:
    """The columns, or failing that the pairs of columns, whose groups of rows fit as contests.

    Of those that make the same groups, only the one with the most usual names is given. Where
    some are named as contests, tasks or people are, the others do not count.
    """

    def is_usual(k: int) -> bool:
        name = sample.names[k]
        usual = ("contest", "referee", "task", "occasion")
        return names_a_person(name) or any(usual_columns([name], option) for option in usual)

    free = [k for k in range(len(sample.names)) if k not in taken and repeats(sample, k)]
    free = [k for k in free if (sample.labels[:, k] >= 0).all()]
    usual = [k for k in free if is_usual(k)]
    free = sorted(free, key=lambda k: k not in usual)[:_MOST_COLUMNS]
    for among, size in (usual, 1), (usual, 2), (free, 1), (free, 2):
        found: dict[bytes, list[int]] = {}
        for columns in map(sorted, combinations(among[:_MOST_COLUMNS], size)):
            groups = sample.groups(columns)
            if groups.tobytes() not in found and fits(groups):
                found[groups.tobytes()] = columns
        if found:
            return list(found.values())
    return []


def item_columns(sample: Sample, groups: np.ndarray, taken: Sequence[int]) -> list[int]:
    """The columns that may name the items: those with a usual name, else text, else numbers."""
    free = [k for k in range(len(sample.names)) if k not in taken]
    free = [k for k in free if (sample.labels[:, k] >= 0).all() and are_distinct(sample, groups, k)]
    named = usual_columns([sample.names[k] for k in free], "item")
    if named:
        return [k for k in free if sample.names[k] in named]
    free = [k for k in free if not sample.holds_results[k]] or free
    # A column that only numbers each contest's rows is the order shown.
    firsts = np.unique(groups, return_index=True)[1]
    return [k for k in free if len(set(sample.labels[firsts, k])) > 1] or free


def refuse_reused_labels(sample: Sample, contest: list[int], item: int, rank: int | None) -> None:
    """Race 1 of Monday and race 1 of Tuesday must not become one contest."""
    groups, name = sample.groups(contest), joined_name(sample, contest)
    ranks = np.full(len(sample), np.nan) if rank is None else sample.cells.numbers[:, rank]
    shared_wins = n_tied(by_group(groups, np.where(ranks == 1, ranks, np.nan))) > 0
    recur = sample.table.repeats != "best" and not are_distinct(sample, groups, item)
    as_one = CandidateReading({"contest": name}, "they are one")
    splits: dict[bytes, CandidateReading] = {}
    for k in sorted(range(len(sample.names)), key=lambda k: not _is_occasion(sample, k)):
        if k in (*contest, item, rank) or (sample.labels[:, k] < 0).any():
            continue
        split = sample.groups([k, *contest])
        if split.max() == groups.max() or (np.bincount(split) > 1).mean() < _MOST_CONTESTS:
            continue
        if np.isnan(ranks).all():
            fits = _is_occasion(sample, k) or (recur and are_distinct(sample, split, item))
        elif _is_occasion(sample, k):
            fits = bool((by_group(split, ranks) <= 1).any(axis=1).mean() > _MOST_CONTESTS)
        else:
            fits = bool(shared_wins.mean() >= 0.5) and hold_places(split, ranks)
        if fits:
            parts = {"contest": joined_name(sample, [k, *contest])}
            splits.setdefault(
                split.tobytes(), CandidateReading(parts, "those are different contests")
            )
    doubt = f"Labels in column {str(name)!r} seem to be used again for other contests."
    if splits:
        raise ambiguity(doubt, *splits.values(), *([] if recur else [as_one]))
    runs = np.cumsum(is_new(groups)) - 1
    if runs.max() > groups.max() and shared_wins.any() and hold_places(runs, ranks):
        raise DataError(
            f"{doubt} Give each contest its own label or, if they are one, pass "
            + Option(contest=name) + "."
        )  # fmt: skip


def _is_occasion(sample: Sample, column: int) -> bool:
    """Whether a column holds the dates of contests, or is named as a season, a venue or such."""
    name = sample.names[column]
    is_date = bool(_DATE.match(sample.text[0, column])) and not re.search(
        "b[io]r|dob", name_key(name)
    )
    return is_date or bool(usual_columns([name], "occasion"))
