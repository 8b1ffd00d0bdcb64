"""The types of the schema's fields: how a value is taken apart, checked and put together."""

import importlib
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.data.formula.encoder import Encoder
from bayesrank.storage.values import Record, Trace

type Size = str | int | None
"""A named size, which must be the same wherever it appears; a number; or None for any."""


class MalformedError(ValueError):
    """A part of a fit is not as the schema says."""


def require(holds: Any, part: str) -> None:
    if not holds:
        raise MalformedError(f"something is wrong with its {part}")


@dataclass(frozen=True)
class Kind:
    """A kind of record: the class that it loads as, and its fields in the order of checking."""

    place: str
    """Where the class is, as `module:name`."""
    fields: Mapping[str, "Field"]
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The class's name for a field, where that is not the file's."""
    own_sizes: tuple[str, ...] = ()
    """Named sizes that may differ from one record of this kind to the next."""

    @property
    def cls(self) -> Any:
        """Imported only now, so that loading a point fit needs no xarray."""
        module, name = self.place.split(":")
        return getattr(importlib.import_module(f"bayesrank.{module}"), name)

    def attribute(self, name: str) -> str:
        return self.attributes.get(name, name)

    def uncovered(self) -> set[str]:
        """The class's fields that a file would lose."""
        cls = self.cls
        held = [each.name for each in fields(cls)] if is_dataclass(cls) else cls._fields
        return set(held) - set(map(self.attribute, self.fields))


@dataclass(frozen=True)
class Schema:
    """The kinds of record, by the names that files know them by."""

    kinds: Mapping[str, Kind]

    def kind_of(self, value: object) -> str | None:
        place = f"{type(value).__module__}:{type(value).__qualname__}"
        found = (name for name, kind in self.kinds.items() if f"bayesrank.{kind.place}" == place)
        return next(found, None)


class Field:
    """A value of any type that a file can hold, such as a user's name for a column."""

    def store(self, value: Any, schema: Schema) -> Any:
        """The value, with records in place of the library's classes."""
        return value

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        """Require the type and shape. A named size is set where it is first met."""

    def restore(self, stored: Any, schema: Schema) -> Any:
        """Undo `store`."""
        return stored


class Plain(Field):
    def __init__(self, *types: type) -> None:
        self.types = types

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        require(isinstance(stored, self.types), name)


ANY, TEXT = Field(), Plain(str)
NUMBER, COUNT, FLAG = Plain(numbers.Real), Plain(numbers.Integral), Plain(int, np.bool_)


class Shaped(Field):
    """A value of one of `types`, with the given sizes along its axes."""

    def __init__(self, types: Any, *shape: Size) -> None:
        self.types, self.shape = types, shape

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        require(isinstance(stored, self.types), name)
        found = (len(stored),) if isinstance(stored, tuple) else stored.shape
        require(len(found) == len(self.shape), name)
        for size, length in zip(self.shape, found, strict=True):
            expected = sizes.setdefault(size, length) if isinstance(size, str) else size
            require(expected in (None, length), name)


class Array(Shaped):
    types: Any = np.ndarray

    def __init__(self, dtype: type, *shape: Size) -> None:
        super().__init__(self.types, *shape)
        self.dtype = dtype

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        super().check(stored, schema, sizes, name)
        require(np.issubdtype(stored.dtype, self.dtype) and stored.dtype.isnative, name)


class Matrix(Array):
    """Numbers, dense or sparse."""

    types = np.ndarray | csr_array

    def __init__(self, rows: Size, columns: Size) -> None:
        super().__init__(np.float64, rows, columns)


class Positions(Array):
    """Whole numbers from 0 to below the size `among`, which an earlier field has set."""

    def __init__(self, length: Size, among: str, dtype: type = np.int32) -> None:
        super().__init__(dtype, length)
        self.among = among

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        super().check(stored, schema, sizes, name)
        require(not len(stored) or 0 <= stored.min() <= stored.max() < sizes[self.among], name)


class LabelArray(Shaped):
    def __init__(self, length: Size) -> None:
        super().__init__(pd.Index, length)


class Tuple(Shaped):
    def __init__(self, member: Field, length: Size = None) -> None:
        super().__init__(tuple, length)
        self.member = member

    def store(self, value: Any, schema: Schema) -> Any:
        return tuple(self.member.store(each, schema) for each in value)

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        super().check(stored, schema, sizes, name)
        for each in stored:
            self.member.check(each, schema, sizes, name)

    def restore(self, stored: Any, schema: Schema) -> Any:
        return tuple(self.member.restore(each, schema) for each in stored)


