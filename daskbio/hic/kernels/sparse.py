"""Passes over a block of rows of a symmetric matrix that is held as its upper triangle."""

from typing import Any

import numpy as np

from daskbio.core.compiler import kernel


@kernel(fast=True)
def multiply(
    first_row: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    vector: np.ndarray,
    product: np.ndarray,
) -> None:
    """Add the block's part of the product of the whole matrix and a vector."""
    for index in range(len(offsets) - 1):
        own, row_sum = vector[first_row + index], 0.0
        for pixel in range(np.uint64(offsets[index]), np.uint64(offsets[index + 1])):
            column = np.uint32(columns[pixel])
            row_sum += values[pixel] * vector[column]
            product[column] += values[pixel] * own
        product[first_row + index] += row_sum


@kernel
def merge_bins(
    first_row: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    new_bin: np.ndarray,
    slots: np.ndarray,
    new_lengths: np.ndarray,
    new_columns: np.ndarray,
    new_values: np.ndarray,
) -> int:
    """Renumber bins in order, summing pixels that meet, and return how many pixels remain.

    Bins numbered -1, zeros and the new diagonal go. `slots` is scratch space, filled with -1.
    """
    count, row_start, current = 0, 0, -1
    for index in range(len(offsets) - 1):
        row = new_bin[first_row + index]
        if row < 0:
            continue
        if row != current:
            current, row_start = row, count
        for pixel in range(np.uint64(offsets[index]), np.uint64(offsets[index + 1])):
            column = new_bin[np.uint32(columns[pixel])]
            if column > row and values[pixel] > 0:
                # Without a branch, as new and known columns alternate unpredictably.
                is_new = slots[np.uint64(column)] < row_start
                slot = np.uint64(count if is_new else slots[np.uint64(column)])
                slots[np.uint64(column)], new_columns[slot] = slot, column
                new_values[slot] += values[pixel]
                count += is_new
        new_lengths[row] = count - row_start
    return count


@kernel
def join_parts(
    first_row: int, offsets: np.ndarray, columns: np.ndarray, lowest: np.ndarray
) -> None:
    """Update, for each bin, the lowest bin that pixels connect it to."""
    for index in range(len(offsets) - 1):
        root = _root(lowest, first_row + index)
        for pixel in range(offsets[index], offsets[index + 1]):
            if lowest[columns[pixel]] != root:
                other = _root(lowest, np.int64(columns[pixel]))
                lowest[max(root, other)] = root = min(root, other)
    for item in range(len(lowest)):
        lowest[item] = lowest[lowest[item]]


@kernel(inline=True)
def _root(lowest: np.ndarray, item: Any) -> int:
    while lowest[item] != item:
        lowest[item] = lowest[lowest[item]]
        item = lowest[item]
    return item
