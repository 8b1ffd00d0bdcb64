"""Best and worst of a few items: the best is first, the worst last, and the rest tie between."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Columns, Entries, Fields, assemble, name_of
from bayesrank.data.contests import contests_by_row, referee_column
from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import Labels, encode, others
from bayesrank.data.layouts.long import assemble_long, contest_and_referee, long_entries
from bayesrank.data.layouts.orderings import listed_items
from bayesrank.data.layouts.picking import Pick
from bayesrank.data.layouts.wide import row_names, split_columns
from bayesrank.data.marks import UNRANKED, Marks
from bayesrank.data.numbers import BLANKS
from bayesrank.data.table import Table, as_mapping, check_option, name_key
from bayesrank.errors import DataError, Option

CODES = {"1": 1.0, "+1": 1.0, "best": 1.0, "most": 1.0, "b": 1.0, "0": 0.0, "neither": 0.0}
CODES |= {"-1": -1.0, "worst": -1.0, "least": -1.0, "w": -1.0}
"""What one column of a row per entry may hold."""
TICKS = {"1": 1.0, "true": 1.0, "yes": 1.0, "x": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}
"""What a column each for the best and the worst may hold, in a row per entry."""


def read_best_worst(
    table: Table,
    best: Hashable | None = None,
    worst: Hashable | None = None,
    items: Pick | None = None,
    item: Hashable | None = None,
    score: Hashable | None = None,
    contest: Hashable | Sequence[Hashable] | None = None,
    referee: Hashable | None = None,
    weight: Hashable | None = None,
    marks: Marks = None,
    outcome_is: str | None = None,
) -> Fields:
    """Read a row per contest, or a row per entry; see `Rankings.from_best_worst`."""
    answers = [best, worst] if score is None else [score]
    if None in answers or (items is None) == (item is None) or (item is None and score is not None):
        raise DataError(
            "For a row per contest, name the columns of the items shown with " + Option("items")
            + ", and the answers with " + Option("best") + " and " + Option("worst")
            + ". For a row per entry, pass " + Option("contest") + ", " + Option("item")
            + ", and " + Option("score") + " for a column of 1, 0 and -1."
        )  # fmt: skip
    if items is not None:
        return _by_contest(table, best, worst, items, contest, referee, weight, marks, outcome_is)
    parts, referee = contest_and_referee(table, contest or "contest", referee)
    if score is not None:
        value = _coded(table, score, "score", CODES)
        if (value == 0).any():  # beside zeros, an empty cell was not shown
            empty = np.isnan(value)
            table, value = table.without(empty, "items not shown"), value[~empty]
        is_best, is_worst = value == 1, value == -1
    else:
        is_best = _coded(table, best, "best", TICKS) == 1
        is_worst = _coded(table, worst, "worst", TICKS | {"-1": 1.0}) == 1
    entries, contests = long_entries(table, parts, item)
    entries = replace(
        entries,
        rank=_ranks(table, entries.contest, entries.source, is_best, is_worst),
        shown=pd.Series(entries.contest).groupby(entries.contest).cumcount().to_numpy(np.int32),
    )
    return assemble_long(table, entries, contests, parts, item, answers, referee, weight)


def plain(cell: object) -> str:
    """A cell as `CODES` and `TICKS` spell it."""
    text = unicodedata.normalize("NFKC", str(cell)).strip().casefold()
    return "-1" if text in ("(1)", "1-", "−1") else re.sub(r"(?<=\d)[.,]0+$", "", text)


def _coded(table: Table, name: Hashable, option: str, meanings: dict[str, float]) -> np.ndarray:
    codes, distinct = encode(table.column(name, option))
    cells = [plain(cell) for cell in distinct]
    for code, cell in enumerate(cells):
        if cell not in meanings and cell not in BLANKS:
            raise DataError(
                f"Row {table.row[np.argmax(codes == code)]} has {str(distinct[code])!r} in column "
                f"{str(name)!r}, which should hold "
                + ("1 for the best, -1 for the worst, else 0." if option == "score" else "1 or 0.")
            )
    return np.array([*(meanings.get(cell, np.nan) for cell in cells), np.nan])[codes]


def _ranks(
    table: Table, contest: np.ndarray, source: np.ndarray, is_best: np.ndarray, is_worst: np.ndarray
) -> np.ndarray:
    """Places from the answers. Where only the best is given, the rest are unranked."""
    n_best, n_worst = (np.bincount(contest, chosen)[contest] for chosen in (is_best, is_worst))
    faults = {
        "gives one item as both the best and the worst": is_best & is_worst,
        "is in a contest with more than one best": is_best & (n_best > 1),
        "is in a contest with more than one worst": is_worst & (n_worst > 1),
    }
    for fault, found in faults.items():
        if found.any():
            raise DataError(
                f"Row {table.row[source[found.argmax()]]} {fault}{others(found.sum())}. Correct "
                "the answer or leave it empty, and check which columns tell contests apart."
            )
    return np.select([is_best, is_worst, n_worst > 0], [1.0, 3.0, 2.0], UNRANKED)


def _by_contest(
    table: Table,
    best: Hashable,
    worst: Hashable,
    items: Pick,
    contest: Hashable | None,
    referee: Hashable | None,
    weight: Hashable | None,
    marks: Marks,
    outcome_is: str | None,
) -> Fields:
    referee = referee_column(table, referee)
    used = {best, worst, contest, referee, weight}
    table, cells = split_columns(table, items, "items", used, least=1)
    shown = listed_items(table, cells)
    is_best, is_worst = _chosen(table, shown, list(cells), (best, worst), marks, outcome_is)
    entries = replace(
        shown,
        rank=_ranks(table, shown.contest, shown.source, is_best, is_worst),
        shown=shown.rank.astype(np.int32),
    )
    contests = contests_by_row(table, referee, weight, row_names(table, contest))
    columns = Columns(name_of(contest) or "contest", referee=name_of(referee))
    return assemble(table, entries, contests, columns, used)


def position_codes(headings: Sequence[Hashable], size: int) -> dict[str, int]:
    """The ways to point at a column of the items shown: B, 2, Option B, or its heading."""
    codes: dict[str, int] = {}
    for position in range(size):
        codes |= {str(position + 1): position, chr(ord("a") + position): position}
    for position, heading in enumerate(headings if len(headings) > 1 else ()):
        codes[name_key(heading)] = position
        if ending := re.search(r"(?:(?<![a-zA-Z])[a-z]|(?<![A-Z])[A-Z]|[0-9]+)$", str(heading)):
            codes[ending[0].lower()] = position
    return codes


def _chosen(
    table: Table,
    shown: Entries,
    headings: list[Hashable],
    columns: tuple[Hashable, Hashable],
    marks: Marks,
    outcome_is: str | None,
) -> np.ndarray:
    """Which entries are the best, and which the worst; the answers are all names or all codes."""
    answers = encode(pd.concat(list(map(table.column, columns, ("best", "worst")))).astype("str"))
    spelled = [plain(name) for name in answers.names]
    names = [plain(name) for name in shown.item.names]
    none = (BLANKS - set(names)) | set(map(plain, as_mapping("marks", marks, "{'?': 'absent'}")))
    given = np.array([*(cell not in none for cell in spelled), False])[answers.codes].reshape(2, -1)
    positions = position_codes(headings, int(shown.rank.max(initial=0)) + 1)
    exact = {str(name): k for k, name in enumerate(shown.item.names)}
    loose = {name: k for k, name in enumerate(names)}
    by_name = [exact.get(a, loose.get(plain(a), -1)) for a in answers.names]
    by_code = [positions.get(name_key(cell), -1) for cell in spelled]
    readings = {
        "name": _pointed(answers, by_name, shown.contest, shown.item.codes),
        "code": _pointed(answers, by_code, shown.contest, shown.rank),
    }
    if outcome_is is not None:
        check_option("outcome_is", outcome_is, readings)
        readings = {outcome_is: readings[outcome_is]}
    missed = {
        how: given & (np.array([np.bincount(shown.contest, c, len(table)) for c in chosen]) == 0)
        for how, chosen in readings.items()
    }
    fitting = [readings[how] for how in readings if not missed[how].any()]
    if len(fitting) > 1 and (fitting[0] != fitting[1]).any():
        raise ambiguity(
            "The best and the worst could be the items' names, or the positions of their columns.",
            *(CandidateReading({"outcome_is": how}) for how in readings),
        )
    if fitting:
        return fitting[0] & given[:, shown.contest]
    closest = min(missed.values(), key=np.sum)
    column, row = divmod(int(closest.argmax()), len(table))
    cell = answers.names[answers.codes[closest.argmax()]]
    raise DataError(
        f"Row {table.row[row]} has {cell!r} in column {str(columns[column])!r}, which is none of "
        f"the items shown in that row{others(closest.sum())}. Correct it or, if it means no "
        "answer, pass " + Option(marks={cell: "absent"}) + "."
    )


def _pointed(answers: Labels, meant: list[int], row: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each of the two answers, the entries whose own value is the one that it means."""
    return np.array([*meant, -1])[answers.codes].reshape(2, -1)[:, row] == own
