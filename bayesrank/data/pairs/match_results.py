"""What is found of each match's result, and the error when nothing is."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from bayesrank.data.decision import Options
from bayesrank.data.pairs.outcomes import (
    Matches,
)
from bayesrank.errors import DataError, Option, joined, listing


class MatchResults(NamedTuple):
    """Per row A, B, DRAW or ABSENT; or else three counts: of wins for either side, and of draws."""

    values: np.ndarray
    used: tuple[Hashable, ...] = ()
    found: Options = {}  # noqa: RUF012
    """The options that would name the columns which were recognised."""
    notes: tuple[str, ...] = ()


def no_result(matches: Matches, fitting: list[Hashable]) -> DataError:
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
