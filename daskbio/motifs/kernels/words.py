"""Counts of 8-mers and of spaced pairs of triplets, and how far they exceed expectation."""

import math

import numpy as np

from daskbio.core.compiler import kernel

WORD = 8
WORDS = 4**WORD
GAPS = 21
"""Triplets of a dyad are 0 to 20 letters apart."""
_BROKEN = 64


@kernel
def count_words(codes: np.ndarray) -> np.ndarray:
    """Count 8-mers, but not one that overlaps its own last occurrence."""
    counts, last_seen = np.zeros(WORDS, np.float32), np.zeros(WORDS, np.int32)
    word, run = np.uint64(0), 0
    for position in range(len(codes)):
        word = (word << np.uint64(2) | np.uint64(codes[position] & 3)) & np.uint64(WORDS - 1)
        run = run + 1 if codes[position] < 4 else 0
        if run >= WORD and position - last_seen[word] >= WORD:
            counts[word] += 1
            last_seen[word] = position
    return counts


@kernel
def count_dyads(codes: np.ndarray) -> np.ndarray:
    """Count pairs of triplets by gap; the 65th triplet stands for any with an unknown letter."""
    triplets = np.empty(len(codes) - 2, np.uint8)
    for i in range(len(triplets)):
        first, second, third = codes[i], codes[i + 1], codes[i + 2]
        triplets[i] = _BROKEN if (first | second | third) & 4 else first << 4 | second << 2 | third
    counts = np.zeros((GAPS, _BROKEN + 1, _BROKEN + 1), np.int32)
    for gap in range(GAPS):
        table, partners = counts[gap], triplets[3 + gap :]
        for i in range(len(partners)):
            table[triplets[i], partners[i]] += 1
    return counts


@kernel
def add_neighbours(counts: np.ndarray) -> np.ndarray:
    """Return four times each 8-mer's count plus those of its 24 one-mismatch neighbours."""
    sums = np.empty(WORDS, np.float32)
    for word in range(np.uint64(WORDS)):
        total = np.float32(4) * counts[word]
        for column in range(WORD):
            low, high = np.uint64(1 << 2 * column), np.uint64(2 << 2 * column)
            total += counts[word ^ low] + counts[word ^ high] + counts[word ^ low ^ high]
        sums[word] = total
    return sums


@kernel
def excess(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the Poisson log likelihood ratio of each count above its expectation, or 0."""
    ratios = np.zeros(len(observed), np.float32)
    for i in range(len(observed)):
        if observed[i] > expected[i]:
            ratios[i] = observed[i] * (math.log(observed[i] / expected[i]) - 1) + expected[i]
    return ratios
