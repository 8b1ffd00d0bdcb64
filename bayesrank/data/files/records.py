"""JSON and JSON Lines, as tables of text."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesrank.data.files.decoding import Decoded
from bayesrank.data.files.grid import Grid, blocks_of, grid_of
from bayesrank.data.limits import check_table_cells
from bayesrank.data.table import Table
from bayesrank.errors import DataError, Option, listing

Record = dict[str, Any]

# Numbers stay as they are written, as in any other text file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_OBJECTS_OF_RANKS = ("rank", "ranks", "ranking", "rankings", "places", "positions")
_SEPARATORS = " \t\r\n\x1e"


class _Rows(NamedTuple):
    """Records or lists of cells, and the number by which a message names each."""

    values: list[Any]
    numbers: np.ndarray


def read_json(decoded: Decoded, sheet: str | int | None) -> list[Mapping[str, Grid | Table]]:
    """The tables of a document by name, and then those nested in their records, level by level."""
    try:
        documents = _documents(decoded.text)
        is_lines = len(documents.values) > 1
        level = {"": documents} if is_lines else _outermost(documents.values[0])
        sentence = f"The file is JSON{' Lines' if is_lines else ''} ({decoded.encoding})."
        levels: list[Mapping[str, Grid | Table]] = []
        while level:
            tables: dict[str, Grid | Table] = {}
            nested: dict[str, _Rows] = {}
            for name, rows in level.items():
                said = [sentence, f"The list {name!r} was read."] if name else [sentence]
                table, inner = _table(rows, said)
                if isinstance(table, Grid) or table.names:
                    tables[name] = table
                nested |= {f"{name}.{key}" if name else key: found for key, found in inner.items()}
            levels.append(tables)
            level = nested
    except json.JSONDecodeError as error:
        raise DataError(
            f"Line {error.lineno}, column {error.colno} is not JSON: {error.msg}, at "
            f"{error.doc[error.pos : error.pos + 20]!r}. Correct it there, or fetch the file "
            "again if it was cut short."
        ) from None
    except RecursionError:
        raise DataError("The JSON is nested too deeply to be a table.") from None
    except UnicodeEncodeError as error:
        raise DataError(
            f"The JSON has half of an escaped character in {error.object[:60]!r}. Correct it."
        ) from None
    if not any(levels):
        raise DataError("The JSON's records are empty. Check the export.")
    return levels if sheet is None else [_named(levels, str(sheet))]


def _named(levels: list[Mapping[str, Grid | Table]], name: str) -> Mapping[str, Grid | Table]:
    tables = {key: table for level in levels for key, table in level.items() if key}
    if name not in tables:
        remedy = f" takes one of {listing(tables)}." if tables else " does not apply. Leave it out."
        raise DataError(f"The JSON has no list {name!r}; " + Option.named("sheet") + remedy)
    return {name: tables[name]}


def _documents(text: str) -> _Rows:
    """One value after another, each numbered by the line on which it starts."""
    if text.startswith("{") and "}\n{" in text:
        # As one list, a record on each line takes half the time and memory.
        with suppress(json.JSONDecodeError):
            records = _DECODER.decode("[" + text.rstrip().replace("\n", ",\n") + "]")
            if len(records) == text.rstrip().count("\n") + 1:
                return _numbered(records)
    values: list[Any] = []
    lines: list[int] = []
    line, start, end = 1, 0, 0
    while True:
        while end < len(text) and text[end] in _SEPARATORS:
            end += 1
        if end == len(text) and values:
            return _Rows(values, np.array(lines))
        line += text.count("\n", start, end)
        start = end
        value, end = _DECODER.raw_decode(text, start)
        values.append(value)
        lines.append(line)


def _numbered(values: list[Any]) -> _Rows:
    return _Rows(values, np.arange(1, len(values) + 1))


def _outermost(value: Any) -> dict[str, _Rows]:
    """A list of rows, any of the shapes that pandas writes, or the lists inside a wrapper."""
    if not isinstance(value, dict):
        return {"": _numbered(value if isinstance(value, list) else [value])}
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and _is_list_of(value.get("data"), list):
        names = [str(name) for name in value["columns"]]
        if len(set(names)) < len(names) or {len(row) for row in value["data"]} != {len(names)}:
            return {"": _numbered([names, *value["data"]])}
        records = [dict(zip(names, row, strict=True)) for row in value["data"]]
        return {"": _numbered(_labelled(value.get("index"), records))}
    if "schema" in value and _is_list_of(value.get("data"), dict):
        for record in value["data"] if _counts_rows(r.get("index") for r in value["data"]) else ():
            del record["index"]
        return {"": _numbered(value["data"])}
    if _is_list_of(parts, list) and not any(_holds(part, dict | list) for part in parts):
        if len(set(map(len, parts))) > 1:
            raise DataError(
                f"The lists {listing(value)} differ in length, so they are not the columns of a "
                "table. Save a list of records, one for each row."
            )
        rows = zip(*parts, strict=True)
        return {"": _numbered([dict(zip(value, row, strict=True)) for row in rows])}
    if _is_list_of(parts, dict) and not any(_holds(part.values(), list) for part in parts):
        inner = list(dict.fromkeys(key for part in parts for key in part))
        if not _counts_rows(inner):
            return {"": _numbered(_labelled(list(value), parts))}
        check_table_cells("The JSON", len(inner) * len(parts))
        return {"": _numbered([{name: value[name].get(key) for name in value} for key in inner])}
    rows_of = {name: part for name, part in value.items() if _is_list_of(part, list)}
    return {name: _numbered(part) for name, part in rows_of.items()} or {"": _numbered([value])}


def _counts_rows(labels: Any) -> bool:
    return all(str(label).isdecimal() for label in labels)


def _labelled(labels: Any, records: list[Record]) -> list[Record]:
    """Records under their labels, unless those only number them."""
    if not isinstance(labels, list) or len(labels) != len(records) or _counts_rows(labels):
        return records
    return [{"label": label} | record for label, record in zip(labels, records, strict=True)]


def _holds(values: Any, kind: Any) -> bool:
    return any(isinstance(value, kind) for value in values)


def _is_list_of(values: Any, kind: type) -> bool:
    return isinstance(values, list) and set(map(type, values)) == {kind}


def _table(rows: _Rows, reading: list[str]) -> tuple[Grid | Table, dict[str, _Rows]]:
    """The rows as a table, and each list of records inside them as rows of its own."""
    if _is_list_of(rows.values, list):
        check_table_cells("The JSON", len(rows.values) * max(map(len, rows.values)))
        cells = ([_as_text(cell) or "" for cell in row] for row in rows.values)
        return grid_of(blocks_of(cells), ".", *reading), {}
    if not _is_list_of(rows.values, dict):
        odd = [n for n, value in zip(*rows[::-1], strict=True) if not isinstance(value, dict)]
        cause = f"Row {odd[0]} of the JSON is no record" if odd else "The JSON's list is empty"
        raise DataError(
            f'{cause}. Give a record for each row, as in {{"winner": "Ada", "loser": "Ben"}}.'
        )
    lists: dict[str, list[Any]] = {}
    columns = dict(_columns(rows.values, "", lists))
    check_table_cells("The JSON", len(columns) * len(rows.values))
    frame = pd.DataFrame({name: _text_column(cells) for name, cells in columns.items()})
    table = Table(frame.reindex(range(len(rows.values))), rows.numbers, is_text=True, decimals=".")
    inner = {name: _exploded(held, columns, rows.numbers) for name, held in lists.items()}
    return replace(table, reading=tuple(reading)), inner


def _text_column(cells: list[str | None]) -> pd.Series:
    text = pd.Series(pd.array(pa.array(cells, pa.large_string()), "str"))
    return text.mask(text.str.strip() == "")


def _columns(
    records: list[Record], prefix: str, lists: dict[str, list[Any]]
) -> Iterator[tuple[str, list[str | None]]]:
    """Flatten to `home_team` and `ranking_1`. Lists of records go to `lists`, as they are."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_table_cells("The JSON", len(keys) * len(records))
    for key in keys:
        name, cells = prefix + key, [record.get(key) for record in records]
        kinds = set(map(type, cells)) - {type(None)}
        if kinds == {dict} and key.lower() in _OBJECTS_OF_RANKS:
            inner = _columns([cell or {} for cell in cells], "", lists)
            yield from ((f"{name} [{item}]", ranks) for item, ranks in inner)  # as in a survey
        elif kinds == {dict}:
            yield from _distinct(_columns([c or {} for c in cells], f"{name}_", lists), keys)
        elif kinds == {list} and any(cells) and all(_is_list_of(c, dict) for c in cells if c):
            lists[name] = cells
        elif kinds == {list}:
            numbered = [
                {str(k): _as_choice(choice) for k, choice in enumerate(cell or (), 1)}
                for cell in cells
            ]
            yield from _distinct(_columns(numbered, f"{name}_", lists), keys)
        else:
            yield name, cells if kinds <= {str} else [_as_text(cell) for cell in cells]


