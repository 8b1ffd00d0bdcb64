"""Telling the columns of ranks from a matrix's other numbers: ids, totals, ages and the like."""

import math
from collections.abc import Collection, Hashable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bayesrank.data.decision import AmbiguityError, Candidate, ambiguity
from bayesrank.data.layouts.likeness import are_places, n_filled, n_places, n_tied, positive
from bayesrank.data.layouts.picking import pick_of
from bayesrank.data.layouts.rank_blocks import MOST_ROWS, Block, are_rankings, rank_blocks
from bayesrank.data.questions import question_and_part, questions
from bayesrank.data.sample import Sample
from bayesrank.data.table import name_key
from bayesrank.data.usual_names import Kind, kind_of, names_a_contest
from bayesrank.errors import listing

Verdict = Literal["ranks", "extra", "doubt"]
_SUMMARIES = (
    *(("best", np.nanmin), ("worst", np.nanmax), ("median", np.nanmedian)),
    *(("mean", np.nanmean), ("av", np.nanmean)),
)
_DOUBT = {None: 0, Kind.TRAIT: 2, Kind.ID: 3}  # how much a name speaks against an item
_SURE = 100  # odds at which a pattern is no coincidence


class Selection(NamedTuple):
    """The positions of the columns of ranks, and the question to ask if another choice fits."""

    positions: list[int]
    doubt: AmbiguityError | None = None

    def settled(self) -> list[int]:
        if self.doubt:
            raise self.doubt
        return self.positions


def result_columns(sample: Sample, taken: Collection[Hashable]) -> list[int]:
    """The columns that may hold results, empty ones included."""
    free = [k for k, name in enumerate(sample.names) if name not in taken]
    return [k for k in free if sample.holds_results[k]]


def item_columns(sample: Sample, columns: list[int], are_ranks: bool = True) -> Selection:
    """Of these columns, those that are items, where each row is a contest."""
    numbers = sample.cells.numbers
    places = positive(numbers)
    active = [k for k in columns if not np.isnan(places[:, k]).all()]
    found = _by_rankings(sample, places, active) if are_ranks else None
    if found is None:
        return _by_range(sample, columns, "items")
    return found._replace(positions=_with_unranked(sample, found.positions, columns, active))


def _by_rankings(sample: Sample, places: np.ndarray, active: list[int]) -> Selection | None:
    """Select by which sets of columns have rows that count 1, 2, 3; None if no set has."""
    names = sample.names
    kinds = {k: kind_of(names[k]) for k in active}
    beyond = (places > len(active)).sum(axis=0) > (1 - MOST_ROWS) * n_filled(places.T)
    small = [k for k in active if not beyond[k] and not _are_measured(places[:, k])]
    asked = {
        question: [active[k] for k in at]
        for question, at in questions([names[k] for k in active]).items()
    }
    ranked = [at for at in asked.values() if are_rankings(places[:, at])]
    ranked = [at for at in ranked if any(kinds[k] is not Kind.ID for k in at)]
    in_question = {k for at in asked.values() for k in at}
    plain = [k for k in small if kinds[k] is None and k not in in_question]
    if ranked:
        return _one_question(sample, ranked + _other_block(places, plain, len(sample)))
    if len(small) < 2:
        return None
    blocks = _blocks_among(places, small, plain)
    if not blocks:
        return None
    core = list(max(blocks, key=lambda b: (blocks[b], -sum(_DOUBT.get(kinds[k], 1) for k in b))))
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
    return _selection(sample, dict(sorted(verdicts.items())), "items")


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


def _one_question(sample: Sample, blocks: list[list[int]]) -> Selection:
    if len(blocks) == 1:
        return Selection(blocks[0])
    picks = [Candidate({"items": pick_of(sample.table, block)}) for block in blocks]
    doubt = f"The columns hold {len(blocks)} separate rankings; one is read at a time."
    return Selection(max(blocks, key=len), ambiguity(doubt, *picks))


def _if_both_fit(rest: np.ndarray, column: np.ndarray, kind: Kind | None) -> Verdict:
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
    if kind is Kind.ID:
        return "extra" if tied.any() else "ranks"
    if not tied.any() and len(tied) > 3 and width > 3:  # just past the last place, every time
        return "ranks"
    is_twin = shares[~np.isnan(column)].all(axis=0).any()
    clear = _is_strict(rest) and not is_twin
    mostly = tied.sum() > max(1, len(tied) / 2) and (tied & ~is_last).any()
    if kind is Kind.TRAIT and (odds >= _SURE or (mostly and (_is_strict(rest) or odds >= 10))):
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
    if _are_measured(values) or np.median(values) > size + n_rivals + 1:
        follows_on = is_behind and (values == size + 1).mean() >= 0.5
        sure = (n_filled(rest) > 1).sum() > 1 and not follows_on
    else:
        sure = sure and not is_behind
    if sure:
        return "extra"
    return "doubt" if ask or len(rest) > 2 else "ranks"


