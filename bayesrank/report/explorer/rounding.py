"""Numbers as short integers, which compress well."""

from typing import Any

import numpy as np


def thousandths(values: Any) -> Any:
    """As nested lists; what is not finite is 0."""
    finite = np.nan_to_num(np.asarray(values, float), nan=0.0, posinf=0.0, neginf=0.0)
    return np.rint(1000 * finite).astype(np.int64).tolist()
