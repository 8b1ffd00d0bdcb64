"""Recognising answers that give the best and the worst of a few items."""

import re
from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np

from bayesrank.data.contests import contest_parts
from bayesrank.data.decision import CandidateReading, Options, decide
from bayesrank.data.files import grouping
from bayesrank.data.layouts.best_worst import CODES, TICKS, plain, position_codes
from bayesrank.data.layouts.joined_orders import as_text, separator_in
from bayesrank.data.layouts.likeness import are_best_and_worst, are_places, by_group, n_tied
from bayesrank.data.layouts.picking import pick_columns, pick_of
from bayesrank.data.numbers import BLANKS
from bayesrank.data.sample import Sample
from bayesrank.data.table import name_key
from bayesrank.data.usual_names import names_a_person, one_column, usual_columns

_BEST = {"best", "most", "pos", "positive", "top", "favourite", "favorite", "preferred"}
_WORST = {"worst", "least", "neg", "negative", "bottom"}
_MEMBER = re.compile(r"(.*?)([0-9]+|[a-z])")
_MOST_ROWS = 0.8


def best_and_worst(sample: Sample, options: Options) -> list[CandidateReading]:
    """Each way in which the table holds such answers, with the options that read it."""
    if {"rank", "side", "unranked", "a", "b", "winner", "loser", "outcome"} & options.keys():
        return []
    if len(sample) < len(sample.table) and _score_columns(sample, options):
        # A frame that was melted is sorted by item, so its first rows hold no whole contest.
        person = [*filter(names_a_person, sample.names), sample.names[0]][0]
        if sample.names.count(person) == 1:
            sample = Sample.whole_contests(sample.table, person, sample.marks)
    found: list[Options] = []
    for best, worst in [] if "score" in options else _answer_columns(sample.names, options):
        answers = {"best": sample.names[best], "worst": sample.names[worst]}
        ticks = [_coded(sample, k, TICKS | {"-1": 1.0}) for k in (best, worst)]
        if "items" in options:
            picked = pick_columns(sample.table, options["items"], "items")
            if best not in picked and _share_chosen(sample, picked, best, worst)[0] >= _MOST_ROWS:
                found.append(answers)
        elif ticks[0] is not None and ticks[1] is not None:
            value = np.nan_to_num(ticks[0]) - np.nan_to_num(ticks[1])
            found += [answers | f for f in _by_entry(sample, options, value, [best, worst])]
        elif shown := _shown_columns(sample, best, worst):
            # In a few rows, a column of items may by chance share no name with the others.
            is_sure = len(sample) > 5 or len(shown) == 1 or shown in _families(sample.names)
            found.append(answers | ({"items": pick_of(sample.table, shown)} if is_sure else {}))
    if not found and not {"items", "contests", "best", "worst"} & options.keys():
        for column, value in _score_columns(sample, options).items():
            score = {"score": sample.names[column]}
            found += [score | f for f in _by_entry(sample, options, value, [column])]
    return [CandidateReading({"layout": "best-worst"} | f) for f in found]


def _words(name: Hashable) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))


def _answer_columns(names: Sequence[Hashable], options: Options) -> list[tuple[int, int]]:
    """Pairs of columns named alike but for best and worst, most and least, or pos and neg."""
    words = [_words(name) for name in names]
    worst = [k for k, w in enumerate(words) if w & _WORST]
    best = [k for k, w in enumerate(words) if w & _BEST and k not in worst]
    best, worst = (
        [k for k, name in enumerate(names) if name == options[option]] if option in options else at
        for option, at in (("best", best), ("worst", worst))
    )
    pairs = list(product(best, worst))
    return [(b, w) for b, w in pairs if (words[b] ^ words[w]) <= _BEST | _WORST] or pairs[:8]


def _coded(sample: Sample, column: int, meanings: dict[str, float]) -> np.ndarray | None:
    """A column's values, if it holds nothing but these codes and empty cells."""
    cells = sample.text[:, column].tolist()
    values = {}
    for cell in set(cells):
        if (key := plain(cell)) not in meanings and key not in BLANKS:
            return None
        values[cell] = meanings.get(key, np.nan)
    return np.array([values[cell] for cell in cells])


def _families(names: Sequence[Hashable]) -> list[list[int]]:
    """The sets of columns whose names differ only in a last letter or number."""
    found: dict[tuple[str, bool], list[int]] = {}
    for k, name in enumerate(names):
        if match := _MEMBER.fullmatch(name_key(name)):
            found.setdefault((match[1], match[2].isdecimal()), []).append(k)
    return [family for family in found.values() if len(family) > 1]


def _shown_columns(sample: Sample, best: int, worst: int) -> list[int]:
    """The columns of the items shown, in which nearly all the answers must be found."""
    free = [k for k in range(len(sample.names)) if k not in (best, worst)]
    fitting = {}
    for family in _families(sample.names):
        share, by_name = _share_chosen(sample, family, best, worst)
        if share >= _MOST_ROWS:
            fitting[tuple(family)] = not sample.holds_results[family].all(), by_name >= _MOST_ROWS
    fitting = {family: fit for family, fit in fitting.items() if fit == max(fitting.values())}
    picks = [CandidateReading({"items": pick_of(sample.table, family)}) for family in fitting]
    if decide("Several sets of columns could hold the items shown.", picks):
        return list(next(iter(fitting)))
    return _shown_by_cells(sample, free, sample.text[:, [best, worst]])


