"""The greedy median of Casacuberta and de Antonio."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel(inline=True)
def _extend(text: np.ndarray, row: np.ndarray, letter: int, out: np.ndarray) -> int:
    """Give the next row of a table of edit distances, and return its last cell."""
    out[0] = cell = row[0] + 1
    for j in range(len(text)):
        out[j + 1] = cell = min(cell + 1, row[j + 1] + 1, row[j] + (text[j] != letter))
    return cell


@kernel
def greedy_median(
    codes: np.ndarray, offsets: np.ndarray, weights: np.ndarray, letters: int
) -> np.ndarray:
    """Append the letter that gives the lowest total distance, for as long as that falls."""
    size = len(codes) + len(weights)
    rows, next_rows = np.empty(size, np.int64), np.empty(size, np.int64)
    cost, longest = 0.0, 0
    for member in range(len(weights)):
        length = offsets[member + 1] - offsets[member]
        cost, longest = cost + weights[member] * length, max(longest, length)
        for j in range(length + 1):
            rows[offsets[member] + member + j] = j
    center = np.empty(2 * longest + 1, np.int64)
    for length in range(len(center)):
        best = -1
        # The last turn repeats the best letter, to leave its rows behind.
        for turn in range(letters + 1):
            letter, total = turn if turn < letters else best, 0.0
            for member in range(len(weights)):
                text, at = codes[offsets[member] : offsets[member + 1]], offsets[member] + member
                total += weights[member] * _extend(text, rows[at:], letter, next_rows[at:])
            if total < cost:
                best, cost = letter, total
        if best < 0:
            return center[:length]
        center[length], rows, next_rows = best, next_rows, rows
    return center
