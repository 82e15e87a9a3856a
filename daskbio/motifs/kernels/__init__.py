"""Numba kernels of the motif analysis, on plain arrays."""
