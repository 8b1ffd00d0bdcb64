"""What helps and what harms, as chances against an equal rival."""

from collections import Counter
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayesrank.data.table import counted
from bayesrank.numerics.predictor import one_hot
from bayesrank.report import words
from bayesrank.report.digest import HANDFUL, Digest
from bayesrank.report.page import Statement
from bayesrank.report.words import chance, name, names, series
from bayesrank.results.meaning import factor_name, term_name

_MOST_EFFECTS = 3
_MANY_TERMS = 5


def on_effects(digest: Digest) -> list[Statement]:
    if digest.chances is None:
        return []
    table = _described(digest)
    table = table.iloc[np.argsort(-table["change"].abs(), kind="stable")]
    alone, joint = table[~table["is_joint"]], table[table["is_joint"]]
    is_bounded = digest.is_posterior and getattr(digest.fit.model, "nonnegative", False)
    if is_bounded or digest.is_overconfident:
        # An interval that may not reach zero, or is too narrow, shows nothing by excluding it.
        how = "each term helps, if none can harm" if is_bounded else "each term seems to matter"
        odds = " ".join(_odds(row, digest) for _, row in alone[:_MOST_EFFECTS].iterrows())
        return [Statement(f"How much {how}", odds or "The table of effects gives the figures.")]
    clear = alone[alone["is_clear"]]
    found = [_clear(row, digest) for _, row in clear[:_MOST_EFFECTS].iterrows()]
    if len(rest := clear[_MOST_EFFECTS:]):
        detail = f"These are {series(rest['subject'][:4], len(rest))}."
        found.append(Statement(f"{counted(len(rest), 'smaller effect')} besides", detail))
    if len(unclear := alone[~alone["is_clear"]]):
        found.append(_unclear(unclear, digest, is_all=clear.empty))
    return [*found, *([_together(joint)] if len(joint) else [])]


def _described(digest: Digest) -> pd.DataFrame:
    """The chances, with each column's words, and whether it is clear enough for a headline.

    Among many columns the test allows for their number, and none rests on a handful of contests.
    """
    design, table, effects = digest.fit.design, digest.chances, digest.effects
    assert table is not None
    assert effects is not None
    blocks = design.encoder.blocks
    uses = Counter(column for block in blocks for column in block.inputs)
    rows = []
    for block in blocks:
        is_joint = len(block.factors) > 1 or block.n_products > 1
        is_joint |= any(uses[column] > 1 for column in block.inputs)
        is_level = not (is_joint or block.numeric_factors) and len(block.baseline) == 1
        for cell in block.cells * block.n_products:
            level, against = (cell[0], block.baseline[0][0]) if is_level else (None, None)
            term = name(term_name(block))
            subject = f"{name(level)} against {name(against)}" if is_level else term
            rows.append((term, subject, level, against, is_joint, block.factors))
    columns = ["name", "subject", "level", "against", "is_joint", "factors"]
    table = table.join(pd.DataFrame(rows, table.index, columns, object).astype({"is_joint": bool}))
    table["is_apart"] = (table["lower"] > 0.5) | (table["upper"] < 0.5)
    table["is_clear"] = table["is_apart"] & (_contests(digest) > HANDFUL)
    if len(table) >= _MANY_TERMS:
        bar = NormalDist().inv_cdf(1 - 0.025 / len(table))
        table["is_clear"] &= (effects["estimate"] / effects["sd"]).abs() > bar
    return table


def _contests(digest: Digest) -> np.ndarray:
    """Per column, the contests in which it is not zero for all; for a level, its reference too."""
    data, design = digest.fit.data, digest.fit.design
    if data is None:
        return np.full(len(design.effect_names), np.inf)
    weight = data.weight[data.contest]
    found = np.empty(len(design.effect_names))
    members = one_hot(data.contest, data.n_contests).T
    for block, columns in design.encoder.by_block():
        used = members @ (design.matrix[:, columns] != 0).astype(float)
        found[columns] = data.weight @ (used > 0)
        if not block.numeric_factors and len(block.factors) == len(block.baseline) == 1:
            at_reference = weight.sum() - data.weight @ used.sum(axis=1)
            found[columns] = np.minimum(found[columns], at_reference)
    return found


def _clear(row: pd.Series, digest: Digest) -> Statement:
    results = f"goes with {'better' if row['change'] > 0 else 'worse'} results"
    if row["level"] is not None:
        headline = f"For {row['name']}, {name(row['level'])} {results} than {name(row['against'])}"
    else:
        headline = (
            f"{row['name']} {results}" if _is_flag(row) else f"Higher {row['name']} {results}"
        )
    return Statement(headline, _odds(row, digest))


def _unclear(table: pd.DataFrame, digest: Digest, is_all: bool) -> Statement:
    apart = table[table["is_apart"]]
    doubt = "That leaves room for no effect at all, which would be 50%."
    if len(apart):
        why = "with so few contests or so many comparisons, that may be luck"
        doubt = f"There is a hint of one for {series(apart['subject'][:3], len(apart))}; {why}."
    if len(table) == 1:
        row = table.iloc[0]
        of = "effect of" if row["level"] is None else f"difference in {row['name']} for"
        return Statement(f"No clear {of} {row['subject']}", f"{_odds(row, digest)} {doubt}")
    which = series(table["name"].unique()[:3], table["name"].nunique())
    if not len(apart):
        doubt = "That does not show that there is none."
    if table["lower"].notna().any():
        ends = f"{chance(table['lower'].min())} to {chance(table['upper'].max())}"
        doubt += f" The data allow chances of beating an equal rival from {ends}."
    other = "" if is_all or table["level"].isna().all() else " other"
    return Statement(f"No{other} clear effect of {which}", doubt)


def _together(table: pd.DataFrame) -> Statement:
    """Terms that cannot move alone, so that no one chance describes any of them."""
    detail = "No one chance describes such a term; the table of effects gives its parts."
    clear = table[table["is_clear"]]
    for factors in clear["factors"]:
        if len(factors) > 1:
            first, *others = map(factor_name, factors)
            return Statement(f"The effect of {name(first)} depends on {names(others)}", detail)
    factors = (clear if len(clear) else table)["factors"]
    which = names(dict.fromkeys(factor_name(factor) for each in factors for factor in each))
    return Statement(
        f"Results vary with {which}" if len(clear) else f"No clear effect of {which}", detail
    )


def _is_flag(row: pd.Series) -> bool:
    return bool(row["contrast"].endswith(" = 1 rather than 0"))


def _odds(row: pd.Series, digest: Digest) -> str:
    what = words.clipped(row["contrast"], 120)
    if row["level"] is not None:
        what = f"{name(row['level'])} rather than {name(row['against'])}"
    entry = f"An entry with {row['name'] if row['level'] is None and _is_flag(row) else what}"
    if pd.isna(row["lower"]):
        return f"{entry} has no estimate with a range."
    is_close = min(abs(row["lower"] - 0.5), abs(row["upper"] - 0.5)) < 0.01
    decimals = int(is_close or row["upper"] - row["lower"] < 0.03)
    estimate, lower, upper = (chance(row[key], decimals) for key in ("chance", "lower", "upper"))
    aside = ", draws aside" if digest.has_draws else ""
    return (
        f"{entry} beats an otherwise equal rival {estimate} of the time"
        f"{aside} (95% range: {lower} to {upper})."
    )
