"""The wins layout: a row and a column per item, whose cells count how often one beat the other."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Fields
from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import read_labels
from bayesrank.data.layouts.pairs import read_pairs
from bayesrank.data.numbers import is_blank, read_numbers
from bayesrank.data.pairs.names import key_of, words_of
from bayesrank.data.table import UNUSED_ITEMS, Table, check_option
from bayesrank.errors import DataError, Option, listing

_TOTALS = ("total", "totals", "sum", "all", "wins", "losses", "totalwins", "totallosses")
_NO_MATCH = ("x", "×", "*", "\\", "/")
_COUNT = re.compile("[0-9½][0-9½.,]*")
_FRACTIONS = {"^½$": "0.5", "½$": ".5"}


def _arranged(table: Table) -> Table:
    """The column that names most columns first, and without columns that hold only remarks."""
    keys = {_key(str(name)) for name in table.names}
    head = [column.dropna().astype("str") for _, column in table.frame.head(50).items()]
    texts = [k for k, cells in enumerate(head) if len(cells) and not _holds_counts(cells)]
    first = max(texts, key=lambda k: len(keys.intersection(map(_key, head[k]))), default=0)
    items = set(map(_key, table.frame.iloc[:, first].dropna().astype("str")))
    remarks = [k for k in texts if k != first and _key(str(table.names[k])) not in items]
    kept = [first, *(k for k in range(len(head)) if k != first and k not in remarks)]
    table = table.counting("columns of text", len(remarks))
    return replace(table, frame=table.frame.iloc[:, kept], places=None)


def _holds_counts(cells: pd.Series) -> bool:
    return any(_COUNT.fullmatch(cell.strip()) for cell in cells)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _labels(table: Table) -> tuple[pd.Index, pd.Index]:
    """The names down the first column, and those along the top, whose case may differ."""
    rows = pd.Index(table.frame.iloc[:, 0].astype("str").str.strip().str.normalize("NFC"))
    columns = [unicodedata.normalize("NFC", str(name)) for name in table.names[1:]]
    spelled = {_key(name): name for name in rows.dropna() if name not in columns}
    return rows, pd.Index(
        [n if n in rows else spelled.get(_key(n), n) for n in columns], dtype="str"
    )


def _are_totals(names: pd.Index, opposite: pd.Index) -> np.ndarray:
    """A last name such as Total heads no item, unless an item's cell with itself says so."""
    totals = np.zeros(len(names), bool)
    totals[-1:] = [key_of(name) in _TOTALS and name not in opposite for name in names[-1:]]
    return totals


