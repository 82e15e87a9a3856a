"""Edit-distance tables as bit vectors (Myers 1999), within a band of diagonals.

Row ``i`` of a table is bit ``i`` of its column, and stands for the first ``i`` letters of the
pattern. Both strings get an imaginary first letter, so that row and column 0 are not special.
A column is two sets of bits: the cells that are one more than the cell above (``rises``), and
those that are one less (``falls``).
"""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import popcount

ZERO, ONE, TOP, ALL = np.uint64(0), np.uint64(1), np.uint64(63), ~np.uint64(0)
_SAVED = 3
"""Words kept for each word of a column: rises, falls and the carry from the word above."""


@kernel(inline=True)
def words_for(length: int) -> int:
    """Return the words in a column for a pattern of this length."""
    return (length >> 6) + 1


@kernel(internal=True)
def toggle_pattern(pattern: np.ndarray, matches: np.ndarray) -> None:
    """Flip the pattern's bits in ``matches[letter, word]``, whose last row is imaginary."""
    matches[-1, 0] = ONE
    for index in range(len(pattern)):
        row = np.uint64(index + 1)
        matches[pattern[index], row >> np.uint64(6)] ^= ONE << (row & TOP)


@kernel(inline=True)
def _advance(rises: int, falls: int, equal: int, carry: int) -> tuple:
    """Move a word on by one column.

    Returns its rises and falls, the same from left to right, the cells equal to their upper
    left neighbour, and the carry: bit 0 for a rise from left to right, bit 1 for a fall.
    """
    rise_above, fall_above = carry & ONE, carry >> ONE
    seeds = equal | fall_above
    level = (((seeds & rises) + rises) ^ rises) | seeds | falls
    rises_across, falls_across = falls | ~(level | rises), rises & level
    shifted_rises = (rises_across << ONE) | rise_above
    shifted_falls = (falls_across << ONE) | fall_above
    carry = (rises_across >> TOP) | ((falls_across >> TOP) << ONE)
    rises, falls = shifted_falls | ~(level | shifted_rises), shifted_rises & level
    return rises, falls, rises_across, falls_across, level, carry


@kernel(inline=True)
def _net_rise(rises: int, falls: int) -> int:
    return np.int64(popcount(rises)) - np.int64(popcount(falls))


@kernel(inline=True)
def _band(length: int, text_length: int, limit: int) -> tuple[int, int]:
    """Return how far above and below the diagonal a path that costs `limit` can go."""
    excess = length - text_length
    margin = max(limit - abs(excess), 0) // 2
    return margin + max(-excess, 0), margin + max(excess, 0)


@kernel(internal=True)
def banded_distance(
    matches: np.ndarray,
    length: int,
    text: np.ndarray,
    limit: int,
    column: np.ndarray,
    table: np.ndarray,
    stride: int,
) -> int:
    """Return the distance if it is at most `limit`, and otherwise an upper bound on it.

    `column` is scratch space. `table` gets `stride` words of each column, for `replay`; with a
    stride of 0 it need only hold one.
    """
    above, below = _band(length, len(text), limit)
    first, end, top = 0, 0, 0
    for position in range(len(text) + 1):
        letter = np.uintp(text[np.uintp(position - 1)] if position else len(matches) - 1)
        if first < (position - above) >> 6:
            top += _net_rise(column[first, 0], column[first, 1])
            first += 1
        while end < words_for(min(position + below, length)):
            column[end, 0], column[end, 1] = ALL, ZERO
            end += 1
        carry, at = ONE, np.uintp(position * stride)
        for word in range(np.uintp(first), np.uintp(end)):
            rises, falls = column[word, 0], column[word, 1]
            table[at, 0], table[at, 1], table[at, 2] = rises, falls, carry
            at += ONE
            rises, falls, _, _, _, carry = _advance(rises, falls, matches[letter, word], carry)
            column[word, 0], column[word, 1] = rises, falls
    distance = top + len(text) + 1
    for index in range(first, end):
        rows = ALL >> np.uint64(63 - (length & 63)) if index == end - 1 else ALL
        distance += _net_rise(column[index, 0] & rows, column[index, 1] & rows)
    return distance


@kernel(internal=True)
def new_table(words: int) -> np.ndarray:
    """Return room for this many words of a table or column."""
    return np.empty((words, _SAVED), np.uint64)


@kernel(internal=True)
def fill_table(
    matches: np.ndarray,
    length: int,
    text: np.ndarray,
    guess: int,
    column: np.ndarray,
    table: np.ndarray,
) -> tuple[int, np.ndarray, tuple[int, int]]:
    """Fill a band that holds every path within one edit of the best, widening it as needed.

    Returns the distance, the table (a new one if it had to grow) and its layout for `replay`.
    """
    limit = max(guess + 8, abs(length - len(text)) + 24)
    while True:
        above, below = _band(length, len(text), limit)
        stride = min(words_for(above + below) + 1, words_for(length))
        if len(table) < stride * (len(text) + 1):
            table = new_table(stride * (len(text) + 1) * 9 // 8)
        distance = banded_distance(matches, length, text, limit, column, table, stride)
        if distance < limit:
            return distance, table, (above, stride)
        limit = min(distance + 1, 8 * limit)


@kernel(inline=True)
def replay(table: np.ndarray, layout: tuple, position: int, word: int, equal: int) -> tuple:
    """Return what `_advance` did for one word of a filled table."""
    above, stride = layout
    at = np.uintp(position * stride + word - (max(position - above, 0) >> 6))
    return _advance(table[at, 0], table[at, 1], equal, table[at, 2])


@kernel(internal=True)
def trace_path(
    matches: np.ndarray, text: np.ndarray, table: np.ndarray, layout: tuple, path: np.ndarray
) -> None:
    """Give, for each row of a filled table, a column in which a best alignment crosses it."""
    row, position = len(path) - 1, len(text)
    path[row] = position
    while row and position:
        equal = matches[text[np.uintp(position - 1)], np.uintp(row >> 6)]
        rises, _, _, _, level, _ = replay(table, layout, position, row >> 6, equal)
        bit = ONE << np.uint64(row & 63)
        is_diagonal = (equal | ~level) & bit
        if is_diagonal or not rises & bit:
            position -= 1
        if is_diagonal or rises & bit:
            row -= 1
            path[np.uintp(row)] = position
    for rest in range(row):
        path[rest] = 0
