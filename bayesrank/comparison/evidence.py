"""What a comparison found, and the rules by which it chooses a fit."""

from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import stdtrit

from bayesrank.comparison.effects import LEVEL, EffectComparison
from bayesrank.comparison.elpd import Elpd
from bayesrank.comparison.held_out import HeldOut
from bayesrank.results.fit import Fit

SMALL_DIFFERENCE = 4.0
"""Below this many units of log density, a difference's standard error is not to be trusted."""


@dataclass(frozen=True, eq=False)
class ComparisonEvidence:
    """All that a comparison found."""

    fits: Mapping[str, Fit]
    failed: list[str]
    """The fits that failed their own checks."""
    effects: EffectComparison
    elpd: Elpd | None
    held_out: HeldOut | None
    seed: int | None

    def sound(self, scores: Elpd | HeldOut | None) -> list[str]:
        """The scored fits that passed their checks, best first."""
        return (
            [n for n in scores.best_first() if n not in self.failed] if scores is not None else []
        )

    def recommended(self) -> str | None:
        """The simplest sound fit that predicts about as well as the best."""
        if self.elpd is None or not (names := self.sound(self.elpd)):
            return None
        close = close_to_first(self.elpd, names)
        return min(close, key=lambda name: complexity(self.fits[name]))


def close_to_first(scores: Elpd | HeldOut, names: list[str]) -> list[str]:
    """The first of some fits, and those that are not clearly behind it."""
    errors = max(2.0, stdtrit(max(scores.n_independent - 1, 1), 1 - LEVEL / 2))
    behind = {name: scores.total(names[0], less=name) for name in names}
    return [name for name, (gap, se) in behind.items() if gap <= max(errors * se, SMALL_DIFFERENCE)]


def complexity(fit: Fit) -> tuple[int, int]:
    """How much a model adds to one strength per item: kinds of parameter, then terms."""
    return len(fit.design.groups) + fit.model.n_additions(), len(fit.design.effect_names)
