"""Recognising a row per entry, and its columns: the contest, the item, the result and the team."""

from collections.abc import Hashable, Sequence

import numpy as np

from bayesrank.data.contests import contest_parts
from bayesrank.data.decision import CandidateReading, Options, ambiguity, decide
from bayesrank.data.files import grouping
from bayesrank.data.layouts.likeness import by_group, n_places
from bayesrank.data.sample import Sample
from bayesrank.data.table import Table, as_in_file, name_key
from bayesrank.data.usual_names import one_column, usual_columns, with_usual_columns
from bayesrank.errors import listing

_RESULTS = ("rank", "score", "time")


def named_parts(names: Sequence[Hashable], options: Options) -> tuple[bool, bool, bool]:
    """Whether a header, with the options given, names the contest, the item and the result."""

    def has(*wanted: str) -> bool:
        if given := [as_in_file(names, options[option]) for option in wanted if option in options]:
            return any(name in names for name in given)
        return any(usual_columns(names, option) for option in wanted)

    return "contest" in options or has("contest") or has("referee"), has("item"), has(*_RESULTS)


def entries(sample: Sample, options: Options) -> list[CandidateReading]:
    """The long layout, if the header names two of its three parts and the cells bear it out."""
    names = sample.names
    _, has_item, has_result = named_parts(names, options)
    given = [options[o] for o in ("contest", "referee") if o in options]
    groups = usual_columns(names, "contest") + usual_columns(names, "referee") + given
    grouped = [n for n in groups if n not in names or grouping.repeats(sample, names.index(n))]
    results = _result_columns(sample, options)
    if grouped and has_item:
        fits = True
    elif grouped and has_result and not has_item:
        at = [names.index(name) for name in grouped if name in names]
        fits = bool(results and _text_items(sample, at, list(results)))
    else:
        fits = bool(results) and bool(_unnamed_contests(sample, options))
    return [CandidateReading({"layout": "long"}, "each row is one item's result")] if fits else []


def long_options(sample: Sample, options: Options) -> tuple[Table, Options]:
    """All the options of `read_long` that the table bears out."""
    table, given = sample.table, options
    options = with_usual_columns(table, options, "item")
    results = [sample.names[k] for k in _result_columns(sample, options)]

    def groups_rows(name: Hashable) -> bool:
        return name not in results and grouping.repeats(sample, sample.position(name))

    options = with_usual_columns(table, options, "referee", "contest", borne_out=groups_rows)
    if "contest" not in options:
        unnamed = [] if "referee" in options else _unnamed_contests(sample, options)
        choices = [
            CandidateReading({"contest": grouping.joined_name(sample, at)}) for at in unnamed
        ]
        options |= decide("Several columns could tell the contests apart.", choices)
    if "contest" not in options and "referee" not in options:
        options = with_usual_columns(table, options, "contest")
    contest = options.get("contest", options.get("referee"))
    parts = [] if contest is None else contest_parts(table, contest)
    if not parts or not all(table.names.count(name) == 1 for name in parts):
        needed = [] if "score" in options else ["rank"]
        return table, with_usual_columns(table, options, *needed)
    for name in dict.fromkeys([*parts[: len(parts) == 1], options.get("referee")]):
        table = grouping.filled_down(table, name)
    if table is not sample.table or len(sample) < len(table):
        sample = Sample.whole_contests(table, parts[0], options.get("marks"))
    at = list(map(sample.position, parts))
    if "referee" in options and options["referee"] in table.names:
        at, options = _with_referee(sample, at, options, given)
    options["contest"] = given.get("contest", grouping.joined_name(sample, at))
    if "item" not in options:
        found = _text_items(sample, at, list(_result_columns(sample, options)))
        options |= one_column(table, [sample.names[k] for k in found], "item")
    if not {"rank", "score"} & options.keys():
        options |= _result(sample, sample.groups(at), options)
    result = options.get("rank", options.get("score"))
    if options.get("item") not in table.names or result not in table.names:
        return table, options  # the reader names what is missing
    item, outcome = sample.position(options["item"]), sample.position(result)
    if "contest" not in given:
        are_places = "rank" in options and not sample.cells.is_time[:, outcome].any()
        are_places = are_places and not usual_columns([result], "time")
        grouping.refuse_reused_labels(sample, at, item, outcome if are_places else None)
    if "side" not in options:
        options |= _side(sample, at, [item, outcome])
    return table, options


