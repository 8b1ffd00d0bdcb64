"""The factors of `curvature`, for blocks of scores: products, noise, and means over a Gaussian."""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined, kernel
from bayesrank.backend.simd import WIDTH, exp, load, spread, store, total
from bayesrank.models.bradley_terry.kernels.pair_curvature import (
    add_to_row,
    davidson_moments,
    draw_weights,
)

SLOPE, STIFFNESS, SHARE, SQUARED_SHARE, COUPLING = range(5)
"""The rows of the sums that `add_moments` keeps for each side."""


@kernel
def block_product(
    scores: np.ndarray,
    log_draw: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    largest: int,
    share: np.ndarray,
    stiffness: np.ndarray,
    coupling: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    root: np.ndarray,
    bend: np.ndarray,
) -> np.ndarray:
    """The information times a block, by rows; one more row has the part for `log_draw`.

    `coupling` is empty if there are no draws. The last four are the ties of `tied_curvature`.
    """
    result = np.zeros((len(scores) + 1, WIDTH))
    force, leads = np.empty((largest, WIDTH)), np.empty((largest, WIDTH))
    draw, for_draws, tie = load(log_draw, 0, 0), spread(0.0), 0
    for contest in range(len(starts) - 1):
        first, last = np.uint64(starts[contest]), np.uint64(starts[contest + 1] - 1)
        mean = load(scores, row[last], 0)
        if last == first + np.uint64(1):
            lead = load(scores, row[first], 0) - mean
            if len(coupling):
                lead += coupling[first] * draw
                for_draws += coupling[first] * stiffness[first] * lead
            add_to_row(result, row[first], stiffness[first] * lead)
            add_to_row(result, row[last], -stiffness[first] * lead)
            continue
        for at in range(np.int64(last - first) - 1, -1, -1):
            side = first + np.uint64(at)
            lead = load(scores, row[side], 0) - mean
            store(force, at, 0, stiffness[side] * lead)
            store(leads, at, 0, lead)
            mean += share[side] * lead
        while tie < len(ends) and ends[tie] < starts[contest + 1]:
            members = offsets[tie], offsets[tie + 1]
            shift = ends[tie] - members[1]
            _tie_contrasts(leads, shift - starts[contest], members, share, shift, root, bend)
            _add_tie_forces(
                force, leads, shift - starts[contest], members, share, shift, root, bend
            )
            tie += 1
        owed = spread(0.0)
        for side in range(first, last):  # type: ignore[assignment]
            own = load(force, np.int64(side - first), 0) - share[side] * owed
            add_to_row(result, row[side], own)
            owed += own
        add_to_row(result, row[last], 0.0 - owed)
    store(result, len(scores), 0, for_draws)
    return result


@inlined
def _tie_contrasts(
    leads: np.ndarray,
    at: int,
    members: tuple[int, int],
    share: np.ndarray,
    shift: int,
    root: np.ndarray,
    bend: np.ndarray,
) -> None:
    """Turn a tie's leads into its `block_contrasts`. Member m is row m + at, and side m + shift."""
    above_rest = along = spread(0.0)
    for member in range(members[1] - 1, members[0] - 1, -1):
        lead = load(leads, member + at, 0)
        contrast = root[np.uint64(member)] * (lead + above_rest)
        store(leads, member + at, 0, contrast)
        above_rest += share[np.uint64(member + shift)] * lead
        along += bend[np.uint64(member)] * contrast
    for member in range(members[0], members[1]):
        add_to_row(leads, member + at, -bend[np.uint64(member)] * along)


@inlined
def _add_tie_forces(
    force: np.ndarray,
    contrasts: np.ndarray,
    at: int,
    members: tuple[int, int],
    share: np.ndarray,
    shift: int,
    root: np.ndarray,
    bend: np.ndarray,
) -> None:
    """The transpose of `_tie_contrasts`."""
    earlier = along = spread(0.0)
    for member in range(members[0], members[1]):
        along += bend[np.uint64(member)] * load(contrasts, member + at, 0)
    for member in range(members[0], members[1]):
        own = np.uint64(member)
        margin = root[own] * (load(contrasts, member + at, 0) - bend[own] * along)
        add_to_row(force, member + at, margin + share[np.uint64(member + shift)] * earlier)
        earlier += margin


@kernel
def block_noise(
    table: np.ndarray,
    chosen: np.ndarray,
    n_rows: int,
    row: np.ndarray,
    largest: int,
    share: np.ndarray,
    stiffness: np.ndarray,
    coupling: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    root: np.ndarray,
    bend: np.ndarray,
) -> np.ndarray:
    """A block with the information as its covariance.

    It takes a chosen row of normals for each side, and then for each member of a tie.
    """
    result, owed, for_draws = np.zeros((n_rows + 1, WIDTH)), spread(0.0), spread(0.0)
    of_tie, normals = np.empty((largest, WIDTH)), np.empty((largest, WIDTH))
    tie = opens = closes = 0
    for side in range(len(row)):
        if side == closes and tie < len(ends):
            members = offsets[tie], offsets[tie + 1]
            opens, closes = ends[tie] - (members[1] - members[0]), ends[tie]
            for at in range(closes - opens):
                store(normals, at, 0, load(table, chosen[len(row) + members[0] + at], 0))
                store(of_tie, at, 0, spread(0.0))
            shift = closes - members[1]
            _add_tie_forces(of_tie, normals, -members[0], members, share, shift, root, bend)
            tie += 1
        force = np.sqrt(stiffness[side]) * load(table, chosen[side], 0)
        if opens <= side < closes:
            force += load(of_tie, side - opens, 0)
        add_to_row(result, row[side], force - share[side] * owed)
        owed = (1 - share[side]) * owed + force
        if len(coupling):
            for_draws += coupling[side] * force
    store(result, n_rows, 0, for_draws)
    return result


