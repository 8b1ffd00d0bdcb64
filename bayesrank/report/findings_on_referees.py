"""What a fit says of referees: a probability for each, and never a proof."""

import re

import numpy as np
import pandas as pd

from bayesrank.models.mixture.verdicts import doubt
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.page import Statement
from bayesrank.report.words import chance, name, names, percent, series

_KINDS = {
    "semi-referee": ("p_semi", "at random"),
    "reversed": ("p_reversed", "in reverse"),
    "habit": ("p_habit", "by the order shown"),
}
_NO_PROOF = (
    "These are probabilities, not proof: an honest referee of unusual taste can look the same."
)


def on_referees(digest: Digest) -> list[Statement]:
    table = digest.referees
    if table is None:
        return []
    count = table["count"] if "count" in table else pd.Series(1.0, table.index)
    if "log_ratio" in table:
        found = [_flagged(table, count)]
    elif limits := limits_on_verdicts(digest):
        found = [_unexplained(table, count, limits)]
    else:
        found = _probable(table, count)
    first, *rest = found
    shared = " Identical rankings stand under one name." if "count" in table else ""
    return [first._replace(detail=first.detail + shared), *rest, *_camps(digest)]


def notes_on_verdicts(digest: Digest) -> list[str]:
    if digest.referees is None or not digest.is_posterior:
        return []
    return [note for note in digest.fit.notes if "referee" in note]


def limits_on_verdicts(digest: Digest) -> str:
    """The fit's own reasons not to accuse anyone, without their figures and advice."""
    notes = notes_on_verdicts(digest)
    return " ".join(re.sub(r" \(p = [^)]*\)", "", words.without_advice(note)) for note in notes)


def is_doubted(table: pd.DataFrame) -> pd.Series:
    if "verdict" not in table:
        return pd.Series(False, table.index)
    return (table["verdict"] != "referee") | (doubt(table) > 0.5)


def _unexplained(table: pd.DataFrame, count: pd.Series, limits: str) -> Statement:
    if not len(doubted := table.index[is_doubted(table)]):
        return Statement("No referee is flagged, and none is cleared", limits)
    share = f"{count[doubted].sum():,.0f} of {count.sum():,.0f}"
    return Statement(
        f"{share} referees ranked unlike the rest, but may not have been careless",
        f"The most doubted: {names(doubted, 3)}. {limits}",
    )


def _probable(table: pd.DataFrame, count: pd.Series) -> list[Statement]:
    doubted = [_doubted(table, count, kind) for kind in _KINDS if (table["verdict"] == kind).any()]
    if (torn := _is_torn(table)).any():
        of_whom = "more" if doubted else "of the referees"
        headline = f"{count[torn].sum():,.0f} {of_whom} may be careless"
        detail = (
            f"For {names(table.index[torn])}, the ways of being careless are together more "
            "probable than care, but none is on its own."
        )
        doubted.append(Statement(headline, detail))
    if not doubted:
        return [_nobody(table)]
    return [doubted[0]._replace(detail=f"{doubted[0].detail} {_NO_PROOF}"), *doubted[1:]]


def readings(table: pd.DataFrame, is_firm: bool = True) -> pd.Series:
    """Each verdict in words that neither convict nor clear."""
    if "log_ratio" in table:
        return table["verdict"].eq("referee").map({True: "not flagged", False: "flagged"})
    hedge = "probably" if is_firm else "as if"
    wording = {kind: f"{hedge} {how}" for kind, (_, how) in _KINDS.items()}
    unflagged = _is_torn(table).map({True: f"{hedge} careless", False: "not flagged"})
    return table["verdict"].map(wording).fillna(unflagged)


def _is_torn(table: pd.DataFrame) -> pd.Series:
    """Who is probably not careful, though no other kind passes one half."""
    return (table["verdict"] == "referee") & (doubt(table) > 0.5)


def _doubted(table: pd.DataFrame, count: pd.Series, kind: str) -> Statement:
    column, how = _KINDS[kind]
    p = table.loc[table["verdict"] == kind, column].sort_values(ascending=False, kind="stable")
    n, wrong = count[p.index].sum(), ((1 - p) * count[p.index]).sum()
    who = series((f"{name(referee)} ({chance(value)})" for referee, value in p[:3].items()), len(p))
    detail = f"The probability is above one half for {who}."
    if wrong >= 0.5:
        detail += f" Expect about {np.floor(wrong + 0.5):,.0f} of them to be named wrongly."
    return Statement(f"{n:,.0f} of {count.sum():,.0f} referees probably ranked {how}", detail)


def _nobody(table: pd.DataFrame) -> Statement:
    how = " or ".join(way for column, way in _KINDS.values() if table[column].any()) or "at random"
    highest = doubt(table).iloc[0]
    detail = (
        f"The most doubted is {name(table.index[0])}, with a probability of {chance(highest)} of "
        f"having ranked {how}. A random ranking can agree with the rest by luck, so this does "
        "not clear everyone."
    )
    return Statement("No referee is flagged", detail)


def _flagged(table: pd.DataFrame, count: pd.Series) -> Statement:
    flagged = table.index[table["verdict"] != "referee"]
    caveat = "This detector gives no probabilities, and it errs both ways."
    if not len(flagged):
        return Statement("No referee is flagged", caveat)
    return Statement(
        f"{count[flagged].sum():,.0f} of {count.sum():,.0f} referees may have ranked at random",
        f"Chance explains the rankings of {names(flagged)} better than the common order does. "
        + caveat,
    )


def _camps(digest: Digest) -> list[Statement]:
    if (shares := digest.camps) is None:
        return []
    sizes = series(
        f"{percent(row.estimate)} ({percent(row.lower)} to {percent(row.upper)})"
        for row in shares.itertuples()
    )
    detail = f"Their shares are {sizes}."
    if any("camps" in choice for choice in digest.fit.choices):
        return [Statement(f"The referees fall into {len(shares)} camps of taste", detail)]
    detail += " The data were not asked whether there are so many."
    return [Statement(f"The referees were sorted into {len(shares)} camps, as asked", detail)]
