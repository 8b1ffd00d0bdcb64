"""The engine's equations for walks with many nodes, at a small part of the cost.

Each item's own block T of the precision A is tridiagonal, so its variances and draws are known in
linear time. It leaves out only that rivals are uncertain too. Here T stands in for A in the
deviations and the response, and single solves measure what the traces owe to the difference.
"""

from dataclasses import replace

import numpy as np

from bayesrank.backend.simd import WIDTH
from bayesrank.inference.laplace.engine import Approximation, Search, Start
from bayesrank.inference.laplace.precision import Precision
from bayesrank.inference.laplace.prior import GaussianPrior
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.anderson import Anderson
from bayesrank.numerics.blocks import normal_block
from bayesrank.numerics.information import Information
from bayesrank.numerics.linear import add_multiple

LEAST_NODES = 20_000
_MOST_STEPS, _MOST_ITERATIONS = 100, 200
_ROUGH = 0.2  # the tolerance of each solve; the next Newton step mends what it leaves
_NEAR = 0.5  # in posterior SDs: from here on, the costlier parts are worth having
_STALE_DEVIATIONS, _STALE_PROBES = 0.03, 0.15  # changes in log SD after which they are renewed
_SLACK = 2.5  # a step is taken in full, and the next would be at least this many times shorter
_SD_TOLERANCE = 15.0  # times that of the mean
_WORK = 400_000  # parameters, times probes
_FEW_LEVELS = 2000  # a term with fewer needs several probes


def search_for(objective: LogLikelihood, prior: GaussianPrior, at_mode: bool = False) -> Search:
    """The search that suits the model."""
    walk = prior.layout.walk
    is_long = walk is not None and len(walk.levels) >= LEAST_NODES
    return (LongWalkSearch if is_long else Search)(objective, prior, at_mode)


class WalkPrecision(Precision):
    """Also solved for one vector at a time, since blocks of this length miss the cache."""

    def by_chains(self, right: np.ndarray) -> np.ndarray:
        """T⁻¹ @ right, where T is diagonal for the other parameters."""
        return self.chains.solve(right, right / self.diagonal)

    def product(self, vector: np.ndarray) -> np.ndarray:
        size, total = len(self.information), self.root.T @ (self.root @ vector)
        total[:size] += self.information.times(vector[:size])
        return total

    def roughly(self, right: np.ndarray) -> np.ndarray:
        """A⁻¹ @ right, by conjugate gradients."""
        solution, residual, direction = np.zeros(len(right)), right.copy(), self.by_chains(right)
        size = residual @ direction
        wanted = _ROUGH**2 * size
        for _ in range(_MOST_ITERATIONS):
            if size <= wanted:
                break
            image = self.product(direction)
            length = size / (direction @ image)
            add_multiple(solution, length, direction)
            add_multiple(residual, -length, image)
            steepest = self.by_chains(residual)
            last, size = size, residual @ steepest
            add_multiple(steepest, size / last, direction)
            direction = steepest
        return solution

    def chain_deviations(self, rng: np.random.Generator) -> np.ndarray:
        """A block of Normal(0, T⁻¹) columns, with zeros for the effects."""
        block, walk = normal_block(rng, len(self)), self.chains.later
        self.chains.draw(block)
        for part in self.prior.terms[1:]:
            if part != walk:
                block[part] /= np.sqrt(self.diagonal[part, None])
        block[self.prior.n_random :] = 0.0
        return block

    def chain_freedom(self) -> np.ndarray:
        """Per term, the trace of I - R T⁻¹ R'."""
        first, later = self.chains.freedom(self.sds[0] ** 2)
        others = [
            later if part == self.chains.later else self._informed(part)
            for part in self.prior.terms[1:]
        ]
        return np.array([first, *others])

    def _informed(self, part: slice) -> float:
        return float(np.sum(self.information.diagonal[part] / self.diagonal[part]))


