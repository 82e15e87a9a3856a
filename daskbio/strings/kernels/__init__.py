"""Numba kernels on plain arrays. Letters are uint32 code points, or small codes made from them."""
