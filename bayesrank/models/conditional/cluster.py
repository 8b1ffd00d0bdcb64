"""The conditional likelihood of a Dask DataFrame.

Only sums of size terms by terms, and the levels of categorical columns, reach the client. Every
step is a pure task, so the scheduler can redo whatever a lost worker held.
"""

import ast
import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from bayesrank.data.formula.coding import Tally, code_terms
from bayesrank.data.formula.columns import Levels, cross
from bayesrank.data.formula.parsing import Factor, parse
from bayesrank.data.formula.variation import Variation
from bayesrank.data.table import as_in_file
from bayesrank.errors import DataError, ModelError, Option, check_choice, listing, warn
from bayesrank.models.conditional import partitions
from bayesrank.models.conditional.kernels.strata import PairCounts
from bayesrank.models.conditional.likelihood import Middles
from bayesrank.models.conditional.problem import Problem, check_rematches, check_terms
from bayesrank.models.conditional.rarity import rare_inflation
from bayesrank.numerics.quadratic import Quadratic
from bayesrank.terms.design import Encoder, estimable

_MEETINGS_PER_PARTITION = 1_000_000
_COLUMN_OPTIONS = ("contest", "item", "rank", "score", "weight", "side", "referee")


class Sizes(NamedTuple):
    n_contests: int
    left_out: dict[str, int]


@dataclass(frozen=True, eq=False)
class ClusterLikelihood:
    """Strata held by the workers, as delayed `Pairs`."""

    parts: Sequence[Any]

    def quadratic(self, effects: np.ndarray) -> Quadratic:
        return Quadratic(*_total(_each(partitions.quadratic, self.parts, effects)).compute())

    def middles(self, effects: np.ndarray) -> tuple[float, Middles]:
        scores = _each(partitions.scores, self.parts, effects)
        meta = pd.DataFrame({"cluster": [""], "term": np.int32(0), "score": 0.0}).iloc[:0]
        sums = [_total([part[0] for part in scores])]
        for kind in (1, 2):
            shares = dd.from_delayed([part[kind] for part in scores], meta=meta)
            totals = shares.shuffle("cluster", ignore_index=True).to_delayed()
            sums.append(_total(_each(partitions.squares, totals, len(effects))))
        (value, *own), (by_item,), (by_contest,) = dask.compute(*sums)
        return value, Middles(own[0], own[1] + by_item, own[2] + by_contest)


def cluster_problem(
    frame: dd.DataFrame, formula: str, reading: Mapping[str, Any]
) -> tuple[Problem[ClusterLikelihood], Sizes]:
    """Build and check the likelihood of a frame with a row per entry."""
    by_contest = _needed(frame, formula, reading).shuffle(reading.get("contest", "contest"))
    parts = dask.persist(*_each(partitions.read, by_contest.to_delayed(), dict(reading)))
    read = pd.DataFrame(dask.compute(*_each(partitions.describe, parts)))
    left_out: Counter[str] = sum(map(Counter, read["left_out"]), Counter())
    del left_out["items in no remaining contest"]  # another partition may hold them
    sizes = Sizes(int(read["contests"].sum()), dict(left_out))
    parts = [part for part, held in zip(parts, read["contests"], strict=True) if held]
    if not parts:
        raise DataError("No contest compares two items. Check the contest, item and rank columns.")
    for sentence in dict.fromkeys(read["notes"].sum()):
        warn(sentence)
    encoder, scale = _encoder(parts, formula)
    inflation = rare_inflation(*_total(_each(partitions.rarity, parts, encoder)).compute())

    meetings = _each(partitions.meetings, parts, encoder)
    meta = dask.delayed(operator.getitem)(meetings[0], slice(0)).compute()
    n_parts = max(len(parts), math.ceil(read["meetings"].sum() / _MEETINGS_PER_PARTITION))
    by_pair = dd.from_delayed(meetings, meta=meta).shuffle(
        ["first", "second"], ignore_index=True, npartitions=n_parts
    )
    pairs = dask.persist(*_each(partitions.pairs, by_pair.to_delayed(), len(scale)))
    counts = dask.compute(*(part.counts for part in pairs))
    met_once, one_sided, informative, _ = map(sum, zip(*map(astuple, counts), strict=True))
    total = PairCounts(met_once, one_sided, informative, int(read["ties"].sum()))
    check_rematches(total, repeated=bool(read["repeated"].any()))
    likelihood = ClusterLikelihood([p for p, n in zip(pairs, counts, strict=True) if n.informative])
    at_zero = likelihood.quadratic(np.zeros(len(scale)))
    return Problem(likelihood, encoder, scale, total, at_zero, inflation), sizes


