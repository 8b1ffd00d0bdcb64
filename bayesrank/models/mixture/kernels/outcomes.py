"""Random outcomes of a panel of careful, random and reversed referees."""

import numpy as np

from bayesrank.models.bradley_terry.kernels.outcomes import plackett_luce_places
from bayesrank.models.mixture.kernels.mixture import components


def mixture_places(
    rng: np.random.Generator,
    scores: np.ndarray,
    share: np.ndarray,
    taste_share: np.ndarray,
    sharpness_sd: float,
    log_draw: float,
    nodes: np.ndarray,
    referee: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    can_draw: np.ndarray,
) -> np.ndarray:
    """Draw each referee's class, taste and sharpness, and then each side's place."""
    _, taste, _, factor, log_prior = components(
        np.array(share), np.array(taste_share), float(sharpness_sd), np.array(nodes)
    )
    chosen = rng.choice(len(factor), referee.max() + 1, p=np.exp(log_prior))
    part = chosen[referee].repeat(np.diff(starts))
    seen = factor[part] * scores[taste[part], row]
    return plackett_luce_places(rng, seen, log_draw, starts, can_draw)
