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
from bayesrank.kernels.thurstone_rule import (
    PAD,
    cell,
    clear,
    differentiate,
    integrate_down,
    integrate_up,
)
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
    return np.empty((DENSITY + ROWS_PER_SIDE * size, most_nodes(size) + 2 * PAD + 8))


@kernel
def tabulate(table: np.ndarray, sides: np.ndarray, size: int, origin: float, step: float) -> float:
    """Fill in each side's tilted density and tail; give the log of the factors taken out."""
    log_factor = 0.0
    for i in range(size):
        side = sides[i]
        # In units of this side's sd: the spacing, the mode past the mean, the origin past the mode.
        width = step * side.inverse_sd
        strain = (side.mode - side.mean) * side.inverse_sd
        start = (origin - side.mode) * side.inverse_sd
        force = side.force / width
        log_factor -= 0.5 * strain * strain + side.force * side.mode / step
        density, tail = row(DENSITY, i), row(TAIL, i)
        for j in range(side.begin, side.end):
            z = start + np.int32(j) * width
            table[density, cell(j)] = width * PEAK_DENSITY * exp(-z * (0.5 * z + strain + force))
        if _is_lone(sides, i, size):
            continue
        is_below = side.first > 0 and (side.stop == size or strain <= 0)
        side.direction = direction = 1.0 if is_below else -1.0
        for j in range(side.begin, side.end):
            z = start + np.int32(j) * width
            t = direction * (z + strain)
            far = table[density, cell(j)] * mills_ratio(abs(t)) / width
            whole = exp(0.5 * strain * strain - force * z)
            table[tail, cell(j)] = far if t < 0 else whole - far
    return log_factor


@kernel
def sweep_up(table: np.ndarray, sides: np.ndarray, size: int, nodes: int) -> tuple[float, float]:
    """Give the total mass, and the log of the factors taken out to keep it in range."""
    for j in range(sides[size - 1].begin, sides[size - 1].end):
        table[RUNNING, cell(j)] = 1.0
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
        incoming = row(INCOMING, i)
        _carry_up(table, sides, side.stop - 1 if is_tie else i, size, incoming)
        scale, total = side.scale, 0.0
        if is_tie:
            tie_up(table, sides, i, nodes)
            for j in range(side.begin, side.end):
                table[RUNNING, cell(j)] *= scale
                total += table[RUNNING, cell(j)]
            continue
        factor = row(DENSITY if _is_lone(sides, i, size) else TAIL, i)
        for j in range(side.begin, side.end):
            mass = table[incoming, cell(j)] * table[factor, cell(j)] * scale
            table[RUNNING, cell(j)] = mass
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
    for j in range(sides[0].begin, sides[0].end):
        table[RUNNING, cell(j)] = 1 / total
    for i in range(size):
        side = sides[i]
        if not is_inner_tie(sides, i, size):
            _side_down(table, sides, i, size, origin, step)
        elif i < side.stop - 1:
            continue
        else:
            for j in range(side.begin, side.end):
                table[RUNNING, cell(j)] *= sides[side.first].scale
            tie_down(table, sides, side.first, origin, step, nodes)
        _carry_down(table, sides, i, size)


@inlined
def _carry_up(table: np.ndarray, sides: np.ndarray, i: int, size: int, target: int) -> None:
    """Hand side i the RUNNING function of the sides below it, in the form that it needs."""
    side, change = sides[i], _change_of_form(sides, i, size)
    if change == 0:
        for j in range(side.begin, side.end):
            table[target, cell(j)] = table[RUNNING, cell(j)]
        return
    below = sides[i + 1]
    clear(table, RUNNING, below.begin - PAD, below.begin)
    clear(table, RUNNING, below.end, side.end + PAD)
    if change > 0:
        integrate_up(table, RUNNING, target, side.tilt, below.begin, side.end)
    else:
        differentiate(table, RUNNING, target, side.tilt, below.begin, side.end, 1.0)


@inlined
def _carry_down(table: np.ndarray, sides: np.ndarray, i: int, size: int) -> None:
    """The transpose of `_carry_up`, from SPARE to RUNNING."""
    side, change = sides[i], _change_of_form(sides, i, size)
    if change == 0:
        for j in range(side.begin, side.end):
            table[RUNNING, cell(j)] = table[SPARE, cell(j)]
        return
    below = sides[i + 1]
    clear(table, SPARE, below.begin - PAD, side.begin)
    clear(table, SPARE, side.end, side.end + PAD)
    if change > 0:
        integrate_down(table, SPARE, RUNNING, side.tilt, below.begin, side.end)
    else:
        differentiate(table, SPARE, RUNNING, side.tilt, below.begin, side.end, -1.0)


@kernel
def _side_down(
    table: np.ndarray, sides: np.ndarray, i: int, size: int, origin: float, step: float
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
    for j in range(side.begin, side.end):
        above = table[RUNNING, cell(j)] * scale
        table[SPARE, cell(j)] = above * table[factor, cell(j)]
        here = above * table[incoming, cell(j)] * table[density, cell(j)]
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
