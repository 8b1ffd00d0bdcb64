"""The information in contests of two: Σ link · (lead + coupling · log_draw)² + rest · log_draw².

Pair k sets `row[2k]` against `row[2k + 1]`, and its lead is the difference in their scores.
`coupling` is empty if there are no draws. Pairs that share their first row are quicker in a run.
"""

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import WIDTH, Lanes, if_below, load, magnitude, spread, store, total
from bayesrank.numerics.elementary import exp

_FLOOR = -200.0  # of a log-probability, so that a product of three is not zero


@kernel
def leads(scores: np.ndarray, row: np.ndarray) -> np.ndarray:
    lead = np.empty(len(row) // 2)
    for pair in range(len(lead)):
        lead[pair] = scores[np.uint32(row[2 * pair])] - scores[np.uint32(row[2 * pair + 1])]
    return lead


@kernel
def spread_leads(force: np.ndarray, row: np.ndarray, n_rows: int, sign: float) -> np.ndarray:
    """Add each force to its first row, and `sign` times it to its second."""
    sums = np.zeros(n_rows)
    for pair in range(len(force)):
        sums[np.uint32(row[2 * pair])] += force[pair]
        sums[np.uint32(row[2 * pair + 1])] += sign * force[pair]
    return sums


@borrowing
def logistic_links(lead: np.ndarray, weight: np.ndarray) -> None:
    """Turn each lead into its link, weight · p(1 - p)."""
    for pair in range(len(lead)):
        ratio = exp(-abs(lead[pair]))
        lead[pair] = weight[pair] * ratio / ((1 + ratio) * (1 + ratio))


@kernel
def davidson_links(
    lead: np.ndarray, log_draw: float, weight: np.ndarray, can_draw: np.ndarray
) -> tuple[np.ndarray, float]:
    """Turn each lead into its link; give the couplings and the rest."""
    coupling, rest = np.empty(len(lead)), 0.0
    for pair in range(len(lead)):
        half = lead[pair] / 2
        top = max(abs(half), log_draw) if can_draw[pair] else abs(half)
        ahead, behind = exp(max(abs(half) - top, _FLOOR)), exp(max(-abs(half) - top, _FLOOR))
        tied = exp(max(min(log_draw - top, 0.0), _FLOOR)) * can_draw[pair]
        scale = 1 / (ahead + behind + tied)
        ahead, behind, tied = ahead * scale, behind * scale, tied * scale
        variance = ahead * behind + tied * (ahead + behind) / 4
        lead[pair] = weight[pair] * variance
        coupling[pair] = -tied * np.copysign(ahead - behind, half) / (2 * variance)
        rest += weight[pair] * ahead * behind * tied / variance
    return coupling, rest


@kernel
def block_product(
    scores: np.ndarray,
    log_draw: np.ndarray,
    row: np.ndarray,
    link: np.ndarray,
    coupling: np.ndarray,
) -> np.ndarray:
    """The links' part of the information times a block; one more row is for `log_draw`."""
    result, draw = np.zeros((len(scores) + 1, WIDTH)), load(log_draw, 0, 0)
    first, own, pending, for_draws = row[0], load(scores, row[0], 0), spread(0.0), spread(0.0)
    for pair in range(len(link)):
        if row[2 * pair] != first:
            add_to_row(result, first, pending)
            first, pending = row[2 * pair], spread(0.0)
            own = load(scores, first, 0)
        second = row[2 * pair + 1]
        force = link[pair] * (own - load(scores, second, 0))
        if len(coupling):
            force += link[pair] * coupling[pair] * draw
            for_draws += coupling[pair] * force
        pending += force
        store(result, second, 0, load(result, second, 0) - force)
    add_to_row(result, first, pending)
    store(result, len(scores), 0, for_draws)
    return result


@kernel
def block_noise(
    table: np.ndarray,
    chosen: np.ndarray,
    n_rows: int,
    row: np.ndarray,
    root: np.ndarray,
    coupling: np.ndarray,
) -> np.ndarray:
    """A block with that part as its covariance, from the links' roots and a row of normals each."""
    result = np.zeros((n_rows + 1, WIDTH))
    first, pending, for_draws = row[0], spread(0.0), spread(0.0)
    for pair in range(len(root)):
        if row[2 * pair] != first:
            add_to_row(result, first, pending)
            first, pending = row[2 * pair], spread(0.0)
        second, force = row[2 * pair + 1], root[pair] * load(table, chosen[pair], 0)
        if len(coupling):
            for_draws += coupling[pair] * force
        pending += force
        store(result, second, 0, load(result, second, 0) - force)
    add_to_row(result, first, pending)
    store(result, n_rows, 0, for_draws)
    return result


@borrowing
def add_moments(
    slope: np.ndarray,
    link: np.ndarray,
    cross: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    log_draw: float,
    draw_deviations: np.ndarray,
    row: np.ndarray,
    place: np.ndarray,
    can_draw: np.ndarray,
    weight: np.ndarray,
) -> tuple[float, float]:
    """Add the rows' slopes and the pairs' link and link · coupling, at `scores` ± each deviation.

    Gives the summed slope and information in `log_draw`.
    """
    weights = draw_weights(log_draw, draw_deviations)
    draw_slope, draw_information = spread(0.0), spread(0.0)
    for pair in range(len(link)):
        first, second = np.uint32(row[2 * pair]), np.uint32(row[2 * pair + 1])
        lead, factor = scores[first] - scores[second], weight[pair]
        away = load(deviations, first, 0) - load(deviations, second, 0)
        if can_draw[pair]:
            pull, variance, mixed, surplus, bend = davidson_moments(
                lead, away, 1.0 * place[2 * pair + 1], weights
            )
            cross[pair] += factor * total(mixed)
            draw_slope += factor * surplus
            draw_information += factor * bend
        else:
            up, down = 1.0 / (1.0 + simd.exp(lead + away)), 1.0 / (1.0 + simd.exp(lead - away))
            pull = up + down
            variance = pull - up * up - down * down
        link[pair] += factor * max(total(variance), 0.0)
        force = factor * total(pull)
        slope[first] += force
        slope[second] -= force
    return total(draw_slope), total(draw_information)


@inlined
def draw_weights(log_draw: float, deviations: np.ndarray) -> tuple[Lanes, Lanes]:
    """δ at `log_draw` ± each deviation."""
    up, down = log_draw + load(deviations, 0, 0), log_draw - load(deviations, 0, 0)
    return (
        simd.exp(if_below(up, -_FLOOR, up, -_FLOOR)),
        simd.exp(if_below(down, -_FLOOR, down, -_FLOOR)),
    )


@inlined
def davidson_moments(
    lead: float, away: Lanes, won: float, weights: tuple[Lanes, Lanes]
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Sums over `lead` ± `away`, for a pair that was won (1) or drawn (0).

    They are the slope and information in the lead, the mixed information, and the slope and
    information in `log_draw`.
    """
    ahead, behind, tied = _davidson(0.5 * (lead + away), weights[0])
    ahead_, behind_, tied_ = _davidson(0.5 * (lead - away), weights[1])
    bend = tied * (ahead + behind) + tied_ * (ahead_ + behind_)
    return (
        won + 0.5 * (behind - ahead + behind_ - ahead_),
        ahead * behind + ahead_ * behind_ + 0.25 * bend,
        0.5 * (tied * (behind - ahead) + tied_ * (behind_ - ahead_)),
        2 * (1 - won) - tied - tied_,
        bend,
    )


@inlined
def add_to_row(block: np.ndarray, row: int, values: Lanes) -> None:
    store(block, row, 0, load(block, row, 0) + values)


@inlined
def _davidson(half: Lanes, draw_weight: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The chances of a win, a loss and a draw, for a lead of twice `half`."""
    gap = magnitude(half)
    ratio = simd.exp(if_below(gap, -_FLOOR, 0.0 - gap, _FLOOR))
    tied = draw_weight * ratio
    better = 1.0 / (1.0 + ratio * ratio + tied)
    worse = ratio * ratio * better
    return if_below(half, 0.0, worse, better), if_below(half, 0.0, better, worse), tied * better


@borrowing
def add_dense_information(
    matrix: np.ndarray,
    row: np.ndarray,
    link: np.ndarray,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add the information in a CSR predictor's columns."""
    for pair in range(len(link)):
        add_link(matrix, row[2 * pair], row[2 * pair + 1], link[pair], pointers, indices, values)


@inlined
def add_link(
    matrix: np.ndarray,
    first: int,
    second: int,
    link: float,
    pointers: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add link · (row_first - row_second)², as a quadratic form."""
    a, b = np.uint32(first), np.uint32(second)
    if len(pointers) == 0:
        a, b = np.uint32(indices[a]), np.uint32(indices[b])
        matrix[a, a] += link
        matrix[b, b] += link
        matrix[a, b] -= link
        matrix[b, a] -= link
        return
    for one, two, factor in ((a, a, link), (b, b, link), (a, b, -link), (b, a, -link)):
        for i in range(pointers[one], pointers[one + 1]):
            for j in range(pointers[two], pointers[two + 1]):
                matrix[indices[i], indices[j]] += factor * values[i] * values[j]


@kernel
def merged_pairs(
    row: np.ndarray, place: np.ndarray, weight: np.ndarray, can_draw: np.ndarray, n_rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The same arrays, in runs by first row, with identical pairs as one."""
    ends = np.zeros(n_rows + 1, np.int64)
    for pair in range(len(weight)):
        ends[np.uint32(row[2 * pair] + 1)] += 1
    for first in range(n_rows):
        ends[first + 1] += ends[first]
    key, count = np.empty(len(weight), np.uint32), np.empty(len(weight))
    for pair in range(len(weight)):
        slot = np.uint64(ends[np.uint32(row[2 * pair])])
        ends[np.uint32(row[2 * pair])] += 1
        key[slot] = 4 * row[2 * pair + 1] + 2 * can_draw[pair] + place[2 * pair + 1]
        count[slot] = weight[pair]
    rows, places = np.empty(len(row), np.int32), np.empty(len(row), np.int32)
    drawable, sums = np.empty(len(weight), np.bool_), np.zeros(4 * n_rows)
    found = start = 0
    for first in range(n_rows):
        before = found
        for at in range(np.uint64(start), np.uint64(ends[first])):  # with no branch to mispredict
            own = key[at]
            key[np.uint64(found)] = own
            found += sums[own] == 0
            sums[own] += count[at]
        for at in range(np.uint64(before), np.uint64(found)):
            own, side = key[at], np.uint64(2) * at
            count[at], sums[own], drawable[at] = sums[own], 0.0, own & 2
            rows[side], rows[side + np.uint64(1)] = first, own >> 2
            places[side], places[side + np.uint64(1)] = 0, own & 1
        start = ends[first]
    return rows[: 2 * found], places[: 2 * found], count[:found], drawable[:found]
