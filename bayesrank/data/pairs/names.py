"""Columns that come in twos, such as `home_team` and `away_team`, or `tokens_a` and `tokens_b`.

A *marker* is the part of a name that tells the side, and the *stem* is the rest.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

type Marker = tuple[str, ...]
"""Lower-case words."""

_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_PUNCTUATION = " _.-:/()[]"


@lru_cache(maxsize=4096)
def words_of(name: str) -> Marker:
    """A name's words: `HomeTeam`, `home_team` and `Home team` have the same two."""
    return tuple(word.casefold() for word in _WORD.findall(name))


class Markers(NamedTuple):
    """The spellings of either side, the most usual first."""

    first: tuple[Marker, ...]
    second: tuple[Marker, ...]

    @classmethod
    def of(cls, first: str, second: str) -> "Markers":
        return cls(*(tuple(map(words_of, side.split())) for side in (first, second)))

    def turned(self) -> "Markers":
        return Markers(self.second, self.first)


GROUNDS = Markers.of("home host h", "away visitor visitors visiting guest road a v")
COLOURS = Markers.of("white w", "black b")
HANDS = Markers.of("left l", "right r")
CORNERS = Markers.of("red r", "blue b")
LETTERS = Markers.of("a", "b")
NUMBERS = Markers.of("1 one", "2 two")
ORDINALS = Markers.of("first", "second")
INDICES = Markers.of("0", "1")
AXES = Markers.of("x", "y")
DECIDED = Markers.of(
    "winner winning won win w chosen preferred selected picked better",
    "loser losing lost lose loss l not_chosen unchosen rejected not_preferred non_preferred "
    "dispreferred not_selected unselected not_picked worse defeated beaten",
)
WORDED = (GROUNDS, COLOURS, HANDS, CORNERS)
FAMILIES = (*WORDED, LETTERS, NUMBERS, ORDINALS, INDICES, AXES, DECIDED)
_THIRDS: dict[Markers, Marker] = {
    LETTERS: ("c",),
    NUMBERS: ("3",),
    ORDINALS: ("third",),
    INDICES: ("2",),
    AXES: ("z",),
}


class Twins(NamedTuple):
    """Two columns whose names differ only in their markers."""

    first: Hashable
    second: Hashable
    stem: str

    @property
    def columns(self) -> tuple[Hashable, Hashable]:
        return self.first, self.second


def key_of(stem: object) -> str:
    return "".join(words_of(str(stem)))


def stems_by_word(name: str, marker: Marker) -> Iterator[str]:
    """What is left of a name without the marker, wherever that stands as whole words."""
    words, size = words_of(name), len(marker)
    for start in range(len(words) - size + 1):
        if size and words[start : start + size] == marker:
            spans = [match.span() for match in _WORD.finditer(name)]
            yield _without(name, spans[start][0], spans[start + size - 1][1])


def _stems(name: str, marker: Marker) -> Iterator[str]:
    """The same, and where nothing parts marker from stem, as in `hometeam` and `FTHG`."""
    if not marker or marker[0] not in name.casefold():
        return
    yield from stems_by_word(name, marker)
    if (joined := "".join(marker)).isalpha():
        is_acronym = name.isupper() and len(name) <= 5
        for match in re.finditer(joined, name, re.IGNORECASE):
            if is_acronym or match.start() == 0 or match.end() == len(name):
                yield _without(name, *match.span(), between="")


def _without(name: str, start: int, end: int, between: str = "_") -> str:
    parts = name[:start].strip(_PUNCTUATION), name[end:].strip(_PUNCTUATION)
    return between.join(filter(None, parts))


def _by_stem(
    names: Iterable[Hashable], markers: Sequence[Marker]
) -> dict[str, tuple[Hashable, str]]:
    found: dict[str, tuple[Hashable, str]] = {}
    for marker in markers:
        for name in names:
            for stem in _stems(str(name), marker):
                found.setdefault(key_of(stem), (name, stem))
    return found


def twins_of(names: Sequence[Hashable], markers: Markers) -> list[Twins]:
    """The columns that pair up by these markers; `set1` and `set2` do not, beside `set3`."""
    names = list(dict.fromkeys(names))
    seconds = _by_stem(names, markers.second)
    if not seconds:
        return []
    third = _THIRDS.get(markers) or _THIRDS.get(markers.turned(), ())
    series = set(_by_stem(names, [third]))
    if third == ("c",):  # beside sides `a` and `b`, a column `c` is a covariate
        series.discard("")
    found: list[Twins] = []
    taken: set[Hashable] = set()
    for key, (name, stem) in _by_stem(names, markers.first).items():
        if key in seconds and key not in series:
            twins = Twins(name, seconds[key][0], stem)
            if twins.first != twins.second and taken.isdisjoint(twins.columns):
                found.append(twins)
                taken.update(twins.columns)
    return found


def has_marker(name: Hashable, markers: Sequence[Marker]) -> bool:
    return any(True for marker in markers for _ in stems_by_word(str(name), marker))
