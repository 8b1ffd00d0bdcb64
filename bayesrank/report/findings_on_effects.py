"""What helps and what harms, as chances against an equal rival."""

import itertools
import re
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.formula.parsing import Factor
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.table import counted
from bayesrank.numerics.predictor import one_hot
from bayesrank.report import words
from bayesrank.report.digest import HANDFUL, Digest
from bayesrank.report.page import Statement
from bayesrank.report.words import chance, name, names, series
from bayesrank.results.meaning import column_parts, factor_name
from bayesrank.terms.design import Design

_MOST_EFFECTS = 3
_MANY_TERMS = 5
_LONGEST_CONTRAST = 120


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
    return [*found, *([_together(joint, digest)] if len(joint) else [])]


def is_joint(design: Design, block: TermColumns) -> bool:
    """Whether a term's columns cannot change one at a time, with all else as it was."""
    is_crossing = len(block.factors) > 1 and (not block.numeric_factors or any(block.own))
    others = (other.inputs for other in design.encoder.blocks if other is not block)
    return is_crossing or block.n_products > 1 or any(block.inputs & each for each in others)


def _described(digest: Digest) -> pd.DataFrame:
    """The chances, with each column's words, and whether it is clear enough for a headline.

    Among many columns the test allows for their number, and none rests on a handful of contests.
    """
    design, table, effects = digest.fit.design, digest.chances, digest.effects
    assert table is not None
    assert effects is not None
    rows = []
    for block in design.encoder.blocks:
        joint = is_joint(design, block)
        is_level = not (joint or block.numeric_factors) and len(block.baseline) == 1
        cells = block.cells * block.n_products
        for cell, (what, where) in zip(cells, column_parts(block), strict=True):
            level, against = (cell[0], block.baseline[0][0]) if is_level else (None, None)
            term = name(factor_name(block.factors[0]) if is_level else what)
            where = words.clipped(where, _LONGEST_CONTRAST)
            subject = f"{name(level)} against {name(against)}" if is_level else term + where
            rows.append((term, where, subject, level, against, joint, block))
    columns = ["name", "where", "subject", "level", "against", "is_joint", "block"]
    table = table.join(pd.DataFrame(rows, table.index, columns, object).astype({"is_joint": bool}))
    table["is_apart"] = (table["lower"] > 0.5) | (table["upper"] < 0.5)
    table["is_clear"] = table["is_apart"] & (_contests(digest) > HANDFUL)
    if len(table) >= _MANY_TERMS:
        bar = NormalDist().inv_cdf(1 - 0.025 / len(table))
        table["is_clear"] &= (effects["estimate"] / effects["sd"]).abs() > bar
    return table


def _contests(digest: Digest) -> np.ndarray:
    """Per column, the contests whose entries differ in it; for a level, in its reference too."""
    data, design = digest.fit.data, digest.fit.design
    if data is None:
        return np.full(len(design.effect_names), np.inf)
    found = np.empty(len(design.effect_names))
    members, first = one_hot(data.contest, data.n_contests).T, data.starts[data.contest]

    def differing(values: Any) -> np.ndarray:
        return data.weight @ (members @ (values != values[first]).astype(float) > 0)

    for block, columns in design.encoder.by_block():
        values = design.matrix[:, columns]
        found[columns] = differing(values)
        if not block.numeric_factors and len(block.factors) == len(block.baseline) == 1:
            found[columns] = np.minimum(found[columns], differing(values.sum(axis=1)))
    return found


def _clear(row: pd.Series, digest: Digest) -> Statement:
    results = f"goes with {'better' if row['change'] > 0 else 'worse'} results"
    if row["level"] is not None:
        headline = f"For {row['name']}, {name(row['level'])} {results} than {name(row['against'])}"
    elif _is_flag(row):
        headline = f"{row['name']} {results}{row['where']}"
    else:  # not "higher", which on a grid or in a table means a smaller number
        headline = f"A larger number for {row['name']} {results}{row['where']}"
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
    called = (table["name"] + table["where"]).unique()
    which = series(called[:3], len(called), "or")
    if not len(apart):
        doubt = "That does not show that there is none."
    if table["lower"].notna().any():
        ends = f"{chance(table['lower'].min())} to {chance(table['upper'].max())}"
        doubt += f" The data allow chances of beating an equal rival from {ends}."
    other = "" if is_all or table["level"].isna().all() else " other"
    return Statement(f"No{other} clear effect of {which}", doubt)


def _together(table: pd.DataFrame, digest: Digest) -> Statement:
    """Terms that cannot move alone, so that no one chance describes any of them."""
    detail = "No one chance describes that; the table of effects gives its parts."
    clear = table[table["is_clear"]]
    for block in clear["block"]:
        if _is_interaction(block, digest):
            first, *others = sorted(block.factors, key=lambda f: _is_shared([f], digest))
            headline = f"The effect of {names(sorted(first.inputs))} depends on {_inputs(others)}"
            return Statement(headline, detail)
    blocks = (clear if len(clear) else table)["block"]
    which = _inputs(factor for block in blocks for factor in block.factors)
    return Statement(
        f"Results vary with {which}" if len(clear) else f"No clear effect of {which}", detail
    )


def _is_interaction(block: TermColumns, digest: Digest) -> bool:
    """Whether it measures a difference between effects: only with the terms below it fitted too."""
    terms = [{f.name for f in each.factors} for each in digest.fit.design.encoder.blocks]
    of_items = {*digest.item_columns, *digest.fit.design.roles.trait_columns}
    return len(block.factors) > 1 and all(
        {f.name for f in rest} in terms
        or all(f.inputs <= of_items for f in rest)  # the strengths hold these
        or _is_shared(rest, digest)  # no order shows these
        for rest in itertools.combinations(block.factors, len(block.factors) - 1)
    )


def _is_shared(factors: Iterable[Factor], digest: Digest) -> bool:
    return all(digest.is_shared(column) for factor in factors for column in factor.inputs)


def _inputs(factors: Iterable[Factor]) -> str:
    return names(dict.fromkeys(column for factor in factors for column in sorted(factor.inputs)))


def _is_flag(row: pd.Series) -> bool:
    return bool(re.search(" = 1 rather than 0($|, where )|, rather than not$", row["contrast"]))


def _odds(row: pd.Series, digest: Digest) -> str:
    what = words.clipped(row["contrast"], _LONGEST_CONTRAST)
    if row["level"] is not None:
        what = f"{name(row['level'])} rather than {name(row['against'])}"
    elif _is_flag(row):
        what = row["subject"]
    entry = f"An entry with {what}{',' if row['where'] else ''}"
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
