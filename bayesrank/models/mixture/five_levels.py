"""The likelihood of fits saved in format 1, in which sharpness has five levels."""

import numpy as np
from scipy.special import logsumexp

from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.likelihood import Parameters
from bayesrank.models.mixture.panel import Panel
from bayesrank.models.mixture.sharpness import sharpness_levels


def five_level_logp(panel: Panel, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """Give the log-probability per referee, and that of each class by referee."""
    node, weight = sharpness_levels(lognormal=True)

    def logp(scores: np.ndarray) -> np.ndarray:
        return panel.total(plackett_luce(scores, parameters.log_draw, *panel.contests.arrays)[0])

    def following(sign: int) -> np.ndarray:
        factors = sign * np.exp(parameters.sharpness_sd * node)
        parts = [logp(factor * own) for own in parameters.scores for factor in factors]
        return logsumexp(parts, axis=0, b=np.outer(parameters.taste_share, weight).reshape(-1, 1))

    classes = np.array([following(1), logp(0 * parameters.scores[0]), following(-1)])
    share = parameters.share[:3, None]
    total = logsumexp(classes, axis=0, b=share)
    return total, share * np.exp(np.where(share > 0, classes - total, 0.0))
