"""The columns whose names propose that they hold a match's result."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from bayesrank.data.pairs.names import GROUNDS, LETTERS, NUMBERS, Markers, Twins, key_of, words_of
from bayesrank.data.pairs.outcomes import WINNING_WORDS
from bayesrank.data.pairs.sides import LABEL_WORDS, Sides

_WHOLE_MATCH = frozenset({"match", "game", "final", "full", "time", "fulltime", "ft", "overall"})
_RESULTS = frozenset({"outcome", "result", "res", "ftr", "winner", "winning", "victor"})
_CHOICES = frozenset(
    {"choice", "chosen", "preferred", "preference", "selected", "selection", "pick", "picked"}
    | {"vote", "verdict", "decision", "judgement", "judgment", "label", "answer", "response"}
    | {"win", "won", "better"}
)
_HINTS = _RESULTS | _CHOICES | {"wins"}
_TOTALS = ("games", "matches", "played", "n", "total", "trials", "comparisons", "ngames")
_SCORES = frozenset({"score", "scores", "goals", "goal", "g", "ftg", "runs", "sets", "setswon"})
_POINTS = frozenset({"points", "pts"})
_COUNTS = WINNING_WORDS | {"victories", "votes", "count", "nwins", "numwins", "timeschosen"}
DRAW_NAMES = frozenset({"draw", "draws", "drawn", "tie", "ties", "tied"})


class OutcomeNames(NamedTuple):
    """Columns that may say who won, from the most to the least sure."""

    own: list[Hashable]
    results: list[Hashable]
    choices: list[Hashable]
    """In these, 0 and 1 may number the sides."""
    qualified: list[Hashable]
    """Such as `human_preference`, but also `toss_winner`."""

    def all(self) -> list[Hashable]:
        return [name for names in self for name in names]


def _bare(name: object, *more: str) -> str:
    """A name without the words that say only that it is about the whole match."""
    unsaid = _WHOLE_MATCH | set(more)
    return "".join(word for word in words_of(str(name)) if word not in unsaid)


def outcome_names(names: Sequence[Hashable]) -> OutcomeNames:
    found = OutcomeNames([], [], [], [])
    for name in dict.fromkeys(names):
        words, bare = words_of(str(name)), _bare(name, "team", "player", "model", "side", "item")
        if key_of(name) == "outcome":
            found.own.append(name)
        elif any(bare.removesuffix(ending) in _RESULTS for ending in LABEL_WORDS):
            found.results.append(name)
        elif bare in _CHOICES:
            found.choices.append(name)
        elif bare == "score" or (bare != "wins" and _HINTS.intersection(words)):
            found.qualified.append(name)
    return found


class ScoreNames(NamedTuple):
    twins: Twins
    by_position: bool
    """They are marked otherwise than the sides are, as `score1` is beside `home`."""

    @property
    def may_be_standings(self) -> bool:
        """Points are as often those of a league or a world ranking."""
        return _bare(self.twins.stem) in _POINTS


def _twins(names: Sequence[Hashable], sides: Sides, stems: frozenset[str]) -> list[ScoreNames]:
    def marked(markers: list[Markers], by_position: bool) -> list[ScoreNames]:
        twins = sides.twins(names, markers)
        return [
            ScoreNames(each, by_position) for each in twins if _bare(each.stem, "team") in stems
        ]

    own = marked(sides.own_markers, False)
    return own if own or sides.decided else marked([LETTERS, NUMBERS, GROUNDS], True)


def score_names(names: Sequence[Hashable], sides: Sides) -> list[ScoreNames]:
    """Pairs of columns for the two sides' scores."""
    return _twins(names, sides, _SCORES) or _twins(names, sides, _POINTS)


def count_names(names: Sequence[Hashable], sides: Sides) -> list[ScoreNames]:
    """Pairs of columns that count either side's wins."""
    by_key = {key_of(name): name for name in names}
    if "wins" in by_key and "losses" in by_key:
        return [ScoreNames(Twins(by_key["wins"], by_key["losses"], "wins"), True)]
    return _twins(names, sides, _COUNTS)


def share_names(names: Sequence[Hashable]) -> tuple[Hashable, Hashable] | None:
    """A column that counts one side's wins, and one that counts the matches."""
    wins = [name for name in names if "wins" in words_of(str(name))]
    totals = [name for name in names if key_of(name) in _TOTALS]
    return (wins[0], totals[0]) if len(wins) == len(totals) == 1 else None


def draw_names(names: Sequence[Hashable]) -> list[Hashable]:
    """Columns that mark or count draws."""
    return [name for name in names if _bare(name, "is", "n", "num", "winner") in DRAW_NAMES]
