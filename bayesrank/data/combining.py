"""Several sets of rankings as one. Items and referees are matched by name, and contests never."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.formula.columns import label
from bayesrank.data.labels import Labels, encode, pooled, warn_of_lookalikes
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import as_in_file
from bayesrank.errors import DataError, Option, warn

_FEW = 10  # contests, which may well go the same way twice


def combined(parts: Mapping[str, Rankings], column: str | None = None) -> Rankings:
    """Put the contests of named parts one after another.

    Where contests of different parts share a label, every label gets its part's name in front.
    A covariate that a part lacks is empty there. `column` names a new one, of the parts' names.
    """
    rows = _appended([pd.Index(data.row).astype("str") for data in parts.values()])
    sizes = [data.n_entries for data in parts.values()]
    sources = pd.Index(list(map(repr, parts)), dtype="str").repeat(sizes)
    return _joined(parts, column, rows + " of " + sources)


def appended(old: Rankings, new: Rankings) -> Rankings:
    """Add contests to some that are fitted already. Numbered ones go on from the old numbers."""
    if new.n_contests >= old.n_contests > _FEW:
        opening = new.subset(np.arange(old.n_contests))
        if opening.fingerprint == old.fingerprint and opening.contests.equals(old.contests):
            warn(
                f"The new data open with the same {old.n_contests:,} results as the fit has, which "
                "now count twice. Give only the contests that are new."
            )
    are_numbered = old.contests.dtype.kind == new.contests.dtype.kind == "i"
    if are_numbered and new.contests.isin(old.contests).any():
        shift = int(old.contests.max()) + 1 - int(new.contests.min())
        new = replace(new, contests=new.contests.astype(np.int64) + shift)
    rows = _appended(_alike([pd.Index(old.row), pd.Index(new.row)]))
    whole = _joined({"earlier data": old, "new data": new}, None, rows)
    return replace(whole, missing="drop") if new.missing == "drop" else whole


def _joined(parts: Mapping[str, Rankings], column: str | None, rows: pd.Index) -> Rankings:
    names, each = list(parts), list(parts.values())
    first = each[0]
    _check_referees(parts)
    item, items = _pooled([Labels(data.item, data.items) for data in each])
    contests = _contests(names, each)
    referee, referees = np.arange(len(contests), dtype=np.int32), contests
    if first.has_referees:
        referee, referees = _pooled([Labels(data.referee, data.referees) for data in each])
    covariates = _covariates([data.covariates for data in each])
    if column is not None:
        while column in covariates or any(column in data.column_names for data in each):
            column += "_"
        covariates[column] = pd.array(names, "str").repeat([data.n_entries for data in each])
    starts = np.cumsum(np.concatenate([[0], *(np.diff(data.starts) for data in each)]))
    whole = replace(
        first,
        items=items,
        item=item,
        contests=contests,
        referees=referees,
        referee=referee,
        starts=starts,
        weight=np.concatenate([data.weight for data in each]),
        place=np.concatenate([data.place for data in each]),
        unranked=np.concatenate([data.unranked for data in each]),
        as_listed=_as_listed(each),
        shown=_shown(each),
        covariates=covariates,
        row=rows,
        left_out=dict(sum((Counter(data.left_out) for data in each), Counter())),
        reading=_reading(parts),
        sources=tuple(dict.fromkeys(name for data in each for name in data.sources)),
        **_sides(each),
    )
    return replace(whole, reading=whole.reading + _lookalikes(whole))


def _check_referees(parts: Mapping[str, Rankings]) -> None:
    by_kind = {data.has_referees: name for name, data in parts.items()}
    if len(by_kind) > 1:
        raise DataError(
            f"{by_kind[True]!r} says who gave each ranking, and {by_kind[False]!r} does not. Give "
            "each the same column of referees, and name it in " + Option("referee") + "."
        )


def _appended(indexes: Sequence[pd.Index]) -> pd.Index:
    return indexes[0].append(list(indexes[1:]))


def _alike(indexes: list[pd.Index]) -> list[pd.Index]:
    """Labels of one type: 7 in a Parquet file is the "7" of a text file."""
    if len({index.dtype for index in indexes}) == 1:
        return indexes
    return [pd.Index(index.map(label), dtype="str") for index in indexes]


def _pooled(columns: list[Labels]) -> tuple[np.ndarray, pd.Index]:
    names = _alike([column.names for column in columns])
    codes, together = pooled(*(Labels(c.codes, n) for c, n in zip(columns, names, strict=True)))
    return np.concatenate(codes), together


def _contests(names: list[str], each: list[Rankings]) -> pd.Index:
    labels = _alike([data.contests for data in each])
    if (plain := _appended(labels)).is_unique:
        return plain
    return _appended([f"{n}: " + own.astype("str") for n, own in zip(names, labels, strict=True)])


def _as_listed(each: list[Rankings]) -> np.ndarray | None:
    if all(data.as_listed is None for data in each):
        return None
    return np.concatenate(
        [np.zeros(d.n_contests, bool) if d.as_listed is None else d.as_listed for d in each]
    )


def _shown(each: list[Rankings]) -> np.ndarray | None:
    known = [data.shown for data in each if data.shown is not None]
    return np.concatenate(known) if len(known) == len(each) else None


def _sides(each: list[Rankings]) -> dict[str, Any]:
    """Beside teams, an item on its own is a side of one."""
    if all(data.side is None for data in each):
        return {}
    codes, labels, offset = [], [], 0
    for data in each:
        side = np.arange(data.n_entries, dtype=np.int32) if data.side is None else data.side
        own = data.items[data.item] if data.side is None else data.sides
        codes.append(side + offset)
        labels.append(pd.RangeIndex(side[-1] + 1) if own is None else own)
        offset += int(side[-1]) + 1
    return {"side": np.concatenate(codes), "sides": _appended(_alike(labels))}


def _covariates(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Match columns in any case or spacing."""
    names: list[str] = []
    renamed = []
    for frame in frames:
        free = [name for name in names if name not in frame]
        spelling = {name: name if name in names else as_in_file(free, name) for name in frame}
        if len(set(spelling.values())) == len(spelling):
            frame = frame.rename(columns=spelling)
        names += [name for name in frame if name not in names]
        renamed.append(frame)
    lengths = [len(frame) for frame in frames]
    columns = {name: _stacked([frame.get(name) for frame in renamed], lengths) for name in names}
    return pd.DataFrame(columns, index=pd.RangeIndex(sum(lengths)))


