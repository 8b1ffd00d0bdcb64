"""Which column is which, from the names that people usually give them."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from bayesrank.data.labels import encode
from bayesrank.data.table import Table, name_key
from bayesrank.errors import DataError, listing

# Each role's own name comes first. Then come tiers of usual names; a later tier counts only
# where no column is in an earlier one.
USUAL_NAMES = {
    "contest": (
        "race game match heat ballot ranking grandprix",
        "event round competition tournament session trial",
    ),
    "item": (
        "player driver horse athlete competitor candidate contestant runner rider racer skater "
        "swimmer entrant alternative paper proposal submission",
        "name team entry option participant product film movie song model country project",
    ),
    "rank": (
        "place position pos placing placement finish finishposition finishingposition finishpos "
        "finishplace finishingplace finishorder finishingorder finalposition finalpos finalrank "
        "finalranking finalplace finalplacing finalplacement",
        "ranking result standing",
    ),
    "score": ("points pts",),
    "referee": ("judge juror reviewer respondent voter rater assessor annotator ranker panelist",),
    "outcome": ("result winner",),
}
_ID = re.compile(r"(?<=.)(?:id|name|no|number|#)$")


def usual_columns(names: Sequence[Hashable], role: str) -> list[Hashable]:
    """The columns that have the most usual name for a role."""
    keys = [name_key(name) for name in names]
    for tier in (role, *USUAL_NAMES.get(role, ())):
        words = tier.split()
        found = [
            n for n, k in zip(names, keys, strict=True) if k in words or _ID.sub("", k) in words
        ]
        if found:
            return [role] if role in found else found
    return []


def with_roles(table: Table, options: dict[str, Any], *roles: str) -> dict[str, Any]:
    """Add to the options a column for each role that has none, where a usual name shows it."""
    options = dict(options)
    for role in roles:
        if role not in options:
            taken = [value for value in options.values() if isinstance(value, str)]
            if found := usual_columns([name for name in table.names if name not in taken], role):
                options[role] = _only(table, found, role)
    return options


def _only(table: Table, found: list[Hashable], role: str) -> Hashable:
    """The one candidate; of an id and a name that say the same, the name."""
    table.check_distinct(found)
    if len(found) == 1:
        return found[0]
    codes = [encode(table.frame[name]).codes for name in found]
    if role not in ("rank", "score", "outcome") and all((c == codes[0]).all() for c in codes):
        return min(found, key=lambda name: name_key(name).endswith(("id", "no", "number")))
    raise DataError(
        f"Columns {listing(found)} could each be the {role}. Say which, as in {role}={found[0]!r}."
    )
