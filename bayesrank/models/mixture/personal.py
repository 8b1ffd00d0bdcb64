"""The filter that integrates out each referee's own deviations; `kernels.filtering` has its maths.

Each contest is predicted from the referee's earlier ones, so the product is a probability however
rough the approximation. Its updates are linearised at the referee's expected scores.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import PlackettLuceObjective
from bayesrank.models.dependence import cells_of
from bayesrank.models.mixture.kernels.filtering import gains, run_filter
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, one_hot

_MOST_ROUNDS, _TOLERANCE = 12, 2e-3
_NONE = np.empty(0)


class Filter(NamedTuple):
    """The arrays that the `mixture` kernel takes."""

    table: np.ndarray = np.empty((5, 0))
    cell: np.ndarray = np.empty(0, np.int32)
    order: np.ndarray = np.empty(0, np.int64)


class Linearised(NamedTuple):
    """The filter at one variance of the deviations."""

    table: np.ndarray
    push: np.ndarray
    scores: np.ndarray
    """Per side, as the filter gives them."""
    variance: np.ndarray
    """Per cell, after the last contest."""


@dataclass(frozen=True, eq=False)
class Deviations:
    """A panel's contests, as evidence on its referees' own tastes."""

    contests: Contests
    cell: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, panel: Panel, item: np.ndarray) -> Self:
        """Contests are taken in an order of our own, since a file's may follow from the results."""
        contests = panel.decisive
        lineup = np.add.reduceat(pd.util.hash_array(item), contests.starts[:-1])
        chance = np.random.default_rng(0).random(len(contests))
        order = np.lexsort((chance, pd.util.hash_array(lineup), panel.referee))
        sides = replace(contests, row=np.arange(len(item), dtype=np.int32))
        return cls(sides, cells_of(panel.side_referee, item), order)

    def filter(self, expected: np.ndarray, sd: float) -> Filter:
        """Linearise at these scores per side, and at this SD of the deviations."""
        here, step = self.linearised(expected, sd**2, expected), 0.01 + 0.1 * sd**2
        above = self.linearised(expected, sd**2 + step, here.scores)
        slope = (above.scores - here.scores) / step
        offset = here.scores - self.run(expected, here.table)[0] - sd**2 * slope
        return Filter(np.vstack([here.table, offset, slope]), self.cell, self.order)

    def run(
        self, scores: np.ndarray, table: np.ndarray, push: np.ndarray = _NONE
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the filtered scores per side, and the mean deviation per cell at the end."""
        scores, mean = scores.copy(), np.empty(self.cell.max() + 1)
        run_filter(scores, push, table, self.cell, self.order, self.contests.starts, mean)
        return scores, mean

    def linearised(self, expected: np.ndarray, variance: float, start: np.ndarray) -> Linearised:
        """Gauss-Newton steps from `start`, until the filter gives the scores it was made at."""
        contests, sizes, scores = self.contests, self.contests.sizes, start
        layout = self.cell, self.order, contests.starts

        def within(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values, contests.starts[:-1]).repeat(sizes)

        for _ in range(_MOST_ROUNDS):
            slope = plackett_luce(scores, 0.0, *contests.arrays)[1]
            information = self._objective.information(scores).diagonal + 1e-12
            attenuation, gain, left = gains(variance, information, *layout)
            # A contest's information is taken as diag(a) - a a' / Σ a, which is exact for a pair.
            pull = gain * information * (sizes / (sizes - 1)).repeat(sizes)
            share = information / within(information)
            table = np.array([attenuation, pull, share])
            push = gain * slope * contests.weight.repeat(sizes)
            push += pull * (scores - within(share * scores))
            before, scores = scores, self.run(expected, table, push)[0]
            if np.abs(scores - before).max() < _TOLERANCE:
                break
        return Linearised(table, push, scores, left)

    @cached_property
    def _objective(self) -> PlackettLuceObjective:
        n = len(self.cell)
        predictor = Predictor(one_hot(self.contests.row, n), np.empty((0, n)))
        return PlackettLuceObjective(self.contests, predictor, n, np.ones(n))
