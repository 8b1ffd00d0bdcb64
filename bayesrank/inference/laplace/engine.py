"""Fit a Gaussian to the posterior of the coefficients, and learn the random terms' SDs.

Laplace's Gaussian has the log posterior's slope and curvature at one point, the mode. This one
has their means over the Gaussian itself, which makes it the nearest in Kullback-Leibler divergence:

    E[∇ log-likelihood] = R'R m        A = E[information] + R'R

for the mean m, the precision A and the prior's precision R'R. To first order m is the mode plus
½ A⁻¹ Σ third derivatives × covariances. The means are over m ± a few fixed random deviations.

The SDs follow from the marginal likelihood, whose slope in a log SD is E[u'Qu] / sd² - n; see
`sds`. Every such Gaussian is a little too narrow, which would bias them down. So that expectation
counts the variance that it leaves out: A⁻¹ Cov(r) A⁻¹, for r the nonlinear part of the gradient.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesrank.backend.simd import WIDTH
from bayesrank.inference.laplace.precision import DensePrecision, Precision
from bayesrank.inference.laplace.prior import GaussianPrior
from bayesrank.inference.laplace.sds import SDPosterior
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.anderson import Anderson
from bayesrank.numerics.information import Information

_MOST_STEPS = 100
_TOLERANCE = 0.02  # of a posterior SD
_REACH = 3.0  # in a parameter's units; a longer step can land where the curvature underflows
_LEAST_SD_STRIDE = 1 / 16
_SD_REACH = 0.7  # in log SD
_WORK = 1e6  # numbers read, times columns, that set how many deviations are averaged over
_MOST_DEVIATIONS = 256
_MOST_DENSE = 150
_MOST_DENSE_BY_PAIRS = 400  # where the information can be formed without products
_FINEST_SD = 0.02  # log SDs are not resolved as if known any better
_NEGLIGIBLE_EXCESS = 0.2  # posterior SDs by which it moves an SD; less is not measured each step
_EXCESS_HOLDS_FOR = 0.1  # in log SD; it grows about as the fourth power of the SDs
_RELIABLE = 0.98


class Start(NamedTuple):
    """Where to start, such as where an earlier fit ended."""

    mean: np.ndarray
    """In the order of the `GaussianPrior`."""
    sds: np.ndarray
    excess: np.ndarray | None = None
    """See `Approximation`; it spares a few steps."""


@dataclass(frozen=True, eq=False)
class Approximation:
    """Given `sds`, the parameters are Normal(`mean`, `precision`⁻¹)."""

    mean: np.ndarray
    sds: np.ndarray
    precision: Precision
    deviations: np.ndarray | None
    """Parameters by columns: what the means are taken over."""
    sd_posteriors: tuple[SDPosterior, ...]
    """Each given the other SDs. Empty if the SDs were held."""
    sd_precision: np.ndarray
    """Of the log SDs, with the information held as it is."""
    response: np.ndarray
    """Parameters by terms: the mean's slope in each log SD, likewise."""
    excess: np.ndarray
    """Per term, what the gradient's nonlinearity adds to E[u'Qu] / sd²; 0 if not measured."""
    steps: int
    converged: bool

    @property
    def is_settled_by_data(self) -> bool:
        """Whether the coefficients are hardly shrunk, so that the SDs matter little to them."""
        return all(each.reliability > _RELIABLE for each in self.sd_posteriors)

    @property
    def start(self) -> Start:
        return Start(self.mean, self.sds, self.excess)


def approximate(
    objective: LogLikelihood,
    prior: GaussianPrior,
    start: Start | None = None,
    *,
    hold_sds: bool = False,
    at_mode: bool = False,
    tolerance: float = _TOLERANCE,
) -> Approximation:
    """Solve the equations above, until a step is under `tolerance` posterior SDs.

    With `at_mode`, nothing is averaged: it is the quicker, plain Laplace approximation.
    """
    from bayesrank.inference.laplace.long_walks import search_for  # it extends this module

    return search_for(objective, prior, at_mode).run(start, hold_sds, tolerance)


