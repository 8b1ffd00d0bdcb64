"""Columns of labels, turned into integer codes."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.table import Table
from bayesrank.errors import DataError, warn

_AMPLE = 32  # cells per label, among which all labels are often seen


class Labels(NamedTuple):
    """Distinct labels, and for each cell an int32 position among them."""

    codes: np.ndarray
    names: pd.Index

    def name_at(self, position: int) -> str:
        """The label of one cell, quoted for a message."""
        return repr(str(self.names[self.codes[position]]))

    def take(self, positions: np.ndarray | slice) -> "Labels":
        return Labels(self.codes[positions], self.names)

    def used(self) -> "Labels":
        """Forget the labels that no cell has."""
        seen = np.zeros(len(self.names), bool)
        seen[self.codes[: _AMPLE * len(seen)]] = True
        if not seen.all():
            seen[self.codes[_AMPLE * len(seen) :]] = True
        if seen.all():
            return self
        return Labels((np.cumsum(seen, dtype=np.int32) - 1)[self.codes], self.names[seen])

    def sorted(self) -> "Labels":
        """Put the labels in order, so that codes do not depend on the order of rows."""
        if self.names.is_monotonic_increasing:
            return self
        try:
            order = self.names.argsort()
        except TypeError:
            order = np.argsort([str(name) for name in self.names], kind="stable")
        return Labels(np.argsort(order).astype(np.int32).take(self.codes), self.names.take(order))


def is_new(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=new[1:])
    return new


def encode(column: pd.Series) -> Labels:
    """Code labels in order of first appearance; a missing one gets -1."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        values = column.to_numpy()
        if (values[1:] >= values[:-1]).all():
            new = is_new(values)
            return Labels(np.cumsum(new, dtype=np.int32) - 1, pd.Index(values[new]))
    try:
        codes, names = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise DataError(
            f"Column {str(column.name)!r} holds lists or other values that cannot be labels. "
            "Put one name or number in each cell."
        ) from None
    if isinstance(names, pd.CategoricalIndex):
        names = names.astype(names.categories.dtype)
    return Labels(codes.astype(np.int32), names.infer_objects().rename(None))


def read_labels(table: Table, name: object, kind: str) -> Labels:
    """Code a column in which every row must have a label."""
    labels = encode(table.column(name, kind))
    missing = labels.codes < 0
    if labels.names.dtype == "str" and (empty := labels.names == "").any():
        missing |= empty[labels.codes]
    if missing.any():
        raise DataError(
            f"Row {table.row[missing.argmax()]} has nothing in column {str(name)!r}"
            f"{others(missing.sum())}. Fill it in on every row, or remove those rows."
        )
    return without_padding(labels) if table.is_text else labels


def others(count: int | np.integer) -> str:
    """The tail of a message that names the first of `count` rows."""
    return "" if count == 1 else f" (the first of {count:,} such rows)"


def without_padding(labels: Labels) -> Labels:
    """Remove from a file's labels what nobody sees: outer spaces, and how accents are stored."""
    tidy = labels.names.str.strip(" \t\r\n\u00a0\u200b\ufeff")
    if not tidy.str.isascii().all():
        tidy = tidy.str.normalize("NFC")
    if tidy.equals(labels.names):
        return labels
    recoded, names = encode(pd.Series(tidy))
    if len(names) < len(tidy):
        first, second = labels.names[tidy == tidy[tidy.duplicated()][0]][:2]
        warn(
            f"The labels {first!r} and {second!r} differ only in the spacing around them or in "
            "how accents are stored, and were read as one. If they are two, name them apart."
        )
    return Labels(np.append(recoded, np.int32(-1))[labels.codes], names)


def pooled(*columns: Labels) -> tuple[list[np.ndarray], pd.Index]:
    """Recode several columns on one sorted set of labels."""
    together = encode(pd.Series(columns[0].names.append([c.names for c in columns[1:]]))).sorted()
    ends = np.cumsum([len(column.names) for column in columns])
    recodings = np.split(together.codes, ends[:-1])
    return [new.take(c.codes) for new, c in zip(recodings, columns, strict=True)], together.names


def _bare(names: pd.Index) -> list[str]:
    """Without case, spacing, or a last full stop. As one text, they are changed much sooner."""
    each = list(map(str, names.to_numpy(object)))
    if (text := "\0".join([*each, ""])).count("\0") > len(each):
        text = "".join(name.replace("\0", "\ufffd") + "\0" for name in each)
    text = "".join(text.lower().split())
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("\u200b", ""))
    return text.replace(".\0", "\0").split("\0")[:-1]


def warn_of_lookalikes(names: pd.Index, kind: str) -> tuple[str, ...]:
    """Warn where labels differ only in case or spacing, and give the sentence for the record."""
    if names.dtype not in ("str", "string", object):
        return ()
    spelt = _bare(names)
    if len(set(spelt)) == len(spelt):
        return ()
    keys = pd.Series(spelt)
    twins = keys.duplicated(keep=False)
    first, second = names[keys == keys[twins].iloc[0]][:2]
    count = keys[twins].nunique()
    more = f" (the first of {count:,} such cases)" if count > 1 else ""
    sentence = (
        f"The {kind}s {first!r} and {second!r} differ only in case, spacing or a full stop{more}, "
        f"and were kept apart. If they are one {kind}, spell them alike."
    )
    warn(sentence)
    return (sentence,)