def _cells(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The numbers beside the first column, or NaN; and which cells are no count."""
    body = table.frame.iloc[:, 1:]
    text = pd.concat([column.astype("str") for _, column in body.items()], ignore_index=True)
    text = text.str.strip().replace(_FRACTIONS, regex=True)
    numbers = read_numbers(text, table.decimals, table.names[1])
    blank = is_blank(text) | text.str.lower().isin(_NO_MATCH).to_numpy()
    wrong = ~blank & ~(numbers >= 0)
    return numbers.reshape(body.shape[::-1]).T, wrong.reshape(body.shape[::-1]).T


def _without_margins(
    rows: pd.Index, columns: pd.Index, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows and columns are items. Margins are named as totals, and hold the sums."""
    down, across = ~_are_totals(rows, columns), ~_are_totals(columns, rows)
    if rows[-1] == columns[-1] and key_of(rows[-1]) in _TOTALS and cells[-1, -1] > 0:
        down[-1] = across[-1] = False
    inner = np.nan_to_num(cells[down][:, across])
    if not down[-1] and not np.allclose(np.nan_to_num(cells[-1, across]), inner.sum(axis=0)):
        down[-1] = True
    if not across[-1] and not np.allclose(np.nan_to_num(cells[down, -1]), inner.sum(axis=1)):
        across[-1] = True
    return down, across


def is_win_matrix(table: Table) -> bool:
    """Whether the same items head rows and columns, and none has a count against itself."""
    if len(table.names) < 3 or not 2 <= len(table) <= 2 * len(table.names):
        return False
    names, table = table.names, _arranged(table)
    if len(table.names) < 3:
        return False
    rows, columns = _labels(table)
    shared = rows.intersection(columns)
    has_corner = _corner(table) is not None and table.names == names
    if len(shared) <= (0 if has_corner else max(len(rows), len(columns)) / 2) or not rows.is_unique:
        return False
    cells, wrong = _cells(table)
    if not columns.is_unique or wrong.all(axis=0).any() or 2 * wrong.sum() > (cells >= 0).sum():
        return False
    down, across = _without_margins(rows, columns, cells)
    rows, columns, cells = rows[down], columns[across], cells[down][:, across]
    shared = rows.intersection(columns)
    if (cells[rows.get_indexer(shared), columns.get_indexer(shared)] > 0).any():
        return False
    for layout, lines, line in (("ranks", cells, "row"), ("sheet", cells.T, "column")):
        if len(shared) > 2 and all(map(_is_ranking, lines)):
            raise ambiguity(
                "The same names head the rows and the columns.",
                CandidateReading(
                    {"layout": "wins"}, "a cell counts how often its row beat its column"
                ),
                CandidateReading({"layout": layout}, f"each {line} ranks the others"),
            )
    if (np.nan_to_num(cells) % 0.5).any():
        raise DataError(
            "The table looks like a matrix of wins, but holds fractions. Shares do not say how "
            "many matches there were: give counts, or pass "
            + Option(layout="wins")
            + " to take these as counts."
        )
    if not has_corner and len(alone := rows.symmetric_difference(columns)):
        raise DataError(
            f"The table looks like a matrix of wins, but {listing(alone)} head only a row or only "
            "a column. Spell each item alike in both, and remove what is no item; or, if all are "
            "items, pass " + Option(layout="wins") + "."
        )
    return True


def _corner(table: Table) -> str | None:
    """Where the winners are, if the corner says so, as a cross-tabulation's does."""
    first = "".join(words_of(str(table.names[0]))[:1]).removesuffix("s")
    return {"winner": "rows", "loser": "columns"}.get(first)


def _is_ranking(line: np.ndarray) -> bool:
    places = np.sort(line[line > 0])
    return places.max(initial=0) > 1 and bool((places == np.searchsorted(places, places) + 1).all())


def read_wins(table: Table, winners: str | None = None, self_comparisons: str = "error") -> Fields:
    """Read a matrix of wins. The winners head its rows, unless its corner says that losers do."""
    if len((table := _arranged(table)).names) < 3:
        raise DataError(
            "A matrix of wins needs a column of names, and then a column for each item."
        )
    winners = winners or _corner(table) or "rows"
    check_option("winners", winners, ["rows", "columns"])
    table.check_distinct(table.names)
    read_labels(table, table.names[0], "item")
    (rows, columns), (cells, wrong) = _labels(table), _cells(table)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise DataError(
            f"Row {table.row[row]} has {str(table.frame.iloc[row, column + 1])!r} in column "
            f"{columns[column]!r}. A cell counts wins, so it must be a number, zero or more."
        )
    down, across = _without_margins(rows, columns, cells)
    table = table.counting("rows and columns of totals", (~down).sum() + (~across).sum())
    row, column = np.nonzero((cells > 0) & down[:, None] & across)
    sides = [rows[row], columns[column]][:: 1 if winners == "rows" else -1]
    frame = pd.DataFrame({"a": sides[0], "b": sides[1], "wins": cells[row, column]})
    table = table.counting(
        UNUSED_ITEMS,
        len(rows[down].union(columns[across]).difference(sides[0].append(sides[1]))),
    )
    other = "columns" if winners == "rows" else "rows"
    table = table.noting(
        f"The winners head the {winners}. If they head the {other}, pass "
        + Option(winners=other)
        + "."
    )
    pairs = replace(table, frame=frame, row=table.row[row], index=None, places=None, is_text=False)
    return read_pairs(
        pairs, winner="a", loser="b", weight="wins", self_comparisons=self_comparisons
    )
