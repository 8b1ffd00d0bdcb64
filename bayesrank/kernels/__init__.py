"""Numba maths on arrays, a file per likelihood."""