def _share_chosen(sample: Sample, shown: list[int], best: int, worst: int) -> tuple[float, float]:
    """The share of the answers that point at these columns in any way, and by an item's name."""
    labels = np.where(sample.labels < 0, np.nan, sample.labels)[:200]
    answers, cells = sample.text[:200, [best, worst]], sample.text[:200, shown]
    if (n_tied(labels[:, shown]) == 0).mean() < _MOST_ROWS:
        return 0, 0
    # These may be the ranks of items, two of which are called Best and Worst.
    numbers = sample.cells.numbers[:200, [*shown, best, worst]]
    if sample.holds_results[[*shown, best, worst]].all() and are_places(numbers).all():
        return 0, 0
    size = len(shown) if len(shown) > 1 else 26
    codes = list(position_codes([sample.names[k] for k in shown], size))
    lists = [re.split("[;|,\n]", row[0]) if len(row) == 1 else row for row in cells]
    by_name = _share_found(answers, [list(map(plain, row)) for row in lists])
    return max(by_name, _share_found(answers, [codes] * len(cells))), by_name


def _shown_by_cells(sample: Sample, free: list[int], answers: np.ndarray) -> list[int]:
    """Without names to go by: one column that lists the items, or all that draw on their names."""
    chosen = set(answers.ravel()) - {""}
    texts = [k for k in free if not sample.holds_results[k]]
    for k in texts:
        if separator := separator_in(as_text(sample.frame.iloc[:200, k])):
            lists = [re.sub(r"[\[\]'\"]", "", cell).split(separator) for cell in sample.text[:, k]]
            if _share_found(answers, [list(map(plain, shown)) for shown in lists]) >= _MOST_ROWS:
                return [k]
    shown = [k for k in texts if chosen & set(sample.text[:, k])]
    names = set(sample.text[:, shown].ravel()) - {""}
    shown = [k for k in texts if names & set(sample.text[:, k])]
    cells = [[plain(cell) for cell in row] for row in sample.text[:, shown]]
    return shown if _share_found(answers, cells) >= _MOST_ROWS else []


def _share_found(answers: np.ndarray, valid: list[list[str]]) -> float:
    found = [
        plain(cell) in row or name_key(plain(cell)) in row
        for cells, row in zip(answers, valid, strict=True)
        for cell in cells
        if plain(cell) not in BLANKS
    ]
    return sum(found) / max(len(found), 1)


def _score_columns(sample: Sample, options: Options) -> dict[int, np.ndarray]:
    """The columns of 1, 0 and -1, unless another is named as the result."""
    if "score" in options:
        named = [options["score"]]
    else:
        named = usual_columns(sample.names, "rank") + usual_columns(sample.names, "score")
    found = {}
    for k, name in enumerate(sample.names):
        value = _coded(sample, k, CODES) if name in named or not named else None
        if value is not None and (value == 1).any() and (value == -1).any():
            found[k] = value
    return found if len(found) < 3 and len(found) >= len(named) else {}


def _by_entry(
    sample: Sample, options: Options, value: np.ndarray, answers: list[int]
) -> list[Options]:
    """The contests that have one best and one worst each, their items, and who answered."""
    answered = np.nan_to_num(value)

    def fits(groups: np.ndarray) -> bool:
        lines = by_group(groups, answered)
        lines = lines[(np.nan_to_num(lines) != 0).any(axis=1)]
        return len(lines) > 0 and are_best_and_worst(lines).mean() >= _MOST_ROWS

    names = sample.names
    taken = [*answers, *(k for k, n in enumerate(names) if n == options.get("item"))]
    if "contest" in options:
        parts = contest_parts(sample.table, options["contest"])
        if not set(parts) <= set(names):
            return []
        found = [at for at in [list(map(sample.position, parts))] if fits(sample.groups(at))]
    else:
        found = grouping.groupings(sample, taken, fits)
    return [
        {"contest": grouping.joined_name(sample, at)} | item | _referee(sample, at, taken)
        for at in found
        if (item := _item(sample, options, at, taken))
    ]


def _item(sample: Sample, options: Options, contest: list[int], taken: list[int]) -> Options:
    if "item" in options:
        return {"item": options["item"]}
    columns = grouping.item_columns(sample, sample.groups(contest), [*contest, *taken])
    return one_column(sample.table, [sample.names[k] for k in columns], "item")


def _referee(sample: Sample, contest: list[int], taken: list[int]) -> Options:
    """A column named for people that no contest varies in; or what is joined to a task's number."""
    n_contests = sample.groups(contest).max()
    steady = [
        name
        for k, name in enumerate(sample.names)
        if k not in taken and sample.groups([*contest, k]).max() == n_contests
    ]
    parts = [sample.names[k] for k in contest]
    not_tasks = [name for name in parts if not usual_columns([name], "task")]
    people = usual_columns(steady, "referee") or [name for name in steady if names_a_person(name)]
    people = people or (not_tasks if len(parts) == 2 and len(not_tasks) == 1 else [])
    return {"referee": people[0]} if people else {}
