"""`read`: from a file to `Rankings`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.layouts.long import read_long
from bayesrank.data.layouts.pairs import read_pairs
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import Table


def read(
    path: str | Path,
    layout: str | None = None,
    header: int | None = None,
    where: dict[str, Any] | None = None,
    **options: Any,
) -> Rankings:
    """Read rankings from a CSV file."""
    frame = pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])
    table = Table(frame, np.arange(len(frame)) + 2, is_text=True, decimals=".")
    for name, value in (where or {}).items():
        table = table.without((table.column(name, "where") != str(value)).to_numpy(), "rows")
    pairs = layout == "pairs" or {"a", "b"} <= set(table.names)
    return Rankings(**(read_pairs if pairs else read_long)(table, **options))
