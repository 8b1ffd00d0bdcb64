"""Contests in order of time, and the past as data that know nothing of what came later."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesrank.data.formula.columns import Rows
from bayesrank.data.labels import Labels, is_new
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, Option
from bayesrank.numerics.contests import Contests
from bayesrank.results.fit import Fit
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.clock import Clock
from bayesrank.terms.term import Coded


@dataclass(frozen=True, eq=False)
class History:
    """Contests are named by their positions in `data`."""

    data: Rankings
    clock: Clock
    times: np.ndarray
    drift_times: np.ndarray | None
    """Per contest, by the column along which strengths drift; it may be another."""

    @classmethod
    def of(cls, data: Rankings, time: str, drift: str | None) -> Self:
        data, clock, times = _timed(data, time)
        data, _, along = (data, clock, times) if drift in (None, time) else _timed(data, drift)
        order = np.lexsort((along, times))
        if (np.diff(along[order]) < 0).any():
            raise DataError(
                f"The columns {clock.column!r} and {drift!r} put the contests in different orders. "
                "Leave out " + Option.named("time") + "."
            )
        data = data.subset(order) if (np.diff(order) < 0).any() else data
        return cls(data, clock, times[order], None if drift is None else along[order])

    @cached_property
    def contests(self) -> Contests:
        return Contests.of(self.data, draws=True)

    @cached_property
    def is_draw(self) -> np.ndarray:
        return self.contests.can_draw & (self.contests.place[self.contests.starts[1:] - 1] == 0)

    def position(self, start: Any) -> int:
        """That of the first contest to forecast."""
        first = int(np.searchsorted(self.times, self.clock.period(start)[0]))
        if 0 < first < len(self.times):
            return first
        lack = "later to forecast" if first else "earlier to learn from"
        raise ModelError(
            Option.named("start")
            + f" is {str(start)!r}, which leaves nothing {lack}: {self.clock.column!r} runs from "
            f"{self.clock.spelt(self.times[0])} to {self.clock.spelt(self.times[-1])}."
        )

    def moments(self, first: int, end: int) -> np.ndarray:
        """Where each time from `first` opens, and then `end`."""
        return np.append(first + np.flatnonzero(is_new(self.times[first:end])), end)

    def refits(self, first: int, growth: float) -> list[int]:
        """Where to refit, and then the end: once the past has grown, or has its first draw."""
        bounds, seen = [first], np.append(0, np.cumsum(self.data.weight))
        first_draw = self.is_draw.argmax() if self.is_draw.any() else len(self.times)
        *openings, end = self.moments(first, len(self.times)).tolist()
        for at in openings[1:]:
            if seen[at] >= (1 + growth) * seen[bounds[-1]] or bounds[-1] <= first_draw < at:
                bounds.append(at)
        return [*bounds, end]

    def before(self, end: int) -> Rankings:
        """With only the items and referees met so far, in an order that the rest do not set."""
        past = self.data.subset(np.arange(end))
        item, referee = Labels(past.item, past.items), Labels(past.referee, past.referees)
        item, referee = item.used().sorted(), referee.used().sorted()
        return replace(
            past, items=item.names, item=item.codes, referees=referee.names, referee=referee.codes
        )

    def lineups(self, fit: Fit, first: int, end: int) -> Lineups:
        """Some contests in the codes of a fit. An unseen level of a term is its reference."""
        data, design = self.data.subset(np.arange(first, end)), fit.design
        item, rows = Labels(data.item, data.items).used(), Rows(data.column, data.row)
        positions = fit.data.items.get_indexer(item.names)
        items = Coded.of_labels(item.names.astype("str"), item.codes, positions, fit.data.n_items)
        groups = tuple(term.code_entries(rows, items) for term in design.groups)
        matrix, _ = design.encoder.apply(rows)
        side = np.arange(data.n_entries) if data.side is None else data.side
        starts = self.contests.starts[first : end + 1]
        return Lineups(starts - starts[0], side, items, groups, matrix)


def _timed(data: Rankings, column: str) -> tuple[Rankings, Clock, np.ndarray]:
    """Dates are read once, since a part of them may not show which is the day."""
    clock, times = Clock.of(data, column)
    if clock.kind == "dates" and clock.column in data.covariates:
        dates = clock.labels(times).repeat(np.diff(data.starts))
        data = replace(data, covariates=data.covariates.assign(**{clock.column: dates}))
    return data, clock, times
