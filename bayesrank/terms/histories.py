"""What the items' histories show of a covariate: does it stay, or does it follow their results?

Each test takes values with a row per entry of the sample, and answers for each column.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import chdtr, chdtri

from bayesrank.data.formula.encoder import Matrix
from bayesrank.data.kept import kept_with_data
from bayesrank.data.labels import is_new
from bayesrank.data.rankings import Rankings

_LEAST_ITEMS = 40
_MOST_REGRESSORS = 32
_SMALL_SHARE = 0.1  # of a variance
_MOST_STEPS = 40
_LUCK_LEVEL, _MOST_LUCK_LEFT = 0.002, 0.65
_REVERSAL_Z, _LUCK_LEVEL_IF_REVERSED = -1.5, 0.1


@dataclass(frozen=True, eq=False)
class Histories:
    """All the contests of some items: of all of them, unless the data are large."""

    data: Rankings
    contests: np.ndarray
    """Their positions in the data."""
    entries: np.ndarray
    starts: np.ndarray
    item: np.ndarray
    """Per entry, numbered within the sample."""
    is_whole: np.ndarray
    """Per item of the sample, whether all its entries are here."""

    @classmethod
    def of(cls, data: Rankings, size: int, order: np.ndarray, with_rivals: bool = True) -> Self:
        """About `size` entries. Where a few items have far more, their earliest are taken.

        Without rivals, each entry stands alone in its contest.
        """
        counts, drawn = _items_at_random(data)
        is_chosen, theirs = counts > 0, np.arange(min(data.n_entries, size))
        per_entry = data.n_entries / data.n_contests if with_rivals else 1.0
        if data.n_entries > size:
            enough = int(np.searchsorted(np.cumsum(counts[drawn[:size]]), size / per_entry))
            is_chosen = np.zeros(data.n_items, bool)
            is_chosen[drawn[: max(enough, _LEAST_ITEMS)]] = True
            theirs = np.flatnonzero(is_chosen.take(data.item))
        contests = np.searchsorted(data.starts, theirs, side="right") - 1
        if len(theirs) > (most := 4 * size):
            early = np.sort(np.argpartition(order[contests], most)[:most])
            theirs, contests = theirs[early], contests[early]
        entries, starts = theirs, np.arange(len(theirs) + 1)
        if with_rivals:
            contests = contests[is_new(contests)]
            sizes = data.starts[contests + 1] - data.starts[contests]
            starts = np.append(0, np.cumsum(sizes))
            entries = np.arange(starts[-1]) + np.repeat(data.starts[contests] - starts[:-1], sizes)
        here = np.bincount(item := data.item.take(entries), minlength=data.n_items)
        present, number = np.flatnonzero(here > 0), np.empty(data.n_items, np.int64)
        number[present] = np.arange(len(present))
        is_whole = is_chosen[present] | (here[present] == counts[present])
        return cls(data, contests, entries, starts, number.take(item), is_whole)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def weight(self) -> np.ndarray:
        """Per entry. Weights that are not whole count no contests, so they add no evidence."""
        weight = self.data.weight[self.contests]
        return (
            np.ones(len(self.item))
            if (weight != np.floor(weight)).any()
            else np.repeat(weight, self.sizes)
        )

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.item, self.weight)

    @cached_property
    def _averaging(self) -> sparse.csc_array:
        """Items by entries."""
        shares, pointers = self.weight / self.counts[self.item], np.arange(len(self.item) + 1)
        return sparse.csc_array((shares, self.item, pointers), (len(self.counts), len(self.item)))

    @cached_property
    def _contest_averaging(self) -> sparse.csr_array:
        shares = np.repeat(1 / self.sizes, self.sizes)
        return sparse.csr_array((shares, np.arange(len(shares)), self.starts))

    def item_means(self, values: np.ndarray) -> np.ndarray:
        return self._averaging @ values

    def within_items(self, values: np.ndarray) -> np.ndarray:
        return values - self.item_means(values).take(self.item, axis=0)

    def leads(self, values: np.ndarray) -> np.ndarray:
        """Less the contest's mean."""
        return values - np.repeat(self._contest_averaging @ values, self.sizes, axis=0)

    def squares(self, values: np.ndarray) -> np.ndarray:
        return self.weight @ (values * values)

    def sums_of_squares(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Four rows: in all, within items, within contests, and within both; and their freedom."""
        total, n_items = self.weight.sum(), len(self.counts)
        among_rivals = total - self.weight[self.starts[:-1]].sum()
        leads = self.leads(values)
        squares = [
            self.squares(values - self.weight @ values / total),
            self.squares(self.within_items(values)),
            self.squares(leads),
            self._unexplained_by_items(leads),
        ]
        freedom = [total - 1, total - n_items, among_rivals, among_rivals - n_items + 1]
        return np.array(squares), np.array(freedom)

    def _unexplained_by_items(self, leads: np.ndarray) -> np.ndarray:
        """Least squares of the leads on item effects, by conjugate gradients.

        It stops once no column can come near a small share, so the result is an upper bound.
        """
        left = self.squares(leads)
        small = left * _SMALL_SHARE
        gradient = self.item_means(leads)
        direction, size = gradient, self.counts @ gradient**2
        for _ in range(_MOST_STEPS):
            change = self.leads(direction.take(self.item, axis=0))
            curvature = self.squares(change)
            step = np.divide(size, curvature, out=np.zeros_like(size), where=curvature > 0)
            gain = step * size
            left = np.maximum(left - gain, 0.0)
            if ((left - 4 * gain > small) | (gain <= 1e-5 * small)).all():
                break
            gradient = gradient - step * self.item_means(change)
            previous, size = size, self.counts @ gradient**2
            direction = gradient + size / np.where(previous > 0, previous, 1.0) * direction
        return left

    @cached_property
    def results(self) -> np.ndarray:
        """Two columns: the place, from 1 for the first to -1 for the last; and whether it won."""
        place = self.data.place[self.entries]
        last = np.repeat(self.data.place[self.data.starts[self.contests + 1] - 1], self.sizes)
        share = (last - 2 * place) / np.maximum(last, 1)
        return np.column_stack([share, share == 1])

    def luck(self, matrix: Matrix) -> np.ndarray:
        """The results, less what the item, its rivals and the design's columns account for."""
        rows = matrix[self.entries]
        if rows.shape[1] > _MOST_REGRESSORS:
            rows = rows[:, np.argsort((rows != 0).sum(axis=0))[-_MOST_REGRESSORS:]]
        rows = rows.toarray() if sparse.issparse(rows) else rows
        form = self.item_means(self.results[:, 0]) * self.counts / (self.counts + 2)
        leads = self.leads(np.column_stack([rows, form[self.item]]))
        if self.data.side is not None:
            side = np.cumsum(is_new(self.data.side[self.entries])) - 1
            leads = np.column_stack([np.bincount(side, lead)[side] for lead in leads.T])
        regressors, results = self.within_items(leads), self.within_items(self.results)
        weighted = regressors.T * self.weight
        unit = np.where((size := self.squares(leads)) > 0, size, np.inf) ** -0.5
        inverse = np.linalg.pinv(weighted @ regressors * np.outer(unit, unit), 1e-9, True)
        return results - regressors @ (inverse * np.outer(unit, unit) @ (weighted @ results))

    def feedback(self, values: np.ndarray, luck: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Two rows: the z and the correlation of an item's luck at time k with `x[k+1] - x[k-1]`.

        If no result changes x, luck is unrelated to both. Reversing time changes only the sign.
        """
        whole = np.flatnonzero(self.is_whole[self.item])
        times = order[self.contests]
        is_in_order = (times[1:] >= times[:-1]).all()
        turn = np.cumsum(is_new(times)) - 1 if is_in_order else np.unique(times, False, True)[1]
        turn = np.repeat(turn, self.sizes)
        keys = self.item[whole] * len(self.contests) + turn[whole]
        ordered = np.argsort(keys)
        entries, firsts = whole[ordered], np.flatnonzero(is_new(keys[ordered]))
        item, weight = self.item[entries[firsts]], self.weight[entries]
        summing = sparse.csr_array(
            (weight, entries, np.append(firsts, len(entries))), (len(firsts), len(self.item))
        )
        counts = np.add.reduceat(weight, firsts)
        if not len(inner := np.flatnonzero(item[2:] == item[:-2])):
            return np.zeros((2, values.shape[1]))
        level, result = summing @ values / counts[:, None], (summing @ luck[:, 0])[inner + 1]
        change = level.take(inner + 2, axis=0) - level.take(inner, axis=0)
        change -= change.mean(axis=0)
        product, squared = result @ change, change * change
        with np.errstate(invalid="ignore", divide="ignore"):
            z = product / np.sqrt(result**2 @ squared)
            correlation = product / np.sqrt(result @ result * squared.sum(axis=0))
        return np.nan_to_num([z, correlation])

    def association(self, values: np.ndarray) -> np.ndarray:
        """The correlation over items of mean values with mean results."""
        weight = self.counts * self.is_whole
        means = self.item_means(np.column_stack([self.results[:, 0], values]))
        means -= weight @ means / weight.sum()
        spread = np.sqrt(weight @ means**2)
        scale = spread[0] * spread[1:]
        return (weight * means[:, 0]) @ means[:, 1:] / np.where(scale > 0, scale, np.inf)

    def repeats_results(self, column: np.ndarray, luck: np.ndarray) -> bool:
        """Whether summaries of an item's values give its mean result more closely than luck allows.

        A mean of n results has the variance of luck over n, which no outside covariate can
        explain. This needs no order. The summaries are those that a form, a running total and a
        rating would repeat.
        """
        chosen = self.is_whole & (self.counts > 1)
        n = self.counts[chosen]
        if len(n) < 4:
            return False
        low, high = np.full(len(chosen), np.inf), np.full(len(chosen), -np.inf)
        np.minimum.at(low, self.item, column)
        np.maximum.at(high, self.item, column)
        lead = self.leads(column)
        edge = np.tanh(lead / (2 * lead.std() or 1.0))
        mean, edge = self.item_means(np.column_stack([column, edge]))[chosen].T
        ends = (low + high)[chosen]
        totals = [1 / n, ends / n]
        results = self.item_means(self.results)[chosen] * np.sqrt(n)[:, None]
        variance = (self.weight * chosen[self.item]) @ luck**2 / (n - 1).sum()

        def left_over(summaries: list[np.ndarray]) -> tuple[np.ndarray, int]:
            x = np.column_stack([np.ones(len(n)), *summaries]) * np.sqrt(n)[:, None]
            x /= np.maximum(np.linalg.norm(x, axis=0), 1e-300)
            squares = ((results - x @ np.linalg.lstsq(x, results, 1e-9)[0]) ** 2).sum(axis=0)
            return squares / np.where(variance > 1e-12, variance, np.nan), len(n) - x.shape[1]

        before = left_over([])[0]
        level = _LUCK_LEVEL_IF_REVERSED if self._reverses(column) else _LUCK_LEVEL
        for summaries in ([mean], totals, [mean, edge, mean / n, *totals]):
            squares, freedom = left_over(summaries)
            if freedom > 1:
                is_close = (squares < _MOST_LUCK_LEFT * freedom) & (squares < before / 2)
                if (is_close & (chdtr(freedom, squares) < level)).any():
                    return True
        return False

    def _reverses(self, column: np.ndarray) -> bool:
        """Whether it goes with results one way between items, and the other way within them.

        Feedback does that: above its own mean, an item has had more than its share of luck.
        """
        products = self.within_items(column) * self.within_items(self.results[:, 0])
        total = self.weight @ products * np.sign(self.association(column)[0])
        return bool(total < _REVERSAL_Z * np.sqrt(self.squares(products)))


@kept_with_data
def _items_at_random(data: Rankings) -> tuple[np.ndarray, np.ndarray]:
    """Each item's number of entries; and those that have any, in a random order."""
    counts = np.bincount(data.item, minlength=data.n_items)
    return counts, np.random.default_rng(0).permutation(np.flatnonzero(counts > 0))


def is_small_share(part: float, of_part: float, whole: float, of_whole: float) -> bool:
    """Whether one variance is a small share of another, given their squares and degrees of freedom.

    With few degrees of freedom, chance alone can make it so.
    """
    if of_part < 1 or of_whole < 1:
        return False
    most = _SMALL_SHARE * whole / of_whole
    return bool(part / of_part < most and part / chdtri(of_part, 0.99) < 3 * most)
