"""Count the genotypes of a tile's partners among the carriers of one SNP, the pivot.

A set is a stem (all members but two), a pivot and a partner. The stem's genotypes and the class
divide the samples into strata, so that every order is a pair scan within strata. A pivot has one
list of tile rows for each stratum and each of its genotypes 1, 2 and missing. Most samples are
on none of them: their counts follow by subtraction.
"""

from typing import NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import load, splat, store, trailing_zeros
from daskbio.epistasis.kernels.adders import BLOCK_SAMPLES, ROWS_PER_STEP, sum_rows
from daskbio.epistasis.kernels.tiles import CALL_WORDS, GAP_WORDS, TILE_SNPS

LIST_COUNTS = 3 * TILE_SNPS
"""Counts per list: 16 groups of (16 of genotype 1, 16 of genotype 2), then 256 of missing calls."""
_BLOCK_WORDS = BLOCK_SAMPLES // 64


class Lists(NamedTuple):
    """The row lists of a batch of pivots. List ``3 * stratum + genotype - 1`` of each slot."""

    offsets: np.ndarray
    bounds: np.ndarray
    """By slot, sample block and list: where it starts in `offsets`. One more entry ends them."""
    sizes: np.ndarray
    """By slot and list: its samples."""
    genotypes: np.ndarray
    """By slot: the highest genotype that has a list to count, 3 if a call is missing."""
    unsorted: np.ndarray
    """Room for each list of one block, those of the excluded samples too."""
    filled: np.ndarray


@kernel(internal=True)
def assign_strata(
    bits: np.ndarray, stem: np.ndarray, is_case: np.ndarray, excluded: int, strata: np.ndarray
) -> None:
    """Give each sample its stratum: the class, then the stem's genotypes, as digits."""
    for sample in range(len(strata)):
        strata[sample] = is_case[sample] if sample < len(is_case) else excluded
    for snp in stem:
        for word in range(bits.shape[2]):
            low, high = np.int64(bits[snp, 0, word]), np.int64(bits[snp, 1, word])
            for bit in range(64):
                genotype = ((low >> bit) & 1) + 2 * ((high >> bit) & 1)
                stratum = min(3 * strata[64 * word + bit] + genotype, excluded)
                strata[64 * word + bit] = excluded if genotype == 3 else stratum


@kernel(internal=True)
def list_carriers(
    bits: np.ndarray, snp: int, strata: np.ndarray, zero_row: int, lists: Lists, slot: int
) -> None:
    """Write the lists of a SNP into a slot, after those of the slot before."""
    offsets, bounds, sizes, genotypes, unsorted, filled = lists
    count, room = sizes.shape[1], unsorted.shape[1]
    end = bounds[slot - 1, -1, count] if slot else 0
    padding = splat(np.uint16(8 * zero_row), ROWS_PER_STEP)
    one, gaps = np.uint64(1), np.uint64(0)
    for block in range(bounds.shape[1]):
        for entry in range(len(filled)):
            filled[entry] = 0
        for word in range(block * _BLOCK_WORDS, min((block + 1) * _BLOCK_WORDS, bits.shape[2])):
            low, high = bits[snp, 0, word], bits[snp, 1, word]
            carriers, first = low | high, np.uint64(64 * word)
            gaps |= low & high
            while carriers:
                bit = trailing_zeros(carriers)
                carriers &= carriers - one
                genotype = ((low >> bit) & one) | (((high >> bit) & one) << one)
                target = np.uint64(3) * np.uint64(strata[first + bit]) + genotype - one
                place = filled[target]
                unsorted[target, place] = (first + bit) % np.uint64(BLOCK_SAMPLES) * np.uint64(8)
                filled[target] = place + one
        for entry in range(count):
            size = np.int64(filled[entry])
            bounds[slot, block, entry] = end
            sizes[slot, entry] = size + (sizes[slot, entry] if block else 0)
            for at in range(0, size, ROWS_PER_STEP):
                store(offsets, end + at, load(unsorted, entry * room + at, ROWS_PER_STEP))
            store(offsets, end + size, padding)
            end += size + -size % ROWS_PER_STEP
        bounds[slot, block, count] = end
    genotypes[slot] = 3 if gaps else 2


@kernel(internal=True)
def count_block(
    calls: np.ndarray,
    gaps: np.ndarray,
    tile: int,
    block: int,
    offsets: np.ndarray,
    bounds: np.ndarray,
    slot: int,
    genotypes: int,
    counts: np.ndarray,
    shelf: int,
) -> None:
    """Add one sample block of a tile to ``counts[shelf, list]``, for the lists of a slot."""
    row = (tile * calls.shape[1] + block) * calls.shape[2]
    lists, adds = counts.shape[1], block > 0
    for first in range(0, lists, 3):
        for entry in range(first, first + genotypes):
            start, stop = bounds[slot, block, entry], bounds[slot, block, entry + 1]
            if adds and start == stop:
                continue
            at = (shelf * lists + entry) * LIST_COUNTS
            sum_rows(calls, row * CALL_WORDS, CALL_WORDS, offsets, start, stop, counts, at, adds)
            if len(gaps):
                at += 2 * TILE_SNPS
                sum_rows(gaps, row * GAP_WORDS, GAP_WORDS, offsets, start, stop, counts, at, adds)
