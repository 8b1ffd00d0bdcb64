"""Cells that hold a result: a rank, a score, a time, or a mark such as DNF."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.labels import encode
from bayesrank.data.numbers import BLANKS, is_blank, plain_numbers, read_numbers
from bayesrank.data.table import Table, as_mapping, check_option
from bayesrank.data.times import read_times
from bayesrank.errors import DataError, Option

UNRANKED = np.inf
"""The rank of an entry that is behind all who are ranked."""

UNRANKED_MARKS = (
    *("DNF", "RET", "RETIRED", "DSQ", "DQ", "DISQ", "DISQUALIFIED", "NC", "NOT CLASSIFIED"),
    *("DID NOT FINISH", "UNRANKED"),
)
ABSENT_MARKS = (
    *("DNS", "WD", "WITHDRAWN", "WITHDREW", "DID NOT START", "DNP", "SCR", "ABSENT"),
    *("DNQ", "DNPQ", "DID NOT QUALIFY"),
)
_KNOWN = dict.fromkeys(UNRANKED_MARKS, "unranked") | dict.fromkeys(ABSENT_MARKS, "absent")

ORDINALS = (
    *("FIRST", "SECOND", "THIRD", "FOURTH", "FIFTH", "SIXTH", "SEVENTH", "EIGHTH", "NINTH"),
    *("TENTH", "ELEVENTH", "TWELFTH", "THIRTEENTH", "FOURTEENTH", "FIFTEENTH", "SIXTEENTH"),
    *("SEVENTEENTH", "EIGHTEENTH", "NINETEENTH", "TWENTIETH"),
)
_NOUN = "(?:PLACE|CHOICE|PREFERENCE|PRIORITY|RANK|PICK)"
_IN_WORDS = f"^({'|'.join(ORDINALS)})\\b"
# 1st, =3, 3=, T3, T-3, #3, P3, 3., 4 DH, 2nd (tie), 18†, 2nd choice, Rank 2
_DECORATED = (
    rf"^(?:[=#TP]-?|TIED?|JOINT|{_NOUN} ?#?)? *([0-9]+) *(?:ST|ND|RD|TH|[.º°ª])?(?: {_NOUN})?"
    r" *(?:[=T*†‡]|\(?(?:DH|TIED?)\)?)?$"
)
# The ends of a scale, as in "1 (best)". "1 (worst)" runs the other way, and stays unknown.
_LABELLED = (
    rf"^(?:(1)(?:ST)?(?: {_NOUN})? ?[-–=:(] ?(?:MOST|BEST|HIGHEST|TOP|FAVOU?RITE)|"
    rf"([2-9]|[1-9][0-9])(?:ND|RD|TH)?(?: {_NOUN})? ?[-–=:(] ?(?:LEAST|WORST|LOWEST|LAST))\b.*$"
)
# A result that a series discards, (3), and an open tie, 3-: as scores these would be negative.
_BRACKETED = r"^[(\[] *([^()]+?) *[)\]]$|^([0-9]+)-$"
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_RESULT_BEGINS = re.compile(
    rf"(?i)\W*(?:(?:(?-i:[TP])|TIED?|JOINT|{_NOUN})\W*)?\d|\W*(?:{'|'.join(ORDINALS)})\b|"
    rf"\W*(?:{'|'.join(r'\W*'.join(mark.replace(' ', '')) for mark in _KNOWN)})\W*$"
)

Marks = Mapping[Any, str] | None


class Results(NamedTuple):
    """Per cell: a rank, lower first, that is UNRANKED for a mark and NaN for no value."""

    rank: np.ndarray
    absent: np.ndarray


def _spelling(text: pd.Series) -> pd.Series:
    return text.str.upper().str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()


def _meanings(spelled: pd.Series, marks: Marks) -> pd.Series:
    """For each cell "unranked", "absent" or nothing; the user's marks outrank ours."""
    for mark, meaning in as_mapping("marks", marks, "{'WV': 'absent'}").items():
        check_option(f"The meaning of mark {mark!r}", meaning, ["unranked", "absent", "rank"])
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


def _undecorated(spelled: pd.Series, are_scores: bool = False) -> pd.Series:
    if not are_scores:
        worded = spelled.str.contains(_IN_WORDS.replace("(", "(?:"))
        if worded.any():
            spelled = spelled.mask(worded, spelled[worded].str.replace(_IN_WORDS, _nth, regex=True))
        spelled = spelled.str.replace(_LABELLED, r"\1\2", regex=True)
        spelled = spelled.str.replace(_BRACKETED, r"\1\2", regex=True)
    return spelled.str.replace(_DECORATED, r"\1", regex=True)


def _nth(word: re.Match[str]) -> str:
    return str(ORDINALS.index(word[1]) + 1)


