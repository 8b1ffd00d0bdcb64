"""What a fit says of referees: a probability for each, and never a proof."""

import numpy as np
import pandas as pd

from bayesrank.models.mixture.verdicts import doubt, names_nobody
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
    if reason := names_nobody(digest.fit):
        return [Statement("No verdicts on referees are given", reason)]
    table = digest.referees
    if table is None:
        return []
    count = table["count"] if "count" in table else pd.Series(1.0, table.index)
    first, *rest = [_flagged(table, count)] if "log_ratio" in table else _probable(table, count)
    shared = " Identical rankings stand under one name." if "count" in table else ""
    return [first._replace(detail=first.detail + shared), *rest, *_camps(digest)]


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


def readings(table: pd.DataFrame) -> pd.Series:
    """Each verdict in words that neither convict nor clear."""
    if "log_ratio" in table:
        return table["verdict"].eq("referee").map({True: "not flagged", False: "flagged"})
    wording = {kind: f"probably {how}" for kind, (_, how) in _KINDS.items()}
    unflagged = _is_torn(table).map({True: "probably careless", False: "not flagged"})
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
    caveat = (
        "This detector gives no probabilities, and it errs both ways; "
        'method="nuts" says how sure each verdict is.'
    )
    if not len(flagged):
        return Statement("No referee is flagged", caveat)
    return Statement(
        f"{count[flagged].sum():,.0f} of {count.sum():,.0f} referees may have ranked at random",
        f"Chance explains the rankings of {names(flagged)} better than the common order does. "
        + caveat,
    )


def _camps(digest: Digest) -> list[Statement]:
    shares = digest.optional("tastes")
    if shares is None or len(shares) < 2:
        return []
    sizes = series(
        f"{percent(row.estimate)} ({percent(row.lower)} to {percent(row.upper)})"
        for row in shares.itertuples()
    )
    detail = f"Their shares are {sizes}."
    if not any("camps" in choice for choice in digest.fit.choices):
        detail += " The number of camps was set in the model, not found."
    return [Statement(f"The referees are sorted into {len(shares)} camps of taste", detail)]