class LongWalkSearch(Search):
    """Its first steps take T for A in the traces too."""

    _is_near = False
    _information: Information | None = None
    _deviated_at: np.ndarray | float = 1.0
    _measured: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    """The SDs at which A was last probed; its freedom over T's; and its squares over that."""

    @property
    def can_refit(self) -> bool:
        return self._effort > 1

    @property
    def _effort(self) -> int:
        """The number of probes; the search is finer in other ways too where that is cheap."""
        return int(np.clip(_WORK // len(self.prior), 1, WIDTH))

    def run(
        self, start: Start | None = None, hold_sds: bool = False, tolerance: float = 0.02
    ) -> Approximation:
        mean, sds, _ = start or self._cold_start()
        anderson, self._is_near = Anderson(), start is not None
        for steps in range(1, _MOST_STEPS + 1):
            if (self._is_near or steps > 2) and not self.at_mode:
                self._deviate(mean, sds)
            found = self.step(mean, sds, hold_sds)
            change = np.log(found.sds / sds)
            moved = self._in_posterior_sds(found.mean - mean, found.precision)
            sd_moved = change * np.sqrt(found.sd_precision.diagonal()) / _SD_TOLERANCE
            size = max(np.linalg.norm(moved), *np.abs(sd_moved))
            # New contests move only a few nodes, which a mean square would hide.
            is_local = start is not None and np.abs(moved).max() * len(moved) ** 0.5 > _NEAR
            if self._is_near and size < _SLACK * tolerance / self._effort and not is_local:
                return replace(found, deviations=self.deviations, steps=steps, converged=True)
            state = [found.mean, np.log(found.sds)]
            if self._is_near:
                state = anderson.mix(state, np.append(moved, sd_moved))
            self._is_near |= bool(np.linalg.norm(moved) < _NEAR)
            mean, sds = state[0], sds if hold_sds else np.exp(state[1])
        return replace(found, steps=steps)

    def step(self, mean: np.ndarray, sds: np.ndarray, hold_sds: bool) -> Approximation:
        prior, size = self.prior, len(self.objective.unit)
        self._gradient, self._information = self._slopes(mean)
        self._point, precision = mean[:size], WalkPrecision(self._information, prior, sds)
        pull = precision.root.T @ (precision.root @ mean)
        right = -pull
        right[:size] += self._gradient
        response = np.zeros((len(sds), len(prior)))
        for row, term in zip(() if hold_sds else response, prior.terms, strict=False):
            row[term] = 2 * pull[term]
            row[:] = precision.by_chains(row)
        mean = self._moved(mean, precision.roughly(right), precision)
        unknown = np.zeros((len(sds), len(sds)))
        found = Approximation(
            mean, sds, precision, None, (), unknown, response.T, 0 * sds, 1, False
        )
        return found if hold_sds else self.with_new_sds(found)

    def _deviate(self, mean: np.ndarray, sds: np.ndarray) -> None:
        moved = np.abs(np.log(sds / self._deviated_at)).max()
        if self.deviations is None or moved > _STALE_DEVIATIONS / self._effort**2:
            information = self._information or self._slopes(mean)[1]
            precision, rng = WalkPrecision(information, self.prior, sds), np.random.default_rng(0)
            self.deviations, self._deviated_at = precision.chain_deviations(rng), sds

    def _in_posterior_sds(self, move: np.ndarray, precision: Precision) -> np.ndarray:
        """A vector whose length is the typical move of a node, or the largest of an effect."""
        assert isinstance(precision, WalkPrecision)
        chains, fixed = precision.chains, slice(self.prior.n_random, None)
        of_nodes = chains.at_nodes(move) / np.sqrt(chains.variances * len(chains.variances))
        return np.append(of_nodes, move[fixed] * np.sqrt(precision.diagonal[fixed]) / _SD_TOLERANCE)

    def _shrinkage(self, precision: Precision) -> tuple[np.ndarray, np.ndarray]:
        assert isinstance(precision, WalkPrecision)
        own, measured = precision.chain_freedom(), self._measured
        if measured is None or np.abs(np.log(precision.sds / measured[0])).max() > _STALE_PROBES:
            owed, squared = self._probe(precision)
            ratio = np.clip(1 + owed / own, 0.02, 2.0)
            measured = precision.sds, ratio, squared
            if self._is_near:
                self._measured = measured
                if self.deviations is not None:
                    self._excess = self._nonlinear_squares(precision, self.deviations)
        freedom = own * measured[1]
        squared = measured[2] * freedom[:, None]
        return freedom, np.minimum(squared, squared.T)

    def _probe(self, precision: WalkPrecision) -> tuple[np.ndarray, np.ndarray]:
        """Per term, A's trace of S less T's; and the squares of its blocks of S, over its trace."""
        terms, root = self.prior.terms, precision.root
        owed, squared = np.zeros(len(terms)), np.zeros((len(terms), len(terms)))
        for position, term in enumerate(terms):
            rng, size, trace = np.random.default_rng(position + 1), term.stop - term.start, 0.0
            count = (WIDTH if size < _FEW_LEVELS else self._effort) if self._is_near else 1
            for _ in range(count):
                signs = np.zeros(len(self.prior))
                signs[term] = 2 * rng.integers(2, size=size, dtype=np.int8) - 1
                right = root.T @ signs
                solved = precision.by_chains(right)
                if self._is_near:
                    left = right - precision.product(solved)
                    rest = precision.roughly(left)
                    # This form leaves an error that is the square of the solution's.
                    owed[position] -= left @ (solved + rest) / count
                    solved += rest
                image = signs - root @ solved
                trace += max(signs @ image, image @ image)
                squared[position] += [image[other] @ image[other] for other in terms]
            squared[position] /= trace
        return owed, squared

    def _nonlinear_squares(self, precision: WalkPrecision, deviations: np.ndarray) -> np.ndarray:
        """`Approximation.excess`, from one deviation."""
        size, right = len(self._point), np.zeros(len(precision))
        deviation = deviations[:size, 0].copy()
        right[:size] = self.objective.evaluate(self._point + deviation)[1] - self._gradient
        right[:size] += precision.information.times(deviation)
        moved = precision.root @ precision.roughly(right)
        return np.array([moved[term] @ moved[term] for term in self.prior.terms])

    def _cold_start(self) -> Start:
        return Start(super()._cold_start().mean, np.minimum(self.prior.sd_scales, 1.0))
