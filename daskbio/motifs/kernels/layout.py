"""Copying sequences into one array of codes, and erasing parts of it."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel
def copy_pieces(
    source: np.ndarray,
    source_starts: np.ndarray,
    translation: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Translate each piece of `source` into its place in `codes`."""
    for piece in range(len(starts)):
        letters, place = source[source_starts[piece] :], codes[starts[piece] : ends[piece]]
        for i in range(len(place)):
            place[i] = translation[letters[i]]


@kernel
def erase(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, unknown: int) -> None:
    """Make the letters of each range unknown."""
    for i in range(len(starts)):
        for position in range(starts[i], ends[i]):
            codes[position] = unknown


@kernel
def count_between(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, lowest: int, highest: int
) -> np.ndarray:
    """Count in each range the codes from `lowest` to `highest`."""
    counts = np.empty(len(starts), np.int64)
    low, high = np.uint8(lowest), np.uint8(highest)
    for i in range(len(starts)):
        part, count = codes[starts[i] : ends[i]], 0
        for j in range(len(part)):
            count += (part[j] >= low) & (part[j] <= high)
        counts[i] = count
    return counts


@kernel
def count_letters(letters: np.ndarray) -> np.ndarray:
    """Count each value of a byte array."""
    counts = np.zeros(256, np.int64)
    for i in range(len(letters)):
        counts[letters[i]] += 1
    return counts


@kernel
def pack_words(codes: np.ndarray) -> np.ndarray:
    """Return the four bases from each position on as one byte, the first in the highest bits."""
    words = np.zeros(len(codes), np.uint8)
    for i in range(len(codes) - 3):
        first, second = codes[i] & 3, codes[i + 1] & 3
        words[i] = first << 6 | second << 4 | (codes[i + 2] & 3) << 2 | codes[i + 3] & 3
    return words
