"""The Plackett-Luce likelihood as a function of the coefficients."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from bayesrank.backend.simd import WIDTH
from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.inference.joint_mode import Ridge
from bayesrank.likelihoods.objective import LogLikelihood, sandwich_middle
from bayesrank.models.bradley_terry.information import InformationFactors, Picks
from bayesrank.models.bradley_terry.kernels.pair_curvature import merged_pairs, spread_leads
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.pair_information import Links, Pairs
from bayesrank.numerics.blocks import BlockProduct, blocks_of, by_blocks
from bayesrank.numerics.coarse_preconditioner import CoarseGrid
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.elementary import EXP_LIMIT
from bayesrank.numerics.information import Information, OnBlocks
from bayesrank.numerics.linear import row_gradient
from bayesrank.numerics.newton import maximise
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.variances import Uncertainty
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

_PAIRS_PER_ROW = 8  # from here on, sorting pairs by their first row pays


@dataclass(frozen=True, eq=False)
class PlackettLuceObjective(LogLikelihood):
    """Its parameters are the predictor's coefficients and then, with draws, the log draw weight."""

    contests: Contests
    predictor: Predictor
    n_items: int
    unit: np.ndarray
    pairs: Contests | None = None
    """For a composite likelihood, its pairs, each with the contest that it came from."""
    has_level: bool = False

    @classmethod
    def of(
        cls, rankings: Contests, predictor: Predictor, design: Design, pairwise: bool = False
    ) -> Self:
        """For contests that are not yet broken into pairs."""
        pairs = rankings.pairwise() if pairwise and rankings.sizes.max() > 2 else None
        contests = _cheapest(pairs or rankings, predictor.n_rows)
        unit = np.ones(predictor.n_coefficients + contests.has_draws)
        unit[design.layout.effects] /= design.scale
        return cls(contests, predictor.centred(), design.layout.strengths.stop, unit, pairs)

    def with_level(self) -> Self:
        sparse, dense = self.predictor.sparse, self.predictor.dense
        predictor = Predictor(sparse, np.vstack([dense, sparse[:, : self.n_items].sum(axis=1)]))
        unit = np.insert(self.unit, self.predictor.n_coefficients, 1.0)
        return replace(self, predictor=predictor, unit=unit, has_level=True)

    def own_parameters(self, point: np.ndarray) -> dict[str, Any]:
        own = self._own_names
        return dict(zip(own, point[len(point) - len(own) :].tolist(), strict=True))

    def own_prior_sd(self, priors: Any) -> list[float]:
        sd = {"strength_mean": priors.level_sd, "log_draw": priors.draw}
        return [sd[name] for name in self._own_names]

    @property
    def _own_names(self) -> list[str]:
        held = {"strength_mean": self.has_level, "log_draw": self.has_draws}
        return [name for name, is_held in held.items() if is_held]

    @property
    def has_draws(self) -> bool:
        return len(self.unit) > self.predictor.n_coefficients

    def start(self) -> np.ndarray:
        """Zero, or for plain pairs the log odds of winning, which spares Newton a step or two."""
        contests, point = self.contests, np.zeros(len(self.unit))
        rows = self.predictor.sparse
        is_plain = rows.nnz == rows.shape[0] == self.predictor.n_coefficients
        if is_plain and contests.are_pairs:
            decisive = contests.weight * contests.place[1::2]
            games, net = (
                spread_leads(decisive, contests.row, rows.shape[0], s) for s in (1.0, -1.0)
            )
            point[: rows.shape[1]] = np.log((games + net + 2) / (games - net + 2)) @ rows
        return point

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        contests, (scores, log_draw) = self.contests, self._scores(point)
        log_draw = min(log_draw, EXP_LIMIT - 100)  # a search for a maximum at infinity goes so far
        logp, slope, draw_slope = plackett_luce(scores, log_draw, *contests.arrays)
        per_row = row_gradient(contests.weight, slope, scores, contests.row, contests.starts)
        gradient = self._gather(per_row, contests.weight @ draw_slope if self.has_draws else 0.0)
        return float(contests.weight @ logp), gradient

    def information(self, point: np.ndarray) -> Information:
        return self._information(self._picks.at(*self._scores(point)))

    def averaged(self, point: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, Information]:
        blocks = map(self._block_scores, blocks_of(deviations))
        at, slopes = self._picks.averaged(*self._scores(point), blocks)
        if self._picks.has_ties:
            return self.mean_gradient(point, deviations), self._information(at)
        return self._gather(*slopes), self._information(at)

    def _information(self, at: InformationFactors | Links) -> Information:
        on_blocks = OnBlocks(
            lambda block: self._block_gather(at.block_times(*self._block_scores(block))),
            lambda rng: self._block_gather(at.block_noise(rng)),
        )
        cost = len(self.contests.row) + self.predictor.sparse.nnz + self.predictor.dense.size // 4
        picks = self._picks
        by_pairs = not picks.has_ties and picks.pair_work < len(self.unit) * cost / WIDTH
        return Information(
            lambda vector: self._gather(*at.times(*self._scores(vector))),
            lambda rng: self._gather(*at.noise(rng)),
            at.diagonal(),
            cost,
            self._coarse_grid,
            partial(self._matrix, at, on_blocks.times) if by_pairs else None,
            on_blocks,
        )

    def _matrix(self, at: InformationFactors | Links, times: BlockProduct) -> np.ndarray:
        size, n_sparse = len(self.unit), self.predictor.sparse.shape[1]
        if size == n_sparse:
            return at.sparse_information()
        rest = by_blocks(times, np.eye(size, size - n_sparse, -n_sparse))
        return np.block([[at.sparse_information(), rest[:n_sparse]], [rest.T]])

    def uncertainty(self, point: np.ndarray, precision: np.ndarray | None = None) -> Uncertainty:
        """The errors at a maximum, under normal priors of this precision if any."""
        matrices = [self.information(point)]
        if self.pairs:
            matrices.append(sandwich_middle(self.pairs, self._gradients(self.pairs, point)))
        return Uncertainty(*(m if precision is None else m.plus(precision) for m in matrices))

    def _scores(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        """Give the rows' scores, and the log draw weight."""
        scores = self.predictor.scores(point[: self.predictor.n_coefficients])
        return scores, float(point[-1]) if self.has_draws else 0.0

    def _gather(self, per_row: np.ndarray, for_draws: float) -> np.ndarray:
        """The transpose of `_scores`."""
        gradient = self.predictor.gradient(per_row)
        return np.append(gradient, for_draws) if self.has_draws else gradient

    def _block_scores(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.predictor.block_scores(block), block[-1:] * self.has_draws

    def _block_gather(self, per_row: np.ndarray) -> np.ndarray:
        """The transpose of `_block_scores`; the last row is for the log draw weight."""
        gradient = np.zeros((len(self.unit), WIDTH))
        self.predictor.add_block_gradient(gradient, per_row)
        if self.has_draws:
            gradient[-1] = per_row[-1]
        return gradient

    @cached_property
    def _picks(self) -> Picks | Pairs:
        return (Pairs if self.contests.are_pairs else Picks)(self.contests, self.predictor)

    @cached_property
    def _coarse_grid(self) -> CoarseGrid:
        return CoarseGrid(self.contests, self.predictor, self.n_items)

    def _gradients(self, contests: Contests, point: np.ndarray) -> csr_array:
        """Contests by parameters: the gradient of one copy of each."""
        _, slope, draw_slope = plackett_luce(*self._scores(point), *contests.arrays)
        shape = len(contests), self.predictor.n_rows
        parts = [csr_array((slope, contests.row, contests.starts), shape) @ self.predictor.matrix()]
        if self.has_draws:
            parts.append(csr_array(draw_slope[:, None]))
        return hstack(parts, format="csr")


def rough_fit(data: Rankings, design: Design, sd: float) -> np.ndarray:
    """The mode under Gumbel noise, with each parameter Normal(0, sd) in its own unit."""
    objective = PlackettLuceObjective.of(*lay_out(data, design), design)
    objective = objective.with_level() if has_unequal_sides(data) else objective
    return maximise(Ridge(objective, (sd * objective.unit) ** -2), objective.start()).point


def _cheapest(contests: Contests, n_rows: int) -> Contests:
    """Merge identical contests, where that saves more than it costs in one fit."""
    if contests.are_pairs and len(contests) >= _PAIRS_PER_ROW * n_rows:
        row, place, weight, can_draw = merged_pairs(
            contests.row, contests.place, contests.weight, contests.can_draw, n_rows
        )
        starts = np.arange(0, len(row) + 1, 2)
        return Contests(starts, row, place, weight, can_draw, np.arange(len(weight)))
    repeats = len(contests.row) / len(contests) * np.log(n_rows) < np.log(len(contests))
    return contests.merged() if repeats else contests
