"""Who won each match. Names propose the columns, and the cells must bear them out."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import others
from bayesrank.data.pairs.columns import (
    draw_names,
    outcome_names,
    share_names,
)
from bayesrank.data.pairs.counts import (
    from_counts,
    from_counts_or_scores,
    from_share_won,
    named_counts,
)
from bayesrank.data.pairs.match_results import MatchResults, no_result
from bayesrank.data.pairs.names import key_of, words_of
from bayesrank.data.pairs.outcomes import (
    ABSENT,
    DRAW,
    EMPTY,
    UNKNOWN,
    A,
    B,
    Matches,
    OutcomeColumn,
    OutcomeReading,
)
from bayesrank.data.pairs.scores import (
    Scores,
    contradicted_rows,
    contradiction,
    from_scores,
    is_contradicted,
    named_scores,
    scores_in,
)
from bayesrank.data.table import Table, as_in_file
from bayesrank.errors import DataError, Option, listing, warn

_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n", "")
_REMARKS = ("score", "comment", "status")


def read_results(
    matches: Matches,
    outcome: Hashable | None,
    score: Sequence[Hashable] | None,
    wins: Sequence[Hashable] | None,
    higher_wins: bool,
) -> MatchResults:
    """Read the columns that were given, or else find them."""
    if wins is not None:
        return from_counts(matches.table, _listed(matches, wins, "wins", (2, 3)))
    if score is not None:
        names = _listed(matches, score, "score", (1, 2))
        if len(names) == 2:
            return from_scores(matches, scores_in(matches.table, (names[0], names[1]), higher_wins))
        outcome = names[0]
    if matches.sides.decided:
        return _decided(matches, outcome, higher_wins)
    if outcome is not None:
        column = OutcomeColumn(matches, outcome)
        named = named_scores(matches, higher_wins, asking=False)
        return _checked(column, column.readings(), named, given=True)
    return _recognised(matches, higher_wins)


def _listed(
    matches: Matches, given: Sequence[Hashable], option: str, sizes: tuple[int, int]
) -> list[Hashable]:
    """The columns of an option. One that is named for a side goes with that side."""
    table = matches.table
    if isinstance(given, str):
        given = [given] if given in table.names else given.split(",")
    if not isinstance(given, list | tuple) or len(given) not in sizes:
        raise DataError(
            "For pairs, " + Option(option) + f" takes a column for each side; got {given!r}."
        )
    names = [as_in_file(table.names, name) for name in given]
    twins = matches.sides.twins(names[:2], matches.sides.own_markers)
    return [*twins[0].columns, *names[2:]] if twins else names


def _recognised(matches: Matches, higher_wins: bool) -> MatchResults:
    table, sides = matches.table, matches.sides
    names = [name for name in table.names if name not in sides.columns]
    counts = named_counts(matches)
    proposed = outcome_names([name for name in names if name not in counts])
    share = None if counts else share_names(names)
    flags = [name for name in proposed.qualified if not share and _is_flag(matches, name)]
    if found := _fitting(matches, proposed.own, proposed.results, proposed.choices, flags):
        return _agreed(found, named_scores(matches, higher_wins, asking=False), proposed.choices)
    scores = named_scores(matches, higher_wins, asking=True)
    if counts:
        return from_counts_or_scores(matches, counts, scores)
    if scores is not None:
        return from_scores(matches, scores)._replace(found=scores.options)
    if share:
        return from_share_won(matches, *share)
    if found := _fitting(matches, proposed.qualified):
        return _agreed(found, None, [n for n in proposed.qualified if key_of(n) != "score"])
    for name in [*proposed.own, *proposed.results, *proposed.choices][:1]:
        return _agreed([OutcomeColumn(matches, name)], None, ())  # it says what is wrong
    unnamed = _fitting(matches, names)
    if len(unnamed) == 1 and unnamed[0].speaks_of_sides():
        return _agreed(unnamed, None, ())
    raise no_result(matches, [column.name for column in unnamed])


def _is_flag(matches: Matches, name: Hashable) -> bool:
    """Whether a name such as `home_win` says no more than a side and that it won."""
    ending = words_of(str(name))[-1]
    if ending not in ("win", "wins", "won") or not holds_labels(matches.table, name):
        return False
    return bool(OutcomeColumn(matches, name).subject)


def fits(column: OutcomeColumn) -> bool:
    """Whether most cells say who won; the rest are then mistakes, which are to be reported."""
    return column.readings()[0].share_known >= 0.5


def _fitting(matches: Matches, *tiers: list[Hashable]) -> list[OutcomeColumn]:
    """The columns that fit, of the first tier that has any."""
    for names in tiers:
        columns = (OutcomeColumn(matches, n) for n in names if holds_labels(matches.table, n))
        if found := [column for column in columns if fits(column)]:
            return found
    return []


def holds_labels(table: Table, name: Hashable) -> bool:
    """False for a name that heads two columns, and for cells that are lists or the like."""
    if table.names.count(name) != 1:
        return False
    column = table.frame[name]
    return column.dtype != object or all(map(pd.api.types.is_scalar, column.head(20)))


def _agreed(
    columns: list[OutcomeColumn], scores: Scores | None, from_zero: Sequence[Hashable]
) -> MatchResults:
    """The result, from columns that are equally likely to hold it."""
    readings = {column: column.readings(column.name in from_zero) for column in columns}
    whole = [c for c in columns if readings[c][0].share_known == 1] or columns[:1]
    each = [_checked(column, readings[column], scores, given=False) for column in whole]
    matches, first = columns[0].matches, each[0]
    for column, other in zip(whole, each, strict=True):
        if (differs := first.values != other.values).any():
            raise ambiguity(
                f"Columns {listing([whole[0].name, column.name])} could each hold the outcome, and "
                f"they disagree in row {matches.table.row[differs.argmax()]}"
                f"{others(differs.sum())}.",
                *(CandidateReading({"outcome": each.name}) for each in (whole[0], column)),
            )
    used = tuple(name for results in each for name in results.used)
    return first._replace(used=used, found={"outcome": whole[0].name})


def _checked(
    column: OutcomeColumn, readings: list[OutcomeReading], scores: Scores | None, given: bool
) -> MatchResults:
    """The one reading of a column, set against any scores."""
    matches = column.matches
    if scores is not None and column.subject:  # a no in `home_win` may be a draw
        level, lost = scores.result == DRAW, -column.subject
        readings = [
            r._replace(result=np.where(level & (r.result == lost), DRAW, r.result))
            for r in readings
        ]
    if scores is not None:
        readings = [r for r in readings if not contradicted_rows(r, scores).any()] or readings
    result = readings[0].result
    flagged = _flagged_draws(matches.table, [column.name])
    if flagged.any():
        result = np.where(flagged & ((result == EMPTY) | (not readings[0].by_name)), DRAW, result)
    contradicts = scores is not None and is_contradicted(
        readings[0]._replace(result=result), scores
    )
    backed = scores is not None and scores.are_sure and not contradicts
    if scores is not None and backed and (empty := result == EMPTY).any():
        result = np.where(empty & (scores.result != UNKNOWN), scores.result, result)
    more = ""
    if scores is not None and not given:
        more = " To go by the scores, pass " + Option(**scores.options) + "."
    column.refuse_unknown(result, more)
    _refuse_several(column, readings)
    results = MatchResults(result.astype(np.int8, copy=False), (column.name,))
    if scores is None:
        return results
    if contradicts:
        clash = contradiction(matches, column.name, readings[0]._replace(result=result), scores)
        if not given:
            raise ambiguity(
                clash,
                CandidateReading({"outcome": column.name}, "the result is right"),
                CandidateReading(scores.options, "the scores are"),
            )
        warn(clash := clash + f" Column {str(column.name)!r} was followed, as asked.")
        return results._replace(notes=(clash,))
    return results._replace(used=(column.name, *scores.names)) if backed and not given else results


def _refuse_several(column: OutcomeColumn, readings: list[OutcomeReading]) -> None:
    matches, one = column.matches, readings[0]
    for other in readings[::-1]:
        if (differs := one.result != other.result).any():
            at = int(differs.argmax())
            one = one._replace(options={"outcome_is": "code"}) if other.by_name else one
            raise ambiguity(
                f"In row {matches.table.row[at]}, the outcome {column.cells.name_at(at)} of "
                f"{matches.who(at)} can be read in two ways.",
                *(
                    CandidateReading(each.options, f"it is {matches.verdict(at, each.result[at])}")
                    for each in (one, other)
                ),
            )


def _flagged_draws(table: Table, used: Sequence[Hashable]) -> np.ndarray:
    """The rows in which a column such as `draw` says yes."""
    drawn = np.zeros(len(table), bool)
    for name in draw_names([n for n in table.names if n not in used and holds_labels(table, n)]):
        words = table.frame[name].astype("str").fillna("").str.strip().str.lower()
        if words.isin(_YES + _NO).all():
            drawn |= words.isin(_YES).to_numpy()
    return drawn


def _decided(matches: Matches, outcome: Hashable | None, higher_wins: bool) -> MatchResults:
    """The first side won each match, but for those that another column calls draws."""
    table, sides = matches.table, matches.sides
    result = np.where(_flagged_draws(table, sides.columns), np.int8(DRAW), np.int8(A))
    names = [n for n in table.names if n not in sides.columns and holds_labels(table, n)]
    proposed = outcome_names(names)
    telling = [n for n in (*proposed.own, *proposed.results) if "win" not in key_of(n)]
    if matches.marks:  # as for walkovers, in a column of scores or comments
        telling = list(dict.fromkeys([*telling, *(n for n in names if key_of(n) in _REMARKS)]))
    for name in telling if outcome is None else [outcome]:
        said = OutcomeColumn(matches, name).draws()
        result = np.where(np.isin(said, (B, DRAW, ABSENT)), said, result)
    scores = None if sides.given else named_scores(matches, higher_wins, asking=False)
    if scores is None or not scores.are_sure:
        return MatchResults(result)
    reading = OutcomeReading(result, sides.roles)
    if contradicted_rows(reading, scores).any():
        raise ambiguity(
            contradiction(matches, sides.a, reading, scores),
            CandidateReading(sides.roles, "the winners are right"),
            CandidateReading(scores.options, "the scores are"),
        )
    return MatchResults(result, scores.names)
