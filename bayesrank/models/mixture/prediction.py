"""What the mixture predicts: the next ranking by a careful referee, or by one who is named."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.sharpness import sharpness_levels
from bayesrank.results.prediction.draws import PredictiveDraws


def davidson_shift(log_draw: float, lead: np.ndarray, weight: np.ndarray) -> float:
    """What to add to log δ, for pairs with these leads to be drawn as often as level ones are."""
    apart, wanted = np.logaddexp(lead / 2, -lead / 2), expit(log_draw - np.log(2))
    return brentq(
        lambda shift: np.average(expit(log_draw + shift - apart), weights=weight) - wanted,
        -1.0,
        apart.max(),
    )


def of_careful_referee(
    predictive: PredictiveDraws,
    camps: Sequence[np.ndarray],
    taste_share: np.ndarray,
    sharpness_sd: np.ndarray,
    personal_sd: np.ndarray,
    lognormal: bool = False,
) -> PredictiveDraws:
    """Give each draw one careful referee: a camp by the camps' shares, a sharpness, and tastes.

    Steps of irrational size spread the first two more evenly than random picks would.
    """
    nodes = sharpness_levels(lognormal)
    by_camp, by_node = (np.arange(predictive.n_draws) * np.sqrt([[2], [3]]) + 0.5) % 1
    camp = (taste_share.cumsum(axis=1)[:, :-1] < by_camp[:, None]).sum(axis=1)
    node = np.searchsorted(nodes[1].cumsum()[:-1], by_node)
    strength = camps[0].copy() if len(camps) > 1 else camps[0]
    for number in range(1, len(camps)):
        strength[camp == number] = camps[number][camp == number]
    sharpness = np.exp(sharpness_sd * nodes[0, node])
    if personal_sd.any():
        own = np.random.default_rng(0).standard_normal(strength.shape)
        strength = strength + (personal_sd / sharpness)[:, None] * own

    def people(draws: np.ndarray) -> PredictiveDraws:
        return of_careful_referee(
            replace(
                predictive,
                strength=predictive.strength.take(draws),
                effect=predictive.effect[draws],
            ),
            [each[draws] for each in camps],
            taste_share[draws],
            sharpness_sd[draws],
            personal_sd[draws],
            lognormal,
        )

    population = replace(predictive.strength, draws=strength)
    return replace(predictive, strength=population, sharpness=sharpness, people=people)


def own_strengths(
    likelihood: PanelLikelihood, camps: np.ndarray, mean: Parameters, draws: Iterable[Parameters]
) -> np.ndarray:
    """Draws by items: the strengths that a panel's only referee ranks by, if not at random.

    They are the referee's expected multiple of each camp's (`camps` is draws by camps by items),
    plus their own deviations.
    """
    rng, own = np.random.default_rng(0), np.empty((len(camps), camps.shape[2]))
    attentive = np.array([1.0, 0, 1, 0, 0])

    def loadings(parameters: Parameters) -> np.ndarray:
        share = attentive * parameters.share
        return likelihood.evaluate(parameters._replace(share=share)).loadings

    if likelihood.model.personal:
        deviations, seen = likelihood.deviations, np.unique(likelihood.item)
        centre = likelihood.expected(mean.scores, loadings(mean))
        at = deviations.linearised(centre, mean.personal_sd**2, centre)
    for draw, parameters in enumerate(draws):
        factors = loadings(parameters)
        own[draw] = factors[:, 0] @ camps[draw]
        if likelihood.model.personal:
            expected = likelihood.expected(parameters.scores, factors)
            sd = np.full(own.shape[1], parameters.personal_sd)
            sd[seen] = np.sqrt(at.variance)
            own[draw, seen] += deviations.run(expected, at.table, at.push)[1]
            own[draw] += sd * rng.standard_normal(len(sd))
    return own