def _columns(information: Information) -> int:
    """How many deviations, and how many probes for a trace, a step can afford."""
    return WIDTH * int(np.clip(_WORK / information.cost, WIDTH, _MOST_DEVIATIONS) / WIDTH)


def _swings_back(moved: np.ndarray, last: np.ndarray) -> bool:
    """Whether the last step's longest move is mostly undone, as where Newton's steps overshoot."""
    longest = np.abs(last).argmax()
    return bool(abs(last[longest]) > 1 and moved[longest] / last[longest] < -0.5)


class Search:
    """A fixed-point iteration. It keeps its last solutions, from which the next solves start."""

    def __init__(
        self, objective: LogLikelihood, prior: GaussianPrior, at_mode: bool = False
    ) -> None:
        self.objective, self.prior, self.at_mode = objective, prior, at_mode
        self.deviations: np.ndarray | None = None
        self._excess = np.zeros(len(prior.terms))
        self._follows_excess = False
        self._measured_at: np.ndarray | None = None  # the SDs
        self._stride = 1.0  # of a Newton step in the mean
        self._sd_stride = 1.0
        self._signs: dict[int, np.ndarray] = {}
        self._probed: dict[int, np.ndarray] = {}

    @property
    def can_refit(self) -> bool:
        """Whether it is cheap enough to run again with each SD moved."""
        return True

    @property
    def _caution(self) -> float:
        """Where the excess matters it grows with the SDs, and a step goes only part of the way."""
        return 8.0 if self._follows_excess else 1.0

    def run(
        self, start: Start | None = None, hold_sds: bool = False, tolerance: float = _TOLERANCE
    ) -> Approximation:
        mean, sds, excess = start or self._cold_start()
        if excess is not None and not self.at_mode:
            self._excess = excess
        if start and self.deviations is None and not self.at_mode:
            self.deviations = self.step(mean, sds, hold_sds=True).deviations
        anderson, n, moved = Anderson(), len(self.prior), np.zeros(len(self.prior))
        change = np.zeros(len(sds))
        for steps in range(1, _MOST_STEPS + 1):
            was_averaged = self.at_mode or self.deviations is not None
            found = self.step(mean, sds, hold_sds)
            last, moved = moved, found.precision.standardised(found.mean - mean) / self._stride
            before, change = change, np.log(found.sds / sds) / self._sd_stride
            per_log_sd = found.sd_precision.diagonal() ** 0.5 * self._caution
            sd_moved = change * np.minimum(per_log_sd, 1 / _FINEST_SD)
            # Where results say little of an SD, its steps can overshoot by more each time.
            if steps > 2 and (change * before < -(_SD_REACH**2) / 4).any():
                self._sd_stride, was_averaged = max(self._sd_stride / 2, _LEAST_SD_STRIDE), False
            size = max(np.sqrt(np.mean(moved**2)), np.abs(moved).max() / 5, *np.abs(sd_moved))
            if was_averaged and size < max(tolerance, 1.0) and self._takes_up_excess(found):
                anderson, was_averaged = Anderson(), False
            if steps > 3 and self._stride == 1 and _swings_back(moved, last):
                self._stride, was_averaged = 0.5, False
            if was_averaged and size < tolerance and steps > 1:
                self.deviations = found.deviations
                return replace(found, excess=self._excess, steps=steps, converged=True)
            state = [found.mean, np.log(found.sds)]
            if found.deviations is not None:
                state.append(found.deviations)
            if was_averaged and np.abs(np.log(found.sds / sds)).max() < _SD_REACH / 2:
                mixed = anderson.mix(state, np.append(moved / np.sqrt(n), sd_moved))
                # While the steps do not yet shrink, a mix can leap far, and even backwards.
                if np.abs(mixed[1] - state[1]).max() < _SD_REACH:
                    state = mixed
            else:
                anderson = Anderson()
            mean, sds = state[0], sds if hold_sds else np.exp(state[1])
            self.deviations = None if self.at_mode else state[2]
        return replace(found, steps=steps)

    def step(self, mean: np.ndarray, sds: np.ndarray, hold_sds: bool) -> Approximation:
        """One Newton step in the mean, and one in the SDs."""
        prior, size = self.prior, len(self.objective.unit)
        gradient, information = self._slopes(mean)
        count = _columns(information)
        most = _MOST_DENSE_BY_PAIRS if information.matrix else min(_MOST_DENSE, WIDTH * count)
        is_small = len(prior) <= most
        precision = (DensePrecision if is_small else Precision)(information, prior, sds)

        root = precision.root
        residuals = root @ mean
        by_term = np.zeros((len(prior), 1 + len(sds)))
        by_term[:, 0] = -residuals
        for position, term in enumerate(prior.terms, 1):
            by_term[term, position] = 2 * residuals[term]
        right = root.T @ by_term
        right[:size, 0] += gradient
        solved = precision.solve(right)
        mean, response = self._moved(mean, self._stride * solved[:, 0], precision), solved[:, 1:]

        deviations = None if self.at_mode else precision.deviations(count, 0, self.deviations)
        unknown = np.zeros((len(sds), len(sds)))
        found = Approximation(
            mean, sds, precision, deviations, (), unknown, response, 0 * sds, 1, False
        )
        return found if hold_sds else self.with_new_sds(found)

    def with_new_sds(self, found: Approximation) -> Approximation:
        """Find the SDs' posterior, and move them and the mean towards its centre."""
        prior, residuals = self.prior, found.precision.root @ found.mean
        freedom, squared = self._shrinkage(found.precision)
        if self._follows_excess:
            self._excess = self._measured_excess(found)
        posteriors = tuple(
            SDPosterior(*fields)
            for fields in zip(
                found.sds,
                self._excess + [residuals[term] @ residuals[term] for term in prior.terms],
                freedom,
                np.clip(squared.diagonal() / freedom, 1e-9, 1 - 1e-9),
                prior.sd_scales,
                prior.sd_powers,
                strict=True,
            )
        )
        # Fisher's information in the log SDs is 2 · squared; here it gives only the correlations.
        own = np.array([1 / max(each.variance, 1e-12) for each in posteriors])
        scale = np.sqrt(own / (2 * squared.diagonal() + 2))
        sd_precision = 2 * (squared + np.eye(len(own))) * np.outer(scale, scale)
        change = np.linalg.solve(sd_precision, own * [each.step for each in posteriors])
        change *= self._sd_stride / max(1.0, np.abs(change).max() / _SD_REACH)
        shift = [each.shift(step) for each, step in zip(posteriors, change, strict=True)]
        return replace(
            found,
            mean=found.mean + found.response @ shift,
            sds=found.sds * np.exp(change),
            sd_posteriors=posteriors,
            sd_precision=sd_precision,
            excess=self._excess,
        )

    def _slopes(self, mean: np.ndarray) -> tuple[np.ndarray, Information]:
        point = mean[: len(self.objective.unit)]
        if self.deviations is None:
            return self.objective.evaluate(point)[1], self.objective.information(point)
        return self.objective.averaged(point, self.deviations[: len(point)])

    def _moved(self, mean: np.ndarray, move: np.ndarray, precision: Precision) -> np.ndarray:
        """A long move in an effect is halved while it would lower the log posterior by much.

        An outlying covariate makes Newton's steps overshoot, since it has curvature only near zero.
        """
        unit, size = self.objective.unit, len(self.objective.unit)
        move = move / max(1.0, np.max(np.abs(move[:size]) / (_REACH * unit + np.abs(mean[:size]))))

        def log_posterior(at: np.ndarray) -> float:
            return self.objective.evaluate(at[:size])[0] - np.square(precision.root @ at).sum() / 2

        if (np.abs(move[:size]) > unit)[self.prior.layout.effects].any():
            least = log_posterior(mean) - len(mean) / 2  # what a typical draw lies below the mode
            while log_posterior(mean + move) < least:
                move /= 2
        return mean + move

    def _takes_up_excess(self, found: Approximation) -> bool:
        """Measure it near the search's end, and again if the SDs move on; say if that matters."""
        if self._follows_excess or self.at_mode or not found.sd_posteriors:
            return False
        last = self._measured_at
        if last is not None and np.abs(np.log(found.sds / last)).max() < _EXCESS_HOLDS_FOR:
            return False
        if found.is_settled_by_data and found.precision.information.cost > _WORK / WIDTH:
            return False
        assumed, self._excess = self._excess, self._measured_excess(found)
        self._measured_at = found.sds
        spread = np.sqrt(np.linalg.inv(found.sd_precision).diagonal())
        self._follows_excess = bool(np.max(self._excess * spread) > _NEGLIGIBLE_EXCESS)
        return bool(np.max(np.abs(self._excess - assumed) * spread) > _TOLERANCE)

    def _measured_excess(self, found: Approximation) -> np.ndarray:
        assert found.deviations is not None
        precision, size = found.precision, len(self.objective.unit)
        count = max(WIDTH, found.deviations.shape[1] // 8)
        objective, point, deviations = self.objective.linear_in(
            found.mean[:size], found.deviations[:size]
        )
        nonlinear = np.zeros((len(precision), 2, count))
        for column, deviation in enumerate(deviations[:, :count].T.copy()):
            up, down = (objective.evaluate(point + s * deviation)[1] for s in (1, -1))
            nonlinear[:size, 0, column] = (up + down) / 2
            nonlinear[:size, 1, column] = (up - down) / 2 + precision.information.times(deviation)
        nonlinear[:, 0] -= nonlinear[:, 0].mean(axis=1, keepdims=True)
        # The mean is found on K deviations, so its own error holds 1 / K of the even part already.
        nonlinear[:, 0] *= np.sqrt((1 - 1 / deviations.shape[1]) * count / (count - 1))
        moved = precision.root @ precision.solve(nonlinear.reshape(len(precision), -1), None, 0.05)
        return np.array([np.vdot(moved[term], moved[term]) for term in self.prior.terms]) / count

    def _shrinkage(self, precision: Precision) -> tuple[np.ndarray, np.ndarray]:
        """For S = I - R A⁻¹ R': each term's trace, and the sum of squares of each pair's block.

        They are exact for a dense precision, and otherwise Hutchinson's estimates.
        """
        terms, root, count = self.prior.terms, precision.root, _columns(precision.information)
        freedom, squared = np.empty(len(terms)), np.empty((len(terms), len(terms)))
        for position, term in enumerate(terms):
            signs = self._probes(position, count, isinstance(precision, DensePrecision))
            right = root.T @ signs
            solved, residual = precision.solve_with_residual(right, self._probed.get(position))
            self._probed[position] = solved
            image = signs - root @ solved
            # The residual's part leaves an error that is the square of the solution's.
            freedom[position] = np.vdot(signs[term], image[term]) - np.vdot(solved, residual)
            squared[position] = [np.vdot(image[other], image[other]) for other in terms]
        squared = np.where(np.eye(len(terms)), squared, np.minimum(squared, squared.T))
        return np.maximum(freedom, np.maximum(squared.diagonal(), 1e-12)), squared

    def _probes(self, position: int, count: int, exact: bool) -> np.ndarray:
        """Columns Z in a term's rows, for which ZZ' is the identity or has that as its mean."""
        if position not in self._signs:
            term = self.prior.terms[position]
            size = term.stop - term.start
            if exact or size <= count:
                signs = np.eye(size)
            else:
                rng = np.random.default_rng(position + 1)
                signs = rng.choice([-1.0, 1.0], (size, count)) / np.sqrt(count)
            self._signs[position] = np.zeros((len(self.prior), signs.shape[1]))
            self._signs[position][term] = signs
        return self._signs[position]

    def _cold_start(self) -> Start:
        point, mean = self.objective.start(), np.zeros(len(self.prior))
        mean[: len(point)] = point
        return Start(mean, np.minimum(self.prior.sd_scales / self.prior.sd_powers, 1.0))
