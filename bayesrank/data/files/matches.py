"""Recognising a row per match, and the columns that say who met and who won."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from bayesrank.data.table import Table, as_in_file, name_key
from bayesrank.data.usual_names import usual_columns, with_usual_columns

Options = dict[str, Any]
_SIDES = re.compile(r"(player|team|item|model|side|option|fighter|p)?([ab12])")
_OPPOSITES = (("home", "away"), ("hometeam", "awayteam"), ("white", "black"), ("left", "right"))
_SCORES = (("homescore", "awayscore"), ("homegoals", "awaygoals"), ("ascore", "bscore"))
_SCORES_BY_SUFFIX = (("scorea", "scoreb"), ("score1", "score2"))


def names_matches(names: Sequence[Hashable], options: Options) -> bool:
    """Whether a header names two sides and a result, with the options given."""

    def has(role: str) -> bool:
        if role in options:
            return as_in_file(names, options[role]) in names
        return bool(usual_columns(names, role))

    if {"item", "rank", "items", "contests"} & options.keys():
        return False
    sides = _paired_columns(names) or (has("a") and has("b"))
    decided = has("outcome") or has("winner") or _score_columns(names) or "score" in options
    return bool(sides and decided) or (has("winner") and has("loser"))


def match_layout(table: Table, options: Options) -> str | None:
    """The layout, if the options ask for matches, or the names propose and the cells show them."""
    asked = {"a", "b", "outcome", "winner", "loser"} & options.keys()
    return "pairs" if asked or names_matches(table.names, options) else None


def has_sides(table: Table) -> bool:
    """Whether two columns are named as sides; the last resort, when no other layout fits."""
    return _paired_columns(table.names) is not None


def match_options(table: Table, options: Options) -> Options:
    """All the options of `read_pairs`: those given, and the columns that play the other roles."""
    options = with_usual_columns(table, options, "referee")
    sides = _paired_columns(table.names)
    if "loser" in options or not (sides or {"a", "b"} & options.keys()):
        decided = with_usual_columns(table, options, "winner", "loser")
        return decided if "loser" in decided else options
    if sides:
        options = dict(zip("ab", sides, strict=True)) | options
    if not {"winner", "score"} & options.keys():
        options = with_usual_columns(table, options, "outcome")
    scores = options.get("score")
    if not {"winner", "score", "outcome"} & options.keys():
        scores = _score_columns(table.names)
    if scores is None:
        return options
    scores = scores.split(",") if isinstance(scores, str) else scores
    return options | {"score": [as_in_file(table.names, name) for name in scores]}


def _paired_columns(names: Sequence[Hashable]) -> tuple[Hashable, Hashable] | None:
    numbered = (_SIDES.fullmatch(name_key(name)) for name in names)
    stems = [match[1] or "" for match in numbered if match and (match[1] or match[2] in "ab")]
    pairs = [(stem + a, stem + b) for stem in sorted(stems) for a, b in ("ab", "12")]
    return _first_pair(names, [*pairs, *_OPPOSITES])


def _score_columns(names: Sequence[Hashable]) -> tuple[Hashable, Hashable] | None:
    return _first_pair(names, [*_SCORES, *_SCORES_BY_SUFFIX])


def _first_pair(
    names: Sequence[Hashable], pairs: list[tuple[str, str]]
) -> tuple[Hashable, Hashable] | None:
    by_key = {name_key(name): name for name in names}
    return next(((by_key[a], by_key[b]) for a, b in pairs if a in by_key and b in by_key), None)
