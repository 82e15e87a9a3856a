"""Small operations on sparse matrices, all float32 with int32 indices."""

import copy
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

Shape = tuple[int, int]

_FEW_ROWS = 3


def compact(matrix: csr_array) -> csr_array:
    """Return a matrix in the one layout that kernels are compiled for."""
    matrix = matrix.tocsr()
    return from_parts((matrix.indptr, matrix.indices, matrix.data), matrix.shape)


def parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row offsets, columns and values, as kernels take them."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def from_parts(arrays: tuple[np.ndarray, ...], shape: Shape) -> csr_array:
    """Build a matrix from row offsets, columns and values."""
    offsets, columns, values = arrays
    columns, offsets = np.asarray(columns, np.int32), np.asarray(offsets, np.int32)
    if shape[0] > _FEW_ROWS:
        return csr_array((np.asarray(values, np.float32), columns, offsets), shape=shape)
    # For one query, scipy's checks would cost more than the arithmetic.
    matrix = with_values(_blank(shape), np.asarray(values))
    matrix.indices, matrix.indptr = columns, offsets
    return matrix


@lru_cache(maxsize=64)
def _blank(shape: Shape) -> csr_array:
    return csr_array(shape, dtype=np.float32)


def from_entries(
    rows: np.ndarray, columns: np.ndarray, shape: Shape, weights: np.ndarray | None = None
) -> csr_array:
    """Build a matrix in which a repeated entry has its greatest weight, not their sum."""
    keys = np.asarray(rows, np.int64) * shape[1] + np.asarray(columns, np.int64)
    order = np.argsort(keys)
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if weights is None or not len(keys):
        values = np.ones(len(starts), np.float32)
    else:
        values = np.maximum.reduceat(weights[order], starts)
    rows, columns = np.divmod(keys[starts], max(1, shape[1]))
    return from_parts((np.searchsorted(rows, np.arange(shape[0] + 1)), columns, values), shape)


def stacked(blocks: Sequence[csr_array]) -> csr_array:
    """Put matrices one below another, without the cost of scipy's checks."""
    offsets = np.cumsum(np.concatenate([[0], *map(row_sizes, blocks)]))
    columns = np.concatenate([block.indices for block in blocks])
    values = np.concatenate([block.data for block in blocks])
    return from_parts((offsets, columns, values), (len(offsets) - 1, blocks[0].shape[1]))


def empty(shape: Shape) -> csr_array:
    """Return a matrix without entries."""
    return compact(csr_array(shape))


def row_sizes(matrix: csr_array) -> np.ndarray:
    """Count the entries of each row."""
    return matrix.indptr[1:] - matrix.indptr[:-1]


def column_sizes(matrix: csr_array) -> np.ndarray:
    """Count the entries of each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def entry_rows(matrix: csr_array) -> np.ndarray:
    """Return the row of each entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), row_sizes(matrix))


def row_of(matrix: csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values of one row."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def rows_of(matrix: csr_array, rows: np.ndarray) -> csr_array:
    """Return ``matrix[rows]``; for a single row, without the cost of scipy's indexing."""
    if len(rows) != 1:
        return matrix[rows]
    columns, values = row_of(matrix, rows[0] % matrix.shape[0])
    return from_parts((np.array([0, len(columns)]), columns, values), (1, matrix.shape[1]))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix of the same entries with other values."""
    result = copy.copy(matrix)
    result.data = values.astype(np.float32, copy=False)
    return result


def where(matrix: csr_array, is_kept: np.ndarray) -> csr_array:
    """Return a matrix of only some entries."""
    if is_kept.all():
        return matrix
    before = np.zeros(len(is_kept) + 1, np.int32)
    np.cumsum(is_kept, out=before[1:])
    arrays = before[matrix.indptr], matrix.indices[is_kept], matrix.data[is_kept]
    return from_parts(arrays, matrix.shape)


def binary(matrix: csr_array) -> csr_array:
    """Set every entry to 1."""
    return with_values(matrix, np.ones(matrix.nnz, np.float32))


def transposed(matrix: csr_array) -> csr_array:
    """Return the transpose, stored by rows."""
    return compact(matrix.T)


def reciprocal(values: np.ndarray) -> np.ndarray:
    """Return 1/x, and 0 for 0, so that an empty row stays empty."""
    values = np.asarray(values, np.result_type(values, np.float32))
    return np.divide(1, values, out=np.zeros_like(values), where=values > 1e-30)


def scaled(
    matrix: csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> csr_array:
    """Multiply each row, and each column, by its own factor."""
    values = matrix.data
    if rows is not None:
        values = values * np.repeat(rows.astype(np.float32), row_sizes(matrix))
    if columns is not None:
        values = values * columns.astype(np.float32)[matrix.indices]
    return with_values(matrix, values)


def _row_totals(matrix: csr_array, values: np.ndarray) -> np.ndarray:
    return np.bincount(entry_rows(matrix), values, matrix.shape[0])


def rows_to_sum_one(matrix: csr_array) -> csr_array:
    """Scale each row to sum to 1."""
    return scaled(matrix, reciprocal(_row_totals(matrix, matrix.data)))


def rows_to_length_one(matrix: csr_array) -> csr_array:
    """Scale each row to unit length."""
    return scaled(matrix, reciprocal(np.sqrt(_row_totals(matrix, matrix.data**2))))


def symmetrically_normalised(network: csr_array) -> csr_array:
    """Divide each edge by the root of both its ends' degrees."""
    scale = reciprocal(np.sqrt(network.sum(axis=1)))
    # The two scales are multiplied first, so that rounding keeps the symmetry.
    return with_values(network, scale[entry_rows(network)] * scale[network.indices] * network.data)
