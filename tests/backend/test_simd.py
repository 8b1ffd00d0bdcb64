"""Both kinds of vector, against NumPy."""

import numba
import numpy as np
import pytest

from bayesrank.backend import simd
from bayesrank.backend.simd import SINGLES_WIDTH, WIDTH, load, spread, store


@numba.njit
def operations(table):
    a, b = load(table, 0, 0), load(table, 1, 0)
    store(table, 2, 0, (1 - a) * b / 4.0 + spread(table.flat[0]))
    store(table, 3, 0, simd.sqrt(simd.magnitude(a)))
    store(table, 4, 0, simd.if_below(a, 0, b, 7))
    store(table, 5, 0, simd.least(a, b))
    store(table, 6, 0, simd.greatest(a, b))


@pytest.mark.parametrize(
    ("dtype", "shape"), [(np.float64, (7, WIDTH)), (np.float32, (7, 2, SINGLES_WIDTH))]
)
def test_operations_equal_numpys(dtype, shape):
    table = np.random.default_rng(0).normal(size=shape).astype(dtype)
    rows = table.reshape(7, -1)[:, : shape[-1]]
    a, b = rows[:2]
    a[1] = b[2] = np.nan
    operations(table)
    expected = [(1 - a) * b / 4 + a[0], np.sqrt(abs(a)), np.where(a < 0, b, 7)]
    expected += [np.where(a < b, a, b), np.where(a > b, a, b)]
    np.testing.assert_allclose(rows[2:], expected, atol=8 * np.finfo(dtype).eps)


def applied(function, table):
    @numba.njit
    def in_place(table):
        for row in range(len(table)):
            store(table, row, 0, function(load(table, row, 0)))

    in_place(table := table.copy())
    return table


def test_exponentials_have_their_stated_accuracy():
    x = np.linspace(-690, 690, 500 * WIDTH).reshape(-1, WIDTH)
    np.testing.assert_allclose(applied(simd.exp, x), np.exp(x), rtol=1e-11)
    x = np.linspace(-126, 127, 500 * SINGLES_WIDTH, dtype=np.float32).reshape(-1, SINGLES_WIDTH)
    np.testing.assert_allclose(applied(simd.exp2, x), np.exp2(x.astype(float)), rtol=4e-6)


def test_the_logarithm_has_its_stated_accuracy():
    x = np.exp(np.linspace(-690, 690, 500 * WIDTH)).reshape(-1, WIDTH)
    np.testing.assert_allclose(applied(simd.log, x), np.log(x), rtol=1e-14, atol=1e-14)


@pytest.mark.parametrize(("function", "dtype"), [(simd.exp, np.float32), (simd.exp2, np.float64)])
def test_an_exponential_refuses_the_other_precision(function, dtype):
    with pytest.raises(numba.TypingError, match="do not mix"):
        applied(function, np.zeros((1, SINGLES_WIDTH), dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_aligned_array_starts_a_cache_line(dtype):
    for count in range(1, 40):
        cells = simd.aligned(count, dtype)
        assert (cells.ctypes.data % 64, len(cells), cells.dtype) == (0, count, dtype)
