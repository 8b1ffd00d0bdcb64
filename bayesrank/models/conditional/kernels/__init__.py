"""The likelihood's maths on arrays, in Numba."""
