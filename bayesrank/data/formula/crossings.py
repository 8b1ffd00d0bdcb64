"""Terms that cross something of the item's own with a context, such as `C(item):region`.

The strengths could absorb such a term's average over contexts. So each item's contexts are
contrasted, and the columns are centred, which leaves that average to the strengths.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from bayesrank.data.formula.coding import RankingsCensus, is_spanned, reference_level
from bayesrank.data.formula.columns import cross
from bayesrank.data.formula.parsing import Factor
from bayesrank.data.formula.term_columns import Cell, TermColumns
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.formula.variation import entry_weights, is_constant_for_items
from bayesrank.errors import DataError

_MOST_ANCHORED = 128  # columns, since every row has a value in each


def with_crossings(
    census: RankingsCensus, blocks: Sequence[TermColumns]
) -> tuple[TermColumns, ...]:
    """Mark the items' own factors in each such term, and choose cells that are identified."""
    return tuple(_recoded(census, block, list(blocks[:at])) for at, block in enumerate(blocks))


def centred(census: RankingsCensus, block: TermColumns) -> TermColumns:
    """Learn where a marked term is zero."""
    if not block.own:
        return block
    block = replace(block, centres=context_means(census.values, block, block.own))
    others = [not is_own for is_own in block.own]
    factors = list(itertools.compress(block.factors, others))
    if block.numeric_factors or any(map(census.varies, factors)):
        return block
    contexts, known = census.cells(factors), block.cells + block.baseline
    breadth = Counter(block.part(cell, block.own) for cell in known)
    if len(known) == len(breadth) * len(contexts.cells) or len(contexts.cells) > _MOST_ANCHORED:
        return block
    share = dict(
        zip(contexts.cells, (contexts.counts / contexts.counts.sum()).tolist(), strict=True)
    )
    items = census.cells(list(itertools.compress(block.factors, block.own)))
    ranked = sorted(
        zip(items.cells, items.counts, strict=True), key=lambda p: (-breadth[p[0]], -p[1])
    )
    widths = np.cumsum([breadth[item] - 1 for item, _ in ranked])
    anchors = tuple(item for item, _ in ranked[: np.searchsorted(widths, _MOST_ANCHORED, "right")])
    shares = tuple(share[block.part(cell, others)] for cell in known)
    return replace(block, shares=shares, anchors=anchors)


def context_means(
    values: Interpreter, block: TermColumns, own: Sequence[bool]
) -> tuple[float, ...]:
    """Per column, the mean over entries of its factors that are not `own`.

    An item that misses some contexts is averaged over the others.
    """
    assert values.source.weight is not None
    weight, others = values.source.weight(), [not is_own for is_own in own]
    contexts, codes = block.side(values, others)
    position = {context: at for at, context in enumerate(contexts)}
    totals = np.bincount(codes, weight)
    seen = dict.fromkeys((block.part(cell, own) for cell in block.cells + block.baseline), 0.0)
    for cell in block.cells + block.baseline:
        seen[block.part(cell, own)] += totals[position[block.part(cell, others)]]
    context = [position[block.part(cell, others)] for cell in block.cells]
    reach = np.array([seen[block.part(cell, own)] for cell in block.cells])
    products = values.products(block.numeric_factors, block.among_numbers(others))
    means = [np.bincount(codes, weight * product)[context] / reach for product in products]
    return tuple(np.concatenate(means).tolist())


def _recoded(census: RankingsCensus, block: TermColumns, earlier: list[TermColumns]) -> TermColumns:
    if len(block.factors) < 2:
        return block
    data, values = census.data, census.values
    columns = [
        values.levels(factor).codes if has_levels else values.numbers(factor)
        for factor, has_levels in zip(block.factors, block.categorical, strict=True)
    ]
    own = tuple(is_constant_for_items(data, column) for column in columns)
    if all(own) or not any(own):
        return block
    mine = {factor.name for factor in itertools.compress(block.factors, own)}
    names = {factor.name for factor in block.factors}
    margins = [m for b in earlier if mine <= (m := {f.name for f in b.factors}) <= names]
    n_items = np.count_nonzero(np.bincount(data.item))
    if mine in margins and len(block.side(values, own)[0]) < n_items:
        return block  # the formula has the average as a term of its own
    block = replace(block, own=own)
    if any(margin != mine for margin in margins):
        return block  # lower terms have contrasted its levels already
    is_number = [not (a or b) for a, b in zip(own, block.categorical, strict=True)]
    block = (
        _slopes(census, block, is_number) if any(is_number) else _contrasts(census, block, earlier)
    )
    if not block.cells:
        raise DataError(
            f"The term {block.name!r} cannot be told from the strengths: that takes two items "
            "that have both been in two of its contexts. Remove it, or give it as a group."
        )
    return block


