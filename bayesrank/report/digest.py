"""A fit's tables, each computed once."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.backend.threads import ignoring, warnings_left_as_found
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.summary import Summary
from bayesrank.errors import BayesRankWarning, ModelError
from bayesrank.models.mixture.verdicts import most_doubted_first, names_nobody, referee_table
from bayesrank.report.doubted import EVEN_ODDS, is_doubted
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.notes import is_composite
from bayesrank.results.ranks import only_active
from bayesrank.terms.term import RandomTerm

HANDFUL = 5
_ALWAYS_ENOUGH = 20
_BEYOND_ANY_SCORE = 1e3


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


def columns_of(group: RandomTerm) -> tuple[str, ...]:
    return getattr(group, "crossed", (group.name,))


def enough_contests(table: pd.DataFrame) -> int:
    """For a headline: over a handful, and a quarter of the median where that is under twenty."""
    return min(max(math.ceil(table["contests"].median() / 4), HANDFUL + 1), _ALWAYS_ENOUGH)


@dataclass(frozen=True, eq=False)
class Digest:
    """A table that the fit does not have is None."""

    fit: Any
    """Any kind of `Fit`; the kinds differ in what else they answer."""
    threshold: float = EVEN_ODDS
    """The probability above which a referee is flagged."""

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
    def leaderboard(self) -> pd.DataFrame | None:
        """All the items, with those that are no longer active."""
        return if_any(self.fit.strengths)

    @cached_property
    def strengths(self) -> pd.DataFrame | None:
        """The ranked items, with any chance that each is the best of its league."""
        if self.leaderboard is None:
            return None
        table = only_active(self.leaderboard)
        return table.assign(p_best=self.p_best(table.index)) if self.is_sure else table

    def p_best(self, among: pd.Index, group: RandomTerm | None = None) -> np.ndarray:
        """For each of some ranked items or levels, the probability that it is its league's best."""
        draws, league, items = self._leaderboard_draws
        if group is not None:
            draws, items = self.fit.draws(group.variable), group.levels
            league = np.zeros(len(items), int)
        chosen, wins = items.get_indexer(among), np.zeros(len(among))
        for members in pd.Series(chosen).groupby(league[chosen]).indices.values():
            best = draws[:, chosen[members]].argmax(axis=1)
            wins[members] = np.bincount(best, minlength=len(members))
        return wins / len(draws)

    @cached_property
    def enough_contests(self) -> int:
        return enough_contests(self.strengths)

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        found = {
            group.name: self.fit.strengths(group.name) for group in self.fit.design.listed_groups
        }
        for group in self.own_groups if self.is_sure else ():
            found[group.name]["p_best"] = self.p_best(found[group.name].index, group)
        return found

    @cached_property
    def own_groups(self) -> list[RandomTerm]:
        """Those with levels of their own, as a car is; the others are the items in some context."""
        return [
            g for g in self.fit.design.listed_groups if self.item_columns.isdisjoint(columns_of(g))
        ]

    @property
    def item_columns(self) -> set[str]:
        return {"item"} if self.fit.data is None else {"item", self.fit.data.columns.item}

    def is_shared(self, column: str) -> bool:
        """Whether it is always the same for all in a contest, as a surface is."""
        data = self.fit.data
        return data is not None and not is_mixed(data, pd.factorize(data.column(column))[0]).any()

    @cached_property
    def referees(self) -> pd.DataFrame | None:
        """With the verdicts on them."""
        table = if_any(lambda: self.fit.referees(self.threshold))
        return None if table is None or names_nobody(self.fit) else most_doubted_first(table)

    @cached_property
    def trusted_referees(self) -> pd.DataFrame | None:
        """Those of a model that gives no verdicts, the least in agreement first."""
        fit = self.fit
        if self.leaderboard is None or self.referees is not None or names_nobody(fit):
            return None
        if not fit.data.has_referees or fit.data.side is not None:
            return None
        table = referee_table(fit.data, {}, self.panel_scores())
        return table.sort_values("agreement", kind="stable")

    @cached_property
    def camps(self) -> pd.DataFrame | None:
        """Their shares, if there are several."""
        shares = self.optional("tastes")
        return None if shares is None or len(shares) < 2 else shares

    def panel_scores(self, strength: str = "strength") -> np.ndarray:
        """Per entry, its score without any referee's own taste."""
        fit, design = self.fit, self.fit.design
        assert self.leaderboard is not None
        # A fit may hold 0 for an item whose strength has no finite estimate.
        limit = self.leaderboard["estimate"].reindex(fit.data.items).to_numpy()
        beyond = np.where(np.isinf(limit), np.sign(limit) * _BEYOND_ANY_SCORE, 0.0)
        scores = (fit.mean(strength) + beyond)[fit.data.item]
        for term in design.groups:
            if term.role != "personal":
                scores = scores + term.columns() @ fit.mean(term.variable)
        return scores + design.matrix @ fit.mean("effect") if design.effect_names else scores

    @property
    def is_posterior(self) -> bool:
        return self.fit.has_posterior

    @property
    def is_overconfident(self) -> bool:
        """Whether it is a posterior that counts each contest several times."""
        likelihood = getattr(self.fit.model, "likelihood", "ranking")
        return self.is_posterior and is_composite(self.fit.data, likelihood)

    @property
    def drops_dissenters(self) -> bool:
        """Whether its ranges come from only those referees who were found to agree."""
        table = self.referees
        return (
            table is not None and "log_ratio" in table and is_doubted(table, self.threshold).any()
        )

    @property
    def is_sure(self) -> bool:
        """Whether its probabilities of who is stronger can be quoted."""
        return self.is_posterior and not self.is_overconfident

    @property
    def has_tastes(self) -> bool:
        """Whether each referee has a view of their own."""
        terms = self.fit.design.groups
        return self.fit.has("personal_sd") or any(term.role == "personal" for term in terms)

    @property
    def has_draws(self) -> bool:
        return bool(self.summary and self.summary.n_draws)

    @cached_property
    def _leaderboard_draws(self) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        return self.fit.leaderboard_draws()
