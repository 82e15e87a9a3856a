"""The greatest values of each row."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load
from daskbio.genes.kernels.sparse import Sparse, add_row_product

_LANES = 16


@kernel
def best_of_rows(
    scores: np.ndarray, skipped: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """Keep the greatest positive scores of each row, but for its `skipped` column, if any.

    `values` must start as zeros. The order within a row is arbitrary.
    """
    for row in range(len(scores)):
        _keep_best(scores[row], skipped[row], columns[row], values[row])


@kernel
def best_of_products(
    left: Sparse,
    right: Sparse,
    skipped: np.ndarray,
    line: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    """Do as `best_of_rows` for ``left @ right``, one row at a time in the scratch `line`."""
    for row in range(len(values)):
        for column in range(len(line)):
            line[column] = 0
        add_row_product(left, row, right, line)
        _keep_best(line, skipped[row], columns[row], values[row])


@kernel(internal=True)
def _keep_best(scores: np.ndarray, skipped: int, columns: np.ndarray, heap: np.ndarray) -> None:
    for start in range(0, len(scores), _LANES):
        stop = min(start + _LANES, len(scores))
        if stop - start == _LANES and not bitmask(load(scores, start, _LANES) > heap[0]):
            continue
        for column in range(start, stop):
            if scores[column] > heap[0] and column != skipped:
                _replace_least(heap, columns, scores[column], column)


@kernel(inline=True)
def _replace_least(heap: np.ndarray, columns: np.ndarray, value: float, column: int) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += heap[min(child + 1, len(heap) - 1)] < heap[child]
        if heap[child] >= value:
            break
        heap[at], columns[at] = heap[child], columns[child]
        at = child
    heap[at], columns[at] = value, column


@kernel
def strongest_entries(
    matrix: Sparse, rows: np.ndarray, weights: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """For some rows, find the entry that is greatest once weighted by its column."""
    offsets, entry_columns, entry_values = matrix
    for number, row in enumerate(rows):
        columns[number], values[number] = -1, 0
        for at in range(offsets[row], offsets[row + 1]):
            value = entry_values[at] * weights[entry_columns[at]]
            if value > values[number]:
                columns[number], values[number] = entry_columns[at], value
