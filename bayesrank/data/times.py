"""Finishing times as people write them: 1:02:03, 1:23.4, 1'23.4 and 1h 02m 03s."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SPELLINGS = (
    r"^(?:(?P<d>\d+) DAYS?,? )?(?:(?P<h>\d+):)?(?P<m>\d+)[:'’](?P<s>[0-5]\d(?:[.,]\d+)?)\"?$",
    r"^(?:(?P<h>\d+) ?H ?)?(?:(?P<m>\d+) ?M(?:IN)? ?)?(?P<s>\d+(?:[.,]\d+)?) ?S(?:EC)?$",
    r"^(?P<h>\d+) ?H(?: ?(?P<m>\d+)(?: ?M(?:IN)?)?)?$",  # 8m alone may be metres
)
_SECONDS_IN = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def read_times(text: pd.Series) -> np.ndarray:
    """Upper-case text as seconds, with NaN for whatever is not a time."""
    seconds = np.full(len(text), np.nan)
    for spelling in _SPELLINGS:
        unread = np.flatnonzero(np.isnan(seconds))
        parts = pc.extract_regex(pa.array(text.iloc[unread], pa.large_string()), spelling)
        matched = np.asarray(parts.is_valid())
        if matched.any():
            parts = parts.filter(matched)
            seconds[unread[matched]] = sum(
                _SECONDS_IN[unit.name] * _number(pc.struct_field(parts, unit.name))
                for unit in parts.type
            )
    return seconds.round(9)  # so that 1:03.1 ties with 63.1


def _number(digits: pa.Array) -> np.ndarray:
    digits = pc.replace_substring(pc.utf8_lpad(digits, 1, "0"), ",", ".")
    return np.asarray(digits.cast(pa.float64()))
