"""Recognising the wide layouts, whose headers name items, contests or choices."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.layouts.likeness import comparing, share_complete
from bayesrank.data.layouts.strays import NOT_RANKS
from bayesrank.data.marks import numbers_kept, sampled_ranks
from bayesrank.data.numbers import is_blank
from bayesrank.data.table import Table, name_key
from bayesrank.data.usual_names import usual_columns, with_usual_columns
from bayesrank.errors import DataError, listing

COUNT_NAMES = ("weight", "weights", "count", "counts", "freq", "frequency")
_SAMPLE_ROWS = 2_000
_WORDS = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
)
_CHOICE = "choice|pref|preference|rank|place|pick|position|favou?rite"
_NTH = rf"[0-9]+(?:st|nd|rd|th)|{'|'.join(_WORDS)}"
_ORDINAL = re.compile(rf"(?:{_CHOICE})#?([0-9]+)\]?$|({_NTH})(?:{_CHOICE})|(?:^|\[)({_NTH})\]?$")


def choice_columns(table: Table) -> list[Hashable]:
    """Columns headed 1st, Choice 2, third and so on, in that order."""
    numbers = {}
    for position, name in enumerate(table.names):
        if match := _ORDINAL.search(name_key(name)):
            nth = match[1] or match[2] or match[3]
            numbers[name] = _WORDS.index(nth) + 1 if nth in _WORDS else int(nth.rstrip("stndrh"))
        elif name_key(name).isdecimal() and _holds_names(table.frame.iloc[:, position]):
            numbers[name] = int(name_key(name))
    in_sequence = sorted(numbers.values()) == list(range(1, len(numbers) + 1))
    return sorted(numbers, key=numbers.__getitem__) if in_sequence and len(numbers) > 1 else []


def _holds_names(column: pd.Series) -> bool:
    text = column.head(_SAMPLE_ROWS).astype("str").dropna()
    return len(text) > 0 and not sampled_ranks(text, None)[1].any()


def rank_columns(table: Table, options: dict[str, Any]) -> tuple[list[int], np.ndarray]:
    """The positions of the columns that seem to hold ranks, and their first rows as numbers."""
    taken = [options.get(role) for role in ("item", "contest", "referee", "weight")]
    sample = table.frame.head(_SAMPLE_ROWS)
    text = pd.Series(sample.to_numpy(object).ravel(), dtype="str")
    ranks, results = (x.reshape(sample.shape) for x in sampled_ranks(text, options.get("marks")))
    filled = ~is_blank(text).reshape(sample.shape)
    # A few results suffice: the rest may be unknown marks, which are to be reported.
    likely = 4 * results.sum(axis=0) >= filled.sum(axis=0)
    # An unnamed first column that counts the rows is an exported index.
    likely[0] &= not (table.names[0] == "column A" and (np.diff(ranks[:, 0]) > 0).all())
    numeric = [k for k, name in enumerate(table.names) if likely[k] and name not in taken]
    positions = [k for k in numeric if not _is_label(table.names[k], k)]
    # An item may be called Age or Weight: then the rankings have gaps without it.
    if positions != numeric and share_complete(ranks[:, numeric]) > max(
        0.8, share_complete(ranks[:, positions])
    ):
        positions = numeric
    return positions, ranks[:, positions]


def _intruder(ranks: np.ndarray) -> np.ndarray:
    """Mark a first or last column without which the rows would be whole rankings."""
    odd = np.zeros(ranks.shape[1], bool)
    if min(ranks.shape) > 2 and len(odd) > 3 and share_complete(ranks) < 0.5:
        odd[0], odd[-1] = share_complete(ranks[:, 1:]) > 0.9, share_complete(ranks[:, :-1]) > 0.9
    return odd


def _other_than(table: Table, positions: list[int]) -> list[int]:
    return sorted(set(range(len(table.names))) - set(positions))


def _is_label(name: Hashable, position: int) -> bool:
    if NOT_RANKS.fullmatch(name_key(name)):
        return True
    return not position and any(usual_columns([name], r) for r in ("item", "contest", "referee"))


def _likeness(lines: np.ndarray) -> float:
    """How much rows look like rankings, from 0 to 1: each has a winner, and few ties."""
    lines = comparing(np.where(lines < 0, np.nan, lines))  # -1 may be a code for no rank
    if not len(lines):
        return 0.0
    distinct = 1 + (np.diff(lines, axis=1) > 0).sum(axis=1)
    has_winner = (lines[:, 0] >= 0) & (lines[:, 0] < 2)
    return float(np.mean(has_winner * distinct / (~np.isnan(lines)).sum(axis=1)))


def matrix_layout(table: Table, options: dict[str, Any]) -> str | None:
    """Whether ranks run along rows or down columns; None if neither seems so."""
    positions, ranks = rank_columns(table, options)
    if len(positions) < 2:
        return None
    likeness = {"ranks": _likeness(ranks), "sheet": _likeness(ranks.T)}
    labels = [table.names[k] for k in _other_than(table, positions)]
    if "item" in options or (usual_columns(labels, "item") and not _names_rankings(labels)):
        hinted = "sheet" if "item" in options or name_key(labels[0]) != "name" else None
    else:
        hinted = "ranks" if not labels or _names_rankings(labels) else None
    worse, better = sorted(likeness, key=likeness.__getitem__)
    are_ranks = "better" not in options  # ratings do not show which way they run
    if are_ranks and likeness[better] < 0.5:
        return None
    clear = are_ranks and likeness[better] - likeness[worse] > 0.15
    if hinted == better or (hinted is None and clear) or (hinted and not clear):
        return hinted or better
    raise DataError(
        'The cells could be read either way. Pass layout="ranks" if each row is one ranking of '
        'the columns, or layout="sheet" if each column is one ranking of the rows.'
    )


def _names_rankings(labels: list[Hashable]) -> bool:
    return bool(usual_columns(labels, "referee") or usual_columns(labels, "contest"))


def likely_ranks(table: Table, options: dict[str, Any], option: str) -> list[int]:
    """The columns of ranks, where the user did not pick them; an odd one out is refused."""
    positions, ranks = rank_columns(table, options)
    names = [table.names[k] for k in positions]
    most = len(names) if option == "items" else len(table)
    negative = (ranks < 0) & ~np.isin(ranks, numbers_kept(options.get("marks")))
    odd = ((ranks > most) | negative | (2 * ranks % 1 > 0)).any(axis=0)
    if option == "items":
        odd |= _intruder(ranks)
    if odd.any() and 2 * odd.sum() <= len(names) and "better" not in options:
        first = int(odd.argmax())
        values = ranks[:, first][~np.isnan(ranks[:, first])]
        usual = [name for name, is_odd in zip(names, odd, strict=True) if not is_odd]
        remedy = 'If all are ratings or points, pass better="higher".'
        if values.min() < 0:
            remedy = f"For a code, pass marks={{{values.min():g}: 'unranked'}} or 'absent'."
        raise DataError(
            f"Column {str(names[first])!r} holds numbers from {values.min():g} to "
            f"{values.max():g}, which do not look like ranks among {most}. Correct them, or pick "
            f"the columns of ranks, as in {option}='{usual[0]}:{usual[-1]}'. {remedy}"
        )
    return positions


def row_roles(table: Table, options: dict[str, Any], picked: list[int]) -> dict[str, Any]:
    """Find who gave each row's ranking, or what it is called, among the columns not picked."""
    others = _other_than(table, picked)
    rest = Table(table.frame.iloc[:, others], table.row)
    options = with_usual_columns(rest, options, "referee")
    if "contest" in options:
        return options
    candidates = usual_columns(rest.names, "contest")
    if "referee" not in options and others[:1] == [0] and not _is_count(table.names[0]):
        candidates.append(table.names[0])
    for name in candidates:
        if table.names.count(name) == 1 and name != options.get("weight"):
            column = table.frame[name]
            if column.notna().all() and column.is_unique:
                return options | {"contest": name}
    return options


