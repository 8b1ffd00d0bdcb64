"""Which columns are items, where each row of a matrix is a contest."""

import math

import numpy as np

from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.layouts.extra_columns import (
    RankColumns,
    Verdict,
    are_measured,
    by_range,
    only_codes,
    selection_of,
)
from bayesrank.data.layouts.likeness import are_places, n_filled, n_tied, positive
from bayesrank.data.layouts.picking import pick_of
from bayesrank.data.layouts.rank_blocks import MOST_ROWS, Block, are_rankings, rank_blocks
from bayesrank.data.questions import question_and_part, questions
from bayesrank.data.sample import Sample
from bayesrank.data.usual_names import ColumnKind, kind_of

_DOUBT = {None: 0, ColumnKind.TRAIT: 2}  # how much a name speaks against an item
_SURE = 100  # odds at which a pattern is no coincidence


def item_columns(sample: Sample, columns: list[int], are_ranks: bool = True) -> RankColumns:
    """Of these columns, those that are items, where each row is a contest."""
    numbers = sample.cells.numbers
    places = positive(numbers)
    active = [k for k in columns if not np.isnan(places[:, k]).all()]
    found = _by_rankings(sample, places, active) if are_ranks else None
    if found is None:
        return by_range(sample, columns, "items")
    return found._replace(positions=_with_unranked(sample, found.positions, columns, active))


def _by_rankings(sample: Sample, places: np.ndarray, active: list[int]) -> RankColumns | None:
    """Select by which sets of columns have rows that count 1, 2, 3; None if no set has."""
    names = sample.names
    kinds = {k: kind_of(names[k]) for k in active}
    beyond = (places > len(active)).sum(axis=0) > (1 - MOST_ROWS) * n_filled(places.T)
    small = [k for k in active if not beyond[k] and not are_measured(places[:, k])]
    asked = {
        question: [active[k] for k in at]
        for question, at in questions([names[k] for k in active]).items()
    }
    ranked = [at for at in asked.values() if are_rankings(places[:, at])]
    ranked = [at for at in ranked if any(kinds[k] is not ColumnKind.ID for k in at)]
    in_question = {k for at in asked.values() for k in at}
    plain = [k for k in small if kinds[k] is None and k not in in_question]
    if ranked:
        return _one_question(sample, ranked + _other_block(places, plain, len(sample)))
    if len(small) < 2:
        return None
    blocks = _blocks_among(places, small, plain)
    if not blocks:
        return None
    without_ids = [b for b in blocks if all(kinds[k] is not ColumnKind.ID for k in b)]
    core = list(
        max(
            without_ids or blocks,
            key=lambda b: (blocks[b], -sum(_DOUBT.get(kinds[k], 1) for k in b)),
        )
    )
    if other := _other_block(places, [k for k in plain if k not in core], len(sample)):
        return _one_question(sample, sorted([core, *other]))
    possible = {k for block in blocks if set(core) <= set(block) for k in block}
    n_rivals = sum(kinds[k] is None and k not in in_question for k in active if k not in core)
    has_zeros = (sample.cells.numbers <= 0).any(axis=0)
    verdicts: dict[int, Verdict] = dict.fromkeys(core, "ranks")
    for k in set(active) - set(core):
        if has_zeros[k] and not has_zeros[core].any():
            verdicts[k] = "extra"
        elif k in possible:
            verdicts[k] = _if_both_fit(places[:, core], places[:, k], kinds[k])
        elif kinds[k] is not None or k in in_question:
            verdicts[k] = "extra"
        else:
            ask = sample.table.is_text
            verdicts[k] = _if_only_without(places[:, core], places[:, k], n_rivals, ask)
    kept = [k for k, verdict in verdicts.items() if verdict == "ranks"]
    # A column that is named otherwise, or is not always last, may be needless too.
    lines = places[:, kept]
    ahead = (lines < np.fmax.reduce(lines, axis=1)[:, None]) & (n_tied(lines) > 0)[:, None]
    for k, may_tie in zip(kept, ahead.any(axis=0), strict=True):
        if kinds[k] is not None or (may_tie and len(kept) <= 12):
            rest = places[:, [j for j in kept if j != k]]
            if are_rankings(rest) and (kinds[k] is not None or not n_tied(rest).any()):
                verdicts[k] = _if_both_fit(rest, places[:, k], kinds[k])
    if sample.table.is_text and 2 < len(kept) <= 12 and not are_places(lines).all():
        for k in kept:  # it alone keeps some rows from being rankings
            rest = places[:, [j for j in kept if j != k]]
            if verdicts[k] == "ranks" and are_places(rest).all():
                verdicts[k] = "doubt"
    return selection_of(sample, dict(sorted(verdicts.items())), "items")


def _blocks_among(places: np.ndarray, small: list[int], plain: list[int]) -> dict[Block, int]:
    if small == plain and are_rankings(lines := places[:, small]) and not n_tied(lines).any():
        return {tuple(small): 1}  # the usual case needs no search
    found: dict[Block, int] = {}
    for among in {tuple(small), tuple(plain if len(small) > 10 else small)}:
        for block, score in rank_blocks(places[:, among]).items():
            found[tuple(among[k] for k in block)] = score
    return found


