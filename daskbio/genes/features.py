"""Turn annotations, networks and measurements into comparable numbers."""

import numpy as np
from scipy.sparse import csr_array

from daskbio.genes import matrices
from daskbio.genes.products import times

_SPARE_DIRECTIONS = 16
_POWER_ITERATIONS = 3
_NULL_EIGENVALUE = 1e-10
_ROWS_PER_SUM = 4096
_FARTHEST_SPREADS = 6
_MANY_TERMS = 10
_LEAST_RANK, _ROWS_PER_DIRECTION = 8, 32


def inverse_frequency(annotations: csr_array, least: int = 2) -> np.ndarray:
    """Weigh a term by ln(N / df), and by 0 if fewer than `least` rows have it."""
    counts = matrices.column_sizes(annotations)
    annotated = max(1, np.count_nonzero(matrices.row_sizes(annotations)))
    return np.where(counts >= least, np.log(annotated / np.maximum(counts, 1)), 0).astype(
        np.float32
    )


def weighted_rows(annotations: csr_array, weights: np.ndarray, power: float = 1) -> csr_array:
    """Give each term a power of its weight, and scale each row to unit length."""
    weighted = matrices.with_values(annotations, weights[annotations.indices] ** power)
    return matrices.rows_to_length_one(matrices.where(weighted, weighted.data > 0))


def tfidf(annotations: csr_array) -> csr_array:
    """Return unit rows over the terms that tell rows apart."""
    weights = inverse_frequency(annotations)
    used = np.flatnonzero(weights)
    return weighted_rows(matrices.compact(annotations[:, used]), weights[used])


def is_rich(annotations: csr_array) -> bool:
    """Tell annotations with many terms per row, such as GO, from labels such as Pfam's."""
    annotated = int(np.count_nonzero(matrices.row_sizes(annotations)))
    return annotations.nnz >= _MANY_TERMS * max(1, annotated)


def two_way(edges: csr_array) -> csr_array:
    """Return a symmetric network; an edge given both ways keeps its greater weight."""
    return matrices.compact(edges.maximum(edges.T))


def standardised(numbers: np.ndarray) -> np.ndarray:
    """Scale columns to mean 0 and spread 1. Constant columns go, and missing cells become 0."""
    columns = []
    for raw in numbers.T:
        is_given = np.isfinite(raw)
        given = raw[is_given].astype(np.float64)
        if len(given) < 2 or given.min() == given.max():
            continue
        # Counts and concentrations: a few large values would hide all other differences.
        if given.min() >= 0 and given.max() > 30 * max(1, np.median(given)):
            given = np.log1p(given)
        column = np.zeros(len(raw), np.float32)
        column[is_given] = (given - given.mean()) / max(given.std(), 1e-300)
        columns.append(column.clip(-_FARTHEST_SPREADS, _FARTHEST_SPREADS))
    return np.column_stack(columns) if columns else np.zeros((len(numbers), 0), np.float32)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each dense row to unit length."""
    return rows * matrices.reciprocal(np.linalg.norm(rows, axis=1, keepdims=True))


def cross_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return ``left.T @ right`` in double precision, without a double copy of either."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for start in range(0, len(left), _ROWS_PER_SUM):
        block = left[start : start + _ROWS_PER_SUM].astype(np.float64)
        total += block.T @ (block if right is left else right[start : start + _ROWS_PER_SUM])
    return total


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the right singular vectors and the singular values, without null directions."""
    values, vectors = np.linalg.eigh(cross_product(rows, rows))
    kept = np.flatnonzero(values > max(_NULL_EIGENVALUE * values.max(initial=0), 1e-12))[::-1]
    return vectors[:, kept].astype(np.float32), np.sqrt(values[kept]).astype(np.float32)


def orthonormaliser(rows: np.ndarray) -> np.ndarray:
    """Return the map that makes a matrix's columns orthonormal."""
    vectors, values = principal_axes(rows)
    return vectors / values


def loadings(matrix: csr_array, rank: int, random: np.random.Generator) -> np.ndarray:
    """Return the first right singular vectors of a sparse matrix, by subspace iteration."""
    width = rank + _SPARE_DIRECTIONS
    if matrix.shape[1] <= width:
        basis = np.eye(matrix.shape[1], dtype=np.float32)
    else:
        by_column = matrices.transposed(matrix)
        basis = random.standard_normal((matrix.shape[1], width), np.float32)
        for _ in range(_POWER_ITERATIONS):
            basis = times(by_column, times(matrix, basis))
            basis = basis @ orthonormaliser(basis)
    return basis @ principal_axes(times(matrix, basis))[0][:, :rank]


def supported_rank(rank: int, rows: int) -> int:
    """Lower a rank for a small study, in which so many directions would only memorise rows."""
    return min(rank, max(_LEAST_RANK, rows // _ROWS_PER_DIRECTION))


def embedding(matrix: csr_array | np.ndarray, rank: int, random: np.random.Generator) -> np.ndarray:
    """Return the rows' coordinates along the first singular vectors."""
    rank = supported_rank(rank, matrix.shape[0])
    if isinstance(matrix, np.ndarray):
        return matrix @ principal_axes(matrix)[0][:, :rank]
    return times(matrix, loadings(matrix, rank, random))
