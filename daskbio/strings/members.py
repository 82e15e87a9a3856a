"""Groups of distinct strings in an order that does not depend on the input's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daskbio.sequences.ragged import Ragged, offsets_of
from daskbio.strings.kernels.ragged import gather, hash_strings

NO_STRINGS = Ragged(np.empty(0, np.uint32), np.zeros(1, np.int64))


class Members(NamedTuple):
    """Group ``g`` is the strings from ``bounds[g]`` to ``bounds[g + 1]``, shortest first."""

    strings: Ragged
    weights: np.ndarray
    bounds: np.ndarray
    hashes: np.ndarray

    @property
    def groups(self) -> np.ndarray:
        """The group of each member."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def only(self, rows: np.ndarray) -> "Members":
        """Return these members, given in ascending order, in the same groups."""
        bounds = np.searchsorted(rows, self.bounds)
        return Members(take(self.strings, rows), self.weights[rows], bounds, self.hashes[rows])

    def typical(self) -> np.ndarray:
        """Return the member in the middle of each group."""
        return (self.bounds[:-1] + self.bounds[1:] - 1) // 2


def distinct(
    strings: Ragged, weights: np.ndarray, groups: np.ndarray | None = None
) -> tuple[Members, np.ndarray]:
    """Merge the repeats within groups numbered from 0; also return the member of each string."""
    strings, count = wide(strings), len(weights)
    groups = np.zeros(count, np.int64) if groups is None else groups
    hashes, lengths = np.empty(count, np.uint64), strings.lengths
    hash_strings(*strings, hashes)
    order = np.argsort(hashes)
    order = order[np.argsort((groups.astype(np.int64) << 32 | lengths)[order], kind="stable")]
    is_first = np.zeros(count, bool)
    is_first[:1] = True
    for key in (hashes[order], lengths[order], groups[order]):
        is_first[1:] |= key[1:] != key[:-1]
    member_of = np.empty(count, np.int64)
    member_of[order] = np.cumsum(is_first) - 1
    rows = order[is_first]
    sums = np.bincount(member_of, weights, len(rows)).astype(np.float64)
    bounds = offsets_of(np.bincount(groups[rows], minlength=1))
    return Members(take(strings, rows), sums, bounds, hashes[rows]), member_of


def wide(strings: Ragged) -> Ragged:
    """Return strings in the one type that kernels take."""
    return Ragged(
        np.require(strings.letters, np.uint32, ["C", "W"]),
        np.require(strings.offsets, None, ["C", "W"]),
    )


def pack(strings: Sequence[str]) -> Ragged:
    """Return Python strings in the type that kernels take."""
    return wide(Ragged.from_strings(strings))


def take(strings: Ragged, rows: np.ndarray) -> Ragged:
    """Do `Ragged.take` without its index of every letter."""
    starts = strings.offsets[rows]
    offsets = offsets_of(strings.offsets[rows + 1] - starts)
    letters = np.empty(offsets[-1], strings.letters.dtype)
    gather(np.require(strings.letters, None, ["C", "W"]), starts, offsets, letters)
    return Ragged(letters, offsets)


def join(parts: Sequence[Ragged]) -> Ragged:
    """Lay sets of strings end to end."""
    if not parts:
        return NO_STRINGS
    lengths = np.concatenate([part.lengths for part in parts])
    return Ragged(np.concatenate([part.letters for part in parts]), offsets_of(lengths))


def code_points(*strings: Ragged) -> int:
    """Return the size of a table with a row for each letter of these strings."""
    return max(255, *(int(each.letters.max(initial=0)) for each in strings)) + 1