def _other_block(places: np.ndarray, columns: list[int], n_rows: int) -> list[list[int]]:
    """A second set of columns that is a ranking of its own, without ties."""
    if len(columns) < 2 or n_rows < 3 or not (blocks := rank_blocks(places[:, columns])):
        return []
    block = [columns[k] for k in max(blocks, key=blocks.__getitem__)]
    return [block] if _is_strict(places[:, block]) else []


def _is_strict(lines: np.ndarray) -> bool:
    return bool((n_tied(lines) == 0).mean() >= MOST_ROWS)


def _one_question(sample: Sample, blocks: list[list[int]]) -> RankColumns:
    if len(blocks) == 1:
        return RankColumns(blocks[0])
    picks = [CandidateReading({"items": pick_of(sample.table, block)}) for block in blocks]
    doubt = f"The columns hold {len(blocks)} separate rankings; one is read at a time."
    return RankColumns(max(blocks, key=len), ambiguity(doubt, *picks))


def _if_both_fit(rest: np.ndarray, column: np.ndarray, kind: ColumnKind | None) -> Verdict:
    """Judge a column with which, and without which, the rows are rankings.

    A code such as 1 for women and 2 for men shares a place in every row. If it were an item, it
    would be among a row's t tied entries of n by a chance of t / n; the odds against are the
    product of n / t. Joining a tie for last place shows nothing: top-k lists end so.
    """
    both = np.column_stack([rest, column])
    shares = rest == column[:, None]
    tied, is_last = shares.any(axis=1), ~(rest > column[:, None]).any(axis=1)
    telling = tied & ~(is_last & (n_tied(rest) > 0))
    odds = math.exp(min(50, np.log(n_filled(both)[telling] / n_tied(both)[telling]).sum()))
    width = both.shape[1]
    if kind is ColumnKind.ID:
        return "extra" if tied.any() else "ranks"
    if not tied.any() and len(tied) > 3 and width > 3:  # just past the last place, every time
        return "ranks"
    is_twin = shares[~np.isnan(column)].all(axis=0).any()
    clear = _is_strict(rest) and not is_twin
    mostly = tied.sum() > max(1, len(tied) / 2) and (tied & ~is_last).any()
    if kind is ColumnKind.TRAIT and (
        odds >= _SURE or (mostly and (_is_strict(rest) or odds >= 10))
    ):
        return "extra"
    if clear and odds >= _SURE * width and (kind is not None or not is_last.all()):
        return "extra"
    often = tied.all() or (3 * tied.sum() >= len(tied) and (tied & ~is_last).any())
    often = often and len(column) > 1 and not n_tied(rest).any()
    return "doubt" if kind is not None or often or odds >= 2 * width else "ranks"


def _if_only_without(rest: np.ndarray, column: np.ndarray, n_rivals: int, ask: bool) -> Verdict:
    """Judge a column of an unknown name that would spoil the other columns' rankings.

    It may still be an item of a larger field, or the cells may be ratings: then k columns count
    from 1 in a row by luck, with a chance of about k! / k^k, or of 0.6 if ties are allowed.
    """
    size = rest.shape[1]
    n_rows = int((are_places(rest) & (n_tied(rest) == 0) & (n_filled(rest) > 1)).sum())
    log_luck = math.log(math.comb(size + n_rivals, size))
    log_luck += n_rows * (math.lgamma(size + 1) - size * math.log(size))
    log_luck += math.log(0.6) * (are_places(rest) & (n_tied(rest) > 0)).sum()
    sure = log_luck < -math.log(_SURE)
    values = column[~np.isnan(column)]
    is_behind = (rest >= column[:, None]).any(axis=1).mean() <= 1 - MOST_ROWS
    if are_measured(values) or np.median(values) > size + n_rivals + 1:
        follows_on = is_behind and (values == size + 1).mean() >= 0.5
        sure = (n_filled(rest) > 1).sum() > 1 and not follows_on
    else:
        sure = sure and not is_behind
    if sure:
        return "extra"
    return "doubt" if ask or len(rest) > 2 else "ranks"


def _with_unranked(
    sample: Sample, chosen: list[int], columns: list[int], active: list[int]
) -> list[int]:
    """Add the items that nobody ranked: columns of the same question, with no rank in them."""
    if not chosen:
        return chosen
    asked = {question_and_part(sample.names[k])[0] for k in chosen}
    numbers, found = sample.cells.numbers, set(chosen)
    for k in set(columns) - set(active):
        name, are_codes = sample.names[k], only_codes(numbers[:, k])
        is_within = chosen[0] < k < chosen[-1] and kind_of(name) is not ColumnKind.REMARK
        if are_codes and question_and_part(name)[0] in asked and (is_within or not kind_of(name)):
            found.add(k)
    return sorted(found)