def _needed(frame: dd.DataFrame, formula: str, reading: Mapping[str, Any]) -> dd.DataFrame:
    """The columns that the fit uses."""
    for option in reading:
        check_choice("An option", option, (*_COLUMN_OPTIONS, "unranked", "marks"))
    usual = ("contest", "item") if reading.get("score") else ("contest", "item", "rank")
    roles = dict(zip(usual, usual, strict=True)) | dict(reading)
    names = [roles[role] for role in _COLUMN_OPTIONS if roles.get(role) is not None]
    used = (name for term in parse(formula) for factor in term for name in _columns(factor))
    names += [as_in_file(list(frame.columns), name) for name in used]
    if missing := [name for name in dict.fromkeys(names) if name not in frame.columns]:
        raise DataError(
            f"There is no column {listing(missing)}. The columns are {listing(frame.columns, 20)}; "
            "say which is which with "
            + Option("contest")
            + ", "
            + Option("item")
            + " and "
            + Option("rank")
            + "."
        )
    return frame[list(dict.fromkeys(names))]


def _columns(factor: Factor) -> list[str]:
    nodes = list(ast.walk(factor.tree))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    if factor.degree or {"center", "scale"} & set(map(ast.unparse, functions)):
        raise ModelError(
            f"{factor.name!r} learns from the whole column, which no worker sees. Add the "
            "transformed column to the Dask DataFrame, or write it out, as in I((x - 50) / 10)."
        )
    called = {part for function in functions for part in ast.walk(function)}
    return [node.id for node in nodes if isinstance(node, ast.Name) and node not in called]


def _encoder(parts: Sequence[Any], formula: str) -> tuple[Encoder, np.ndarray]:
    """The coding that the whole log would get in memory, and a typical difference in each term."""
    encoder = Encoder(formula, code_terms(_PooledCensus(parts), parse(formula)), {})
    check_terms(encoder)
    variances, gram = _total(_each(partitions.variation, parts, encoder)).compute()
    sd = pd.Series(np.sqrt(variances / len(parts)), encoder.terms)
    encoder = estimable(encoder, Variation(sd.to_numpy(), gram))
    is_level = [not block.numeric_factors for block in encoder.blocks for _ in block.names()]
    return encoder, np.where(is_level, 1.0, sd[list(encoder.terms)])


@dataclass(frozen=True)
class _PooledCensus:
    parts: Sequence[Any]

    def is_categorical(self, factor: Factor) -> bool:
        return all(self._ask("is_categorical", factor))

    def varies(self, factor: Factor) -> bool:
        return any(self._ask("varies", factor))

    def cells(self, factors: Sequence[Factor]) -> Tally:
        tallies = self._ask("cells", list(factors))
        labels = np.array([cell for tally in tallies for cell in tally.cells], object)
        cells, codes = cross([Levels.of(*pd.factorize(column)) for column in labels.T])
        counts = np.bincount(codes, np.concatenate([tally.counts for tally in tallies]))
        meets = np.bincount(codes, np.concatenate([tally.meets for tally in tallies])) > 0
        return Tally(cells, counts, meets)

    def _ask(self, question: str, subject: Any) -> tuple[Any, ...]:
        return dask.compute(*_each(partitions.ask, self.parts, question, subject))


def _each(function: Callable[..., Any], parts: Sequence[Any], *arguments: Any) -> list[Any]:
    # As literals: Dask would otherwise take dataclasses and lists apart, looking for tasks.
    whole = [dask.delayed(argument, traverse=False) for argument in arguments]
    return [dask.delayed(function)(part, *whole) for part in parts]


def _total(tuples: list[Any]) -> Any:
    """Add delayed tuples of arrays, a few at a time, on the workers."""
    while len(tuples) > 1:
        tuples = [dask.delayed(_add)(*tuples[at : at + 8]) for at in range(0, len(tuples), 8)]
    return tuples[0]


def _add(*tuples: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(sum, zip(*tuples, strict=True)))