def _values(
    spelled: pd.Series, decimals: str, column: object, are_scores: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or its time in seconds; and which cells are times."""
    numbers = np.full(len(spelled), np.nan)
    if (timed := spelled.str.contains("[0-9] ?[:'’HS]").to_numpy(bool)).any():
        numbers[timed] = read_times(spelled[timed])
    is_time = ~np.isnan(numbers)
    if (rest := ~is_time & spelled.notna().to_numpy()).any():
        numbers[rest] = read_numbers(_undecorated(spelled[rest], are_scores), decimals, column)
    return numbers, is_time


class Cells(NamedTuple):
    """What cells are as results, for recognising a layout."""

    numbers: np.ndarray
    """A rank, a score or seconds; NaN for a mark or any other text."""
    is_result: np.ndarray
    """A number, a time or a known mark."""
    is_filled: np.ndarray
    is_time: np.ndarray

    def take(self, codes: np.ndarray) -> "Cells":
        """The cells at some positions, where -1 is an empty cell."""
        numbers, *flags = self
        return Cells(
            np.append(numbers, np.nan)[codes], *(np.append(f, False)[codes] for f in flags)
        )


def sampled_cells(text: Sequence[str], marks: Marks) -> Cells:
    """Read distinct cells leniently: what is no result is NaN, and no error."""
    is_plain = np.array([not marks and bool(_PLAIN.fullmatch(cell)) for cell in text], bool)
    numbers = np.array([float(c) if ok else np.nan for c, ok in zip(text, is_plain, strict=True)])
    is_result, is_time = is_plain.copy(), np.zeros_like(is_plain)
    # Most other cells are names, which need no closer look.
    at = [k for k in np.flatnonzero(~is_plain).tolist() if marks or _RESULT_BEGINS.match(text[k])]
    if at:
        spelled = _spelling(pd.Series([text[k] for k in at], dtype="str"))
        marked = _meanings(spelled, marks).notna().to_numpy()
        numbers[at], is_time[at] = _values(spelled.mask(marked), ".", None)
        is_result[at] = marked | ~np.isnan(numbers[at])
    is_filled = np.array([cell.strip().lower() not in BLANKS for cell in text], bool)
    return Cells(numbers, is_result, is_result | is_filled, is_time)


def sampled_ranks(text: pd.Series, marks: Marks) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, and whether it is a result of any kind."""
    codes, distinct = encode(text)
    cells = sampled_cells(distinct.astype("str").tolist(), marks).take(codes)
    return cells.numbers, cells.is_result


def read_results(
    table: Table, cells: pd.Series, marks: Marks, columns: list[Any], higher_first: bool = False
) -> Results:
    """Read a column of the table, or several laid end to end, as ranks."""
    sign = -1 if higher_first else 1
    if pd.api.types.is_bool_dtype(cells) and not higher_first:
        raise DataError(
            f"Column {str(columns[0])!r} holds True and False, not ranks. If True marks the "
            "winner, pass " + Option(score=columns[0]) + "."
        )
    if pd.api.types.is_numeric_dtype(cells) and not marks:
        rank = cells.to_numpy(np.float64, na_value=np.nan)
        if not np.isinf(rank).any():
            return Results(-rank if higher_first else rank, np.zeros(len(rank), bool))
    if cells.dtype.kind == "m":
        return read_results(table, cells.dt.total_seconds(), marks, columns, higher_first)
    if cells.dtype.kind == "M":  # the moments at which they finished
        return read_results(table, cells - cells.min(), marks, columns, higher_first)
    codes, distinct = encode(cells)
    text = pd.Series(distinct.astype("str"))
    if distinct.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    if not marks and table.decimals[0] == ".":
        plain = plain_numbers(text)
        if plain is not None and not np.isnan(plain).any():
            return Results(np.append(sign * plain, np.nan)[codes], np.zeros(len(codes), bool))
    spelled = _spelling(text)
    meaning, blank = _meanings(spelled, marks), is_blank(text)
    if marks and "" in marks:
        meaning[blank & meaning.isna()] = marks[""]
    decimals = "." if distinct.dtype.kind in "fiu" else table.decimals
    values, is_time = _values(spelled.where(meaning.isna()), decimals, columns[0], higher_first)
    if is_time.any() and (gaps := spelled.str.startswith("+").to_numpy()).any():
        raise DataError(
            f"Column {str(columns[0])!r} holds times such as {text[is_time.argmax()]!r} and gaps "
            f"such as {text[gaps.argmax()]!r}. Give every time in full, or name a column of places "
            "with " + Option("rank") + "."
        )
    rank = sign * values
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
        "as in "
        + Option(marks={text[unknown[0]].strip(): "unranked"})
        + " (took part, behind all who are ranked) or "
        + Option(marks={text[unknown[0]].strip(): "absent"})
        + " (did not take part)."
        + (" If the column holds no ranks, pick those that do." if len(columns) > 1 else "")
    )