@borrowing
def add_squared_margins(
    squares: np.ndarray,
    scores: np.ndarray,
    row: np.ndarray,
    share: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Per member of a tie, add its squared margins over the worth-weighted mean of the rest."""
    mean, tie = spread(0.0), len(ends) - 1
    for side in range(len(row) - 1, 0, -1):
        mean = (1 - share[side]) * mean + share[side] * load(scores, row[side], 0)
        if tie >= 0 and ends[tie] == side:
            for member in range(offsets[tie], offsets[tie + 1]):
                margin = load(scores, row[side - offsets[tie + 1] + member], 0) - mean
                squares[member] += total(margin * margin)
            tie -= 1


@kernel
def add_moments(
    sums: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    log_draw: float,
    draw_deviations: np.ndarray,
    row: np.ndarray,
    starts: np.ndarray,
    largest: int,
    picks: np.ndarray,
    can_draw: np.ndarray,
    weight: np.ndarray,
) -> tuple[float, float]:
    """Add each side's slope and factors, at `scores` ± each column of `deviations`, to `sums`.

    Gives the summed slope and information in `log_draw`. Slopes leave out ties in larger contests.
    """
    shares, weights = np.empty((largest, 2 * WIDTH)), draw_weights(log_draw, draw_deviations)
    draw_slope, draw_information = spread(0.0), spread(0.0)
    for contest in range(len(starts) - 1):
        first, size = starts[contest], starts[contest + 1] - starts[contest]
        if not can_draw[contest]:
            _add_ranking(sums, shares, scores, deviations, row, picks, first, size)
            continue
        lead, factor = scores[row[first]] - scores[row[first + 1]], weight[contest]
        away = load(deviations, row[first], 0) - load(deviations, row[first + 1], 0)
        slope, variance, coupling, surplus, bend = davidson_moments(
            lead, away, 1.0 * (picks[first] > 0), weights
        )
        draw_slope += factor * surplus
        draw_information += factor * bend
        sums[SLOPE, first] += factor * total(slope)
        sums[SLOPE, first + 1] -= factor * total(slope)
        sums[STIFFNESS, first] += factor * total(variance)
        sums[COUPLING, first] += factor * total(coupling)
    return total(draw_slope), total(draw_information)


@kernel
def mean_factors(sums: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share and stiffness of the mean information, from the means of `add_moments`.

    A share's variance moves the leads of those ahead, which adds to its own side's stiffness.
    """
    share, stiffness = sums[SHARE].copy(), sums[STIFFNESS].copy()
    for contest in range(len(starts) - 1):
        owed = 0.0
        for side in range(starts[contest], starts[contest + 1] - 1):
            variance = max(sums[SQUARED_SHARE, side] - share[side] ** 2, 0.0)
            stiffness[side] += variance * owed
            owed = (1 - share[side]) ** 2 * owed + stiffness[side]
        share[starts[contest + 1] - 1] = 1.0
    return share, stiffness


@borrowing
def _add_ranking(
    sums: np.ndarray,
    shares: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    row: np.ndarray,
    picks: np.ndarray,
    first: int,
    size: int,
) -> None:
    up = down = spread(1.0)
    for at in range(size - 2, -1, -1):
        here, behind = row[np.uint64(first + at)], row[np.uint64(first + at + 1)]
        gap = scores[np.uint32(behind)] - scores[np.uint32(here)]
        away = load(deviations, behind, 0) - load(deviations, here, 0)
        up, down = up / (up + exp(gap + away)), down / (down + exp(gap - away))
        store(shares, at, 0, up)
        store(shares, at, WIDTH, down)
    reaching_up = reaching_down = spread(0.0)
    passed = 0.0  # the sum of the slopes so far; a contest's slopes add to zero
    for at in range(size - 1):
        side = np.uint64(first + at)
        up, down = load(shares, at, 0), load(shares, at, WIDTH)
        reaching_up = (reaching_up + picks[side]) * (1.0 - up)
        reaching_down = (reaching_down + picks[side]) * (1.0 - down)
        reaching = total(reaching_up + reaching_down)
        sums[SLOPE, side] += reaching - passed
        passed = reaching
        sums[STIFFNESS, side] += total(reaching_up * up + reaching_down * down)
        if at:  # a first side's share multiplies nothing
            sums[SHARE, side] += total(up + down)
            sums[SQUARED_SHARE, side] += total(up * up + down * down)
    sums[SLOPE, np.uint64(first + size - 1)] -= passed
