"""How the strengths move with their SD in the posterior, which the sampler's units must follow."""

from typing import NamedTuple, Self

import numpy as np

from bayesrank.models.mixture.pilot import Pilot

_TYPICAL_SHARPNESS_SD = 0.2


class Scaling(NamedTuple):
    """Few referees of many contests fix the strengths' pattern, but not their scale.

    All of them could be sharper, which blurs the log scale by a variance of τ² / referees.
    """

    gain: float
    """The part of the information in the scale that is left by that blur."""
    power: float
    """The strengths grow about as their SD to this power: the prior's part in fixing the scale."""

    @classmethod
    def of(cls, pilot: Pilot) -> Self:
        panel = pilot.likelihood.panel
        blur = pilot.likelihood.model.sharpness * _TYPICAL_SHARPNESS_SD**2 / panel.count.sum()
        known = pilot.information.sum() / 2 * pilot.strength_sd**2
        by_data = (pilot.information * pilot.strengths**2).sum() / 3 + 1e-9
        by_prior = 2 * np.square(pilot.strengths / pilot.strength_sd).sum()
        return cls(1 / (1 + known * blur), by_prior / (by_prior + 1 / (1 / by_data + blur)))
