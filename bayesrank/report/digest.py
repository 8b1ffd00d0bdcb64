"""A fit's tables, each computed once."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bayesrank.backend.threads import ignoring, warnings_left_as_found
from bayesrank.data.summary import Summary
from bayesrank.errors import BayesRankWarning, ModelError
from bayesrank.models.mixture.verdicts import most_doubted_first, names_nobody
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.notes import is_composite
from bayesrank.results.ranks import only_active, rank_draws


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hold back the library's warnings, which the page itself states."""
    with warnings_left_as_found(), ignoring(BayesRankWarning):
        yield


def if_any[T](answer: Callable[[], T]) -> T | None:
    """A fit's answer, or None if its model or method has none."""
    try:
        return answer()
    except ModelError:
        return None


@dataclass(frozen=True, eq=False)
class Digest:
    """A table that the fit does not have is None."""

    fit: Any
    """Any kind of `Fit`; the kinds differ in what else they answer."""

    def optional(self, method: str) -> Any:
        """The result of a method that only some kinds of fit have."""
        return if_any(getattr(self.fit, method, lambda: None))

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return self.fit.diagnose()

    @cached_property
    def summary(self) -> Summary | None:
        return None if self.fit.data is None else self.fit.data.summary()

    @cached_property
    def effects(self) -> pd.DataFrame | None:
        terms = self.fit.design.effect_names
        return self.fit.effects().iloc[: len(terms)] if terms else None

    @cached_property
    def chances(self) -> pd.DataFrame | None:
        return self.fit.win_chances() if self.fit.design.effect_names else None

    @cached_property
    def strengths(self) -> pd.DataFrame | None:
        """The ranked items, with any chance that each is the best of its league."""
        table = if_any(lambda: only_active(self.fit.strengths()))
        if table is None or not self.is_posterior or self.is_overconfident:
            return table
        draws, league, items = self.fit.leaderboard_draws()
        p_best = (rank_draws(draws, league) == 1).mean(axis=0)
        return table.assign(p_best=p_best[items.get_indexer(table.index)])

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        return {
            group.name: self.fit.strengths(group.name) for group in self.fit.design.listed_groups
        }

    @cached_property
    def referees(self) -> pd.DataFrame | None:
        table = if_any(self.fit.referees)
        return None if table is None or names_nobody(self.fit) else most_doubted_first(table)

    @property
    def is_posterior(self) -> bool:
        return self.fit.has_posterior

    @property
    def is_overconfident(self) -> bool:
        """Whether it is a posterior that counts each contest several times."""
        likelihood = getattr(self.fit.model, "likelihood", "ranking")
        return self.is_posterior and is_composite(self.fit.data, likelihood)

    @property
    def has_draws(self) -> bool:
        return bool(self.summary and self.summary.n_draws)
