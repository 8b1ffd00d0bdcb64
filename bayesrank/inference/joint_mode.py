"""The joint mode of strengths, effects and their variances (Jeon 2012, section 4.1)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.inference.method import Method, Settings
from bayesrank.inference.mle import effect_sd
from bayesrank.inference.point_notes import collapse_problems, point_problems
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.information import Information
from bayesrank.numerics.newton import Objective, Optimum, maximise
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.notes import league_notes
from bayesrank.results.point import PointFit
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

_MOST_RIDGE_STEPS = 5000  # alternation converges linearly, and slowly where two modes merge


class JointMode(Method):
    name = "map"
    label = "posterior mode"

    def priors(self, model: Any) -> list[str]:
        return ["variance_shape", "variance_scale", "strength_sd", "draw"]

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> PointFit:
        objective, prior = pooled_objective(model, data, design), model.prior
        random = design.layout.random_sizes
        sizes = (*random, len(design.effect_names)) if design.effect_names else random
        own_sd = np.array(objective.own_prior_sd(prior))
        hierarchy = Hierarchy(objective, sizes, prior.variance_shape, prior.variance_scale, own_sd)
        optimum = hierarchy.mode()
        variances = hierarchy.variances(optimum.point)
        precision = hierarchy.precision(variances)
        problems = point_problems(data, self.name, optimum.converged)
        shares = hierarchy.prior_shares(optimum.point)[: len(random)]
        return PointFit(
            model=model,
            data=data,
            design=design,
            method=self.name,
            point=optimum.point,
            own=objective.own_parameters(optimum.point),
            effect_sd=effect_sd(objective, design, optimum.point, precision),
            limit=np.zeros(data.n_items),
            population_sd=tuple(np.sqrt(variances[: len(random)]).tolist()),
            population_error=(np.nan,) * len(random),
            precision=precision,
            notes=league_notes(data),
            problems=problems or collapse_problems(design, shares),
        )

    def uncertainty(self, fit: PointFit) -> Uncertainty:
        return pooled_uncertainty(fit)


def pooled_objective(model: Any, data: Rankings, design: Design) -> LogLikelihood:
    """The likelihood for random strengths, with their mean as a parameter if it matters."""
    objective = objective_of(model, *lay_out(data, design), design)
    return objective.with_level() if has_unequal_sides(data) else objective


def objective_of(
    model: Any, contests: Contests, predictor: Predictor, design: Design
) -> LogLikelihood:
    return model.family.objective(contests, predictor, design, model.likelihood == "pairwise")


def pooled_uncertainty(fit: PointFit) -> Uncertainty:
    return pooled_objective(fit.model, fit.data, fit.design).uncertainty(fit.point, fit.precision)


@dataclass(frozen=True, eq=False)
class Ridge:
    """A likelihood with independent normal priors."""

    likelihood: Objective
    precision: np.ndarray

    @property
    def unit(self) -> np.ndarray:
        return self.likelihood.unit

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.likelihood.evaluate(point)
        pull = self.precision * point
        return value - pull @ point / 2, gradient - pull

    def information(self, point: np.ndarray) -> Information:
        return self.likelihood.information(point).plus(self.precision)


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A likelihood whose leading parameters fall into blocks, each with an unknown variance.

    Each variance is inverse-gamma, and is held at its mode given the parameters. So a Newton step
    that ignores how the variances move is a ridge step, and the steps alternate.
    """

    likelihood: Objective
    sizes: tuple[int, ...]
    shape: float
    scale: float
    fixed_sd: np.ndarray
    """The prior SDs of the parameters after the blocks."""

    @property
    def unit(self) -> np.ndarray:
        return self.likelihood.unit

    def mode(self) -> Optimum:
        """Alternate from unit variances. Where there are several modes, that picks one."""
        first = Ridge(self.likelihood, self.precision(np.ones(len(self.sizes))))
        start = maximise(first, np.zeros(len(self.unit))).point
        return maximise(self, start, most_steps=_MOST_RIDGE_STEPS)

    def variances(self, point: np.ndarray) -> np.ndarray:
        standard = (point / self.unit)[: len(self._block)]
        return (np.bincount(self._block, standard**2) / 2 + self.scale) / self._power

    def precision(self, variances: np.ndarray) -> np.ndarray:
        pooled = variances[self._block] * self.unit[: len(self._block)] ** 2
        return 1 / np.concatenate([pooled, self.fixed_sd**2])

    def prior_shares(self, point: np.ndarray) -> np.ndarray:
        """Per block, about how much of what is known of a typical member comes from its prior."""
        shares = self.precision(self.variances(point)) / self.information(point).diagonal
        return np.bincount(self._block, shares[: len(self._block)]) / self.sizes

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        variances = self.variances(point)
        value, gradient = Ridge(self.likelihood, self.precision(variances)).evaluate(point)
        return value - self._power @ np.log(variances) - np.sum(self.scale / variances), gradient

    def information(self, point: np.ndarray) -> Information:
        return self.likelihood.information(point).plus(self.precision(self.variances(point)))

    @cached_property
    def _block(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _power(self) -> np.ndarray:
        return np.array(self.sizes) / 2 + self.shape + 1
