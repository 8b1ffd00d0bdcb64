"""Choose between fits, and check one against its data and its priors."""

from bayesrank.comparison.checks import pair_calibration, upset_rates
from bayesrank.comparison.result import Comparison, compare

# `sensitivity` is left out: it alone needs PyMC.
__all__ = ["Comparison", "compare", "pair_calibration", "upset_rates"]