def _stacked(columns: list[pd.Series | None], lengths: list[int]) -> pd.Series:
    """Numbers if every part that has a value has numbers; else of the parts' one type, or text."""
    starts = np.cumsum([0, *lengths])
    filled = [
        column.set_axis(pd.RangeIndex(start, start + len(column)))
        for column, start in zip(columns, starts, strict=False)
        if column is not None and column.notna().any()
    ] or [pd.Series(dtype="str")]
    is_whole = len(filled) == len(columns)
    if all(map(pd.api.types.is_numeric_dtype, filled)):
        if not is_whole or len({column.dtype for column in filled}) > 1:
            filled = [column.astype(np.float64) for column in filled]
    elif len({column.dtype for column in filled}) > 1:
        filled = [_as_text(column) for column in filled]
    return pd.concat(filled).reindex(pd.RangeIndex(starts[-1]))


def _as_text(column: pd.Series) -> pd.Series:
    codes, distinct = encode(column)
    labels = pd.array([label(value) for value in distinct], "str")
    return pd.Series(labels.take(codes, allow_fill=True), column.index)


def _reading(parts: Mapping[str, Rankings]) -> tuple[str, ...]:
    """What holds for all parts is said once, and the rest under each part's name."""
    counts = Counter(sentence for data in parts.values() for sentence in set(data.reading))
    shared = [s for s in next(iter(parts.values())).reading if counts[s] == len(parts)]
    own = (
        f"{name!r}: " + sentence
        for name, data in parts.items()
        for sentence in data.reading
        if counts[sentence] < len(parts)
    )
    return (*shared, *own)


def _lookalikes(data: Rankings) -> tuple[str, ...]:
    notes = warn_of_lookalikes(data.items, "item")
    notes += warn_of_lookalikes(data.referees, "referee") if data.has_referees else ()
    return tuple(note for note in notes if not any(note in said for said in data.reading))
