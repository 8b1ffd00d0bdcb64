"""The mixture's tests of itself: do the accused agree with themselves, or with each other?"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from bayesrank.inference.widening import Candidate, Finding, Widening
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.dependence import dependence, has_repeats
from bayesrank.models.mixture.kernels.kinds import CAREFUL, FORWARD, REVERSED, SEMI
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.pilot import Pilot

MOST_TASTES = 10

_LEAST_ACCUSED = 3, 5  # for a second camp, and for more
_MOST_OF_THEM = 0.75
_CLEARLY, _POSSIBLY = 0.001, 0.25  # p-values; the test is weak for a small minority
_LEAST_GAIN = 0.005  # in log evidence, per referee: a large panel shows any small misfit
_MIRROR_CORRELATION = -0.9


class PersonalTastes(Widening):
    option = "personal"

    def test(self, candidate: Candidate) -> Finding | None:
        data = candidate.data
        if not (data.has_referees and has_repeats(data, data.referee)):
            return None
        pilot = Pilot.of(candidate.model, data, candidate.design)
        everyone = PanelLikelihood.of(
            candidate.model, data, candidate.design, pilot.likelihood.habit
        )
        at, contests = everyone.evaluate(pilot.parameters), everyone.deviations.contests
        expected = everyone.expected(pilot.parameters.scores, at.loadings)
        residual = plackett_luce(expected, 0.0, *contests.arrays)[1]
        residual *= 1 - at.kinds[FORWARD:].sum(axis=0)[everyone.panel.side_referee]
        if not (found := dependence(data, data.referee, residual)).matters:
            return None
        return Finding(
            True,
            "Referees agree with themselves more than with the panel (a design effect of "
            f"{found.design_effect:.1f}), so each was given tastes of their own.",
        )


class Camps(Widening):
    option = "tastes"
    plain = 1

    def test(self, candidate: Candidate) -> Finding | None:
        pilot = needed = Pilot.of(candidate.model, candidate.data, candidate.design)
        while len(pilot.strengths) < MOST_TASTES and (wider := _with_a_likelier_camp(pilot)):
            if _explains_the_accused(pilot, wider):
                needed = wider
            elif pilot is not needed:
                break  # the likeliest camp may only split the trusted, so one more was tried
            pilot = wider
        if (camps := len(needed.strengths)) == 1:
            return None
        return Finding(
            camps,
            "Referees who looked careless agree with each other, so the panel was split into "
            f"{camps} camps of taste.",
        )


def _with_a_likelier_camp(pilot: Pilot) -> Pilot | None:
    """One more camp, if the accused agree with each other and the data favour it."""
    is_split = len(pilot.strengths) > 1
    if _accused(pilot).sum() < _LEAST_ACCUSED[is_split]:
        return None
    if agreement(pilot.likelihood, pilot.parameters) > (_CLEARLY if is_split else _POSSIBLY):
        return None
    wider, referees = pilot.with_another_camp(), pilot.likelihood.panel.count.sum()
    is_likelier = wider.log_evidence - pilot.log_evidence > _LEAST_GAIN * referees
    return wider if is_likelier and not _has_mirror_image(wider) else None


def _explains_the_accused(pilot: Pilot, wider: Pilot) -> bool:
    """Real panels gain in evidence from camp after camp, so that alone cannot decide.

    The new camp must clear most of the accused, or they must make up half of it.
    """
    accused, smallest = _accused(pilot), wider.evaluation.tastes[-1] @ pilot.likelihood.panel.count
    cleared = accused @ (wider.evaluation.kinds[CAREFUL] > 0.5)
    return bool(cleared >= min(_MOST_OF_THEM * accused.sum(), smallest / 2))


def _accused(pilot: Pilot) -> np.ndarray:
    kinds = pilot.evaluation.kinds
    return pilot.likelihood.panel.count * (kinds[SEMI] + kinds[REVERSED] > 0.5)


def _has_mirror_image(pilot: Pilot) -> bool:
    """Whether one camp is just another in reverse, for which there is a class already."""
    if not pilot.likelihood.model.reversed:
        return False
    centred = pilot.strengths - pilot.strengths.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12
    return bool((centred @ centred.T).min() < _MIRROR_CORRELATION)


def agreement(likelihood: PanelLikelihood, parameters: Parameters) -> float:
    """The p-value of the score test that the random, and the reversed, favour no item.

    Weighting everyone by the class's probability leaves the score unbiased. Testing only the
    accused would not, since they were picked for disagreeing with the rest.
    """
    panel, contests = likelihood.panel, likelihood.panel.decisive
    kinds = likelihood.evaluate(parameters).kinds
    level = plackett_luce(0 * parameters.scores[0], 0.0, *contests.arrays)[1]
    slopes = {SEMI: level * contests.weight.repeat(contests.sizes)}
    if likelihood.model.reversed:
        only = np.where(np.arange(len(kinds)) == REVERSED, 1.0, 0.0)
        slopes[REVERSED] = likelihood.evaluate(parameters._replace(share=only)).by_score.sum(axis=0)
    p_values = []
    for kind, slope in slopes.items():
        cells = slope * kinds[kind, panel.side_referee], (likelihood.item, panel.side_referee)
        leaning = csr_array(cells, (likelihood.data.n_items, len(panel)))
        score, variance = leaning @ panel.count, leaning.power(2) @ panel.count
        ratios = score[variance > 0] ** 2 / variance[variance > 0]
        freedom = len(ratios) - 1
        p_values.append(chdtrc(freedom, freedom * ratios.mean()) if freedom > 0 else 1.0)
    return float(min(len(p_values) * min(p_values), 1.0))
