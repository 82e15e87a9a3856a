"""Finding the nearest centre through an index of short words, without trying them all.

A string's words vote for the centres that share them, and the best few are then aligned. The
index is a hash table of linked lists, so that centres can be added while it is in use.
"""

from typing import NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.strings.kernels.alignment import banded_distance, new_table, toggle_pattern, words_for
from daskbio.strings.kernels.ragged import copy_into

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_LIST = 200
"""Words that more centres than this share say little, and are followed only this far."""
_FEWEST_TRIED, _LETTERS_TRIED = 4, 500
"""Short strings have poor votes and cheap alignments, so more of their candidates are tried."""


class Index(NamedTuple):
    """Centres, and their words. Entry ``e`` is the word that ends at ``letters[e - 1]``."""

    letters: np.ndarray
    offsets: np.ndarray
    heads: np.ndarray
    """The newest entry in each bucket, or 0. Its length is a power of two."""
    entries: np.ndarray
    """For each entry, the one before it in its bucket, and its centre."""
    word_bits: int
    """How far each letter shifts the 64 bits of a word, which sets its length."""


@kernel(inline=True)
def _find_buckets(text: np.ndarray, index: Index, buckets: np.ndarray) -> None:
    word, mask = np.uint64(0), np.uint64(len(index.heads) - 1)
    for position in range(len(text)):
        code = (np.uint64(text[position] + 1) * _MULTIPLIER) >> np.uint64(24)
        word = (word << np.uint64(index.word_bits)) + code
        mixed = (word ^ (word >> np.uint64(31))) * _MULTIPLIER
        buckets[position] = (mixed >> np.uint64(36)) & mask


@kernel
def add_center(index: Index, center: int, text: np.ndarray, buckets: np.ndarray) -> None:
    """Append a centre, for which the index must have room. `buckets` is scratch space."""
    start = index.offsets[center]
    copy_into(index.letters, start, text)
    index.offsets[center + 1] = start + len(text)
    _find_buckets(text, index, buckets)
    for position in range(len(text)):
        newest = index.heads[buckets[position]]
        if not newest or index.entries[newest, 1] != center:
            entry = index.heads[buckets[position]] = start + position + 1
            index.entries[entry, 0], index.entries[entry, 1] = newest, center


@kernel
def add_centers(index: Index, letters: np.ndarray, offsets: np.ndarray) -> None:
    """Fill an empty index."""
    buckets = np.empty(len(letters), np.uint32)
    for center in range(len(offsets) - 1):
        add_center(index, center, letters[offsets[center] : offsets[center + 1]], buckets)


@kernel(inline=True)
def _vote(index: Index, buckets: np.ndarray, votes: np.ndarray, candidates: np.ndarray) -> int:
    heads, entries = index.heads, index.entries
    # A loop of its own, so that the processor fetches many buckets at once.
    for position in range(len(buckets)):
        buckets[position] = heads[buckets[position]]
    count = 0
    for newest in buckets:
        entry, steps = newest, 0
        while entry and steps < _LONGEST_LIST:
            center = entries[entry, 1]
            candidates[count] = center
            count += votes[center] == 0
            votes[center] += 1
            entry, steps = entries[entry, 0], steps + 1
    return count


@kernel
def find_nearest(
    index: Index,
    centers: int,
    letters: np.ndarray,
    offsets: np.ndarray,
    complements: np.ndarray,
    matches: np.ndarray,
    radius: float,
    opens_clusters: bool,
    found: np.ndarray,
) -> int:
    """Give each string's ``(centre, distance, is reversed)``, and return the number of centres.

    A centre must lie within `radius` of the longer length. A string without one becomes a centre
    if it `opens_clusters`, and otherwise gets -1. Both strands are tried if there are
    `complements`. `matches` is zeros, with a row for each code point and one more.
    """
    room = 64 * matches.shape[1]
    buckets, reverse = np.empty(room, np.uint32), np.empty(room, np.uint32)
    votes, candidates = (
        np.zeros(len(index.offsets), np.int32),
        np.empty(len(index.offsets), np.int64),
    )
    column, table = new_table(words_for(room)), new_table(words_for(room))
    for row in range(len(found)):
        string = letters[offsets[row] : offsets[row + 1]]
        length, best, best_distance, best_strand = len(string), -1, 1 << 40, 0
        for strand in range(2 if len(complements) else 1):
            for position in range(length if strand else 0):
                reverse[position] = complements[string[length - 1 - position]]
            text = reverse[:length] if strand else string
            _find_buckets(text, index, buckets)
            # The first words are cut short, so in a large index very many centres share them.
            count = _vote(index, buckets[min(length // 6, 8) : length], votes, candidates)
            toggle_pattern(text, matches)
            most_votes = 0
            for _ in range(min(count, max(_FEWEST_TRIED, _LETTERS_TRIED // (length + 1)))):
                center = candidates[0]
                for candidate in candidates[:count]:
                    if votes[candidate] > votes[center]:
                        center = candidate
                most_votes = max(most_votes, votes[center])
                if best >= 0 and 2 * votes[center] < most_votes:
                    break
                votes[center] = -1
                other = index.letters[index.offsets[center] : index.offsets[center + 1]]
                limit = min(int(radius * max(length, len(other)) + 1e-9), best_distance - 1)
                if abs(length - len(other)) <= limit:
                    distance = banded_distance(
                        matches, length, other, limit, column, table, np.int64(0)
                    )
                    if distance <= limit:
                        best, best_distance, best_strand = center, distance, strand
            toggle_pattern(text, matches)
            for candidate in candidates[:count]:
                votes[candidate] = 0
        if best < 0 and opens_clusters:
            add_center(index, centers, string, buckets)
            best, best_distance, centers = centers, 0, centers + 1
        found[row, 0], found[row, 1], found[row, 2] = best, best_distance, best_strand
    return centers
