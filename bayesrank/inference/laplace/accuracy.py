"""Whether a Gaussian is near enough to the posterior.

Importance ratios cannot tell in thousands of dimensions, so three direct figures are checked. The
study in models/laplace compares them with the errors that NUTS reveals.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesrank.data.formula.variation import entry_weights
from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option
from bayesrank.inference.laplace.engine import Approximation
from bayesrank.inference.laplace.sd_uncertainty import SDUncertainty
from bayesrank.results.diagnosis import Diagnosis

MOST_NONLINEARITY = 0.08
MOST_SD_EFFECT = 0.2
MOST_CORRECTION = 8.0


@dataclass(frozen=True)
class Accuracy:
    converged: bool
    nonlinearity: float
    """The variance that the gradient's nonlinearity adds to a term, as a part of the Gaussian's."""
    sd_effect: float
    """The change in the log information over one posterior SD of an SD; a Gaussian has none.

    It is 1 where the strengths' SD seems better known than the results allow.
    """
    correction: float
    """How far the nonlinearity has moved an SD, in posterior SDs. About a tenth may remain."""

    @classmethod
    def of(cls, found: Approximation, uncertainty: SDUncertainty, data: Rankings) -> Self:
        sizes, spread = found.precision.prior.layout.random_sizes, uncertainty.spread
        freedom = np.array([each.freedom for each in found.sd_posteriors])
        sensitivity = np.abs(uncertainty.sensitivity)
        return cls(
            found.converged,
            float(np.max(found.excess / np.maximum(sizes - freedom, 1e-9))),
            1.0 if _is_too_sure(data, spread[0]) else float(np.max(spread * sensitivity)),
            float(np.max(found.excess * spread)),
        )

    def diagnosis(self) -> Diagnosis:
        summary = "The posterior is approximated by a Gaussian."
        if self.nonlinearity:
            summary += f" That leaves out about {self.nonlinearity:.1%} of the variance."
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
                "With so few results for each item, the Gaussian approximation can miss the "
                "effects and the spread of the strengths by more than their intervals allow for."
            )
        return ""


def _is_too_sure(data: Rankings, spread: float) -> bool:
    """Whether the log SD of the strengths has more precision than 2 for each repeat, and 2 more.

    Among items that play once, all orders are equally likely whatever the SD. So it is learnt from
    their later entries, each of which tells less than a strength seen exactly.
    """
    repeats = (spread**-2 - 2) / 2
    if repeats <= data.n_entries - data.n_items:
        return False
    counts = np.bincount(data.item, np.maximum(entry_weights(data), 1))
    return bool(repeats > np.maximum(counts - 1, 0).sum())
