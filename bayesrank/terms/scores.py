"""From a design to the contests that a kernel takes, and the map from coefficients to scores."""

from dataclasses import replace

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, one_hot
from bayesrank.terms.design import Design

_PROBE = 2000  # rows that tell whether covariates repeat enough to be worth merging


def lay_out(
    data: Rankings, design: Design, likelihood: str = "ranking", draws: bool | None = None
) -> tuple[Contests, Predictor]:
    """Give the contests of a likelihood, in the data's order, and the predictor of their rows.

    Sides that always score alike share a row, so that `Contests.merged` finds their contests.
    """
    predictor, row = _shared_rows(data, design)
    contests = replace(Contests.of(data, draws), row=row)
    return contests.pairwise() if likelihood == "pairwise" else contests, predictor


def side_predictor(data: Rankings, design: Design) -> Predictor:
    """A row per side of the data."""
    return Predictor.of([term.columns() for term in design.layout.terms], data.side)


def _shared_rows(data: Rankings, design: Design) -> tuple[Predictor, np.ndarray]:
    """Give the predictor, and each side's row in it."""
    if design.layout.size == data.n_items < data.n_entries and data.side is None:
        items = one_hot(np.arange(data.n_items, dtype=np.int32), data.n_items)
        return Predictor(items, np.empty((0, data.n_items))), data.item.copy()
    predictor = side_predictor(data, design)
    probe = predictor.dense[:, :_PROBE]
    if len(probe) and len(np.unique(probe.sum(axis=0))) >= _PROBE / 2:
        return predictor, np.arange(predictor.n_rows, dtype=np.int32)
    firsts, number = predictor.distinct()
    return predictor.take(firsts), number
