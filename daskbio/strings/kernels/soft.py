"""The soft edit distance of Gorbachev and Ofitserov, and its gradient.

A correspondence costs ``|X| + |Y| - saving``, where each pair saves ``2 - delta``. A cell holds
the summed weights ``exp(-tau * saving)`` of its correspondences, the same sum weighted by the
saving, and a level: the power of a huge unit in which both are counted. Nothing is subtracted and
nothing overflows, whatever the lengths.
"""

import numpy as np

from daskbio.core.compiler import kernel

_UNIT = 2.0**300


@kernel(inline=True)
def _merge(one: tuple, other: tuple) -> tuple:
    high, low = (one, other) if one[2] >= other[2] else (other, one)
    share = 1.0 if low[2] == high[2] else 1 / _UNIT if low[2] >= high[2] - 1 else 0.0
    weight, saving = high[0] + share * low[0], high[1] + share * low[1]
    if weight > _UNIT:
        return weight / _UNIT, saving / _UNIT, high[2] + 1
    return weight, saving, high[2]


@kernel(internal=True)
def _fill(savings: np.ndarray, weights: np.ndarray, letters: np.ndarray, way: int) -> np.ndarray:
    """Return the cells of all pairs of prefixes, or of suffixes if `way` is -1."""
    rows, columns = len(savings), len(letters)
    table, paired = np.zeros((rows + 1, columns + 1, 3)), np.zeros((columns, 3))
    for j in range(columns + 1):
        table[0, j, 0] = 1.0
    for i in range(rows):
        row = np.uintp(i if way > 0 else rows - 1 - i)
        cell, table[i + 1, 0, 0] = (1.0, 0.0, 0.0), 1.0
        for j in range(columns):
            letter = np.uintp(letters[j if way > 0 else columns - 1 - j])
            weight, before = weights[row, letter], table[i, j, 0]
            saving = weight * (table[i, j, 1] + savings[row, letter] * before)
            # The correspondences that pair letter j, with this row or with an earlier one.
            ending = (paired[j, 0], paired[j, 1], paired[j, 2])
            ending = _merge(ending, (weight * before, saving, table[i, j, 2]))
            paired[j, 0], paired[j, 1], paired[j, 2] = ending
            cell = _merge(cell, ending)
            table[i + 1, j + 1, 0], table[i + 1, j + 1, 1], table[i + 1, j + 1, 2] = cell
    return table


@kernel
def soft_alignment(
    savings: np.ndarray, weights: np.ndarray, letters: np.ndarray, tau: float, slopes: np.ndarray
) -> float:
    """Return the soft distance, where pairing ``i`` with ``j`` saves ``savings[i, letters[j]]``.

    `weights` is ``exp(-tau * savings)``. Unless `slopes` is empty, it gets the derivative by each
    delta added, in the shape of `savings`.
    """
    rows, columns = len(savings), len(letters)
    prefixes = _fill(savings, weights, letters, np.int64(1))
    whole, level = prefixes[-1, -1, 0], prefixes[-1, -1, 2]
    mean_saving = prefixes[-1, -1, 1] / whole
    if slopes.size:
        suffixes = _fill(savings, weights, letters, np.int64(-1))
        for i in range(rows):
            for j in range(columns):
                k, m, letter = rows - 1 - i, columns - 1 - j, np.uintp(letters[j])
                before, after = prefixes[i, j, 0], suffixes[k, m, 0]
                saving = prefixes[i, j, 1] * after + before * suffixes[k, m, 1]
                saving += (savings[i, letter] - mean_saving) * before * after
                slope = (before * after - tau * saving) * weights[i, letter] / whole
                levels = prefixes[i, j, 2] + suffixes[k, m, 2] - level
                if levels > -5:
                    slopes[i, letter] += slope * _UNIT ** int(levels) if levels else slope
    return rows + columns - mean_saving


@kernel
def pair_savings(first: np.ndarray, second: np.ndarray, tau: float) -> tuple:
    """Return ``2 - delta`` for each pair of rows of two matrices, and the pair's weight."""
    savings, weights = np.empty((len(first), len(second))), np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            saving = 2.0
            for letter in range(first.shape[1]):
                saving -= 0.5 * abs(first[i, letter] - second[j, letter])
            savings[i, j], weights[i, j] = saving, np.exp(-tau * saving)
    return savings, weights


@kernel
def chain_slopes(first: np.ndarray, second: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Turn derivatives by each delta into the gradient by the first matrix."""
    gradient = np.zeros(first.shape)
    for i in range(len(first)):
        for j in range(len(second)):
            for letter in range(first.shape[1]):
                sign = np.sign(first[i, letter] - second[j, letter])
                gradient[i, letter] += 0.5 * slopes[i, j] * sign
    return gradient


@kernel(inline=True)
def _project(row: np.ndarray) -> None:
    """Move a row to the nearest probability vector (Michelot's method)."""
    threshold, kept = -np.inf, len(row) + 1
    while True:
        total, count = 0.0, 0
        for value in row:
            if value > threshold:
                total, count = total + value, count + 1
        if count >= kept:
            break
        threshold, kept = (total - 1) / count, count
    for letter in range(len(row)):
        row[letter] = max(row[letter] - threshold, 0.0)


@kernel
def descend(
    matrix: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    batches: np.ndarray,
    shares: np.ndarray,
    tau: float,
    step: float,
) -> None:
    """Take one step of projected gradient descent on the unbiased distance for each batch.

    A batch lists members, and `shares` is the weight of each place in a batch.
    """
    rows, letters = matrix.shape
    one_hot, positions = np.zeros((letters, letters)), np.empty(rows, np.int64)
    for letter in range(letters):
        one_hot[letter, letter] = 1.0
    for row in range(rows):
        positions[row] = row
    for batch in range(len(batches)):
        savings, weights = pair_savings(matrix, matrix, tau)
        slopes = np.zeros((rows, rows))
        soft_alignment(savings, weights, positions, tau, slopes)
        bias = chain_slopes(matrix, matrix, slopes)
        savings, weights = pair_savings(matrix, one_hot, tau)
        for place in range(len(shares)):
            member, slopes = batches[batch, place], np.zeros((rows, letters))
            text = codes[offsets[member] : offsets[member + 1]]
            soft_alignment(savings, weights, text, tau, slopes)
            for row in range(rows):
                for letter in range(letters):
                    matrix[row, letter] += step * shares[place] * slopes[row, letter]
        for row in range(rows):
            for letter in range(letters):
                matrix[row, letter] += step * bias[row, letter]
            _project(matrix[row])
