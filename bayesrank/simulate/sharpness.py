"""How careful referees differ in sharpness, the factor f by which each multiplies the scores.

f is Weibull, with median 1 and an SD of log f of τ. Real panels shade evenly from the sharp into
the barely informed. A log-normal f leaves those no room, and so calls them random.
"""

from typing import Any

import numpy as np
from scipy.special import log_ndtr


def log_sharpness(z: Any, lognormal: bool = False) -> Any:
    """log f / τ at the quantile z of a standard normal. Older saved fits are `lognormal`."""
    return z if lognormal else np.log(-log_ndtr(-z) / np.log(2)) * np.sqrt(6) / np.pi
