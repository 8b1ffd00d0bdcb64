"""The conditional pairwise log-likelihood (Jeon 2012, section 4.2), with its derivatives.

A pair that met l times, the first item winning m, gives the log-probability of who won which
meeting, given m. With s the differences of the entries' scores, that is Σ y·s - log B(l, m), where
B(l, m) = B(l - 1, m) + exp(s_l)·B(l - 1, m - 1). The items' strengths cancel.
"""

import numpy as np

from bayesrank.backend.kernel import kernel
from bayesrank.models.conditional.kernels.contrasts import (
    BATCH,
    Compressed,
    Sums,
    add_dense_contrasts,
    add_sparse_contrasts,
)
from bayesrank.models.conditional.kernels.long_strata import (
    MOST_NODES,
    PADDING,
    add_node_covariance,
    long_probabilities,
    long_stratum,
    long_swings,
    long_workspace,
)
from bayesrank.models.conditional.kernels.short_strata import (
    LANES,
    short_block,
    short_couplings,
    short_workspace,
)
from bayesrank.models.conditional.kernels.strata import LONGEST_SHORT, SHAPES, Strata


@kernel
def log_likelihood(
    scores: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    count: np.ndarray,
    starts: np.ndarray,
    wins: np.ndarray,
    by_shape: np.ndarray,
    shape_starts: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The log-likelihood of a `Strata`'s arrays, and its gradient in each entry's score."""
    strata = Strata(first, second, count, starts, wins, by_shape, shape_starts)
    slope, unused = np.zeros(len(scores)), np.empty(0)
    value = add_short(scores, strata, slope, unused, None, None, None)
    return value + add_long(scores, strata, slope, unused, None, None, None), slope


@kernel
def add_short(
    scores: np.ndarray,
    strata: Strata,
    slope: np.ndarray,
    probability: np.ndarray,
    dense: np.ndarray | None,
    compressed: Compressed | None,
    sums: Sums | None,
) -> float:
    """Return the short strata's log-likelihood, and add its gradient to `slope`.

    If `probability` is not empty, it gets each meeting's chance of a win. Given a design, in
    one of its two forms, and `sums`, it adds to their information.
    """
    work = short_workspace()
    score, chance = work[0], work[3]
    first, second = strata.first, strata.second
    begins = np.empty(LANES, np.uint64)
    entries = np.empty((LONGEST_SHORT, 2, LANES), np.uint32)
    pairs, no_swing = np.empty((4, BATCH), np.uint32), np.empty((0, 0))
    value = 0.0
    for shape in range(1, SHAPES):
        length, wins = divmod(shape, LONGEST_SHORT + 1)
        for block in range(strata.shape_starts[shape], strata.shape_starts[shape + 1], LANES):
            lanes = min(LANES, strata.shape_starts[shape + 1] - block)
            for lane in range(lanes):
                begins[lane] = strata.starts[strata.by_shape[block + lane]]
            for meeting in range(length):
                for lane in range(lanes):
                    at = begins[lane] + np.uint64(meeting)
                    entries[meeting, 0, lane], entries[meeting, 1, lane] = first[at], second[at]
                    score[meeting, lane] = scores[first[at]] - scores[second[at]]
            for meeting in range(length - 1, -1, -1):
                for lane in range(lanes):
                    score[meeting, lane] -= score[0, lane]

            value += short_block(work, length, wins, lanes)
            for meeting in range(length):
                for lane in range(lanes):
                    residual = (meeting < wins) - chance[meeting, lane]
                    slope[entries[meeting, 0, lane]] += residual
                    slope[entries[meeting, 1, lane]] -= residual
                for lane in range(lanes if len(probability) else 0):
                    probability[begins[lane] + np.uint64(meeting)] = chance[meeting, lane]
            if sums is not None:
                # The wins' total is fixed, so the information is a sum over pairs of meetings.
                for meeting in range(length - 1):
                    coupling = short_couplings(work, length, wins, lanes, meeting)
                    for later in range(meeting + 1, length):
                        for side in range(2):
                            for lane in range(lanes):
                                pairs[side, lane] = entries[meeting, side, lane]
                                pairs[2 + side, lane] = entries[later, side, lane]
                        weight = coupling[later, :lanes]
                        _add_contrasts(dense, compressed, pairs, weight, no_swing, sums)
    return value


@kernel
def add_long(
    scores: np.ndarray,
    strata: Strata,
    slope: np.ndarray,
    probability: np.ndarray,
    dense: np.ndarray | None,
    compressed: Compressed | None,
    sums: Sums | None,
) -> float:
    """The same as `add_short`, for the long and the weighted strata."""
    members = strata.by_shape[: strata.shape_starts[1]]
    longest = 0
    for stratum in members:
        longest = max(longest, strata.starts[stratum + 1] - strata.starts[stratum])
    score, count = np.empty(longest), np.ones(longest)
    tilted, chance = np.empty(longest + PADDING), np.empty(longest + PADDING)
    nodes, room = long_workspace(), np.empty(BATCH * 2 * MOST_NODES)
    own, pairs = np.empty(BATCH), np.empty((4, BATCH), np.uint32)
    value = 0.0
    for stratum in members:
        start, end, wins = strata.starts[stratum], strata.starts[stratum + 1], strata.wins[stratum]
        first, second, length = strata.first[start:end], strata.second[start:end], end - start
        for meeting in range(length):
            score[meeting] = scores[first[meeting]] - scores[second[meeting]]
        for meeting in range(length if len(strata.copies) else 0):
            count[meeting] = strata.copies[start + meeting]
        part, n_nodes = long_stratum(score[:length], count, wins, tilted, nodes)
        value += part
        long_probabilities(tilted, length, nodes, n_nodes, chance)
        for meeting in range(length):
            residual = count[meeting] * ((meeting < wins) - chance[meeting])
            slope[first[meeting]] += residual
            slope[second[meeting]] -= residual
        for meeting in range(length if len(probability) else 0):
            probability[start + meeting] = chance[meeting]
        if sums is not None:
            pivot = 0  # contrasts with the least certain meeting lose the fewest digits
            for meeting in range(length):
                pivot = meeting if abs(tilted[meeting] - 0.5) < abs(tilted[pivot] - 0.5) else pivot
            swing = room[: BATCH * 2 * n_nodes].reshape((BATCH, 2 * n_nodes))
            for batch in range(0, length, BATCH):
                size = min(BATCH, length - batch)
                some = tilted[batch : batch + size]
                long_swings(some, chance[batch:], count[batch:], nodes, own, swing)
                for k in range(size):
                    pairs[0, k], pairs[1, k] = first[batch + k], second[batch + k]
                    pairs[2, k], pairs[3, k] = first[pivot], second[pivot]
                _add_contrasts(dense, compressed, pairs, own[:size], swing, sums)
            add_node_covariance(nodes, n_nodes, sums[0], sums[1], sums[2])
    return value


@kernel
def _add_contrasts(
    dense: np.ndarray | None,
    compressed: Compressed | None,
    entries: np.ndarray,
    weight: np.ndarray,
    swing: np.ndarray,
    sums: Sums,
) -> None:
    """Numba compiles only the branch whose argument is not None."""
    if dense is not None:
        add_dense_contrasts(dense, entries, weight, swing, sums)
    if compressed is not None:
        add_sparse_contrasts(compressed, entries, weight, swing, sums)
