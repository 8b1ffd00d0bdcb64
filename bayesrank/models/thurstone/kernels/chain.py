"""The probability of one order of three or more normal scores, as a chain of integrals.

From the last place up, a running function holds the mass with which the sides so far keep their
order, either *at* each node (their best score is there) or *below* it. A lone side multiplies the
mass below by its density. The first and last blocks multiply by their tails. The derivatives come
from the same steps, transposed, from the first place down. The sides in last place, of which
there may be thousands, take turns in one set of rows.
"""

from typing import Any

import numpy as np

from bayesrank.backend import simd
from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.models.thurstone.kernels.grid import Grid, is_inner_tie
from bayesrank.models.thurstone.kernels.quadrature import (
    PAD,
    STRIDE,
    differentiate,
    get,
    integrate_down,
    integrate_up,
    put,
)
from bayesrank.models.thurstone.kernels.ties import (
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
from bayesrank.numerics.elementary import log
from bayesrank.numerics.normal import PEAK_DENSITY, mills_ratio


@inlined
def table_shape(ranked: int, nodes: int) -> tuple[int, int]:
    """The working space for a contest with `ranked` sides ahead of its last place."""
    return DENSITY + ROWS_PER_SIDE * (ranked + 1), nodes + 2 * PAD + STRIDE


@borrowing
def sweep_up(table: np.ndarray, sides: np.ndarray, grid: Grid) -> tuple[float, float]:
    """Give the total mass, and the log of the factors taken out to keep it in range."""
    (origin, step, nodes), size, last = grid, len(sides), sides[-1].first
    log_factor = 0.0
    for i in range(last):
        log_factor += _tabulate(table, sides, i, origin, step)
    for node in range(sides[last].begin, sides[last].end, STRIDE):
        put(table, RUNNING, node, simd.spread(1.0))
    total = 1.0
    for i in range(size - 1, -1, -1):
        side = sides[i]
        is_tie = is_inner_tie(sides, i, size)
        if is_tie and i > side.first:
            continue
        side.scale = 1.0
        if not 1e-30 < abs(total) < 1e30:
            side.scale = 1 / abs(total)
            log_factor += log(abs(total))
        if i >= last:
            log_factor += _tabulate(table, sides, i, origin, step)
        incoming = row(INCOMING, min(i, last))
        _carry_up(table, sides, side.stop - 1 if is_tie else i, size, incoming)
        total = tie_up(table, sides, i, nodes) if is_tie else _side_up(table, sides, i, size)
    return total, log_factor


@borrowing
def sweep_down(table: np.ndarray, sides: np.ndarray, grid: Grid, total: float) -> None:
    """Set each side's derivatives of the log of the total."""
    (origin, step, nodes), size, last = grid, len(sides), sides[-1].first
    for node in range(sides[0].begin, sides[0].end, STRIDE):
        put(table, RUNNING, node, simd.spread(1 / total))
    for i in range(size):
        side = sides[i]
        if i > last:
            _tabulate(table, sides, i, origin, step)
            for node in range(side.begin, side.end, STRIDE):  # the product of the other tails
                others = get(table, SPARE, node) / get(table, row(TAIL, last), node)
                put(table, row(INCOMING, last), node, others)
        if not is_inner_tie(sides, i, size):
            _side_down(table, sides, i, size, origin, step)
        elif i < side.stop - 1:
            continue
        else:
            tie_down(table, sides, side.first, origin, step, nodes)
        if i < last:
            _carry_down(table, sides, i, size)
        elif i == last:
            _keep_joint_mass(table, sides[last], row(INCOMING, last))


@inlined
def _keep_joint_mass(table: np.ndarray, side: Any, incoming: int) -> None:
    """Leave in SPARE the joint mass at each node, which all in the last place share."""
    for node in range(side.begin, side.end, STRIDE):
        put(table, SPARE, node, get(table, SPARE, node) * get(table, incoming, node))
        put(table, RUNNING, node, simd.spread(1.0))


@borrowing
def _tabulate(table: np.ndarray, sides: np.ndarray, i: int, origin: float, step: float) -> float:
    """Fill in a side's tilted density and tail; give the log of the factor taken out."""
    side, size, own = sides[i], len(sides), min(i, sides[-1].first)
    # In units of this side's sd: the spacing, the mode past the mean, the origin past the mode.
    width = step * side.inverse_sd
    strain = (side.mode - side.mean) * side.inverse_sd
    start = (origin - side.mode) * side.inverse_sd + simd.counting() * width
    force = side.force / width
    is_lone = _is_lone(sides, i, size)
    is_below = side.first > 0 and (side.stop == size or strain <= 0)
    side.direction = direction = 1.0 if is_below else -1.0
    node, end = side.begin, side.end
    while node < end:
        z = start + node * width
        bell = PEAK_DENSITY * simd.exp(z * (-0.5 * z - (strain + force)))
        put(table, row(DENSITY, own), node, width * bell)
        if not is_lone:
            t = direction * (z + strain)
            far = bell * mills_ratio(simd.magnitude(t))
            whole = simd.spread(1.0)
            if strain != 0 or force != 0:
                whole = simd.exp(0.5 * strain * strain - force * z)
            put(table, row(TAIL, own), node, simd.if_below(t, 0.0, far, whole - far))
        node += STRIDE
    return -0.5 * strain * strain - side.force * side.mode / step


@inlined
def _carry_up(table: np.ndarray, sides: np.ndarray, i: int, size: int, target: int) -> None:
    """Hand side i the RUNNING function of the sides below it, in the form that it needs."""
    side, change = sides[i], _change_of_form(sides, i, size)
    if change == 0:
        _copy(table, RUNNING, target, side.begin, side.end)
        return
    source = RUNNING, sides[i + 1].begin, sides[i + 1].end
    if change > 0:
        integrate_up(table, source, target, side.tilt, side.end)
    else:
        differentiate(table, source, target, side.tilt, 1.0)


@inlined
def _carry_down(table: np.ndarray, sides: np.ndarray, i: int, size: int) -> None:
    """The transpose of `_carry_up`, from SPARE to RUNNING."""
    side, change = sides[i], _change_of_form(sides, i, size)
    source = SPARE, side.begin, side.end
    if change == 0:
        _copy(table, SPARE, RUNNING, side.begin, side.end)
    elif change > 0:
        integrate_down(table, source, RUNNING, side.tilt, sides[i + 1].begin)
    else:
        differentiate(table, source, RUNNING, side.tilt, -1.0)


@inlined
def _copy(table: np.ndarray, source: int, target: int, node: int, end: int) -> None:
    while node < end:
        put(table, target, node, get(table, source, node))
        node += STRIDE


@inlined
def _side_up(table: np.ndarray, sides: np.ndarray, i: int, size: int) -> float:
    own = min(i, sides[-1].first)
    factor = row(DENSITY if _is_lone(sides, i, size) else TAIL, own)
    node, end, scale, total = sides[i].begin, sides[i].end, sides[i].scale, simd.spread(0.0)
    while node < end:
        mass = get(table, row(INCOMING, own), node) * (get(table, factor, node) * scale)
        put(table, RUNNING, node, mass)
        total += mass
        node += STRIDE
    return simd.total(total)


@inlined
def _side_down(
    table: np.ndarray, sides: np.ndarray, i: int, size: int, origin: float, step: float
) -> None:
    side, is_lone, own = sides[i], _is_lone(sides, i, size), min(i, sides[-1].first)
    factor = row(DENSITY if is_lone else TAIL, own)
    node, end, scale = side.begin, side.end, side.scale if i == own else 1.0
    start = origin - side.mean + simd.counting() * step
    mass = moment = squares = simd.spread(0.0)
    while node < end:
        above = get(table, RUNNING, node) * scale
        if i == own:
            put(table, SPARE, node, above * get(table, factor, node))
        here = above * get(table, row(INCOMING, own), node) * get(table, row(DENSITY, own), node)
        offset = start + node * step
        mass += here
        moment += here * offset
        squares += here * offset * offset
        node += STRIDE
    if is_lone:
        side.d_mean = side.precision * simd.total(moment)
        side.d_variance = 0.5 * side.precision * simd.total(side.precision * squares - mass)
    else:
        side.d_mean = -side.direction / step * simd.total(mass)
        side.d_variance = -side.direction / step * 0.5 * side.precision * simd.total(moment)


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
