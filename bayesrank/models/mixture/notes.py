"""Limits on what verdicts on referees can say."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option
from bayesrank.models.bradley_terry.kernels.plackett_luce import plackett_luce
from bayesrank.models.mixture.kernels.mixture import CAREFUL, REVERSED
from bayesrank.models.mixture.kernels.panel import Panel
from bayesrank.numerics.contests import Contests

_MOST_OVERLAP = 0.45
_MOST_DOUBT_OF_DIRECTION = 0.1
_LEAST_P_VALUE = 0.001


def overlap_notes(overlap: float) -> tuple[str, ...]:
    """Say so if careful and random rankings have too much probability in common."""
    if overlap <= _MOST_OVERLAP:
        return ()
    return (
        "These data cannot tell careful referees from random ones: given one of either kind with "
        f"equal chance, the best test would be wrong {overlap / 2:.0%} of the time. So no verdict "
        "here is firm, either way. Collect longer rankings, or more of them from each referee.",
    )


def direction_notes(p_class: np.ndarray, count: np.ndarray) -> tuple[str, ...]:
    """Say so if it is in doubt who are the careful and who the reversed."""
    doubt = np.minimum(p_class[CAREFUL], p_class[REVERSED])
    if np.average(doubt, weights=count) <= _MOST_DOUBT_OF_DIRECTION:
        return ()
    return (
        "About as many referees rank one way as the opposite way, and only their numbers say "
        "which of them are reversed. If both are opinions, fit with "
        + Option(tastes=2)
        + " and "
        + Option(reversed=False)
        + ".",
    )


def agreement_notes(data: Rankings, p_semi: np.ndarray, tastes: int) -> tuple[str, ...]:
    """Say so if those called random share an opinion."""
    if (p_semi > 0.5).sum() == 0 or (p_value := agreement(data, p_semi)) >= _LEAST_P_VALUE:
        return ()
    return (
        "The referees who look random agree with each other more than chance allows "
        f"(p = {max(p_value, 1e-16):.0e}), so some may hold a minority opinion or share a mistake. "
        f"Fit with " + Option(tastes=tastes + 1) + " before accusing them.",
    )


def agreement(data: Rankings, p_semi: np.ndarray) -> float:
    """The p-value of the score test that semi-referees favour no item.

    Weighting everyone by `p_semi` leaves the score unbiased. Testing only the accused would not,
    since they were picked for disagreeing with the rest.
    """
    panel = Panel.of(data, Contests.of(data))
    contests = panel.contests
    slope = plackett_luce(np.zeros(data.n_entries), 0.0, *contests.arrays)[1]
    referee, weight = (np.repeat(each, contests.sizes) for each in (panel.referee, contests.weight))
    cells = slope * weight * p_semi[referee], (data.item, referee)
    leaning = csr_array(cells, (data.n_items, len(panel)))
    score, variance = leaning @ panel.count, leaning.power(2) @ panel.count
    ratios = score[variance > 0] ** 2 / variance[variance > 0]
    freedom = len(ratios) - 1
    return float(chdtrc(freedom, freedom * ratios.mean())) if freedom > 0 else 1.0
