"""A fit's values as JSON, with the bulk of them beside it as plain bytes.

None, booleans, whole and finite numbers and text stand for themselves. Any other value is an
object with one key, which says what it is.
"""

import datetime as dt
import math
import zlib
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from bayesrank.errors import Either, Message, Option, StorageError

_COLLECTIONS = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset}
_SPELT: dict[str, tuple[Any, Any, Any]] = {
    # The type, how it is written, and how it is read.
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
}
_MISSING = {"NA": pd.NA, "NaT": pd.NaT}
_PANDAS_SCALARS = (
    pd.Timestamp,
    dt.timedelta,
    pd.Period,
    pd.Interval,
    np.datetime64,
    np.timedelta64,
)
_PLAIN_KINDS = "biufcmM"


@dataclass(frozen=True)
class Record:
    """A part of a fit as a file has it, apart from any class."""

    kind: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Trace:
    """A sampler's draws, which lie in netCDF groups of their own for ArviZ to read."""

    tree: Any


class Writer:
    """Encodes values, and collects their bytes."""

    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = []
        self.n_bytes = 0
        self.as_text: set[str] = set()
        """The types of the cells that could be kept only as text."""
        self.trace: Any = None

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind not in "mM":
            value = value.item()
        if value is None or (isinstance(value, int | str) and not isinstance(value, Message)):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        tag, content = self._scalar(value) or self._compound(value)
        return {tag: content}

    def _scalar(self, value: Any) -> tuple[str, Any] | None:
        for name, missing in _MISSING.items():
            if value is missing:
                return "missing", name
        if isinstance(value, _PANDAS_SCALARS):
            return "element", self._column(pd.Series([value]))
        for tag, (kind, write, _) in _SPELT.items():
            if isinstance(value, kind):
                return tag, write(value)
        return None

    def _compound(self, value: Any) -> tuple[str, Any]:
        match value:
            case Record(kind, held):
                return "record", [kind, {name: self.encode(each) for name, each in held.items()}]
            case Trace(tree):
                self.trace = tree
                return "trace", None
            case Option():
                return "option", [str(value), value.name, self._cell(value.value)]
            case Either():
                return "either", [str(value), str(value.command_line)]
            case Message():
                return "message", self._each(*value.parts)
            case np.ndarray() if value.dtype.kind in _PLAIN_KINDS:
                return "array", [value.dtype.str, value.shape, self._keep(value)]
            case np.ndarray():
                return "objects", [value.shape, [self._cell(cell) for cell in value.flat]]
            case csr_array():
                return "sparse", self._each(value.data, value.indices, value.indptr, value.shape)
            case pd.RangeIndex():
                return "range", self._each(value.start, value.stop, value.step, value.name)
            case pd.MultiIndex():
                return "levels", self._each(
                    value.to_frame(False, range(value.nlevels)), [*value.names]
                )
            case pd.Index():
                return "index", [self._column(value), self.encode(value.name)]
            case pd.Series():
                return "series", [self._column(value), *self._each(value.index, value.name)]
            case pd.DataFrame():
                columns = [self._column(column) for _, column in value.items()]
                return "frame", [columns, *self._each(value.index, value.columns)]
            case dict():
                return "dict", [self._each(*pair) for pair in value.items()]
        for tag, collection in _COLLECTIONS.items():
            if isinstance(value, collection):
                return tag, self._each(*value)
        raise StorageError(f"A fit that holds a {type(value).__name__} cannot be saved.")

    def _each(self, *values: Any) -> list[Any]:
        return [self.encode(value) for value in values]

    def _cell(self, value: Any) -> Any:
        """A user's cell may be any object at all, and one odd cell must not cost them the fit."""
        try:
            return self.encode(value)
        except StorageError:
            self.as_text.add(type(value).__name__)
            return str(value)

    def _column(self, column: pd.Series | pd.Index) -> Any:
        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            return self.encode(column.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype):
            return {"categorical": self._each(column.array.codes, dtype.categories, dtype.ordered)}
        try:
            table = pa.Table.from_pandas(
                pd.DataFrame({"values": column.array}), preserve_index=False
            )
            table.slice(0, 0).to_pandas()
        except (pa.ArrowException, TypeError, ValueError, NotImplementedError):
            return self.encode(column.to_numpy(object))
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        return {"arrow": self._keep(np.frombuffer(stream.getvalue(), np.uint8))}

    def _keep(self, array: np.ndarray) -> list[int]:
        """Queue an array's bytes; give where they start and end, and their checksum."""
        piece = as_bytes(array)
        self.pieces.append(piece)
        self.n_bytes += len(piece)
        return [self.n_bytes - len(piece), self.n_bytes, zlib.crc32(piece.data)]


