"""Sums over meetings, read from a dense or sparse design without storing any difference.

A meeting's d is its first entry's row of the design less its second's, and a contrast is one
meeting's d less another's. A batch of them is given by four rows of `entries`, in that order.
Only the lower triangle of a symmetric sum is written.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, kernel
from bayesrank.models.conditional.kernels.long_strata import MOST_NODES
from bayesrank.models.conditional.kernels.strata import Strata

BATCH = 128


type Compressed = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A CSR matrix's values, columns and row starts."""
type Sums = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def empty_sums(n_terms: int, widest_row: int) -> Sums:
    """The information, the node sums, a flag for each term that these have touched, and scratch."""
    sums = (
        np.zeros((n_terms, n_terms)),
        np.zeros((n_terms, 2 * MOST_NODES)),
        np.zeros(n_terms, bool),
    )
    return *sums, np.zeros((n_terms, BATCH)), np.empty(4 * widest_row + 1, np.int64)


@borrowing
def add_dense_contrasts(
    values: np.ndarray, entries: np.ndarray, weight: np.ndarray, swing: np.ndarray, sums: Sums
) -> None:
    """For each contrast c, add weight·c c' to the information, and c·swing to the node sums."""
    information, node_sums, touched, contrast, _ = sums
    width = swing.shape[1]
    for k in range(len(weight)):
        a, b, c, d = entries[0, k], entries[1, k], entries[2, k], entries[3, k]
        for term in range(values.shape[1]):
            one, other = values[a, term] - values[b, term], values[c, term] - values[d, term]
            contrast[term, k] = one - other
    _add_gram(contrast, weight, information)
    for term in range(values.shape[1] if width else 0):
        touched[term] = True
        for k in range(len(weight)):
            size = contrast[term, k]
            for node in range(width):
                node_sums[term, node] += size * swing[k, node]


@kernel
def add_sparse_contrasts(
    design: Compressed, entries: np.ndarray, weight: np.ndarray, swing: np.ndarray, sums: Sums
) -> None:
    """As `add_dense_contrasts`, in time that does not grow with the number of terms."""
    values, columns, row_starts = design
    information, node_sums, touched, scratch, present = sums
    merged, width = scratch.reshape(-1), swing.shape[1]
    for k in range(len(weight)):
        listed = 0
        for side in range(4):
            entry, sign = entries[side, k], 1.0 if side % 3 == 0 else -1.0
            for at in range(row_starts[entry], row_starts[entry + 1]):
                present[listed] = columns[at]
                listed += merged[columns[at]] == 0
                merged[columns[at]] += sign * values[at]
        # A column can be listed twice, so each is cleared as it is used.
        kept = 0
        for at in range(listed):
            term, size = present[at], merged[present[at]]
            if size != 0:
                present[kept], merged[len(touched) + kept], merged[term] = term, size, 0.0
                kept += 1
        for at in range(kept):
            term, size = present[at], merged[len(touched) + at]
            for earlier in range(at + 1):
                cell = max(term, present[earlier]), min(term, present[earlier])
                information[cell] += weight[k] * size * merged[len(touched) + earlier]
            touched[term] = width > 0
            for node in range(width):
                node_sums[term, node] += size * swing[k, node]


@kernel
def add_scores(
    strata: Strata,
    probability: np.ndarray,
    values: np.ndarray,
    item: np.ndarray,
    contest: np.ndarray,
    by_item: np.ndarray,
    by_contest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Total a dense design's scores by item and by contest, for the sandwiches.

    A meeting's score is r = (y - π)(d - d̄), where d̄ weighs its pair's meetings by π(1 - π), and
    a pair's is u = Σ r. Returns Σ u u' and Σ r r'.
    """
    first, second, n_terms = strata.first, strata.second, values.shape[1]
    pair_squares, meeting_squares = np.zeros((n_terms, n_terms)), np.zeros((n_terms, n_terms))
    pairs, meetings, centre = (
        np.zeros((n_terms, BATCH)),
        np.empty((n_terms, BATCH)),
        np.empty(n_terms),
    )
    ones, counts, weighted = np.ones(BATCH), np.ones(BATCH), len(strata.copies) > 0
    for stratum in range(len(strata.wins)):
        start, end = np.uint64(strata.starts[stratum]), np.uint64(strata.starts[stratum + 1])
        losses, total, slot = start + np.uint64(strata.wins[stratum]), 1e-300, stratum % BATCH
        for term in range(n_terms):
            centre[term] = pairs[term, slot] = 0.0
        for at in range(start, end):
            spread = max(probability[at] * (1 - probability[at]), 0.0)
            spread *= strata.copies[at] if weighted else 1.0
            total += spread
            for term in range(n_terms):
                centre[term] += spread * (values[first[at], term] - values[second[at], term])
        for at in range(start, end):
            residual, k = (at < losses) - probability[at], at % np.uint64(BATCH)
            one, other, held = first[at], second[at], np.uint32(contest[first[at]])
            counts[k] = count = strata.copies[at] if weighted else 1.0
            for term in range(n_terms):
                score = residual * (values[one, term] - values[other, term] - centre[term] / total)
                meetings[term, k] = score
                pairs[term, slot] += count * score
                by_contest[held, term] += count * score
            if k == BATCH - 1 or at == len(first) - 1:
                _add_gram(meetings, counts[: np.int64(k) + 1], meeting_squares)
        one, other = np.uint32(item[first[start]]), np.uint32(item[second[start]])
        for term in range(n_terms):
            by_item[one, term] += pairs[term, slot]
            by_item[other, term] += pairs[term, slot]
        if slot == BATCH - 1 or stratum == len(strata.wins) - 1:
            _add_gram(pairs, ones[: slot + 1], pair_squares)
    return pair_squares, meeting_squares


@borrowing
def _add_gram(rows: np.ndarray, weight: np.ndarray, gram: np.ndarray) -> None:
    for term in range(len(rows)):
        for earlier in range(term + 1):
            total = 0.0
            for k in range(len(weight)):
                total += weight[k] * rows[term, k] * rows[earlier, k]
            gram[term, earlier] += total
