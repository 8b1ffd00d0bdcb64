"""All use of the private APIs of Numba, nutpie and PyTensor."""
