"""What every single edit of a centre does to its total distance, exactly and all at once.

An edit brings a member one nearer if it makes a paid step of a best alignment free. It leaves the
distance unchanged if it does so for an alignment that costs one more. So it is enough to walk
back through the filled table along those two narrow sets of cells, 64 cells at a time.
"""

from typing import NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import trailing_zeros
from daskbio.strings.kernels.alignment import (
    ONE,
    TOP,
    ZERO,
    fill_table,
    new_table,
    replay,
    toggle_pattern,
    words_for,
)
from daskbio.strings.kernels.edits import strike_repeats

_NEARER, _NO_FURTHER = 0, 1
_REPLACE, _INSERT = 0, 2
"""``marks[letter, word, kind + outcome]``. Deletions replace by one letter beyond the last."""


class Group(NamedTuple):
    """Member ``m`` is ``codes[starts[m]:ends[m]]``, with codes below `letters`."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    letters: int


@kernel(inline=True)
def _spread_up(cells: int, rises: int) -> int:
    while ((cells & rises) >> ONE) & ~cells:
        cells |= (cells & rises) >> ONE
    return cells


@kernel(inline=True)
def _mark_edits(
    matches: np.ndarray,
    length: int,
    text: np.ndarray,
    table: np.ndarray,
    layout: tuple,
    cells: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Walk back over the cells of best alignments (``best``) and of those within one (``near``)."""
    high = low = length >> 6
    cells[high, 0] = cells[high, 1] = ONE << np.uint64(length & 63)
    deletion = np.uintp(len(marks) - 1)
    for position in range(len(text), -1, -1):
        letter = np.uintp(text[np.uintp(position - 1)] if position else len(matches) - 1)
        best_below = near_below = best_corner = near_corner = ZERO
        word, lowest, high = high, low, -1
        while word >= lowest or (word >= 0 and near_below | near_corner):
            at = np.uintp(word)
            best, near = best_below, near_below
            if word >= lowest:
                best, near = best | cells[at, 0], near | cells[at, 1]
            next_best, next_near = best_corner, near_corner
            best_below = near_below = best_corner = near_corner = ZERO
            if near:
                equal = matches[letter, at]
                rises, falls, rises_across, falls_across, level, _ = replay(
                    table, layout, position, word, equal
                )
                best = _spread_up(best, rises)
                near = _spread_up(near | ((best & ~falls) >> ONE), rises)
                best_up, near_up = best & rises, (near & rises) | (best & ~falls)
                best_left = best & rises_across
                near_left = (near & rises_across) | (best & ~falls_across)
                best_diagonal = best & (equal | ~level)
                near_diagonal = best | (near & (equal | ~level))
                marks[deletion, at, _REPLACE + _NEARER] |= best_up
                marks[deletion, at, _REPLACE + _NO_FURTHER] |= near_up
                marks[letter, at, _REPLACE + _NEARER] |= best_diagonal & ~equal
                marks[letter, at, _REPLACE + _NO_FURTHER] |= near_diagonal & ~equal
                marks[letter, at, _INSERT + _NEARER] |= best_left
                marks[letter, at, _INSERT + _NO_FURTHER] |= near_left
                next_best |= best_left | (best_diagonal >> ONE)
                next_near |= near_left | (near_diagonal >> ONE)
                best_below, near_below = best_up << TOP, near_up << TOP
                best_corner, near_corner = best_diagonal << TOP, near_diagonal << TOP
            cells[at, 0], cells[at, 1] = next_best, next_near
            if next_near:
                low, high = word, max(high, word)
            word -= 1


@kernel(inline=True)
def _credit(gains: np.ndarray, rows: int, first_row: int, column: int, weight: float) -> None:
    while rows:
        gains[np.uintp(first_row + np.int64(trailing_zeros(rows))), np.uintp(column)] += weight
        rows &= rows - ONE


@kernel(inline=True)
def _count_marks(marks: np.ndarray, weight: float, gains: np.ndarray, free: np.ndarray) -> None:
    """Add one member's marks to the gains, and clear them.

    Where one letter brings the member nearer, any letter leaves it no further: that is `free`.
    """
    letters = len(marks) - 2
    for word in range(marks.shape[1]):
        # Bit i replaces or deletes letter i - 1, and inserts before letter i.
        real, row = ~ONE if word == 0 else ~ZERO, 64 * word
        deletions = marks[-1, word, _REPLACE + _NEARER] & real
        _credit(gains, deletions, row - 1, 2 * letters, weight)
        _credit(gains, marks[-1, word, _REPLACE + _NO_FURTHER] & real, row - 1, 2 * letters, weight)
        marks[-1, word, _REPLACE + _NEARER] = marks[-1, word, _REPLACE + _NO_FURTHER] = ZERO
        for side in range(2):
            kind, first_row = 2 * side, row - 1 + side
            valid, any_letter = (~ZERO, ZERO) if side else (real, deletions)
            for letter in range(letters):
                any_letter |= marks[letter, word, kind + _NEARER] & valid
            _credit(free, any_letter, first_row, side, weight)
            for letter in range(letters):
                nearer = marks[letter, word, kind + _NEARER]
                no_further = marks[letter, word, kind + _NO_FURTHER] & ~any_letter
                column = side * letters + letter
                _credit(gains, (nearer | no_further) & valid, first_row, column, weight)
                marks[letter, word, kind + _NEARER] = marks[letter, word, kind + _NO_FURTHER] = ZERO


@kernel
def score_edits(
    center: np.ndarray, group: Group, distances: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the centre's total distance, and by how much each edit lowers it.

    `distances` comes with guesses, which only affect the speed, and gets the true values.
    """
    codes, starts, ends, weights, letters = group
    length, words = len(center), words_for(len(center))
    matches = np.zeros((letters + 1, words), np.uint64)
    toggle_pattern(center, matches)
    marks = np.zeros((letters + 2, words, 4), np.uint64)
    gains, free = np.zeros((length + 1, 2 * letters + 1)), np.zeros((length + 1, 2))
    column, table = new_table(words), new_table(words)
    cost = total_weight = 0.0
    for member in range(len(starts)):
        text = codes[starts[member] : ends[member]]
        distance, table, layout = fill_table(
            matches, length, text, distances[member], column, table
        )
        _mark_edits(matches, length, text, table, layout, column, marks)
        _count_marks(marks, weights[member], gains, free)
        distances[member] = distance
        cost += weights[member] * distance
        total_weight += weights[member]
    for position in range(length + 1):
        for letter in range(letters):
            gains[position, letter] += free[position, 0] - total_weight
            gains[position, letters + letter] += free[position, 1] - total_weight
        gains[position, -1] -= total_weight
    strike_repeats(gains, center)
    return cost, gains
