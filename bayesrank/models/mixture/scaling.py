"""How the strengths move with their SD in the posterior, which the sampler's units must follow."""

from typing import NamedTuple, Self

import numpy as np

from bayesrank.backend.op import Tensor, shared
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
    knee: float
    """About the r² below which the prior outweighs what the data tell of a typical strength."""

    @classmethod
    def of(cls, pilot: Pilot) -> Self:
        panel = pilot.likelihood.panel
        blur = pilot.likelihood.model.sharpness * _TYPICAL_SHARPNESS_SD**2 / panel.count.sum()
        known = pilot.information.sum() / 2 * pilot.strength_sd**2
        by_data = (pilot.information * pilot.strengths**2).sum() / 3 + 1e-9
        by_prior = 2 * np.square(pilot.strengths / pilot.strength_sd).sum()
        power = by_prior / (by_prior + 1 / (1 / by_data + blur))
        return cls(1 / (1 + known * blur), power, power / (1 + known / pilot.strengths.size))

    def growth(self, ratio: Tensor) -> Tensor:
        """The factor on the pilot's strengths where their SD is r times its.

        r / (k + (1 - k) r²) ** e, with k the `knee`, is r to the `power` near 1. Near 0 it falls
        with r itself, as the strengths must; a power alone would make a funnel there.
        """
        knee = shared(self.knee, "scale_knee")
        exponent = shared((1 - self.power) / (1 - self.knee) / 2, "scale_exponent")
        return ratio / (knee + (1 - knee) * ratio**2) ** exponent
