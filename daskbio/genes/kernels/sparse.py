"""Products with sparse matrices, each given as its row offsets, columns and values."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import load, multiply_add, splat, store

Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]

PANEL = 16
"""Dense columns that one pass over a sparse matrix serves."""


@kernel(inline=True)
def add_row_product(left: Sparse, row: int, right: Sparse, out: np.ndarray) -> None:
    """Add ``left[row] @ right`` to a dense vector."""
    offsets, columns, values = right
    for at in range(left[0][row], left[0][row + 1]):
        through, weight = left[1][at], left[2][at]
        # Unsigned positions spare the test for a negative index.
        for entry in range(np.uint64(offsets[through]), np.uint64(offsets[through + 1])):
            out[np.uint32(columns[entry])] += weight * values[entry]


@kernel
def dense_product(left: Sparse, right: Sparse, out: np.ndarray) -> None:
    """Write ``left @ right`` as dense rows."""
    for row in range(len(out)):
        line = out[row]
        for column in range(len(line)):
            line[column] = 0
        add_row_product(left, row, right, line)


@kernel
def times_columns(matrix: Sparse, dense: np.ndarray, out: np.ndarray) -> None:
    """Write ``matrix @ dense``, whose width is a multiple of `PANEL`."""
    offsets, columns, values = matrix
    width = dense.shape[1]
    for row in range(len(out)):
        start, stop = offsets[row], offsets[row + 1]
        for first in range(0, width, PANEL):
            # Two sums hide the latency of the multiply-add.
            even, odd = splat(np.float32(0), PANEL), splat(np.float32(0), PANEL)
            for at in range(np.uint64(start), np.uint64(max(start, stop - 1)), np.uint64(2)):
                after = np.uint64(at) + np.uint64(1)
                even = multiply_add(
                    load(dense, columns[at] * width + first, PANEL), values[at], even
                )
                odd = multiply_add(
                    load(dense, columns[after] * width + first, PANEL), values[after], odd
                )
            if (stop - start) % 2:
                last = load(dense, columns[stop - 1] * width + first, PANEL)
                even = multiply_add(last, values[stop - 1], even)
            store(out, row * width + first, even + odd)
