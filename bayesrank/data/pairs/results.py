"""Who won each match. Names propose the columns, and the cells must bear them out."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, Options, ambiguity
from bayesrank.data.labels import others
from bayesrank.data.numbers import is_blank
from bayesrank.data.pairs.columns import (
    ScoreNames,
    count_names,
    draw_names,
    outcome_names,
    score_names,
    share_names,
)
from bayesrank.data.pairs.names import GROUNDS, key_of, words_of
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
from bayesrank.data.table import Table, as_in_file
from bayesrank.errors import DataError, Option, joined, listing, warn

_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n", "")
_REMARKS = ("score", "comment", "status")


class MatchResults(NamedTuple):
    """Per row A, B, DRAW or ABSENT; or else three counts: of wins for either side, and of draws."""

    values: np.ndarray
    used: tuple[Hashable, ...] = ()
    found: Options = {}  # noqa: RUF012
    """The options that would name the columns which were recognised."""
    notes: tuple[str, ...] = ()


class _Scores(NamedTuple):
    names: tuple[Hashable, Hashable]
    result: np.ndarray
    """UNKNOWN where a score is no number."""
    are_sure: bool
    """They can be nothing but the match's own scores."""

    @property
    def options(self) -> Options:
        return {"score": list(self.names)}


def read_results(
    matches: Matches,
    outcome: Hashable | None,
    score: Sequence[Hashable] | None,
    wins: Sequence[Hashable] | None,
    higher_wins: bool,
) -> MatchResults:
    """Read the columns that were given, or else find them."""
    if wins is not None:
        return _counted(matches.table, _listed(matches, wins, "wins", (2, 3)))
    if score is not None:
        names = _listed(matches, score, "score", (1, 2))
        if len(names) == 2:
            return _scored(matches, _scores(matches.table, (names[0], names[1]), higher_wins))
        outcome = names[0]
    if matches.sides.decided:
        return _decided(matches, outcome, higher_wins)
    if outcome is not None:
        column = OutcomeColumn(matches, outcome)
        named = _named_scores(matches, higher_wins, asking=False)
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
    counts = _named_counts(matches)
    proposed = outcome_names([name for name in names if name not in counts])
    share = None if counts else share_names(names)
    flags = [name for name in proposed.qualified if not share and _is_flag(matches, name)]
    if found := _fitting(matches, proposed.own, proposed.results, proposed.choices, flags):
        return _agreed(found, _named_scores(matches, higher_wins, asking=False), proposed.choices)
    scores = _named_scores(matches, higher_wins, asking=True)
    if counts:
        return _counts_or_scores(matches, counts, scores)
    if scores is not None:
        return _scored(matches, scores)._replace(found=scores.options)
    if share:
        return _share_won(matches, *share)
    if found := _fitting(matches, proposed.qualified):
        return _agreed(found, None, [n for n in proposed.qualified if key_of(n) != "score"])
    for name in [*proposed.own, *proposed.results, *proposed.choices][:1]:
        return _agreed([OutcomeColumn(matches, name)], None, ())  # it says what is wrong
    unnamed = _fitting(matches, names)
    if len(unnamed) == 1 and unnamed[0].speaks_of_sides():
        return _agreed(unnamed, None, ())
    raise _no_result(matches, [column.name for column in unnamed])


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
    columns: list[OutcomeColumn], scores: _Scores | None, from_zero: Sequence[Hashable]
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
    column: OutcomeColumn, readings: list[OutcomeReading], scores: _Scores | None, given: bool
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
        readings = [r for r in readings if not _against(r, scores).any()] or readings
    result = readings[0].result
    flagged = _flagged_draws(matches.table, [column.name])
    if flagged.any():
        result = np.where(flagged & ((result == EMPTY) | (not readings[0].by_name)), DRAW, result)
    contradicts = scores is not None and _contradicts(readings[0]._replace(result=result), scores)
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
        clash = _contradiction(matches, column.name, readings[0]._replace(result=result), scores)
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


def _against(reading: OutcomeReading, scores: _Scores) -> np.ndarray:
    """The rows that the scores contradict. A winner named after level scores won a tie-break."""
    against = (reading.result != scores.result) & (reading.result <= A) & (scores.result <= A)
    return against & (scores.result != DRAW) if reading.by_name else against


