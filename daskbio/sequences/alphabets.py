"""Alphabets: the mapping between letters and the small codes that kernels use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_SHARE_OF_BASES = 0.9
"""Proteins have about a quarter of A, C, G, T and N, so this is far from either kind."""


@dataclass(frozen=True)
class Alphabet:
    """Letters in the order of their codes. Any other letter gets the code ``len(letters)``.

    Parameters
    ----------
    name
        What to call it in results.
    letters
        Distinct letters. For DNA, RNA and protein, lower case counts as upper case, and T and U
        are the same base.
    """

    name: str
    letters: str

    @property
    def unknown(self) -> int:
        """The code of letters outside the alphabet."""
        return len(self.letters)

    @property
    def is_nucleic(self) -> bool:
        """Whether it is DNA or RNA, where the complement of code ``c`` is ``3 - c``."""
        return self in (DNA, RNA)

    def encode(self, letters: np.ndarray) -> np.ndarray:
        """Turn code points into codes: uint8 for alphabets of up to 255 letters."""
        return self._codes.take(letters, mode="clip")

    def decode(self, codes: np.ndarray) -> str:
        """Turn codes into text, with N or X for the unknown code."""
        symbols = self.letters + ("N" if self.is_nucleic else "X")
        return "".join(symbols[code] for code in codes.tolist())

    @cached_property
    def _codes(self) -> np.ndarray:
        codes = {letter: code for code, letter in enumerate(self.letters)}
        if self.is_nucleic:
            codes |= {"T": 3, "U": 3}
        if self in (DNA, RNA, PROTEIN):
            codes |= {letter.lower(): code for letter, code in codes.items()}
        size = max(map(ord, codes), default=0) + 2
        table = np.full(size, self.unknown, np.min_scalar_type(self.unknown))
        table[list(map(ord, codes))] = list(codes.values())
        return table


DNA = Alphabet("DNA", "ACGT")
RNA = Alphabet("RNA", "ACGU")
PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWY")


def recognise(letters: np.ndarray) -> Alphabet:
    """Tell DNA, RNA and protein from their letters; anything else is its own alphabet.

    Parameters
    ----------
    letters
        Code points of the sequences, or of a sample of them. Gaps and stop signs do not count.

    Returns
    -------
    Alphabet
    """
    counts = np.bincount(letters, minlength=128)

    def count(symbols: str) -> int:
        return int(counts[list(map(ord, set(symbols + symbols.lower())))].sum())

    total = len(letters) - count("-.*")
    is_all_iupac = count("ACGTUNXRYSWKMBDHV") == total and count("ACGTUNX") > 0.6 * total
    if total and (is_all_iupac or count("ACGTUN") >= _SHARE_OF_BASES * total):
        return RNA if count("U") > count("T") else DNA
    if total and count(PROTEIN.letters + "BJOUXZ") == total:
        return PROTEIN
    return Alphabet("other", "".join(map(chr, np.flatnonzero(counts))))
