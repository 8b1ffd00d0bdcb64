"""Go through time with one model: refit it on a schedule, and forecast what comes next."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bayesrank.backend.threads import ignoring
from bayesrank.errors import BayesRankWarning, DataError, ModelError, Option, message_of
from bayesrank.forecasting import updates
from bayesrank.forecasting.history import History
from bayesrank.forecasting.window import Window
from bayesrank.inference.method import Settings
from bayesrank.progress import tracked
from bayesrank.results.prediction.chances import outcomes

_GROWTH = 0.1  # of the past, from one whole refit to the next
_QUICK_GROWTH = 0.01  # for a quick method that has no update


class Forecasts(NamedTuple):
    """For the contests from the start on, in order of time."""

    win: np.ndarray
    """Per side."""
    draw: np.ndarray
    """Per contest; zero where it was not thought possible."""
    refits: np.ndarray
    """The positions of the contests before which the model was fitted."""
    schedule: str
    choices: tuple[str, ...]
    """What the last refit chose for itself."""
    problems: tuple[str, ...]


@dataclass
class Rolling:
    model: Any
    history: History
    method: str
    settings: Settings
    _failed: list[str] = field(default_factory=list)
    _choices: tuple[str, ...] = ()

    @property
    def has_updates(self) -> bool:
        methods = self.model.methods
        return "laplace" in methods and methods[self.method].gives_posterior

    @property
    def growth(self) -> float:
        is_quick = not self.has_updates and not self.model.methods[self.method].is_slow
        return _QUICK_GROWTH if is_quick else _GROWTH

    def run(self, first: int, label: str) -> Forecasts:
        history = self.history
        refits, moments = (
            history.refits(first, self.growth),
            history.moments(first, len(history.times)),
        )
        total = len(moments if self.has_updates else refits) - 1
        with ignoring(BayesRankWarning):
            steps = tracked(self._steps(refits), label, self.settings.progress, total)
            win, draw = map(np.concatenate, zip(*steps, strict=True))
        count = len(refits) - 1
        problems = [
            f"{len(self._failed)} of {count} fits had a problem. The last: " + problem
            for problem in self._failed[-1:]
        ]
        schedule = self._schedule(count, len(moments) - 1)
        return Forecasts(win, draw, np.array(refits[:-1]), schedule, self._choices, (*problems,))

    def _steps(self, refits: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        fit = None
        for first, end in pairwise(refits):
            fit = self._refit(first, fit)
            coming = self.history.lineups(fit, first, end)
            self._failed += fit.diagnose().problems[:1]
            self._choices = fit.choices
            if self.has_updates:
                window = Window.of(fit, self.history, coming)
                dropped = end - len(window.contests)
                yield from updates.forecasts(window, self.history.moments(first, end) - dropped)
            else:
                win, draw, _ = outcomes(fit.predictive_draws(), coming)
                yield win, draw[coming.starts[:-1]]

    def _refit(self, end: int, earlier: Any) -> Any:
        settings = replace(self.settings, progress=False, earlier=earlier)
        try:
            return self.model.fitted(self.history.before(end), self.method, settings)
        except (DataError, ModelError) as error:
            time = self.history.clock.spelt(self.history.times[end])
            raise type(error)(
                f"The {end:,} contests before {time} cannot be fitted. "
                + message_of(error)
                + " A later "
                + Option.named("start")
                + " gives the fit more contests."
            ) from None

    def _schedule(self, n_fits: int, n_times: int) -> str:
        if n_times == 1:
            return f"The model was fitted by {self.method}, once."
        if n_fits == n_times:
            return f"The model was fitted by {self.method} before each of the {n_times:,} times."
        fits = "once" if n_fits == 1 else f"{n_fits:,} times"
        between = "Between fits, forecasts did not take in new results."
        if self.has_updates:
            between = (
                f"Between fits, strengths were updated before each of the {n_times:,} times, with "
                "effects and SDs held."
            )
        return (
            f"The model was fitted by {self.method} at the start, and again whenever the past had "
            f"grown by {self.growth:.0%}: {fits} in all. {between}"
        )
