"""Where the mixture's chains start: at the fit that trusts everyone, or at camps found from it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from bayesrank.models.mixture.kernels.mixture import mixture, mixture_gradient
from bayesrank.models.mixture.kernels.panel import Panel, sharpness_nodes
from bayesrank.numerics.predictor import Predictor

STRENGTH_SD = 1.5
_EVERYONE = np.array([1.0, 1e-300])
_TYPICAL_SHARES = np.array([0.8, 0.15, 0.05])
_TRIES_PER_TASTE = 5
_STEPS = 40


@dataclass(frozen=True)
class Start:
    """A mode of the posterior, roughly, with the spreads and the classes' shares held fixed."""

    strengths: np.ndarray
    """Tastes by items."""
    effects: np.ndarray
    taste_share: np.ndarray
    height: float = -np.inf


def find_start(
    panel: Panel, predictor: Predictor, effect_sd: np.ndarray, tastes: int, reverse: bool
) -> Start:
    """Fit as if all were careful. For several tastes, keep the best of some climbs from there."""
    n_items = predictor.n_coefficients - len(effect_sd)
    origin = Start(np.zeros((1, n_items)), np.zeros(len(effect_sd)), np.ones(1))
    trusting = _climb(origin, _EVERYONE, panel, predictor, effect_sd)
    if tastes == 1:
        return trusting
    rng, share = np.random.default_rng(0), _TYPICAL_SHARES[: 2 + reverse]
    found = []
    for _ in range(_TRIES_PER_TASTE * tastes):
        strengths = trusting.strengths + rng.normal(0, 0.5, (tastes, n_items))
        start = replace(trusting, strengths=strengths, taste_share=np.full(tastes, 1 / tastes))
        for _ in range(2):  # the second search has the camps' sizes from the first
            start = _climb(start, share, panel, predictor, effect_sd)
        found.append(start)
    best = max(found, key=lambda start: start.height)
    order = np.argsort(-best.taste_share)
    return replace(best, strengths=best.strengths[order], taste_share=best.taste_share[order])


def _climb(
    start: Start, share: np.ndarray, panel: Panel, predictor: Predictor, effect_sd: np.ndarray
) -> Start:
    """Raise the posterior in the strengths and effects, then count the camps."""
    shape, contests, nodes = start.strengths.shape, panel.contests, sharpness_nodes(False)
    sd = np.append(np.full(start.strengths.size, STRENGTH_SD), effect_sd)
    members = np.zeros(shape[0])

    def split(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        strengths, effects = np.split(point * sd, [start.strengths.size])
        return strengths.reshape(shape), effects

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        strengths, effects = split(point)
        scores = np.array([predictor.scores(np.append(own, effects)) for own in strengths])
        parameters = scores, share, start.taste_share
        logp, *parts = mixture(*parameters, 0.0, 0.0, nodes, *panel.arrays)
        members[:] = parts[1] @ panel.count
        layout = panel.referee, contests.row, contests.starts, contests.weight
        in_scores = mixture_gradient(panel.count, *parts, *parameters, *layout)[0]
        slopes = np.array([predictor.gradient(slope) for slope in in_scores])
        gradient = np.append(slopes[:, : shape[1]], slopes[:, shape[1] :].sum(axis=0))
        return point @ point / 2 - panel.count @ logp, point - gradient * sd

    point = np.append(start.strengths, start.effects) / sd
    top = minimize(loss, point, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return Start(*split(top.x), (members + 1) / (members + 1).sum(), -top.fun)
