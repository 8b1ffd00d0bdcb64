"""Recognising files of matches: a row for each, or a matrix of wins."""

from collections.abc import Hashable, Sequence
from typing import Any

from bayesrank.data.layouts.wins import is_win_matrix
from bayesrank.data.pairs.finding import is_usual, names_a_result, proposals, shows_matches
from bayesrank.data.table import Table, as_in_file
from bayesrank.data.usual_names import with_usual_columns

Options = dict[str, Any]
_OF_PAIRS = {"a", "b", "outcome", "winner", "loser", "wins", "outcome_is"}
_OF_OTHERS = {"item", "rank", "items", "contests"}


def names_matches(names: Sequence[Hashable], options: Options) -> bool:
    """Whether a header names two sides and a result, with the options given."""
    if _OF_OTHERS & options.keys():
        return False
    named = [as_in_file(names, options[r]) for r in ("a", "b", "winner", "loser") if r in options]
    if named:
        return all(name in names for name in named)
    has_result = bool({"outcome", "score", "wins"} & options.keys())
    usual = [proposal.sides for proposal in proposals(names) if is_usual(proposal)]
    return any(has_result or names_a_result(names, sides) for sides in usual)


def match_layout(table: Table, options: Options) -> str | None:
    """The layout, if the options ask for matches, or the names propose and the cells show them."""
    if _OF_PAIRS & options.keys():
        return "pairs"
    if "winners" in options:
        return "wins"
    if _OF_OTHERS & options.keys():
        return None
    if options.keys() <= {"self_comparisons"} and is_win_matrix(table):
        return "wins"
    return "pairs" if shows_matches(table, "score" in options) else None


def has_sides(table: Table) -> bool:
    """Whether two columns are named as sides; the last resort, when no other layout fits."""
    return any(map(is_usual, proposals(table.names)))


def match_options(table: Table, options: Options) -> Options:
    """The options of `read_pairs` with the referee; it finds the sides and the result itself."""
    return with_usual_columns(table, options, "referee")
