"""Products with sparse matrices, each given as its row offsets, columns and values."""

from typing import Any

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
def add_pair_product(rows: np.ndarray, pairs: np.ndarray, right: Sparse, out: np.ndarray) -> None:
    """Add ``right[rows].T @ pairs`` to `out`. Both have two columns, which cost as much as one."""
    offsets, columns, values = right
    for at, row in enumerate(rows):
        pair = load(pairs, 2 * at, 2)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            place = 2 * np.int64(columns[entry])
            store(out, place, multiply_add(pair, values[entry], load(out, place, 2)))


@kernel
def times_columns(matrix: Sparse, dense: np.ndarray, out: np.ndarray) -> None:
    """Write ``matrix @ dense``, whose width is a multiple of `PANEL`."""
    width = dense.shape[1]
    for row in range(len(out)):
        for first in range(0, width, PANEL):
            store(out, row * width + first, _row_times_panel(matrix, row, dense, first))


@kernel
def times_transposed(
    left: Sparse, right: Sparse, panel: np.ndarray, tile: np.ndarray, out: np.ndarray
) -> None:
    """Write ``left @ right.T`` as dense rows, with one pass over `right` for `PANEL` rows.

    `panel` (columns x `PANEL`) must start as zeros, and `tile` has `PANEL` columns.
    """
    for first in range(0, len(out), PANEL):
        lanes = min(PANEL, len(out) - first)
        _spread(left, first, lanes, 1.0, panel)
        for start in range(0, out.shape[1], len(tile)):
            count = min(len(tile), out.shape[1] - start)
            for row in range(count):
                store(tile, row * PANEL, _row_times_panel(right, start + row, panel, 0))
            for lane in range(lanes):
                for row in range(count):
                    out[first + lane, np.uint64(start + row)] = tile[row, lane]
        _spread(left, first, lanes, 0.0, panel)


@kernel(inline=True)
def _spread(matrix: Sparse, first: int, lanes: int, factor: float, panel: np.ndarray) -> None:
    offsets, columns, values = matrix
    for lane in range(lanes):
        for at in range(offsets[first + lane], offsets[first + lane + 1]):
            panel[columns[at], lane] = factor * values[at]


@kernel(inline=True)
def _row_times_panel(matrix: Sparse, row: int, dense: np.ndarray, first: int) -> Any:
    """Multiply a sparse row by `PANEL` columns of a dense matrix."""
    offsets, columns, values = matrix
    start, stop, width = offsets[row], offsets[row + 1], dense.shape[1]
    # Two sums hide the latency of the multiply-add.
    even, odd = splat(np.float32(0), PANEL), splat(np.float32(0), PANEL)
    for pair in range((stop - start) >> 1):
        at, after = np.uint64(start + 2 * pair), np.uint64(start + 2 * pair + 1)
        even = multiply_add(load(dense, columns[at] * width + first, PANEL), values[at], even)
        odd = multiply_add(load(dense, columns[after] * width + first, PANEL), values[after], odd)
    if (stop - start) & 1:
        last = load(dense, columns[stop - 1] * width + first, PANEL)
        even = multiply_add(last, values[stop - 1], even)
    return even + odd
