"""A verdict on a fit, in plain words."""

from dataclasses import dataclass

from bayesrank.errors import joined
from bayesrank.text import prose


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """Whether a fit can be trusted, and the limits on what it can say."""

    summary: str
    """What was checked, with the figures."""
    problems: tuple[str, ...] = ()
    """Reasons not to trust the numbers, each with a remedy."""
    notes: tuple[str, ...] = ()
    """Limits on what these data or this method can say."""
    choices: tuple[str, ...] = ()
    """What the fit chose for itself, such as a wider model, and why."""
    explanation: str = ""
    """What the figures in the summary mean."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        verdict = "The checks pass." if self.ok else "Do not rely on this fit yet."
        lines = [f"{verdict} " + self.summary, *self.problems, *self.choices, *self.notes]
        return prose(joined("\n", lines))
