"""Who won a match: as a code, as the winner's name, or from two scores."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayesrank.data.labels import Labels, others, read_labels
from bayesrank.data.numbers import read_numbers
from bayesrank.data.table import Table, check_option, name_key
from bayesrank.errors import DataError

A, B, DRAW, UNKNOWN = 1, -1, 0, 2
_DRAWS = ("draw", "drawn", "tie", "tied", "d", "x", "=", "0.5", "½", "1/2-1/2", "½-½")

# A column keeps to one scheme, and the first that covers it is taken: "a" is the first side
# beside "b", and the away side beside "h".
_SCHEMES = (
    ("a", "b"),
    ("1", "0"),
    ("1", "2"),
    ("h", "a"),
    ("home", "away"),
    ("left", "right"),
    ("1-0", "0-1"),
    ("true", "false"),
    ("win", "loss"),
    ("w", "l"),
)
# These name a side and not a column, so they turn round where the columns do.
_NAMED_SIDES = {
    **dict.fromkeys([("h", "a"), ("home", "away")], ("home|host", "away|visit|guest")),
    ("left", "right"): ("left", "right"),
    ("1-0", "0-1"): ("white", "black"),
}
_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n", "")


def read_outcomes(
    table: Table,
    name: Hashable,
    sides: tuple[Labels, Labels],
    headings: tuple[Hashable, Hashable],
    outcome_is: str | None,
) -> np.ndarray:
    """Give A, B or DRAW for each row."""
    check_option("outcome_is", outcome_is or "code", ["code", "name"])
    outcome = read_labels(table, name, "outcome")
    words = _words(outcome.names)
    readings = []
    if outcome_is != "name":
        readings.append(_by_code(words, headings)[outcome.codes])
    if outcome_is != "code":
        readings.append(_by_name(outcome, words.isin(_DRAWS).to_numpy(), sides))
    complete = [reading for reading in readings if not (reading == UNKNOWN).any()]
    if not complete:
        unknown = min((reading == UNKNOWN for reading in readings), key=np.sum)
        at = int(unknown.argmax())
        raise DataError(
            f"Row {table.row[at]} has {outcome.name_at(at)} in column {str(name)!r}"
            f"{others(unknown.sum())}, for {sides[0].name_at(at)} against {sides[1].name_at(at)}. "
            "Write every outcome in one way: a, b or draw; 1, 0 or 0.5; or the winner's name."
        )
    if (differs := complete[0] != complete[-1]).any():
        at = int(differs.argmax())
        raise DataError(
            f"In row {table.row[at]}, the outcome {outcome.name_at(at)} of {sides[0].name_at(at)} "
            f"against {sides[1].name_at(at)} could be a code for a side or the winner's name. "
            'Say which, with outcome_is="code" or outcome_is="name".'
        )
    return complete[0]


def _words(outcomes: pd.Index) -> pd.Series:
    """Distinct outcomes in lower case, with each number spelled in one way."""
    words = pd.Series(outcomes.astype("str")).str.strip().str.lower()
    if not words.str.contains("[0-9０-９]").any():
        return words
    numbers = pd.Series(read_numbers(words, ".", "outcome"))
    return numbers.map({0.0: "0", 0.5: "0.5", 1.0: "1", 2.0: "2"}).astype("str").fillna(words)


def _by_code(words: pd.Series, headings: tuple[Hashable, Hashable]) -> np.ndarray:
    """Read each distinct outcome under the scheme that covers most of them."""
    own = (str(headings[0]).lower(), str(headings[1]).lower())
    best = max((own, *_SCHEMES), key=lambda scheme: words.isin(scheme).sum())
    if best in _NAMED_SIDES and any(map(re.match, _NAMED_SIDES[best], own[::-1])):
        best = best[1], best[0]
    tests = [words == best[0], words == best[1], words.isin(_DRAWS)]
    return np.select(tests, [A, B, DRAW], UNKNOWN).astype(np.int8)


def _by_name(outcome: Labels, is_draw: np.ndarray, sides: tuple[Labels, Labels]) -> np.ndarray:
    items, names = sides[0].names, outcome.names
    winner = items.get_indexer(names)
    if items.dtype != names.dtype and (as_text := items.astype("str")).is_unique:
        winner = np.maximum(winner, as_text.get_indexer(names.astype("str")))
    reading = np.where(is_draw, DRAW, UNKNOWN).astype(np.int8)[outcome.codes]
    if (winner >= 0).any():
        winner = winner[outcome.codes]
        reading[winner == sides[0].codes] = A
        reading[winner == sides[1].codes] = B
    return reading


def wins_but_for_draws(table: Table) -> np.ndarray:
    """Give A for each row of winners and losers, or DRAW where another column says so."""
    drawn = np.zeros(len(table), bool)
    for name, column in table.frame.items():
        if (key := name_key(name)) in ("outcome", "result", "draw", "isdraw", "tie", "tied"):
            words = column.astype("str").fillna("").str.strip().str.lower()
            if key in ("outcome", "result"):
                drawn |= words.isin(_DRAWS).to_numpy()
            elif words.isin(_YES + _NO).all():
                drawn |= words.isin(_YES).to_numpy()
    return np.where(drawn, DRAW, A).astype(np.int8)


def outcomes_from_scores(table: Table, names: Sequence[Hashable]) -> np.ndarray:
    """Give A, B or DRAW for each row, by which side scored more."""
    if isinstance(names, str) or len(names) != 2:
        raise DataError(f"For pairs, score= takes two columns, one for each side; got {names!r}.")
    scores = [table.numbers(name, "score") for name in names]
    for name, score in zip(names, scores, strict=True):
        if (bad := ~np.isfinite(score)).any():
            raise DataError(
                f"Row {table.row[bad.argmax()]} has no number in column {str(name)!r}"
                f"{others(bad.sum())}. Fill in the score, or remove matches not yet played."
            )
    return np.sign(scores[0] - scores[1]).astype(np.int8)
