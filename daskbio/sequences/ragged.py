"""Sequences as two plain arrays, the form that kernels take."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where each sequence starts, followed by the total length."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Ragged(NamedTuple):
    """Sequence ``i`` is ``letters[offsets[i]:offsets[i + 1]]``, and ``offsets[0]`` is 0."""

    letters: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> "Ragged":
        """Pack strings as code points: uint8 if all fit, else uint32."""
        text = "".join(strings)
        try:
            letters = np.frombuffer(bytearray(text, "latin-1"), np.uint8)
        except UnicodeEncodeError:
            letters = np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)
        return cls(letters, offsets_of(np.fromiter(map(len, strings), np.int64, len(strings))))

    @property
    def lengths(self) -> np.ndarray:
        """The length of each sequence."""
        return np.diff(self.offsets)

    def to_strings(self) -> list[str]:
        """Unpack code points into strings."""
        if self.letters.dtype == np.uint8:
            text = self.letters.tobytes().decode("latin-1")
        else:
            text = self.letters.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]

    def take(self, rows: np.ndarray) -> "Ragged":
        """Return these sequences, in this order. It needs 16 bytes for each letter taken."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_of(lengths)
        positions = np.repeat(starts - offsets[:-1], lengths)
        positions += np.arange(offsets[-1])
        return Ragged(self.letters[positions], offsets)