def _with_referee(
    sample: Sample, contest: list[int], options: Options, given: Options
) -> tuple[list[int], Options]:
    """Where several referees share a round, each one's ranking of it is a contest."""
    referee = sample.position(options["referee"])
    split = sample.groups([*contest, referee])
    if split.max() == sample.groups(contest).max():
        return contest, options
    plainly = "referee" in given or usual_columns([options["referee"]], "referee", tiers=1)
    ranks_several = (np.bincount(split) > 1).mean() >= 0.8
    if (
        "contest" not in given
        and ranks_several
        and (plainly or _has_repeats(sample, contest, options))
    ):
        return [*contest, referee], options
    return contest, options if plainly else {k: v for k, v in options.items() if k != "referee"}


def _has_repeats(sample: Sample, contest: list[int], options: Options) -> bool:
    if options.get("item") not in sample.names:
        return True
    item = sample.position(options["item"])
    return not grouping.are_distinct(sample, sample.groups(contest), item)


def _result_columns(sample: Sample, options: Options) -> dict[int, str]:
    """The columns that are named as results and hold some: each a rank, a score or a time."""
    names = sample.names
    for option in {"rank", "score"} & options.keys():
        return {k: option for k, name in enumerate(names) if name == options[option]}
    taken = [options.get(option) for option in ("contest", "item", "referee", "weight", "side")]
    has_results = sample.holds_results & sample.cells.is_filled.any(axis=0)
    free = [name for k, name in enumerate(names) if has_results[k] and name not in taken]
    found = {n: kind for kind in _RESULTS for n in usual_columns(free, kind, rivals=True)}
    sample.table.check_distinct(found)
    return {names.index(name): kind for name, kind in found.items()}


def _text_items(sample: Sample, contest: list[int], results: list[int]) -> list[int]:
    found = grouping.item_columns(sample, sample.groups(contest), [*contest, *results])
    return [k for k in found if not sample.holds_results[k]]


def _unnamed_contests(sample: Sample, options: Options) -> list[list[int]]:
    """Columns of any name in whose groups each item is once, and the ranks count from 1."""
    names = sample.names
    items = [options["item"]] if "item" in options else usual_columns(names, "item")
    results = _result_columns(sample, options)
    if not results:
        return []
    result, kind = next(iter(results.items()))
    if not items and kind == "rank":  # the only column of text may be the items
        texts = [name for k, name in enumerate(names) if not sample.holds_results[k]]
        items = texts if len(texts) == 1 else []
    if not items or items[0] not in names or not grouping.repeats(sample, names.index(items[0])):
        return []
    item, numbers = names.index(items[0]), sample.cells.numbers[:, result]

    def fits(groups: np.ndarray) -> bool:
        if not grouping.are_distinct(sample, groups, item):
            return False
        if kind == "rank" and not sample.cells.is_time[:, result].any():
            return grouping.hold_places(groups, numbers)
        is_run = np.count_nonzero(np.diff(groups)) == groups.max()
        return bool(is_run and np.bincount(groups)[:-1].min(initial=2) > 1)

    return grouping.groupings(sample, [item, *results], fits)


