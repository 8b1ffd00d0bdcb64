"""One column that says who won: by a code, by the winner's name, or by a score such as 2-1."""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bayesrank.data.decision import Options
from bayesrank.data.labels import Labels, encode, others, without_padding
from bayesrank.data.marks import Marks
from bayesrank.data.pairs.names import (
    COLOURS,
    GROUNDS,
    HANDS,
    INDICES,
    LETTERS,
    NUMBERS,
    ORDINALS,
    WORDED,
    Markers,
    key_of,
    stems_by_word,
    words_of,
)
from bayesrank.data.pairs.sides import Sides
from bayesrank.data.table import Table, as_mapping
from bayesrank.errors import DataError, Option, listing

A, B, DRAW = 1, -1, 0
UNKNOWN, EMPTY, ABSENT = 2, 3, 4

_DRAWS = re.compile(
    r"(?:draw|drawn|tie|tied)(?: ?\(.*\))?|[dtx=]|(1/2|0[.,]5)(?: ?[-–:] ?\1)?|equal|same|neither"
    r"|no[ _](?:preference|difference)|both(?:[ _-]?(?:are )?(?:equally )?(?:bad|good))?"
    r"|about the same|equally (?:good|bad)"
)
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,9}(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-][0-9]{2})?")
_SCORE = re.compile(r"([0-9]{1,3}) ?[-–:] ?([0-9]{1,3})")
WINNING_WORDS = frozenset(
    {"win", "wins", "won", "winner", "victory", "chosen", "preferred", "selected", "better"}
)
_FILLERS = WINNING_WORDS | {"is", "team", "player", "model", "option", "side", "response"}
_YES_OR_NO = (
    Markers.of("1", "0"),
    Markers.of("true", "false"),
    Markers.of("win won w", "loss lost lose l"),
    Markers.of("yes", "no"),
)
_INITIALS = {"n": Markers.of("y", "n"), "f": Markers.of("t", "f")}
"""A Y or a T alone is as likely an item or a tie."""
_BY_POSITION = (LETTERS, NUMBERS, GROUNDS, HANDS, ORDINALS)
_SIGNS = Markers((("1",),), (("-1",),))
_ZERO_OR_ONE = ({"0"}, {"0", "1"})
_FIRST_ROWS = 1_000
_MOST_CODES = 100
"""A column with more distinct cells than this holds names or scores."""


class OutcomeReading(NamedTuple):
    """For each row A, B or DRAW, or why it is none of them; and the options that ask for this."""

    result: np.ndarray
    options: Options
    by_name: bool = False

    @property
    def share_known(self) -> float:
        """Of the cells that are filled."""
        filled = np.count_nonzero(self.result != EMPTY)
        return 1 - np.count_nonzero(self.result == UNKNOWN) / filled if filled else 0.0


@dataclass(frozen=True, eq=False)
class Matches:
    """Who met whom, and what the user said about outcomes."""

    table: Table
    sides: Sides
    first: Labels
    second: Labels
    marks: Marks = None
    outcome_is: str | None = None

    @classmethod
    def of(cls, table: Table, sides: Sides, marks: Marks, outcome_is: str | None) -> "Matches":
        return cls(table, sides, *sides.labels(table), marks, outcome_is)

    def without(self, unwanted: np.ndarray, reason: str) -> "Matches":
        if not unwanted.any():
            return self
        first, second = self.first.take(~unwanted), self.second.take(~unwanted)
        return replace(self, table=self.table.without(unwanted, reason), first=first, second=second)

    def who(self, at: int) -> str:
        return f"{self.first.name_at(at)} against {self.second.name_at(at)}"

    def verdict(self, at: int, result: int) -> str:
        if result == DRAW:
            return "a draw"
        return f"a win for {(self.first if result == A else self.second).name_at(at)}"

    def meanings(self) -> dict[str, int]:
        """What each of the user's marks stands for."""
        marks = as_mapping("marks", self.marks, '{"abandoned": "absent"}')
        valid = {"a": A, "b": B, "draw": DRAW, "absent": ABSENT}
        named = (*self.sides.words, *map(str, self.sides.columns))
        known = dict(zip(named, (A, B, A, B), strict=True)) | {"tie": DRAW} | valid
        for mark, meaning in marks.items():
            if meaning not in known:
                raise DataError(
                    f"The meaning of mark {mark!r} is {meaning!r}; for pairs, choose one of "
                    f"{listing(valid)}: the first side won, the second won, a draw, or not played."
                )
        spelled = _spelled([str(mark) for mark in marks])
        return {word: known[meaning] for word, meaning in zip(spelled, marks.values(), strict=True)}


