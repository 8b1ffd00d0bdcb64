"""Limits on what verdicts on referees can say."""

import numpy as np

from bayesrank.errors import Option
from bayesrank.models.mixture.kernels.kinds import CAREFUL, REVERSED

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
        "which of them are reversed. No ranking shows whether a side misread the scale or holds "
        "the opposite opinion; if you know that both are opinions, fit with "
        + Option(tastes=2)
        + " and "
        + Option(reversed=False)
        + ".",
    )


def agreement_notes(p_value: float) -> tuple[str, ...]:
    """Say so if the accused share an opinion that the fit has no camp for."""
    if p_value >= _LEAST_P_VALUE:
        return ()
    return (
        "The referees who look careless agree with each other more than chance allows "
        f"(p = {max(p_value, 1e-16):.0e}), so some may share a mistake or an opinion. They have no "
        "camp of their own: " + Option(tastes="auto") + " tries one, and keeps it only if it fits "
        "the panel better and clears them. Read their rankings before accusing them.",
    )
