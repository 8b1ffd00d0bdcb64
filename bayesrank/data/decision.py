"""Read or refuse: the one rule by which a table's reading is decided.

Names propose readings, and those that the cells bear out are candidates. One candidate is taken;
several are an error that gives the options for each. What the user has set is never decided here.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bayesrank.errors import DataError, Option, joined

Options = dict[str, Any]
_MOST_SHOWN = 6


class CandidateReading(NamedTuple):
    """A reading that fits, as the options that ask for it."""

    options: Options
    condition: str = ""
    """Completes "Pass these options if ..."."""


class AmbiguityError(DataError):
    """More than one reading fits; `remedies` holds the options for each."""


def decide(doubt: str, candidates: Sequence[CandidateReading]) -> Options:
    """The options of the only candidate, or none if there is no candidate."""
    if len(candidates) > 1:
        raise ambiguity(doubt, *candidates)
    return candidates[0].options if candidates else {}


def ambiguity(doubt: str, *candidates: CandidateReading) -> AmbiguityError:
    """The error that states a doubt, and how to ask for each reading."""
    remedies = [
        joined(" and ", [Option(**{name: value}) for name, value in options.items()])
        + (f" if {condition}" if condition else "")
        for options, condition in candidates[:_MOST_SHOWN]
    ]
    return AmbiguityError(doubt + " Pass " + joined(", or ", remedies) + ".")
