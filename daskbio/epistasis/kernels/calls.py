"""Move genotype calls between layouts, and count them. A missing call is -1."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load, popcount

_LANES = 64


@kernel
def look_up(indices: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """Set ``out = table[indices]`` for flat arrays, without numpy's copy of the indices."""
    for at in range(len(indices)):
        out[at] = table[indices[at]]


@kernel
def gather_samples(calls: np.ndarray, samples: np.ndarray, out: np.ndarray) -> None:
    """Set ``out = calls[:, samples]``."""
    for snp in range(len(calls)):
        row, gathered = calls[snp], out[snp]
        for at in range(len(samples)):
            gathered[at] = row[np.uintp(samples[at])]


@kernel
def count_other_allele(calls: np.ndarray, is_flipped: np.ndarray, ploidy: int) -> None:
    """Make the flipped SNPs count their other allele, in place."""
    for snp in range(len(calls)):
        if is_flipped[snp]:
            row = calls[snp]
            for at in range(len(row)):
                row[at] = row[at] if row[at] < 0 else np.int8(ploidy) - row[at]


@kernel
def count_genotypes(calls: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> None:
    """Fill ``counts[snp, class, genotype]``; genotype 3 is missing, and class -1 is left out."""
    samples = len(classes)
    whole = samples - samples % _LANES
    for snp in range(len(calls)):
        row = calls[snp]
        for start in range(0, whole, _LANES):
            lanes, labels = load(row, start, _LANES), load(classes, start, _LANES)
            controls, cases = bitmask(labels == 0), bitmask(labels == 1)
            for genotype in range(4):
                members = bitmask(lanes == (genotype if genotype < 3 else -1))
                counts[snp, 0, genotype] += np.int64(popcount(members & controls))
                counts[snp, 1, genotype] += np.int64(popcount(members & cases))
        for at in range(whole, samples):
            if classes[at] >= 0 and -1 <= row[at] <= 2:
                counts[snp, classes[at], row[at] & 3] += 1


@kernel
def count_copies(
    alleles: np.ndarray, records: np.ndarray, counted: np.ndarray, out: np.ndarray
) -> None:
    """Count the allele ``counted[snp]`` in ``alleles[records[snp]]``, two entries per sample.

    An allele of -1 is missing. A second allele of -2 marks a haploid call, which counts twice.
    """
    for snp in range(len(records)):
        row, allele, copies = alleles[records[snp]], counted[snp], out[snp]
        for sample in range(len(copies)):
            first, second = row[2 * sample], row[2 * sample + 1]
            second = first if second == -2 else second
            count = np.int8(first == allele) + np.int8(second == allele)
            copies[sample] = -1 if (first | second) < 0 else count


@kernel
def count_odd_calls(alleles: np.ndarray) -> tuple[int, int]:
    """Count the haploid calls among pairs of alleles, and those that lack one of two."""
    haploid = partial = 0
    for call in range(len(alleles) // 2):
        first, second = alleles[2 * call], alleles[2 * call + 1]
        haploid += (second == -2) & (first >= 0)
        partial += (second != -2) & ((first ^ second) < 0)
    return haploid, partial
