"""Names that survey tools give to the parts of a question: `Rank these [Price]`."""

import re
from collections.abc import Hashable, Sequence

_BRACKETED = re.compile(r"(.*?\S)\s*\[(.+)\]", re.DOTALL)
_CODED = re.compile(r"(Q[0-9]+(?:\.[0-9]+)?)_[0-9]+")
_DASHED = re.compile(r"(.+) - (.+)", re.DOTALL)
_ASKS = re.compile(r"(?i)\b(?:rank|order)\b|[?:.]$")


def question_and_part(name: Hashable) -> tuple[str, Hashable]:
    """The question that a column belongs to, or "", and the column's name within it."""
    if not isinstance(name, str):
        return "", name
    dashed = _DASHED.fullmatch(name)
    match = _BRACKETED.fullmatch(name) or (dashed if dashed and _ASKS.search(dashed[1]) else None)
    question, part = (match[1], match[2].strip()) if match else ("", name)
    coded = _CODED.fullmatch(question or name)
    return (coded[1] if coded else question), part


def questions(names: Sequence[Hashable]) -> dict[str, list[int]]:
    """The positions of the columns of each question that has several."""
    found: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        found.setdefault(question_and_part(name)[0], []).append(position)
    return {question: at for question, at in found.items() if question and len(at) > 1}


def other_names(name: Hashable) -> list[Hashable]:
    """What else picks a column: its part and, in `Q1_2 [Price]`, its code."""
    question, part = question_and_part(name)
    if not question:
        return []
    coded = _CODED.match(str(name))
    return [part, coded[0]] if coded else [part]


def without_question(names: Sequence[Hashable]) -> list[Hashable]:
    """The names of the parts, if these columns are all of one question."""
    asked, parts = zip(*map(question_and_part, names), strict=True)
    return list(parts if len(set(asked)) == 1 and len(set(parts)) == len(names) else names)
