"""The leaderboard in each context, such as a surface, and for each camp of referees."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import label
from bayesrank.data.table import as_in_file
from bayesrank.models.mixture.posterior import strength_names
from bayesrank.report import words
from bayesrank.report.digest import Digest, columns_of, if_any
from bayesrank.report.explorer.rounding import thousandths
from bayesrank.results.leaderboard import Standings
from bayesrank.results.strengths import StrengthFit

_MOST_CONTEXTS, _MOST_CELLS = 40, 100_000
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_NUMBERS = 20  # more distinct numbers are a measurement, and not a set of contexts


def view(fit: StrengthFit, rows: Standings, table: pd.DataFrame, items: np.ndarray) -> dict:
    """Some items' scores. `spread` is what `predict` averages over, where that is not the SD."""
    found = {"mean": table["estimate"].to_numpy(), "sd": table["sd"].to_numpy()}
    if not fit.has_posterior:
        unseen = ((each * fit.mean(sd)) ** 2 for sd, each in rows.contrasts.unseen.items())
        found["spread"] = np.sqrt(sum(unseen, np.zeros(len(table))))
    personal = personal_variance(fit, rows)
    return {name: thousandths(each[items]) for name, each in found.items()} | {"personal": personal}


def personal_variance(fit: StrengthFit, rows: Standings) -> float:
    """Of one person's view of an item, as far as the rows do not say whose it is."""
    names = [
        term.sd_variable
        for term in fit.design.groups
        if term.role == "personal" and term.variable not in rows.contrasts.weights
    ]
    return sum(float(np.mean(fit.draws(n) ** 2)) for n in [*names, "personal_sd"] if fit.has(n))


def contexts(digest: Digest, items: np.ndarray) -> list[dict[str, Any]]:
    """The commonest contexts that the leaderboard depends on, the columns taking turns."""
    fit = digest.fit
    candidates = [
        (turn, order, column, value)
        for order, column in enumerate(_columns(digest))
        for turn, value in enumerate(_values(fit, column))
    ]
    most = min(_MOST_CONTEXTS, max(_MOST_CELLS // fit.data.n_items, 2))
    chosen = sorted(sorted(candidates)[:most], key=lambda each: (each[1], _sort_key(each[3])))
    found = []
    for _, _, column, value in chosen:
        if (rows := if_any(partial(Standings.of, fit, at={column: value}))) is not None:
            names = {"column": words.clipped(column, 60), "label": words.clipped(label(value), 60)}
            found.append(names | view(fit, rows, fit.summarise(rows, None, 0.95), items))
    return found


def camps(digest: Digest, items: np.ndarray) -> list[dict[str, Any]]:
    if digest.camps is None:
        return []
    fit, found = digest.fit, []
    for name, share in zip(
        strength_names(len(digest.camps)), digest.camps["estimate"], strict=True
    ):
        rows = Standings.of(fit, strength=name)
        found.append({"share": share} | view(fit, rows, fit.summarise(rows, None, 0.95), items))
    return found


def _columns(digest: Digest) -> Iterator[str]:
    """Those that a term uses, and that are the same for all in a contest."""
    data, design = digest.fit.data, digest.fit.design
    terms = (term for term in design.groups if term is not design.walk)
    named = [name for term in terms for name in columns_of(term)]
    named += [name for block in design.encoder.blocks for name in sorted(block.inputs)]
    for name in dict.fromkeys(as_in_file(data.column_names, name) for name in named):
        if name not in data.column_names or (design.walk and name == design.walk.name):
            continue
        if digest.is_shared(name):
            yield name


def _values(fit: StrengthFit, name: str) -> list[Any]:
    """The commonest first. A list of referees is offered whole or not at all."""
    column = fit.data.column(name).take(fit.data.starts[:-1])
    values = column.value_counts().loc[lambda counts: counts > 0].index.tolist()
    if name == fit.data.columns.referee_name and len(values) > _MOST_CONTEXTS:
        return []
    has_levels = any(name in getattr(term, "crossed", ()) for term in fit.design.groups)
    if len(values) > _MOST_NUMBERS and pd.api.types.is_numeric_dtype(column) and not has_levels:
        return list(dict.fromkeys(column.quantile(_QUANTILES, interpolation="nearest")))
    return values


def _sort_key(value: Any) -> tuple[float, str]:
    return (float(value), "") if isinstance(value, int | float) else (np.inf, label(value))
