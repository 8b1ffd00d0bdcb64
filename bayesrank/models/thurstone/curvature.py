"""The log-likelihood as a quadratic in each item's own strength and log noise."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.models.thurstone.kernels.thurstone import thurstone
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor

_NUDGE = 0.02  # in log noise; far above the quick rule's error


@dataclass(frozen=True, eq=False)
class Curvature:
    """Per item, averaged over some draws. An information is minus a second derivative."""

    noise_score: np.ndarray
    noise_information: np.ndarray
    cross_information: np.ndarray
    strength_information: np.ndarray

    @classmethod
    def of(
        cls,
        contests: Contests,
        teams: Predictor,
        draws: Iterable[tuple[np.ndarray, np.ndarray, float]],
    ) -> Self:
        """From draws of the rows' scores, the items' noise, and the margin.

        All noise is nudged at once, with random signs, so the rivals' parts average to nothing.
        """
        arrays = contests.row, contests.place, contests.starts, contests.can_draw
        weight, rng = np.repeat(contests.weight, contests.sizes), np.random.default_rng(0)

        def derivatives(scores: np.ndarray, noise: np.ndarray, margin: float) -> list[np.ndarray]:
            _, by_mean, by_variance, _ = thurstone(
                scores, teams.scores(noise**2), margin, *arrays, True
            )
            # By the heat equation, ∂²P/∂mean² is twice ∂P/∂variance.
            by_strength, by_noise, information = (
                teams.gradient(np.bincount(contests.row, weight * per_side, teams.n_rows))
                for per_side in (by_mean, by_variance, by_mean**2 - 2 * by_variance)
            )
            return [by_strength, 2 * noise**2 * by_noise, information]

        found = []
        for scores, noise, margin in draws:
            nudge = rng.choice([-_NUDGE, _NUDGE], len(noise))
            by_strength, by_noise, information = derivatives(scores, noise, margin)
            nudged = derivatives(scores, noise * np.exp(nudge), margin)
            changes = (by_noise - nudged[1]) / nudge, (by_strength - nudged[0]) / nudge
            found.append([by_noise, *changes, information])
        return cls(*np.mean(found, axis=0))
