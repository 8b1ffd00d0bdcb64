"""Changes of variable that make unequal noise quick to sample. None changes the posterior.

The steadier an item, the more its results pin down its strength. Between steady rivals that makes
a funnel, in which the sampler diverges. So each strength is sampled as a departure from a rough
estimate, in units that shrink with its noise, and each log noise likewise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.models.thurstone.curvature import Curvature
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE
from bayesrank.terms.variables.hierarchy import following
from bayesrank.terms.variables.linear_ops import LeagueTotals, LeagueValues
from bayesrank.terms.variables.transforms import Pooled, ShiftedNormal

GAIN = 2.4
"""How many times more a contest tells under Normal noise of SD 1 than `information` expects."""

_SLOPE_SHARE = 0.8  # of the measured slope: in full, it is too steep far from the trial's draws
_LEAST_NOISE = 0.2  # of the usual; below it, the slope is too faint to measure


@dataclass(frozen=True, eq=False)
class Guide:
    """Roughly where the posterior lies. All is per item, and in units of the usual noise."""

    noise: np.ndarray
    strength: np.ndarray
    """How far the data pull it from where it is centred with no guide."""
    slope: np.ndarray
    """Of strength, on the SD of the lead over a usual rival."""
    strength_sd: float
    power: float
    """Of the noise, by which the information in a strength falls."""
    noise_information: np.ndarray
    """The I of b·η - I·η²/2: the log-likelihood of a log noise η, with the strength unknown."""
    noise_pull: np.ndarray
    """Its b."""

    @classmethod
    def blind(cls, noise_information: np.ndarray) -> Self:
        """With nothing known, the change of variables is that of `Pooled`."""
        zeros = np.zeros(len(noise_information))
        return cls(zeros + 1, zeros, zeros, 1.0, 0.0, noise_information / 2, zeros)

    @classmethod
    def of_draws(
        cls,
        strength: np.ndarray,
        log_noise: np.ndarray,
        usual: np.ndarray,
        strength_sd: np.ndarray,
        curvature: Curvature,
    ) -> Self:
        """From a few draws; `strength` is measured from its centre with no guide."""
        typical = np.exp(log_noise.mean(axis=0) - np.log(usual / TYPICAL_NOISE).mean())
        precision = curvature.strength_information + np.mean(strength_sd**-2)
        rise = -curvature.cross_information / precision  # of a strength, with its log noise
        slope = rise / usual.mean() * np.hypot(1, typical) / (typical**2 + _LEAST_NOISE**2)
        information = np.maximum(curvature.noise_information - rise**2 * precision, 0)
        pull = curvature.noise_score + information * log_noise.mean(axis=0)
        centre, sd = (strength / usual[:, None]).mean(axis=0), np.mean(strength_sd / usual)
        return cls(typical, centre, _SLOPE_SHARE * slope, sd, 1.0, information, pull)


def guided(
    guide: Guide,
    noise: Tensor,
    usual: Tensor,
    name: str,
    dim: str,
    items: pd.Index,
    mean: Tensor,
    sd: Tensor,
    information: np.ndarray,
    free_level: bool,
    gain: Tensor,
    league: np.ndarray,
    absorbed: Tensor = None,
) -> Tensor:
    """Normal strengths, as `pooled` gives them from the arguments after `usual`."""

    def held(values: np.ndarray | float, what: str) -> Tensor:
        return shared(values, f"guide_{what}")

    known = _at_noise(information, guide.noise)
    usually, share, _, _, typical, leagues = Pooled.parameters(
        name, known, free_level, gain, league
    )
    relative = noise / usual
    # A power of 0 or 1, without the cost of taking one.
    now = usually * (1 + held(guide.power, "power") * (held(guide.noise, "noise") / relative - 1))

    # The prior shrinks the data's pull, as it does the mean of a normal with known variance.
    unshrunk = 1 + 1 / (GAIN * known * guide.strength_sd**2)
    intercept = guide.strength - guide.slope * np.hypot(1, guide.noise)
    pull = held(intercept * unshrunk, "intercept")
    pull += held(guide.slope * unshrunk, "slope") * pt.sqrt(1 + relative**2)
    offset = usual * pull * (1 - 1 / (1 + usually * sd**2))
    evenly = held(free_level / np.bincount(league)[league], "shares")
    offset -= LeagueValues()(LeagueTotals()(evenly * offset, typical, leagues), leagues)
    if absorbed is not None:
        offset += following(absorbed, sd, usually)

    geometry = now, share, now, held(np.ones(len(items)), "counts"), typical, leagues, offset
    parameters = pt.atleast_1d(pt.cast(mean, "float64")), sd, *geometry
    return register(name, ShiftedNormal(), parameters, dims=(dim,), default_transform=Pooled())


def guided_log_noise(guide: Guide, sd: Tensor) -> Tensor:
    """Normal(0, sd) log noise, sampled as a departure from its mean given `sd`, b / (1/sd² + I).

    Otherwise `sd` can move only as fast as hundreds of values that must all follow it.
    """
    geometry = Pooled.parameters("log_noise", 2 * guide.noise_information, True)  # it takes half
    variance = 1 / (1 / sd**2 + shared(guide.noise_information, "guide_noise_information"))
    offset = shared(guide.noise_pull, "guide_noise_pull") * variance
    parameters = pt.zeros(1), sd, *geometry, offset
    return register(
        "log_noise", ShiftedNormal(), parameters, dims=("item",), default_transform=Pooled()
    )


def _at_noise(information: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Less noise tells more, but less than in proportion, since the rivals' noise remains."""
    return np.maximum(information, 1e-6) / (noise * np.maximum(noise, 1))
