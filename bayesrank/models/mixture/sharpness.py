"""The nodes on which a careful referee's sharpness f is summed out; τ is the SD of log f."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from bayesrank.backend.simd import WIDTH
from bayesrank.simulate.sharpness import log_sharpness

MOST_SD = 1.0
"""A larger τ counts as this; the factors would be too far apart."""

_FORWARD, _BACKWARD = hermegauss(4), hermegauss(3)
_SEVEN = np.array([-2.2, -1.5, -0.9, -0.25, 0.55, 1.6, 3.0])

_FEW_PICKS, _MANY_PICKS = 8, 128
_INFORMATION_PER_PICK = 0.5  # about log f; more than a pair can hold
_LOWEST = -4.0
_MOST_NODES = 512


def sharpness_levels(lognormal: bool = False) -> np.ndarray:
    """Five Gauss-Hermite nodes of log f / τ over their weights: enough for one contest."""
    node, weight = hermegauss(5)
    return np.array([log_sharpness(node, lognormal), weight / weight.sum()])


def sharpness_nodes(picks: float, sd: float, lognormal: bool = False) -> np.ndarray:
    """The table of `kernels.interpolation`, for a referee of so many picks and about this τ.

    One pass has the factor 0, four Gauss-Hermite nodes of f, and three of -f. For a few picks
    those give the integral. More picks need closer nodes, which are interpolated. The error of
    that grows with the picks, and a sampler seeks out any in its favour. So with many picks, each
    direction has a pass to itself, at 0 and seven factors.
    """
    has_two_passes = sd > 0 and picks > _MANY_PICKS
    ahead, back = (_SEVEN, _SEVEN) if has_two_passes else (_FORWARD[0], _BACKWARD[0])
    zero = np.zeros(int(has_two_passes))
    lane = np.r_[0.0, ahead, zero, back]
    lane_sign = np.r_[0.0, np.ones(len(ahead)), zero, -np.ones(len(back))]
    if picks <= _FEW_PICKS or sd == 0:
        rules = [np.pad(_FORWARD, [(0, 0), (1, 0)]), np.array(_BACKWARD)]
    else:  # the trapezoid rule errs by 2 exp(-2 π² (posterior SD / step)²)
        step = 1.4 / np.sqrt(1 + min(sd, MOST_SD) ** 2 * _INFORMATION_PER_PICK * picks)
        count = WIDTH * int(np.ceil(((ahead[-1] - _LOWEST) / step + 1) / WIDTH))
        rules = [_trapezoid(each[-1], min(count, _MOST_NODES)) for each in (ahead, back)]
    node, weight = np.hstack([[node, weight / weight.sum()] for node, weight in rules])
    direction = np.repeat([1.0, -1.0], [rule.shape[1] for rule in rules])
    lane, lane_sign = np.pad([lane, lane_sign], [(0, 0), (0, len(node) - len(lane))])
    node, lane = log_sharpness(node, lognormal), log_sharpness(lane, lognormal)
    with np.errstate(divide="ignore"):
        by_node = node, np.log(weight), direction, has_two_passes & (direction < 0)
    return np.array([*by_node, lane, lane_sign])


def _trapezoid(highest: float, count: int) -> np.ndarray:
    """The upper tail is put on the last node: a sampler would exploit an extrapolation."""
    node, step = np.linspace(_LOWEST, highest, count, retstep=True)
    weight = step * np.exp(-(node**2) / 2) / np.sqrt(2 * np.pi)
    weight[-1] += 1 - weight.sum()
    return np.array([node, weight])
