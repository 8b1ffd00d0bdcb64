"""What the name of a column proposes. Only its cells can bear that out."""

import re
from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from functools import lru_cache

from bayesrank.data.decision import CandidateReading, Options, decide
from bayesrank.data.labels import encode
from bayesrank.data.table import Table, name_key
from bayesrank.errors import listing

# Each option's own name comes first. Then come tiers of usual names; a later tier counts only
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
        "finalranking finalplace finalplacing finalplacement positionorder",
        "ranking result standing",
    ),
    "score": ("points pts",),
    "time": (
        "finishtime finishingtime racetime finaltime officialtime chiptime nettime guntime "
        "totaltime elapsed elapsedtime",
    ),
    "referee": (
        "judge juror reviewer respondent voter rater assessor annotator ranker panelist",
        "worker user subject participant person farmer evaluator marker responseid",
    ),
    "side": ("team pair crew partnership squad alliance",),
    "task": ("block task set question screen card trial round",),
    "occasion": (
        "date day week year season event round tournament competition meeting venue course "
        "track session show division category class",
    ),
    "outcome": ("result winner",),
}
COUNT_NAMES = ("weight", "weights", "count", "counts", "freq", "frequency")
_ID_ENDING = re.compile(r"(?<=.)(?:id|name|no|num|number|#)$")


class ColumnKind(Enum):
    """What a numeric column beside ranks may be, other than ranks."""

    ID = auto()
    STANDING = auto()
    TRAIT = auto()
    SUMMARY = auto()
    REMARK = auto()


_PERSON = (
    "(respondent|response|resp|participant|subject|person|user|student|case|farmer|worker|judge|"
    "juror|reviewer|voter|rater|assessor|annotator|panelist|referee)(id|no|nr|num|number|#)?|"
    "[psur]?id"
)
_KINDS = {
    ColumnKind.ID: f"{_PERSON}|(record|row|serial|ballot|contest|race|game)"
    "(id|no|nr|num|number|#)?|"
    "(s|sl|sr|car|start)?(no|nr|number)|#|sn|index|unnamed0|timestamp|"
    "q[0-9]+do[0-9]*(\\[.*)?|.*displayorder.*",
    ColumnKind.STANDING: "(total|final|overall|nett?)?(pos|position|place|rank|ranking|standing)|"
    "overall|seed|bib|lane",
    ColumnKind.TRAIT: "age|gender|sex|region|year|season|date|group|education|income|wave",
    ColumnKind.SUMMARY: "(total|final|overall|average|avg|mean|median|nett?|best)?"
    "(points|pts|score|pos|position|place|rank|ranking)|total|sum|average|avg|mean|median|nett?|"
    f"best|worst|wins|podiums|starts|{'|'.join(COUNT_NAMES)}",
    ColumnKind.REMARK: ".*(comment|remark|feedback).*|notes?|name|email(address)?|.*\\?",
}


def kind_of(name: Hashable) -> ColumnKind | None:
    """What a column's name says that it holds, if not the ranks of an item or a contest."""
    if re.search(r"[\s_.-](?i:id)$|[a-z]I[dD]$", str(name)):
        return ColumnKind.ID
    key = name_key(name)
    return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, key)), None)


def names_a_person(name: Hashable) -> bool:
    """Whether a column is named as an id of people."""
    return bool(re.fullmatch(_PERSON, name_key(name)))


def names_a_contest(name: Hashable) -> bool:
    """Whether a column is named as one of several races or judges: Race 3, J2."""
    numbered = "(judge|juror|rater|reviewer|race|round|heat|game|j|r)[0-9]+"
    return bool(re.fullmatch(numbered, name_key(name)))


def usual_columns(
    names: Sequence[Hashable], option: str, tiers: int | None = None, rivals: bool = False
) -> list[Hashable]:
    """The columns that have the most usual name for an option.

    Only the first `tiers` count. With `rivals`, the option's own name is one of the first tier.
    """
    first, *later = USUAL_NAMES.get(option, ("",))[:tiers]
    for tier in (f"{option} {first}", *later) if rivals else (option, first, *later):
        words = set(tier.split())
        found = [name for name in names if not words.isdisjoint(_forms(str(name)))]
        if found:
            return [option] if option in found and not rivals else found
    return []


@lru_cache(maxsize=4096)
def _forms(name: str) -> tuple[str, str]:
    """A name as it is compared, with and without an ending such as id."""
    return name_key(name), _ID_ENDING.sub("", name_key(name))


def with_usual_columns(
    table: Table,
    options: Options,
    *wanted: str,
    borne_out: Callable[[Hashable], bool] | None = None,
) -> Options:
    """Add each wanted option that is not set, where a column has a usual name for it."""
    options = dict(options)
    for option in wanted:
        if option in options:
            continue
        taken = [value for value in options.values() if isinstance(value, str)]
        names = [name for name in table.names if name not in taken]
        while found := usual_columns(names, option):
            table.check_distinct(found)
            kept = [n for n in found if _may_be(table, n, option) and (borne_out or bool)(n)]
            if kept:
                options |= one_column(table, kept, option)
                break
            names = [name for name in names if name not in found]
    return options


def _may_be(table: Table, name: Hashable, option: str) -> bool:
    """A column with gaps holds the referees only under one of their plainest names."""
    if option != "referee":
        return True
    filled = table.frame[name].notna()
    return bool(filled.any() if usual_columns([name], option, tiers=1) else filled.all())


def one_column(table: Table, found: Sequence[Hashable], option: str) -> Options:
    """Decide among columns of labels. Of an id and a name that say the same, take the name."""
    if len(found) > 1 and option not in ("rank", "score", "outcome"):
        first, *rest = (encode(table.frame[name]).codes for name in found)
        if all((codes == first).all() for codes in rest):
            found = [min(found, key=lambda n: name_key(n).endswith(("id", "no", "number")))]
    doubt = f"Columns {listing(found)} could each be the {option}."
    return decide(doubt, [CandidateReading({option: name}) for name in found])