class OutcomeColumn:
    """The ways in which a column's cells can say who won."""

    def __init__(self, matches: Matches, name: Hashable) -> None:
        self.matches, self.name = matches, name
        cells = encode(matches.table.column(name, "outcome"))
        self.cells = without_padding(cells) if matches.table.is_text else cells
        self.words = [
            *_spelled(self.cells.names.astype("str").tolist()),
            "",
        ]  # an empty cell has code -1
        self.marked = matches.meanings()
        self._is_marked = np.array([word in self.marked for word in self.words])
        known = {"": EMPTY} | self.marked
        self._sideless = np.array(
            [known.get(word, DRAW if _DRAWS.fullmatch(word) else UNKNOWN) for word in self.words],
            np.int8,
        )

    def readings(self, from_zero: bool = False) -> list[OutcomeReading]:
        """Those that explain most cells. With `from_zero`, 0 and 1 may also number the sides."""
        return self._best(True) if from_zero else self._usual_readings

    @cached_property
    def _usual_readings(self) -> list[OutcomeReading]:
        return self._best(False)

    def _best(self, from_zero: bool) -> list[OutcomeReading]:
        if self.matches.outcome_is == "name":
            return [self._by_name()]
        found = self._by_code(from_zero)
        are_codes = UNKNOWN not in found[0].result
        if self.matches.outcome_is is None and not (
            are_codes and UNKNOWN in self._by_name(slice(_FIRST_ROWS)).result
        ):
            by_name = self._by_name()
            found += [by_name] if (np.abs(by_name.result) == 1).any() else []
        if len(found) == 1:
            return found
        best = max(reading.share_known for reading in found)
        return [reading for reading in found if reading.share_known == best]

    def speaks_of_sides(self) -> bool:
        """Whether the cells call the sides by their own words, as H and A beside home and away."""
        codes = self._codes(self._own())
        return UNKNOWN not in codes and bool(np.isin(codes, (A, B)).any())

    def refuse_unknown(self, result: np.ndarray, more: str = "") -> None:
        matches, name = self.matches, str(self.name)
        if (unknown := result == UNKNOWN).any():
            at = int(unknown.argmax())
            raise DataError(
                f"Row {matches.table.row[at]} has {self.cells.name_at(at)} in column {name!r}"
                f"{others(unknown.sum())}, for {matches.who(at)}. Write every outcome in one way: "
                "a, b or draw; 1, 0 or 0.5; or the winner's name. Or say what it means, as in "
                + Option(marks={str(self.cells.names[self.cells.codes[at]]): "draw"})
                + ": 'a' or 'b' for the side that won, 'draw', or 'absent' for a match not played."
                + more
            )
        if (empty := result == EMPTY).any():
            raise DataError(
                f"Row {matches.table.row[empty.argmax()]} has nothing in column {name!r}"
                f"{others(empty.sum())}. Fill it in, or pass "
                + Option(marks={"": "draw"})
                + " if these are draws, or "
                + Option(marks={"": "absent"})
                + " if they were not played."
            )

    def draws(self) -> np.ndarray:
        """For each row, what a cell says without naming a side: DRAW, a mark's meaning, or less."""
        return self._sideless[self.cells.codes]

    def _own(self) -> Markers:
        own = self.matches.sides.own_markers
        return Markers(*(sum((markers[k] for markers in own), ()) for k in (0, 1)))

    def _codes(self, scheme: Markers) -> np.ndarray:
        """The meaning of each distinct cell under a scheme; the user's marks go before it."""
        sides, codes = _spellings(scheme), self._sideless.copy()
        if len(self.words) <= _MOST_CODES:
            for k in np.flatnonzero(~self._is_marked):
                codes[k] = next((sides[p] for p in _phrases(self.words[k]) if p in sides), codes[k])
        return codes

    def _by_code(self, from_zero: bool) -> list[OutcomeReading]:
        """A column keeps to one scheme: the first of those that explain most of it."""
        sides, own = self.matches.sides, self._own()
        subject = self.subject
        initials = [scheme for no, scheme in _INITIALS.items() if subject or no in self.words]
        asks = [each.turned() if subject == B else each for each in (*_YES_OR_NO, *initials)]
        schemes = [own, *asks, *_BY_POSITION]
        if subject:  # a 2 in `p1_wins` is a count
            schemes = [*asks, own] if sides.is_of(*WORDED) else asks
        schemes = [scheme for scheme in schemes if self._agrees_with_marks(scheme)]
        options = [(self._codes(scheme), scheme) for scheme in schemes]
        if not sides.is_of(HANDS):  # where -1 is as often the left
            signs = self._codes(_SIGNS)
            signs[[word == "0" and word not in self.marked for word in self.words]] = DRAW
            options += [(signs, _SIGNS)] if "-1" in self.words else []
        options.append((self._scores(), own if sides.is_of(COLOURS) else LETTERS))
        codes, scheme = max(options, key=lambda option: _coverage(option[0]))

        free = np.isin(codes, (A, B)) & ~self._is_marked
        either = [codes, np.where(free, -codes, codes)]
        by_position = scheme is not own and not subject
        numbers = {word for word, is_free in zip(self.words, free, strict=True) if is_free}
        if by_position and not sides.given and sides.are_turned_in(self.matches.table):
            remedies = [{"a": a, "b": b} for a, b in (sides.columns, sides.columns[::-1])]
        elif (from_zero or sides.is_of(INDICES)) and not subject and numbers in _ZERO_OR_ONE:
            remedies = [{"marks": self._spelled_out(each)} for each in either]
        else:
            remedies = [{"outcome_is": "code"}]
        return [
            OutcomeReading(each[self.cells.codes], remedy)
            for each, remedy in zip(either, remedies, strict=False)
        ]

    def _spelled_out(self, codes: np.ndarray) -> dict[str, str]:
        names = {A: "a", B: "b"}
        return {w: names[code] for w, code in zip(self.words, codes, strict=True) if code in names}

    def _agrees_with_marks(self, scheme: Markers) -> bool:
        """Once 1 is said to be the second side, 0 cannot be so too."""
        return all(self.marked.get(word) != -side for word, side in _spellings(scheme).items())

    @cached_property
    def subject(self) -> int:
        """A or B for a column such as `away_win`, which answers yes or no about one side."""
        for markers in self.matches.sides.markers:
            for side, spellings in zip((A, B), markers, strict=True):
                for marker in spellings:
                    about = WINNING_WORDS | ({"result", "outcome"} if marker[0][1:] else set())
                    for stem in stems_by_word(str(self.name), marker):
                        if not about.isdisjoint(words_of(stem)):
                            return side
        return 0

    def _scores(self) -> np.ndarray:
        """Cells such as 2-1. In chess, White's score comes first wherever Black's column is."""
        codes = self._sideless.copy()
        sign = -1 if self.matches.sides.family == COLOURS.turned() else 1
        for k in np.flatnonzero(codes == UNKNOWN):
            if score := _SCORE.fullmatch(self.words[k]):
                codes[k] = sign * np.sign(int(score[1]) - int(score[2]))
        return codes

    def _by_name(self, rows: slice = slice(None)) -> OutcomeReading:
        first, second, names = self.matches.first, self.matches.second, self.cells.names
        winner = first.names.get_indexer(names)
        if first.names.dtype != names.dtype and (as_text := first.names.astype("str")).is_unique:
            winner = np.maximum(winner, as_text.get_indexer(names.astype("str")))
        winner = np.where(self._is_marked, -1, np.append(winner, -1)).astype(np.int32)
        cells = self.cells.codes[rows]
        result, winner = (
            np.where(winner < 0, self._sideless, np.int8(UNKNOWN))[cells],
            winner[cells],
        )
        won = (winner == first.codes[rows]).view(np.int8) - (winner == second.codes[rows])
        return OutcomeReading(np.where(won, won, result), {"outcome_is": "name"}, by_name=True)


def _coverage(codes: np.ndarray) -> tuple[int, int]:
    return int(np.sum(codes != UNKNOWN)), int(np.sum(np.abs(codes) == 1))


def _spellings(scheme: Markers) -> dict[str, int]:
    sides = zip((A, B), scheme, strict=True)
    return {"".join(marker): side for side, markers in sides for marker in markers}


@lru_cache(maxsize=1024)
def _phrases(word: str) -> tuple[str, ...]:
    """A cell whole, and without the words around its side: "Model A is better" says `a`."""
    if word.upper() == word:  # it has no letters, and the sign of -1 matters
        return (word,)
    word = word.partition("+")[0]  # in Go, B+R and W+2.5 add the margin
    return key_of(word), "".join(part for part in words_of(word) if part not in _FILLERS)


def _spelled(cells: list[str]) -> list[str]:
    """Distinct cells in lower case, with 1.0 as 1 and 0,50 as 0.5."""
    words = [unicodedata.normalize("NFKC", cell).strip().lower() for cell in cells]
    words = [word.replace("\u2044", "/").replace("\u2212", "-") for word in words]
    return [f"{float(w.replace(',', '.')):z.15g}" if _NUMBER.fullmatch(w) else w for w in words]
