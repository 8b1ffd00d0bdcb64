"""Random outcomes under fading: each step reorders, with fresh luck, those not yet placed."""

import numpy as np

from bayesrank.models.bradley_terry.fading.steps import PLACES_AHEAD
from bayesrank.models.bradley_terry.kernels.outcomes import places_by, plackett_luce_places

_FAR = 1e6  # a lead that no score or luck makes up


def step_scores(scores: np.ndarray, place: np.ndarray, step: int) -> np.ndarray:
    """The scores, with the sides that earlier steps have placed put far ahead, in their order."""
    return scores + _FAR * np.maximum(PLACES_AHEAD[step] - place, 0)


def fading_places(
    rng: np.random.Generator,
    scores: np.ndarray,
    factors: np.ndarray,
    log_draw: float,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> np.ndarray:
    """Draw each side's place, from 0."""
    place, sizes = plackett_luce_places(rng, scores, log_draw, starts, can_draw), np.diff(starts)
    is_long = np.repeat(sizes > 2, sizes)
    for step, factor in enumerate(factors[1:], 1):
        performance = step_scores(factor * scores, place, step) + rng.gumbel(size=len(scores))
        place = np.where(is_long, places_by(performance, starts), place)
    return place
