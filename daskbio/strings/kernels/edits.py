"""Choosing and applying single edits of a centre, from a table of their gains.

With K letters, row ``i`` of the table has 2K + 1 columns: replace letter ``i`` by each letter,
insert each letter before it, and delete it. An edit is its flat position in the table.
"""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.strings.kernels.ragged import scramble


@kernel(internal=True)
def strike_repeats(gains: np.ndarray, center: np.ndarray) -> None:
    """Rule out edits that change nothing, or that give the same string as one further left."""
    letters = gains.shape[1] // 2
    for position in range(len(center)):
        letter = np.int64(center[position])
        gains[position, letter] = gains[position + 1, letters + letter] = -np.inf
        if position and center[position - 1] == letter:
            gains[position, -1] = -np.inf
    for letter in range(letters):
        gains[-1, letter] = -np.inf
    gains[-1, -1] = -np.inf


@kernel
def choose_edits(gains: np.ndarray, least: float, spacing: int, salt: int) -> np.ndarray:
    """Return edits that gain at least `least` and lie over `spacing` apart.

    They come best first, or in a random order if `salt` is not 0.
    """
    rows, width = gains.shape
    edits, ranks = np.empty(rows, np.int64), np.empty(rows, np.float64)
    count = 0
    for position in range(rows):
        best = -np.inf
        for column in range(width):
            rank = gains[position, column]
            if rank >= least:
                edit = position * width + column
                if salt:
                    rank = np.float64(scramble(salt + edit))
                if rank > best:
                    best, edits[count], ranks[count] = rank, edit, rank
        count += best > -np.inf
    chosen, taken = np.empty(count, np.int64), 0
    while count:
        winner = 0
        for index in range(count):
            if ranks[index] > ranks[winner]:
                winner = index
        chosen[taken] = edits[winner]
        position = edits[winner] // width
        low, high = (position - spacing) * width, (position + spacing + 1) * width
        kept = 0
        for index in range(count):
            edits[kept], ranks[kept] = edits[index], ranks[index]
            kept += not low <= edits[index] < high
        taken, count = taken + 1, kept
    return chosen[:taken]


@kernel
def apply_edits(center: np.ndarray, edits: np.ndarray, letters: int) -> np.ndarray:
    """Return the centre after edits, of which no two share a position."""
    width = 2 * letters + 1
    columns = np.empty(len(center) + 1, np.int64)
    for position in range(len(columns)):
        columns[position] = -1
    for edit in edits:
        columns[edit // width] = edit % width
    edited, length = np.empty(len(center) + len(edits), np.uint32), 0
    for position in range(len(columns)):
        column = columns[position]
        if 0 <= column < 2 * letters:
            edited[length] = column % letters
            length += 1
        if position < len(center) and (column < 0 or letters <= column < 2 * letters):
            edited[length] = center[position]
            length += 1
    return edited[:length]