def _distinct(
    columns: Iterator[tuple[str, list[str | None]]], taken: Mapping[str, Any]
) -> Iterator[tuple[str, list[str | None]]]:
    """Where `home_team` is a key already, the nested one is `home_team_`."""
    return ((f"{name}_" if name in taken else name, cells) for name, cells in columns)


def _exploded(lists: list[Any], outer: Mapping[str, list[Any]], numbers: np.ndarray) -> _Rows:
    """A row for each inner record, with the cells of the record that holds it."""
    if len(lists) == 1:  # a wrapper, whose own values describe the file
        return _numbered(lists[0])
    pairs = [(k, r) for k, held in enumerate(lists) for r in held or ()]
    check_table_cells("The JSON", len(pairs) * len(outer))
    outer = outer or {"contest": list(map(str, numbers))}  # all that tells the lists apart
    taken = {key for _, record in pairs for key in record}
    names = {key: f"outer_{key}" if key in taken else key for key in outer}
    records = [{names[key]: outer[key][k] for key in outer} | record for k, record in pairs]
    return _Rows(records, numbers[[k for k, _ in pairs]])


def _as_choice(choice: Any) -> Any:
    """An inner list is a tie."""
    is_tie = isinstance(choice, list) and not _holds(choice, dict | list)
    return "=".join(map(str, choice)) if is_tie else choice


def _as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    return _as_choice(cell) if _is_list_of(cell, str) else json.dumps(cell, ensure_ascii=False)
