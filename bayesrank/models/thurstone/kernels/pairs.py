"""Thurstone's probability of a win or a draw between two sides, in closed form."""

import math

import numpy as np

from bayesrank.backend.kernel import kernel
from bayesrank.numerics.elementary import exp, log
from bayesrank.numerics.normal import log_cdf

# A batch has a column per pair: three rows that describe it, then four for the results.
LEAD, VARIANCE, MARGIN, LOGP, D_LEAD, D_VARIANCE, D_MARGIN = range(7)
BATCH_ROWS = 7


@kernel
def wins(batch: np.ndarray, count: int) -> None:
    """The difference of the scores, Normal(lead, variance), is beyond the margin."""
    for k in range(count):
        inverse_sd = 1 / math.sqrt(batch[VARIANCE, k])
        t = (batch[LEAD, k] - batch[MARGIN, k]) * inverse_sd
        batch[LOGP, k], slope = log_cdf(t)
        batch[D_LEAD, k] = slope * inverse_sd
        batch[D_VARIANCE, k] = -0.5 * slope * t * inverse_sd * inverse_sd
        batch[D_MARGIN, k] = -slope * inverse_sd


@kernel
def draws(batch: np.ndarray, count: int) -> None:
    """The difference of the scores is within the margin."""
    for k in range(count):
        inverse_sd = 1 / math.sqrt(batch[VARIANCE, k])
        lead = batch[LEAD, k]
        # A draw is symmetric, so work in the lower tail, where Φ keeps its precision.
        near = (batch[MARGIN, k] - abs(lead)) * inverse_sd
        far = (-batch[MARGIN, k] - abs(lead)) * inverse_sd
        log_near, near_slope = log_cdf(near)
        log_far, far_slope = log_cdf(far)
        beyond = exp(log_far - log_near)
        batch[LOGP, k] = log_near + log(1 - beyond) if beyond < 1 else -np.inf
        near_slope *= inverse_sd / (1 - beyond)
        far_slope *= beyond * inverse_sd / (1 - beyond)
        batch[D_LEAD, k] = far_slope - near_slope if lead > 0 else near_slope - far_slope
        batch[D_VARIANCE, k] = 0.5 * (far_slope * far - near_slope * near) * inverse_sd
        batch[D_MARGIN, k] = near_slope + far_slope
