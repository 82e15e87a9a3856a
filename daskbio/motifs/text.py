"""Sequences, or pieces of long ones, as one array of codes with unknown letters between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daskbio.motifs.kernels.hits import PADDING
from daskbio.motifs.kernels.layout import copy_pieces, count_between
from daskbio.motifs.kernels.shuffle import shuffle_ranges
from daskbio.sequences.alphabets import Alphabet

_SEGMENT = 100
"""Letters over which the composition of DNA counts as constant."""
_SHORTEST_FOR_TRIPLETS = 40
"""A shorter sequence has so few arrangements of its triplets that its sites would survive."""


class Text(NamedTuple):
    """Piece ``i`` is ``codes[starts[i]:ends[i]]``."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    alphabet: Alphabet

    @property
    def lengths(self) -> np.ndarray:
        """The length of each piece."""
        return self.ends - self.starts

    def known(self) -> np.ndarray:
        """Count the known letters of each piece."""
        return count_between(self.codes, self.starts, self.ends, 0, self.alphabet.unknown - 1)

    def copy(self) -> "Text":
        """Return a text that can be erased without changing this one."""
        return self._replace(codes=self.codes.copy())

    def take(self, rows: np.ndarray) -> "Text":
        """Return these pieces, in this order."""
        same = np.arange(256, dtype=np.uint8)
        return _arrange(self.codes, self.starts[rows], self.ends[rows], same, self.alphabet)

    def first(self, letters: int) -> "Text":
        """Return the first pieces, at least one, that hold up to this many letters."""
        count = int(np.searchsorted(np.cumsum(self.lengths), letters, side="right"))
        return self if count == len(self.starts) else self.take(np.arange(max(count, 1)))

    def cut(self, parts: int) -> "Text":
        """Cut every piece into this many."""
        starts, ends = divide(self.starts, self.ends, np.full(len(self.starts), parts))
        return self._replace(starts=starts, ends=ends).take(np.flatnonzero(ends > starts))

    def segments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the starts and ends of stretches of about 100 bases; proteins stay whole."""
        if not self.alphabet.is_nucleic:
            return self.starts, self.ends
        return divide(self.starts, self.ends, (self.lengths + _SEGMENT // 2) // _SEGMENT)

    def shuffled(self, random: np.random.Generator) -> "Text":
        """Shuffle each segment, keeping the triplet counts of DNA and the letters of protein."""
        order = 0
        if self.alphabet.is_nucleic:
            order = 2 if np.median(self.lengths) >= _SHORTEST_FOR_TRIPLETS else 1
        result, (starts, ends) = self.copy(), self.segments()
        exits = np.empty((4**order, (ends - starts).max(initial=0) + 1), np.uint8)
        shuffle_ranges(result.codes, starts, ends, self.alphabet.unknown, order, random, exits)
        return result


def encode(letters: np.ndarray, starts: np.ndarray, ends: np.ndarray, alphabet: Alphabet) -> Text:
    """Make a text of ranges of one-byte letters."""
    return _arrange(letters, starts, ends, alphabet.encode(np.arange(256)), alphabet)


def join(texts: Sequence[Text]) -> Text:
    """Put texts end to end."""
    shifts = np.cumsum([0, *(len(text.codes) for text in texts[:-1])])
    return Text(
        np.concatenate([text.codes for text in texts]),
        np.concatenate([text.starts + shift for text, shift in zip(texts, shifts, strict=True)]),
        np.concatenate([text.ends + shift for text, shift in zip(texts, shifts, strict=True)]),
        texts[0].alphabet,
    )


def divide(
    starts: np.ndarray, ends: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each range evenly into its number of parts, at least one."""
    if parts.max(initial=0) <= 1:
        return starts, ends
    parts = np.maximum(parts, 1)
    owner = np.repeat(np.arange(len(parts)), parts)
    number = np.arange(len(owner)) - (np.cumsum(parts) - parts)[owner]
    origin, length, count = starts[owner], (ends - starts)[owner], parts[owner]
    return origin + length * number // count, origin + length * (number + 1) // count


def _arrange(
    source: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    translation: np.ndarray,
    alphabet: Alphabet,
) -> Text:
    lengths = ends - starts
    new_ends = np.cumsum(lengths + 1) + (PADDING - 1)
    codes = np.full(lengths.sum() + len(lengths) + 2 * PADDING, alphabet.unknown, np.uint8)
    text = Text(codes, new_ends - lengths, new_ends, alphabet)
    copy_pieces(source, starts, translation, codes, text.starts, text.ends)
    return text
