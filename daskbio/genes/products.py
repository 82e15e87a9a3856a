"""Matrix products and nearest neighbours, through the kernels."""

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.tasks import collect_tasks
from daskbio.genes import matrices
from daskbio.genes.kernels import selection, sparse

_SCORES_PER_BLOCK = 2**21
_SCORES_PER_TASK = 2**25
_PANEL_ENTRY_COST = 2
_LEAST_BLOCK_ROWS = _TILE_ROWS = 64


def times(matrix: csr_array, dense: np.ndarray) -> np.ndarray:
    """Return ``matrix @ dense`` in single precision."""
    count, width = dense.shape
    if width % sparse.PANEL:
        padded = np.zeros((count, width + -width % sparse.PANEL), np.float32)
        padded[:, :width] = dense
    else:
        padded = np.require(dense, np.float32, ["C", "W"])
    out = np.empty((matrix.shape[0], padded.shape[1]), np.float32)
    sparse.times_columns(matrices.parts(matrix), padded, out)
    return out[:, :width]


def dense_product(left: csr_array, right: csr_array, out: np.ndarray | None = None) -> np.ndarray:
    """Return the product of two sparse matrices as a dense one."""
    if out is None:
        out = np.empty((left.shape[0], right.shape[1]), np.float32)
    sparse.dense_product(matrices.parts(left), matrices.parts(right), out)
    return out


def sparse_product(left: csr_array, right: csr_array) -> csr_array:
    """Return ``left @ right``; a single row is sorted, so the next product reads in order."""
    if left.shape[0] != 1:
        return left @ right
    line = dense_product(left, right)[0]
    columns = np.flatnonzero(line != 0)
    arrays = np.array([0, len(columns)]), columns, line[columns]
    return matrices.from_parts(arrays, (1, len(line)))


def times_transposed(left: csr_array, right: csr_array, out: np.ndarray) -> None:
    """Write ``left @ right.T``, in one pass over `right` for each panel of rows."""
    panel = _aligned_zeros(left.shape[1], sparse.PANEL)
    tile = _aligned_zeros(_TILE_ROWS, sparse.PANEL)
    sparse.times_transposed(matrices.parts(left), matrices.parts(right), panel, tile, out)


def quickest_product(
    left: csr_array, right: csr_array, right_transposed: csr_array, out: np.ndarray
) -> None:
    """Write ``left @ right`` by whichever way touches fewer entries."""
    scattered = matrices.row_sizes(right)[left.indices].sum()
    passes = -(-len(out) // sparse.PANEL)
    if scattered < _PANEL_ENTRY_COST * passes * right.nnz + out.size:
        dense_product(left, right, out)
    else:
        times_transposed(left, right_transposed, out)


def paired_product(
    left: csr_array, other: np.ndarray, right: csr_array, transposed: csr_array, out: np.ndarray
) -> None:
    """Write ``left @ right``, and below it the same with `other` values in `left`."""
    if left.shape[0] > 1:
        both = matrices.stacked([left, matrices.with_values(left, other)])
        quickest_product(both, right, transposed, out)
        return
    sums = np.zeros(out.shape[::-1], np.float32)
    _, rows, values = matrices.parts(left)
    sparse.add_pair_product(rows, np.column_stack([values, other]), matrices.parts(right), sums)
    out[:] = sums.T


def best_of_rows(scores: np.ndarray, count: int, skipped: np.ndarray | None = None) -> csr_array:
    """Keep the `count` greatest positive scores of each row, but for its `skipped` column."""
    columns, values = _room(len(scores), count)
    skipped = np.full(len(scores), -1) if skipped is None else skipped.astype(np.int64)
    selection.best_of_rows(np.require(scores, np.float32, ["C", "W"]), skipped, columns, values)
    return _filled([(columns, values)], scores.shape[1])


def nearest_neighbours(rows: csr_array | np.ndarray, count: int, step: str) -> csr_array:
    """Return for each row its `count` greatest positive dot products with the other rows."""
    total = rows.shape[0]
    size = max(_LEAST_BLOCK_ROWS, _SCORES_PER_TASK // total)
    spans = [range(start, min(start + size, total)) for start in range(0, total, size)]
    by_column = matrices.transposed(rows) if isinstance(rows, csr_array) else None
    options = {"step": ("neighbours", step), "label": f"Neighbours in {step}"}
    return _filled(collect_tasks(_neighbours_of, spans, rows, by_column, count, **options), total)


def _neighbours_of(
    span: range, rows: csr_array | np.ndarray, by_column: csr_array | None, count: int
) -> tuple[np.ndarray, np.ndarray]:
    columns, values = _room(len(span), count)
    own, block = np.asarray(span, np.int64), rows[span.start : span.stop]
    if by_column is not None:
        line = np.empty(rows.shape[0], np.float32)
        left, right = matrices.parts(block), matrices.parts(by_column)
        selection.best_of_products(left, right, own, line, columns, values)
        return columns, values
    size = max(_LEAST_BLOCK_ROWS, _SCORES_PER_BLOCK // rows.shape[0])
    for start in range(0, len(span), size):
        part = slice(start, start + size)
        selection.best_of_rows(block[part] @ rows.T, own[part], columns[part], values[part])
    return columns, values


def _aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Start on a cache line, or every vector read would straddle two."""
    buffer = np.zeros(rows * width + sparse.PANEL, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % sparse.PANEL
    return buffer[start : start + rows * width].reshape(rows, width)


def _room(rows: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((rows, count), np.int32), np.zeros((rows, count), np.float32)


def _filled(blocks: list[tuple[np.ndarray, np.ndarray]], width: int) -> csr_array:
    columns, values = map(np.concatenate, zip(*blocks, strict=True))
    is_filled = values > 0
    offsets = np.concatenate([[0], np.cumsum(is_filled.sum(axis=1))])
    return matrices.from_parts(
        (offsets, columns[is_filled], values[is_filled]), (len(values), width)
    )