class Reader:
    """Decodes values. `source` gives a slice of the bytes that a `Writer` collected."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.trace: Any = None

    def decode(self, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        if tag in _SPELT:
            return _SPELT[tag][2](content)
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](self._each(content))
        match tag, content:
            case "record", [kind, held]:
                return self.record(kind, held)
            case "trace", None:
                return Trace(self.trace)
            case "encoder", text:  # format 1
                return text
            case "missing", name:
                return _MISSING[name]
            case "element", column:
                return pd.Series(self.decode(column)).iloc[0]
            case "dict", pairs:
                return dict(map(self._each, pairs))
            case "array", [dtype, shape, place] if np.dtype(dtype).kind in _PLAIN_KINDS:
                return self._bytes(*place).view(dtype).reshape(shape)
            case "objects", [shape, cells]:
                return np.fromiter(map(self.decode, cells), object, len(cells)).reshape(shape)
            case "arrow", place:
                table = pa.ipc.open_stream(self._bytes(*place)).read_all()
                table.validate(full=True)
                return table.to_pandas()["values"].array
            case "frame", [columns, index, names]:
                held = dict(enumerate(map(_series, self._each(columns))))
                index = self.decode(index)
                frame = pd.DataFrame(held, pd.RangeIndex(len(index)), copy=False)
                return frame.set_axis(index).set_axis(self.decode(names), axis=1)
        return _assembled(tag, self._each(content))

    def record(self, kind: str, held: dict[str, Any]) -> Record:
        return Record(kind, {name: self.decode(value) for name, value in held.items()})

    def _each(self, stored: list[Any]) -> list[Any]:
        return [self.decode(value) for value in stored]

    def _bytes(self, start: int, end: int, checksum: int) -> np.ndarray:
        piece = self.source[start:end]
        if zlib.crc32(piece.data) != checksum:
            raise ValueError("an array does not match its checksum")
        return piece


def as_bytes(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _series(values: Any) -> pd.Series:
    """Naming the type stops pandas from guessing a better one."""
    return pd.Series(values, dtype=values.dtype, copy=False)


def _assembled(tag: str, parts: list[Any]) -> Any:
    match tag, parts:
        case "message", _:
            return Message(*parts)
        case "option", [text, name, value]:
            return Option.shown_as(text, name, value)
        case "either", [python, command_line]:
            return Either(python=python, command_line=command_line)
        case "sparse", [data, indices, pointers, shape]:
            matrix = csr_array((data, indices, pointers), shape)
            matrix.check_format(full_check=True)
            return matrix
        case "categorical", [codes, categories, ordered]:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case "range", [start, stop, step, name]:
            return pd.RangeIndex(start, stop, step, name=name)
        case "levels", [frame, names]:
            return pd.MultiIndex.from_frame(frame).set_names(names)
        case "index", [values, name]:
            return pd.Index(values, values.dtype, name=name, tupleize_cols=False)
        case "series", [values, index, name]:
            return _series(values).set_axis(index).rename(name)
    raise ValueError(f"it holds a malformed {tag!r}")
