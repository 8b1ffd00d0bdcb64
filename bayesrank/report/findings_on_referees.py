"""What a fit says of referees: a probability for each, and never a proof."""

import re

import numpy as np
import pandas as pd

from bayesrank.models.mixture.verdicts import doubt
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.doubted import EVEN_ODDS, is_doubted, is_torn, people, tally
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
    table, threshold = digest.referees, digest.threshold
    if table is None:
        return []
    if "log_ratio" in table:
        found = [_flagged(table, threshold)]
    elif limits := limits_on_verdicts(digest):
        found = [_unexplained(table, threshold, limits)]
    else:
        found = _probable(table, threshold)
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


def _unexplained(table: pd.DataFrame, threshold: float, limits: str) -> Statement:
    if not (doubted := is_doubted(table, threshold)).any():
        return Statement("No referee is flagged, and none is cleared", limits)
    return Statement(
        f"{tally(table, doubted)} ranked unlike the rest, but may not have been careless",
        f"The most doubted: {names(table.index[doubted], 3)}. {limits}",
    )


def _probable(table: pd.DataFrame, threshold: float) -> list[Statement]:
    kinds = [kind for kind in _KINDS if (table["verdict"] == kind).any()]
    doubted = [_doubted(table, threshold, kind) for kind in kinds]
    if (torn := is_torn(table, threshold)).any():
        who = f"{people(table)[torn].sum():,.0f} more" if doubted else tally(table, torn)
        detail = (
            f"For {names(table.index[torn])}, the ways of being careless together have a "
            f"probability above {_bar(threshold)}, but none has on its own."
        )
        doubted.append(Statement(f"{who} may be careless", detail))
    if not doubted:
        return [_nobody(table)]
    total = f" In all, {tally(table, is_doubted(table, threshold))} are flagged."
    detail = f"{doubted[0].detail}{total if len(doubted) > 1 else ''} {_NO_PROOF}"
    return [doubted[0]._replace(detail=detail), *doubted[1:]]


def readings(table: pd.DataFrame, threshold: float, is_firm: bool) -> pd.Series:
    """Each verdict in words that neither convict nor clear."""
    if "log_ratio" in table:
        return is_doubted(table, threshold).map({True: "flagged", False: "not flagged"})
    hedge = _hedge(threshold) if is_firm else "as if"
    wording = {kind: f"{hedge} {how}" for kind, (_, how) in _KINDS.items()}
    torn = "may be careless" if is_firm else "as if careless"
    others = is_torn(table, threshold).map({True: torn, False: "not flagged"})
    return table["verdict"].map(wording).fillna(others)


def _hedge(threshold: float) -> str:
    return "probably" if threshold >= EVEN_ODDS else "possibly"


def _bar(threshold: float) -> str:
    return "one half" if threshold == EVEN_ODDS else f"{100 * threshold:g}%"


def _doubted(table: pd.DataFrame, threshold: float, kind: str) -> Statement:
    (column, how), chosen = _KINDS[kind], table["verdict"] == kind
    p = table.loc[chosen, column].sort_values(ascending=False, kind="stable")
    who = series((f"{name(referee)} ({chance(value)})" for referee, value in p[:3].items()), len(p))
    detail = f"The probability is above {_bar(threshold)} for {who}."
    if (wrong := (1 - p) @ people(table)[chosen]) >= 0.5:
        detail += f" Expect about {np.floor(wrong + 0.5):,.0f} of them to be named wrongly."
    return Statement(f"{tally(table, chosen)} {_hedge(threshold)} ranked {how}", detail)


def _nobody(table: pd.DataFrame) -> Statement:
    how = " or ".join(way for column, way in _KINDS.values() if table[column].any()) or "at random"
    highest = doubt(table).iloc[0]
    detail = (
        f"The most doubted is {name(table.index[0])}, with a probability of {chance(highest)} of "
        f"having ranked {how}. A random ranking can agree with the rest by luck, so this does "
        "not clear everyone."
    )
    return Statement("No referee is flagged", detail)


def _flagged(table: pd.DataFrame, threshold: float) -> Statement:
    doubted = is_doubted(table, threshold)
    flagged = table.index[doubted]
    caveat = "This detector gives no probabilities, and it errs both ways."
    if not len(flagged):
        return Statement("No referee is flagged", caveat)
    return Statement(
        f"{tally(table, doubted)} may have ranked at random",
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
