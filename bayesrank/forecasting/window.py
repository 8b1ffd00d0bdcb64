"""The contests whose strengths an update solves for: the latest of a fit's, and those to come.

A side scores `offset + matrix @ δ`: the fit's posterior mean, plus changes δ to its strengths and
groups. Effects and SDs stay as fitted. Older contests enter through the prior of δ alone, by the
diagonal of their information.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack, vstack

from bayesrank.forecasting.history import History
from bayesrank.inference.joint_mode import objective_of
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, one_hot
from bayesrank.numerics.walks import Walks
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.design import Design
from bayesrank.terms.scores import side_predictor
from bayesrank.terms.term import Coded, RandomTerm

_SHARE, _LEAST_CONTESTS = 0.1, 2000  # of the fit's contests, those that are solved for again
_LEAST_STEP = 1e-8  # a variance; a stiffer step would only cost precision


@dataclass(frozen=True, eq=False)
class Window:
    """Nodes are numbered as they first occur, so the first contests involve only the first."""

    fit: StrengthPosterior
    contests: Contests
    """With a row for each side."""
    offset: np.ndarray
    matrix: csr_array
    prior: Walks
    keys: np.ndarray
    """uint64 per node, which sets its random values."""

    @classmethod
    def of(cls, fit: StrengthPosterior, history: History, coming: Lineups) -> Self:
        count, seen = fit.data.n_contests + len(coming.sizes), fit.data.n_contests
        contests = _between(history.contests, 0, count)
        contests = replace(contests, can_draw=contests.can_draw & fit.likelihood.has_draws)
        blocks = [_item_nodes(fit, history, coming)]
        for term, coded in zip(fit.design.groups, coming.groups, strict=True):
            if coded is not None and term is not fit.design.walk:
                blocks.append(_levels(fit, term, coded))
        matrices, parents, steps, keys = zip(*blocks, strict=True)
        matrix = hstack(matrices, format="csr") if len(blocks) > 1 else matrices[0]
        if (side := history.data.side) is not None:
            matrix = one_hot(side[: matrix.shape[0]], len(contests.row)).T.tocsr() @ matrix
        prior = Walks(np.concatenate(parents), np.maximum(np.concatenate(steps), _LEAST_STEP))
        keys = pd.util.hash_array(np.concatenate([k + np.uint64(n) for n, k in enumerate(keys)]))
        whole = cls(fit, contests, _mean_scores(fit, coming), matrix, prior, keys)
        kept = max(int(_SHARE * seen), _LEAST_CONTESTS)
        return whole.since(int(np.searchsorted(history.times, history.times[max(seen - kept, 0)])))

    def since(self, first: int) -> Self:
        """Fold the contests before `first` into the prior."""
        information = np.zeros(self.matrix.shape[1])
        if first:
            objective = self.objective(first, len(information))
            point = self.point(objective, information)
            information = objective.information(point).diagonal[: len(information)]
        row = self.contests.starts[first]
        matrix = self.matrix[row:]
        matrix.sort_indices()
        columns, nodes = pd.factorize(matrix.indices)
        matrix = csr_array(
            (matrix.data, columns.astype(np.int32), matrix.indptr), (matrix.shape[0], len(nodes))
        )
        matrix.sort_indices()
        number = np.full(len(information) + 1, -1)
        number[nodes] = np.arange(len(nodes))
        parent = number[self.prior.parent[nodes]]
        step = np.where(parent < 0, self.prior.filtered(information)[nodes], self.prior.step[nodes])
        contests = _between(self.contests, first, len(self.contests))
        prior = Walks(parent, step)
        return type(self)(self.fit, contests, self.offset[row:], matrix, prior, self.keys[nodes])

    def n_nodes(self, end: int) -> int:
        """How many the contests before `end` involve."""
        return int(self._highest[self.matrix.indptr[self.contests.starts[end]] - 1]) + 1

    def rows(self, first: int, end: int, n_nodes: int) -> csr_array:
        """Some rows of the matrix, which involve only so many nodes; the values are not copied."""
        pointers = self.matrix.indptr[first : end + 1]
        cells = slice(pointers[0], pointers[-1])
        arrays = self.matrix.data[cells], self.matrix.indices[cells], pointers - pointers[0]
        return csr_array(arrays, (end - first, n_nodes))

    def objective(self, end: int, n_nodes: int) -> LogLikelihood:
        """The likelihood of the contests before `end`."""
        rows = self.contests.starts[end]
        predictor = Predictor(self.rows(0, rows, n_nodes), self.offset[None, :rows])
        contests = _between(self.contests, 0, end)
        return objective_of(self.fit.model, contests, predictor, self._without_effects)

    def point(self, objective: LogLikelihood, changes: np.ndarray) -> np.ndarray:
        """An objective's parameters: δ, 1 for the offset, and the likelihood's own as fitted."""
        parts = [changes, np.ones(1)]
        for name, zeros in objective.own_parameters(np.zeros(len(objective.unit))).items():
            # Other contests than the fit's can have more steps of fading, or fewer.
            fitted = self.fit.mean(name) if self.fit.has(name) else ()
            parts.append(np.append(fitted, zeros)[: np.size(zeros)])
        return np.concatenate(parts)

    @cached_property
    def _highest(self) -> np.ndarray:
        return np.maximum.accumulate(self.matrix.indices)

    @cached_property
    def _without_effects(self) -> Design:
        return replace(self.fit.design, effect_names=(), scale=np.ones(0))


type _Block = tuple[csr_array, np.ndarray, np.ndarray, np.ndarray]
"""Entries by nodes; and per node, its parent, the variance of its step, and its key."""


def _item_nodes(fit: StrengthPosterior, history: History, coming: Lineups) -> _Block:
    """A node for each item or, with drift, for each item at each time that it plays."""
    items = coming.items
    item = np.append(fit.data.item, items.codes).astype(np.int64)
    variance = np.full(items.matrix.shape[1], _variance(fit, fit.design.strengths))
    variance[items.n_known :] = np.mean(fit.newcomers()[1] ** 2)
    if history.drift_times is None or fit.design.walk is None:
        return (
            one_hot(item.astype(np.int32), len(variance)),
            _none(variance),
            variance,
            _keys(items),
        )
    times = history.drift_times[history.data.contest[: len(item)]]
    moment, moments = pd.factorize(times)
    node, distinct = pd.factorize(moment * len(variance) + item)
    moment, item = np.divmod(distinct, len(variance))
    order, parent = np.argsort(item, kind="stable"), _none(item)
    is_later = np.diff(item[order]) == 0
    parent[order[1:][is_later]] = order[:-1][is_later]
    gaps = moments[moment] - moments[moment[parent]]
    step = np.where(parent < 0, variance[item], _variance(fit, fit.design.walk) * gaps)
    return one_hot(node.astype(np.int32), len(item)), parent, step, _keys(items)[item]


def _levels(fit: StrengthPosterior, term: RandomTerm, coming: Coded) -> _Block:
    past = term.columns().copy()
    past.resize(past.shape[0], coming.matrix.shape[1])
    variance = _variance(fit, term) / np.append(term.precision().diagonal(), [1] * len(coming.new))
    return vstack([past, coming.matrix], format="csr"), _none(variance), variance, _keys(coming)


def _mean_scores(fit: StrengthPosterior, coming: Lineups) -> np.ndarray:
    """Per side, of the fit's contests and then of the coming ones."""
    layout = fit.design.layout
    means = [fit.mean(t.variable) if len(t.levels) else np.zeros(0) for t in layout.terms]
    scores = coming.terms @ means[-1]
    for n, counts in coming.counts.items():
        unseen = np.full(len(coming.levels[n].new), 0.0 if n else fit.newcomers()[0].mean())
        scores = scores + counts @ np.append(means[n], unseen)
    return np.append(side_predictor(fit.data, fit.design).scores(np.concatenate(means)), scores)


def _variance(fit: StrengthPosterior, term: RandomTerm) -> float:
    return float(np.mean(fit.draws(term.sd_variable) ** 2))


def _none(nodes: np.ndarray) -> np.ndarray:
    return np.full(len(nodes), -1)


def _keys(coded: Coded) -> np.ndarray:
    return np.append(pd.util.hash_array(np.arange(coded.n_known)), coded.new)


def _between(contests: Contests, first: int, end: int) -> Contests:
    """A run of contests that have a row for each side, without copies where it can be."""
    starts, part = contests.starts[first : end + 1], slice(first, end)
    row, place = contests.row[: starts[-1] - starts[0]], contests.place[starts[0] : starts[-1]]
    per_contest = contests.weight[part], contests.can_draw[part], contests.source[: end - first]
    return Contests(starts - starts[0], row, place, *per_contest)