def _is_count(name: Hashable) -> bool:
    return name_key(name) in COUNT_NAMES


def refuse_data_as_header(table: Table, picked: list[int], layout: str) -> None:
    """A first ranking taken for the header would be lost without a word."""
    names = pd.Series([table.names[k] for k in picked], dtype="str")
    if layout == "orderings":
        cells = table.frame.iloc[:_SAMPLE_ROWS, picked].to_numpy(object).ravel()
        like_data = names.isin(pd.Series(cells, dtype="str").str.strip()).any()
        like_data = like_data and not choice_columns(table)
    else:
        ranks, results = sampled_ranks(names, None)
        counts_up = (np.diff(ranks) > 0).all() or ((np.diff(ranks) < 0).all() and len(names) > 3)
        labelled = picked[0] > 0 and _is_label(table.names[0], 0)
        like_data = results.all() and not counts_up and not labelled
    if like_data:
        raise DataError(
            f"The header holds {listing(names)}, which look like results and not names. Pass "
            "header= with the row that holds the names, or header=False if there is none."
        )


def likely_choices(table: Table, taken: list[Hashable]) -> list[Hashable]:
    """The columns of an orderings sheet without usual names; one that is unlike them is refused."""
    names = [name for name in table.names if name not in taken]
    table.check_distinct(names)
    cells = table.frame[names].head(_SAMPLE_ROWS)
    for name in names:
        own = cells[name].dropna()
        if len(own) > 2 and not own.isin(cells.drop(columns=name).to_numpy(object).ravel()).any():
            raise DataError(
                f"Column {str(name)!r} shares no value with the others, so it may not hold "
                "choices. Pick the columns that do, best first, with items=."
            )
    return names
