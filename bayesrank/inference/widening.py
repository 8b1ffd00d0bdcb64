"""A default fit tests its assumptions, and where one fails it fits a wider model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from bayesrank.data.rankings import Rankings
from bayesrank.inference.method import Method, Settings
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model with no option left at "auto". Nothing is worked out until a test asks for it."""

    model: Any
    data: Rankings
    method: Method
    settings: Settings
    choices: tuple[str, ...] = ()
    """The widenings that led to it, a sentence each."""

    @cached_property
    def design(self) -> Design:
        return self.model.design(self.data)

    @cached_property
    def fit(self) -> Fit:
        """If no test fires after asking for this, it is the result, and has cost nothing more."""
        return self.method.fit(self.model, self.data, self.design, self.settings)


class Finding(NamedTuple):
    """A failed assumption."""

    value: Any
    """The option's value in the wider model."""
    sentence: str
    """What was seen, and what the model now allows."""


class Widening(ABC):
    """A cheap test, and the wider model that follows from it."""

    option: ClassVar[str]
    """The model's field. The test runs where that is "auto" and the method gives a posterior."""
    plain: ClassVar[Any] = False
    """The option's value in the plain model."""
    repeats: ClassVar[bool] = False
    """Whether the wider model is tested in turn."""

    @abstractmethod
    def test(self, candidate: Candidate) -> Finding | None:
        """None if the candidate's assumption holds."""


def widened(model: Any, data: Rankings, method: Method, settings: Settings) -> Candidate:
    """Settle each of the model's "auto" options, in the order of its `widenings`."""
    undecided = [each for each in model.widenings if getattr(model, each.option) == "auto"]
    plain = replace(model, **{each.option: each.plain for each in undecided})
    candidate = Candidate(plain, data, method, settings)
    for widening in undecided if method.gives_posterior else ():
        while finding := widening.test(candidate):
            wider = replace(candidate.model, **{widening.option: finding.value})
            choices = (*candidate.choices, finding.sentence)
            candidate = replace(candidate, model=wider, choices=choices)
            if not widening.repeats:
                break
    return candidate
