"""The headers of survey exports, which take two or three rows."""

import re
from collections import Counter

from bayesrank.data.table import name_key

_PLACEHOLDERS = ("response", "openendedresponse")
_CODED_PART = re.compile(r"Q[0-9.]+_[0-9]+")
_ASKS = re.compile(r"(?i)\brank \w+|\?$")
_NUMBER = re.compile(r"[-+=]?[0-9][0-9.,]*")

Row = list[str]


def holds_import_ids(row: Row) -> bool:
    """Whether a row is the one in which Qualtrics gives each column's id."""
    return any(cell.startswith('{"ImportId"') for cell in row)


def holds_numbers(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def spells_out(codes: Row, texts: Row, below: Row) -> bool:
    """Whether a row gives the wording of the questions coded above it, as Qualtrics does."""
    if holds_import_ids(below):
        return True
    pairs = list(zip(codes, texts, strict=True))
    if holds_numbers(texts) or codes == texts:
        return False
    respelled = sum(code != text and name_key(code) == name_key(text) for code, text in pairs)
    worded = sum(bool(_CODED_PART.fullmatch(code)) and " - " in text for code, text in pairs)
    return worded > 1 or (respelled > 1 and "Start Date" in texts)


def with_wording(codes: Row, texts: Row) -> Row:
    """Add to each code such as Q1_2 what that part of the question is about: `Q1_2 [Price]`."""
    asked = Counter(text.partition(" - ")[0] for text in texts)
    return [
        f"{code} [{text.partition(' - ')[2].strip()}]"
        if " - " in text and asked[text.partition(" - ")[0]] > 1
        else code
        for code, text in zip(codes, texts, strict=True)
    ]


def names_parts(upper: Row, lower: Row) -> bool:
    """Whether a row names the parts of the questions that span columns above it."""
    pairs = list(zip(upper, lower, strict=True))
    if sum(map(bool, upper)) < 2:
        return False
    spans = any(part and not question for question, part in pairs)
    first = next(part for question, part in pairs if question or part)
    return spans and (not first or any(name_key(part) in _PLACEHOLDERS for part in lower))


def with_parts(upper: Row, lower: Row) -> Row:
    """One name per column: `question [part]` in a survey, or where parts recur; else the part."""
    parts = ["" if name_key(part) in _PLACEHOLDERS else part for part in lower]
    asked = list(upper)
    for k in range(1, len(asked)):
        asked[k] = asked[k] or asked[k - 1]
    uses = Counter(parts)
    is_survey = parts != lower or any(_ASKS.search(question) for question in upper)
    shared = {
        q for q, part in zip(asked, parts, strict=True) if part and (is_survey or uses[part] > 1)
    }
    shared &= {question for question, n in Counter(asked).items() if n > 1}
    return [
        (f"{question} [{part}]" if question and question in shared else part) if part else own
        for own, question, part in zip(upper, asked, parts, strict=True)
    ]
