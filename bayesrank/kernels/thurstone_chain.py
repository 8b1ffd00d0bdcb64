"""The probability of one order of three or more normal scores, as a chain of integrals.

From the last place up, a running function holds the mass with which the sides so far keep their
order, either *at* each node (their best score is there) or *below* it. A lone side multiplies the
mass below by its density. The first and last blocks multiply by their tails. The derivatives come
from the same steps, transposed, from the first place down.
"""

import numpy as np

from bayesrank.kernels.compiling import inlined, kernel
from bayesrank.kernels.elementary import exp, log
from bayesrank.kernels.normal import PEAK_DENSITY, mills_ratio
from bayesrank.kernels.thurstone_grid import is_inner_tie, most_nodes
from bayesrank.kernels.thurstone_rule import PAD, differentiate, integrate_down, integrate_up
from bayesrank.kernels.thurstone_ties import (
    DENSITY,
    INCOMING,
    ROWS_PER_SIDE,
    RUNNING,
    SPARE,
    TAIL,
    row,
    tie_down,
    tie_up,
)


@kernel
def new_table(size: int) -> np.ndarray:
    """Working space for contests of up to `size` sides."""
    table = np.empty((DENSITY + ROWS_PER_SIDE * size, most_nodes(size) + 2 * PAD + 8))
    for r in range(len(table)):
        for j in range(PAD):
            table[r, j] = 0.0
    return table


@kernel
def tabulate(
    table: np.ndarray, sides: np.ndarray, size: int, origin: float, step: float, nodes: int
) -> float:
    """Fill in each side's tilted density and tail; give the log of the factors taken out."""
    log_factor = 0.0
    for j in range(PAD):  # a longer grid may have been here
        table[RUNNING, np.uint64(nodes + PAD + j)] = table[SPARE, np.uint64(nodes + PAD + j)] = 0.0
    for i in range(size):
        side = sides[i]
        # In units of this side's sd: the spacing, the mode past the mean, the origin past the mode.
        width = step * side.inverse_sd
        strain = (side.mode - side.mean) * side.inverse_sd
        start = (origin - side.mode) * side.inverse_sd
        force = side.force / width
        log_factor -= 0.5 * strain * strain + side.force * side.mode / step
        density, tail = row(DENSITY, i), row(TAIL, i)
        for j in range(nodes):
            z = start + np.int32(j) * width
            table[density, j + PAD] = width * PEAK_DENSITY * exp(-z * (0.5 * z + strain + force))
        if _is_lone(sides, i, size):
            continue
        is_below = side.first > 0 and (side.stop == size or strain <= 0)
        side.direction = direction = 1.0 if is_below else -1.0
        for j in range(nodes):
            z = start + np.int32(j) * width
            t = direction * (z + strain)
            far = table[density, j + PAD] * mills_ratio(abs(t)) / width
            whole = exp(0.5 * strain * strain - force * z)
            table[tail, j + PAD] = far if t < 0 else whole - far
    return log_factor


@kernel
def sweep_up(table: np.ndarray, sides: np.ndarray, size: int, nodes: int) -> tuple[float, float]:
    """Give the total mass, and the log of the factors taken out to keep it in range."""
    for j in range(nodes):
        table[RUNNING, j + PAD] = 1.0
    total, log_factor = 1.0, 0.0
    for i in range(size - 1, -1, -1):
        side = sides[i]
        is_tie = is_inner_tie(sides, i, size)
        if is_tie and i > side.first:
            continue
        side.scale = 1.0
        if not 1e-30 < abs(total) < 1e30:
            side.scale = 1 / abs(total)
            log_factor += log(abs(total))
        incoming, below = row(INCOMING, i), side.stop - 1 if is_tie else i
        change = _change_of_form(sides, below, size)
        if change > 0:
            integrate_up(table, RUNNING, incoming, sides[below].tilt, nodes)
        elif change < 0:
            differentiate(table, RUNNING, incoming, sides[below].tilt, nodes, 1.0)
        else:
            for j in range(nodes):
                table[incoming, j + PAD] = table[RUNNING, j + PAD]
        scale, total = side.scale, 0.0
        if is_tie:
            tie_up(table, sides, i, nodes)
            for j in range(nodes):
                table[RUNNING, j + PAD] *= scale
                total += table[RUNNING, j + PAD]
            continue
        factor = row(DENSITY if _is_lone(sides, i, size) else TAIL, i)
        for j in range(nodes):
            mass = table[incoming, j + PAD] * table[factor, j + PAD] * scale
            table[RUNNING, j + PAD] = mass
            total += mass
    return total, log_factor


@kernel
def sweep_down(
    table: np.ndarray,
    sides: np.ndarray,
    size: int,
    origin: float,
    step: float,
    nodes: int,
    total: float,
) -> None:
    """Set each side's derivatives of the log of the total."""
    for j in range(nodes):
        table[RUNNING, j + PAD] = 1 / total
    for i in range(size):
        side = sides[i]
        if not is_inner_tie(sides, i, size):
            _side_down(table, sides, i, size, origin, step, nodes)
        elif i < side.stop - 1:
            continue
        else:
            for j in range(nodes):
                table[RUNNING, j + PAD] *= sides[side.first].scale
            tie_down(table, sides, side.first, origin, step, nodes)
        change = _change_of_form(sides, i, size)
        if change > 0:
            integrate_down(table, SPARE, RUNNING, side.tilt, nodes)
        elif change < 0:
            differentiate(table, SPARE, RUNNING, side.tilt, nodes, -1.0)
        else:
            for j in range(nodes):
                table[RUNNING, j + PAD] = table[SPARE, j + PAD]


@kernel
def _side_down(
    table: np.ndarray, sides: np.ndarray, i: int, size: int, origin: float, step: float, nodes: int
) -> None:
    side = sides[i]
    is_lone = _is_lone(sides, i, size)
    factor, density, incoming = (
        row(DENSITY if is_lone else TAIL, i),
        row(DENSITY, i),
        row(INCOMING, i),
    )
    scale, start = side.scale, origin - side.mean
    mass = first_moment = second_moment = 0.0
    for j in range(nodes):
        above = table[RUNNING, j + PAD] * scale
        table[SPARE, j + PAD] = above * table[factor, j + PAD]
        here = above * table[incoming, j + PAD] * table[density, j + PAD]
        offset = start + np.int32(j) * step
        mass += here
        first_moment += here * offset
        second_moment += here * offset * offset
    if is_lone:
        side.d_mean = side.precision * first_moment
        side.d_variance = 0.5 * side.precision * (side.precision * second_moment - mass)
    else:
        side.d_mean = -side.direction * mass / step
        side.d_variance = -side.direction * 0.5 * side.precision * first_moment / step


@inlined
def _is_lone(sides: np.ndarray, i: int, size: int) -> bool:
    """Neither tied, first nor last."""
    return sides[i].stop - sides[i].first == 1 and 0 < i < size - 1


@inlined
def _change_of_form(sides: np.ndarray, i: int, size: int) -> int:
    """Between side i and the next: 1 to integrate, -1 to differentiate, 0 to do neither."""
    if i == size - 1 or i + 1 < sides[i].stop:
        return 0
    return int(_is_lone(sides, i, size)) + int(_is_lone(sides, i + 1, size)) - 1
