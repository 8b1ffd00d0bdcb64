"""Random outcomes of contests."""

import numpy as np

from bayesrank.numerics.segments import sort_segments


def places_by(performance: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each side's place in its contest, where the highest performance wins."""
    order, place = sort_segments(-performance, np.array(starts))
    unsorted = np.empty_like(place)
    unsorted[order] = place
    return unsorted


def plackett_luce_places(
    rng: np.random.Generator,
    scores: np.ndarray,
    log_draw: float,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> np.ndarray:
    """Draw each side's place from its score, with Davidson's draws where they can happen."""
    place = places_by(scores + rng.gumbel(size=len(scores)), starts)
    first = starts[:-1][can_draw]
    half = (scores[first] - scores[first + 1]) / 2
    drawn = first[rng.logistic(size=len(first)) < log_draw - np.logaddexp(half, -half)]
    place[drawn] = place[drawn + 1] = 0
    return place
