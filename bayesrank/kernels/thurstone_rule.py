"""Integration and differentiation on an even grid, exact for an exponential times a polynomial.

A function on the grid is a row of a table, with `PAD` spare cells on either side. It is held
divided by `exp(tilt * node / TILT_STEPS)`, which leaves it smooth and near 1 even in an upset.
Each step works on the nodes `begin:end`; its source must be zero for `PAD` nodes beyond them.
"""

import numpy as np

from bayesrank.kernels.compiling import inlined, kernel

REACH = 6  # the polynomial passes through this many nodes on either side of a cell
STRIDE = 8  # the running integral advances by this many nodes at once, so that it vectorises
TAPS = 2 * REACH + STRIDE - 1
PAD = 16
TILT_STEPS = 32
MAX_TILT = 16 * TILT_STEPS


def _integration_weights() -> np.ndarray:
    """A row per tilt: weights from `REACH - 1` nodes ahead backwards, then the stride's decay."""
    rates = np.arange(MAX_TILT + 1) / TILT_STEPS
    points, masses = np.polynomial.legendre.leggauss(24)
    points, masses = (points + 1) / 2, masses / 2
    lags = np.arange(1 - REACH, REACH + 1)
    basis = [
        np.prod([(points - other) / (lag - other) for other in lags if other != lag], axis=0)
        for lag in lags
    ]
    cell = (masses * np.exp(-np.outer(rates, points))) @ np.transpose(basis)
    weights = np.zeros((len(rates), TAPS + 1))
    for back in range(STRIDE):
        weights[:, back : back + len(lags)] += cell * np.exp(-rates * back)[:, None]
    weights[:, TAPS] = np.exp(-rates * STRIDE)
    return weights


def _difference_weights() -> np.ndarray:
    """The central difference's weights for the nodes 1 to `REACH` ahead."""
    lags = np.arange(1, REACH + 1)
    return -np.cumprod((lags - REACH - 1) / (REACH + lags)) / lags


WEIGHTS = _integration_weights()
_DIFFERENCES = _difference_weights()


@inlined
def cell(node: int) -> np.uint64:
    """A node's column. Unsigned, it lets loops vectorise."""
    return np.uint64(node + PAD)


@inlined
def clear(table: np.ndarray, target: int, begin: int, end: int) -> None:
    """Set a whole number of strides to zero."""
    while begin < end:
        for j in range(STRIDE):
            table[target, cell(begin + j)] = 0.0
        begin += STRIDE


@kernel
def integrate_up(
    table: np.ndarray, source: int, target: int, tilt: int, begin: int, end: int
) -> None:
    """The mass below each node."""
    clear(table, target, begin - STRIDE, begin)
    for j in range(begin, end):
        total = 0.0
        for tap in range(TAPS):
            total += WEIGHTS[tilt, tap] * table[source, cell(j + (REACH - 1 - tap))]
        table[target, cell(j)] = total + WEIGHTS[tilt, TAPS] * table[target, cell(j - STRIDE)]


@kernel
def integrate_down(
    table: np.ndarray, source: int, target: int, tilt: int, begin: int, end: int
) -> None:
    """The mass above each node: the transpose of `integrate_up`."""
    clear(table, target, end, end + STRIDE)
    for j in range(begin, end):
        total = 0.0
        for tap in range(TAPS):
            total += WEIGHTS[tilt, tap] * table[source, cell(j - (REACH - 1 - tap))]
        table[target, cell(j)] = total
    decay = WEIGHTS[tilt, TAPS]
    for back in range(end - begin):
        j = end - 1 - back
        table[target, cell(j)] += decay * table[target, cell(j + STRIDE)]


@kernel
def differentiate(
    table: np.ndarray, source: int, target: int, tilt: int, begin: int, end: int, direction: float
) -> None:
    """The mass at each node, from the mass below it (direction 1) or above it (-1)."""
    for j in range(begin, end):
        slope = 0.0
        for lag in range(REACH):
            ahead, behind = table[source, cell(j + 1 + lag)], table[source, cell(j - 1 - lag)]
            slope += _DIFFERENCES[lag] * (ahead - behind)
        table[target, cell(j)] = direction * slope + tilt / TILT_STEPS * table[source, cell(j)]