def _are_measured(values: np.ndarray) -> bool:
    """Whether many numbers have fractions that no way of numbering ties gives."""
    return bool(3 * (2 * values % 1 > 0).sum() > n_filled(values))


def _counts_rows(column: np.ndarray) -> bool:
    return len(column) > 2 and bool((np.diff(column) == 1).all())


def _with_unranked(
    sample: Sample, chosen: list[int], columns: list[int], active: list[int]
) -> list[int]:
    """Add the items that nobody ranked: columns of the same question, with no rank in them."""
    if not chosen:
        return chosen
    asked = {question_and_part(sample.names[k])[0] for k in chosen}
    numbers, found = sample.cells.numbers, set(chosen)
    for k in set(columns) - set(active):
        name, are_codes = sample.names[k], _are_codes(numbers[:, k])
        is_within = chosen[0] < k < chosen[-1] and kind_of(name) is not Kind.REMARK
        if are_codes and question_and_part(name)[0] in asked and (is_within or not kind_of(name)):
            found.add(k)
    return sorted(found)


def _by_range(sample: Sample, columns: list[int], option: str) -> Selection:
    """Select where the cells are ratings, or places with gaps: by names, and by their range."""
    numbers = sample.cells.numbers
    kinds = {k: kind_of(sample.names[k]) for k in columns}
    plain = [k for k in columns if kinds[k] is None]
    verdicts: dict[int, Verdict] = {}
    for k in columns:
        own = numbers[:, k][~np.isnan(numbers[:, k])]
        others = numbers[:, [j for j in plain[:50] if j != k]]
        others = others[~np.isnan(others)]
        if not len(own) or not len(others):
            verdicts[k] = "extra" if kinds[k] and (len(others) or not len(own)) else "ranks"
        elif kinds[k] is None:
            apart = len(own) > 3 and len(plain) > 2 and np.median(own) > 2 * others.max() > 0
            counts = _counts_rows(numbers[:, k]) and len(sample) > max(4, len(columns))
            verdicts[k] = "doubt" if apart or counts else "ranks"
        elif kinds[k] in (Kind.ID, Kind.STANDING) or _is_unlike(own, others):
            verdicts[k] = "extra"
        else:
            verdicts[k] = "doubt"
    return _selection(sample, verdicts, option)


