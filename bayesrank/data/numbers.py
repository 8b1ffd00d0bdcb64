"""Numbers as people type them: decimal commas, grouped thousands, currency signs, percentages."""

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesrank.errors import DataError, Option

BLANKS = frozenset({"", "na", "n/a", "nan", "null", "none", "-", "–", "—", ".", "\\n"})
"""Lower-case spellings of "no value", where a number or a rank is expected."""

_GROUPING = " '’\u00a0\u202f"
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
_CURRENCY = "^([+-]?)[$€£¥]\\s*|[\\s\u00a0]*[$€£¥]$"


def _pattern(decimal: str) -> str:
    grouping = _GROUPING + ("," if decimal == "." else ".")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def _cast(text: pd.Series) -> np.ndarray:
    values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def plain_numbers(text: pd.Series) -> np.ndarray | None:
    """The cells as floats, if all are written as a program writes them."""
    try:
        return _cast(text)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _read_with(text: pd.Series, decimal: str) -> np.ndarray:
    text = text.where(text.str.fullmatch(_pattern(decimal)))
    return _cast(text.str.replace(f"[^0-9eE+{decimal}-]", "", regex=True).str.replace(",", "."))


def is_blank(text: pd.Series) -> np.ndarray:
    """Which cells are empty or spell "no value"."""
    return (text.isna() | text.str.strip().str.lower().isin(BLANKS)).to_numpy()


def is_number(text: pd.Series) -> np.ndarray:
    """Which cells are numbers, under either decimal sign."""
    if (plain := plain_numbers(text)) is not None:
        return ~np.isnan(plain)
    bare, _ = _without_units(text)
    return bare.str.fullmatch(f"(?:{_pattern('.')}|{_pattern(',')})").to_numpy()


def _without_units(text: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Strip currency and percent signs; also give what each cell is to be divided by."""
    if not text.str.isascii().all():
        text = text.str.translate(_PLAIN_DIGITS)
    text = text.str.strip().str.replace(_CURRENCY, r"\1", regex=True)
    text = text.str.replace(r"^(?:\(([0-9.,]+)\)|([0-9.,]+)-)$", r"-\1\2", regex=True)
    divisor = np.where(text.str.endswith("%"), 100.0, 1.0)
    return text.str.removesuffix("%").str.strip(), divisor


def decimal_sign_shown(text: pd.Series) -> str | None:
    """The decimal sign that these cells can only be using, if there is one."""
    bare, _ = _without_units(text)
    return _sign_shown(*(bare.str.fullmatch(_pattern(sign)).to_numpy() for sign in ".,"))


def _sign_shown(point: np.ndarray, comma: np.ndarray) -> str | None:
    shown = [sign for sign, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def read_numbers(text: pd.Series, decimals: str, column: object) -> np.ndarray:
    """Read text as floats, with NaN for whatever is not a number.

    `decimals` is the source's decimal sign, followed by the other one if that is not ruled out.
    Cells such as `1,5` settle the matter; `1,234` cannot, so under the less likely sign it is
    refused.
    """
    if decimals[0] == "." and (plain := plain_numbers(text)) is not None:
        return plain
    bare, divisor = _without_units(text)
    point, comma = _read_with(bare, "."), _read_with(bare, ",")
    sign = _sign_shown(~np.isnan(point), ~np.isnan(comma)) or decimals
    unsure = (np.abs(point - comma) > 0) & bare.str.contains(sign[-1], regex=False).to_numpy()
    if len(sign) > 1 and unsure.any():
        first = int(unsure.argmax())
        raise DataError(
            f"Column {str(column)!r} holds {text.iloc[first]!r}, which is {point[first]:g} with a "
            f"decimal point and {comma[first]:g} with a decimal comma. Say which the file uses, "
            "with " + Option(decimal=".") + " or " + Option(decimal=",") + "."
        )
    preferred, other = (comma, point) if sign[0] == "," else (point, comma)
    return np.where(np.isnan(preferred), other, preferred) / divisor
