"""Genotypes as two bit planes per SNP, and the tables of given SNP sets.

``bits[snp, plane, word]`` holds the low and the high bit of each call; 3 is a missing call.
"""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load, popcount, reinterpret


@kernel
def pack_calls(calls: np.ndarray, bits: np.ndarray) -> None:
    """Fill zeroed `bits` from int8 calls, where -1 is missing."""
    samples = calls.shape[1]
    for snp in range(len(calls)):
        for word in range(samples // 64):
            lanes = load(calls, snp * samples + 64 * word, 64)
            bits[snp, 0, word] = bitmask((lanes & 1) != 0)
            bits[snp, 1, word] = bitmask((lanes & 2) != 0)
        for sample in range(samples - samples % 64, samples):
            for plane in range(2):
                bit = np.uint64((calls[snp, sample] >> plane) & 1)
                bits[snp, plane, sample // 64] |= bit << np.uint64(sample % 64)


@kernel
def count_cells(
    bits: np.ndarray, classes: np.ndarray, sets: np.ndarray, masks: np.ndarray, tables: np.ndarray
) -> None:
    """Fill ``tables[set, class, cell]``, given a bit mask of the controls and one of the cases.

    `masks` is room for one bit mask per cell.
    """
    words = bits.shape[2]
    for row in range(len(sets)):
        for word in range(words):
            masks[0, word] = classes[0, word] | classes[1, word]
        cells = 1
        for member in range(sets.shape[1] - 1, -1, -1):
            snp = sets[row, member]
            for cell in range(cells):
                for word in range(words):
                    masks[cells + cell, word] = bits[snp, 0, word] & ~bits[snp, 1, word]
                    masks[cells + cell, word] &= masks[cell, word]
                for word in range(words):
                    masks[2 * cells + cell, word] = ~bits[snp, 0, word] & bits[snp, 1, word]
                    masks[2 * cells + cell, word] &= masks[cell, word]
                for word in range(words):
                    masks[cell, word] &= ~(bits[snp, 0, word] | bits[snp, 1, word])
            cells *= 3
        for cell in range(cells):
            for status in range(2):
                count = 0
                for word in range(words):
                    count += reinterpret(
                        popcount(masks[cell, word] & classes[status, word]), np.int64
                    )
                tables[row, status, cell] = count
