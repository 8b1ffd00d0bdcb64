"""Plots of fits and comparisons.

Each gives a matplotlib `Figure` that pyplot does not know of, so it needs no display and changes
no setting. A notebook shows it; elsewhere, call its `savefig`.
"""

from bayesrank.plots.checks import calibration, upsets
from bayesrank.plots.comparisons import estimators, predictive
from bayesrank.plots.history import history
from bayesrank.plots.items import leaderboard, noise, rank_probabilities
from bayesrank.plots.jury import referees
from bayesrank.plots.sampler import chains
from bayesrank.plots.terms import effects

__all__ = [
    "calibration",
    "chains",
    "effects",
    "estimators",
    "history",
    "leaderboard",
    "noise",
    "predictive",
    "rank_probabilities",
    "referees",
    "upsets",
]
