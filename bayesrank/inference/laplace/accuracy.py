"""Whether a Gaussian is near enough to the posterior.

Importance ratios cannot tell in thousands of dimensions, so three direct figures are checked. The
study in models/laplace compares them with the errors that NUTS reveals.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.errors import Option
from bayesrank.inference.laplace.engine import Approximation
from bayesrank.inference.laplace.sd_uncertainty import SDUncertainty
from bayesrank.results.diagnosis import Diagnosis

MOST_NONLINEARITY = 0.08
MOST_SD_EFFECT = 0.25
MOST_CORRECTION = 2.0
_VERY_PRECISE = 0.01  # of a log SD; an error below a few times this changes no conclusion


@dataclass(frozen=True)
class Accuracy:
    converged: bool
    nonlinearity: float
    """The variance that the gradient's nonlinearity adds to a term, as a part of the Gaussian's."""
    sd_effect: float
    """How far the information changes over the range of an SD, which a Gaussian cannot follow.

    It is the posterior SD of the log SD, times the part of its precision that the change takes.
    """
    correction: float
    """How far the nonlinearity has moved an SD, in posterior SDs. A part of that may remain."""

    @classmethod
    def of(cls, found: Approximation, uncertainty: SDUncertainty) -> Self:
        posteriors, sizes = found.sd_posteriors, found.precision.prior.layout.random_sizes
        held = np.linalg.inv(SDUncertainty.of(found).precision).diagonal()
        widening = np.linalg.inv(uncertainty.precision).diagonal()
        spread = np.sqrt(widening * [each.variance for each in posteriors])
        freedom = np.array([each.freedom for each in posteriors])
        near_mean = np.array([each.squares >= each.freedom / 2 for each in posteriors])
        return cls(
            found.converged,
            float(np.max(found.excess / np.maximum(sizes - freedom, 1e-9))),
            float(np.max(spread * np.maximum(1 - held / widening, 0) * near_mean)),
            float(np.max(found.excess * spread**2 / np.maximum(spread, _VERY_PRECISE))),
        )

    def diagnosis(self) -> Diagnosis:
        summary = (
            f"The posterior is approximated by a Gaussian, which leaves out {self.nonlinearity:.1%} "
            "of its variance."
        )
        explanation = (
            "A Gaussian fits well where each item has a few wins and losses. The part of the "
            f"variance that it leaves out should be at most {MOST_NONLINEARITY:.0%}, and the "
            "results should tell roughly how far apart the strengths lie."
        )
        problems = []
        if cause := self._cause():
            problems.append(f"{cause} Fit with " + Option(method="nuts") + ".")
        return Diagnosis(summary, tuple(problems), explanation=explanation)

    def _cause(self) -> str:
        if not self.converged:
            return "The search for the Gaussian approximation did not converge."
        if self.nonlinearity > MOST_NONLINEARITY:
            return (
                "The results are so one-sided that the posterior is skewed, and the Gaussian "
                "approximation's intervals are too narrow."
            )
        if self.sd_effect > MOST_SD_EFFECT:
            return (
                "The results leave open how far apart the strengths lie, and there the Gaussian "
                "approximation's estimates are too close together and its intervals too narrow."
            )
        if self.correction > MOST_CORRECTION:
            return (
                "With so few results for each item, the Gaussian approximation can understate the "
                "effects and the spread of the strengths by more than their intervals allow for."
            )
        return ""
