"""All that goes to standard output: tables for people, CSV and JSON."""

import json
import math
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TextIO

import typer

from bayesrank.cli import messages, text
from bayesrank.cli.layout import TextColumn, lay_out

if TYPE_CHECKING:
    import pandas as pd

_DECIMALS = 3
_FEWER_DECIMALS = {"ess": 0} | dict.fromkeys(
    ["elpd", "se", "elpd_diff", "diff_se", "conditional", "conditional_se", "seconds"], 1
)
_MOST_DECIMALS = 6
_EXPONENT_FROM = 1e7


def whole_table(frame: "pd.DataFrame", format: str) -> None:
    """Print one table and nothing else. Into a file or a pipe, each row keeps to one line."""
    if format == "csv":
        write_csv(frame, sys.stdout)
    elif format == "json":
        write_json(records(frame), sys.stdout)
    else:
        _print_table(frame, messages.width() if sys.stdout.isatty() else None)


def section(title: str, frame: "pd.DataFrame") -> None:
    """Print a titled table that fits the terminal."""
    heading(title)
    _print_table(frame, messages.width())


def heading(title: str) -> None:
    typer.echo()
    typer.secho(messages.wrapped(text.label(title), sys.stdout, always=True), bold=True)


def paragraph(sentences: str) -> None:
    typer.echo(messages.wrapped(messages.worded(sentences), sys.stdout, always=True))


def write_csv(frame: "pd.DataFrame", stream: TextIO) -> None:
    flat = _flat(frame)
    for name, column in flat.items():
        if not _is_number(column):
            safe = {value: text.csv_cell(value) for value in column.dropna().unique()}
            flat[name] = column.astype(object).map(safe)
    flat.rename(columns=text.csv_cell).to_csv(stream, index=False, lineterminator="\n")


def write_json(value: Any, stream: TextIO) -> None:
    """Write ASCII, which escapes every control character, with a line per record."""
    if isinstance(value, list):
        lines = ",\n".join(json.dumps(record, allow_nan=False, default=str) for record in value)
        stream.write(f"[\n{lines}\n]\n")
    else:
        stream.write(json.dumps(value, allow_nan=False, default=str, indent=2) + "\n")


def records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """The rows as plain values. JSON has no NaN or infinity, so those are None."""
    flat = _flat(frame)
    columns = [[_finite(value) for value in _values(column)] for _, column in flat.items()]
    names = [str(name) for name in flat]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _rounded(value: float, decimals: int) -> str:
    if decimals > _MOST_DECIMALS or abs(value) >= _EXPONENT_FROM:
        return f"{value:.2e}"
    return f"{value:z.{decimals}f}"


def _print_table(frame: "pd.DataFrame", width: int | None) -> None:
    flat = _flat(frame)
    least = _least_decimals(flat.get("estimate", ()))
    decimals = [_decimals(sd, least) for sd in flat.get("sd", [0.0] * len(flat))]
    columns = [
        TextColumn.of(text.label(name), _cells(str(name), column, decimals), not _is_number(column))
        for name, column in flat.items()
    ]
    keys = max(len(flat.columns) - len(frame.columns), 1)
    sys.stdout.writelines(f"{line}\n" for line in lay_out(columns, keys, width))


def _flat(frame: "pd.DataFrame") -> "pd.DataFrame":
    """A copy with a named index as its first columns, under a name that no column has.

    Dates become text, without a time of day if none has one.
    """
    frame = frame.astype({name: "str" for name, kind in frame.dtypes.items() if kind.kind == "M"})
    if not any(frame.index.names):
        return frame.reset_index(drop=True)
    names = [f"{name}_" if name in frame.columns else name for name in frame.index.names]
    return frame.reset_index(names=names)


def _is_number(column: "pd.Series") -> bool:
    return column.dtype.kind in "iuf"


def _values(column: "pd.Series") -> list[Any]:
    missing = column.isna().tolist()
    return [None if gap else value for value, gap in zip(column.tolist(), missing, strict=True)]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _least_decimals(estimates: Iterable[Any]) -> int:
    """Four digits of the largest, so that Elo points are whole."""
    sizes = (abs(each) for each in estimates if isinstance(each, float) and math.isfinite(each))
    return max(_DECIMALS - math.floor(math.log10(max((1.0, *sizes)))), 0)


def _decimals(sd: float, least: int) -> int:
    """Enough to show two digits of the SD: an effect per gram is not zero."""
    return max(least, 1 - math.floor(math.log10(sd))) if 0 < sd < math.inf else least


def _cells(name: str, column: "pd.Series", decimals: list[int]) -> list[str]:
    return [_cell(name, *pair) for pair in zip(_values(column), decimals, strict=True)]


def _cell(name: str, value: Any, decimals: int) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return text.label(value)
    if name in ("p_value", "p_difference") and value < 0.001:
        return "<0.001"
    if name not in ("estimate", "sd", "lower", "upper"):
        decimals = _FEWER_DECIMALS.get(name, _DECIMALS)
    return _rounded(value, decimals)
