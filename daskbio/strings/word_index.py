"""Searching centres by their words: within one task, and for rows of a pool."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from daskbio.core.errors import LimitError
from daskbio.core.execution import memory_budget
from daskbio.core.tasks import collect_tasks, run_task
from daskbio.sequences.ragged import Ragged
from daskbio.strings.kernels.index import Index, add_centers, find_nearest
from daskbio.strings.members import code_points, distinct, take, wide
from daskbio.strings.pool import Pool, take_part

_WORD_BITS = {13: 5, 11: 6, 10: 7, 8: 8, 7: 10, 6: 11, 5: 13, 4: 16, 3: 22, 2: 32}
"""By word length, the shift after which a letter has left a word of 64 bits."""
_SHARED_WORDS = 7
"""Words are as long as still leaves this many intact in a string at the radius."""
_BYTES_PER_LETTER = 28
_BLOCK_LETTERS = 2**20


@dataclass(frozen=True)
class WordSearch:
    """The settings of a search. Matches are rows of (centre or -1, distance, is reversed)."""

    radius: float
    mean_length: float
    complements: np.ndarray

    def match(self, pool: Pool, rows: np.ndarray, centers: Ragged, step: Hashable) -> np.ndarray:
        """Match ascending rows of a pool to the centres."""
        if not len(rows):
            return np.empty((0, 3), np.int32)
        index, parts = self._index(centers, centers.lengths), pool.parts(rows, _BLOCK_LETTERS)
        items = (part[:3] for part in parts)
        return np.concatenate(collect_tasks(_match_part, items, index, self, step=step))

    def match_few(self, strings: Ragged, centers: Ragged) -> np.ndarray:
        """Match strings to the centres in one task."""
        index, rows = self._index(centers, centers.lengths), np.arange(len(strings.lengths))
        return run_task(_match_part, *strings, rows, index, self)

    def lead(self, strings: Ragged, weights: np.ndarray) -> tuple[Ragged, np.ndarray]:
        """Cluster strings, heaviest first: one that matches no centre so far becomes a centre."""
        members, member_of = distinct(strings, weights)
        lengths = members.strings.lengths
        # Among equals, strings of the usual length have the fewest errors.
        order = np.lexsort((members.hashes, abs(lengths - np.median(lengths)), -members.weights))
        ordered = take(members.strings, order)
        index = self._index(take(ordered, order[:0]), lengths)
        found, count = self.search(index, 0, ordered, opens_clusters=True)
        offsets = index.offsets[: count + 1].copy()
        centers = Ragged(index.letters[: offsets[-1]].copy(), offsets)
        return centers, found[np.argsort(order)[member_of]]

    def search(
        self, index: Index, centers: int, strings: Ragged, *, opens_clusters: bool
    ) -> tuple[np.ndarray, int]:
        """Return the matches of strings, and the number of centres after them."""
        strings, found = wide(strings), np.empty((len(strings.offsets) - 1, 3), np.int32)
        letters = code_points(
            strings, Ragged(index.letters[: index.offsets[centers]], index.offsets)
        )
        matches = np.zeros((letters + 1, strings.lengths.max() // 64 + 1), np.uint64)
        settings = np.array(self.complements), matches, float(self.radius), opens_clusters
        return found, find_nearest(
            index, centers, strings.letters, strings.offsets, *settings, found
        )

    def _index(self, centers: Ragged, lengths: np.ndarray) -> Index:
        """Return an index of the centres, with room for strings of these lengths."""
        room = int(lengths.sum())
        if room * _BYTES_PER_LETTER > memory_budget() or room >= 2**31:
            raise LimitError(
                f"An index of {len(lengths):,} centres needs {room * _BYTES_PER_LETTER / 1e9:.1f} "
                "GB, beyond the memory limit. Raise --memory-limit, or the --radius."
            )
        intact = {
            size: (self.mean_length - size + 1) * (1 - self.radius) ** size for size in _WORD_BITS
        }
        size = next((size for size in _WORD_BITS if intact[size] >= _SHARED_WORDS), 3)
        index = Index(
            np.zeros(room, np.uint32),
            np.zeros(len(lengths) + 1, np.int64),
            np.zeros(1 << min((2 * room).bit_length(), 28), np.uint32),
            np.zeros((room + 1, 2), np.uint32),
            _WORD_BITS[size],
        )
        add_centers(index, *wide(centers))
        return index


def _match_part(
    letters: np.ndarray, offsets: np.ndarray, within: np.ndarray, index: Index, search: WordSearch
) -> np.ndarray:
    # Arrays that came over the network may be read-only, which would compile the kernel again.
    index = Index._make([*(np.require(array, None, "W") for array in index[:-1]), index.word_bits])
    strings = take_part(letters, offsets, within)
    return search.search(index, len(index.offsets) - 1, strings, opens_clusters=False)[0]