class Keyed(Field):
    """A dict of plain values, under some of the given keys; `others` types any other key."""

    def __init__(self, others: Field | None = None, /, **members: Field) -> None:
        self.others, self.members = others, members

    def store(self, value: Any, schema: Schema) -> Any:
        return dict(value)

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        require(isinstance(stored, dict), name)
        for key, value in stored.items():
            member = self.members.get(key, self.others)
            require(member is not None, f"{name}, which has an unknown {key!r}")
            assert member is not None
            member.check(value, schema, sizes, f"{name} {key!r}")


class Maybe(Field):
    """None, or a value of the inner type."""

    def __init__(self, inner: Field) -> None:
        self.inner = inner

    def store(self, value: Any, schema: Schema) -> Any:
        return None if value is None else self.inner.store(value, schema)

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        if stored is not None:
            self.inner.check(stored, schema, sizes, name)

    def restore(self, stored: Any, schema: Schema) -> Any:
        return None if stored is None else self.inner.restore(stored, schema)


class Added(Maybe):
    """A field that earlier files lack. They load with `earlier`, whatever the class's default."""

    def __init__(self, inner: Field, *, earlier: Any) -> None:
        super().__init__(inner)
        self.earlier = earlier

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        self.inner.check(stored, schema, sizes, name)


class Part(Field):
    """A record of one of the given kinds."""

    def __init__(self, *kinds: str) -> None:
        self.kinds = kinds

    def store(self, value: Any, schema: Schema) -> Record:
        if (name := schema.kind_of(value)) is None:
            raise MalformedError(f"the class {type(value).__name__} has no place in a file")
        kind = schema.kinds[name]
        if lost := kind.uncovered():
            raise MalformedError(f"the schema of {name!r} lacks {', '.join(sorted(lost))}")
        held = {
            key: each.store(getattr(value, kind.attribute(key)), schema)
            for key, each in kind.fields.items()
        }
        return Record(name, held)

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        require(isinstance(stored, Record) and stored.kind in self.kinds, name)
        kind = schema.kinds[stored.kind]
        held = _completed(stored, kind)
        odd = sorted(held.keys() ^ kind.fields.keys())
        require(not odd, f"{name}, in the fields {odd}")
        for key, each in kind.fields.items():
            each.check(held[key], schema, sizes, f"{name}.{key}")
        for size in kind.own_sizes:
            sizes.pop(size, None)

    def restore(self, stored: Record, schema: Schema) -> Any:
        kind = schema.kinds[stored.kind]
        held = _completed(stored, kind)
        values = {key: each.restore(held[key], schema) for key, each in kind.fields.items()}
        return kind.cls(**{kind.attribute(key): value for key, value in values.items()})


class Formula(Plain):
    """An `Encoder` as JSON text, with these keys."""

    def __init__(self, *keys: str) -> None:
        super().__init__(str)
        self.keys = keys

    def store(self, value: Encoder, schema: Schema) -> str:
        return value.to_json()

    def restore(self, stored: str, schema: Schema) -> Encoder:
        return Encoder.from_json(stored)


class Draws(Field):
    """A sampler's trace. `shapes` gives the sizes, past chain and draw, of variables by name."""

    def __init__(self, **shapes: tuple[Size, ...]) -> None:
        self.shapes = shapes

    def store(self, value: Any, schema: Schema) -> Trace:
        return Trace(value)

    def check(self, stored: Any, schema: Schema, sizes: dict[str, int], name: str) -> None:
        require(isinstance(stored, Trace) and stored.tree is not None, name)
        chains_by_draws = stored.tree["sample_stats"]["diverging"].shape
        for variable, draws in stored.tree["posterior"].data_vars.items():
            part = f"draws of {variable}"
            require(draws.shape[:2] == chains_by_draws, part)
            stem, _, number = variable.rpartition("_")
            shape = self.shapes.get(stem if number.isdigit() else variable)
            if shape is not None:
                Array(np.float64, None, None, *shape).check(draws.values, schema, sizes, part)

    def restore(self, stored: Trace, schema: Schema) -> Any:
        return stored.tree


def _completed(stored: Record, kind: Kind) -> dict[str, Any]:
    added = {key: each.earlier for key, each in kind.fields.items() if isinstance(each, Added)}
    return added | stored.fields
