"""`missing="drop"`: leave out the contests that lack a value which a model needs."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayesrank.data.formula.parsing import parse
from bayesrank.data.labels import Labels
from bayesrank.data.table import UNUSED_ITEMS, as_in_file, counted, with_contests_counted
from bayesrank.errors import DataError, listing

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings

_MISSING = re.compile(r"(?i:#?n/a|n\.a\.?|<na>)|NaN|nan|NULL|null|\\N|\?+|#[A-Z/0]+[!?]")
_MAY_BE_NA = re.compile("(?i)countr|nation|region|continent|zone|area|server|market|item")


def spelt_missing(name: str, labels: Sequence[str]) -> np.ndarray:
    """Which of a column's distinct labels stand for no value.

    NA is R's missing value, but among codes or places it is Namibia or North America.
    """
    labels = [label.strip() for label in labels]
    missing = np.array([not label or bool(_MISSING.fullmatch(label)) for label in labels], bool)
    if "NA" in labels and not _MAY_BE_NA.search(name):
        n_codes = sum(bool(re.fullmatch("[A-Z]{2,5}", label)) for label in labels)
        missing[labels.index("NA")] = n_codes == 1
    return missing


def columns_of(formula: str, groups: Iterable[str] = ()) -> list[str]:
    """The names in a formula and in groups, such as ``"car:season"``."""
    names = []
    for factor in (factor for term in parse(formula) for factor in term):
        nodes = list(ast.walk(factor.tree))
        calls = (node.func for node in nodes if isinstance(node, ast.Call))
        functions = [part for function in calls for part in ast.walk(function)]
        names += [n.id for n in nodes if isinstance(n, ast.Name) and n not in functions]
    for group in map(str, groups):
        names += [group, *(part.strip(" `") for part in group.split(":"))]
    return list(dict.fromkeys(names))


def complete_contests(data: "Rankings", columns: Iterable[str]) -> "Rankings":
    """Where the data were read with ``missing="drop"``, keep the contests that fill `columns`.

    The rest are counted in `left_out`, and the last sentence of `reading` says how many there
    were. If nothing is left out, the same object comes back. Unknown names are passed over.
    """
    if data.missing != "drop":
        return data
    known = list(data.covariates.columns)
    names = [name for given in columns if (name := as_in_file(known, given)) in known]
    gaps = {
        name: np.logical_or.reduceat(is_empty(data.covariates[name]), data.starts[:-1])
        for name in dict.fromkeys(names)
    }
    gaps = {name: gap for name, gap in gaps.items() if gap.any()}
    if not gaps:
        return data
    lacking = np.logical_or.reduce(list(gaps.values()))
    either = " or ".join(map(repr, gaps))
    if lacking.all():
        counts = ", ".join(f"{name!r} in {gap.sum():,}" for name, gap in gaps.items())
        raise DataError(
            f"No contest is left: all {data.n_contests:,} have an empty cell ({counts}). Leave "
            f"{listing([max(gaps, key=lambda name: gaps[name].sum())])} out of the model."
        )
    kept = data.subset(~lacking)
    item, referee = Labels(kept.item, kept.items).used(), Labels(kept.referee, kept.referees).used()
    weight = data.weight[lacking]
    left_out = with_contests_counted(data.left_out, f"contests with an empty {either}", weight)
    sentence = f"{lacking.sum():,} of {counted(data.n_contests, 'contest')}"
    if (data.weight != 1).any():
        sentence += f" ({weight.sum():,.10g} of {data.weight.sum():,.10g} by weight)"
    sentence += f" had an empty {either} and {'was' if lacking.sum() == 1 else 'were'} left out"
    if n_lost := data.n_items - len(item.names):
        left_out[UNUSED_ITEMS] = left_out.get(UNUSED_ITEMS, 0) + n_lost
        sentence += f", and so {'was' if n_lost == 1 else 'were'} {counted(n_lost, 'item')}"
    return replace(
        kept,
        items=item.names,
        item=item.codes,
        referees=referee.names,
        referee=referee.codes,
        left_out=left_out,
        reading=(*data.reading, sentence + "."),
    )


def is_empty(column: pd.Series) -> np.ndarray:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    codes, distinct = pd.factorize(column.astype("str"))
    return np.append(spelt_missing(str(column.name), distinct.tolist()), True)[codes]