def _contradicts(reading: OutcomeReading, scores: _Scores) -> bool:
    """Ratings or standings point to the winner only more often than not."""
    against = _against(reading, scores)
    if scores.are_sure or not against.any():
        return bool(against.any())
    return bool(against.sum() <= max(1, 0.05 * len(against)) or against.mean() >= 0.95)


def _contradiction(
    matches: Matches, name: Hashable, reading: OutcomeReading, scores: _Scores
) -> str:
    against = _against(reading, scores)
    at = int(against.argmax())
    return (
        f"The result and the scores contradict each other in row {matches.table.row[at]}"
        f"{others(against.sum())}: column {str(name)!r} gives "
        f"{matches.verdict(at, reading.result[at])}, and columns {listing(scores.names)} give "
        f"{matches.verdict(at, scores.result[at])}."
    )


def _scores(table: Table, names: tuple[Hashable, Hashable], higher_wins: bool) -> _Scores:
    first, second = (table.numbers(name, "score") for name in names)
    margin = first - second if higher_wins else second - first
    known = np.isfinite(margin)
    result = np.where(known, np.sign(margin), UNKNOWN).astype(np.int8)
    return _Scores(names, result, _are_halves(first[:1000]) and _are_halves(second[:1000]))


def _are_halves(values: np.ndarray) -> bool:
    doubled = 2 * values[np.isfinite(values)]
    return bool((doubled == np.rint(doubled)).all())


def _named_scores(matches: Matches, higher_wins: bool, asking: bool) -> _Scores | None:
    """The scores that the names propose. Where that is not clear: an error if asking, or None."""
    table, found = matches.table, []
    for named in score_names(table.names, matches.sides):
        scores = _scores(table, named.twins.columns, higher_wins)
        are_numbers = (scores.result != UNKNOWN).any() or any(
            np.isfinite(table.numbers(name, "score")).any() for name in scores.names
        )
        if are_numbers and _is_placed(matches, named, "score", asking):
            standings = named.may_be_standings and not matches.sides.is_of(GROUNDS)
            found.append(scores._replace(are_sure=scores.are_sure and not standings))
    if all((scores.result == found[0].result).all() for scores in found):
        return found[0] if found else None
    if not asking:
        return None
    raise ambiguity(
        "Several pairs of columns could hold the scores, and they disagree.",
        *(CandidateReading(scores.options) for scores in found),
    )


def _is_placed(matches: Matches, named: ScoreNames, option: str, asking: bool) -> bool:
    """Whether it is clear which of two columns belongs to which side."""
    sides, names = matches.sides, list(named.twins.columns)
    unclear = named.by_position and sides.are_turned_in(matches.table)
    if unclear and asking:
        raise ambiguity(
            f"Column {str(names[0])!r} could belong to either side.",
            CandidateReading({option: names}, f"it belongs to {str(sides.a)!r}"),
            CandidateReading({option: names[::-1]}, f"to {str(sides.b)!r}"),
        )
    return not unclear


def _scored(matches: Matches, scores: _Scores) -> MatchResults:
    table, result = matches.table, scores.result
    if (unknown := result == UNKNOWN).any():
        marked = [OutcomeColumn(matches, name) for name in scores.names]
        for column in marked:
            blank = is_blank(table.frame[column.name].astype("str"))
            meaning = np.where(blank, column.marked.get("", EMPTY), column.draws())
            said = np.isin(column.words, list(column.marked))[column.cells.codes] | blank
            result = np.where(unknown & said & (meaning != EMPTY), meaning, result)
        if (unknown := result == UNKNOWN).any():
            at = int(unknown.argmax())
            name = next(n for n in scores.names if not np.isfinite(table.numbers(n, "score")[at]))
            cell = table.frame[name].iloc[at]
            raise DataError(
                f"Row {table.row[at]} has no number in column {str(name)!r}"
                f"{others(unknown.sum())}. Fill in the score, or leave out matches that were not "
                "played with " + Option(marks={"" if pd.isna(cell) else str(cell): "absent"}) + "."
            )
    return MatchResults(result.astype(np.int8, copy=False), scores.names)


def _count_column(table: Table, name: Hashable) -> np.ndarray:
    column = table.column(name, "wins")
    if table.is_text and str(column.iloc[0]).strip().lower() in ("true", "false"):
        column = table.typed(column)
    is_flag = pd.api.types.is_bool_dtype(column)
    return column.to_numpy(np.float64, na_value=np.nan) if is_flag else table.numbers(name, "wins")


