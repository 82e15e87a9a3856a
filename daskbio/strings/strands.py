"""Reverse complements, for reads that may come from either strand."""

import numpy as np

from daskbio.core.errors import InputError
from daskbio.sequences.alphabets import RNA, recognise
from daskbio.sequences.ragged import Ragged
from daskbio.strings.members import join, take

ONE_STRAND = np.empty(0, np.uint32)
"""In place of a table of complements, where strings count only as they are written."""


def complements_for(letters: np.ndarray) -> np.ndarray:
    """Return the complement of each code point, given a sample of DNA or RNA."""
    alphabet = recognise(letters)
    if not alphabet.is_nucleic:
        raise InputError("Matching either strand needs DNA or RNA, and these strings are neither.")
    pairs = ["AU" if alphabet == RNA else "AT", "CG", "RY", "KM", "BV", "DH"]
    table = np.arange(256, dtype=np.uint32)
    for pair in [*pairs, *map(str.lower, pairs)]:
        one, other = map(ord, pair)
        table[one], table[other] = other, one
    return table


def flip(strings: Ragged, is_reversed: np.ndarray, complements: np.ndarray) -> Ragged:
    """Return the strings, the marked ones as their reverse complements."""
    if not is_reversed.any():
        return strings
    letters = complements[strings.letters[::-1]].astype(strings.letters.dtype)
    mirrored = Ragged(letters, strings.offsets[-1] - strings.offsets[::-1])
    rows = np.arange(len(is_reversed))
    return take(join([strings, mirrored]), np.where(is_reversed, 2 * len(rows) - 1 - rows, rows))
