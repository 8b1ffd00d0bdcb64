"""Which blocks of random effects lie within others, as players do within clubs.

A club's effect can then rise as its players' strengths fall, and no result changes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bayesrank.data.rankings import Rankings
from bayesrank.terms.design import Design
from bayesrank.terms.variables.preconditioning import GUESSED_SD

_LEAST_NESTED = 0.8  # the share of entries whose outer level is the usual one of their inner level
_LEAST_SHARE = 0.1  # of an inner level's entries, for an outer level to count
_LEAST_MIXED = 0.5  # the share of neighbours in a contest whose outer levels differ

type RoughFit = Callable[[Rankings, Design, float], np.ndarray]
"""Gives rough coefficients, with each random term at an SD."""


@dataclass(frozen=True, eq=False)
class Nest:
    """How one block lies in another. Block 0 is the items, and the groups follow."""

    outer: int
    shares: csr_array
    """Inner levels by outer levels: the share of each one's entries."""
    total: np.ndarray
    """Per inner level, a rough estimate of its effect plus those that it lies in."""


def nests(
    data: Rankings, design: Design, league: np.ndarray, rough_fit: RoughFit
) -> dict[int, Nest]:
    """For each block that lies within another, the finest such."""
    if not design.groups or np.mean(league == 0) < 0.9:  # leagues' levels are freed in another way
        return {}
    terms, sizes = design.layout.random, design.layout.random_sizes
    codes = [term.codes for term in terms]
    neighbours = np.diff(data.contest) == 0
    found: dict[int, tuple[int, csr_array]] = {}
    for outer in np.argsort(sizes, kind="stable").tolist():
        if (
            not terms[outer].may_nest
            or np.mean(np.diff(codes[outer])[neighbours] != 0) < _LEAST_MIXED
        ):
            continue
        for inner in (n for n, t in enumerate(terms) if t.may_nest and sizes[n] > sizes[outer]):
            cells = codes[inner], codes[outer]
            counts = csr_array((np.ones(data.n_entries), cells), (sizes[inner], sizes[outer]))
            if counts.max(axis=1).sum() >= _LEAST_NESTED * data.n_entries:
                shares = csr_array(counts / np.maximum(counts.sum(axis=1), 1)[:, None])
                found[inner] = outer, csr_array(shares * (shares >= _LEAST_SHARE))
    if not found:
        return {}
    estimates = list(design.layout.split(rough_fit(data, design, GUESSED_SD)).values())
    nested = {*found, *(outer for outer, _ in found.values())}
    per_entry = np.sum([estimates[block][codes[block]] for block in nested], axis=0)
    return {
        inner: Nest(outer, shares, _means(per_entry, codes[inner], sizes[inner]))
        for inner, (outer, shares) in found.items()
    }


def shrinkage(inner: int, within: dict[int, Nest], information: list[np.ndarray]) -> np.ndarray:
    """I / (I + J + 1/sd²): the share of a rise in its outer level that each inner one offsets.

    I is its information, at the guessed SD. J is that of a typical level of each other block in
    the same outer one, as an item's deviations by judge and by prompt; they offset it together.
    """
    nest, total = within[inner], information[inner] + GUESSED_SD**-2
    for block, other in within.items():
        if block != inner and other.outer == nest.outer:
            sums, squares = (other.shares.T @ information[block] ** power for power in (1, 2))
            total = total + nest.shares @ (squares / np.maximum(sums, 1e-12))
    return information[inner] / total


def _means(values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    means = np.bincount(codes, values, size) / np.maximum(np.bincount(codes, minlength=size), 1)
    return means - means.mean()
