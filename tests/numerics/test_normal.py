import numpy as np
import pytest
from scipy import special, stats

from bayesrank.numerics.normal import log_cdf


@pytest.mark.parametrize("t", [-1e3, -40.0, -7.3, -4.0, -0.6, 0.0, 1e-9, 1.1, 4.0, 9.0, 50.0])
def test_log_cdf_and_its_slope_match_scipy(t):
    value, slope = log_cdf(t)
    assert value == pytest.approx(special.log_ndtr(t), rel=1e-11, abs=1e-12)
    assert slope == pytest.approx(np.exp(stats.norm.logpdf(t) - special.log_ndtr(t)), rel=1e-9)
