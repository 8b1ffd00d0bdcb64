"""The two columns that say who met, and the words by which other columns refer to them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bayesrank.data.labels import Labels, pooled, read_labels
from bayesrank.data.pairs.names import (
    DECIDED,
    FAMILIES,
    LETTERS,
    NUMBERS,
    ORDINALS,
    WORDED,
    Markers,
    Twins,
    has_marker,
    twins_of,
    words_of,
)
from bayesrank.data.table import Table

LABEL_WORDS = frozenset({"id", "name", "no", "number"})
"""Endings that say how an item is labelled, and not what it is."""


@dataclass(frozen=True)
class Sides:
    """The columns of the first and the second side."""

    a: Hashable
    b: Hashable
    decided: bool = False
    """The first is the winner."""
    given: bool = False
    """The user said which is first."""

    @property
    def columns(self) -> tuple[Hashable, Hashable]:
        return self.a, self.b

    @property
    def roles(self) -> dict[str, Hashable]:
        """The options that name these columns."""
        names = ("winner", "loser") if self.decided else ("a", "b")
        return dict(zip(names, self.columns, strict=True))

    @cached_property
    def family(self) -> Markers | None:
        """The usual markers that tell the two names apart, in the order of these sides."""
        either_way = [*FAMILIES, *(family.turned() for family in FAMILIES)]
        for markers in either_way:
            if any(twins.first == self.a for twins in twins_of(self.columns, markers)):
                return markers
        for markers in either_way:  # as with `home` and `away_team`
            if has_marker(self.a, markers.first) and has_marker(self.b, markers.second):
                return markers
        return None

    def is_of(self, *families: Markers) -> bool:
        return any(self.family in (family, family.turned()) for family in families)

    @property
    def is_ordered(self) -> bool:
        """Whether which side is first was known before the match."""
        return not self.decided and not self.is_of(DECIDED)

    @property
    def words(self) -> tuple[str, str]:
        """What to call the sides."""
        if self.family is None or not self.is_ordered or not self.is_of(*WORDED):
            return "a", "b"
        return self.family.first[0][0], self.family.second[0][0]

    @cached_property
    def own_markers(self) -> list[Markers]:
        """For `player1_name`: that, `player1`, `p1` and `1`, in that order."""
        whole = [words_of(str(name)) for name in self.columns]
        bare = [words[:-1] if words[-1:] and words[-1] in LABEL_WORDS else words for words in whole]
        forms = [whole, bare]
        if all(len(words) == 2 for words in bare) and bare[0][0] == bare[1][0]:
            forms.append([(words[0][0], words[1]) for words in bare])
        if self.family is None:
            shared = set(whole[0]) & set(whole[1])
            forms.append([tuple(w for w in words if w not in shared) for words in whole])
        own = [Markers((one,), (other,)) for one, other in forms if one and other and one != other]
        return list(dict.fromkeys(own if self.family is None else [*own, self.family]))

    @property
    def markers(self) -> list[Markers]:
        """The sides' own markers, and then `a` and `b`, which serve beside any names."""
        return self.own_markers if self.is_of(LETTERS) else [*self.own_markers, LETTERS]

    def twins(self, names: Sequence[Hashable], markers: Sequence[Markers] = ()) -> list[Twins]:
        """The columns that hold one thing for either side."""
        left = [name for name in names if name not in self.columns]
        found = []
        for each in markers or self.markers:
            for twins in twins_of(left, each):
                if twins.stem:
                    found.append(twins)
                    left = [name for name in left if name not in twins.columns]
        return sorted(found, key=lambda twins: names.index(twins.first))

    def are_turned_in(self, table: Table) -> bool:
        """Whether the table shows the second side first, so that "the first" could be either."""
        if self.family in (LETTERS, NUMBERS, ORDINALS):  # their names say which is first
            return False
        return table.names.index(self.a) > table.names.index(self.b)

    def labels(self, table: Table) -> tuple[Labels, Labels]:
        """Both sides, coded on one set of items."""
        codes, names = pooled(*(read_labels(table, n, role) for role, n in self.roles.items()))
        return Labels(codes[0], names), Labels(codes[1], names)
