"""Check and label the settings that both simulators share."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesrank.errors import LimitError, ModelError, Option, check_count

type Values = Sequence[float] | np.ndarray | Mapping[str, float] | pd.Series
type Seed = int | np.random.SeedSequence | np.random.Generator | None

MAX_ENTRIES = 100_000_000


def check_number(name: str, value: object, least: float = -np.inf, below: float = np.inf) -> None:
    if not isinstance(value, Real) or not -np.inf < float(value) < below or float(value) < least:
        limits = [f" of at least {least:g}"] if least > -np.inf else []
        if below < np.inf:
            limits.append(f" below {below:g}")
        raise ModelError(
            Option.named(name) + f" is {value!r}; give a finite number{' and'.join(limits)}."
        )


def check_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"These settings could make {entries:,} entries, past the limit of {MAX_ENTRIES:,}. "
            "Simulate in parts, each with its own seed."
        )


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(
            Option.named("seed") + f" is {seed!r}; give a whole number of at least 0."
        ) from None


def numbered(prefix: str, count: int) -> pd.Index:
    """Labels such as p001 to p200, which sort as their numbers do."""
    digits = pc.utf8_lpad(pa.array(np.arange(1, count + 1)).cast(pa.string()), len(str(count)), "0")
    return prefix + pd.Index(digits, dtype="str")


def labelled(name: str, values: Values, prefix: str) -> pd.Series:
    """Finite numbers under their own labels, or else numbered ones."""
    try:
        series = pd.Series(values, dtype=np.float64, copy=True)
    except (TypeError, ValueError):
        raise ModelError(
            Option.named(name) + " must be a list of numbers, or a mapping to numbers."
        ) from None
    has_labels = isinstance(values, Mapping | pd.Series)
    series.index = series.index.astype("str") if has_labels else numbered(prefix, len(series))
    if not np.isfinite(series).all() or series.index.has_duplicates:
        raise ModelError(
            Option.named(name) + " must be finite numbers, each under a label of its own."
        )
    return series


def effects_of(effects: Values) -> pd.Series:
    series = labelled("effects", effects, "x")
    if not isinstance(effects, Mapping | pd.Series):
        series.index = pd.Index([f"x{k + 1}" for k in range(len(series))], dtype="str")
    if taken := {"contest", "item", "rank", "referee", "side"} & {*series.index}:
        raise ModelError(f"The data has a column {min(taken)!r} already; rename that effect.")
    return series.rename("effect").rename_axis("term")


def count_of(name: str, count: int | None, given: pd.Series | None, default: int) -> int:
    """How many items there are: as asked, or one for each given strength."""
    if count is None:
        count = default if given is None else len(given)
    check_count(name, count, 2)
    check_entries(count)
    if given is not None and len(given) != count:
        raise ModelError(
            Option.named(name) + f" is {count}, but {len(given)} strengths are given; leave it out."
        )
    return count
