"""Recognising a matrix of ranks, and whether its rows or its columns are the contests."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from bayesrank.data.decision import CandidateReading, Options
from bayesrank.data.files.grouping import repeats
from bayesrank.data.layouts.contest_columns import contest_columns
from bayesrank.data.layouts.extra_columns import RankColumns, result_columns
from bayesrank.data.layouts.item_columns import item_columns
from bayesrank.data.layouts.likeness import (
    are_best_and_worst,
    are_places,
    n_filled,
    n_places,
    n_tied,
    positive,
)
from bayesrank.data.layouts.picking import pick_columns, pick_of
from bayesrank.data.questions import questions
from bayesrank.data.sample import Sample
from bayesrank.data.table import name_key
from bayesrank.data.usual_names import (
    ColumnKind,
    kind_of,
    names_a_contest,
    names_a_person,
    usual_columns,
)
from bayesrank.errors import DataError, Option

_CONDITIONS = {
    "ranks": "each row is one ranking of the columns",
    "sheet": "each column is one ranking of the rows",
}


class MatrixReading(NamedTuple):
    """One way to read the numbers of a table."""

    layout: str
    selection: RankColumns
    lines: np.ndarray
    """A line of cells for each contest."""
    options: Options

    def support(self) -> float:
        """Sum over lines of places² / cells; a line with gaps counts less, and needs a winner."""
        lines = positive(self.lines)
        has_winner = (self.lines >= 0) & (self.lines < 2)
        credit = np.where(are_places(lines), 1.0, 0.6 * has_winner.any(axis=1))
        counted = np.where(self.lines < 0, np.nan, self.lines)
        places, sizes = n_places(counted), n_filled(counted)
        return float((credit * places**2 / np.maximum(sizes, 1))[sizes > 1].sum())

    def is_exact(self) -> bool:
        """Whether every line counts places from 1."""
        lines = positive(self.lines)
        return bool((n_filled(lines) > 1).any() and are_places(lines).all())

    def is_unmistakable(self) -> bool:
        """Whether there are so many rankings without a tie that they are no coincidence."""
        lines = positive(self.lines)
        strict = are_places(lines) & (n_tied(lines) == 0) & (n_filled(lines) > 2)
        return bool(strict.sum() > 2 and strict.mean() > 0.8)


def as_ranks(sample: Sample, options: Options) -> MatrixReading:
    """The reading in which each row is a contest."""
    taken = [options.get(option) for option in ("contest", "referee", "weight")]
    columns = result_columns(sample, taken)
    columns = [k for k in columns if k or not _is_exported_index(sample)]
    better = _better(sample, columns, options, "ranks")
    selection = item_columns(sample, columns, not better)
    return MatrixReading("ranks", selection, sample.cells.numbers[:, selection.positions], better)


def as_sheet(sample: Sample, options: Options) -> MatrixReading:
    """The reading in which each column is a contest."""
    item = _item_column(sample, options)
    columns = [k for k in result_columns(sample, ()) if k != item]
    columns = [k for k in columns if k or not _is_exported_index(sample)]
    better = _better(sample, columns, options, "sheet")
    selection = contest_columns(sample, columns, item, not better)
    lines = sample.cells.numbers[:, selection.positions].T
    return MatrixReading("sheet", selection, lines, better | {"item": sample.names[item]})


def _is_exported_index(sample: Sample) -> bool:
    """Whether the first column alone has no name, and counts the rows."""
    is_alone = sample.names[0] == "column A" and "column B" not in sample.names
    return is_alone and bool((np.diff(sample.cells.numbers[:, 0]) == 1).all())


def _better(sample: Sample, columns: list[int], options: Options, layout: str) -> Options:
    """Which way the cells run, if they are no ranks: as given, or as times or 1, 0, -1 show."""
    if "better" in options:
        return {"better": options["better"]}
    cells = sample.cells
    if 2 * cells.is_time[:, columns].any(axis=0).sum() > len(columns):
        return {"better": "lower"}
    lines = cells.numbers[:, [k for k in columns if kind_of(sample.names[k]) is None]]
    lines = lines.T if layout == "sheet" else lines
    chosen = are_best_and_worst(lines) & (n_filled(lines) > 3)
    return {"better": "higher"} if chosen.size and chosen.mean() > 0.8 else {}


def _item_column(sample: Sample, options: Options) -> int:
    """The column that would name a sheet's items: by its name, else the first of distinct text."""
    names = sample.names
    if options.get("item") in names:
        return names.index(options["item"])
    texts = [k for k in range(len(names)) if not sample.holds_results[k]]
    distinct = [k for k in range(len(names)) if not repeats(sample, k)]
    named = usual_columns([names[k] for k in texts], "item", tiers=1)
    for among in [k for k in texts if k in distinct], distinct[:1]:
        named = named or usual_columns([names[k] for k in among], "item")
    return names.index(named[0]) if named else [*(k for k in texts if k in distinct), *texts, 0][0]


def matrices(sample: Sample, options: Options) -> list[MatrixReading]:
    """The readings as a matrix, unless the only one takes the labels of entries for ranks."""
    found = _fitting(sample, options)
    if len(found) == 1 and found[0].layout == "ranks" and not found[0].is_unmistakable():
        picked = [sample.names[k] for k in found[0].selection.positions]
        named = any(usual_columns(picked, o, tiers=1) for o in ("rank", "contest", "task"))
        if (named or ColumnKind.ID in map(kind_of, picked)) and n_tied(found[0].lines).any():
            return []
    return found


