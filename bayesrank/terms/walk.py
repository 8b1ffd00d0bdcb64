"""Strengths that drift: each follows a random walk, with a node at each time that it plays."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, hstack

from bayesrank.data.connectivity import has_entries
from bayesrank.data.formula.columns import Rows
from bayesrank.data.kept import kept_with_data
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, Option
from bayesrank.numerics.blocks import BlockProduct
from bayesrank.numerics.segments import starts_of
from bayesrank.terms.clock import Clock
from bayesrank.terms.context import Context
from bayesrank.terms.term import Coded, RandomTerm

_USUAL_BREAKS = 0.99
_YEAR = 366 / 365.25
_SHARE_OF_SPAN = 0.2  # stands in for a year, where the unit of time is unknown


class Bridge(NamedTuple):
    """A walk at other times than its nodes': `weights @ nodes`, plus a part of its own."""

    weights: csr_array
    """Rows by nodes: linear interpolation, or beyond either end the nearest node."""
    variance: np.ndarray
    """Per row, of that part, where the SD is 1."""


@dataclass(frozen=True, eq=False)
class Walk(RandomTerm):
    """How far an item has moved from its `strength`, which is its value at its first node.

    A step over a time Δt is Normal(0, sd² Δt). The levels are the nodes but each item's first,
    and `codes` are positions among all the nodes.
    """

    kind: str
    """The `Clock`'s."""
    starts: np.ndarray
    """Item i has the nodes `starts[i]:starts[i + 1]`, in order of time."""
    times: np.ndarray
    """Per node. An item without entries has one node, at the last time."""

    variable = "drift"
    sd_variable = "drift_sd"
    dim = "drift_node"
    sd_prior = "drift_sd"
    role = "drift"

    @staticmethod
    @kept_with_data
    def of(data: Rankings, column: str) -> "Walk":
        clock, times = Clock.of(data, column)
        distinct, moment = np.unique(times, return_inverse=True)
        keys = data.item * np.int64(len(distinct)) + np.repeat(moment, np.diff(data.starts))
        idle = np.flatnonzero(~has_entries(data))
        nodes, codes = np.unique(
            np.append(keys, (idle + 1) * len(distinct) - 1), return_inverse=True
        )
        if len(nodes) == data.n_items:
            raise DataError(
                f"No item has contests at two values of {clock.column!r}, so nothing can show a "
                "change over time. Leave out " + Option.named("drift") + "."
            )
        item, moment = np.divmod(nodes, len(distinct))
        levels, starts = pd.RangeIndex(len(nodes) - data.n_items), starts_of(np.bincount(item))
        codes = codes[: data.n_entries].astype(np.int32)
        return Walk(clock.column, levels, codes, clock.kind, starts, distinct[moment])

    @property
    def clock(self) -> Clock:
        return Clock(self.name, self.kind)

    @property
    def sd_label(self) -> str:
        return f"sd(drift per {self.clock.unit})"

    @cached_property
    def item(self) -> np.ndarray:
        """Per node."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def is_later(self) -> np.ndarray:
        """Per node, whether it is a level."""
        return np.diff(self.item, prepend=-1) == 0

    @cached_property
    def gaps(self) -> np.ndarray:
        """Per level, the time since its item's previous node."""
        return np.diff(self.times, prepend=0.0)[self.is_later]

    @cached_property
    def moments(self) -> np.ndarray:
        """The distinct times, in order."""
        return np.sort(pd.unique(self.times))

    @property
    def span(self) -> float:
        return float(self.moments[-1] - self.moments[0])

    @cached_property
    def entry(self) -> np.ndarray:
        """Per node, one of its entries; -1 if it has none."""
        entry = np.full(len(self.times), -1)
        entry[self.codes] = np.arange(len(self.codes))
        return entry

    @cached_property
    def of_nodes(self) -> csr_array:
        """Nodes by levels."""
        cells = np.ones(len(self.levels)), np.arange(len(self.levels), dtype=np.int32)
        pointers = starts_of(self.is_later).astype(np.int32)
        return csr_array((*cells, pointers), (len(self.times), len(self.levels)))

    @cached_property
    def longest_break(self) -> float:
        """An item that has been away for longer is inactive."""
        least = _SHARE_OF_SPAN * self.span if self.kind == "numbers" else _YEAR
        return max(float(np.quantile(self.gaps, _USUAL_BREAKS, method="lower")), least)

    def sd_scale(self, priors: Any) -> float:
        """The prior is on the change over the whole span, and so has no unit of time."""
        return priors.drift_sd / np.sqrt(self.span)

    def columns(self) -> csr_array:
        return self.of_nodes[self.codes]

    def precision(self) -> csr_array:
        stiffness = np.zeros(len(self.times) + 1)
        stiffness[:-1][self.is_later] = 1 / self.gaps
        back, ahead = stiffness[:-1][self.is_later], stiffness[1:][self.is_later]
        bands = [-ahead[:-1], back + ahead, -ahead[:-1]]
        return csr_array(diags_array(bands, offsets=[-1, 0, 1]))

    def add_variable(self, sd: Any, information: np.ndarray, independent: Callable[[], Any]) -> Any:
        variables = importlib.import_module("bayesrank.terms.variables.walk")  # it loads PyMC
        return variables.walk_variable(self, sd)

    def preconditioner(self, precision: Any, usual: BlockProduct) -> BlockProduct:
        chains = precision.chains
        return lambda right: chains.solve(right, usual(right))

    def changes_for_an_item(self, data: Rankings) -> bool:
        return True

    def code_entries(self, rows: Rows, items: Coded) -> Coded:
        """Entries without the column are at the last time. An unseen item has not yet moved."""
        try:
            column = rows.column(self.name)
        except DataError:
            times = np.full(len(rows), self.moments[-1])
        else:
            times = self.clock.read(column, rows.rows)
        is_known = items.codes < items.n_known
        coded = self._coded(np.where(is_known, items.codes, 0), times)
        return Coded(csr_array(diags_array(1.0 * is_known) @ coded.matrix), coded.new)

    def in_leaderboard(self, context: Context) -> Coded:
        return self._coded(*self._everyone(context.time))

    def time_of(self, value: Any) -> float:
        """The last time of the data within the period named, or else its start."""
        if value is None:
            return float(self.moments[-1])
        start, end = self.clock.period(value)
        return float(self.moments[self.moments < end].max(initial=start))

    def bridge(self, items: np.ndarray, times: np.ndarray) -> Bridge:
        before = self.latest(items, times)
        after = np.minimum(before + 1, self.starts[items + 1] - 1)
        since, gap = times - self.times[before], self.times[after] - self.times[before]
        share = np.divide(since, gap, out=np.zeros(len(gap)), where=(gap > 0) & (since > 0))
        cells = np.column_stack([1 - share, share]), np.column_stack([before, after])
        pointers = np.arange(0, 2 * len(items) + 1, 2)
        weights = csr_array((*map(np.ravel, cells), pointers), (len(items), len(self.times)))
        weights.eliminate_zeros()
        return Bridge(weights, np.abs(since) * (1 - share))

    def everyone_at(self, time: float) -> Bridge:
        return self.bridge(*self._everyone(time))

    def latest(self, items: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each item's last node up to its time; its first, if it has not started."""
        found = np.searchsorted(self._keys, self._key(items, times), "right") - 1
        return np.maximum(found, self.starts[items])

    def last_nodes(self, time: float) -> np.ndarray:
        return self.latest(*self._everyone(time))

    def are_active(self, time: float) -> np.ndarray:
        """Per item, as at the data's last time up to this one, or else their first."""
        time = self.moments[self.moments <= time].max(initial=self.moments[0])
        node = self.last_nodes(time)
        seen = self.times[node]
        return (self.entry[node] >= 0) & (seen <= time) & (time <= seen + self.longest_break)

    def are_in_average(self, time: float) -> np.ndarray:
        """Per item, whether it is active, or is one of the `founders` and has yet to start."""
        found = self.are_active(time)
        found[self.item[self.founders[self.times[self.founders] > time]]] = True
        return found

    @cached_property
    def founders(self) -> np.ndarray:
        """The first nodes that lie within one `longest_break` of the data's start.

        The first week holds few of those who were playing then. If the average were of them
        alone, everyone would seem to rise or fall as the rest appear.
        """
        firsts = self.starts[:-1][self.entry[self.starts[:-1]] >= 0]
        return firsts[self.times[firsts] <= self.moments[0] + self.longest_break]

    def _everyone(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.starts) - 1), np.full(len(self.starts) - 1, time)

    def _coded(self, items: np.ndarray, times: np.ndarray) -> Coded:
        """Times between the same nodes share a fresh value, so a coming season hangs together."""
        bridge = self.bridge(items, times)
        (rows,) = np.nonzero(bridge.variance)
        node = self.latest(items[rows], times[rows])
        column, stretches = pd.factorize(2 * node + (times[rows] > self.times[node]))
        cells = np.sqrt(bridge.variance[rows]), (rows, column)
        fresh = csr_array(cells, (len(items), len(stretches)))
        matrix = hstack([bridge.weights @ self.of_nodes, fresh], format="csr")
        return Coded(matrix, pd.util.hash_array(stretches))

    @cached_property
    def _keys(self) -> np.ndarray:
        return self._key(self.item, self.times)

    def _key(self, items: np.ndarray, times: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(self.moments, times, "right")
        return items * np.int64(len(self.moments) + 1) + passed
