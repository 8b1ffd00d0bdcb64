"""Thurstone's noise: its scale, its sum over a team, and random outcomes."""

import math

import numpy as np

from bayesrank.models.bradley_terry.kernels.outcomes import places_by
from bayesrank.numerics.predictor import Predictor

TYPICAL_NOISE = math.sqrt(0.5)
"""The geometric mean of the items' noise. With it, equal noise makes a win Φ(the lead)."""


def members(predictor: Predictor, n_items: int) -> Predictor:
    """The map from the items' variances to those of a predictor's rows."""
    return Predictor(predictor.sparse[:, :n_items], np.empty((0, predictor.n_rows)))


def thurstone_places(
    rng: np.random.Generator,
    means: np.ndarray,
    variances: np.ndarray,
    margin: float,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> np.ndarray:
    """Draw each side's place; where draws can happen, a lead within the margin is one."""
    performance = rng.normal(means, np.sqrt(variances))
    place = places_by(performance, starts)
    first = starts[:-1][can_draw]
    drawn = first[np.abs(performance[first] - performance[first + 1]) < margin]
    place[drawn] = place[drawn + 1] = 0
    return place