def _fitting(sample: Sample, options: Options) -> list[MatrixReading]:
    """The readings that the cells bear out; of two, the names may pick one."""
    ranks = as_ranks(sample, options)
    found = [ranks] if len(ranks.selection.positions) > 1 and "item" not in options else []
    item = _item_column(sample, options)
    has_names = not sample.holds_results[item] or item not in ranks.selection.positions
    has_names = has_names or bool(usual_columns([sample.names[item]], "item"))
    # A sheet with a name missing or repeated must fail as a sheet, not pass for ranks with gaps.
    has_gaps = not ranks.options and are_places(positive(ranks.lines)).mean() < 0.8
    for_ranks = {"referee", "contest", "weight"} & options.keys()
    if "item" in options or (
        has_names and not for_ranks and (has_gaps or not repeats(sample, item))
    ):
        sheet = as_sheet(sample, options)
        found += [sheet] if len(sheet.selection.positions) > ("item" not in options) else []
    proposed = [m for m in found if m.layout == _proposed(sample, item, ranks, options)]
    if rated := [m for m in found if "better" in m.options]:  # ratings lie either way
        return proposed if proposed and len(rated) > 1 else rated
    support = {m.layout: m.support() for m in found}
    best = max(support.values(), default=0)
    fitting = [
        m
        for m in found
        if support[m.layout] >= 0.2 * n_filled(m.lines).sum() > 0
        and support[m.layout] > (0.6 if m.is_exact() else 0.8) * best
    ]
    if proposed and (proposed[0].is_exact() or any(m is proposed[0] for m in fitting)):
        return proposed
    return found if proposed and fitting else fitting


def _proposed(sample: Sample, item: int, ranks: MatrixReading, options: Options) -> str | None:
    """The layout that the names propose."""
    names = sample.names
    labels = [n for k, n in enumerate(names) if k not in ranks.selection.positions]
    keys = [n for k, n in enumerate(names) if sample.holds_results[k] and not kind_of(n)]
    if "item" in options or 2 * sum(map(names_a_contest, keys)) > len(keys):
        return "sheet"
    if any(usual_columns(labels, option, tiers=1) for option in ("referee", "contest")):
        return "ranks"
    is_item = usual_columns([names[item]], "item") and not repeats(sample, item)
    if is_item and name_key(names[item]) not in (
        "name",
        "participant",
    ):
        return "sheet"
    is_survey = questions(names) or name_key(names[0]) == "timestamp"
    return "ranks" if is_survey or usual_columns(labels[:1], "contest") else None


def candidate(matrix: MatrixReading) -> CandidateReading:
    return CandidateReading({"layout": matrix.layout}, _CONDITIONS[matrix.layout])


def matrix_options(sample: Sample, layout: str, options: Options) -> Options:
    """Add the options that read a matrix; its columns, if not picked, must be beyond doubt."""
    option = "items" if layout == "ranks" else "contests"
    if option in options:
        picked = pick_columns(sample.table, options[option], option)
        found = _better(sample, picked, options, layout)
        if layout == "sheet":
            found["item"] = sample.names[_item_column(sample, options)]
        return found | options
    matrix = as_ranks(sample, options) if layout == "ranks" else as_sheet(sample, options)
    positions = matrix.selection.settled()
    if layout == "ranks" and "better" not in matrix.options and len(positions) > 2:
        _refuse_slips(sample, positions)
    return matrix.options | {option: list(map(sample.table.place_of, positions))} | options


def is_heading(name: Hashable) -> bool:
    """Whether a name is one that heads a column of labels, and is not itself a label."""
    usual = ("item", "contest", "referee")
    return kind_of(name) is not None or any(usual_columns([name], option) for option in usual)


def _refuse_slips(sample: Sample, positions: list[int]) -> None:
    """A few columns with numbers that no rank can be hold a typing error, or no ranks."""
    numbers = sample.cells.numbers[:, positions]
    odd = (numbers > len(positions)) | (2 * numbers % 1 > 0)
    if odd.any() and 2 * odd.any(axis=0).sum() <= len(positions) and odd.any(axis=1).mean() < 0.5:
        row, column = np.argwhere(odd)[0]
        raise DataError(
            f"Row {sample.table.row[sample.frame.index[row]]} has {numbers[row, column]:g} in "
            f"column {str(sample.names[positions[column]])!r}, which is no rank among "
            f"{len(positions)}. Correct it or, to read it as it stands, pass "
            + Option(items=pick_of(sample.table, positions)) + "."
        )  # fmt: skip


def row_label(sample: Sample, options: Options, others: list[int], people: bool) -> Options:
    """A column that gives each row its own label: the contest, or with `people` the referee."""
    names = [sample.names[k] for k in others if sample.names[k] not in options.values()]
    if people and "referee" not in options:
        for name in filter(names_a_person, names):
            if sample.table.frame[name].notna().all():
                return {"referee": name}
    found = usual_columns(names, "contest")
    first = sample.names[0]
    is_covariate = kind_of(first) in (ColumnKind.TRAIT, ColumnKind.SUMMARY) or re.search(
        "date|time", name_key(first)
    )
    if "referee" not in options and names[:1] == [first] and not is_covariate:
        found.append(first)
    for name in [] if "contest" in options else found:
        if sample.names.count(name) == 1:
            column = sample.table.frame[name]
            if column.notna().all() and column.is_unique:
                return {"contest": name}
    return {}
