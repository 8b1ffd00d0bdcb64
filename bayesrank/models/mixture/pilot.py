"""A quick mode of the mixture's posterior: where chains start, and what the tests are run on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from bayesrank.data.rankings import Rankings
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.models.mixture.habit import has_order_shown
from bayesrank.models.mixture.kernels.kinds import CAREFUL, REVERSED, SEMI
from bayesrank.models.mixture.likelihood import Evaluation, PanelLikelihood, Parameters
from bayesrank.models.mixture.sharpness import MOST_SD
from bayesrank.terms.design import Design

_STRENGTH_SD, _SHARPNESS_SD, _PERSONAL_SD = 1.5, 0.25, 0.8
_STEPS, _PERSONAL_ROUNDS, _RANDOM_STARTS = 50, 5, 2
_SHARPER, _LEAST_LOG_SD = 3.0, -4.0

# A joint mode gains by shrinking the strengths and making every referee sharper, by a factor of
# exp(items · SD² / referees). The SD of log sharpness is kept so low that this stays small.
_MOST_SHRINKAGE = 0.15


@dataclass(frozen=True, eq=False)
class Pilot:
    likelihood: PanelLikelihood
    effect_sd: np.ndarray
    strength_sd: float
    strengths: np.ndarray
    """Camps by items."""
    effects: np.ndarray
    share: np.ndarray
    taste_share: np.ndarray
    sharpness_sd: float
    log_draw: float
    personal_sd: float

    @classmethod
    def of(cls, model: Any, data: Rankings, design: Design) -> Self:
        """Climb from the fit that trusts everyone, and add the model's camps one by one."""
        habit = model.habit and has_order_shown(data)
        likelihood = PanelLikelihood.of(model, data, design, habit).merged()[0]
        point, layout = rough_fit(data, design, _STRENGTH_SD), design.layout
        counts = _prior_counts(likelihood)
        pilot = cls(
            likelihood,
            model.prior.effect_sd(design),
            _STRENGTH_SD,
            point[None, layout.strengths],
            point[layout.effects],
            counts / counts.sum(),
            np.ones(1),
            _SHARPNESS_SD * model.sharpness,
            point[-1] if likelihood.panel.contests.has_draws else 0.0,
            _PERSONAL_SD * model.personal,
        )
        pilot = pilot._settled(_PERSONAL_ROUNDS if model.personal else 1)
        # A divided panel has a second mode, in which one side is sharp and the other random.
        divided = np.where(np.arange(len(counts)) == SEMI, counts[CAREFUL], counts)
        sharper = replace(
            pilot, strengths=_SHARPER * pilot.strengths, share=divided / divided.sum()
        )
        if (sharper := sharper._climbed()).log_evidence > pilot.log_evidence + 1:
            pilot = sharper._settled(2)
        for _ in range(model.camps - 1):
            pilot = pilot.with_another_camp()
        return pilot

    @cached_property
    def parameters(self) -> Parameters:
        scores = self.likelihood.scores(self.strengths, self.effects)
        scalars = self.sharpness_sd, self.log_draw, self.personal_sd
        return Parameters(scores, self.share, self.taste_share, *map(float, scalars))

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.likelihood.evaluate(self.parameters)

    @cached_property
    def information(self) -> np.ndarray:
        """Camps by items: what the camp's members tell of each strength, at equal scores."""
        return np.array([self._information(members) for members in self.evaluation.tastes])

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation, in the strengths alone; at the mode, information is less."""
        occam = np.log1p(self.strength_sd**2 * self.information / 2).sum()
        shrinkage = np.square(self.strengths / self.strength_sd).sum()
        return float(self.likelihood.panel.count @ self.evaluation.logp - (shrinkage + occam) / 2)

    def with_another_camp(self) -> Self:
        """The best of some climbs: from the order of each accused class, and from random ones.

        The accused may hold several opinions, so one climb is from their commonest answer alone.
        """
        kinds, rng = self.evaluation.kinds, np.random.default_rng(0)
        accused = kinds[SEMI] + kinds[REVERSED]
        commonest = np.arange(len(accused)) == (self.likelihood.panel.count * accused).argmax()
        starts = [self._opinion(members) for members in (kinds[SEMI], accused, commonest)]
        noise = rng.normal(0, self.strength_sd / 2, (_RANDOM_STARTS, self.strengths.shape[1]))
        new = 0.5 / (len(self.strengths) + 1)
        taste_share = np.append((1 - new) * self.taste_share, new)
        counts = _prior_counts(self.likelihood)
        found = [
            replace(
                self,
                strengths=np.vstack([self.strengths, start]),
                share=counts / counts.sum(),
                taste_share=taste_share,
            )._climbed()
            for start in (*starts, *(self.strengths[0] + noise))
        ]
        best = max(found, key=lambda pilot: pilot.log_evidence)
        return best._settled(2)

    def _opinion(self, members: np.ndarray) -> np.ndarray:
        """The strengths by referees with these weights, after one Newton step from zero."""
        panel, predictor = self.likelihood.panel, self.likelihood.predictor
        slope = plackett_luce(np.zeros(predictor.n_rows), 0.0, *panel.decisive.arrays)[1]
        weighted = slope * panel.weighted(members).weight.repeat(panel.contests.sizes)
        total = np.bincount(self.likelihood.item, weighted, self.strengths.shape[1])
        return total / (self._information(members) / 2 + self.strength_sd**-2)

    def _information(self, members: np.ndarray) -> np.ndarray:
        likelihood, panel = self.likelihood, self.likelihood.panel
        per_side = panel.contests.information()
        if self.personal_sd:
            cell = likelihood.deviations.cell
            per_side /= 1 + self.personal_sd**2 * np.bincount(cell, per_side)[cell]
        per_side *= (panel.count * members)[panel.side_referee]
        return np.bincount(likelihood.item, per_side, self.strengths.shape[1])

    def _settled(self, rounds: int) -> Self:
        """Climb, remaking the filter before each round. Then learn the SD, and put in order."""
        pilot = self
        for _ in range(rounds):
            likelihood = pilot.likelihood.linearised(pilot.parameters, rounds=1)
            pilot = replace(pilot, likelihood=likelihood)._climbed()
        unknown = 1 / (pilot.information / 2 + pilot.strength_sd**-2)
        sd = np.sqrt(pilot.taste_share @ (pilot.strengths**2 + unknown).mean(axis=1))
        order, share, sign = np.argsort(-pilot.taste_share), pilot.share.copy(), 1
        if share[REVERSED] > share[CAREFUL]:
            share[[CAREFUL, REVERSED]], sign = share[[REVERSED, CAREFUL]], -1
        return replace(
            pilot,
            strength_sd=float(sd),
            strengths=sign * pilot.strengths[order],
            effects=sign * pilot.effects,
            share=share,
            taste_share=pilot.taste_share[order],
        )

    def _climbed(self) -> Self:
        """The mode in all but the strengths' SD, with shares in log-odds and SDs in logs."""
        likelihood, prior = self.likelihood, self.likelihood.model.prior
        count, n_items = likelihood.panel.count, self.strengths.shape[1]
        counts = _prior_counts(likelihood)
        is_kind, scale = counts > 0, np.array([prior.sharpness_sd, prior.personal_sd])
        sds = np.array([self.sharpness_sd, self.personal_sd])
        has_sd = sds > 0
        most = (
            np.log([min(_MOST_SHRINKAGE * count.sum() / self.strengths.size, MOST_SD**2), 100]) / 2
        )
        most = np.maximum(most, _LEAST_LOG_SD + 1)
        log_sds = np.clip(np.log(sds + ~has_sd), _LEAST_LOG_SD, most)
        logs = np.log(self.share[is_kind]), np.log(self.taste_share), log_sds
        parts = [self.strengths.ravel(), self.effects, np.array([self.log_draw]), *logs]
        ends = np.cumsum([len(part) for part in parts])[:-1]
        normal_sd = np.r_[[self.strength_sd] * self.strengths.size, self.effect_sd, prior.draw]
        known = np.r_[self.information.ravel(), self._effect_information, count.sum()] / 2
        unit = np.full(ends[-1] + 2, (1 + count.sum() / 10) ** -0.5)
        unit[: len(known)] = (normal_sd**-2.0 + known) ** -0.5

        def at(point: np.ndarray) -> Any:
            strengths, effects, (log_draw,), kinds, camps, log_sds = np.split(point * unit, ends)
            share = np.zeros(len(counts))
            share[is_kind] = softmax(kinds) + 1e-100
            sharpness_sd, personal_sd = np.exp(log_sds) * has_sd
            values = strengths.reshape(-1, n_items), effects, share, softmax(camps) + 1e-100
            fixed = likelihood, self.effect_sd, self.strength_sd
            return type(self)(*fixed, *values, sharpness_sd, log_draw, personal_sd)

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            pilot = at(point)
            found, z = pilot.evaluation, (point * unit)[: len(known)] / normal_sd
            slope = likelihood.gradient(pilot.parameters, found, count)
            by_camp = np.array([likelihood.predictor.gradient(each) for each in slope.scores])
            normal = np.r_[
                by_camp[:, :n_items].ravel(), by_camp[:, n_items:].sum(0), slope.log_draw
            ]
            value, gradient = count @ found.logp - z @ z / 2, [normal - z / normal_sd]
            for share, members, imagined in (
                (pilot.share[is_kind], found.kinds[is_kind] @ count, counts[is_kind]),
                (pilot.taste_share, found.tastes @ count, prior.taste),
            ):
                value += (imagined * np.log(share)).sum()
                gradient.append(members + imagined - share * (members + imagined).sum())
            sds = np.array([pilot.sharpness_sd, pilot.personal_sd])
            value += has_sd @ (point * unit)[-2:] - np.square(sds / scale).sum() / 2
            in_sds = sds * [slope.sharpness_sd, slope.personal_sd] + has_sd - (sds / scale) ** 2
            return -value, -unit * np.concatenate([*gradient, in_sds])

        limits = np.full((len(unit), 2), [-np.inf, np.inf])
        limits[-2:] = np.column_stack([[_LEAST_LOG_SD] * 2, most]) / unit[-2:, None]
        start, options = np.concatenate(parts) / unit, {"maxiter": _STEPS, "ftol": 1e-7}
        return at(
            minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options=options).x
        )

    @property
    def _effect_information(self) -> np.ndarray:
        contests, predictor = self.likelihood.panel.weighted(), self.likelihood.predictor.centred()
        per_row = np.bincount(contests.row, contests.information(), predictor.n_rows)
        sparse = predictor.sparse[:, self.strengths.shape[1] :].power(2).T @ per_row
        return np.append(sparse, predictor.dense**2 @ per_row)


def _prior_counts(likelihood: PanelLikelihood) -> np.ndarray:
    """The parameters of a Dirichlet near the prior on the kinds of referee; 0 for a kind absent."""
    model, prior = likelihood.model, likelihood.model.prior
    habit = prior.habit / 2 * likelihood.habit
    return np.array([prior.careful, prior.semi, prior.reversed / 2 * model.reversed, habit, habit])
