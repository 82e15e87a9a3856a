"""The input of an analysis: its alphabet, and its division into blocks that tasks read."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, LimitError, check_choice, listing
from daskbio.core.execution import memory_budget
from daskbio.core.tasks import load, reduce_tasks
from daskbio.motifs.kernels.hits import PADDING
from daskbio.motifs.kernels.layout import count_letters
from daskbio.motifs.text import Text, divide, encode
from daskbio.sequences.alphabets import DNA, PROTEIN, RNA, Alphabet, recognise
from daskbio.sequences.dataset import checked_offsets

ALPHABETS = {"dna": DNA, "rna": RNA, "protein": PROTEIN}
LONGEST_UNSPLIT = 100_000
"""A longer sequence may continue in the next block."""
BLOCK_LETTERS = 2**21
_TASK_BYTES_PER_LETTER = 40
_GAPS = [ord("-"), ord(".")]


class Frame(NamedTuple):
    """Where a block lies. It owns the windows that start in it, and reads on to finish them."""

    number: int
    start: int
    end: int
    first_sequence: int
    offsets: np.ndarray
    """Of its sequences in the whole input; the first and last may lie outside the block."""

    def text(self, letters: np.ndarray, alphabet: Alphabet) -> Text:
        """Return the block with one piece for each sequence."""
        bounds = np.clip(self.offsets - self.start, 0, len(letters))
        return encode(_as_bytes(letters), bounds[:-1], bounds[1:], alphabet)

    def pieces(self, letters: np.ndarray, alphabet: Alphabet, cutting: "Cutting") -> Text:
        """Return the block with long sequences cut into pieces."""
        bounds = np.clip(self.offsets, self.start, self.end) - self.start
        lengths = np.diff(bounds)
        parts = np.where(lengths > cutting.longest, lengths // cutting.piece, 1)
        return encode(_as_bytes(letters), *divide(bounds[:-1], bounds[1:], parts), alphabet)


class Cutting(NamedTuple):
    """Sequences above `longest` letters are fitted as pieces of about `piece` letters."""

    longest: int = 10_000
    piece: int = 1_000


class Source:
    """A Dataset of sequences without its gaps, with its letters counted."""

    def __init__(self, sequences: xr.Dataset, alphabet: str = "auto", name: str = "input") -> None:
        check_choice("alphabet", alphabet, ["auto", *ALPHABETS])
        self.sequences, self.name = sequences, name
        self.offsets = checked_offsets(sequences)
        self._letters = sequences.variables["letters"].data
        self._counts = self.fold(_count_letters, combine=np.add, initial=0, step="letters")
        if not self.offsets[-1] or self._counts[_GAPS].sum() == self.offsets[-1]:
            raise InputError(f"The {name} holds no letters.")
        self.gaps = int(self._counts[_GAPS].sum())
        if self.gaps:
            self._remove_gaps()
        self.alphabet = self._recognise() if alphabet == "auto" else ALPHABETS[alphabet]
        codes = self.alphabet.encode(np.arange(256))
        *self.composition, self.unknown = np.bincount(codes, self._counts).astype(int).tolist()
        if not any(self.composition):
            raise InputError(f"The {name} holds no known {self.alphabet.name} letters.")

    @cached_property
    def lengths(self) -> np.ndarray:
        """The length of each sequence."""
        return np.diff(self.offsets)

    @property
    def dropped(self) -> dict[str, int]:
        """Counts of the letters that no site can hold."""
        return {
            f"gap signs in the {self.name}, which positions do not count": self.gaps,
            f"unknown or ambiguous letters and stop signs in the {self.name}": self.unknown,
        }

    def fold(self, function: Callable[..., Any], *common: Any, step: Any, **options: Any) -> Any:
        """Reduce ``function(letters, frame, *common)`` over the blocks, in order and resumably."""
        bounds = self._bounds()
        return reduce_tasks(
            function,
            self._blocks(bounds),
            *common,
            step=(self.name, step),
            weights=np.diff(bounds).tolist(),
            task_bytes=_TASK_BYTES_PER_LETTER * BLOCK_LETTERS,
            **options,
        )

    def names(self, rows: np.ndarray) -> np.ndarray:
        """Return the ids of these sequences, loading no others."""
        ids = self.sequences.variables["id"].data
        if isinstance(ids, np.ndarray) or not len(rows):
            return np.asarray(ids[rows] if len(rows) else [], object)
        distinct, inverse = np.unique(rows, return_inverse=True)
        return np.asarray(load(ids[distinct]), object)[inverse]

    def _bounds(self) -> list[int]:
        cuts = np.arange(BLOCK_LETTERS, self.offsets[-1], BLOCK_LETTERS)
        after = np.searchsorted(self.offsets, cuts)
        is_long = self.offsets[after] - self.offsets[after - 1] > LONGEST_UNSPLIT
        cuts = np.where(is_long, cuts, self.offsets[after])
        return np.unique([0, *cuts, self.offsets[-1]]).tolist()

    def _blocks(self, bounds: list[int]) -> Iterator[tuple[Any, Frame]]:
        for number, (start, end) in enumerate(pairwise(bounds)):
            first = int(np.searchsorted(self.offsets, start, side="right")) - 1
            offsets = self.offsets[first : np.searchsorted(self.offsets, end) + 1]
            letters = self._letters[start : min(end + PADDING, offsets[-1])]
            yield letters, Frame(number, start, end, first, offsets)

    def _remove_gaps(self) -> None:
        if 4 * self.offsets[-1] > memory_budget():
            raise LimitError(
                f"The {self.name} has gaps, and at {self.offsets[-1]:,} letters it is too large "
                "to close them in memory. Remove the - and . signs, or raise the memory limit."
            )
        letters = load(self._letters)
        is_gap = (letters == _GAPS[0]) | (letters == _GAPS[1])
        self.offsets = self.offsets - np.searchsorted(np.flatnonzero(is_gap), self.offsets)
        self._letters, self._counts[_GAPS] = letters[~is_gap], 0

    def _recognise(self) -> Alphabet:
        scaled = np.ceil(self._counts * min(1, 1e5 / self._counts.sum())).astype(int)
        alphabet = recognise(np.repeat(np.arange(256), scaled))
        if alphabet in ALPHABETS.values():
            return alphabet
        odd = [repr(sign) for sign in alphabet.letters if not (sign.isascii() and sign.isalpha())]
        raise InputError(
            f"The {self.name} is not DNA, RNA or protein: it holds {listing(odd)}. Regions need "
            "--genome; to read odd signs as unknown letters, give --alphabet."
        )


def _as_bytes(letters: np.ndarray) -> np.ndarray:
    if letters.dtype != np.uint8:
        letters = np.minimum(letters, 255)
    return np.require(letters, np.uint8, ["C", "W"])


def _count_letters(letters: np.ndarray, frame: Frame) -> np.ndarray:
    return count_letters(_as_bytes(letters[: frame.end - frame.start]))
