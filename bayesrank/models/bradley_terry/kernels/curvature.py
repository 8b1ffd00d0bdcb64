"""The Plackett-Luce information, in a factored form that is linear in a contest's size.

Call a side's lead its score less the worth-weighted mean score of those listed behind it. By
the law of total variance, the information of a ranking is a weighted sum of its squared leads.
A contest's last side has share 1 and stiffness 0, so the loops need not know where contests end.
"""

import numpy as np

from bayesrank.backend.kernel import kernel
from bayesrank.models.bradley_terry.kernels.pair_curvature import add_link
from bayesrank.numerics.elementary import exp


@kernel
def shares(scores: np.ndarray, row: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each side's part of the worth at and behind its position."""
    share = np.empty(len(row))
    for contest in range(len(starts) - 1):  # each score, less the best behind it
        side, best = np.uint64(starts[contest + 1]), -np.inf
        while side > np.uint64(starts[contest]):
            side -= np.uint64(1)
            score = scores[np.uint32(row[side])]
            share[side], best = score - best, max(best, score)
    for at in range(len(row)):  # the lesser worth over the greater, in a loop that vectorises
        share[at] = np.copysign(exp(-abs(share[at])), share[at])
    for contest in range(len(starts) - 1):
        side, total = np.uint64(starts[contest + 1]), 0.0
        while side > np.uint64(starts[contest]):
            side -= np.uint64(1)
            ratio = share[side]
            worth = 1.0 if ratio > 0 else -ratio
            total = worth + total * (ratio if ratio > 0 else 1.0)
            share[side] = worth / total
    return share


@kernel
def stiffness_of(share: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """The weight of each squared lead, where `picks` are made from each position and behind."""
    stiffness, reaching = np.empty(len(share)), 0.0
    for side in range(len(share)):
        reaching = (reaching + picks[side]) * (1 - share[side])
        stiffness[side] = reaching * share[side]
    return stiffness


@kernel
def leads(scores: np.ndarray, row: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Each side's lead; that of a contest's last side means nothing."""
    lead, mean = np.empty(len(row)), 0.0
    for back in range(len(row)):
        side = np.uint64(len(row) - 1 - back)
        score = scores[np.uint32(row[side])]
        lead[side] = score - mean
        mean = (1 - share[side]) * mean + share[side] * score
    return lead


@kernel
def spread_leads(force: np.ndarray, row: np.ndarray, share: np.ndarray, n_rows: int) -> np.ndarray:
    """The transpose of `leads`."""
    total, owed = np.zeros(n_rows), 0.0
    for side in range(len(row)):
        total[np.uint32(row[side])] += force[side] - share[side] * owed
        owed = (1 - share[side]) * owed + force[side]
    return total


@kernel
def row_diagonal(
    own: np.ndarray, passed: np.ndarray, row: np.ndarray, share: np.ndarray, n_rows: int
) -> np.ndarray:
    """The information's diagonal: a side's `own` weight, and its part of those `passed` back."""
    total, owed = np.zeros(n_rows), 0.0
    for side in range(len(row)):
        total[np.uint32(row[side])] += own[side] + share[side] ** 2 * owed
        owed = (1 - share[side]) ** 2 * owed + passed[side]
    return total


@kernel
def add_dense_information(
    matrix: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    share: np.ndarray,
    stiffness: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add the information in a CSR predictor's columns.

    The information is Σ link · (score_i - score_j)², over the pairs of sides in each contest.
    """
    for contest in range(len(starts) - 1):
        owed, end = 0.0, np.uint64(starts[contest + 1])
        for side in range(np.uint64(starts[contest]), end - np.uint64(1)):
            pull = stiffness[side] - share[side] * (1 - share[side]) * owed
            owed = (1 - share[side]) ** 2 * owed + stiffness[side]
            for other in range(side + np.uint64(1), end):
                link, pull = pull * share[other], pull * (1 - share[other])
                add_link(matrix, row[side], row[other], link, pointers, indices, values)
