"""Partner SNPs as sample-major tiles, in which one row holds a sample's calls at 256 SNPs."""

from typing import NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.epistasis.kernels.adders import BLOCK_SAMPLES, transpose_rows

TILE_SNPS = 256
CALL_WORDS = 8
GAP_WORDS = 4


class Tiles(NamedTuple):
    """Arrays by tile, sample block, row and word. Each block ends in a row of zeros."""

    calls: np.ndarray
    """256 bits for genotype 1, then 256 for genotype 2."""
    gaps: np.ndarray
    """256 bits for missing calls; it has no tiles if no call is missing."""
    snps: int


@kernel
def fill_tiles(bits: np.ndarray, tiles: Tiles) -> None:
    """Fill zeroed tiles from bit planes that are viewed as uint16."""
    calls, gaps, snps = tiles
    blocks, rows = calls.shape[1], calls.shape[2]
    ones, twos = np.zeros(TILE_SNPS, np.uint16), np.zeros(TILE_SNPS, np.uint16)
    missing = np.zeros(TILE_SNPS, np.uint16)
    for tile in range(len(calls)):
        for word in range(bits.shape[2]):
            # Lanes past the last SNP keep earlier values, which the screen never reports.
            for lane in range(min(TILE_SNPS, snps - tile * TILE_SNPS)):
                snp = tile * TILE_SNPS + lane
                low, high = bits[snp, 0, word], bits[snp, 1, word]
                ones[lane], twos[lane], missing[lane] = low & ~high, high & ~low, low & high
            block, sample = divmod(16 * word, BLOCK_SAMPLES)
            row = (tile * blocks + block) * rows + sample
            transpose_rows(ones, calls, row * CALL_WORDS, CALL_WORDS)
            transpose_rows(twos, calls, row * CALL_WORDS + CALL_WORDS // 2, CALL_WORDS)
            if len(gaps):
                transpose_rows(missing, gaps, row * GAP_WORDS, GAP_WORDS)
