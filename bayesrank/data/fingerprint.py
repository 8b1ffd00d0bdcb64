"""A hash of outcomes, by which two fits are known to be of the same data."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayesrank.data.labels import is_new

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings


def fingerprint(data: "Rankings") -> str:
    """Hash each contest's outcome and weight, in the contests' order."""
    hashes = pd.util.hash_array(data.items.astype("str").to_numpy(object))[data.item]
    place, unranked, starts = data.place, data.unranked, data.starts[:-1]
    # Sums make the order among team-mates and among tied sides immaterial.
    if data.side is not None:
        leads = np.flatnonzero(is_new(data.side))
        hashes, starts = np.add.reduceat(hashes, leads), data.side[starts]
        place, unranked = place[leads], unranked[leads]
    hashes = pd.util.hash_array(pd.util.hash_array(hashes) + place.astype(np.uint64))
    # One side alone that is unranked has simply come last.
    unranked_sides = np.add.reduceat(unranked, starts, dtype=np.int64)
    digest = hashlib.blake2b(digest_size=16)
    for part in (np.add.reduceat(hashes, starts), unranked_sides > 1, data.weight):
        digest.update(np.ascontiguousarray(part).tobytes())
    return digest.hexdigest()