def _result(sample: Sample, groups: np.ndarray, options: Options) -> Options:
    """The column that sets the order. Places outrank points and times; rivals must agree."""
    numbers, names = sample.cells.numbers, sample.names
    kinds = _result_columns(sample, options)
    lines = {k: by_group(groups, numbers[:, k]) for k in kinds}
    kinds = {k: kinds[k] for k in kinds if (n_places(lines[k]) > 1).any()} or kinds
    ranks = [k for k in kinds if kinds[k] == "rank"]
    if any((numbers[:, k] <= 1).any() and _has_winners(lines[k]) for k in ranks):
        kinds = dict.fromkeys(ranks, "rank")
    candidates: dict[int, CandidateReading] = {}
    signed = {k: -lines[k] if kind == "score" else lines[k] for k, kind in kinds.items()}
    for k in sorted(kinds, key=lambda k: (kinds[k] != "rank", k)):
        if not any(_agree(signed[k], signed[j], kinds[k] != kinds[j]) for j in candidates):
            candidates[k] = CandidateReading({"score" if kinds[k] == "score" else "rank": names[k]})
    doubt = f"Columns {listing(names[k] for k in candidates)} could each set the order, and differ."
    chosen = decide(doubt, list(candidates.values()))
    if name_key(chosen.get("rank")) == "result":
        _refuse_measurements(sample, sample.position(chosen["rank"]))
    return chosen or with_usual_columns(sample.table, options, "rank")


def _has_winners(lines: np.ndarray) -> bool:
    """Whether most contests have a first place, which a world ranking or a seeding has not."""
    return bool((lines <= 1).any(axis=1).mean() > 0.5)


def _agree(one: np.ndarray, other: np.ndarray, allow_ties: bool) -> bool:
    """Whether two results put every contest in the same order, or one only ties more."""
    both = ~np.isnan(one + other)
    if not allow_ties and (np.isnan(one) != np.isnan(other)).any():
        return False
    one, other = np.where(both, one, np.nan), np.where(both, other, np.nan)
    order = np.lexsort((one, other))
    steps = [np.sign(np.diff(np.take_along_axis(x, order, axis=1))) for x in (one, other)]
    differ = steps[0] < 0 if allow_ties else np.abs(steps[0] - steps[1]) > 0
    return not differ.any()


def _refuse_measurements(sample: Sample, column: int) -> None:
    """A column named result may hold seconds or points, and those run in opposite directions."""
    name, values = sample.names[column], sample.cells.numbers[:, column]
    values = values[~np.isnan(values)]
    if sample.cells.is_time[:, column].any() or not len(values):
        return
    if values.min() != 1 or values.max() > len(sample.table) or (2 * values % 1).any():
        raise ambiguity(
            f"Column {str(name)!r} does not hold places from 1.",
            CandidateReading({"rank": name}, "lower is better"),
            CandidateReading({"score": name}, "higher is"),
        )


def _side(sample: Sample, contest: list[int], used: list[int]) -> Options:
    """A column holds teams if entries of a contest share its labels, and then always a result."""
    names, result = sample.names, used[1]
    n_contests = sample.groups(contest).max() + 1
    is_ranked = ~np.isnan(sample.cells.numbers[:, result])
    found: list[tuple[Hashable, bool]] = []
    for k, name in enumerate(names):
        if k in (*contest, *used) or names.count(name) > 1 or (sample.labels[:, k] < 0).any():
            continue
        sides = sample.groups([*contest, k])
        n_sides = sides.max() + 1
        if (
            not n_contests < n_sides < len(sample)
            or sample.groups([*contest, k, result]).max() >= n_sides
        ):
            continue
        has_mate = (np.bincount(sides)[sides] > 1) & is_ranked
        if usual_columns([name], "side") and has_mate.any():
            found.append((name, name_key(name) == "side" or has_mate.mean() > 0.5))
        elif has_mate.mean() > 0.8 and not sample.holds_results[k] and n_contests > 1:
            found.append((name, False))
    if sure := [name for name, is_sure in found if is_sure]:
        return {"side": sure[0]}
    if found:
        raise ambiguity(
            f"Entries that share a label in column {str(found[0][0])!r} always share their result.",
            CandidateReading({"side": found[0][0]}, "they are a team, whose strengths add"),
            CandidateReading({"side": False}, "they only tied"),
        )
    return {}
