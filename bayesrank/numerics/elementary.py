"""`exp` and `log` in plain arithmetic, so that loops over them vectorise; libm's calls do not."""

import math

import numpy as np

from bayesrank.backend.kernel import inlined

EXP_LIMIT = 700.0

_LN2_HIGH = 0.693147180369123816490
_LN2_LOW = 1.90821492927058770002e-10
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp(x: float) -> float:
    """e to the x, to a relative 1e-15. The argument is clipped to ±EXP_LIMIT."""
    x = min(max(x, -EXP_LIMIT), EXP_LIMIT)
    doublings = np.rint(x * (1 / math.log(2)))
    rest = (x - doublings * _LN2_HIGH) - doublings * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    # Adding 2**52 leaves the biased exponent in the low bits, with no conversion to integer.
    exponent = np.float64(doublings + (2.0**52 + 1023)).view(np.int64) << 52
    return series * np.int64(exponent).view(np.float64)


@inlined
def log(x: float) -> float:
    """The natural logarithm of a positive, finite, normal number, to a relative 1e-15."""
    bits = np.float64(x).view(np.int64)
    doublings = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (doublings << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(doublings) * math.log(2) + ratio * series
