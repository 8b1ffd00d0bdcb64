"""Cells that hold a result: a rank, a score, or a mark such as DNF."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.labels import encode
from bayesrank.data.numbers import is_blank, read_numbers
from bayesrank.data.table import Table, as_mapping, check_option
from bayesrank.errors import DataError

UNRANKED = np.inf
"""The rank of an entry that is behind all who are ranked."""

UNRANKED_MARKS = (
    *("DNF", "RET", "RETIRED", "DSQ", "DQ", "DISQ", "DISQUALIFIED", "NC", "NOT CLASSIFIED"),
    *("DID NOT FINISH", "UNRANKED"),
)
ABSENT_MARKS = ("DNS", "WD", "WITHDRAWN", "WITHDREW", "DID NOT START", "DNP", "SCR", "ABSENT")
_KNOWN = dict.fromkeys(UNRANKED_MARKS, "unranked") | dict.fromkeys(ABSENT_MARKS, "absent")

# 1st, =3, 3=, T3, T-3, #3, P3, 3., 4 DH, 2nd (tie), 18†
_DECORATED = (
    r"^(?:[=#TP]-?|TIED?|JOINT)? *([0-9]+) *(?:ST|ND|RD|TH|[.º°ª])?(?: PLACE| CHOICE)?"
    r" *(?:[=T*†‡]|\(?(?:DH|TIED?)\)?)?$"
)
# A result that a series discards, (3), and an open tie, 3-: as scores these would be negative.
_BRACKETED = r"^[(\[] *([^()]+?) *[)\]]$|^([0-9]+)-$"

Marks = Mapping[Any, str] | None


class Results(NamedTuple):
    """Per cell: a rank, lower first, that is UNRANKED for a mark and NaN for no value."""

    rank: np.ndarray
    absent: np.ndarray


def _spelling(text: pd.Series) -> pd.Series:
    return text.str.upper().str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()


def _meanings(text: pd.Series, marks: Marks) -> pd.Series:
    """For each cell "unranked", "absent" or nothing; the user's marks outrank ours."""
    for mark, meaning in as_mapping("marks", marks, "{'WV': 'absent'}").items():
        check_option(f"The meaning of mark {mark!r}", meaning, ["unranked", "absent", "rank"])
    spelled = _spelling(text)
    known = spelled.str.replace(r"[.*†()]", "", regex=True).map(_KNOWN).astype("str")
    if not marks:
        return known
    keys = _plain(_spelling(pd.Series([str(mark) for mark in marks], dtype="str")))
    meanings = _plain(spelled).map(dict(zip(keys, marks.values(), strict=True)))
    return meanings.astype("str").fillna(known).where(meanings != "rank")


def _plain(spelled: pd.Series) -> pd.Series:
    """The mark -1 is also saved as -1.0, or with a true minus sign."""
    return spelled.str.replace("−", "-").str.replace(r"^(-?[0-9]+)[.,]00?$", r"\1", regex=True)


def numbers_kept(marks: Marks) -> np.ndarray:
    """The numbers that the user says are ranks, and no marks."""
    kept = [str(mark) for mark, meaning in (marks or {}).items() if meaning == "rank"]
    return read_numbers(pd.Series(kept, dtype="str"), ".", "marks")


def _undecorated(text: pd.Series, are_scores: bool = False) -> pd.Series:
    text = _spelling(text)
    if not are_scores:
        text = text.str.replace(_BRACKETED, r"\1\2", regex=True)
    return text.str.replace(_DECORATED, r"\1", regex=True)


def sampled_ranks(text: pd.Series, marks: Marks) -> tuple[np.ndarray, np.ndarray]:
    """For recognising a layout: each cell's number, and whether it is a rank or a known mark."""
    codes, distinct = encode(text)
    ranks = read_numbers(_undecorated(pd.Series(distinct)), ".", text.name)
    marked = _meanings(pd.Series(distinct), marks).notna().to_numpy()
    is_result = marked | ~np.isnan(ranks)
    return np.append(np.where(marked, np.nan, ranks), np.nan)[codes], np.append(is_result, False)[
        codes
    ]


def read_results(
    table: Table, cells: pd.Series, marks: Marks, columns: list[Any], higher_first: bool = False
) -> Results:
    """Read a column of the table, or several laid end to end, as ranks."""
    sign = -1 if higher_first else 1
    if pd.api.types.is_bool_dtype(cells) and not higher_first:
        raise DataError(
            f"Column {str(columns[0])!r} holds True and False, not ranks. If True marks the "
            f"winner, pass score={columns[0]!r}."
        )
    if pd.api.types.is_numeric_dtype(cells) and not marks:
        rank = cells.to_numpy(np.float64, na_value=np.nan)
        if not np.isinf(rank).any():
            return Results(-rank if higher_first else rank, np.zeros(len(rank), bool))
    if cells.dtype.kind == "m":
        return read_results(table, cells.dt.total_seconds(), marks, columns, higher_first)
    codes, distinct = encode(cells)
    text = pd.Series(distinct.astype("str"))
    if distinct.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    meaning, blank = _meanings(text, marks), is_blank(text)
    if marks and "" in marks:
        meaning[blank & meaning.isna()] = marks[""]
    decimals = "." if distinct.dtype.kind in "fiu" else table.decimals
    numbers = _undecorated(text, higher_first).where(meaning.isna())
    rank = sign * read_numbers(numbers, decimals, columns[0])
    unknown = np.isnan(rank) & meaning.isna().to_numpy() & ~blank
    if unknown.any():
        raise DataError(_unknown_marks(table, columns, text, codes, np.flatnonzero(unknown)))
    rank[meaning.eq("unranked").to_numpy()] = UNRANKED
    empty = (marks or {}).get("")  # an empty cell has code -1, so it takes the appended value
    absent = np.append(meaning.eq("absent").to_numpy(), empty == "absent")
    return Results(
        np.append(rank, UNRANKED if empty == "unranked" else np.nan)[codes], absent[codes]
    )


def _unknown_marks(
    table: Table, columns: list[Any], text: pd.Series, codes: np.ndarray, unknown: np.ndarray
) -> str:
    counts = np.bincount(codes + 1)[1:]
    shown = ", ".join(f"{text[k]!r} ({counts[k]:,})" for k in unknown[:20])
    more = f" and {len(unknown) - 20:,} more" if len(unknown) > 20 else ""
    column, row = divmod(int(np.argmax(codes == unknown[0])), len(table))
    return (
        f"Some results are neither numbers nor known marks: {shown}{more}. The first is in row "
        f"{table.row[row]}, column {str(columns[column])!r}. Correct them, or say what each means, "
        f"as in marks={{{text[unknown[0]].strip()!r}: 'unranked'}} (took part, behind all who "
        "are ranked) or 'absent' (did not take part)."
        + (" If the column holds no ranks, pick those that do." if len(columns) > 1 else "")
    )
