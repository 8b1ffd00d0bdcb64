"""Picking the columns of a wide table, by name or as a range."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from bayesrank.data.marks import sampled_ranks
from bayesrank.data.questions import other_names, questions
from bayesrank.data.table import Table, name_key
from bayesrank.errors import DataError, Option, listing

Pick = str | range | slice | Iterable[Hashable]


def pick_columns(table: Table, pick: Pick, option: str) -> list[int]:
    """The positions of the columns picked.

    Python's ranges, slices and integers count from 0. Text counts as a spreadsheet does: from 1
    or from A, with both ends included.
    """
    if isinstance(pick, slice):
        positions = _from_slice(table, pick, option)
    elif isinstance(pick, range):
        positions = _at_places(table, pick)
    else:
        parts = list(pick) if np.iterable(pick) and not isinstance(pick, str) else [pick]
        positions = [k for part in parts for k in _from_part(table, part, option)]
    width = len(table.names)
    if len(set(positions)) < len(positions) or not all(0 <= k < width for k in positions):
        raise DataError(Option.named(option) + f" must pick among the {width} columns, each once.")
    return positions


def pick_of(table: Table, positions: Sequence[int]) -> str | list[Hashable]:
    """A short way to write the pick of these columns, for a message."""
    for question, at in questions(table.names).items():
        if at == list(positions) and question not in table.names:
            return question
    runs = np.split(np.asarray(positions), np.flatnonzero(np.diff(positions) != 1) + 1)
    parts: list[Hashable] = []
    for run in runs:
        first, last = names = [table.names[k] for k in run[[0, -1]]]
        if any(len(table.positions[name]) > 1 for name in names):
            parts.append(f"{table.place_of(run[0]) + 1}:{table.place_of(run[-1]) + 1}")
        elif len(run) > 2 and all(isinstance(name, str) for name in names):
            parts.append(f"{first}:{last}")
        else:
            parts += [table.names[k] for k in run]
    return str(parts[0]) if len(parts) == 1 and isinstance(parts[0], str) else parts


def _at_places(table: Table, places: Iterable[int]) -> list[int]:
    """Positions count a file's empty columns too, though the table has passed over them."""
    if table.places is None:
        return list(places)
    known, last = table.position_at, table.places[-1]
    return [known.get(place, -1) for place in places if place in known or not 0 <= place <= last]


def _from_slice(table: Table, pick: slice, option: str) -> list[int]:
    start, stop = pick.start, pick.stop
    if isinstance(start, str):
        start = table.place_of(_from_part(table, start, option)[0])
    if isinstance(stop, str):
        stop = table.place_of(_from_part(table, stop, option)[0]) + 1
    width = table.place_of(len(table.names) - 1) + 1
    return _at_places(table, range(width)[start : stop : pick.step])


def _from_part(table: Table, part: Hashable, option: str) -> list[int]:
    if (position := _named(table, part)) is not None:
        return [position]
    if isinstance(part, int | np.integer):
        return _at_places(table, [int(part)])
    text = str(part)
    asked = {name_key(question): at for question, at in questions(table.names).items()}
    if span := asked.get(name_key(text)) or _span(table, text):
        return span
    if "," in text:
        return [k for piece in text.split(",") for k in _from_part(table, piece.strip(), option)]
    raise DataError(
        f"There is no column {part!r} for "
        + Option(option)
        + f". The columns are {listing(table.names, 20)}. "
        'Give names, or a range such as "first:last", "J:O" or "10:15".'
    )


def _named(table: Table, name: Hashable) -> int | None:
    """A column by name. A survey repeats names across questions: take the one with ranks."""
    found = table.positions.get(name, [])
    if not found and isinstance(name, str) and name_key(name):
        found = [k for k, other in enumerate(table.names) if name_key(other) == name_key(name)]
    if not found and isinstance(name, str):
        found = [k for k, other in enumerate(table.names) if name in other_names(other)]
    if len(found) > 1:
        found = [
            k for k in found if sampled_ranks(table.frame.iloc[:, k].astype("str"), None)[1].any()
        ]
        if len(found) != 1:
            raise DataError(
                f"More than one column is named {str(name)!r}. Give each its own name, or pick "
                'columns by position, as in "J:O".'
            )
    return found[0] if found else None


def _span(table: Table, text: str) -> list[int]:
    """Columns from first to last. Names may hold colons, so every split is tried."""
    for joint in re.finditer(r":|\.\.|-", text):
        ends = text[: joint.start()].strip(), text[joint.end() :].strip()
        first, last = (_named(table, end) for end in ends)
        if first is not None and last is not None and first <= last:
            return list(range(first, last + 1))
        first, last = map(_spreadsheet_position, ends)
        places = table.places or range(len(table.names))
        if first is not None and last is not None and 0 <= first <= last <= places[-1]:
            return [k for k, place in enumerate(places) if first <= place <= last]
    return []


def _spreadsheet_position(text: str) -> int | None:
    if text.isdecimal():
        return int(text) - 1 if len(text) < 7 else None
    if not re.fullmatch("[A-Z]{1,3}", text):
        return None
    return sum(26**k * (ord(letter) - ord("A") + 1) for k, letter in enumerate(text[::-1])) - 1