def _is_unlike(own: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column's numbers lie far above the others, or have fractions that they lack."""
    new_fractions = (2 * own % 1).any() and not (2 * others % 1).any()
    return bool(
        own.min() > others.max() + 1 or np.median(own) > 1.5 * others.max() or new_fractions
    )


def contest_columns(sample: Sample, columns: list[int], item: int, are_ranks: bool) -> Selection:
    """Of these columns, those that are contests, where each row is an item named in `item`."""
    numbers = sample.cells.numbers.T
    lines = positive(numbers)
    kinds = {k: kind_of(sample.names[k]) for k in columns}
    sizes = n_filled(lines)
    valid = are_places(lines) & ((n_places(lines) > 1) | ~(numbers <= 0).any(axis=1)) & (sizes > 0)
    if (shared_last := valid & ~are_places(lines, from_behind=False)).sum() == 1:
        valid &= ~shared_last  # no other column numbers its ties so
    for k in columns:  # a result that was struck out leaves a gap
        if not kinds[k] and not valid[k] and 1 < sizes[k] == n_places(lines[k]):
            valid[k] = np.nanmax(lines[k]) <= len(sample) and not _are_measured(lines[k])
    filled = [k for k in columns if sizes[k] or not _are_codes(numbers[k])]
    plain = [k for k in filled if valid[k] or not kinds[k]]
    plain = [k for k in plain if kinds[k] in (None, Kind.SUMMARY)]
    has_zeros = (numbers[[k for k in plain if valid[k]]] <= 0).any()
    first, *_, last = [k for k in plain if valid[k]] * 2 or [0, 0]
    are_numbered = all(names_a_contest(sample.names[k]) for k in plain if valid[k])

    def is_unlike(k: int) -> bool:
        if _is_no_ranking(numbers[k]) or ((numbers[k] <= 0).any() and not has_zeros):
            return True
        return (are_numbered or not first < k < last) and _n_slips(lines[k]) > 1

    named = [k for k in plain if names_a_contest(sample.names[k])]
    unlike = [k for k in plain if not valid[k] and k not in named and is_unlike(k)]
    likely = [k for k in plain if k not in unlike]
    many_gaps = sum(not _is_no_ranking(numbers[k]) for k in unlike) > max(2, len(likely) / 4)
    if not are_ranks or not likely or valid[likely].mean() < 0.5 or many_gaps:
        return _by_range(sample, columns, "contests")
    tie_share = 1 - n_places(lines) / np.maximum(sizes, 1)
    verdicts: dict[int, Verdict] = {}
    for k in columns:
        others = [j for j in likely if j != k]
        ties_alone = len(others) > 1 and tie_share[k] >= 0.25 + 2 * tie_share[others].max()
        if kinds[k] and k not in plain:
            verdicts[k] = "extra"
        elif k in unlike:
            sure = valid[others].all() and len(others) > 1 and not _has_codes(numbers[k])
            sure = sure or _are_measured(numbers[k])
            verdicts[k] = "extra" if sure else "doubt"
        elif not sizes[k] or names_a_contest(sample.names[k]):
            verdicts[k] = "ranks"
        elif k < item < columns[-1]:  # the names part it from the results
            verdicts[k] = "extra" if _counts_rows(lines[k]) or not valid[k] else "doubt"
        elif kinds[k]:
            sums_up = len(others) > 1 and _sums_up(sample.names[k], lines[k], lines[others])
            verdicts[k] = "doubt" if ties_alone or sums_up else "ranks"
        elif valid[k]:
            verdicts[k] = (
                "doubt" if ties_alone and tie_share[k] >= 0.5 and sizes[k] > 3 else "ranks"
            )
        else:  # a competitor who is not listed leaves a gap
            has_gap = tie_share[k] == 0 and sizes[k] > 5 and np.nanmax(lines[k]) <= len(sample) + 1
            verdicts[k] = "ranks" if has_gap or valid[others].mean() < 0.6 else "doubt"
    return _selection(sample, verdicts, "contests")


def _is_no_ranking(line: np.ndarray) -> bool:
    """Whether a column's numbers are measured, or mostly well past the last place."""
    return _are_measured(line) or bool(np.nanmedian(line) > 1.5 * len(line) + 1)


def _n_slips(line: np.ndarray) -> int:
    """How many places a column skips, beyond those that its ties account for."""
    ordered = np.sort(line[~np.isnan(line)])
    steps, is_step = np.diff(ordered, prepend=0), np.diff(ordered, prepend=0) > 0
    before = np.diff(np.flatnonzero(is_step), prepend=-1)  # how many shared the previous place
    return int(np.minimum(steps[is_step] - 1, np.abs(steps[is_step] - before)).sum())


def _are_codes(numbers: np.ndarray) -> bool:
    """Whether a column without a rank holds nothing, or only codes such as 0 and -1."""
    codes = np.unique(numbers[~np.isnan(numbers)])
    return len(codes) <= 2 and not (codes % 1).any()


def _has_codes(line: np.ndarray) -> bool:
    """Whether a column would be a ranking, but for one code such as -1 or 99."""
    is_code = (line <= 0) | (line > len(line))
    rest = np.where(is_code, np.nan, line)
    return len(np.unique(line[is_code])) == 1 and n_places(rest) > 1 and bool(are_places(rest))


def _sums_up(name: Hashable, line: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column is what its name says of the others: their best, their mean or such."""
    key, ranked = name_key(name), ~np.isnan(line) & (n_filled(others.T) > 0)
    line, others = line[ranked], others[:, ranked]
    if key.startswith(("total", "sum")):  # it may give the place that the total earns
        in_order = np.diff(np.nansum(others, axis=0)[np.argsort(line)]) >= 0
        return len(line) > 3 and bool(in_order.all())
    return any(key.startswith(word) and (line == f(others, axis=0)).all() for word, f in _SUMMARIES)


def _selection(sample: Sample, verdicts: dict[int, Verdict], option: str) -> Selection:
    doubtful = [k for k, verdict in verdicts.items() if verdict == "doubt"]
    kept = [k for k, verdict in verdicts.items() if verdict == "ranks"]
    if not doubtful:
        return Selection(kept)
    return Selection(sorted(kept + doubtful), _doubt(sample, kept, doubtful, option))


def _doubt(sample: Sample, kept: list[int], doubtful: Sequence[int], option: str) -> AmbiguityError:
    values = sample.cells.numbers[:, doubtful]
    one = len(doubtful) == 1
    choices = [(sorted([*kept, *doubtful]), "so"), (kept, "not")]
    return ambiguity(
        f"Column{'' if one else 's'} {listing(sample.names[k] for k in doubtful)}, with numbers "
        f"from {np.nanmin(values):g} to {np.nanmax(values):g}, may or may not be among the "
        f"{option}.",
        *(Candidate({option: pick_of(sample.table, at)}, when) for at, when in choices if at),
    )