def _slopes(census: RankingsCensus, block: TermColumns, is_number: list[bool]) -> TermColumns:
    """An item that met the number at one value only has no slope, and is not the reference."""
    if not block.categorical_factors or block.among_levels(block.own).count(False):
        return block
    values = census.values
    cells, codes = cross([values.levels(factor) for factor in block.categorical_factors])
    number = next(values.products(list(itertools.compress(block.factors, is_number))))
    example = np.zeros(len(cells))
    example[codes] = number
    varies = np.bincount(codes, number != example[codes]) > 0
    kept = [cell for cell in itertools.compress(cells, varies) if cell not in block.baseline]
    if block.baseline and len(kept) == varies.sum() > 0:
        counts = np.bincount(codes, entry_weights(census.data)) * varies
        kept.remove(cells[counts.argmax()])
    return _keeping(block, cells, kept)


def _contrasts(
    census: RankingsCensus, block: TermColumns, earlier: list[TermColumns]
) -> TermColumns:
    """Leave out a context of each item and, if contexts cancel, an item of each other context.

    Those cells form a spanning forest of items and contexts, which has the references' cells
    first. Each other cell then closes one loop, which is a difference of differences.
    """
    others = [not is_own for is_own in block.own]
    sides = [
        list(itertools.compress(block.categorical_factors, block.among_levels(side)))
        for side in (block.own, others)
    ]
    rest = [factor for factor in block.factors if factor not in sides[0]]
    cancels = bool(sides[0]) and is_spanned(census, rest, earlier)
    tally = census.cells(block.categorical_factors)
    edges = [(block.part(cell, block.own), block.part(cell, others)) for cell in tally.cells]
    items, contexts = zip(*edges, strict=True)
    item = _reference(census, sides[0], items, tally.counts, by_breadth=True)
    context = _reference(census, sides[1], contexts, tally.counts, by_breadth=False)
    forest = DisjointSet([("item", each) for each in items] + [("context", c) for c in contexts])
    if not cancels:
        for each in contexts:
            forest.merge(("context", each), ("context", context))
    turns = sorted(
        range(len(edges)),
        key=lambda at: (contexts[at] != context, items[at] != item, -tally.counts[at]),
    )
    loops = [at for at in turns if not forest.merge(("item", items[at]), ("context", contexts[at]))]
    measured = [
        side[0] for side, on in zip(sides, (cancels, True), strict=True) if on and len(side) == 1
    ]
    block = replace(block, contrasted=tuple(factor in measured for factor in block.factors))
    return _keeping(block, tally.cells, [tally.cells[at] for at in sorted(loops)])


def _reference(
    census: RankingsCensus,
    factors: list[Factor],
    parts: Sequence[Cell],
    counts: np.ndarray,
    by_breadth: bool,
) -> Cell:
    """The one that the formula names, or the commonest, by choice of those in most cells."""
    if any(factor.reference is not None for factor in factors):
        return tuple(reference_level(census, factor) for factor in factors)
    totals: dict[Cell, np.ndarray] = {}
    for part, count in zip(parts, counts, strict=True):
        totals[part] = totals.get(part, 0.0) + np.array([by_breadth, count])
    return max(totals, key=lambda part: tuple(totals[part].round(9)))


def _keeping(block: TermColumns, cells: Sequence[Cell], kept: Sequence[Cell]) -> TermColumns:
    return replace(block, cells=tuple(kept), baseline=tuple(sorted({*cells} - {*kept})))
