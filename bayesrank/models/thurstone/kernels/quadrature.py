"""Integration and differentiation on an even grid, exact for an exponential times a polynomial.

A function on the grid is a row of a table, with `PAD` spare cells on either side. It is held
divided by `exp(tilt * node / TILT_STEPS)`, which leaves it smooth and near 1 even in an upset.
A function is a `Stretch`: it is zero outside its nodes, whatever the table holds there.
"""

import numpy as np

from bayesrank.backend.kernel import borrowing, inlined
from bayesrank.backend.simd import WIDTH, Lanes, filtered, load, spread, store

REACH = 6  # the polynomial passes through this many nodes on either side of a cell
STRIDE = WIDTH  # the running integral advances by this many nodes at once
TAPS = 2 * REACH + STRIDE - 1
PAD = 16
TILT_STEPS = 32
MAX_TILT = 16 * TILT_STEPS

type Stretch = tuple[int, int, int]
"""A row of the table, and the nodes `begin:end` in it: a whole number of strides."""

# Where each rule's first and last weights fall, in a window of whole strides.
_NEAR, _FAR = STRIDE + 1 - REACH, 2 * STRIDE + REACH - 1
_BEHIND, _AHEAD = STRIDE - REACH, STRIDE + REACH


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
    """One row: the central difference's weights, from `REACH` nodes behind to as many ahead."""
    lags = np.arange(1, REACH + 1)
    ahead = -np.cumprod((lags - REACH - 1) / (REACH + lags)) / lags
    return np.concatenate([-ahead[::-1], [0.0], ahead])[None]


_WEIGHTS = _integration_weights()
_DIFFERENCES = _difference_weights()


@inlined
def get(table: np.ndarray, row: int, node: int) -> Lanes:
    """A stride of a row, from this node on."""
    return load(table, row, node + PAD)


@inlined
def put(table: np.ndarray, row: int, node: int, values: Lanes) -> None:
    """Set a stride of a row, from this node on."""
    store(table, row, node + PAD, values)


@inlined
def _read(table: np.ndarray, source: Stretch, node: int) -> Lanes:
    row, begin, end = source
    return get(table, row, node) if begin <= node < end else spread(0.0)


@inlined
def integrate_up(table: np.ndarray, source: Stretch, target: int, tilt: int, end: int) -> None:
    """The mass below each node, from the source's first node to `end`."""
    node = source[1]
    mass = farther = behind = spread(0.0)
    here = _read(table, source, node)
    while node < end:
        ahead = _read(table, source, node + STRIDE)
        gained = filtered((farther, behind, here, ahead), _WEIGHTS, tilt, _FAR, _NEAR)
        mass = gained + _WEIGHTS[tilt, TAPS] * mass
        put(table, target, node, mass)
        farther, behind, here, node = behind, here, ahead, node + STRIDE


@inlined
def integrate_down(table: np.ndarray, source: Stretch, target: int, tilt: int, begin: int) -> None:
    """The mass above each node, down to `begin`: the transpose of `integrate_up`."""
    node = source[2] - STRIDE
    mass = farther = ahead = spread(0.0)
    here = _read(table, source, node)
    while node >= begin:
        behind = _read(table, source, node - STRIDE)
        gained = filtered((behind, here, ahead, farther), _WEIGHTS, tilt, _NEAR, _FAR)
        mass = gained + _WEIGHTS[tilt, TAPS] * mass
        put(table, target, node, mass)
        farther, ahead, here, node = ahead, here, behind, node - STRIDE


@borrowing
def differentiate(
    table: np.ndarray, source: Stretch, target: int, tilt: int, direction: float
) -> None:
    """The mass at each node, from the mass below it (direction 1) or above it (-1)."""
    behind, here = spread(0.0), _read(table, source, source[1])
    for node in range(source[1], source[2], STRIDE):
        ahead = _read(table, source, node + STRIDE)
        slope = filtered((behind, here, ahead), _DIFFERENCES, 0, _BEHIND, _AHEAD)
        put(table, target, node, direction * slope + tilt / TILT_STEPS * here)
        behind, here = here, ahead
