"""The standard normal's tails in plain arithmetic, so that loops over them vectorise."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from bayesrank.backend.kernel import inlined
from bayesrank.numerics.elementary import exp, log

PEAK_DENSITY = 1 / math.sqrt(2 * math.pi)

_PIVOT = 4.0


def _slow_mills_ratio(t: float) -> float:
    if t < _PIVOT:
        return 0.5 * math.erfc(t / math.sqrt(2)) * math.exp(0.5 * t * t) / PEAK_DENSITY
    fraction = t
    for depth in range(80, 0, -1):
        fraction = t + depth / fraction
    return 1 / fraction


def _mills_series(degree: int) -> tuple[float, ...]:
    """`(t + pivot) * mills_ratio(t)` as a polynomial in `(t - pivot) / (t + pivot)`."""

    def scaled(points: np.ndarray) -> np.ndarray:
        distances = [_PIVOT * (1 + y) / (1 - y) for y in points]
        return np.array([(t + _PIVOT) * _slow_mills_ratio(t) for t in distances])

    return tuple(Chebyshev.interpolate(scaled, degree).convert(kind=Polynomial).coef[::-1].tolist())


_SERIES = _mills_series(17)
_ODD_TERMS, _EVEN_TERMS = _SERIES[4::2], _SERIES[5::2]


@inlined
def mills_ratio(t: float) -> float:
    """The tail beyond `t >= 0` over the density at `t`, to a relative 1e-11. Takes `Lanes` too."""
    inverse = 1.0 / (t + _PIVOT)
    y = (t - _PIVOT) * inverse
    square = y * y  # two short chains of dependent steps run side by side
    odd, even = _SERIES[0] * square + _SERIES[2], _SERIES[1] * square + _SERIES[3]
    for coefficient in _ODD_TERMS:
        odd = odd * square + coefficient
    for coefficient in _EVEN_TERMS:
        even = even * square + coefficient
    return (odd * y + even) * inverse


@inlined
def log_cdf(t: float) -> tuple[float, float]:
    """log Φ(t) and its slope, finite however far out `t` is."""
    tail = PEAK_DENSITY * mills_ratio(abs(t))
    bell = exp(-0.5 * t * t)
    # Below zero the bell is left out, and added back as a logarithm.
    part = tail if t < 0 else 1 - tail * bell
    value = log(part) - (0.5 * t * t if t < 0 else 0.0)
    return value, PEAK_DENSITY * (1.0 if t < 0 else bell) / part
