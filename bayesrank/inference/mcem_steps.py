"""Monte Carlo EM for the effects and the SDs of the random effects (Jeon 2012, section 4.1).

Plain EM crawls where items have few games, since most of the information is then missing. Two
changes leave its fixed point as it is, and reach it in a few rounds. The drawn random effects
move along with the parameters, about as their posterior would. And the M-step is a Newton step
on the observed information, which is the complete information less the variance of the score.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bayesrank.inference.joint_mode import Ridge
from bayesrank.numerics.newton import Objective, Optimum, maximise

MOST_ROUNDS = 25
_EARLY_DRAWS = 100
_CURVATURE_DRAWS = 100
_SETTLED = 0.4  # a last step, in standard errors; it is still taken
_LEAST_OBSERVED = 0.05  # share of the complete information
_NUDGE = 1e-5

type Density = Callable[[np.ndarray], tuple[float, np.ndarray]]
type Sampler = Callable[[Density, int, int], np.ndarray]
"""Given a log density with its gradient, its dimension and a count: draws by dimensions."""


@dataclass(frozen=True, eq=False)
class Marginal:
    """A maximum of the likelihood with the random effects integrated out."""

    point: np.ndarray
    """The posterior means of the random effects, then the fixed parameters."""
    sd: np.ndarray
    """Per block of random effects."""
    covariance: np.ndarray
    """Of the fixed parameters, then the log of each SD."""
    spread: np.ndarray
    """The posterior SD of each random effect, centred in its block."""
    converged: bool


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """A likelihood whose leading parameters are blocks of normal random effects."""

    likelihood: Objective
    block: np.ndarray
    """Per random effect, its block's number."""

    def precision(self, sd: np.ndarray) -> np.ndarray:
        n_fixed = len(self.likelihood.unit) - len(self.block)
        return np.append(sd[self.block] ** -2.0, np.zeros(n_fixed))

    def start(self) -> tuple[Optimum, np.ndarray]:
        """A rough estimate, and its SDs, with a normal posterior in place of draws."""
        point, sd = np.zeros(len(self.likelihood.unit)), np.ones(self.block[-1] + 1)
        for _ in range(8):
            ridge = Ridge(self.likelihood, self.precision(sd))
            optimum = maximise(ridge, point, may_escape=True)
            if optimum.escape is not None:
                break
            point, random = optimum.point, slice(len(self.block))
            learnt = 1 - ridge.precision[random] / ridge.information(point).diagonal[random]
            squares = np.bincount(self.block, point[random] ** 2)
            sd = np.sqrt(squares / np.bincount(self.block, learnt + 1e-9)).clip(0.1, 10)
        return optimum, sd

    def maximise(
        self, point: np.ndarray, sd: np.ndarray, sample: Sampler, draws: int, rounds: Iterable[int]
    ) -> Marginal:
        """Alternate E- and M-steps, on few draws until the estimate settles, then on `draws`."""
        count, converged = min(_EARLY_DRAWS, draws), False
        for _ in rounds:
            here = _Round(self, point, sd)
            drawn = here.draw(sample, count)
            step, covariance = here.newton(drawn)
            fixed, log_sd = np.split(step, [here.n_fixed])
            random = drawn.mean(axis=0) + here.follow @ fixed
            point, sd = np.append(random, here.fixed + fixed), sd * np.exp(log_sd)
            distance = np.sqrt(np.mean(step**2 / covariance.diagonal()))
            if converged := bool(distance < _SETTLED and count == draws):
                break
            count = draws if distance < 2.5 * _SETTLED else count
        return Marginal(point, sd, covariance, here.spread(drawn, covariance), converged)


class _Round:
    """One E-step and one M-step. Parameters are the fixed ones, then the log of each SD."""

    def __init__(self, model: RandomEffects, point: np.ndarray, sd: np.ndarray) -> None:
        self.likelihood, self.block, self.sd = model.likelihood, model.block, sd
        self.centre, self.fixed = np.split(point, [len(self.block)])
        self.n_fixed, n_random = len(self.fixed), len(self.block)
        self.ridge = Ridge(model.likelihood, model.precision(sd))
        information = self.ridge.information(point)
        self.width = information.unit[:n_random]
        # How far each random effect follows its block's log SD, and each fixed parameter.
        self.stretch = 2 / (1 + (sd[self.block] / self.width) ** 2)
        axes = np.eye(self.n_fixed, len(point), n_random)
        solved = np.reshape([information.solve(axis, 1e-6) for axis in axes], axes.shape)
        self.follow = np.linalg.solve(solved[:, n_random:], solved[:, :n_random]).T
        self.unit = np.append(self.likelihood.unit[n_random:], np.ones(len(sd)))

    def draw(self, sample: Sampler, count: int) -> np.ndarray:
        def density(standard: np.ndarray) -> tuple[float, np.ndarray]:
            random = self.centre + self.width * standard
            value, gradient = self.ridge.evaluate(np.concatenate([random, self.fixed]))
            return value, self.width * gradient[: len(random)]

        return self.centre + self.width * sample(density, len(self.centre), count)

    def newton(self, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the step, and the inverse of the observed information."""
        unit, zero = self.unit, np.zeros(len(self.unit))
        scores = np.array([self._score(random, zero) for random in drawn]) * unit
        few = slice(None, None, max(len(drawn) // _CURVATURE_DRAWS, 1))
        nudged = [
            np.mean([self._score(random, shift) for random in drawn[few]], axis=0) * unit
            for shift in np.diag(_NUDGE * unit)
        ]
        complete = (scores[few].mean(axis=0) - nudged) / _NUDGE
        values, vectors = np.linalg.eigh((complete + complete.T) / 2)
        whiten = vectors / np.sqrt(np.maximum(np.abs(values), 1e-12))
        missing, vectors = np.linalg.eigh(np.atleast_2d(np.cov((scores @ whiten).T)))
        axes = whiten @ vectors
        covariance = (axes / np.maximum(1 - missing, _LEAST_OBSERVED)) @ axes.T
        step = covariance @ scores.mean(axis=0)
        return unit * step / max(1.0, np.abs(step).max()), covariance * np.outer(unit, unit)

    def spread(self, drawn: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """The SDs of the centred random effects, with the fixed parameters' error added."""
        fixed, parts = covariance[: self.n_fixed, : self.n_fixed], []
        edges = np.flatnonzero(np.diff(self.block)) + 1
        blocks = np.split(drawn, edges, axis=1), np.split(self.follow, edges)
        for values, follow in zip(*blocks, strict=True):
            own = (values - values.mean(axis=1, keepdims=True)).var(axis=0, ddof=1)
            moves = follow - follow.mean(axis=0)
            parts.append(own + ((moves @ fixed) * moves).sum(axis=1))
        return np.sqrt(np.concatenate(parts))

    def _score(self, random: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The gradient of one draw's complete log-likelihood, with the parameters shifted."""
        fixed, log_sd = shift[: self.n_fixed], shift[self.n_fixed :]
        stretched = random * np.exp(self.stretch * log_sd[self.block])
        moved = stretched + self.follow @ fixed
        _, gradient = self.likelihood.evaluate(np.concatenate([moved, self.fixed + fixed]))
        pull = moved / ((self.sd * np.exp(log_sd)) ** 2)[self.block]
        slope = gradient[: len(moved)] - pull
        by_sd = self.stretch * (slope * stretched + 1) + pull * moved - 1
        by_fixed = gradient[len(moved) :] + slope @ self.follow
        return np.concatenate([by_fixed, np.bincount(self.block, by_sd)])
