"""The information where every contest is a pair; `kernels.pair_curvature` explains the factors.

It answers as `information` does, from one link for each pair in place of five numbers a side.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesrank.models.bradley_terry.kernels import pair_curvature as kernels
from bayesrank.numerics.blocks import normal_block, normal_table, table_rows
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Pairs:
    """Contests of two sides."""

    contests: Contests
    predictor: Predictor

    has_ties = False

    @property
    def pair_work(self) -> float:
        """The cells that `sparse_information` adds to."""
        return 3 * len(self.contests) * self.predictor.sparse_per_row**2

    @cached_property
    def weight(self) -> np.ndarray:
        """Zero for a tie that cannot be a draw, which is an order that was not seen."""
        contests = self.contests
        is_seen = contests.can_draw | (contests.place[1::2] > 0)
        return contests.weight if is_seen.all() else contests.weight * is_seen

    def at(self, scores: np.ndarray, log_draw: float) -> "Links":
        contests, link = self.contests, kernels.leads(scores, self.contests.row)
        if contests.has_draws:
            of_draws = kernels.davidson_links(link, log_draw, self.weight, contests.can_draw)
            return Links(self, link, *of_draws)
        kernels.logistic_links(link, self.weight)
        return Links(self, link, np.empty(0), 0.0)

    def averaged(
        self,
        scores: np.ndarray,
        log_draw: float,
        deviations: Iterable[tuple[np.ndarray, np.ndarray]],
    ) -> tuple["Links", tuple[np.ndarray, float]]:
        """The mean over `scores` and `log_draw` ± some blocks, and the mean slopes in the two."""
        contests, of_draws, count = self.contests, np.zeros(2), 0
        slope, link = np.zeros(len(scores)), np.zeros(len(contests))
        coupling = np.zeros(len(contests) if contests.has_draws else 0)
        arrays = contests.row, contests.place, contests.can_draw, self.weight
        for block, draw_block in deviations:
            of_draws += kernels.add_moments(
                slope, link, coupling, scores, block, log_draw, draw_block, *arrays
            )
            count += 2 * block.shape[1]
        draw_rest = 0.0
        if contests.has_draws:
            coupling /= np.maximum(link, 1e-300)
            draw_rest = max(of_draws[1] - link @ coupling**2, 0.0) / count
        link /= count
        return Links(self, link, coupling, draw_rest), (slope / count, of_draws[0] / count)


@dataclass(frozen=True, eq=False)
class Links:
    """The information in the rows' scores and the log draw weight."""

    pairs: Pairs
    link: np.ndarray
    coupling: np.ndarray
    draw_rest: float

    def times(self, scores: np.ndarray, log_draw: float) -> tuple[np.ndarray, float]:
        force = kernels.leads(scores, self._row)
        if len(self.coupling):
            force += log_draw * self.coupling
        force *= self.link
        return self._spread(force, self.draw_rest * log_draw)

    def noise(self, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        force = self._root * rng.standard_normal(len(self.link))
        return self._spread(force, np.sqrt(self.draw_rest) * rng.standard_normal())

    def block_times(self, scores: np.ndarray, log_draw: np.ndarray) -> np.ndarray:
        """`times` for a block; the last row is for the log draw weight."""
        result = kernels.block_product(scores, log_draw, self._row, self.link, self.coupling)
        result[-1:] += self.draw_rest * log_draw
        return result

    def block_noise(self, rng: np.random.Generator) -> np.ndarray:
        normals = normal_table(), table_rows(rng, len(self.link))
        result = kernels.block_noise(*normals, self._n_rows, self._row, self._root, self.coupling)
        result[-1:] += np.sqrt(self.draw_rest) * normal_block(rng, 1)
        return result

    def sparse_information(self) -> np.ndarray:
        """The matrix for the predictor's sparse columns."""
        predictor = self.pairs.predictor
        matrix = np.zeros((predictor.sparse.shape[1],) * 2)
        kernels.add_dense_information(matrix, self._row, self.link, *predictor.arrays[:3])
        return matrix

    def diagonal(self) -> np.ndarray:
        """Per parameter."""
        predictor = self.pairs.predictor
        per_row = kernels.spread_leads(self.link, self._row, self._n_rows, 1.0)
        rest = [self.link @ kernels.leads(column, self._row) ** 2 for column in predictor.dense]
        if len(self.coupling):
            rest.append(self.link @ self.coupling**2 + self.draw_rest)
        return np.append(predictor.sum_squares(per_row), rest)

    @property
    def _row(self) -> np.ndarray:
        return self.pairs.contests.row

    @property
    def _n_rows(self) -> int:
        return self.pairs.predictor.n_rows

    @cached_property
    def _root(self) -> np.ndarray:
        return np.sqrt(self.link)

    def _spread(self, force: np.ndarray, for_draws: float) -> tuple[np.ndarray, float]:
        if len(self.coupling):
            for_draws += self.coupling @ force
        return kernels.spread_leads(force, self._row, self._n_rows, -1.0), for_draws
