"""Random outcomes of a panel of referees of every kind."""

import numpy as np

from bayesrank.models.bradley_terry.kernels.outcomes import places_by, plackett_luce_places
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.mixture.habit import FIDELITY
from bayesrank.models.mixture.kernels.filtering import flattening
from bayesrank.models.mixture.kernels.kinds import CAREFUL, FORWARD, REVERSED
from bayesrank.models.mixture.likelihood import Parameters
from bayesrank.models.mixture.sharpness import MOST_SD, sharpness_levels
from bayesrank.simulate.sharpness import log_sharpness

_DIRECTION = np.array([1, 0, -1, 0, 0])
_COPYING = np.array([0, 0, 0, 1, -1])


def mixture_places(
    rng: np.random.Generator,
    parameters: Parameters,
    cell: np.ndarray,
    shown: np.ndarray,
    referee: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> np.ndarray:
    """Draw each referee's kind, taste, sharpness and deviations, and then each side's place."""
    scores, share, taste_share, sharpness_sd, log_draw, personal_sd = parameters
    n, sizes = referee.max() + 1, np.diff(starts)
    kind, camp = (rng.choice(len(chances), n, p=chances) for chances in (share, taste_share))
    sharpness = np.exp(min(sharpness_sd, MOST_SD) * log_sharpness(rng.standard_normal(n)))
    whose = referee.repeat(sizes)
    seen = (_DIRECTION[kind] * sharpness)[whose] * scores[camp[whose], row]
    if len(cell):
        seen += np.abs(_DIRECTION[kind])[whose] * rng.normal(0, personal_sd, cell.max() + 1)[cell]
    place = plackett_luce_places(rng, seen, 0.0, starts, np.zeros_like(can_draw))
    if len(shown):
        keeps_to_it = rng.random(len(referee)) < rng.beta(FIDELITY, 1, n)[referee]
        way = (_COPYING[kind][referee] * keeps_to_it).repeat(sizes)
        place = np.where(way == 0, place, places_by(-1.0 * way * shown, starts))
    drawn = can_draw & (rng.logistic(size=len(sizes)) < log_draw - np.log(2))
    return np.where(drawn.repeat(sizes), 0, place)


def mixture_pairs(
    parameters: Parameters,
    row: np.ndarray,
    shown: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The lead as the largest camp sees it, and the chance over all kinds of referee."""
    (node, weight), share = sharpness_levels(), parameters.share
    leads = parameters.scores[:, row[first]] - parameters.scores[:, row[second]]
    factor = np.exp(parameters.sharpness_sd * node) / np.sqrt(
        1 + flattening(2) * parameters.personal_sd**2
    )
    wins, _ = GumbelLikelihood().pair_chances(factor[:, None, None] * leads, 1.0)
    edge = (share[CAREFUL] - share[REVERSED]) * (
        parameters.taste_share @ np.tensordot(weight, wins, 1) - 0.5
    )
    if len(shown):
        copying = (share[FORWARD] - share[-1]) * FIDELITY / (FIDELITY + 1)
        edge += copying * np.sign(shown[second] - shown[first]) / 2
    return leads[0], 0.5 + edge