def _named_counts(matches: Matches) -> list[Hashable]:
    """The columns that count wins and any draws; chances and odds of a win are no counts."""
    table = matches.table
    for named in count_names(table.names, matches.sides) if len(table) else ():
        values = np.concatenate([_count_column(table, name) for name in named.twins.columns])
        if np.isfinite(values).any() and _are_halves(values):
            return [*named.twins.columns, *draw_names(table.names)[:1]]
    return []


def _counted(table: Table, names: list[Hashable]) -> MatchResults:
    counts = np.zeros((len(table), 3))
    for k, name in enumerate(names):
        counts[:, k] = _count_column(table, name)
        if (bad := ~(np.isfinite(counts[:, k]) & (counts[:, k] >= 0))).any():
            raise DataError(
                f"Row {table.row[bad.argmax()]} has no count in column {str(name)!r}"
                f"{others(bad.sum())}. Give a number, zero or more, on every row."
            )
    return MatchResults(counts, tuple(names))


def _share_won(matches: Matches, wins: Hashable, total: Hashable) -> MatchResults:
    """One side's wins out of so many matches; the other side won those that were not drawn."""
    table = matches.table
    names = [wins, total, *draw_names(table.names)[:1]]
    counts, subject = _counted(table, names).values, OutcomeColumn(matches, wins).subject
    is_flag = counts[:, 0].max() <= 1 < counts[:, 1].max()
    counts[:, 1] -= counts[:, 0] + counts[:, 2]
    if is_flag or (counts < 0).any() or (not subject and matches.sides.are_turned_in(table)):
        raise _no_result(matches, [wins] if is_flag else [])
    return MatchResults(
        counts[:, [1, 0, 2]] if subject == B else counts, tuple(names), {"wins": names}
    )


def _counts_or_scores(
    matches: Matches, names: list[Hashable], scores: _Scores | None
) -> MatchResults:
    table = matches.table
    for named in count_names(table.names, matches.sides):
        _is_placed(matches, named, "wins", asking=True)
    results = _counted(table, names)._replace(found={"wins": names})
    counts = results.values
    are_flags = np.isin(counts, (0, 1)).all() and counts.sum(axis=1).max() == 1
    if scores is not None:
        if are_flags and (counts[:, 0] - counts[:, 1] == scores.result).all():
            used = (*names, *scores.names)
            return MatchResults(scores.result, used, scores.options)
        raise ambiguity(
            "The table has both scores and counts of wins.",
            CandidateReading(scores.options, "each row is one match"),
            CandidateReading({"wins": names}, "each row counts a pair's wins"),
        )
    if are_flags and len(names) == 2 and (neither := counts.sum(axis=1) == 0).any():
        raise ambiguity(
            f"Neither side has a win in row {table.row[neither.argmax()]}{others(neither.sum())}.",
            CandidateReading({"score": names}, "that is a draw"),
            CandidateReading({"wins": names}, "the two never met"),
        )
    return results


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
    scores = None if sides.given else _named_scores(matches, higher_wins, asking=False)
    if scores is None or not scores.are_sure:
        return MatchResults(result)
    reading = OutcomeReading(result, sides.roles)
    if _against(reading, scores).any():
        raise ambiguity(
            _contradiction(matches, sides.a, reading, scores),
            CandidateReading(sides.roles, "the winners are right"),
            CandidateReading(scores.options, "the scores are"),
        )
    return MatchResults(result, scores.names)


def _no_result(matches: Matches, fitting: list[Hashable]) -> DataError:
    table, sides = matches.table, matches.sides
    start = (
        f"The sides are in columns {listing(sides.columns)}, but it is not clear which column says "
        f"who won; the columns are {listing(table.names, 20)}. "
    )
    if fitting:
        return DataError(
            start + "Say which, as in " + joined(" or ", [Option(outcome=n) for n in fitting]) + "."
        )
    return DataError(
        start + "Name it with " + Option("outcome") + ", the two sides' scores with "
        + Option("score") + " or their counts of wins with " + Option("wins") + ". If the first "
        "side always won, pass " + Option(winner=sides.a) + " and " + Option(loser=sides.b) + "."
    )  # fmt: skip
